#include "solvers/matrix/instructions.hpp"

#include <algorithm>
#include <array>

#include "backend/text.hpp"
#include "kernels/source.hpp"
#include "solvers/common/emulation.hpp"

namespace lockstep::solvers::matrix {

const Instruction* instruction_for(MatrixSet set, DataType input) {
    using enum MatrixSet;
    using enum DataType;
    static constexpr Unit mma_sync{"mma_sync.h", 32, 128, 128, 176, 1, 0, 1, true, true};
    static constexpr Unit mma_sync_f64{"mma_sync_f64.h", 32, 128, 128, 0, 1, 0, 1, true};
    static constexpr Unit mfma{"mfma.h", 64, 256, 64, 128, 4, 64};
    static constexpr Unit wmma_gfx11{"wmma_gfx11.h", 32, 128, 128, 112, 8, 128, 2};
    static constexpr Unit wmma_gfx12{"wmma_gfx12.h", 32, 128, 128, 144, 8, 128};
    static constexpr Unit xmx_8{"xmx.h", 8, 256, 64, 160, 8, 128};
    static constexpr Unit xmx_16{"xmx.h", 16, 256, 64, 160, 8, 128};
    constexpr std::string_view inexact = "this chip's WMMA is reported not to add small integers exactly";
    constexpr std::string_view unknown = "it is not known whether XMX keeps subnormal numbers";

    // NVIDIA's first three rates were fitted on an H100. The others are the makers' peaks.
    // clang-format off
    static constexpr auto table = std::to_array<Instruction>({
        {sm_86,  sm_90,  f16,  &mma_sync,     "m16n8k16.row.col.f32.f16.f16.f32",   16, 8, 16, 56},
        {sm_86,  sm_90,  bf16, &mma_sync,     "m16n8k16.row.col.f32.bf16.bf16.f32", 16, 8, 16, 56},
        {sm_86,  sm_90,  f32,  &mma_sync,     "m16n8k8.row.col.f32.tf32.tf32.f32",  16, 8, 8,  56},
        {sm_86,  sm_90,  i8,   &mma_sync,     "m16n8k32.row.col.s32.s8.s8.s32",     16, 8, 32, 56},
        {sm_80,  sm_80,  f64,  &mma_sync_f64, "m8n8k4.row.col.f64.f64.f64.f64",     8,  8, 4,  8},
        {sm_90,  sm_90,  f64,  &mma_sync_f64, "m16n8k4.row.col.f64.f64.f64.f64",    16, 8, 4,  16},

        {gfx908, gfx908, f16,  &mfma, "mfma_f32_16x16x16f16",     16, 16, 16, 16},
        // Its f16 instructions read every number below 2^-14 as 0, which would lose small gradients.
        {gfx90a, gfx90a, f16,  &mfma, "mfma_f32_16x16x4f32",      16, 16, 4,  4, f32},
        {gfx942, gfx942, f16,  &mfma, "mfma_f32_16x16x16f16",     16, 16, 16, 32},
        {gfx908, gfx908, bf16, &mfma, "mfma_f32_16x16x8bf16",     16, 16, 8,  8},
        {gfx90a, gfx90a, bf16, &mfma, "mfma_f32_16x16x16bf16_1k", 16, 16, 16, 16},
        {gfx942, gfx942, bf16, &mfma, "mfma_f32_16x16x16bf16_1k", 16, 16, 16, 32},
        {gfx908, gfx90a, i8,   &mfma, "mfma_i32_16x16x16i8",      16, 16, 16, 8},
        {gfx942, gfx942, i8,   &mfma, "mfma_i32_16x16x32_i8",     16, 16, 32, 32},
        {gfx908, gfx942, f32,  &mfma, "mfma_f32_16x16x4f32",      16, 16, 4,  8},

        {gfx11, gfx11, f16,  &wmma_gfx11, "wmma_f32_16x16x16_f16_w32",        16, 16, 16, 8, f16, inexact},
        {gfx11, gfx11, bf16, &wmma_gfx11, "wmma_f32_16x16x16_bf16_w32",       16, 16, 16, 8, bf16, inexact},
        {gfx11, gfx11, i8,   &wmma_gfx11, "wmma_i32_16x16x16_iu8_w32",        16, 16, 16, 4},
        {gfx12, gfx12, f16,  &wmma_gfx12, "wmma_f32_16x16x16_f16_w32_gfx12",  16, 16, 16, 16},
        {gfx12, gfx12, bf16, &wmma_gfx12, "wmma_f32_16x16x16_bf16_w32_gfx12", 16, 16, 16, 16},
        {gfx12, gfx12, i8,   &wmma_gfx12, "wmma_i32_16x16x16_iu8_w32_gfx12",  16, 16, 16, 16},

        {xe_hpg, xe_hpg, f16,  &xmx_8,  "intel_sub_group_f16_f16_matrix_mad_k16",   8, 8,  16, 32, f16, unknown},
        {xe_hpg, xe_hpg, bf16, &xmx_8,  "intel_sub_group_bf16_bf16_matrix_mad_k16", 8, 8,  16, 32, bf16, unknown},
        {xe_hpg, xe_hpg, i8,   &xmx_8,  "intel_sub_group_i8_i8_matrix_mad_k32",     8, 8,  32, 32},
        {xe_hpc, xe_hpc, f16,  &xmx_16, "intel_sub_group_f16_f16_matrix_mad_k16",   8, 16, 16, 32, f16, unknown},
        {xe_hpc, xe_hpc, bf16, &xmx_16, "intel_sub_group_bf16_bf16_matrix_mad_k16", 8, 16, 16, 32, bf16, unknown},
        {xe_hpc, xe_hpc, i8,   &xmx_16, "intel_sub_group_i8_i8_matrix_mad_k32",     8, 16, 32, 32},
    });
    // clang-format on
    const auto* found = std::ranges::find_if(
        table, [&](const Instruction& row) { return row.first <= set && set <= row.last && row.input == input; });
    return found == table.end() ? nullptr : found;
}

std::map<std::string_view, MatrixSet> named_sets() {
    using enum MatrixSet;
    return {{"sm_80", sm_80}, {"sm_90", sm_90}, {"gfx908", gfx908}, {"gfx90a", gfx90a}, {"gfx942", gfx942},
            {"gfx11", gfx11}, {"gfx12", gfx12}, {"xe_hpg", xe_hpg}, {"xe_hpc", xe_hpc}};
}

MatrixSet emulated_set() {
    const std::string wanted = emulated_instructions();
    return !wanted.empty() && named_sets().contains(wanted) ? named_sets().at(wanted) : MatrixSet::none;
}

bool has_matrix_units(const DeviceInfo& device) { return !Units().refusal(device); }

bool is_emulated(const Profile& profile) { return profile.matrix_set == MatrixSet::none; }

MatrixSet Units::set_of(const DeviceInfo& device) const {
    const MatrixSet own = profile_of(device).matrix_set;
    return own == MatrixSet::none ? emulated_ : own;
}

Objection Units::refusal(const DeviceInfo& device) const {
    if (set_of(device) != MatrixSet::none) return {};
    return "it needs matrix units, under their maker's own driver";
}

const Instruction* Units::instruction(const DeviceInfo& device, DataType input) const {
    return instruction_for(set_of(device), input);
}

Objection Units::drawback(const DeviceInfo& device, DataType input) const {
    if (is_emulated(profile_of(device))) return "its instructions are emulated";
    const std::string_view caveat = instruction(device, input)->caveat;
    return caveat.empty() ? Objection{} : std::string(caveat);
}

int local_room(const DeviceInfo& device, const Profile& profile, int threads, int groups_on_core) {
    constexpr int kept_by_opencl = 128;  // NVIDIA's adds a byte, padded to our alignment.
    constexpr int exchange_bytes = 64;   // Of kernels/matrix/emulation.h.
    constexpr int kept_by_core = 1024;   // For each group. The first's is already out of the profile's figure.
    const int share = (static_cast<int>(profile.static_local_memory) + kept_by_core) / groups_on_core - kept_by_core;
    return std::max(static_cast<int>(device.local_memory), share) - kept_by_opencl -
           (is_emulated(profile) ? threads * exchange_bytes : 0);
}

void add_instruction(LaunchBuilder& launch, const Instruction& instruction, const Profile& profile) {
    launch.precede_with(kernels::source(concat("matrix/instructions/", instruction.unit->header)))
        .define("INSTRUCTION", instruction.name)
        .define("INSTRUCTION_M", instruction.m)
        .define("INSTRUCTION_N", instruction.n)
        .define("INSTRUCTION_K", instruction.k)
        .define("FACTOR", name_of(instruction.factor))
        .define("DEPTH_BYTES", stage_depth_bytes);
    if (is_emulated(profile)) launch.define("EMULATED", 1).define("ROLLED", 1);
    if (profile.has_large_register_file()) launch.with_large_register_file();
}

}  // namespace lockstep::solvers::matrix
