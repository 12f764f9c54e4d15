#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "backend/device_info.hpp"
#include "backend/plan.hpp"

namespace lockstep::backend {

/// What a driver says of a kernel once it is built. No Plan can know it beforehand: a kernel of many registers may take
/// smaller groups than the device does, and drivers add to its local memory.
struct KernelLimits {
    int max_group_size = 0;
    std::size_t static_local_memory = 0;
};

struct Misfit {
    std::string reason;
    std::optional<DeviceInfo> lesser;  ///< A device whose Plans may fit this one. Empty if there is none to try.
};

/// The built kernels that cannot be launched as a Plan asked. That is no fault of theirs, and costs only that Plan.
class Misfits {
public:
    explicit Misfits(DeviceInfo device) : device_(std::move(device)) {}

    /// Why the launch does not fit, which it then remembers.
    std::optional<std::string> note(const Launch& launch, const KernelLimits& limits);

    /// The first that is known in a plan, which was made for `planned_for`.
    [[nodiscard]] std::optional<Misfit> find(const Plan& plan, const DeviceInfo& planned_for) const;

private:
    [[nodiscard]] std::optional<Misfit> compare(const Launch& launch, const KernelLimits& limits,
                                                DeviceInfo planned_for) const;

    DeviceInfo device_;
    std::map<std::pair<std::string, Program>, KernelLimits> known_;
};

}  // namespace lockstep::backend
