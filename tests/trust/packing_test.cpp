// What the families for tensor cores do before and after their kernel, with the tiled kernel in its place.
#include <doctest/doctest.h>

#include <cmath>
#include <random>

#include "planted.hpp"
#include "solvers/tensor_cores/family.hpp"
#include "solvers/tensor_cores/inputs.hpp"
#include "solvers/tiled/family.hpp"
#include "tests/solvers.hpp"

namespace lockstep::test {
namespace {

using namespace solvers;

class StandIn final : public tensor_cores::TensorCoreFamily {
public:
    [[nodiscard]] std::string name() const override { return "cores"; }
    [[nodiscard]] Features features() const override { return tensor_cores::real_features(); }

private:
    [[nodiscard]] int depth_bytes() const override { return 128; }
    [[nodiscard]] Objection device_refusal(const DeviceInfo& /*device*/) const override { return {}; }
    [[nodiscard]] std::vector<Config> ranked_configs(const Contraction& /*part*/,
                                                     const DeviceInfo& /*device*/) const override {
        return {{{"tile_m", 32}, {"tile_n", 32}, {"tile_k", 16}, {"item_m", 4}, {"item_n", 4}, {"slices", 1}}};
    }
    [[nodiscard]] Plan contract(const Contraction& part, const Slicing& /*slicing*/, const DeviceInfo& device,
                                const Config& config) const override {
        CHECK(tensor_cores::vectors_of(part.a));
        CHECK(tensor_cores::vectors_of(part.b));
        return tiled::make_family()->plan(part, device, config);
    }
};

struct Cores {
    Variable quick{"POCL_EXTRA_BUILD_FLAGS", "-cl-opt-disable"};
    Machine machine{.temporary = {}, .settings = {.proves = false}};
    Handle handle =
        machine.open({make_gemm_solver(std::make_shared<StandIn>()), make_conv_solver(std::make_shared<StandIn>())});

    /// Returns the workspace.
    std::size_t check(const Problem& problem, const std::string& solver) {
        INFO(command_of(problem));
        CHECK(verdict_of_call(handle, problem, {.solver = solver}).fault == "");
        return handle.workspace_size(problem, {.solver = solver});
    }
};

TEST_CASE("an image whose patches have no vectors is copied once, with its channels last") {
    Cores cores;
    Convolution conv{.type = DataType::f16, .batch = 2, .image = {20, 21}, .filter = {3, 3}, .padding = {1, 1}};
    for (const std::int64_t channels : {16, 24}) {
        conv.in_channels = conv.out_channels = channels;
        for (const Direction direction : {Direction::forward, Direction::backward_data, Direction::backward_weights}) {
            conv.direction = direction;
            // With 16 channels, a cell of 2 x 2 pixels has 64 rows and 4 x 4 taps.
            const bool has_cells = channels == 16 && direction == Direction::backward_data;
            const std::size_t padded_filter = has_cells ? bytes_of({DataType::f16, {64, 4, 4, channels}}) : 0;
            CHECK(cores.check(conv, "cores.conv") < 2 * bytes_of(operands_of(conv)[0]) + padded_filter);
        }
    }
}

TEST_CASE("restaged images of any channels, taps and geometry give the same results") {
    Cores cores;
    for (int number = 0; number < 15; ++number) {
        std::mt19937 random(number);
        const auto among = [&](std::initializer_list<std::int64_t> values) {
            return values.begin()[random() % values.size()];
        };
        Convolution conv{.direction = Direction(number % 3),
                         .type = DataType::f16,
                         .batch = 2,
                         .groups = among({1, 1, 3}),
                         .layout = Layout(among({0, 1, 2, 3})),
                         .beta = 0.5,
                         .transposed = number % 7 == 6};
        const std::int64_t unit = conv.groups * (conv.layout == Layout::nchwc4 ? 4 : 1);
        conv.in_channels = unit * among({1, 2, 3, 3, 5, 11});
        conv.out_channels = unit * among({1, 3, 8, 13});
        for (std::int64_t axis = among({1, 2, 2, 2, 3}); axis > 0; --axis) {
            conv.filter.push_back(among({3, 3, 4, 7}));
            conv.stride.push_back(among({1, 1, 2}));
            conv.dilation.push_back(among({1, 1, 2}));
            conv.padding.push_back(among({0, 1}));
            conv.image.push_back((conv.filter.back() - 1) * conv.dilation.back() + among({3, 6}));
        }
        cores.check(conv, "cores.conv");
    }
}

Convolution gradient(std::int64_t channels, const Dims& image, const Dims& filter, const Dims& padding,
                     const Dims& stride, Layout layout) {
    return {.direction = Direction::backward_data,
            .type = DataType::f16,
            .batch = 2,
            .in_channels = channels,
            .out_channels = layout == Layout::nhwc ? 8 : 3,
            .image = image,
            .filter = filter,
            .padding = padding,
            .stride = stride,
            .layout = layout,
            .beta = 0.5};
}

TEST_CASE("the data gradient of an image with few channels is computed in cells of several strides") {
    Cores cores;
    for (const auto& [conv, rows] : {std::pair{gradient(3, {37, 39}, {3, 3}, {1, 1}, {1, 1}, Layout::nhwc), 48},
                                     {gradient(3, {43, 34}, {7, 5}, {5, 0}, {2, 2}, Layout::nchw), 48},
                                     {gradient(1, {4101}, {4}, {9}, {1}, Layout::nchw), 64},
                                     {gradient(2, {7, 10, 13}, {3, 1, 2}, {1, 0, 1}, {1, 1, 1}, Layout::nhwc), 16}}) {
        const Contraction part = lower_convolution({validated(conv)}, true).value().parts.at(0);
        CHECK(std::min(part.m(), part.n()) == rows);
        cores.check(conv, "cores.conv");
    }
}

TEST_CASE("cells make no NaN of an infinity in dy") {
    Cores cores;
    Handle handle = cores.machine.open({make_conv_solver(std::make_shared<StandIn>())});
    ops::Inputs inputs(gradient(3, {43, 34}, {7, 5}, {5, 0}, {2, 2}, Layout::nchw));
    std::vector<double> dy = inputs.operands()[2].values();
    for (const std::size_t element : {std::size_t{0}, dy.size() / 4, dy.size() - 1}) dy[element] = INFINITY;
    inputs.load(2, dy);
    CHECK(judge(ops::Harness(handle, inputs).run({.solver = "cores.conv"}), ops::Reference(inputs)).fault == "");
}

TEST_CASE("matrices with no vectors are packed, and TF32 along the depth") {
    Cores cores;
    cores.check(Gemm{.m = 67, .n = 45, .k = 601, .type = DataType::bf16, .batch = 3, .stride_b = 0}, "cores.gemm");
    const Gemm wide{.m = 68, .n = 44, .k = 36, .trans_a = Transpose::yes, .allow_tf32 = true};
    CHECK(cores.check(wide, "cores.gemm") == 0);
    CHECK(cores.check(Gemm{.m = 68, .n = 44, .k = 36, .trans_b = Transpose::yes, .allow_tf32 = true}, "cores.gemm") >
          0);
}

TEST_CASE("the first-use check has room to pack an operand that is not aligned") {
    Cores cores;
    cores.machine.settings.proves = true;
    Handle handle = cores.machine.open({make_gemm_solver(std::make_shared<StandIn>())});
    const ops::Inputs inputs(Gemm{.m = 64, .n = 48, .k = 72, .type = DataType::f16});
    ops::Harness harness(handle, inputs, {.offsets = {1}, .spare_workspace = 1 << 20});
    CHECK(judge(harness.run({.solver = "cores.gemm"}), ops::Reference(inputs)).fault == "");
}

}  // namespace
}  // namespace lockstep::test
