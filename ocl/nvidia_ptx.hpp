#pragma once

#include <string>

#include "backend/plan.hpp"

// NVIDIA's OpenCL compiler has no working option for a register limit or for its architecture-specific targets. It
// does hand out its PTX and take it back, so both are written into that.
namespace lockstep::ocl {

bool is_ptx(const std::string& binary);

/// All of the project's kernels do, for scalar_block.hpp. A user's is left as the driver made it.
bool needs_ptx_edits(const backend::Program& program);

std::string edited_ptx(std::string ptx, const backend::Program& program);

/// A line that names the likely cause of a failed build, where the log is known to hide it. Otherwise empty.
std::string advice_on(const std::string& build_log);

}  // namespace lockstep::ocl
