#include <bit>

#include "sim/drivers/opencl/entry.hpp"

_cl_mem::~_cl_mem() {
    for (; !destructor_callbacks.empty(); destructor_callbacks.pop_back())
        lockstep::sim::drivers::opencl::call_back(std::move(destructor_callbacks.back()));
}

namespace lockstep::sim::drivers::opencl {
namespace {

constexpr cl_mem_flags kernel_access = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
constexpr cl_mem_flags host_access = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags host_pointer_use = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

void check_flags(cl_mem_flags flags, cl_mem_flags allowed) {
    require((flags & ~allowed) == 0 && std::popcount(flags & kernel_access) <= 1 &&
                std::popcount(flags & host_access) <= 1 &&
                ((flags & CL_MEM_USE_HOST_PTR) == 0 || (flags & host_pointer_use) == CL_MEM_USE_HOST_PTR),
            CL_INVALID_VALUE);
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, std::size_t size, void* contents) {
    const auto buffer = Buffer::make();
    buffer->context = Context::of(context);
    check_flags(flags, kernel_access | host_access | host_pointer_use);
    require(size > 0 && size <= card::max_allocation, CL_INVALID_BUFFER_SIZE);
    require((contents != nullptr) == ((flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0),
            CL_INVALID_HOST_PTR);
    try {
        buffer->allocation = std::make_shared<Allocation>(size);
    } catch (const std::bad_alloc&) {
        throw Refusal{CL_MEM_OBJECT_ALLOCATION_FAILURE};
    }
    buffer->flags = (flags & kernel_access) != 0 ? flags : flags | CL_MEM_READ_WRITE;
    buffer->size = size;
    if (contents != nullptr) std::memcpy(buffer->bytes(), contents, size);
    if ((flags & CL_MEM_USE_HOST_PTR) != 0) buffer->host_copy = static_cast<std::byte*>(contents);
    return buffer->hand_out();
}

cl_mem create_sub_buffer(cl_mem handle, cl_mem_flags flags, cl_buffer_create_type type, const void* info) {
    const auto parent = Buffer::of(handle);
    require(!parent->parent, CL_INVALID_MEM_OBJECT);
    check_flags(flags, kernel_access | host_access);
    for (const cl_mem_flags group : {kernel_access, host_access}) {
        const cl_mem_flags asked = flags & group, had = parent->flags & group;
        require(asked == 0 || asked == had || had == 0 || had == CL_MEM_READ_WRITE || asked == CL_MEM_HOST_NO_ACCESS,
                CL_INVALID_VALUE);
        if (asked == 0) flags |= had;
    }
    require(type == CL_BUFFER_CREATE_TYPE_REGION && info != nullptr, CL_INVALID_VALUE);
    const auto [offset, size] = *static_cast<const cl_buffer_region*>(info);
    require(size > 0, CL_INVALID_BUFFER_SIZE);
    require(offset <= parent->size && size <= parent->size - offset, CL_INVALID_VALUE);
    require(offset % buffer_alignment == 0, CL_MISALIGNED_SUB_BUFFER_OFFSET);

    const auto buffer = Buffer::make();
    buffer->context = parent->context;
    buffer->flags = flags | (parent->flags & host_pointer_use);
    buffer->allocation = parent->allocation;
    buffer->parent = parent;
    buffer->offset = offset;
    buffer->size = size;
    if (parent->host_copy != nullptr) buffer->host_copy = parent->host_copy + offset;
    return buffer->hand_out();
}

Answer buffer_info(cl_mem handle, cl_mem_info name) {
    const auto buffer = Buffer::of(handle);
    switch (name) {
        case CL_MEM_TYPE: return cl_mem_object_type{CL_MEM_OBJECT_BUFFER};
        case CL_MEM_FLAGS: return buffer->flags;
        case CL_MEM_SIZE: return buffer->size;
        case CL_MEM_HOST_PTR: return buffer->host_copy;
        case CL_MEM_MAP_COUNT: return static_cast<cl_uint>(buffer->mappings.size());
        case CL_MEM_REFERENCE_COUNT: return buffer->references;
        case CL_MEM_CONTEXT: return buffer->context.get();
        case CL_MEM_ASSOCIATED_MEMOBJECT: return buffer->parent.get();
        case CL_MEM_OFFSET: return buffer->offset;
        case CL_MEM_USES_SVM_POINTER: return cl_bool{CL_FALSE};
        default: throw Refusal{CL_INVALID_VALUE};
    }
}

void set_destructor_callback(cl_mem handle, void (*function)(cl_mem, void*), void* data) {
    const auto buffer = Buffer::of(handle);
    require(function != nullptr, CL_INVALID_VALUE);
    buffer->destructor_callbacks.emplace_back([=] { function(handle, data); });
}

void list_image_formats(cl_context context, cl_mem_flags /*flags*/, cl_mem_object_type /*type*/, cl_uint /*room*/,
                        cl_image_format* /*formats*/, cl_uint* count) {
    Context::of(context);
    if (count != nullptr) *count = 0;
}

}  // namespace

void add_buffers(cl_icd_dispatch& table) {
    table.clCreateBuffer = entry<create_buffer>;
    table.clCreateSubBuffer = entry<create_sub_buffer>;
    table.clRetainMemObject = entry<Buffer::retain>;
    table.clReleaseMemObject = entry<Buffer::release>;
    table.clGetMemObjectInfo = entry<buffer_info>;
    table.clSetMemObjectDestructorCallback = entry<set_destructor_callback>;
    table.clGetSupportedImageFormats = entry<list_image_formats>;
}

}  // namespace lockstep::sim::drivers::opencl
