#pragma once

#include <hip/hiprtc.h>

#include <string>

#include "hip/runtime/rocm.hpp"

// The functions of AMD's hiprtc, as pointers that hide the header's declarations.
namespace lockstep::hip {

// clang-format off
#define LOCKSTEP_HIPRTC_FUNCTIONS(X)                                                         \
    X(hiprtcCompileProgram) X(hiprtcCreateProgram) X(hiprtcGetCode) X(hiprtcGetCodeSize)     \
    X(hiprtcGetErrorString) X(hiprtcGetProgramLog) X(hiprtcGetProgramLogSize)
// clang-format on

LOCKSTEP_HIPRTC_FUNCTIONS(LOCKSTEP_ROCM_POINTER)  // NOLINT(readability-identifier-naming)

/// Sets the pointers. Returns why it could not, or else nothing.
inline std::string load_hiprtc() {
    rocm::Library library;
    // Some releases have hiprtc in the runtime, and in no library of its own.
    for (const std::filesystem::path& file : rocm::candidates({"libhiprtc.so", "libamdhip64.so"})) {
        if (!library.open(file)) continue;
        LOCKSTEP_HIPRTC_FUNCTIONS(LOCKSTEP_ROCM_TAKE)
        if (library.failure().empty()) break;
    }
    return library.failure();
}

}  // namespace lockstep::hip
