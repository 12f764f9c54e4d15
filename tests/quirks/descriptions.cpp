// What devices and kernels say of themselves.
#include <algorithm>
#include <array>
#include <span>

#include "quirks.hpp"

namespace lockstep::quirks {
namespace {

template <class Number>
void lower(void* value, std::size_t bytes, std::size_t most) {
    for (Number& number : std::span(static_cast<Number*>(value), bytes / sizeof(Number))) {
        number = static_cast<Number>(std::min<std::size_t>(number, most));
    }
}

cl_int platform_info(cl_platform_id platform, cl_platform_info name, std::size_t size, void* value,
                     std::size_t* size_out) {
    if (name != CL_PLATFORM_NAME || !setting("nvidia"))
        return driver->clGetPlatformInfo(platform, name, size, value, size_out);
    constexpr auto nvidia = std::to_array("NVIDIA CUDA");
    if (size_out != nullptr) *size_out = nvidia.size();
    if (value != nullptr) std::copy_n(nvidia.begin(), std::min(size, nvidia.size()), static_cast<char*>(value));
    return CL_SUCCESS;
}

cl_int device_ids(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* devices, cl_uint* count) {
    if (setting("gpu") && type == CL_DEVICE_TYPE_CPU) return CL_DEVICE_NOT_FOUND;
    if (setting("gpu") && type == CL_DEVICE_TYPE_GPU) type = CL_DEVICE_TYPE_ALL;
    return driver->clGetDeviceIDs(platform, type, room, devices, count);
}

cl_int device_info(cl_device_id device, cl_device_info name, std::size_t size, void* value, std::size_t* size_out) {
    const cl_int status = driver->clGetDeviceInfo(device, name, size, value, size_out);
    if (status != CL_SUCCESS || value == nullptr) return status;
    switch (name) {
        case CL_DEVICE_TYPE:
            if (setting("gpu")) *static_cast<cl_device_type*>(value) = CL_DEVICE_TYPE_GPU;
            break;
        case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT:
            if (setting("gpu")) lower<cl_uint>(value, size, 1);
            break;
        case CL_DEVICE_MAX_WORK_GROUP_SIZE:
        case CL_DEVICE_MAX_WORK_ITEM_SIZES: lower<std::size_t>(value, size, limit("device_group")); break;
        case CL_DEVICE_LOCAL_MEM_SIZE: lower<cl_ulong>(value, size, limit("device_local")); break;
        default: break;
    }
    return status;
}

cl_int kernel_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name, std::size_t size, void* value,
                   std::size_t* size_out) {
    const cl_int status = driver->clGetKernelWorkGroupInfo(kernel, device, name, size, value, size_out);
    if (status != CL_SUCCESS || value == nullptr) return status;
    if (name == CL_KERNEL_WORK_GROUP_SIZE) {
        lower<std::size_t>(value, size, std::min(limit("device_group"), limit("kernel_group")));
    }
    if (name == CL_KERNEL_LOCAL_MEM_SIZE && setting("double_local")) *static_cast<cl_ulong*>(value) *= 2;
    return status;
}

}  // namespace

void override_descriptions(cl_icd_dispatch& layer) {
    layer.clGetPlatformInfo = platform_info;
    layer.clGetDeviceIDs = device_ids;
    layer.clGetDeviceInfo = device_info;
    layer.clGetKernelWorkGroupInfo = kernel_info;
}

}  // namespace lockstep::quirks
