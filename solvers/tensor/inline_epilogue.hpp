#pragma once

#include <memory>

#include "ops/map/stage.hpp"
#include "solvers/common/fusion.hpp"

namespace lockstep::solvers::tensor {

/// A product's epilogue as code for the product's own kernels. Null unless it is a short function of an f32 sum alone.
std::shared_ptr<const InlineEpilogue> inline_epilogue_of(const Stage& stage, const backend::DeviceInfo& device);

}  // namespace lockstep::solvers::tensor
