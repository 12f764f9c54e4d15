#include <array>

#include "backend/chips/makers.hpp"

namespace lockstep::backend::chips {
namespace {

enum class Generation { gcn1_to_3, gcn5, rdna1_and_2, rdna3 };

// With two multiply-adds in an instruction, local memory feeds them only if a work-item has 128 sums. The efficiencies
// are estimates from the compiled loops' mix of instructions.
constexpr std::array<RatedTile, 10> rdna3_tiles{{
    {{128, 256, 8, 8, 16}, 0.72},
    {{128, 128, 8, 8, 8}, 0.64},
    {{128, 64, 8, 8, 4}, 0.52},
    {{64, 128, 8, 4, 8}, 0.52},
    {{64, 64, 8, 8, 4}, 0.50},
    {{128, 32, 8, 8, 4}, 0.45},
    {{32, 128, 8, 4, 8}, 0.45},
    {{32, 32, 16, 4, 4}, 0.32},
    {{128, 16, 16, 4, 4}, 0.30},
    {{16, 128, 16, 4, 4}, 0.30},
}};

/// ROCm gives a target id. Mesa and AMD's older driver have the chip in the device's name.
Identity chip_of(const Identity& identity) {
    const std::string& target = identity.device.architecture;
    return {identity.device, target.empty() ? identity.name : target, identity.compiler};
}

/// What is not listed is newer.
Generation generation_of(const Identity& identity) {
    const Identity chip = chip_of(identity);
    if (chip.mentions("gfx6 gfx7 gfx8 tahiti pitcairn verde oland hainan bonaire kaveri kabini hawaii mullins tonga "
                      "iceland carrizo fiji stoney polaris vegam ellesmere baffin")) {
        return Generation::gcn1_to_3;
    }
    if (chip.mentions("gfx9 vega raven renoir arcturus aldebaran mi100 mi200")) return Generation::gcn5;
    if (chip.mentions("gfx10 navi1 navi2 vangogh rembrandt raphael mendocino")) return Generation::rdna1_and_2;
    return Generation::rdna3;
}

/// Only ROCm's compilers have the builtins, and only ROCm gives a target id.
MatrixSet amd_matrix_set(std::string_view target) {
    constexpr auto sets = std::to_array<std::pair<std::string_view, MatrixSet>>({{"gfx908", MatrixSet::gfx908},
                                                                                 {"gfx90a", MatrixSet::gfx90a},
                                                                                 {"gfx942", MatrixSet::gfx942},
                                                                                 {"gfx110", MatrixSet::gfx11},
                                                                                 {"gfx115", MatrixSet::gfx11},
                                                                                 {"gfx120", MatrixSet::gfx12}});
    for (const auto& [start, set] : sets) {
        if (target.starts_with(start)) return set;
    }
    return MatrixSet::none;
}

/// They came with Vega 20 and Navi 12.
void add_dot_products(Profile& profile, const Identity& identity) {
    const Identity chip = chip_of(identity);
    const bool is_recent = chip.mentions("gfx11 gfx12 navi3 navi4 phoenix");
    if (!is_recent &&
        !chip.mentions("gfx906 gfx908 gfx90a gfx94 gfx1011 gfx1012 gfx103 vega20 arcturus aldebaran mi100 "
                       "mi200 navi12 navi14 navi2 vangogh rembrandt raphael mendocino"))
        return;
    if (identity.device.architecture.empty()) {
        profile.i8_dot = "extension";
        return;
    }
    profile.i8_dot = is_recent ? "sudot4" : "sdot4";
    if (profile.matrix_set != MatrixSet::gfx90a) profile.f16_dot = "fdot2";  // There it flushes subnormals.
}

}  // namespace

std::optional<Profile> amd_profile(const Identity& identity) {
    const DeviceInfo& device = identity.device;
    const bool is_rocm = device.architecture.starts_with("gfx");
    if (!is_rocm && !identity.mentions("radeon ellesmere baffin") && !device.driver.starts_with("AMD ")) {
        return std::nullopt;
    }

    // Mesa names its back end. Since release 25.0 it has been moving from LLVM to its own, ACO.
    const bool is_aco = identity.compiler == Compiler::mesa && !identity.mentions("llvm");
    // On GCN the tiles keep to half of the registers, so that two waves or more share each SIMD.
    Profile profile{.name = "GCN5",
                    .maker = Maker::amd,
                    .cores = device.compute_units,
                    .lanes = 64,
                    .wave_size = 64,
                    .register_file = 65536,
                    .registers = 256,
                    .most_held = 120,
                    .multiply_add = MultiplyAdd::fma,
                    .fast_factor_bits = 24,
                    .main_loop = is_aco ? MainLoop::fetch_first : MainLoop::staged,
                    .waits_for_narrow_loads = is_aco,
                    .reads_local_in_pairs = identity.compiler == Compiler::mesa && !is_aco,
                    .tiles = medium_tiles(),
                    .most_f64_sums = 32,
                    .matrix_set = amd_matrix_set(device.architecture),
                    .watchdog_cycles = 2e9};
    profile.flushes_bf16_subnormals = profile.matrix_set == MatrixSet::gfx90a;
    add_dot_products(profile, identity);
    const Generation generation = generation_of(identity);
    switch (generation) {
        case Generation::gcn1_to_3:
            profile.name = "GCN1-3";
            profile.multiply_add = is_rocm ? MultiplyAdd::v_mac : MultiplyAdd::mad;  // fma has a quarter of the rate.
            // The full-rate instruction always flushes, and ROCm's OpenCL has no option to keep subnormals here.
            profile.flushes_f32_subnormals = true;
            profile.runs_gfx803_assembly = device.architecture.substr(0, device.architecture.find(':')) == "gfx803";
            break;
        case Generation::gcn5: break;
        case Generation::rdna1_and_2: profile.name = "RDNA1-2"; break;
        case Generation::rdna3:
            profile.name = "RDNA3";
            profile.lanes = 128;
            profile.tiles = rdna3_tiles;
            break;
    }
    if (identity.compiler == Compiler::mesa || generation >= Generation::rdna1_and_2) profile.held_in_attention = 64;
    if (is_rocm && generation >= Generation::rdna1_and_2) {
        profile.wave_size = 32;
        profile.cores *= 2;  // ROCm counts pairs of CUs.
    }
    return profile;
}

}  // namespace lockstep::backend::chips
