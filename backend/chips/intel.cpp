#include <algorithm>

#include "backend/chips/makers.hpp"

namespace lockstep::backend::chips {
namespace {

/// A bare "Arc Graphics" may be Meteor Lake's, which has no XMX. Mesa lacks the extension.
MatrixSet intel_matrix_set(const Identity& identity) {
    if (identity.compiler == Compiler::mesa) return MatrixSet::none;
    const auto is_any = [&](std::initializer_list<const char*> products) {
        return std::ranges::any_of(
            products, [&](const char* product) { return identity.name.find(product) != std::string::npos; });
    };
    if (is_any({"arc(tm) a", "arc(tm) pro a", "gpu flex"})) return MatrixSet::xe_hpg;
    if (is_any({"arc(tm) b", "arc(tm) pro b", "gpu max"})) return MatrixSet::xe_hpc;
    return MatrixSet::none;
}

}  // namespace

std::optional<Profile> intel_profile(const Identity& identity) {
    if (!identity.mentions("intel")) return std::nullopt;
    // Intel's driver counts EUs, of which a sub-slice has 16 from Gen12 on. Mesa counts sub-slices.
    constexpr int eus = 16, threads_in_eu = 7, registers_of_thread = 128, lanes_of_eu = 8;
    const int units = identity.device.compute_units;
    return Profile{.name = "Intel",
                   .maker = Maker::intel,
                   .cores = identity.compiler == Compiler::mesa ? units : (units + eus - 1) / eus,
                   .lanes = eus * lanes_of_eu,
                   .wave_size = lanes_of_eu,
                   .register_file = eus * threads_in_eu * registers_of_thread * lanes_of_eu,
                   .registers = registers_of_thread,
                   .most_held = 64,
                   .multiply_add = MultiplyAdd::fma,
                   .fast_factor_bits = 16,
                   .main_loop = identity.compiler == Compiler::mesa ? MainLoop::fetch_first : MainLoop::staged,
                   .tiles = medium_tiles(),
                   .most_for_sums_and_gathers = 72,
                   .matrix_set = intel_matrix_set(identity),
                   .i8_dot = identity.mentions("tgl rkl adl rpl dg1 dg2 mtl arl lnl bmg ptl") ? "extension" : "",
                   .watchdog_cycles = 6e8};  // i915 resets an engine that does not yield in 640 ms.
}

}  // namespace lockstep::backend::chips
