// Attention on whichever matrix instructions the device has: real, simulated, or emulated by LOCKSTEP_EMULATE.
#include <doctest/doctest.h>

#include "support.hpp"

namespace lockstep::test {
namespace {

const std::string mma_attention = "mma.attention";

bool skips_without_matrix_attention() {
    return skips_unless(solver_applies(mma_attention, Attention{.q = {DataType::f16, {1, 1, 16, 16}}}), "matrix units");
}

/// With fewer registers, results are cut into parts, and tiles are neither held nor fetched ahead.
Pick first_and_last_config() {
    return [](const Explanation::Candidate& candidate) {
        return candidate.solver == mma_attention ? std::vector{candidate.configs.front(), candidate.configs.back()}
                                                 : std::vector<std::string>{};
    };
}

void check_both_passes(Attention attention) {
    for (const Pass pass : {Pass::forward, Pass::backward}) {
        attention.pass = pass;
        REQUIRE(solver_applies(mma_attention, attention));
        check_every_solver(attention, first_and_last_config());
    }
}

TEST_SUITE_BEGIN("matrix");

TEST_CASE("matrix units: a first attention") {
    if (skips_without_matrix_attention()) return;
    for (const Pass pass : {Pass::forward, Pass::backward}) {
        const ops::Inputs inputs(
            Attention{.q = {DataType::f16, {1, 1, 70, 24}}, .causal = Causal::top_left, .pass = pass});
        CHECK(judge(ops::Harness(handle(), inputs).run({mma_attention, ""}), ops::Reference(inputs)).fault == "");
    }
}

TEST_CASE("matrix units: attention with grouped queries, lengths, and heads that lie side by side") {
    if (skips_without_matrix_attention()) return;
    check_both_passes({.q = {DataType::f16, {2, 3, 45, 40}, {5400, 40, 120, 1}},
                       .k = {DataType::f16, {2, 1, 75, 40}},
                       .v = {DataType::f16, {2, 1, 75, 24}},
                       .causal = Causal::bottom_right,
                       .query_lengths = true,
                       .key_lengths = true,
                       .log_sums = true});
}

TEST_CASE("matrix units: attention with a mask and dropout") {
    if (skips_without_matrix_attention()) return;
    check_both_passes({.q = {DataType::bf16, {1, 2, 37, 16}},
                       .k = {DataType::bf16, {1, 2, 133, 16}},
                       .v = {DataType::bf16, {1, 2, 133, 48}},
                       .scale = -0.5,
                       .mask = Tensor{DataType::f32, {37, 133}},
                       .dropout = 0.3,
                       .seed = 5,
                       .stored_seed = true});
}

TEST_CASE("matrix units: attention with wide heads") {
    if (skips_without_matrix_attention()) return;
    check_both_passes({.q = {DataType::bf16, {1, 1, 35, 104}}, .causal = Causal::top_left});
    check_every_solver(Attention{.q = {DataType::f16, {1, 1, 35, 256}}, .mask = Tensor{DataType::boolean, {35}}},
                       first_and_last_config());
}

TEST_SUITE_END();

}  // namespace
}  // namespace lockstep::test
