#pragma once

#include "verify/inputs.hpp"

namespace lockstep::verify {

/// What Winograd's F(4x4, 3x3) adds to the deviation of an element, for Data::integers or Data::reals.
double winograd_deviation(const Inputs& inputs);

}  // namespace lockstep::verify
