// A HIP runtime with no device, which says where its comgr runs.
#include <cstdio>

#include "hip/runtime/amd_runtime.hpp"

extern "C" int amd_comgr_get_isa_count(std::size_t* is_apart);
extern "C" int amd_comgr_new_function();

namespace {

int count_devices(int* count) {
    std::size_t is_apart = 0;
    int status = amd_comgr_get_isa_count(&is_apart);
#ifdef HAS_NEW_FUNCTION
    status += amd_comgr_new_function();
#endif
    std::printf("comgr runs %s\n", is_apart != 0 ? "apart" : "beside the program");
    std::fflush(stdout);
    *count = 0;
    return status;
}

}  // namespace

// All must exist, but with no device only hipGetDeviceCount is called.
// NOLINTBEGIN(readability-identifier-naming)
#define DEFINE(function)                                                                              \
    [[gnu::visibility("default")]] int fake_##function(int* count) asm(LOCKSTEP_ROCM_NAME(function)); \
    int fake_##function(int* count) { return count_devices(count); }
LOCKSTEP_HIP_FUNCTIONS(DEFINE)
// NOLINTEND(readability-identifier-naming)
