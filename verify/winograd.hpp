#pragma once

#include <string_view>

#include "verify/inputs.hpp"

namespace lockstep::verify {

enum class Arithmetic {
    direct,    ///< Sums the products that the problem names, in any order.
    winograd,  ///< F(4x4, 3x3): not exact on integers, and an element's error depends on its neighbours.
    /// Direct, but a data gradient's filter may be padded with zeros, which make NaN of an infinity in dy.
    padded_filter,
};

Arithmetic arithmetic_of(std::string_view solver);

/// What an element may be off by, on top of the bounds for direct sums.
struct Leeway {
    double allowance = 0;
    bool may_be_nan = false;  ///< A factor is not finite, or a transform of it may overflow.
};

/// For a 3x3 convolution. docs/verification.md derives it.
Leeway winograd_leeway(const Inputs& inputs);

}  // namespace lockstep::verify
