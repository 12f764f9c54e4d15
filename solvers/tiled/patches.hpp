// The geometry of kernels/tiled/direct.cl and matrix/grouped.cl: a tile of one image, and the patch of the other that
// it meets.
#pragma once

#include <algorithm>

#include "backend/arithmetic.hpp"
#include "backend/text.hpp"
#include "solvers/tiled/planes.hpp"

namespace lockstep::solvers::tiled::direct {

/// How a tile's pixels and the filter's taps lead into the patch along one axis, as the kernel has it.
struct Reach {
    std::int64_t tile, taps, pixel_move, tap_move, divisor, shift, first, step, patch;

    Reach(const Correlation& conv, std::size_t axis, std::int64_t pixels) : tile(pixels), taps(conv.w.sizes[axis]) {
        const bool writes_x = conv.direction == Direction::backward_data;
        const std::int64_t stride = conv.stride[axis], dilation = conv.dilation[axis];
        const std::int64_t extent = (conv.w.sizes[axis] - 1) * dilation, padding = conv.padding[axis];
        pixel_move = writes_x ? 1 : stride;
        tap_move = writes_x ? -dilation : dilation;
        divisor = writes_x ? stride : 1;
        const std::int64_t least = writes_x ? padding - extent : -padding;
        first = least > 0 ? ceil_div(least, divisor) : least / divisor;
        shift = (writes_x ? padding : -padding) - first * divisor;
        step = tile == 1 && divisor == 1 ? dilation : 1;
        patch =
            std::max<std::int64_t>(least + extent + (tile - 1) * pixel_move - first * divisor, 0) / divisor / step + 1;
    }

    /// The pixels from the patch's first to its last.
    [[nodiscard]] std::int64_t span() const { return (patch - 1) * step + 1; }

    /// Defines the options that do not depend on the tile, each with the `axis` after its name.
    void define_in(LaunchBuilder& launch, std::string_view axis) const {
        for (const auto& [name, value] : {std::pair{"FILTER", taps},
                                          {"PIXEL_MOVE", pixel_move},
                                          {"TAP_MOVE", tap_move},
                                          {"DIVISOR", divisor},
                                          {"SHIFT", shift},
                                          {"FIRST", first}})
            launch.define(concat(name, axis), value);
    }

    /// Whether each tile's patch starts at a multiple of four, less `first`.
    [[nodiscard]] bool keeps_vectors() const { return tile * pixel_move / divisor % 4 == 0; }
};

struct Shape {
    Correlation conv;
    bool writes_x = conv.direction == Direction::backward_data,
         writes_w = conv.direction == Direction::backward_weights;
    Planes tiled = writes_x ? conv.x : conv.y, patched = writes_x ? conv.y : conv.x;
    /// The channels of a group that have tiles, and those that have patches.
    std::int64_t writes = tiled.channels / conv.groups, reads = patched.channels / conv.groups;
    bool is_depthwise = writes == 1 && reads == 1;

    explicit Shape(const Task& task) : conv(as_plane(correlation_of(std::get<Convolution>(task.problem)))) {}

    [[nodiscard]] std::int64_t taps() const { return conv.w.sizes[0] * conv.w.sizes[1]; }
    /// A tile of x holds whole strides.
    [[nodiscard]] std::int64_t unit(std::size_t axis) const { return writes_x ? conv.stride[axis] : 1; }
    /// What the lanes must divide.
    [[nodiscard]] std::int64_t lane_channels() const { return is_depthwise ? conv.groups : writes; }
};

/// A config, worked out for a problem. Its height and width count units.
struct Tile {
    std::int64_t lanes;
    Reach down, across;
    TileCounts counts;

    Tile(const Shape& shape, std::int64_t height, std::int64_t width, std::int64_t channels)
        : lanes(channels),
          down(shape.conv, 0, height * shape.unit(0)),
          across(shape.conv, 1, width * shape.unit(1)),
          counts{shape.tiled.items, shape.tiled.channels / lanes, ceil_div(shape.tiled.sizes[0], down.tile),
                 ceil_div(shape.tiled.sizes[1], across.tile)} {}

    [[nodiscard]] double pixels() const { return static_cast<double>(down.tile * across.tile * lanes); }
    [[nodiscard]] double patch(const Shape& shape) const {
        return static_cast<double>(down.patch) * static_cast<double>(across.patch) *
               static_cast<double>(shape.is_depthwise ? lanes : 1);
    }
    /// The values that a work-item holds at once.
    [[nodiscard]] double held(const Shape& shape) const {
        return pixels() + patch(shape) +
               static_cast<double>(shape.is_depthwise || shape.writes_w ? lanes * shape.taps() : 0);
    }
    [[nodiscard]] std::int64_t per_channel() const { return counts.items * counts.down * counts.across; }
};

}  // namespace lockstep::solvers::tiled::direct
