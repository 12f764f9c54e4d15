#include "ocl/memory.hpp"

#include <array>

#include "backend/os/fork.hpp"
#include "ocl/interop.hpp"
#include "ocl/queue.hpp"
#include "ocl/status.hpp"

namespace lockstep::ocl {
namespace {

// Two buffers over one array of the host share their bytes, although the driver does not know it.
backend::Place place_of(const compute::buffer& buffer) {
    const auto [root, start] = root_of(buffer);
    if ((root.get_memory_flags() & CL_MEM_USE_HOST_PTR) == 0) return {root.get(), start};
    return {nullptr, reinterpret_cast<std::uintptr_t>(root.get_host_ptr()) + start};
}

std::shared_ptr<backend::Memory> borrow(const backend::Handle& handle, compute::buffer buffer) {
    const cl_mem_flags flags = buffer.get_memory_flags();
    if ((flags & CL_MEM_WRITE_ONLY) != 0) {
        fail(ErrorKind::unsupported, "the cl_mem is CL_MEM_WRITE_ONLY, and a kernel may read what it has written");
    }
    const Access access = (flags & CL_MEM_READ_ONLY) != 0 ? Access::read : Access::write;
    return std::make_shared<Memory>(handle, buffer.size(), access, place_of(buffer), backend::Origin::borrowed,
                                    std::move(buffer));
}

}  // namespace

Memory::Memory(const backend::Handle& owner, std::size_t size, backend::Access access, backend::Place place,
               backend::Origin origin, compute::buffer buffer)
    : backend::Memory(owner, size, access, place, origin),
      buffer_(std::move(buffer)),
      launch_thread_(queue_of(owner)->shared_launch_thread()) {}

Memory::~Memory() {
    if (const auto thread = launch_thread_.lock()) thread->drain();
}

boost::compute::buffer Memory::tail_of(const backend::Memory& memory, std::size_t offset, Queue& queue) {
    const auto& self = static_cast<const Memory&>(memory);
    if (self.sub_buffers_->are_many()) queue.release_when_idle(self.sub_buffers_);
    return self.sub_buffers_->from(self.buffer_, offset);
}

std::shared_ptr<void> allocate_pinned_for(std::shared_ptr<const Queue> queue, std::size_t bytes) {
    try {
        const compute::context context = queue->native().get_context();
        const compute::buffer buffer(context, bytes, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR);
        compute::command_queue idle(context, queue->native().get_device());  // The handle's may have work to wait for.
        return {idle.enqueue_map_buffer(buffer, CL_MAP_READ | CL_MAP_WRITE, 0, bytes),
                [queue = std::move(queue), buffer](void* mapped) {
                    if (!os::has_inherited_drivers()) queue->unmap(buffer, mapped);
                }};
    } catch (const compute::opencl_error& error) {
        const cl_int status = error.error_code();
        const std::string what = concat(bytes, " bytes of pinned memory");
        if (status == CL_OUT_OF_RESOURCES || status == CL_OUT_OF_HOST_MEMORY || status == CL_MAP_FAILURE)
            backend::fail_for_memory(concat("allocating ", what, ": ", text_of(status)));
        fail_with(status, "allocating", what);
    }
}

bool works_in_host_memory(const compute::context& context, const compute::device& device) {
    if ((device.type() & CL_DEVICE_TYPE_CPU) == 0) return false;
    // At an odd address and of an odd size, since some drivers copy only what is badly aligned.
    alignas(2) std::array<unsigned char, 4> bytes{};
    unsigned char* const start = &bytes[1];
    const compute::buffer buffer(context, 3, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, start);
    compute::command_queue queue(context, device);
    unsigned char seen = 0;
    for (const int value : {1, 2}) {  // The first may be what makes the copy.
        *start = static_cast<unsigned char>(value);
        queue.enqueue_copy_buffer(buffer, buffer, 0, 1, 1).wait();
        seen = start[1];
    }
    return seen == 2;
}

std::shared_ptr<backend::Memory> wrap(const backend::Handle& handle, cl_mem memory) {
    const Queue& queue = *queue_of(handle);
    cl_mem_object_type type = 0;
    if (memory == nullptr || clGetMemObjectInfo(memory, CL_MEM_TYPE, sizeof type, &type, nullptr) != CL_SUCCESS ||
        type != CL_MEM_OBJECT_BUFFER) {
        fail(ErrorKind::invalid, "the cl_mem is ", memory == nullptr ? "null" : "not a buffer");
    }
    return checked("wrapping", "a cl_mem", [&] {
        compute::buffer buffer(memory);
        if (buffer.get_context() != queue.native().get_context()) {
            fail(ErrorKind::invalid, "the cl_mem belongs to another context than the handle's queue");
        }
        return borrow(handle, std::move(buffer));
    });
}

std::shared_ptr<backend::Memory> wrap_host(backend::Handle& handle, const void* start, std::size_t bytes,
                                           Access access) {
    const Queue& queue = *queue_of(handle);
    const backend::DeviceInfo& device = handle.info();
    if (start == nullptr) fail(ErrorKind::invalid, "cannot wrap ", bytes, " bytes: the host pointer is null");
    if (!shares_host_memory(handle)) fail(ErrorKind::unsupported, device.name, " does not work in the host's memory");
    if (bytes > device.max_allocation) {
        fail(ErrorKind::unsupported, "cannot wrap ", bytes, " bytes: the largest buffer on ", device.name, " is ",
             device.max_allocation);
    }
    const cl_mem_flags flags = (access == Access::read ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE) | CL_MEM_USE_HOST_PTR;
    return checked("wrapping", "host memory", [&] {
        return borrow(handle, compute::buffer(queue.native().get_context(), bytes, flags, const_cast<void*>(start)));
    });
}

cl_mem native_memory(const backend::Memory& memory) {
    if (dynamic_cast<const Memory*>(&memory) == nullptr) fail(ErrorKind::invalid, "the buffer is not an OpenCL one");
    return Memory::of(memory).get();
}

}  // namespace lockstep::ocl
