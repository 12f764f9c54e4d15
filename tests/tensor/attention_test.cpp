#include <doctest/doctest.h>

#include <cmath>
#include <numbers>
#include <numeric>

#include "tests/failure.hpp"
#include "tests/solvers/support.hpp"
#include "tests/tensor/attention_problems.hpp"

namespace lockstep::test {
namespace {

using Values = std::vector<double>;

Tensor one_head(std::int64_t length, std::int64_t size) { return {DataType::f32, {1, 1, length, size}}; }

ops::Inputs inputs_of(const Attention& attention, const std::vector<Values>& operands) {
    ops::Inputs inputs(attention);
    for (std::size_t i = 0; i < operands.size(); ++i) inputs.load(i, operands[i]);
    return inputs;
}

void check_about(const ops::Inputs& inputs, const Values& expected) {
    for_each_result(inputs, [&](const Values& found) {
        REQUIRE(found.size() == expected.size());
        for (std::size_t i = 0; i < found.size(); ++i) {
            INFO("element ", i);
            if (std::isnan(expected[i])) CHECK(std::isnan(found[i]));
            if (std::isinf(expected[i]) || expected[i] == 0) CHECK(found[i] == expected[i]);
            if (std::isfinite(expected[i])) CHECK(found[i] == doctest::Approx(expected[i]).epsilon(1e-6));
        }
    });
}

/// Of the usual solver.
std::vector<verify::Array> attended(const ops::Inputs& inputs) { return ops::Harness(handle(), inputs).run().outputs; }

// The cases by hand have one kind, so that they share their kernels. With this scale, weights are powers of 2.
const Attention by_hand{
    .q = one_head(2, 1), .k = one_head(3, 1), .scale = std::numbers::ln2, .mask = one_head(2, 3), .key_lengths = true};
const Values no_mask(6);

TEST_CASE("attention averages the values of the keys that a query sees") {
    Attention attention = by_hand;
    const auto given = [&](const Values& mask, double length) {
        return inputs_of(attention, {{1, 2}, {0, 1, 2}, {7, 14, 21}, mask, {length}});
    };
    check_about(given(no_mask, 3), {(7 + 2 * 14 + 4 * 21) / 7.0, (7 + 4 * 14 + 16 * 21) / 21.0});
    check_about(given(no_mask, 2), {(7 + 2 * 14) / 3.0, (7 + 4 * 14) / 5.0});
    check_about(given(no_mask, 0), {0, 0});
    check_about(given({std::log(2), -HUGE_VAL, 0, -HUGE_VAL, -HUGE_VAL, -HUGE_VAL}, 3), {(2 * 7 + 4 * 21) / 6.0, 0});
    check_about(given({-3e38, -3e38, -3e38, -3e38, 0, -3e38}, 3), {14, 14});
    attention.causal = Causal::top_left;
    check_about(given(no_mask, 3), {7, (7 + 4 * 14) / 5.0});
    attention.causal = Causal::bottom_right;
    check_about(given(no_mask, 3), {(7 + 2 * 14) / 3.0, (7 + 4 * 14 + 16 * 21) / 21.0});
    check_about(given(no_mask, 1), {0, 7});
}

TEST_CASE("a hidden key has no effect, whatever it holds") {
    Attention attention = by_hand;
    const Values q{1, 1}, hides_last{0, 0, -HUGE_VAL, 0, 0, 0};
    check_about(inputs_of(attention, {q, {0, 0, NAN}, {2, 4, NAN}, no_mask, {2}}), {3, 3});
    check_about(inputs_of(attention, {q, {0, 0, NAN}, {2, 4, 6}, hides_last, {3}}), {3, NAN});
    check_about(inputs_of(attention, {q, {0, 0, 0}, {2, 4, INFINITY}, hides_last, {3}}), {3, INFINITY});
    attention.causal = Causal::top_left;
    check_about(inputs_of(attention, {q, {0, 0, NAN}, {2, -HUGE_VAL, NAN}, no_mask, {3}}), {2, -HUGE_VAL});
}

TEST_CASE("a length that is out of range is an error that names it") {
    for (const int length : {4, -1}) {
        const ops::Inputs inputs = inputs_of(by_hand, {{1, 2}, {0, 1, 2}, {7, 14, 21}, no_mask, {1.0 * length}});
        CHECK(failure_of(ErrorKind::invalid, [&] { attended(inputs); }) ==
              concat("attention: key_lengths[0] is ", length, "; it must be from 0 to 3"));
    }
}

TEST_CASE("attention's gradients are the slopes of its result") {
    Attention attention{.q = {DataType::f32, {1, 4, 5, 3}},
                        .k = {DataType::f32, {1, 2, 6, 3}},
                        .v = {DataType::f32, {1, 2, 6, 2}},
                        .causal = Causal::bottom_right,
                        .dropout = 0.3};
    const ops::Inputs forward(attention);
    attention.pass = Pass::backward;
    ops::Inputs backward(attention);
    for (std::size_t i = 0; i < 3; ++i) backward.load(i, forward.operands()[i]);
    backward.load(3, attended(forward)[0]);
    const std::vector<verify::Array> gradients = attended(backward);
    const Values dy = backward.operands()[4].values();

    constexpr double step = 1.0 / 64;
    for (std::size_t operand = 0; operand < 3; ++operand) {
        const Values gradient = gradients[operand].values();
        for (std::size_t i = 0; i < gradient.size(); ++i) {
            const auto loss_at = [&](double change) {
                ops::Inputs changed = forward;
                Values values = forward.operands()[operand].values();
                values[i] += change;
                changed.load(operand, values);
                const Values y = attended(changed)[0].values();
                return std::inner_product(y.begin(), y.end(), dy.begin(), 0.0);
            };
            CHECK(std::abs((loss_at(step) - loss_at(-step)) / (2 * step) - gradient[i]) < 1e-3);
        }
    }
}

TEST_CASE("attention drops weights at the given rate, each by itself") {
    // With equal logits and values that are the rows of an identity, y holds the weights.
    constexpr std::int64_t queries = 512, keys = 64;
    const auto dropped = [&](std::int64_t first_draw) {
        ops::Inputs inputs(Attention{.q = {DataType::f32, {1, 2, queries / 2, 1}},
                                     .k = {DataType::f32, {1, 1, keys, 1}},
                                     .v = {DataType::f32, {1, 1, keys, keys}},
                                     .scale = 0,
                                     .dropout = 0.25,
                                     .seed = -77,
                                     .first_draw = first_draw});
        Values identity(keys * keys);
        for (std::int64_t i = 0; i < keys; ++i) identity[i * keys + i] = 1;
        inputs.load(2, identity);
        Values marks = attended(inputs)[0].values();
        for (double& mark : marks) mark = ((mark == 0 ? 1 : 0) - 0.25) / std::sqrt(0.25 * 0.75);
        return marks;
    };
    const Values marks = dropped(1000), later = dropped(1001);
    const double five_deviations = 5 * std::sqrt(queries * keys);
    CHECK(std::abs(std::reduce(marks.begin(), marks.end())) < five_deviations);
    for (std::int64_t lag = 1; lag <= 2 * keys; ++lag)
        CHECK(std::abs(std::inner_product(marks.begin() + lag, marks.end(), marks.begin(), 0.0)) < five_deviations);
    CHECK(std::equal(marks.begin() + keys, marks.end(), later.begin()));
}

TEST_CASE("attention refuses what makes no sense, and says why") {
    const Tensor q{DataType::f16, {2, 6, 5, 8}};
    const auto refusal = [](const Attention& attention, ErrorKind kind = ErrorKind::invalid) {
        return failure_of(kind, [&] { validated(attention); });
    };
    CHECK(has(refusal({.q = {DataType::f16, {6, 5, 8}}}), "q has 3 axes; it must have 4"));
    CHECK(has(refusal({.q = {DataType::f64, {2, 6, 5, 8}}}, ErrorKind::unsupported), "q is f64"));
    CHECK(has(refusal({.q = q, .k = {DataType::f32, {2, 6, 5, 8}}}), "k is f32; it must be f16"));
    CHECK(has(refusal({.q = q, .k = {DataType::f16, {2, 4, 5, 8}}}), "6 heads, which is not a multiple of k's 4"));
    CHECK(has(refusal({.q = q, .k = {DataType::f16, {2, 6, 5, 9}}}), "head size of k is 9, and that of q is 8"));
    CHECK(has(refusal({.q = q, .v = {DataType::f16, {2, 6, 4, 8}}}), "length of v is 4, and that of k is 5"));
    CHECK(has(refusal({.q = q, .y = {DataType::f16, {2, 6, 5, 9}}}), "y has the shape"));
    CHECK(has(refusal({.q = q, .mask = Tensor{DataType::boolean, {2, 5}}}), "does not broadcast to 2x6x5x5"));
    CHECK(has(refusal({.q = q, .mask = Tensor{DataType::i32, {5}}}), "mask is i32"));
    CHECK(has(refusal({.q = {DataType::f16, {1, 1, 1 << 30, 1}}}), "limited to 536870912"));
    for (const double dropout : {-0.1, 1.5, double{NAN}}) {
        CHECK(has(failure_of(ErrorKind::invalid, [&] { handle().prepare(Attention{.q = q, .dropout = dropout}); }),
                  "it must be from 0 to 1"));
    }
}

TEST_CASE("attention takes tensors that are empty") {
    for (const Pass pass : {Pass::forward, Pass::backward}) {
        for (std::size_t axis = 0; axis < 6; ++axis) {
            Dims sizes{1, 2, 5, 6, 3, 2};  // Batch, key heads, queries, keys, size and width.
            sizes[axis] = 0;
            const ops::Inputs inputs(Attention{.q = {DataType::f32, {sizes[0], 2 * sizes[1], sizes[2], sizes[4]}},
                                               .k = {DataType::f32, {sizes[0], sizes[1], sizes[3], sizes[4]}},
                                               .v = {DataType::f32, {sizes[0], sizes[1], sizes[3], sizes[5]}},
                                               .dropout = 0.3,
                                               .pass = pass});
            INFO(describe(inputs.problem()));
            CHECK(judge(ops::Harness(handle(), inputs).run(), ops::Reference(inputs)).fault == "");
        }
    }
}

TEST_CASE("attention's workspace does not grow with the number of scores") {
    const Tensor q{DataType::f32, {1, 2, 1 << 15, 64}};
    CHECK(handle().explain(Attention{.q = q}).solver != "plain.attention");
    CHECK(handle().workspace_size(Attention{.q = q}) == 0);
    CHECK(handle().workspace_size(Attention{.q = q, .pass = Pass::backward}) <= bytes_of(q) / 16);
}

/// Whole blocks of these are hidden or left alone, which random masks never are.
Values mask_of_blocks(int pattern, std::int64_t length) {
    constexpr double least_bf16 = -0x1.fep127;
    Values mask(length * length);
    for (std::int64_t i = 0; i < std::ssize(mask); ++i) {
        const std::int64_t query = i / length, key = i % length;
        const std::array<bool, 5> is_hidden{key > query || key < query - 270, key / 130 != query / 130, key / 128 == 1,
                                            query >= 128 && query < 256, key < 140};
        if (is_hidden.at(pattern)) mask[i] = pattern == 4 ? least_bf16 : -HUGE_VAL;
    }
    return mask;
}

TEST_CASE("matrix units pass over the blocks that a mask hides") {
    constexpr std::int64_t length = 450;
    Attention attention{.q = {DataType::bf16, {1, 2, length, 8}},
                        .k = {DataType::bf16, {1, 1, length, 8}},
                        .mask = Tensor{DataType::bf16, {length, length}}};
    if (skips_unless(handle().explain(attention).numerics.uses_matrix_units, "matrix units")) return;
    for (const Pass pass : {Pass::forward, Pass::backward}) {
        attention.pass = pass;
        for (int pattern = 0; pattern < 5; ++pattern) {
            ops::Inputs inputs(attention);
            inputs.load(3, mask_of_blocks(pattern, length));
            INFO("pattern ", pattern);
            CHECK(judge(ops::Harness(handle(), inputs).run(), ops::Reference(inputs)).fault == "");
        }
    }
}

TEST_CASE("random attention") {
    for (const int kind : numbers_below(3)) {
        for (int sizes = 0; sizes < 6; ++sizes) {
            const Pick pick = [&](const Explanation::Candidate& candidate) {
                const std::string& config = candidate.configs.at(kind % candidate.configs.size());
                return std::vector{candidate.solver == "tiled.attention" && kind % 4 == 1 ? config + ",run=64"
                                                                                          : config};
            };
            check_every_solver(random_attention(kind, sizes), pick);
        }
    }
}

}  // namespace
}  // namespace lockstep::test
