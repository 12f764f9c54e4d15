#include "backend/chips/profile.hpp"

#include <algorithm>
#include <cctype>

#include "backend/chips/makers.hpp"
#include "backend/text.hpp"

namespace lockstep::backend::chips {
namespace {

/// It runs the GPUs' kernels only in tests, so it takes the widest choice of them.
Profile cpu_profile(const DeviceInfo& device) {
    return {.name = "CPU",
            .is_simt = false,
            .cores = device.compute_units,
            .lanes = 2 * device.vector_width,
            .wave_size = 1,
            .register_file = 65536,
            .registers = 256,
            .multiply_add = MultiplyAdd::fma,
            .main_loop = MainLoop::pipelined,
            .tiles = medium_tiles(),
            .watchdog_cycles = no_watchdog};
}

/// Its work-items are the lanes of the CPU's vectors, and one counter ends all of their loops (gallivm's
/// LP_MAX_TGSI_LOOP_ITERATIONS).
Profile llvmpipe_profile(const DeviceInfo& device) {
    return {.name = "llvmpipe",
            .is_software = true,
            .cores = device.compute_units,
            .lanes = 8,
            .wave_size = 8,
            .register_file = 65536,
            .registers = 128,
            .tiles = medium_tiles(),
            .watchdog_cycles = no_watchdog,
            .loop_limit = 65535};
}

Profile chip_profile(const Identity& identity) {
    if (identity.mentions("llvmpipe")) return llvmpipe_profile(identity.device);
    if (identity.device.kind == DeviceKind::cpu) return cpu_profile(identity.device);
    for (const auto of_maker : {nvidia_profile, amd_profile, intel_profile, arm_profile}) {
        if (const std::optional<Profile> profile = of_maker(identity)) return *profile;
    }
    return {.cores = identity.device.compute_units, .tiles = small_tiles()};
}

}  // namespace

bool Identity::mentions(std::string_view words) const {
    return std::ranges::any_of(split(words, " "),
                               [&](std::string_view word) { return name.find(word) != std::string::npos; });
}

Profile profile_of(const DeviceInfo& device) {
    Identity identity{device, device.name, device.driver.starts_with("rusticl") ? Compiler::mesa : Compiler::makers};
    std::ranges::transform(identity.name, identity.name.begin(),
                           [](unsigned char letter) { return std::tolower(letter); });

    Profile profile = chip_profile(identity);
    profile.compiler = identity.compiler;
    profile.cores = std::max(profile.cores, 1);
    profile.static_local_memory = std::max(profile.static_local_memory, device.local_memory);
    // Mesa takes no assembly, and its fma is some 180 instructions unless that is the chip's fastest multiply-add.
    if (profile.compiler == Compiler::mesa) profile.multiply_add = MultiplyAdd::mad;
    return profile;
}

}  // namespace lockstep::backend::chips
