// Compiles every solver's kernels for GPUs that are not here, and checks its Plans against what the compilers report.
#include <doctest/doctest.h>

#include <cstdlib>
#include <map>

#include "backend/checks.hpp"
#include "backend/objects/target.hpp"
#include "backend/text.hpp"
#include "hip/compiler.hpp"
#include "hip/translate.hpp"
#include "support.hpp"
#include "tests/devices.hpp"
#include "tests/solvers.hpp"

using namespace lockstep;
using namespace lockstep::test;
using backend::Program;
using backend::Signature;

namespace {

using Compiler = std::vector<Signature> (*)(const Program& program, const std::string& architecture);

std::vector<Signature> by_hiprtc(const Program& program, const std::string& architecture) {
    return hip::compile(program, architecture).kernels;
}

// Whatever it assembles for, ptxas refuses an instruction that the PTX's own target lacks.
std::vector<Signature> by_hiprtc_and_ptxas(const Program& program, const std::string& architecture) {
    const hip::Binary binary = hip::compile(program, architecture);
    const backend::objects::Image image = backend::objects::read_images(program.name, binary.bytes).at(0);
    CHECK(image.target == architecture);
    CHECK_FALSE(output_of({LOCKSTEP_PTXAS, "-arch=sm_75", "-O0"}, image.bytes).empty());
    return binary.kernels;
}

// For targets on which the installed hiprtc may crash.
std::vector<Signature> by_clang_as_hip(const Program& program, const std::string& architecture) {
    const std::string code =
        output_of({LOCKSTEP_CLANG, "-x", "hip", "--offload-arch=" + architecture, "-std=c++17", "-w",
                   "--cuda-device-only", "--no-gpu-bundle-output", "-O1", "-nogpulib", "-nogpuinc"},
                  hip::translate(program));
    return hip::compiled_binary(program.name, code).kernels;
}

// With no device library, the built-in functions stay undefined: the code is only read.
std::vector<Signature> by_clang_as_opencl(const Program& program, const std::string& architecture) {
    std::vector<std::string> command{LOCKSTEP_CLANG,        "-x",  "cl", "-cl-std=CL1.2",
                                     "-cl-kernel-arg-info", "-O0", "-w", "-D__OPENCL_VERSION__=120"};
    if (architecture.starts_with("sm_")) {
        command.insert(command.end(), {"-target", "nvptx64-nvidia-nvcl", "-march=" + architecture, "-S", "-Xclang",
                                       "-target-feature", "-Xclang", "+ptx83"});
    } else {
        command.insert(command.end(), {"-target", "amdgcn-amd-amdhsa", "-mcpu=" + architecture, "-nogpulib", "-c"});
    }
    for (const auto& [name, value] : program.defines) command.push_back(concat("-D", name, '=', value));
    const std::string code = output_of(command, program.source);
    return hip::binary_of(backend::objects::read_images(program.name, code).front()).kernels;
}

// The first has a depth that is cut into slices.
std::vector<Problem> problems() {
    const auto convolution = [](Direction direction, DataType type, std::int64_t filter) {
        return Convolution{.direction = direction,
                           .type = type,
                           .batch = 4,
                           .in_channels = 64,
                           .out_channels = 64,
                           .image = {14, 14},
                           .filter = {filter, filter},
                           .padding = {filter / 2, filter / 2}};
    };
    Convolution depthwise = convolution(Direction::backward_weights, DataType::f16, 3);
    depthwise.groups = depthwise.in_channels;
    Convolution first_layer = convolution(Direction::backward_data, DataType::f32, 3);
    first_layer.in_channels = 3;
    Convolution channels_last = convolution(Direction::forward, DataType::f16, 3);
    channels_last.layout = Layout::nhwc;
    Convolution small_groups = channels_last;
    small_groups.groups = 8;
    const Tensor images{.type = DataType::f32, .shape = {8, 16, 100}};
    const Tensor table{.shape = {5000, 5000}}, indices{DataType::i64, {5000}};
    return {Gemm{.m = 64, .n = 64, .k = 8192},
            Gemm{.m = 64, .n = 64, .k = 64, .type = DataType::f16},
            convolution(Direction::backward_weights, DataType::bf16, 3),
            small_groups,
            convolution(Direction::forward, DataType::f32, 3),
            convolution(Direction::forward, DataType::f32, 1),
            convolution(Direction::forward, DataType::f16, 1),
            Gemm{.m = 512, .n = 4, .k = 512},
            Gemm{.m = 64, .n = 64, .k = 64, .type = DataType::i8, .trans_a = Transpose::yes},
            channels_last,
            depthwise,
            first_layer,
            Fill{.tensor = {.type = DataType::f64, .shape = {100}}},
            Copy{.from = images, .to = {.type = DataType::f16, .shape = images.shape}},
            Reduce{.from = images, .to = {.shape = {1, 16, 1}}},
            Map{"sin(x) * gelu(x) + uniform(1)", {{"x", images}}, {{"y", images}}},
            MapEach{{"2 * x", {{"x", {.shape = {1}}}}, {{"y", {.shape = {1}}}}}, {5, 7}},
            Softmax{images},
            Norm{.x = images, .weight = true},
            Concat{{images, images}},
            Pool{.x = images, .window = {3}, .positions = Tensor{}},
            Pool{.pooling = Pooling::average, .x = images, .window = {100}},
            Resize{.interpolation = Interpolation::linear, .x = images, .y = {.shape = {8, 16, 150}}},
            Pad{.x = images, .before = {1}, .after = {2}},
            embedding(table, indices),
            embedding_gradient(table, indices, table),
            Scan{.x = images},
            Sort{.x = table},
            Attention{.q = {DataType::f16, {1, 2, 1, 16}}, .mask = Tensor{DataType::f16, {1}}, .key_lengths = true}};
}

std::vector<solvers::SolverPointer> gpu_solvers() {
    std::vector<solvers::SolverPointer> all = ops::all_solvers();
    std::erase_if(all, [](const auto& one) {
        return one->id().starts_with("cpu.") || one->id().starts_with("dot.") || one->id() == "clblast.gemm";
    });
    return all;
}

/// For the first problem that the solver takes.
std::optional<backend::Plan> plan_of(const solvers::Solver& solver, const backend::DeviceInfo& device) {
    for (const Problem& problem : problems()) {
        const solvers::Task task{validated(problem)};
        if (!solver.serves(task.problem) || solver.refusal(task, device)) continue;
        return solver.plan(task, device, solver.configs(task, device).front());
    }
    return std::nullopt;
}

void check_solvers(const std::string& architecture, Compiler compiler) {
    const backend::DeviceInfo device = described_gpu(architecture);
    std::map<Program, std::vector<Signature>> compiled;
    // Together they would take too long for scripts/test.
    const bool wants_products = std::getenv("LOCKSTEP_TEST_OPERATIONS") == nullptr;
    for (const solvers::SolverPointer& solver : gpu_solvers()) {
        if ((solver->serves(Gemm{}) || solver->serves(Convolution{})) != wants_products) continue;
        INFO(solver->id(), " on ", architecture);
        const backend::Plan plan = plan_of(*solver, device).value_or(backend::Plan{});
        for (const backend::Step& step : plan.steps) {
            const auto& launch = std::get<backend::Launch>(step);
            if (launch.program.kind == Program::Kind::image) continue;  // Assembled already.
            if (!compiled.contains(launch.program)) compiled[launch.program] = compiler(launch.program, architecture);
            CHECK_NOTHROW(backend::check_launch(launch, kernel_named(launch.entry, compiled[launch.program]), device));
        }
    }
}

/// Between them, the tiled and the plain solver use every optional part of the shared loaders and epilogues.
void check_features(const std::string& architecture) {
    const backend::DeviceInfo device = described_gpu(architecture);
    const auto check = [&](const solvers::SolverPointer& solver, const Problem& problem) {
        INFO(solver->id(), " for ", key_of(problem));
        const solvers::Task task{validated(problem)};
        for (const backend::Step& step : solver->plan(task, device, solver->configs(task, device).front()).steps) {
            const auto& launch = std::get<backend::Launch>(step);
            CHECK_NOTHROW(backend::check_launch(
                launch, kernel_named(launch.entry, by_hiprtc(launch.program, architecture)), device));
        }
    };
    const Gemm complex{.m = 4, .n = 4, .k = 4, .type = DataType::cf32, .beta = 1, .separate_output = true};
    const Convolution volume{.type = DataType::i8,
                             .in_channels = 8,
                             .out_channels = 8,
                             .image = {4, 4, 4},
                             .filter = {2, 2, 2},
                             .layout = Layout::nchwc4,
                             .bias = true};
    check(solvers::make_tiled_gemm(), complex);
    check(solvers::make_plain_gemm(), complex);
    check(solvers::make_tiled_conv(), volume);
    check(solvers::make_plain_conv(), volume);
}

constexpr std::array targets{"gfx803", "gfx908", "gfx1030", "gfx1100", "sm_90"};

}  // namespace

TEST_CASE("every solver takes one of the problems on one of the targets") {
    for (const solvers::SolverPointer& solver : gpu_solvers()) {
        const auto has_plan = [&](const char* target) { return plan_of(*solver, described_gpu(target)).has_value(); };
        CHECK_MESSAGE(std::ranges::any_of(targets, has_plan), solver->id());
    }
}

TEST_CASE("hiprtc for sm_90" * needs_compiler("lockstep-hiprtc-nvidia")) { check_solvers("sm_90", by_hiprtc); }

TEST_CASE("hiprtc for sm_61, which is older than NVRTC 13 knows" * needs_compiler("lockstep-hiprtc-nvidia")) {
    check_solvers("sm_61", by_hiprtc_and_ptxas);
}

TEST_CASE("hiprtc for a chip that is newer than NVRTC knows" * needs_compiler("lockstep-hiprtc-nvidia")) {
    const Program program{.name = "k.cl",
                          .source = "kernel void k(global int* p, int n) { *p = n; }\nkernel void bare() {}",
                          .kind = Program::Kind::opencl_c};
    const hip::Binary binary = hip::compile(program, "sm_990");
    CHECK(backend::objects::fit(backend::objects::read_images("k.cl", binary.bytes).at(0).target, "sm_990"));
    CHECK(declaration_of(kernel_named("k", binary.kernels)) == "int* p, int n");
    CHECK(kernel_named("bare", binary.kernels).parameters.empty());
}

TEST_CASE("hiprtc for gfx803, gfx908 and gfx1030" * needs_compiler("lockstep-hiprtc-amd")) {
    for (const char* target : {"gfx803", "gfx908:sramecc+:xnack-", "gfx1030"}) check_solvers(target, by_hiprtc);
}

TEST_CASE("the rarer features for sm_90" * needs_compiler("lockstep-hiprtc-nvidia")) { check_features("sm_90"); }
TEST_CASE("the rarer features for gfx1030" * needs_compiler("lockstep-hiprtc-amd")) { check_features("gfx1030"); }

TEST_CASE("clang's HIP for gfx1100" * needs_program(LOCKSTEP_CLANG)) { check_solvers("gfx1100", by_clang_as_hip); }

TEST_CASE("clang's OpenCL C" * needs_program(LOCKSTEP_CLANG)) {
    for (const char* target : targets) check_solvers(target, by_clang_as_opencl);
}
