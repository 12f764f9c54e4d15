#pragma once

#include <filesystem>

namespace lockstep::hip::rocm {

/// Loads the stand-in of comgr.cpp for the comgr in the runtime's folder, if that one shares its LLVM. A comgr with a
/// function that the stand-in lacks is left as it is, since the runtime may not load without that function.
void isolate_comgr_beside(const std::filesystem::path& runtime);

}  // namespace lockstep::hip::rocm
