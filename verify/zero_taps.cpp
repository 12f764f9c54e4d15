#include <algorithm>
#include <cmath>

#include "verify/leeway.hpp"
#include "verify/space.hpp"

namespace lockstep::verify {
namespace {

/// A tensor's elements in logical order are (image, group, channel, pixel).
struct Planes {
    Dims sizes;
    std::int64_t pixels = 1, per_group = 1;

    Planes(const Convolution& conv, const Tensor& tensor)
        : sizes(tensor.shape.end() - std::ssize(conv.image), tensor.shape.end()) {
        for (const std::int64_t size : sizes) pixels *= size;
        per_group = in_logical_order(tensor).size() / (conv.batch * conv.groups);
    }

    /// The number of an element's (image, group, pixel).
    [[nodiscard]] std::int64_t site_of(std::int64_t element) const {
        return element / per_group * pixels + element % pixels;
    }
};

/// The pixels of x that a pixel of y reaches through zero taps.
std::vector<std::int64_t> pixels_reached(const Convolution& conv, const ZeroTaps& zeros, const Planes& x,
                                         const Planes& y, std::int64_t pixel) {
    struct Reach {
        std::int64_t pixel;
        bool by_zero;
    };
    std::vector<Reach> reaches{{0, false}};
    for (std::int64_t axis = std::ssize(x.sizes) - 1, step = 1; axis >= 0; step *= x.sizes[axis--]) {
        const std::int64_t corner = pixel % y.sizes[axis] * conv.stride[axis] - conv.padding[axis];
        const std::int64_t filter = conv.filter[axis], end = std::min(filter + zeros.at(axis), x.sizes[axis] - corner);
        pixel /= y.sizes[axis];
        std::vector<Reach> further;
        for (std::int64_t tap = -std::min(zeros.at(axis), corner); tap < end; ++tap) {
            for (const Reach& reach : reaches) {
                further.push_back({reach.pixel + (corner + tap) * step, reach.by_zero || tap < 0 || tap >= filter});
            }
        }
        reaches = std::move(further);
    }
    std::vector<std::int64_t> pixels;
    for (const Reach& reach : reaches) {
        if (reach.by_zero) pixels.push_back(reach.pixel);
    }
    return pixels;
}

}  // namespace

Leeway zero_tap_leeway(const Inputs& inputs, const ZeroTaps& zeros) {
    if (zeros == ZeroTaps{}) return {};
    const auto& conv = std::get<Convolution>(inputs.problem());
    const Array &read = inputs.operands()[conv.transposed ? 0 : 2], &written = inputs.output();
    const Planes y(conv, read.tensor()), x(conv, written.tensor());

    std::vector<bool> has_spread(conv.batch * conv.groups * y.pixels), is_reached(conv.batch * conv.groups * x.pixels);
    for (std::int64_t element = 0; const double value : read.values()) {
        const std::int64_t site = y.site_of(element++);
        if (std::isfinite(value) || has_spread[site]) continue;
        has_spread[site] = true;
        for (const std::int64_t pixel : pixels_reached(conv, zeros, x, y, site % y.pixels)) {
            is_reached[site / y.pixels * x.pixels + pixel] = true;
        }
    }

    std::vector<bool> marks(written.bytes().size() / size_of(written.tensor().type));
    walk(in_logical_order(written.tensor()), [&](std::int64_t element, std::span<const Place> places) {
        for (const Place& place : places) marks[place.offset] = is_reached[x.site_of(element++)];
    });
    return {.may_be_nan_at = std::move(marks)};
}

}  // namespace lockstep::verify
