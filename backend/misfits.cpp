#include "backend/misfits.hpp"

#include "backend/checks.hpp"
#include "backend/text.hpp"

namespace lockstep::backend {

std::optional<Misfit> Misfits::compare(const Launch& launch, const KernelLimits& limits, DeviceInfo planned_for) const {
    constexpr std::size_t least_local_memory = 1024;
    const int items = launch.group_size[0] * launch.group_size[1] * launch.group_size[2];
    if (limits.max_group_size > 0 && items > limits.max_group_size) {
        Misfit misfit{concat("the driver gives kernel '", launch.entry, "' groups of ", limits.max_group_size,
                             " work-items, and it needs ", items),
                      {}};
        if (std::exchange(planned_for.max_group_size, limits.max_group_size) > limits.max_group_size) {
            misfit.lesser = std::move(planned_for);
        }
        return misfit;
    }
    const auto [needed, available] = local_memory_of(limits.static_local_memory, launch.arguments, device_);
    if (needed <= available) return std::nullopt;
    Misfit misfit{concat("the driver counts ", needed, " bytes of local memory for kernel '", launch.entry,
                         "', and has ", available),
                  {}};
    planned_for.local_memory /= 2;
    if (planned_for.local_memory >= least_local_memory) misfit.lesser = std::move(planned_for);
    return misfit;
}

std::optional<std::string> Misfits::note(const Launch& launch, const KernelLimits& limits) {
    std::optional<Misfit> misfit = compare(launch, limits, device_);
    if (!misfit) return std::nullopt;
    known_[{launch.entry, launch.program}] = limits;
    return std::move(misfit->reason);
}

std::optional<Misfit> Misfits::find(const Plan& plan, const DeviceInfo& planned_for) const {
    if (known_.empty()) return std::nullopt;
    for (const Launch* launch : launches_of(plan)) {
        const auto known = known_.find({launch->entry, launch->program});
        if (known == known_.end()) continue;
        if (std::optional<Misfit> misfit = compare(*launch, known->second, planned_for)) return misfit;
    }
    return std::nullopt;
}

}  // namespace lockstep::backend
