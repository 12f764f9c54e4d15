// Tiny problems for Oclgrind, which interprets the kernels and reports races, divergent barriers, stray accesses and
// the use of memory that was never written. A CPU runs a group's work-items in turn, and so hides most of these.
#include <doctest/doctest.h>

#include "random_problems.hpp"
#include "support.hpp"

namespace lockstep::test {
namespace {

void check_gpu_style_solvers(const Problem& problem, const Pick& pick) {
    REQUIRE(handle().device().name.starts_with("Oclgrind"));
    const ops::Inputs inputs(problem, ops::Data::integers);
    const ops::Reference reference(inputs);
    // No offsets: when the host writes a part of a buffer, Oclgrind 21.10 corrupts its record of what is written.
    ops::Harness harness(handle(), inputs, {.guards = false});
    const auto gpu_style = [&](const Explanation::Candidate& candidate) {
        const std::string& id = candidate.solver;
        const bool wanted = id.starts_with("tiled.") || id.starts_with("plain.") || id.starts_with("tensor.");
        return wanted ? pick(candidate) : std::vector<std::string>{};
    };
    for (const Options& options : ways_to_run(problem, gpu_style)) {
        INFO(describe(problem, options));
        CHECK(judge(harness.run(options), reference).fault == "");
    }
}

void check_families(Family (*family_of)(int, int, std::int64_t), int families, std::int64_t reach) {
    for (int number = 0; number < scaled(families); ++number) {
        check_gpu_style_solvers(family_of(number, 1, reach).problems.front(), first_config);
    }
}

/// The first config, and the first with a workspace, which splits the sum.
Pick whole_and_split(const Problem& problem) {
    return [problem](const Explanation::Candidate& candidate) {
        std::map<bool, std::string> by_hunger;
        for (const std::string& config : candidate.configs) {
            by_hunger.emplace(handle().workspace_size(problem, {candidate.solver, config}) > 0, config);
        }
        std::vector<std::string> configs;
        configs.reserve(by_hunger.size());
        for (const auto& [is_hungry, config] : by_hunger) configs.push_back(config);
        return configs;
    };
}

TEST_CASE("groups that share local memory") {
    for (const Problem& problem :
         {Problem{Gemm{.m = 9, .n = 7, .k = 70, .beta = 1}},
          Problem{Reduce{Reduction::sum, {DataType::f32, {63, 63}}, {DataType::f32, {1, 1}}}}}) {
        check_gpu_style_solvers(problem, whole_and_split(problem));
    }
}

TEST_CASE("rows that are reduced and then written") {
    const Tensor rows{DataType::f32, {3, 70}}, columns{DataType::f32, {70, 5}};
    check_gpu_style_solvers(Softmax{rows}, first_config);
    check_gpu_style_solvers(Norm{.x = columns, .statistics = Statistics::saved}, first_config);
}

TEST_CASE("attention") {
    const Tensor q{DataType::f32, {1, 2, 2, 5}}, k{DataType::f32, {1, 1, 18, 5}};
    for (const auto& [pass, dropout] : {std::pair{Pass::forward, 0.0}, {Pass::backward, 0.0}, {Pass::forward, 0.25}}) {
        Attention attention{.q = q, .k = k, .causal = Causal::bottom_right, .pass = pass};
        attention.dropout = dropout;
        check_gpu_style_solvers(attention, first_config);
    }
}

/// Under LOCKSTEP_EMULATE, in the smallest tile. Each factor ends in a short vector, at the very end of its buffer.
void check_matrix_units(DataType type, Transpose trans_a, Transpose trans_b) {
    const auto depth = static_cast<std::int64_t>(128 / size_of(type) + 3);  // Into a third stage.
    Gemm gemm{.m = 21, .n = 13, .k = depth, .type = type, .trans_a = trans_a, .trans_b = trans_b, .beta = 1};
    gemm.lda = gemm.ldb = 144;
    gemm.allow_tf32 = type == DataType::f32;
    if (!solver_applies("mma.gemm", gemm)) return;
    const ops::Inputs inputs(gemm, ops::Data::integers);
    ops::Harness harness(handle(), inputs, {.guards = false});
    INFO(describe(gemm));
    CHECK(judge(harness.run({"mma.gemm", "tile_m=64,tile_n=64,slices=1"}), ops::Reference(inputs)).fault == "");
}

TEST_CASE("matrix units in f16" * doctest::test_suite("matrix")) {
    check_matrix_units(DataType::f16, Transpose::no, Transpose::no);
}

TEST_CASE("matrix units in other types" * doctest::test_suite("matrix")) {
    check_matrix_units(DataType::bf16, Transpose::yes, Transpose::yes);
    for (const DataType type : {DataType::i8, DataType::f32, DataType::f64}) {
        check_matrix_units(type, Transpose::no, Transpose::no);
    }
}

TEST_CASE("attention on matrix units" * doctest::test_suite("matrix")) {
    for (const Pass pass : {Pass::forward, Pass::backward}) {
        const Attention attention{
            .q = {DataType::f16, {1, 1, 3, 8}}, .k = {DataType::f16, {1, 1, 35, 8}}, .pass = pass};
        if (!solver_applies("mma.attention", attention)) return;
        const ops::Inputs inputs(attention);
        ops::Harness harness(handle(), inputs, {.guards = false});
        CHECK(judge(harness.run({"mma.attention", "rows=64,held=128"}), ops::Reference(inputs)).fault == "");
    }
}

TEST_CASE("matrix units: small groups" * doctest::test_suite("matrix")) {
    for (const Direction direction : {Direction::backward_data, Direction::backward_weights}) {
        const Convolution conv{.direction = direction,
                               .type = DataType::f16,
                               .in_channels = 8,
                               .out_channels = 8,
                               .image = {5, 3},
                               .filter = {2, 1},
                               .padding = {1, 0},
                               .groups = 2,
                               .layout = Layout::nhwc};
        if (skips_unless(solver_applies("mma.grouped", conv), "NVIDIA's matrix units")) return;
        const ops::Inputs inputs(conv, ops::Data::integers);
        ops::Harness harness(handle(), inputs, {.guards = false});
        // Three tiles, so that a stage is used again.
        CHECK(judge(harness.run({"mma.grouped", "height=2,width=3,slices=1"}), ops::Reference(inputs)).fault == "");
    }
}

TEST_CASE("random GEMMs") { check_families(gemm_family, 7, 24); }
TEST_CASE("random convolutions") { check_families(convolution_family, 7, 12); }
TEST_CASE("random tensor operations") { check_families(tensor_family, 14, 64); }

}  // namespace
}  // namespace lockstep::test
