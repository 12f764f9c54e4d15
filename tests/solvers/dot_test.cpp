// The dot family on each of the CPU's dot-product instructions, and on one more that LOCKSTEP_EMULATE may lend it.
#include <doctest/doctest.h>

#include <algorithm>
#include <set>

#include "random_problems.hpp"
#include "support.hpp"

namespace lockstep::test {
namespace {

using enum DataType;

/// For each microkernel, its best blocks and the given ones.
Pick in_blocks(const std::vector<std::string>& blocks) {
    return [blocks](const Explanation::Candidate& candidate) {
        std::vector<std::string> configs;
        std::set<std::string> seen;
        for (const std::string& config : candidate.configs) {
            if (!candidate.solver.starts_with("dot.")) break;
            const std::string microkernel = config.substr(config.find("microkernel="));
            if (!seen.insert(microkernel).second) continue;
            configs.push_back(config);
            for (const std::string& sizes : blocks) configs.push_back((sizes + ',').append(microkernel));
        }
        return configs;
    };
}

const Pick& in_small_blocks() {
    static const Pick pick =
        in_blocks({"block_m=1,block_n=1,block_k=1,slices=1", "block_m=80,block_n=200,block_k=128,slices=1",
                   "block_m=48,block_n=40,block_k=64,slices=3"});
    return pick;
}

bool family_takes(const Problem& problem) {
    return std::ranges::any_of(handle().explain(problem).candidates, [](const Explanation::Candidate& candidate) {
        return candidate.applies && candidate.solver.starts_with("dot.");
    });
}

std::vector<DataType> types_with_dot_products() {
    std::vector types{i8, bf16};
    std::erase_if(types, [](DataType type) { return !family_takes(Gemm{.m = 64, .n = 64, .k = 64, .type = type}); });
    skips_unless(!types.empty(), "a CPU's dot products");
    return types;
}

TEST_SUITE_BEGIN("dot");

TEST_CASE("dot products: each transpose, with sides and depths around whole squares of words") {
    const verify::Placement odd{.offsets = {1, 3, 1}};
    for (const DataType type : types_with_dot_products()) {
        for (int form = 0; form < 4; ++form) {
            for (const auto& [m, n, k] : {std::array{64, 64, 128}, {17, 33, 1}, {99, 47, 195}, {33, 70, 2121}}) {
                Gemm gemm{.m = m, .n = n, .k = k, .type = type, .alpha = 2, .beta = -1, .batch = 2};
                gemm.trans_a = Transpose(form % 2), gemm.trans_b = Transpose(form / 2);
                check_every_solver(gemm, in_small_blocks(), odd);
            }
        }
    }
}

TEST_CASE("dot products: bias, activation and lists of batches") {
    for (const DataType type : types_with_dot_products()) {
        Gemm gemm{.m = 40, .n = 37, .k = 208, .type = type, .trans_a = Transpose::yes, .beta = 2, .batch = 3};
        gemm.activation = {.slope = 2, .low = -9};
        gemm.offsets_a = {16, 0, 161};
        gemm.offsets_b = {32, 33, 0};
        gemm.offsets_c = {1500, 3000, 0};
        for (const Bias bias : {Bias::per_row, Bias::per_column}) {
            gemm.bias = bias;
            check_every_solver(gemm, in_small_blocks());
        }
    }
}

TEST_CASE("dot products: the largest factors do not saturate") {
    if (std::ranges::count(types_with_dot_products(), i8) == 0) return;
    const Gemm gemm{.m = 20, .n = 20, .k = 260, .type = i8};
    for (const auto& [a, b] : {std::pair{-128, -128}, {-128, 127}, {127, 127}, {127, -128}}) {
        ops::Inputs inputs(gemm);
        inputs.load(0, std::vector<double>(std::size_t{20} * 260, a));
        inputs.load(1, std::vector<double>(std::size_t{20} * 260, b));
        check_every_solver_gives(inputs, std::vector<double>(400, 260.0 * a * b), in_blocks({}));
    }
}

TEST_CASE("dot products: padded layers whose taps are whole squares of words, and others") {
    for (const DataType type : types_with_dot_products()) {
        for (const auto& [layout, channels] :
             {std::pair{Layout::nhwc, 64}, {Layout::nhwc, 24}, {Layout::nhwc, 3}, {Layout::nchw, 11}}) {
            for (int direction = 0; direction < (type == i8 ? 1 : 3); ++direction) {
                check_every_solver(Convolution{.direction = Direction(direction),
                                               .type = type,
                                               .batch = 2,
                                               .in_channels = channels,
                                               .out_channels = 32,
                                               .image = {7, 19},
                                               .filter = {3, 3},
                                               .padding = {1, 1},
                                               .stride = {2, 1},
                                               .layout = layout},
                                   in_small_blocks());
            }
        }
    }
}

TEST_CASE("dot products: random convolutions") {
    for (const DataType type : types_with_dot_products()) {
        for (int number = 0; number < scaled(12); ++number) {
            const Family family = convolution_family(number, 2, 100);
            for (const Problem& problem : family.problems) {
                auto conv = std::get<Convolution>(problem);
                conv.type = type;
                conv.alpha = 2, conv.beta = number % 2;
                if (type == i8) conv.direction = Direction::forward;
                if (!family_takes(conv)) continue;
                check_every_solver(conv, in_blocks({"block_m=32,block_n=32,block_k=64,slices=1"}), family.placement);
            }
        }
    }
}

TEST_SUITE_END();

}  // namespace
}  // namespace lockstep::test
