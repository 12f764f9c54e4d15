#pragma once

#include "solvers/attention/launch.hpp"

namespace lockstep::solvers::attention {

/// The launches of tiled.attention that replace the results that are not finite, if any of the `spoilt` u32 is not 0.
/// They take the start of the workspace.
Plan plan_of_mending(const Task& task, const DeviceInfo& device, const Storage& spoilt, std::int64_t count);

}  // namespace lockstep::solvers::attention
