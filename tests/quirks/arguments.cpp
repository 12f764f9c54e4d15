// Buffers that live as long as they are a kernel's arguments.
#include <map>
#include <mutex>

#include "quirks.hpp"

namespace lockstep::quirks {
namespace {

struct Pins {
    int other_references = 0;  // The driver's own count includes those of commands.
    std::map<cl_uint, cl_mem> buffers;
};

std::mutex pins_mutex;
auto& pins = *new std::map<cl_kernel, Pins>;  // Kernels may be released while the process exits.

/// Needs a program that was built from source with -cl-kernel-arg-info.
bool is_buffer(cl_kernel kernel, cl_uint index) {
    cl_kernel_arg_address_qualifier space = CL_KERNEL_ARG_ADDRESS_PRIVATE;
    driver->clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, nullptr);
    return space == CL_KERNEL_ARG_ADDRESS_GLOBAL || space == CL_KERNEL_ARG_ADDRESS_CONSTANT;
}

cl_int set_argument(cl_kernel kernel, cl_uint index, std::size_t size, const void* value) {
    const cl_int status = driver->clSetKernelArg(kernel, index, size, value);
    if (status != CL_SUCCESS || !setting("pin") || !is_buffer(kernel, index)) return status;
    cl_mem buffer = value != nullptr ? *static_cast<const cl_mem*>(value) : nullptr;
    if (buffer != nullptr) driver->clRetainMemObject(buffer);
    const std::lock_guard lock(pins_mutex);
    std::swap(buffer, pins[kernel].buffers[index]);
    if (buffer != nullptr) driver->clReleaseMemObject(buffer);
    return status;
}

cl_int retain_kernel(cl_kernel kernel) {
    const std::lock_guard lock(pins_mutex);
    ++pins[kernel].other_references;
    return driver->clRetainKernel(kernel);
}

cl_int release_kernel(cl_kernel kernel) {
    const std::lock_guard lock(pins_mutex);
    if (pins[kernel].other_references-- == 0) {
        for (const auto& [index, buffer] : pins[kernel].buffers) {
            if (buffer != nullptr) driver->clReleaseMemObject(buffer);
        }
        pins.erase(kernel);
    }
    return driver->clReleaseKernel(kernel);
}

}  // namespace

void override_arguments(cl_icd_dispatch& layer) {
    layer.clSetKernelArg = set_argument;
    layer.clRetainKernel = retain_kernel;
    layer.clReleaseKernel = release_kernel;
}

}  // namespace lockstep::quirks
