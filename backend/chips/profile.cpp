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
            .flushes_bf16_subnormals = std::ranges::any_of(
                device.instruction_sets, [](const std::string& set) { return set.ends_with("bf16"); }),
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
            .flushes_f64_subnormals = true,  // Its threads set the CPU to flush every type.
            .tiles = medium_tiles(),
            .i8_dot = "extension",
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
    profile.flushes_f32_subnormals |= !device.reports_f32_subnormals || profile.compiler == Compiler::mesa;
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
    // No other compiler that we can run has cl_khr_integer_dot_product.
    if (profile.i8_dot == "extension" && profile.mesa_release < 25) profile.i8_dot = {};
    // Oclgrind 21.10 does not know all the instructions that its own clang makes when it inlines and optimises.
    if (identity.mentions("oclgrind")) profile.takes_optimised_code = false;
    return profile;
}

// bf16 has the range of f32, in which it is computed. Every f16 is a normal f32, and so is the product of two.
std::vector<DataType> flushed_types(const DeviceInfo& device) {
    const Profile profile = profile_of(device);
    std::vector<DataType> types;
    if (profile.flushes_bf16_subnormals) types = {DataType::bf16};
    if (profile.flushes_f32_subnormals) types = {DataType::f32, DataType::bf16, DataType::cf32};
    if (profile.flushes_f64_subnormals && device.has_f64) types.insert(types.end(), {DataType::f64, DataType::cf64});
    return types;
}

}  // namespace lockstep::backend::chips
