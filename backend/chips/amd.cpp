#include "backend/chips/makers.hpp"

namespace lockstep::backend::chips {
namespace {

enum class Generation { gcn1_to_3, gcn5, rdna };

/// ROCm gives a target id. Mesa and AMD's older driver have the chip in the device's name, and no new GCN chip will
/// come.
Generation generation_of(const Identity& identity) {
    const std::string& target = identity.device.architecture;
    if (target.starts_with("gfx")) {
        return target[3] == '1' ? Generation::rdna : target[3] == '9' ? Generation::gcn5 : Generation::gcn1_to_3;
    }
    if (identity.mentions("tahiti pitcairn verde oland hainan bonaire kaveri kabini hawaii mullins tonga iceland "
                          "carrizo fiji stoney polaris vegam ellesmere baffin gfx8")) {
        return Generation::gcn1_to_3;
    }
    if (identity.mentions("vega raven renoir arcturus aldebaran mi100 mi200 gfx9")) return Generation::gcn5;
    return Generation::rdna;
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
    // The tiles keep to half of the registers, so that two waves or more share each SIMD.
    Profile profile{.name = "GCN5",
                    .maker = Maker::amd,
                    .cores = device.compute_units,
                    .lanes = 64,
                    .wave_size = 64,
                    .register_file = 65536,
                    .registers = 256,
                    .most_held = 160,
                    .multiply_add = MultiplyAdd::fma,
                    .has_fast_mul24 = true,
                    .main_loop = is_aco ? MainLoop::fetch_first : MainLoop::staged,
                    .reads_local_in_pairs = identity.compiler == Compiler::mesa && !is_aco,
                    .tiles = medium_tiles(),
                    .watchdog_cycles = 2e9};
    switch (generation_of(identity)) {
        case Generation::gcn1_to_3:
            profile.name = "GCN1-3";
            profile.multiply_add = is_rocm ? MultiplyAdd::v_mac : MultiplyAdd::mad;  // fma has a quarter of the rate.
            profile.runs_gfx803_assembly = device.architecture.substr(0, device.architecture.find(':')) == "gfx803";
            break;
        case Generation::gcn5: break;
        case Generation::rdna:
            profile.name = "RDNA";
            if (!is_rocm) break;
            profile.wave_size = 32;
            profile.cores *= 2;  // ROCm counts pairs of CUs.
            break;
    }
    return profile;
}

}  // namespace lockstep::backend::chips
