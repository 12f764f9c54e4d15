#include <doctest/doctest.h>

#include <cmath>

#include "ops/tensor.hpp"
#include "tests/failure.hpp"
#include "tests/scratch.hpp"
#include "tests/solvers/support.hpp"
#include "verify/random.hpp"

namespace lockstep::test {
namespace {

/// A tensor in one of a Script's buffers.
struct Value {
    std::size_t slot;
    Tensor tensor;
};

/// Calls that run both one by one and as a FusedGraph, each on buffers of its own.
class Script {
public:
    enum class Role { input, weight, output, hidden };

    Value make(Role role, Tensor tensor) {
        if (tensor.strides.empty()) tensor.strides = ops::packed_strides(tensor.shape);
        Slot& slot = slots_.emplace_back(Slot{role, tensor, graph_.intermediate(bytes_of(tensor))});
        slot.plain = handle().allocate(bytes_of(tensor)), slot.fused = handle().allocate(bytes_of(tensor));
        refill(slots_.size() - 1);
        return {slots_.size() - 1, tensor};
    }
    void expose(const Value& variable) {
        if (slots_[variable.slot].role == Role::hidden) slots_[variable.slot].role = Role::output;
    }

    /// With new numbers from 0.25 to 1.25 for a weight, which may be a variance, and from -2 to 2 for the rest.
    void refill(std::size_t number) {
        const Slot& slot = slots_[number];
        verify::Array array(slot.tensor);
        for (std::int64_t i = 0; i < ops::span_of(slot.tensor); ++i)
            array.set(i, slot.role == Role::weight ? 0.75 + random_.real() / 2 : 2 * random_.real());
        for (const Buffer& buffer : {slot.plain, slot.fused})
            handle().write(buffer, array.bytes().data(), buffer.size());
    }

    void add(const Problem& problem, const std::vector<Value>& operands) {
        std::vector<Buffer> intermediates, plain;
        for (const Value& operand : operands) {
            intermediates.push_back(slots_[operand.slot].intermediate);
            plain.push_back(slots_[operand.slot].plain);
        }
        graph_.add(problem, intermediates);
        calls_.emplace_back(problem, plain);
    }

    /// Of the inputs a, b and c.
    Value map(std::string expression, const std::vector<Value>& inputs, const Value& y, Dims axes = {}) {
        Map problem{.expression = std::move(expression), .outputs = {{"y", y.tensor}}, .axes = std::move(axes)};
        for (const Value& input : inputs)
            problem.inputs.push_back({std::string(1, static_cast<char>('a' + problem.inputs.size())), input.tensor});
        std::vector<Value> operands = inputs;
        operands.push_back(y);
        add(problem, operands);
        return y;
    }
    Value map(std::string expression, const std::vector<Value>& inputs) {
        return map(std::move(expression), inputs, make(Role::hidden, inputs[0].tensor));
    }

    FusedGraph& fused() {
        std::vector<Parameter> parameters;
        for (const Slot& slot : slots_) {
            if (slot.role != Role::hidden) parameters.push_back({slot.intermediate, slot.role == Role::weight});
        }
        return fused_ ? *fused_ : fused_.emplace(graph_, parameters);
    }
    [[nodiscard]] std::vector<Buffer> arguments() const {
        std::vector<Buffer> buffers;
        for (const Slot& slot : slots_) {
            if (slot.role != Role::hidden) buffers.push_back(slot.fused);
        }
        return buffers;
    }

    /// The tolerance is a share of the largest element.
    void check_agreement(double tolerance) {
        std::string text;
        for (const auto& [problem, operands] : calls_)
            handle().run(problem, operands), text += command_of(problem) + '\n';
        fused().replay(arguments());
        for (const Problem& problem : fused().calls()) text += "fused: " + command_of(problem) + '\n';
        INFO(text);
        for (const Slot& slot : slots_) {
            if (slot.role == Role::hidden) continue;
            const std::vector<double> expected = values_in(slot.plain, slot.tensor),
                                      found = values_in(slot.fused, slot.tensor);
            const double largest = std::abs(std::ranges::max(expected, {}, [](double x) { return std::abs(x); }));
            CHECK(std::ranges::equal(expected, found,
                                     [&](double a, double b) { return std::abs(a - b) <= tolerance * largest; }));
        }
    }

private:
    struct Slot {
        Role role;
        Tensor tensor;
        Buffer intermediate, plain{}, fused{};
    };

    static std::vector<double> values_in(const Buffer& buffer, const Tensor& tensor) {
        verify::Array array(tensor);
        handle().read(buffer, array.bytes().data(), buffer.size());
        return array.values();
    }

    verify::Random random_{1};
    Graph graph_{handle()};
    std::vector<Slot> slots_;
    std::vector<std::pair<Problem, std::vector<Buffer>>> calls_;
    std::optional<FusedGraph> fused_;
};
using enum Script::Role;

TEST_CASE("a chain of expressions becomes one call with the same bits, however each has shaped its tensors") {
    Script script;
    const Value x = script.make(input, {DataType::f16, {6, 40}}), bias = script.make(input, {DataType::f32, {40}});
    const Value sum = script.map("a + b", {x, bias});
    const Value flat = script.map("t = a * 1e-1; gelu(t) + t", {{sum.slot, {DataType::f16, {240}, {1}}}});
    const Value cube{flat.slot, {DataType::i16, {6, 5, 8}, {40, 8, 1}}};
    const Value turned = script.make(hidden, {DataType::i16, {6, 5, 8}, {1, 48, 6}});
    script.add(Copy{cube.tensor, turned.tensor}, {cube, turned});
    script.map("a > 0 ? 3 * a : -1", {{turned.slot, {DataType::f16, {240}, {1}}}},
               script.make(output, {DataType::i8, {240}}));
    script.map("exp(a)", {sum});  // Nothing reads it.
    CHECK(script.fused().calls().size() == 1);
    CHECK(script.fused().memory_size() == 0);
    script.check_agreement(0);
}

TEST_CASE("expressions join the reductions and norms beside them") {
    Script script;
    const Tensor rows{DataType::f32, {7, 33}}, per_row{DataType::f32, {7, 1}};
    const Value x = script.make(input, rows), sum = script.map("a + b", {x, script.make(input, rows)});
    const Value mean = script.make(hidden, per_row), squares = script.map("a * a", {sum});
    script.add(Reduce{Reduction::mean, rows, per_row}, {squares, mean});
    const Value scale = script.map("rsqrt(a + 1e-5)", {{mean.slot, {DataType::f32, {7}, {1}}}});
    const Value normed = script.map("a * b", {sum, {scale.slot, mean.tensor}}), shares = script.make(hidden, rows);
    script.add(Softmax{rows}, {normed, shares});
    script.map("y + a", {shares}, x);
    script.expose(sum);
    CHECK(script.fused().calls().size() == 1);
    script.check_agreement(1e-6);
}

TEST_CASE("calls stay apart where one kernel would read what it overwrites") {
    Script script;
    const Value x = script.make(input, {DataType::f32, {16, 16}}), doubled = script.map("2 * a", {x});
    script.map("a", {doubled}, {x.slot, {DataType::f32, {16, 16}, {1, 16}}});
    CHECK(script.fused().calls().size() == 2);
    script.check_agreement(0);
}

struct ResidualBlock : Script {
    const Convolution conv{.batch = 2, .in_channels = 8, .out_channels = 8, .image = {6, 6}, .filter = {1, 1}};
    const Tensor image{DataType::f32, {2, 8, 6, 6}}, channels{DataType::f32, {8}};
    std::vector<Value> weights;

    Value layer(const Value& x) {
        const Value y = make(hidden, image), normed = make(hidden, image);
        const std::size_t first = weights.size();
        for (const Tensor& tensor : {operands_of(conv)[1], channels, channels, channels, channels})
            weights.push_back(make(weight, tensor));
        add(conv, {x, weights[first], y});
        add(Norm{.x = image, .weight = true, .bias = true, .statistics = Statistics::running},
            {y, weights[first + 1], weights[first + 2], normed, weights[first + 3], weights[first + 4]});
        return normed;
    }

    ResidualBlock() {
        const Value skip = map("relu(a)", {layer(make(input, image))});
        const Value inner = map("clamp(a, 0, 6)", {layer(skip)});
        expose(map("leaky_relu(a, 0.25)", {map("a + 1 * b", {layer(inner), skip})}));
    }
};

TEST_CASE_FIXTURE(ResidualBlock, "a convolution takes in its batch norm, residual and activation") {
    CHECK(fused().calls().size() == 3);
    CHECK(fused().calls_on_weights().size() == 6);
    check_agreement(1e-6);
}

TEST_CASE_FIXTURE(ResidualBlock, "a weight that changes is not served stale") {
    check_agreement(1e-6);
    for (const Value& changed : weights) {
        refill(changed.slot);
        check_agreement(1e-6);
    }
}

TEST_CASE("a product takes in a chain of functions where its kernel can run them") {
    const Tensor square{DataType::f32, {24, 24}}, turned{DataType::f32, {24, 24}, {1, 24}};
    Gemm gemm{.m = 24, .n = 24, .k = 24, .alpha = 0.125, .epilogue = {"y * y"}};
    const std::size_t launches = handle().explain(gemm).steps.size();
    gemm.epilogue = {};
    enum class Obstacle { none, layout, reader };
    for (const Obstacle obstacle : {Obstacle::none, Obstacle::layout, Obstacle::reader}) {
        Script script;
        const Value product = script.make(obstacle == Obstacle::reader ? output : hidden, square);
        const Value y = script.make(output, obstacle == Obstacle::layout ? turned : square);
        script.add(gemm, {script.make(input, square), script.make(input, square), product});
        script.map("a * b", {script.map("sigmoid(a)", {product}), product}, y);
        CHECK(script.fused().calls().size() == (obstacle == Obstacle::none ? launches : 2));
        script.check_agreement(0);
    }
}

TEST_CASE("a call that repeats an earlier one is dropped, unless an input has changed between them") {
    for (const bool changes : {false, true}) {
        Script script;
        const Tensor row{DataType::f32, {40}};
        const Value x = script.make(input, row), first = script.make(hidden, row), second = script.make(hidden, row);
        script.add(Scan{.x = row}, {x, first});
        if (changes) script.map("a + 1", {x}, x);
        script.add(Scan{.x = row}, {x, second});
        script.expose(script.map("a + 2 * b", {first, second}));
        CHECK(script.fused().calls().size() == (changes ? 4 : 2));
        script.check_agreement(0);
    }
}

TEST_CASE("short maps that are alike share a launch, at the last of them or else at the first") {
    for (const bool are_read : {false, true}) {
        for (const bool are_written : {false, true}) {
            Script script;
            for (std::int64_t length = 1; length <= 5; ++length) {
                const Value x = script.make(output, {DataType::f32, {length, 3}});
                if (are_written) script.add(Scan{.x = x.tensor}, {script.make(input, x.tensor), x});
                script.map("a * 2 + 1", {x}, x);
                if (are_read) script.add(Scan{.x = x.tensor}, {x, script.make(output, x.tensor)});
            }
            CHECK(script.fused().calls().size() == (are_read && are_written ? 15 : are_read || are_written ? 6 : 1));
            script.check_agreement(0);
        }
    }
}

TEST_CASE("products of one vector with several weights are one, until the vector changes") {
    for (const Order order : {Order::row_major, Order::column_major}) {
        for (const bool is_row : {true, false}) {
            Script script;
            const Value x = script.make(output, {DataType::f32, {40}});
            Value matrix{};
            for (const std::int64_t length : {16, 8, 24, 32}) {
                if (length == 32) script.map("-a", {x}, x);
                const Gemm gemm{.m = is_row ? 1 : length,
                                .n = is_row ? length : 1,
                                .k = 40,
                                .order = order,
                                .bias = is_row ? Bias::per_column : Bias::per_row};
                const Value y = script.make(hidden, {DataType::f32, {length}}),
                            w = script.make(weight, {DataType::f32, {length, 40}});
                script.add(gemm, {is_row ? x : w, is_row ? w : x, y, script.make(weight, y.tensor)});
                script.add(Scan{.x = y.tensor}, {y, script.make(output, y.tensor)});
                if (length == 8) matrix = w;
            }
            CHECK(std::ranges::count(script.fused().calls(), Problem(Gemm{}).index(), &Problem::index) == 2);
            script.check_agreement(1e-5);
            script.refill(matrix.slot);
            script.check_agreement(1e-5);
        }
    }
}

TEST_CASE("with matrix units, the images between convolutions keep their channels last unless a call cannot follow") {
    const Variable emulated("LOCKSTEP_EMULATE", "sm_80");
    for (const bool scans : {false, true}) {
        Script script;
        const auto image = [](std::int64_t channels, std::int64_t side) {
            return Tensor{DataType::bf16, {2, channels, side, side}};
        };
        const auto convolved = [&](const Value& x, std::int64_t filter) {
            const Convolution conv{.type = DataType::bf16,
                                   .batch = 2,
                                   .in_channels = x.tensor.shape[1],
                                   .out_channels = 8,
                                   .image = {x.tensor.shape[2], x.tensor.shape[3]},
                                   .filter = {filter, filter},
                                   .padding = {filter / 2, filter / 2},
                                   .alpha = 0.125};
            const Value y = script.make(hidden, operands_of(conv)[2]);
            script.add(conv, {x, script.make(weight, operands_of(conv)[1]), y});
            return y;
        };
        const Value first = convolved(script.make(input, image(3, 6)), 3),
                    flat{first.slot, {DataType::bf16, {576}, {1}}};
        script.map("abs(a) - 0.25", {flat}, flat);
        const Value pooled = script.make(hidden, image(8, 3)), joined = script.make(hidden, image(16, 3));
        script.add(Pool{.x = first.tensor, .window = {2, 2}}, {first, pooled});
        const Value second = convolved(pooled, 1), halves{joined.slot, {DataType::bf16, {2, 2, 72}, {144, 72, 1}}};
        script.map(
            "a * b",
            {{second.slot, {DataType::bf16, {2, 1, 72}, {72, 0, 1}}}, script.make(input, {DataType::bf16, {2, 1}})},
            halves);
        if (scans) script.add(Scan{.x = joined.tensor}, {joined, script.make(output, joined.tensor)});
        script.expose(convolved(joined, 3));

        std::vector<Layout> layouts;
        for (const Problem& call : script.fused().calls()) {
            if (const auto* conv = std::get_if<Convolution>(&call))
                layouts.insert(layouts.end(), {conv->layout, conv->y_layout.value()});
        }
        using enum Layout;
        CHECK(layouts == std::vector{nchw, nhwc, nhwc, nhwc, scans ? nchw : nhwc, nchw});
        script.check_agreement(0x1p-7);
    }
}

TEST_CASE("a packed factor follows a weight that an operation changes, or that is replaced") {
    const Gemm gemm{.m = 64, .n = 64, .k = 64};
    const Tensor square{DataType::f32, {64, 64}};
    const auto filled = [&](double value) {
        const Buffer buffer = handle().allocate(bytes_of(square));
        handle().fill({square, value}, buffer);
        return buffer;
    };
    Graph graph(handle());
    const Buffer w = graph.intermediate(bytes_of(square)), doubled = graph.intermediate(w.size()), y = filled(0);
    graph.add(Map{"2 * w", {{"w", square}}, {{"y", square}}}, {w, doubled});
    graph.add(gemm, {doubled, filled(1), y});
    FusedGraph fused(graph, {{w, true}});
    const auto result_for = [&](const Buffer& weights) {
        float first = 0;
        fused.replay({weights});
        handle().read(y, &first, sizeof first);
        return first / 128;
    };
    const Buffer ones = filled(1), threes = filled(3);
    CHECK(fused.calls_on_weights().size() == 1);
    for (const int turn : {0, 1, 1, 0}) CHECK(result_for(turn == 0 ? ones : threes) == 1 + 2 * turn);
    handle().fill({square, 5}, ones);
    CHECK(result_for(ones) == 5);
    for (const int value : {6, 7}) CHECK(result_for(filled(value)) == value);  // The second has the first one's memory.
}

TEST_CASE("a fused graph refuses arguments that are too few, too short or overlap") {
    Script script;
    script.expose(script.map("a + 1", {script.make(input, {DataType::f32, {8}})}));
    const auto refusal = [&](ErrorKind kind, const std::vector<Buffer>& arguments) {
        return failure_of(kind, [&] { script.fused().replay(arguments); });
    };
    const Buffer buffer = handle().allocate(64);
    CHECK(refusal(ErrorKind::invalid, {buffer}) == "the graph has 2 parameters, given 1 buffers");
    CHECK(refusal(ErrorKind::abi_mismatch, {buffer, buffer.slice(36)}) == "argument 1 needs 32 bytes, given 28");
    CHECK(has(refusal(ErrorKind::invalid, {buffer.slice(28), buffer}), "argument 0 overlaps argument 1"));
    CHECK(refusal(ErrorKind::invalid, {buffer.slice(32), buffer}) == "no error");
    CHECK(has(failure_of(ErrorKind::invalid, [&] { FusedGraph(Graph(handle()), {{buffer}}); }), "whole intermediate"));
}

/// Its values stay between -2 and 2, and change little with their inputs, so that a tolerance means something.
class RandomScript : public Script {
public:
    explicit RandomScript(int seed) : random_(seed) {
        for (const Role role : {input, input, weight}) variables_.push_back(make(role, any_layout()));
        for (int call = 0; call < 7; ++call) add_any();
        expose(variables_.back());
        expose(pick(variables_));
    }

private:
    static constexpr std::int64_t side = 12;

    template <class List>
    auto pick(const List& list) -> List::value_type {
        const std::int64_t last = std::ssize(list) - 1;
        return list[std::max(random_.between(0, last), random_.between(0, last))];
    }
    Tensor any_layout() {
        return {DataType::f32, {side, side}, random_.between(0, 3) == 0 ? Dims{1, side} : Dims{side, 1}};
    }
    static Value flat(const Value& variable) { return {variable.slot, {DataType::f32, {side * side}, {1}}}; }

    Value source() {
        Value variable = variables_[random_.between(0, 1) == 0 ? variables_.size() - 1
                                                               : random_.between(0, std::ssize(variables_) - 1)];
        if (random_.between(0, 5) == 0) std::ranges::reverse(variable.tensor.strides);
        return variable;
    }

    void add_any() {
        constexpr std::array pointwise{"relu(a)", "a * b / 2", "t = a - b; t / 2", "a > b ? b : a",
                                       "clamp(a, -1, 0.5)"};
        const Value a = source(), b = source(), y = make(hidden, any_layout());
        const std::int64_t axis = random_.between(0, 1);
        switch (random_.between(0, 7)) {
            case 0: add(Softmax{.x = a.tensor, .axis = axis, .y = y.tensor}, {a, y}); break;
            case 1: add(Copy{a.tensor, y.tensor}, {a, y}); break;
            case 2: {
                const Value means = make(hidden, {DataType::f32, axis == 0 ? Dims{1, side} : Dims{side, 1}});
                add(Reduce{Reduction::mean, a.tensor, means.tensor}, {a, means});
                map("(a - b) / 2", {b, random_.between(0, 1) == 0 ? means : map("a * a / 2", {means})}, y);
                break;
            }
            case 3: {
                const Value product = make(hidden, y.tensor);
                add(Gemm{.m = side, .n = side, .k = side, .alpha = 1.0 / 48}, {a, b, product});
                map("clamp(a + b, -2, 2)", {flat(product), flat(source())}, flat(y));
                break;
            }
            case 4:
                map(pick(pointwise), {flat(a), flat(b.slot == a.slot ? a : b)}, flat(a));
                variables_.push_back(a);
                return;
            default: map(pick(pointwise), {a, b}, y);
        }
        variables_.push_back(y);
    }

    verify::Random random_;
    std::vector<Value> variables_;
};

TEST_CASE("random graphs agree with their fused forms") {
    for (const int seed : numbers_below(4)) {
        INFO("seed ", seed);
        RandomScript script(seed);
        script.check_agreement(1e-5);
        script.refill(2);
        script.check_agreement(1e-5);
    }
}

}  // namespace
}  // namespace lockstep::test
