#pragma once

#include "lockstep/map.hpp"

namespace lockstep {

/// One Map on many sets of tensors, such as an optimiser's step on all parameters, with a launch for a dozen sets or
/// more. The operands are those of the map for the first set, then for the second, and so on.
struct MapEach {
    /// A tensor of the shape {1} stands for a packed one of each set's length. An input of the shape {} is one number
    /// in each set. The expression may not reduce, draw random numbers or use `index`.
    Map map{};
    Dims lengths{};  ///< For each of up to 1024 sets.

    bool operator==(const MapEach&) const = default;
};

}  // namespace lockstep
