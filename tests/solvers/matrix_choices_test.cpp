// Which chips get which matrix instructions, and what their Plans state. No kernel is compiled.
#include <doctest/doctest.h>

#include "backend/chips/profile.hpp"
#include "runtime/selector.hpp"
#include "tests/devices.hpp"
#include "tests/failure.hpp"
#include "tests/scratch.hpp"
#include "tests/solvers.hpp"

namespace lockstep::runtime {
namespace {

backend::DeviceInfo gpu_named(const std::string& name, const std::string& driver = {}) {
    backend::DeviceInfo device = test::described_gpu();
    device.name = name;
    device.driver = driver;
    device.max_group_size = 1024;
    return device;
}

Gemm cube_of(DataType type) { return {.m = 1024, .n = 1024, .k = 1024, .type = type}; }

Choice choice_on(const backend::DeviceInfo& device, const Problem& problem, const std::string& solver = {}) {
    return Selector(ops::all_solvers(), device, {}).choose({validated(problem)}, {solver, {}});
}

/// Of the default solver; empty if it uses none.
std::string instruction_on(const backend::DeviceInfo& device, DataType type) {
    const Choice choice = choice_on(device, cube_of(type));
    return choice.solver == "mma.gemm" ? launches_of(choice.plan).front()->program.defines.at("INSTRUCTION") : "";
}

/// Of the default solver, for a linear layer.
std::string dot_on(const backend::DeviceInfo& device, DataType type, std::int64_t k = 1024) {
    const Choice choice =
        choice_on(device, Gemm{.m = 1024, .n = 1024, .k = k, .type = type, .trans_a = Transpose::yes});
    return choice.solver == "tiled.dot_gemm" ? launches_of(choice.plan).front()->program.defines.at("DOTS") : "";
}

TEST_CASE("a chip without matrix units gets its dot products") {
    using enum DataType;
    using test::described_gpu;
    for (const char* old : {"gfx803", "gfx900", "gfx90c", "gfx1010", "sm_60"})
        CHECK(dot_on(described_gpu(old), i8) == "");
    CHECK(dot_on(described_gpu("sm_61"), i8) == "dp4a");
    CHECK(dot_on(described_gpu("sm_75"), f16) == "");
    CHECK(dot_on(described_gpu("gfx906:xnack-"), i8) == "sdot4");
    CHECK(dot_on(described_gpu("gfx1030"), f16) == "fdot2");
    CHECK(dot_on(described_gpu("gfx1030"), f16, 1023) == "");
    CHECK(dot_on(described_gpu("gfx1100"), f16) == "fdot2");
    const std::string radeon = "AMD Radeon RX 6800 (radeonsi, navi21, LLVM 19.1.7)";
    CHECK(dot_on(gpu_named(radeon, "rusticl 25.0.7"), i8) == "extension");
    CHECK(dot_on(gpu_named(radeon, "rusticl 25.0.7"), f16) == "");
    CHECK(dot_on(gpu_named(radeon, "rusticl 22.3.6"), i8) == "");
}

TEST_CASE("only XMX asks for the large register file") {
    const auto asks = [](const backend::DeviceInfo& device) {
        const Choice choice = choice_on(device, Attention{.q = {DataType::f16, {1, 8, 512, 128}}}, "mma.attention");
        return launches_of(choice.plan).front()->program.large_register_file;
    };
    CHECK(asks(gpu_named("Intel(R) Arc(TM) A770 Graphics")));
    CHECK(asks(gpu_named("Intel(R) Arc(TM) B580 Graphics")));
    CHECK_FALSE(asks(test::described_gpu("gfx942")));
    CHECK_FALSE(asks(test::described_gpu("sm_80")));
}

TEST_CASE("a CPU gets its fastest dot product, and says if that flushes bf16") {
    backend::DeviceInfo device = test::described_cpu(4);
    const auto instruction_for = [&](DataType type) {
        const Choice choice = choice_on(device, cube_of(type));
        return choice.solver == "dot.gemm" ? launches_of(choice.plan).front()->program.defines.at("INSTRUCTION") : "";
    };
    CHECK(instruction_for(DataType::i8) == "");
    device.instruction_sets = {"avx2", "avx512bw", "avx512_vnni"};
    CHECK(instruction_for(DataType::i8) == "vpmaddwd");  // Its driver has no vectors of 16.
    device.vector_width = 16;
    CHECK(instruction_for(DataType::i8) == "vpdpbusd");
    CHECK(backend::chips::flushed_types(device).empty());
    device.instruction_sets.emplace_back("avx512_bf16");
    CHECK(instruction_for(DataType::bf16) == "vdpbf16ps");
    CHECK(backend::chips::flushed_types(device) == std::vector{DataType::bf16});
    device.name = "cpu-skylake-avx512-Intel(R) Xeon(R) Processor";
    CHECK(instruction_for(DataType::bf16) == "");
    device.instruction_sets.emplace_back("amx_bf16");
    CHECK(instruction_for(DataType::bf16) == "tdpbf16ps");
}

TEST_CASE("each chip gets its own matrix instruction, or none") {
    using enum DataType;
    struct Case {
        const char* architecture;
        DataType type;
        const char* instruction;
    };
    for (const Case& one : {
             Case{"gfx908:sramecc+:xnack-", bf16, "mfma_f32_16x16x8bf16"},
             {"gfx908", f32, "mfma_f32_16x16x4f32"},
             {"gfx908", f64, ""},
             {"gfx90a", f16, "mfma_f32_16x16x4f32"},  // Its own would flush.
             {"gfx942", i8, "mfma_i32_16x16x32_i8"},
             {"gfx90c", f16, ""},
             {"gfx1030", f16, ""},
             {"gfx1100", f16, ""},
             {"gfx1151", i8, "wmma_i32_16x16x16_iu8_w32"},
             {"gfx1201", f16, "wmma_f32_16x16x16_f16_w32_gfx12"},
             {"gfx1201", f32, ""},
             {"gfx1250", f16, ""},
             {"sm_86", f64, ""},
             {"sm_86", i8, "m16n8k32.row.col.s32.s8.s8.s32"},
             {"sm_80", f64, "m8n8k4.row.col.f64.f64.f64.f64"},
             {"sm_90", f64, "m16n8k4.row.col.f64.f64.f64.f64"},
         }) {
        INFO(std::string(one.architecture), " in ", name_of(one.type));
        CHECK(instruction_on(test::described_gpu(one.architecture), one.type) == one.instruction);
    }
    CHECK(instruction_on(gpu_named("Intel(R) Arc(TM) A770 Graphics"), i8) == "intel_sub_group_i8_i8_matrix_mad_k32");
    CHECK(instruction_on(gpu_named("Intel(R) Arc(TM) A770 Graphics"), f16) == "");
    CHECK(instruction_on(gpu_named("Intel(R) Arc(TM) Graphics"), i8) == "");
}

TEST_CASE("attention in 16 bits takes the matrix units, and mends in launches that a watchdog allows") {
    const Attention attention{.q = {DataType::f16, {8, 32, 8192, 128}}};
    for (const auto& [architecture, solver] : {std::pair{"sm_90", "hopper.attention"},
                                               {"sm_86", "mma.attention"},
                                               {"gfx908", "mma.attention"},
                                               {"gfx1201", "mma.attention"},
                                               {"gfx1100", "tiled.attention"},
                                               {"gfx1030", "tiled.attention"}}) {
        CHECK(choice_on(test::described_gpu(architecture), attention).solver == solver);
    }
    const Choice choice = choice_on(test::described_gpu("gfx1201"), attention);
    const backend::Launch& mending = *launches_of(choice.plan).back();
    CHECK(mending.job_limit.groups < mending.groups[0]);
    CHECK(choice.plan.workspace <= bytes_of(attention.q) / 1024);
}

TEST_CASE("Mesa has no matrix instructions, whatever the chip") {
    for (const char* name :
         {"AMD Instinct MI100 (radeonsi, arcturus, LLVM 19.1.7)", "AMD Radeon RX 9070 (radeonsi, gfx1201, ACO)",
          "Mesa Intel(R) Arc(tm) A770 Graphics (DG2)"}) {
        const auto force = [&] { choice_on(gpu_named(name, "rusticl 25.0.7"), cube_of(DataType::i8), "mma.gemm"); };
        CHECK(failure_of(ErrorKind::unsupported, force).ends_with("under their maker's own driver"));
    }
}

TEST_CASE("MFMA in f32 is held to the ordinary bounds, and gfx90a says that it flushes bf16") {
    Gemm singles = cube_of(DataType::f32);
    singles.allow_tf32 = true;
    const Numerics numerics = choice_on(test::described_gpu("gfx942"), singles, "mma.gemm").plan.numerics;
    CHECK_FALSE(numerics.uses_tf32);
    CHECK_FALSE(numerics.uses_matrix_units);
    CHECK(backend::chips::flushed_types(test::described_gpu("gfx90a")) == std::vector{DataType::bf16});
    CHECK(backend::chips::flushed_types(test::described_gpu("gfx942")).empty());
}

TEST_CASE("matrix units take batches at any offsets in one launch, and leave thin products to other solvers") {
    Gemm gemm{.m = 128, .n = 128, .k = 128, .type = DataType::f16, .batch = 64};
    for (std::int64_t i = 0; i < gemm.batch; ++i) gemm.offsets_a.push_back(i * i % 7 * 128);
    for (const char* architecture : {"sm_90", "gfx908"}) {
        const Choice choice = choice_on(test::described_gpu(architecture), gemm);
        CHECK(choice.solver == "mma.gemm");
        CHECK(choice.plan.steps.size() == 1);
    }
    CHECK(choice_on(test::described_gpu("gfx908"), Gemm{.m = 4096, .n = 1, .k = 4096}).solver == "tiled.skinny");
}

TEST_CASE("an emulation runs only when it is forced, and never in place of real units") {
    const Gemm gemm = cube_of(DataType::f16);
    const auto is_emulated_on = [&](const backend::DeviceInfo& device) {
        return launches_of(choice_on(device, gemm, "mma.gemm").plan).front()->program.defines.contains("EMULATED");
    };
    CHECK_THROWS_AS(is_emulated_on(test::described_cpu(2)), Error);
    const test::Variable emulated("LOCKSTEP_EMULATE", "gfx942");
    CHECK(is_emulated_on(test::described_cpu(2)));
    CHECK_FALSE(is_emulated_on(test::described_gpu("sm_80")));
    CHECK(choice_on(test::described_cpu(2), gemm).solver == "cpu.gemm");
    CHECK(choice_on(test::described_gpu("gfx900"), gemm).solver == "tiled.gemm");

    const test::Variable misspelt("LOCKSTEP_EMULATE", "gfx9");
    CHECK(failure_of(ErrorKind::invalid, ops::all_solvers)
              .starts_with("LOCKSTEP_EMULATE is 'gfx9'; it must be one of gfx11"));
}

}  // namespace
}  // namespace lockstep::runtime
