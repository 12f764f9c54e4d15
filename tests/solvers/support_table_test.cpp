// The table in docs/support.md is what the solvers say of themselves.
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <set>

#include "backend/text.hpp"
#include "tests/skips.hpp"
#include "tests/solvers.hpp"

namespace lockstep::solvers {
namespace {

struct Row {
    std::string name;
    Problem problem;
};

std::vector<Row> rows() {
    using enum DataType;
    std::vector<Row> all;
    const auto gemm = [&](const std::string& name, Gemm problem) {
        problem.m = problem.n = problem.k = 64;
        all.push_back({"GEMM: " + name, problem});
    };
    const auto conv = [&](const std::string& name, Convolution problem) {
        problem.in_channels = problem.out_channels = 32;
        if (problem.image.empty()) problem.image = {8, 8};
        problem.filter.assign(problem.image.size(), 3);
        all.push_back({"Convolution: " + name, problem});
    };
    for (const DataType type : {f32, f64, f16, bf16, i8, cf32, cf64}) gemm(std::string(name_of(type)), {.type = type});
    gemm("strided batches", {.batch = 2});
    gemm("batches by offsets", {.batch = 2, .offsets_a = {0, 0}});
    gemm("separate output", {.separate_output = true});
    gemm("bias", {.bias = Bias::per_row});
    gemm("activation", {.activation = {.low = 0}});
    gemm("past 2³¹ elements", {.lda = 1 << 26});
    for (const DataType type : {f32, f16, bf16, i8}) conv(std::string(name_of(type)), {.type = type});
    conv("backward-data", {.direction = Direction::backward_data});
    conv("backward-weights", {.direction = Direction::backward_weights});
    conv("stride, dilation, groups", {.stride = {2, 2}, .dilation = {2, 2}, .groups = 2});
    conv("1-D", {.image = {8}});
    conv("3-D", {.image = {8, 8, 8}});
    conv("transposed", {.transposed = true});
    conv("unequal padding", {.padding_end = {1, 1}});
    conv("NHWC", {.layout = Layout::nhwc});
    conv("CHWN, vectors of channels", {.layout = Layout::nchwc4, .w_layout = Layout::chwn});
    conv("tensor strides", {.x_strides = {0, 128, 16, 1}});
    conv("bias", {.bias = true});
    conv("activation", {.activation = {.low = 0}});
    conv("past 2³¹ elements", {.batch = 1 << 21, .layout = Layout::nhwc});
    return all;
}

bool takes(const Solver& solver, const Problem& problem) {
    const Task task{validated(problem)};
    if (!solver.serves(problem) || missing_feature(task.problem, solver.features())) return false;
    return std::ranges::any_of(std::array{"", "gfx803", "gfx908", "sm_90"}, [&](const std::string& architecture) {
        DeviceInfo device;
        device.architecture = architecture;
        device.max_group_size = 256;
        device.local_memory = 49152;
        device.has_f64 = device.has_library_gemm = device.has_opencl_c = true;
        device.vector_width = 16;
        device.instruction_sets = {"amx_bf16", "amx_int8"};
        device.kind = architecture.empty() ? DeviceKind::cpu : DeviceKind::gpu;
        return !solver.refusal(task, device);
    });
}

/// A feature counts if the family takes it in the row's type, or for a row that is not about types, in a 16-bit one.
bool family_takes(const std::string& family, const Row& row) {
    const auto in_type = [&](DataType type) {
        Problem problem = row.problem;
        std::visit(
            [&](auto& kind) {
                if constexpr (requires { kind.alpha; }) {
                    if (!row.name.ends_with(name_of(kind.type))) kind.type = type;
                }
            },
            problem);
        return problem;
    };
    return std::ranges::any_of(all_solvers(), [&](const SolverPointer& solver) {
        return solver->id().starts_with(family + '.') &&
               (takes(*solver, row.problem) || takes(*solver, in_type(DataType::f16)) ||
                takes(*solver, in_type(DataType::bf16)));
    });
}

std::string table() {
    std::vector<std::string> families;
    for (const SolverPointer& solver : all_solvers()) {
        const std::string family = solver->id().substr(0, solver->id().find('.'));
        const bool multiplies = solver->serves(Gemm{}) || solver->serves(Convolution{});
        if (multiplies && std::ranges::count(families, family) == 0) families.push_back(family);
    }
    std::string text = concat("| problem | `", join(families, "` | `"), "` |\n| --- |");
    for (std::size_t i = 0; i < families.size(); ++i) text += " :-: |";
    for (const Row& row : rows()) {
        text += concat("\n| ", row.name, " |");
        for (const std::string& family : families) text += family_takes(family, row) ? " yes |" : " |";
    }
    return text + '\n';
}

TEST_CASE("the support table has a row for every feature") {
    std::set<Feature> shown;
    for (const Row& row : rows()) {
        for (const Feature feature : features_of(validated(row.problem))) shown.insert(feature);
    }
    CHECK(shown.size() == all_features().size());
}

TEST_CASE("docs/support.md is current") {
    if (test::skips_unless(family_takes("asm", rows().front()), "the assembly kernels")) return;
    const std::string page = concat(std::ifstream(SUPPORT_PAGE).rdbuf()), expected = '\n' + table() + '\n';
    INFO("its table should be\n", expected);
    CHECK(page.find(expected) != std::string::npos);
}

}  // namespace
}  // namespace lockstep::solvers
