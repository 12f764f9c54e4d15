#pragma once

#include <boost/compute/buffer.hpp>
#include <memory>

#include "backend/handle.hpp"
#include "ocl/sub_buffers.hpp"

namespace lockstep::ocl {

class LaunchThread;
class Queue;

class Memory final : public backend::Memory {
public:
    Memory(const backend::Handle& owner, std::size_t size, backend::Access access, backend::Place place,
           backend::Origin origin, boost::compute::buffer buffer);
    ~Memory() override;

    /// For memory that is known to belong to an OpenCL handle.
    static const boost::compute::buffer& of(const backend::Memory& memory) {
        return static_cast<const Memory&>(memory).buffer_;
    }

    /// Whether a launch has had it. Before that, the driver may not have allocated it.
    static bool has_been_used(const backend::Memory& memory) {
        return static_cast<const Memory&>(memory).has_been_used_;
    }
    static void note_use(const backend::Memory& memory) { static_cast<const Memory&>(memory).has_been_used_ = true; }

    /// A sub-buffer from `offset` to the end, for a command on that queue.
    static boost::compute::buffer tail_of(const backend::Memory& memory, std::size_t offset, Queue& queue);

private:
    boost::compute::buffer buffer_;
    std::weak_ptr<const LaunchThread> launch_thread_;
    mutable bool has_been_used_ = false;
    std::shared_ptr<SubBuffers> sub_buffers_ = std::make_shared<SubBuffers>();
};

/// See backend::Handle::allocate_pinned.
std::shared_ptr<void> allocate_pinned_for(std::shared_ptr<const Queue> queue, std::size_t bytes);

/// Whether kernels work directly in the memory of a CL_MEM_USE_HOST_PTR buffer. Drivers are free to work on a copy.
bool works_in_host_memory(const boost::compute::context& context, const boost::compute::device& device);

}  // namespace lockstep::ocl
