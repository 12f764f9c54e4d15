#pragma once

#include "solvers/attention/launch.hpp"

namespace lockstep::solvers::attention {

/// Completes a Plan on matrix units, with its numerics and the launches of tiled.attention that replace the results
/// that are not finite, if any of the `spoilt` u32 is not 0. They take the start of the workspace.
void add_mending(Plan& plan, const Task& task, const DeviceInfo& device, const Storage& spoilt, std::int64_t count);

}  // namespace lockstep::solvers::attention
