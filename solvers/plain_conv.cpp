#include "backend/text.hpp"
#include "solvers/correlation.hpp"
#include "solvers/fusion.hpp"
#include "solvers/problems/problems.hpp"
#include "solvers/solvers.hpp"

namespace lockstep::solvers {
namespace {

/// A step is a round of any of the kernel's nested loops.
Effort effort_of(const Correlation& conv) {
    const bool writes_w = conv.direction == Direction::backward_weights;
    const Coordinates& sizes = writes_w ? conv.y.sizes : conv.w.sizes;
    std::vector<std::int64_t> loops(sizes.begin(), sizes.begin() + (conv.axes == 3 ? 3 : 2));
    if (writes_w) {
        loops.insert(loops.begin(), conv.y.items);
    } else {
        loops.push_back((conv.direction == Direction::forward ? conv.x : conv.y).channels / conv.groups);
    }
    double entries = 1, rounds = 0;
    for (const std::int64_t length : loops) {
        rounds += entries * static_cast<double>(length + 1);
        entries *= static_cast<double>(length);
    }
    return {.steps = rounds, .instructions = 48};
}

class PlainConv final : public SolverOf<Convolution> {
public:
    PlainConv() : SolverOf("plain.conv") {}

    [[nodiscard]] Features features() const override { return all_features(); }

    [[nodiscard]] Plan plan(const Task& task, const DeviceInfo& device, const Config& /*config*/) const override {
        constexpr std::array entries{"plain_conv_forward", "plain_conv_backward_data", "plain_conv_backward_weights"};
        const auto& given = std::get<Convolution>(task.problem);
        const Correlation conv = correlation_of(given);
        const std::vector<Tensor> tensors = operands(given);
        const Role written = written_operand(task.problem);
        const bool has_vectors = conv.x.lanes * conv.w.lanes * conv.y.lanes > 1;
        LaunchBuilder launch("conv/plain.cl", entries.at(static_cast<std::size_t>(conv.direction)), given.type);
        launch.define("INPUT", name_of(given.type)).define("OUTPUT", name_of(tensors[written].type));
        if (conv.axes == 3) launch.define("VOLUME", 1);
        if (has_vectors) launch.define("VECTORS", 1);

        const auto size = [&](const std::string& name, std::int64_t value) {
            launch.scalar(name, static_cast<std::int32_t>(value));
        };
        // A line is a plane of width 1.
        const std::string_view letters = conv.axes == 3 ? "dhw" : "hw";
        const auto sizes = [&](const std::string& name, const Coordinates& values) {
            for (std::size_t i = 0; i < letters.size(); ++i) size(concat(name, '_', letters[i]), values.at(i));
        };
        size("batch", given.batch);
        size("groups", conv.groups);
        size("inputs", conv.x.channels / conv.groups);
        size("outputs", conv.y.channels / conv.groups);
        sizes("image", conv.x.sizes);
        sizes("filter", conv.w.sizes);
        sizes("out", conv.y.sizes);
        sizes("pad", conv.padding);
        sizes("stride", conv.stride);
        sizes("dilation", conv.dilation);
        launch.alpha_and_beta();

        for (const auto& [name, planes] : {std::pair{"x", &conv.x}, {"w", &conv.w}, {"y", &conv.y}}) {
            const Storage& storage = planes->region.storage;
            launch.buffer(name, storage, storage.role == written ? Access::write : Access::read)
                .scalar(concat(name, "_item"), planes->item_stride)
                .scalar(concat(name, "_channel"), planes->vector_stride);
            if (has_vectors) size(concat(name, "_lanes"), planes->lanes);
            for (std::size_t i = 0; i < letters.size(); ++i)
                launch.scalar(concat(name, '_', letters[i]), planes->strides.at(i));
        }
        if (given.bias) launch.define("BIASED", 1).buffer("bias", storage_of(3, tensors[3]), Access::read);
        if (given.bias || given.activation != Activation{}) add_activation(launch, given.activation);
        return {0, {launch.over_items(element_count(tensors[written]), device, effort_of(conv))}};
    }
};

}  // namespace

SolverPointer make_plain_conv() { return std::make_shared<PlainConv>(); }

}  // namespace lockstep::solvers
