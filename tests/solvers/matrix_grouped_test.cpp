// Small groups on NVIDIA's matrix instructions: real, or emulated by LOCKSTEP_EMULATE.
#include <doctest/doctest.h>

#include "support.hpp"

namespace lockstep::test {
namespace {

const std::string mma_grouped = "mma.grouped";

Convolution grouped_layer(std::int64_t groups, std::int64_t channels) {
    return {.type = DataType::f16,
            .batch = 2,
            .in_channels = groups * channels,
            .out_channels = groups * channels,
            .image = {7, 9},
            .filter = {3, 3},
            .padding = {1, 1},
            .groups = groups,
            .layout = Layout::nhwc};
}

bool skips_without_grouped() {
    return skips_unless(solver_applies(mma_grouped, grouped_layer(2, 8)), "NVIDIA's matrix units");
}

/// The usual config, and small tiles that overhang the image, in one slice. All have the same kernel.
void check_grouped(const Convolution& conv) {
    REQUIRE(solver_applies(mma_grouped, conv));
    check_every_solver(conv, [](const Explanation::Candidate& candidate) {
        return candidate.solver == mma_grouped
                   ? std::vector<std::string>{candidate.configs.front(), "height=4,width=5,slices=1"}
                   : std::vector<std::string>{};
    });
}

TEST_SUITE_BEGIN("matrix");

TEST_CASE("matrix units: small groups, briefly") {
    if (skips_without_grouped()) return;
    Convolution conv = grouped_layer(2, 4);
    for (const Direction direction : {Direction::forward, Direction::backward_weights}) {
        conv.direction = direction;
        const ops::Inputs inputs(conv, ops::Data::non_finite);
        CHECK(judge(ops::Harness(handle(), inputs).run({mma_grouped, ""}), ops::Reference(inputs)).fault == "");
    }
}

TEST_CASE("matrix units: small groups of each size, in each direction") {
    if (skips_without_grouped()) return;
    for (Convolution conv : {grouped_layer(18, 4), grouped_layer(3, 8), grouped_layer(2, 16), grouped_layer(3, 32)}) {
        for (const Direction direction : {Direction::forward, Direction::backward_data, Direction::backward_weights}) {
            conv.direction = direction;
            conv.stride = {conv.in_channels == 24 ? 2 : 1, conv.groups == 18 ? 1 : 2};
            check_grouped(conv);
        }
    }
}

TEST_CASE("matrix units: small groups with dilation, wide padding, a bias and other weights") {
    if (skips_without_grouped()) return;
    Convolution conv = grouped_layer(3, 8);
    conv.type = DataType::bf16, conv.w_layout = Layout::nchw;
    conv.filter = {2, 3}, conv.dilation = {3, 2}, conv.padding = {0, 5}, conv.stride = {1, 2};
    conv.alpha = 2, conv.beta = -1;
    conv.direction = Direction::backward_weights;
    check_grouped(conv);
    conv.direction = Direction::forward, conv.bias = true, conv.activation = {.slope = 0};
    for (const bool is_transposed : {false, true}) conv.transposed = is_transposed, check_grouped(conv);
}

TEST_CASE("matrix units: small groups whose padding needs 64-bit indices") {
    if (skips_without_grouped()) return;
    Convolution conv = grouped_layer(2, 8);
    conv.batch = 1, conv.image = {4, 2}, conv.stride = {1, 128}, conv.x_strides = {64, 1, 16, 1 << 20};
    for (const Direction direction : {Direction::forward, Direction::backward_weights}) {
        conv.direction = direction;
        const ops::Inputs inputs(conv, ops::Data::integers);
        CHECK(judge(ops::Harness(handle(), inputs).run({mma_grouped, ""}), ops::Reference(inputs)).fault == "");
    }
}

TEST_SUITE_END();

}  // namespace
}  // namespace lockstep::test
