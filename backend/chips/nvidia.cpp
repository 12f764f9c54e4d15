#include <array>
#include <cstdlib>

#include "backend/chips/makers.hpp"

namespace lockstep::backend::chips {
// The efficiencies were fitted to timings on an H100. With 64 sums or more, a depth of 16 makes compilers spill.
std::span<const RatedTile> nvidia_tiles() {
    static constexpr std::array<RatedTile, 14> tiles{{
        {{128, 256, 8, 8, 16}, 0.92},
        {{128, 128, 8, 8, 16}, 0.80},
        {{256, 64, 8, 16, 8}, 0.80},
        {{64, 256, 8, 8, 16}, 0.78},
        {{128, 128, 8, 8, 8}, 0.66},
        {{128, 64, 8, 8, 8}, 0.79},
        {{64, 128, 8, 8, 8}, 0.78},
        {{64, 64, 8, 8, 8}, 0.78},
        {{64, 64, 16, 8, 4}, 0.69},
        {{128, 32, 16, 8, 4}, 0.66},
        {{32, 128, 16, 4, 8}, 0.66},
        {{32, 32, 16, 4, 4}, 0.58},
        {{128, 16, 16, 4, 4}, 0.52},
        {{16, 128, 16, 4, 4}, 0.52},
    }};
    return tiles;
}

// NVIDIA's own driver only. Under Mesa a GeForce has no PTX, and gets the generic profile.
std::optional<Profile> nvidia_profile(const Identity& identity) {
    const DeviceInfo& device = identity.device;
    if (!device.architecture.starts_with("sm_")) return std::nullopt;
    const long version = std::strtol(&device.architecture[3], nullptr, 10);

    Profile profile{.name = "NVIDIA",
                    .maker = Maker::nvidia,
                    .cores = device.compute_units,
                    .lanes = version == 60 || (version >= 70 && version <= 80) ? 64 : 128,
                    .bandwidth = 11,
                    .wave_size = 32,
                    .register_file = 65536,
                    .registers = 255,
                    .most_held = 400,  // Its compiler loads a value only as it is needed.
                    .held_in_attention = 96,
                    .honours_unroll = true,
                    .multiply_add = MultiplyAdd::fma,
                    .main_loop = MainLoop::pipelined,
                    .tiles = nvidia_tiles(),
                    .most_f64_sums = 64,
                    .matrix_units = version >= 80 ? MatrixUnits::mma : MatrixUnits::none,
                    .watchdog_cycles = 2e9};
    if (version >= 61) profile.i8_dot = "dp4a";
    profile.has_device_fence = version >= 70;
    if (version >= 80) profile.matrix_set = MatrixSet::sm_86;
    if (version == 80) profile.matrix_set = MatrixSet::sm_80;
    if (version == 90 || version == 100) profile.matrix_set = MatrixSet::sm_90;
    if (version == 90) {
        profile.name = "Hopper";
        profile.matrix_units = MatrixUnits::wgmma;
        profile.static_local_memory = std::size_t{227} * 1024;  // It reports 48 KB.
    }
    if (version == 80 || version == 90 || version == 100)
        profile.watchdog_cycles = no_watchdog;  // They drive no screen.
    return profile;
}

}  // namespace lockstep::backend::chips
