#include "backend/chips/profile.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "backend/chips/makers.hpp"
#include "backend/text.hpp"

namespace lockstep::backend::chips {
namespace {

constexpr std::string_view mesa_platform = "rusticl";

/// It runs the GPUs' kernels only when forced to, as tests do, and then takes NVIDIA's forms of up to 64 sums.
Profile cpu_profile(const DeviceInfo& device) {
    return {.name = "CPU",
            .is_simt = false,
            .cores = device.compute_units,
            .lanes = 2 * device.vector_width,
            .bandwidth = 11,
            .wave_size = 1,
            .register_file = 65536,
            .registers = 256,
            .most_held = 400,
            .honours_unroll = true,
            .multiply_add = MultiplyAdd::fma,
            .main_loop = MainLoop::pipelined,
            .tiles = nvidia_tiles().subspan(4),
            .most_f64_sums = 32,
            .watchdog_cycles = no_watchdog};
}

/// Its work-items are the lanes of the CPU's vectors.
Profile llvmpipe_profile(const DeviceInfo& device) {
    return {.name = "llvmpipe",
            .is_software = true,
            .cores = device.compute_units,
            .lanes = 8,
            .wave_size = 8,
            .register_file = 65536,
            .registers = 128,
            .most_held = 160,
            .tiles = medium_tiles(),
            .watchdog_cycles = no_watchdog};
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
    Identity identity{device, device.name,
                      device.driver.starts_with(mesa_platform) ? Compiler::mesa : Compiler::makers};
    std::ranges::transform(identity.name, identity.name.begin(),
                           [](unsigned char letter) { return std::tolower(letter); });

    Profile profile = chip_profile(identity);
    profile.compiler = identity.compiler;
    profile.cores = std::max(profile.cores, 1);
    profile.static_local_memory = std::max(profile.static_local_memory, device.local_memory);
    if (profile.compiler == Compiler::mesa) {
        // Its fma is some 180 instructions, unless that is the chip's fastest multiply-add.
        profile.multiply_add = MultiplyAdd::mad;
        // It inlines every call itself. In code that clang has inlined, it keeps structs and arrays in scratch memory,
        // and release 25.0 loses stores to them.
        profile.takes_always_inline = false;
        profile.mesa_release = static_cast<int>(std::strtol(&device.driver[mesa_platform.size()], nullptr, 10));
        // One counter ends all of a work-item's loops (LP_MAX_TGSI_LOOP_ITERATIONS). Release 25.0 no longer has it.
        if (profile.is_software && profile.mesa_release < 25) profile.loop_limit = 65535;
    }
    // Oclgrind 21.10 does not know all the instructions that its own clang makes when it inlines and optimises.
    if (identity.mentions("oclgrind")) profile.takes_optimised_code = false;
    return profile;
}

}  // namespace lockstep::backend::chips
