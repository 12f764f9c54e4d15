#include "tests/tensor/expressions.hpp"

namespace lockstep::test {
namespace {

TEST_CASE("an epilogue follows the bias and the activation") {
    Gemm gemm{.m = 2,
              .n = 2,
              .k = 1,
              .order = Order::row_major,
              .alpha = 2,
              .bias = Bias::per_column,
              .activation = {.high = 20}};
    gemm.epilogue = {"relu(y - skip * share)", {{"skip", {DataType::f16, {2, 1}}}}, {{"share", 0.5}}};
    const std::vector<std::vector<double>> operands{{1, 3}, {1, 10}, {}, {0.5, -1}, {8, 2}};
    CHECK(operand_names_of(gemm) == std::vector<std::string>{"A", "B", "C", "bias", "skip"});
    CHECK(results_of(gemm, operands)[0] == std::vector<double>{0, 15, 5.5, 19});
    gemm.alpha = 0;
    gemm.epilogue.scalars[0].value = -1.0;
    CHECK(results_of(gemm, operands)[0] == std::vector<double>{8.5, 7, 2.5, 1});
}

TEST_CASE("a GPU's kernels apply a function of the result alone, with the bits of a launch of its own") {
    const Epilogue epilogue{"t = gelu(y); f16(t) * (gain + 1) + y", {}, {{"gain", 0.5}}};
    const Gemm gemm{
        .m = 37, .n = 5, .k = 300, .type = DataType::f16, .alpha = 0.25, .beta = 1, .activation = {.high = 2}};
    const Convolution depthwise{
        .batch = 2, .in_channels = 4, .out_channels = 4, .image = {7, 6}, .filter = {3, 3}, .groups = 4, .bias = true};
    const auto check = [&](auto product, const Options& options) {
        const std::size_t launches = handle().explain(product, options).steps.size();
        product.epilogue = epilogue;
        CHECK(handle().explain(product, options).steps.size() == launches);
        const ops::Inputs inputs(product);
        check_on_inputs(inputs, {options});
        product.epilogue.expression += " + 0 * (index() < 0)";
        CHECK(handle().explain(product, options).steps.size() == launches + 1);
        const ops::Inputs apart(product);
        CHECK(ops::Harness(handle(), inputs).run(options).outputs[0].values() ==
              ops::Harness(handle(), apart).run(options).outputs[0].values());
    };
    check(gemm, {"tiled.skinny"});
    check(gemm, {"tiled.gemm"});
    check(depthwise, {"tiled.grouped"});
}

TEST_CASE("a convolution takes a residual and any activation") {
    Convolution conv{.batch = 2,
                     .in_channels = 5,
                     .out_channels = 7,
                     .image = {9, 6},
                     .filter = {3, 3},
                     .padding = {1, 1},
                     .layout = Layout::nhwc};
    conv.epilogue = {"gelu(y + skip)", {{"skip", operands_of(conv)[2]}}};
    const std::vector<Options> ways{{handle().explain(conv).solver}, {"plain.conv"}};
    for (const ops::Data data : {ops::Data::reals, ops::Data::non_finite})
        check_on_inputs(ops::Inputs(conv, data), ways);

    const ops::Inputs expected(conv);
    conv.epilogue.expression = "gelu(y + skip) + 1e-4";
    const ops::Inputs given(conv);
    CHECK_FALSE(judge(ops::Harness(handle(), given).run(), ops::Reference(expected)).ok());

    conv.epilogue.inputs[0].tensor = {DataType::f32, {7}};
    check_refusal(conv, "in the epilogue: y has the shape (2, 7, 9, 6), which does not broadcast with (7)");
}

}  // namespace
}  // namespace lockstep::test
