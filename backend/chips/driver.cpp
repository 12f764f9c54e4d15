#include "backend/chips/driver.hpp"

#include <algorithm>

#include "backend/chips/profile.hpp"
#include "backend/text.hpp"

namespace lockstep::backend::chips {

Driver driver_of(const DeviceInfo& device) {
    const bool is_pocl = device.driver.starts_with("Portable Computing Language");
    const Profile profile = profile_of(device);
    if (profile.compiler == Compiler::mesa) {
        // 22.3 has both faults and 25.0 neither. The cures are safe on the releases between.
        const bool is_old = profile.mesa_release < 25;
        return {.events_pin_buffers = is_old, .finish_skips_flushed_work = is_old};
    }
    if (!device.driver.starts_with("NVIDIA CUDA")) {
        const bool is_intels_cpu = device.kind == DeviceKind::cpu && device.driver.starts_with("Intel(R) OpenCL");
        return {.crashes_on_failed_waits = is_intels_cpu,
                .hangs_on_released_queues = is_intels_cpu,
                .compiles_serially = is_pocl,
                .takes_host_assembly = is_pocl && device.kind == DeviceKind::cpu};
    }
    return {.reports_faults = true,
            .starts_unflushed = true,
            .arguments_pin_buffers = false,
            .needs_staging = true,
            .launches_slowly = true};
}

bool is_amd_apu(const DeviceInfo& device) {
    if (profile_of(device).maker != Maker::amd) return false;
    // As Mesa and ROCm name them, in the brackets after the product's name.
    constexpr std::string_view chips =
        "kaveri kabini carrizo stoney raven renoir vangogh rembrandt raphael phoenix strix krackan "
        "gfx801 gfx810 gfx902 gfx909 gfx90c gfx1033 gfx1035 gfx1036 gfx1103 gfx115";
    return std::ranges::any_of(split(chips, " "),
                               [&](std::string_view chip) { return device.name.find(chip) != std::string::npos; });
}

}  // namespace lockstep::backend::chips
