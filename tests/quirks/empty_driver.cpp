// An OpenCL driver that has no platform, as a GPU's is where it finds no GPU.
#include <cstring>

namespace {

int list_platforms(unsigned /*room*/, void* /*platforms*/, unsigned* count) {
    if (count != nullptr) *count = 0;
    return -1001;  // CL_PLATFORM_NOT_FOUND_KHR
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] void* clGetExtensionFunctionAddress(const char* name) {
    return std::strcmp(name, "clIcdGetPlatformIDsKHR") == 0 ? reinterpret_cast<void*>(list_platforms) : nullptr;
}
