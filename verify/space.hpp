#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "lockstep/tensor.hpp"

namespace lockstep::verify {

/// An offset in an array, and for a convolution a position in the image that is yet to be turned into one.
struct Place {
    std::int64_t offset = 0;
    std::array<std::int64_t, 3> position{};
};

Place moved(Place from, const Place& step, std::int64_t times);

struct Axis {
    std::int64_t size = 1;
    Place step{};
    Dims starts{};  ///< If there are any, one for each index, which adds to the offset.
};

/// The places that nested loops visit, numbered in that order. The last axis is the innermost loop.
struct Space {
    std::vector<Axis> axes{};
    Place origin{};

    [[nodiscard]] std::int64_t size() const;
    [[nodiscard]] Place at(std::int64_t number) const;
    [[nodiscard]] std::vector<Place> at(std::span<const std::int64_t> numbers) const;
    /// From number `first`: `count` places, or as many as are left.
    [[nodiscard]] std::vector<Place> range(std::int64_t first, std::int64_t count) const;
};

Tensor with_explicit_strides(Tensor tensor);

// The elements of a tensor whose strides are explicit.
Axis axis_of(const Tensor& tensor, std::size_t axis);
Space in_logical_order(const Tensor& tensor);
Space in_memory_order(const Tensor& tensor);

/// Whether each axis steps over all that the smaller strides reach, which rules out elements that share storage.
bool is_nested(const Tensor& tensor);

/// Is given consecutive places, and the number of the first.
using Visit = std::function<void(std::int64_t, std::span<const Place>)>;
void walk(const Space& space, const Visit& visit);
void walk_in_parallel(const Space& space, const Visit& visit);

}  // namespace lockstep::verify
