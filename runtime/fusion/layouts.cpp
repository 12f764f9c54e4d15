// To turn an image is to store its channels last. Every step that touches it then gets new strides.
#include <algorithm>

#include "lockstep/error.hpp"
#include "ops/map/stage.hpp"
#include "ops/tensor.hpp"
#include "runtime/buffer_access.hpp"
#include "runtime/fusion/loop_nest.hpp"

namespace lockstep::runtime::fusion {
namespace {

/// Memory that holds (batch, channels, pixels).
struct Image {
    std::int64_t channels, pixels;
    std::size_t element_size;
};
using Images = std::map<const Memory*, Image>;

Image image_of(const Tensor& tensor) {
    return {tensor.shape[1], ops::element_count(tensor) / tensor.shape[0] / tensor.shape[1], size_of(tensor.type)};
}

/// Moves a view to where its elements will lie. False unless each of its axes stays within one of the image's.
bool turn(const Image& image, Tensor& view, Buffer& buffer) {
    const auto [channels, pixels, element_size] = image;
    const std::int64_t volume = channels * pixels;
    const auto first = static_cast<std::int64_t>(BufferAccess::range_of(buffer).offset / element_size);
    std::int64_t last_pixel = first % pixels, last_channel = first % volume / pixels;
    const std::int64_t start = first - first % volume + last_pixel * channels + last_channel;
    for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
        std::int64_t& stride = view.strides[axis];
        if (view.shape[axis] <= 1 || stride % volume == 0) continue;
        if (stride % pixels == 0) {
            last_channel += (view.shape[axis] - 1) * (stride /= pixels);
        } else {
            last_pixel += (view.shape[axis] - 1) * stride, stride *= channels;
        }
    }
    if (size_of(view.type) != element_size || last_pixel >= pixels || last_channel >= channels) return false;
    buffer = BufferAccess::whole_of(buffer).slice(static_cast<std::size_t>(start) * element_size);
    return true;
}

/// Cuts in two each loop along which the port passes a multiple of `period` elements, if that leaves whole loops.
void cut_loops(LoopNest& nest, std::size_t port, std::int64_t period) {
    for (std::size_t i = 0; i < nest.loops.size(); ++i) {
        LoopNest::Loop outer = nest.loops[i];
        const std::int64_t stride = outer.strides[port];
        if (stride == 0 || stride >= period || period % stride != 0) continue;
        const std::int64_t inner = period / stride;
        if (outer.size <= inner || outer.size % inner != 0) continue;
        nest.loops[i].size = inner, outer.size /= inner;
        for (std::int64_t& each : outer.strides) each *= inner;
        nest.loops.push_back(std::move(outer));
    }
}

std::optional<Step> turned_loops(const Step& step, const Images& images) {
    std::optional<LoopNest> nest = loop_nest_of(step);
    for (std::size_t port = 0; nest && port < nest->ports.size(); ++port) {
        const auto found = images.find(nest->ports[port].extent.memory);
        if (found == images.end()) continue;
        cut_loops(*nest, port, found->second.pixels * found->second.channels);
        cut_loops(*nest, port, found->second.pixels);
        Tensor view{nest->ports[port].type};
        for (const LoopNest::Loop& loop : nest->loops)
            view.shape.push_back(loop.size), view.strides.push_back(loop.strides[port]);
        if (!turn(found->second, view, nest->ports[port].buffer)) return std::nullopt;
        for (std::size_t i = 0; i < view.strides.size(); ++i) nest->loops[i].strides[port] = view.strides[i];
    }
    return nest ? step_of(std::move(*nest)) : std::nullopt;
}

/// The fields that describe x and y, for the operations on images that have no others of that size.
std::vector<Tensor*> images_in(Problem& problem) {
    return std::visit(
        []<class Kind>(Kind& kind) -> std::vector<Tensor*> {
            if constexpr (std::is_same_v<Kind, Pool> || std::is_same_v<Kind, Resize> || std::is_same_v<Kind, Pad>) {
                if (kind.pass == Pass::forward) return {&kind.x, &kind.y};
            } else if constexpr (std::is_same_v<Kind, Norm>) {
                if (kind.pass == Pass::forward) return {&kind.x, &kind.y.value()};
            }
            return {};
        },
        problem);
}

std::optional<Step> turned_fields(const Step& step, const Images& images) {
    Problem problem = step.problem;
    std::vector<Buffer> buffers = step.buffers;
    const std::vector<Tensor*> fields = images_in(problem);
    for (std::size_t i = 0; i < buffers.size(); ++i) {
        const auto found = images.find(step.extent(i).memory);
        if (found == images.end()) continue;
        const std::string& name = step.operands[i].name;
        if (fields.empty() || (name != "x" && name != "y") ||
            !turn(found->second, *fields[name == "x" ? 0 : 1], buffers[i]))
            return std::nullopt;
    }
    return Step(problem, std::move(buffers));
}

/// Forward, and with x, w and y packed in NCHW.
const Convolution* plain_convolution(const Step& step) {
    const auto* conv = std::get_if<Convolution>(&step.problem);
    const bool is_plain = conv != nullptr && conv->direction == Direction::forward && conv->layout == Layout::nchw &&
                          conv->w_layout == Layout::nchw && conv->y_layout == Layout::nchw && conv->x_strides.empty() &&
                          conv->w_strides.empty() && conv->y_strides.empty() && conv->epilogue.inputs.empty();
    return is_plain ? conv : nullptr;
}

std::optional<Step> turned_convolution(const Step& step, const Images& images) {
    Convolution conv = *plain_convolution(step);
    for (std::size_t i = 0; i < step.operands.size(); ++i) {
        const auto found = images.find(step.extent(i).memory);
        if (found == images.end()) continue;
        if (i != 0 && i != 2) return std::nullopt;
        const Image own = image_of(step.operands[i].tensor);
        if (step.extent(i).offset != 0 || own.channels != found->second.channels ||
            own.pixels != found->second.pixels || own.element_size != found->second.element_size)
            return std::nullopt;
        (i == 0 ? conv.layout : conv.y_layout.value()) = Layout::nhwc;
    }
    return Step(conv, step.buffers);
}

std::optional<Step> turned(const Step& step, const Images& images) try {
    if (!step.is_free()) return std::nullopt;
    if (plain_convolution(step) != nullptr) return turned_convolution(step, images);
    std::optional<Step> result = turned_fields(step, images);
    return result ? result : turned_loops(step, images);
} catch (const Error& error) {
    if (error.kind() != ErrorKind::invalid) throw;
    return std::nullopt;
}

bool touches_any(const Step& step, const Images& images) {
    return std::ranges::any_of(step.extents, [&](const Range& range) { return images.contains(range.memory); }) ||
           (step.options.workspace && images.contains(BufferAccess::range_of(*step.options.workspace).memory));
}

/// The images of the convolutions that have constant weights, and those that are made of them in their own likeness.
Images candidates_of(const Schedule& schedule) {
    const std::set<const Memory*> constants = schedule.constants();
    Images images;
    const auto add = [&](const Step& step, std::size_t operand, const Image& image) {
        const Memory* memory = step.extent(operand).memory;
        const std::size_t volume = static_cast<std::size_t>(image.channels * image.pixels) * image.element_size;
        if (schedule.transient.contains(memory) && std::min(image.channels, image.pixels) > 1 &&
            memory->size() % volume == 0)
            images.emplace(memory, image);
    };
    for (const Step& step : schedule.steps) {
        if (std::ranges::count(step.extents, 0, &Range::size) > 0) continue;
        if (const Convolution* conv = plain_convolution(step)) {
            if (!schedule.prefers_channels_last(conv->type) || !constants.contains(step.extent(1).memory)) continue;
            for (const std::size_t operand : {0, 2}) add(step, operand, image_of(step.operands[operand].tensor));
            continue;
        }
        const auto source =
            std::ranges::find_if(step.extents, [&](const Range& range) { return images.contains(range.memory); });
        for (std::size_t i = 0; source != step.extents.end() && i < step.operands.size(); ++i) {
            const Tensor &tensor = step.operands[i].tensor, &like = step.operands[source - step.extents.begin()].tensor;
            const Image image = images.at(source->memory);
            if (tensor.shape == like.shape && tensor.strides == like.strides) {
                add(step, i, {image.channels, image.pixels, size_of(tensor.type)});
            } else if (step.operands[i].name == "y" && tensor.shape.size() > 2 && tensor.shape[1] == image.channels) {
                add(step, i, image_of(tensor));
            }
        }
    }
    return images;
}

/// With a step before it that copies the weights, which are then read in the order of x.
void turn_weights(Schedule& schedule, Schedule::Place step) {
    Convolution conv = std::get<Convolution>(step->problem);
    conv.w_layout = Layout::nhwc;
    std::vector<Buffer> buffers = step->buffers;
    if (const Copy copy{step->operands[1].tensor, operands_of(conv)[1]};
        ops::same_places({{"", copy.from}}, copy.to).empty()) {
        buffers[1] = schedule.new_intermediate(bytes_of(copy.to));
        schedule.steps.insert(step, Step(copy, {step->buffers[1], buffers[1]}));
    }
    *step = Step(conv, std::move(buffers));
}

}  // namespace

void put_channels_last(Schedule& schedule) {
    Images images = candidates_of(schedule);
    for (std::size_t before = 0; std::exchange(before, images.size()) != images.size();) {
        for (const Step& step : schedule.steps) {
            if (!touches_any(step, images)) continue;
            if (const std::optional<Step> result = turned(step, images); result && schedule.runs_fast(*result))
                continue;
            for (const Range& range : step.extents) images.erase(range.memory);
            if (step.options.workspace) images.erase(BufferAccess::range_of(*step.options.workspace).memory);
        }
    }
    for (auto step = schedule.steps.begin(); step != schedule.steps.end(); ++step) {
        if (!touches_any(*step, images)) continue;
        *step = turned(*step, images).value();
        const auto* conv = std::get_if<Convolution>(&step->problem);
        if (conv != nullptr && conv->layout == Layout::nhwc) turn_weights(schedule, step);
    }
}

}  // namespace lockstep::runtime::fusion
