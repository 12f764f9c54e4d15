#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "verify/inputs.hpp"

namespace lockstep::verify {

enum class Arithmetic {
    direct,    ///< Sums the products that the problem names, in any order.
    winograd,  ///< F(4x4, 3x3): not exact on integers, and an element's error depends on its neighbours.
};

Arithmetic arithmetic_of(std::string_view solver);

/// What an element may be off by, on top of the bounds for direct sums.
struct Leeway {
    double allowance = 0;
    bool may_be_nan = false;            ///< Anywhere: a factor is not finite, or a transform of it may overflow.
    std::vector<bool> may_be_nan_at{};  ///< By offset in the output, if it is not empty.
};

/// For a 3x3 convolution. docs/verification.md derives it.
Leeway winograd_leeway(const Inputs& inputs);

/// For each axis, how many zeros a solver may add at either end of a data gradient's or transposed convolution's
/// filter.
using ZeroTaps = std::array<std::int64_t, 3>;

/// Marks the elements for which such a zero multiplies an infinity or a NaN.
Leeway zero_tap_leeway(const Inputs& inputs, const ZeroTaps& zeros);

}  // namespace lockstep::verify
