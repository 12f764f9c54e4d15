#include <array>

#include "tests/tensor/expressions.hpp"
#include "verify/random.hpp"

namespace lockstep::test {
namespace {

const Tensor each_float{DataType::f32, {1}};
const Map descent{"w = w - rate * g * share",
                  {{"g", {DataType::bf16, {1}}}, {"share", {DataType::f32}}},
                  {{"w", each_float}},
                  {{"rate", 0.5}}};

TEST_CASE("each set has its own tensors and its own single numbers") {
    const auto results =
        results_of(MapEach{descent, {2, 0, 3}}, {{2, 4}, {1}, {10, 20}, {}, {5}, {}, {2, 4, 6}, {-2}, {1, 1, 1}});
    CHECK(results == std::vector<std::vector<double>>{{9, 18}, {}, {3, 5, 7}});
}

TEST_CASE("sets of any number, length and alignment") {
    verify::Random random(1);
    MapEach each{descent, Dims(40)};
    for (std::int64_t& length : each.lengths) length = random.between(0, std::int64_t{1} << random.between(0, 16));
    verify::Placement placement;
    for (std::size_t operand = 0; operand < 3 * each.lengths.size(); ++operand)
        placement.offsets.push_back(random.between(0, 3) == 0 ? 1 : 0);
    check_on_inputs(ops::Inputs(each), tensor_ways(each, true), placement);
}

TEST_CASE("a set may not write what another reads") {
    const MapEach each{{"x + 1", {{"x", each_float}}, {{"y", each_float}}}, {2, 2}};
    const Buffer buffer = handle().allocate(16), first = buffer.slice(0, 8), second = buffer.slice(8);
    std::array<float, 4> values{1, 2, 3, 4};
    handle().write(buffer, values.data(), sizeof values);
    handle().run(each, {first, first, second, second});
    CHECK_THROWS_WITH(handle().run(each, {first, second, second, first}), "y_0 is written, and overlaps x_1");
    handle().read(buffer, values.data(), sizeof values);
    CHECK(values == std::array<float, 4>{2, 3, 4, 5});
}

TEST_CASE("bad sets are refused, with the cause") {
    const auto text = [](const char* expression) {
        return MapEach{{expression, {{"x", each_float}}, {{"y", each_float}}}, {4}};
    };
    check_refusal(MapEach{descent, {}}, "there are 0 lengths");
    check_refusal(MapEach{descent, {3, -1}}, "a length is -1");
    check_refusal(MapEach{{"1", {}, {{"y", {DataType::f32, {4}}}}}, {4}}, "y must have the shape (1)");
    for (const char* expression : {"x - mean(x)", "x + index()", "uniform(1)"})
        check_refusal(text(expression), "may not reduce, draw random numbers or use index");
}

}  // namespace
}  // namespace lockstep::test
