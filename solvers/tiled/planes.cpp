#include "solvers/tiled/planes.hpp"

#include <algorithm>
#include <cctype>

#include "ops/product/product.hpp"
#include "solvers/common/fusion.hpp"

namespace lockstep::solvers::tiled {

bool has_vectors(const Task& task, const Planes& planes, Vectors kind) {
    const Storage& storage = planes.region.storage;
    const Mode channels{planes.channels, planes.vector_stride}, columns{planes.sizes[1], planes.strides[1]};
    const Mode &run = kind == Vectors::of_rows ? columns : channels, &other = &run == &columns ? channels : columns;
    const auto is_aligned = [](const Mode& mode) { return mode.size == 1 || mode.stride % 4 == 0; };
    return run.stride == 1 && run.size % 4 == 0 && is_aligned(other) &&
           is_aligned({planes.sizes[0], planes.strides[0]}) && is_aligned({planes.items, planes.item_stride}) &&
           storage.start % 4 == 0 && task.alignment_of(storage.role) % (4 * size_of(storage.type)) == 0;
}

bool is_channels_last(const Planes& planes) { return planes.channels > 1 && planes.vector_stride < planes.strides[1]; }

PlanesLaunch::PlanesLaunch(std::string_view file, std::string entry, DataType input, DataType output,
                           std::int64_t largest, const DeviceInfo& device)
    : LaunchBuilder(file, std::move(entry), input), indices_(*this, largest) {
    with_tiled_types(input, output, device).define("C_VECTOR", 1);
}

std::int64_t PlanesLaunch::add_tiling(const TileCounts& counts, TileOrder order) {
    // In each of the two axes, one mode counts in the offset and one in the position.
    const Mode items{counts.items, 1}, channels{counts.channels, 0, {1}};
    const Mode down{counts.down, 1}, across{counts.across, 0, {1}}, pixels{counts.down * counts.across};
    const Axis image = order == TileOrder::channels_first ? Axis{channels, pixels, items}
                       : order == TileOrder::items_last   ? Axis{pixels, channels, items}
                                                          : Axis{pixels, items, channels};
    const std::int64_t before = order == TileOrder::channels_first ? counts.channels : 1, count = length_of(image);
    index("count", count);
    indices_.axis("image", "TILING_MODES", simplified(image), {}, 4);
    indices_.axis("pixel", "TILING_MODES", simplified({{before}, across, down, {count / before / pixels.size}}), {}, 4);
    return count;
}

void PlanesLaunch::add_planes(char name, const Planes& planes, Access access, Vectors vectors) {
    const auto option = static_cast<char>(std::toupper(name));
    define(concat(option, "_DENSE"), planes.strides[1] == 1 ? 1 : 0)
        .define(concat(option, "_VECTORS"), static_cast<int>(vectors))
        .buffer(concat(name), planes.region.storage, access);
    index(concat(name, "_item"), planes.item_stride);
    index(concat(name, "_channel"), planes.vector_stride);
    index(concat(name, "_row"), planes.strides[0]);
    index(concat(name, "_column"), planes.strides[1]);
    scalar(concat(name, "_height"), static_cast<std::uint32_t>(planes.sizes[0]));
    scalar(concat(name, "_width"), static_cast<std::uint32_t>(planes.sizes[1]));
    if (access == Access::read) return;
    define("C_VECTOR", vectors == Vectors::none ? 1 : 4);
    writes_channel_vectors_ = vectors == Vectors::of_channels;
}

void PlanesLaunch::add_filters(const Correlation& conv) {
    const Planes& w = conv.w;
    const bool writes_x = conv.direction == Direction::backward_data;
    buffer("w", w.region.storage, Access::read);
    index("w_group", w.items / conv.groups * w.item_stride);
    index("w_written", writes_x ? w.vector_stride : w.item_stride);
    index("w_read", writes_x ? w.item_stride : w.vector_stride);
    index("w_row", w.strides[0]);
    index("w_column", w.strides[1]);
}

void PlanesLaunch::add_ending(const Convolution& conv, std::shared_ptr<const InlineEpilogue> epilogue) {
    Fusion fusion{.axis = {{conv.out_channels, 1}}, .by_row = writes_channel_vectors_, .activation = conv.activation};
    fusion.epilogue = std::move(epilogue);
    if (conv.bias) fusion.bias = storage_of(*bias_operand(conv), tensors_of(conv).back());
    add_fusion(*this, indices_, fusion);
}

std::int64_t largest_span(const Correlation& conv) {
    // A row's offset is taken at the tile's own column, which may lie this many pixels past the one that is read.
    constexpr double widest_tile = 16;
    const double overhang = static_cast<double>(conv.padding[1]) + widest_tile * static_cast<double>(conv.stride[1]) +
                            static_cast<double>(conv.w.sizes[1]) * static_cast<double>(conv.dilation[1]);
    std::int64_t largest = span_of(conv.w.region.tensor);
    for (const Planes* image : {&conv.x, &conv.y}) {
        const auto margin =
            static_cast<std::int64_t>(std::min(overhang * static_cast<double>(image->strides[1]), 0x1p32));
        largest = std::max({largest, span_of(image->region.tensor) + margin, element_count(image->region.tensor)});
    }
    return largest;
}

}  // namespace lockstep::solvers::tiled
