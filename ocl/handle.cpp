#include <boost/compute/command_queue.hpp>
#include <boost/compute/context.hpp>
#include <optional>

#include "backend/os/parallel.hpp"
#include "backend/os/processor.hpp"
#include "ocl/backend.hpp"
#include "ocl/clblast.hpp"
#include "ocl/devices.hpp"
#include "ocl/events.hpp"
#include "ocl/interop.hpp"
#include "ocl/memory.hpp"
#include "ocl/module.hpp"
#include "ocl/queue.hpp"
#include "ocl/staging.hpp"
#include "ocl/status.hpp"

namespace lockstep::ocl {
namespace {

/// Only a process that opens the CPU asks for it.
backend::DeviceInfo with_amx_claimed(backend::DeviceInfo info) {
    std::erase_if(info.instruction_sets,
                  [](const std::string& set) { return set.starts_with("amx") && !os::claim_amx(); });
    return info;
}

class Handle final : public backend::Handle {
public:
    Handle(backend::DeviceInfo info, const compute::command_queue& queue, bool is_borrowed)
        : info_(std::move(info)),
          context_(queue.get_context()),
          queue_(std::make_shared<Queue>(queue, info_, is_borrowed)) {}
    Handle(backend::DeviceInfo info, const compute::context& context, const compute::device& device)
        : Handle(std::move(info), compute::command_queue(context, device), false) {}

    // Work still in flight when a process exits crashes some drivers.
    ~Handle() override {
        staging_.reset();
        queue_->close();
    }

    [[nodiscard]] const backend::DeviceInfo& info() const override { return info_; }
    [[nodiscard]] const std::shared_ptr<Queue>& queue() const { return queue_; }

    [[nodiscard]] bool shares_host_memory() {
        if (!shares_host_memory_) {
            shares_host_memory_ = checked("trying host memory on", info_.id, [&] {
                return works_in_host_memory(context_, queue_->native().get_device());
            });
        }
        return *shares_host_memory_;
    }

    std::unique_ptr<backend::Module> build(const backend::Program& program) override {
        return build_module(program, queue_->native());
    }

    [[nodiscard]] std::string compiler_input(const backend::Program& program) const override {
        return ocl::compiler_input(program);
    }

    std::unique_ptr<backend::Module> restore(const backend::Program& program, const std::string& saved) override {
        return restore_module(program, saved, queue_->native());
    }

    std::unique_ptr<backend::Module> load(const backend::objects::Image& image) override {
        return load_module(image, queue_->native());
    }

    void finish() override { queue_->finish("waiting for"); }

    std::unique_ptr<backend::Event> record_event() override { return record_event_on(queue_); }

    void time_launches(backend::Timeline& timeline) override {
        checked("opening a queue with a clock on", info_.id, [&] { queue_->time_launches(timeline); });
    }

private:
    [[nodiscard]] std::unique_ptr<backend::Handle> make_sibling() const override {
        return checked("opening a queue on", info_.id,
                       [&] { return std::make_unique<Handle>(info_, context_, queue_->native().get_device()); });
    }

    std::shared_ptr<backend::Memory> do_allocate(std::size_t bytes, backend::Access access) override {
        return create_buffer(bytes, access, nullptr);
    }

    std::shared_ptr<backend::Memory> allocate_filled(const void* from, std::size_t bytes) override {
        return create_buffer(bytes, backend::Access::read, from);
    }

    std::shared_ptr<backend::Memory> create_buffer(std::size_t bytes, backend::Access access, const void* contents) {
        if (queue_->driver().events_pin_buffers) queue_->collect();
        const cl_mem_flags flags = (access == backend::Access::read ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE) |
                                   (contents != nullptr ? CL_MEM_COPY_HOST_PTR : 0);
        cl_int status = CL_SUCCESS;
        const compute::buffer buffer(clCreateBuffer(context_, flags, bytes, const_cast<void*>(contents), &status),
                                     false);
        // In other calls, these may also stand for a fault in a kernel.
        if (status == CL_OUT_OF_RESOURCES || status == CL_OUT_OF_HOST_MEMORY)
            backend::fail_for_memory(concat("allocating ", bytes, " bytes: ", text_of(status)));
        check(status, "allocating", concat(bytes, " bytes"));
        return std::make_shared<Memory>(*this, bytes, access, backend::Place{buffer.get()}, backend::Origin::allocated,
                                        buffer);
    }

    /// Makes staging_ at its first use. Not on the caller's queue, whose other commands a transfer must not wait for.
    bool stages(std::size_t bytes) {
        if (bytes < Staging::least_bytes || !queue_->driver().needs_staging || queue_->is_borrowed()) {
            return false;
        }
        if (!staging_) {
            const std::size_t threads = std::min<std::int64_t>(os::core_count(), 8);
            if (threads > 1) staging_ = Staging::on(queue_->native(), threads);
        }
        return staging_ != nullptr;
    }

    void do_write(const backend::Memory& to, std::size_t offset, const void* from, std::size_t bytes) override {
        cl_mem buffer = Memory::of(to).get();
        if (!stages(bytes))
            return queue_->run("writing to", clEnqueueWriteBuffer, buffer, CL_TRUE, offset, bytes, from);
        queue_->finish("writing to");
        check(staging_->write(buffer, offset, from, bytes), "writing to", info_.id);
    }

    void do_read(const backend::Memory& from, std::size_t offset, void* to, std::size_t bytes) override {
        cl_mem buffer = Memory::of(from).get();
        if (!stages(bytes)) return queue_->run("reading from", clEnqueueReadBuffer, buffer, CL_TRUE, offset, bytes, to);
        queue_->finish("reading from");
        check(staging_->read(buffer, offset, to, bytes), "reading from", info_.id);
    }

    void do_write_async(const backend::Memory& to, std::size_t offset, const void* from, std::size_t bytes) override {
        queue_->enqueue("writing to", info_.id, clEnqueueWriteBuffer, Memory::of(to).get(), CL_FALSE, offset, bytes,
                        from);
    }

    void do_read_async(const backend::Memory& from, std::size_t offset, void* to, std::size_t bytes) override {
        queue_->enqueue("reading from", info_.id, clEnqueueReadBuffer, Memory::of(from).get(), CL_FALSE, offset, bytes,
                        to);
    }

    std::shared_ptr<void> do_allocate_pinned(std::size_t bytes) override { return allocate_pinned_for(queue_, bytes); }

    void flush() override { queue_->flush(); }

    void enqueue(const backend::LibraryGemm& gemm, const std::array<backend::Range, 3>& matrices, double alpha,
                 double beta) override {
        // Only an in-order queue has this GEMM, so a marker can stand for a wait list.
        queue_->launch("running", "CLBlast's GEMM",
                       [&](cl_command_queue queue, cl_uint waits, const cl_event* wait_list, cl_event* event) {
                           const cl_int status =
                               waits > 0 ? clEnqueueMarkerWithWaitList(queue, waits, wait_list, nullptr) : CL_SUCCESS;
                           if (status != CL_SUCCESS) return status;
                           enqueue_clblast_gemm(queue, gemm, matrices, alpha, beta, event);
                           return CL_SUCCESS;
                       });
    }

    backend::DeviceInfo info_;
    compute::context context_;
    std::shared_ptr<Queue> queue_;
    std::optional<bool> shares_host_memory_;
    std::unique_ptr<Staging> staging_;
};

}  // namespace

const std::shared_ptr<Queue>& queue_of(const backend::Handle& handle) {
    const auto* ours = dynamic_cast<const Handle*>(&handle);
    if (ours == nullptr) fail(ErrorKind::invalid, handle.info().id, " is not an OpenCL device");
    return ours->queue();
}

cl_command_queue native_queue(const backend::Handle& handle) {
    Queue& queue = *queue_of(handle);
    queue.expose();
    return queue.native();
}

bool shares_host_memory(backend::Handle& handle) {
    auto* ours = dynamic_cast<Handle*>(&handle);
    return ours != nullptr && ours->shares_host_memory();
}

void move_to(backend::Handle& handle, cl_command_queue queue) {
    Queue& ours = *queue_of(handle);
    if (queue == nullptr) fail(ErrorKind::invalid, "the cl_command_queue is null");
    checked("moving", "a handle to a cl_command_queue", [&] {
        const compute::command_queue borrowed(queue);
        if (handle.info().has_library_gemm &&
            (borrowed.get_properties() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
            fail(ErrorKind::unsupported,
                 "a handle that may run CLBlast cannot move to an out-of-order queue: make the handle with "
                 "opencl::handle_on");
        }
        ours.move_to(borrowed);
    });
}

void wait_for(backend::Handle& handle, std::span<const cl_event> events) { queue_of(handle)->wait_for(events); }

cl_event event_of(backend::Handle& handle) { return queue_of(handle)->mark(); }

std::unique_ptr<backend::Handle> open_on(cl_command_queue queue) {
    if (queue == nullptr) fail(ErrorKind::invalid, "the cl_command_queue is null");
    return checked("opening", "a handle on a cl_command_queue", [&] {
        const compute::command_queue borrowed(queue);
        backend::DeviceInfo info = info_of(borrowed.get_device());
        // CLBlast would keep the context for good, and its launches cannot be ordered on an out-of-order queue.
        info.has_library_gemm = false;
        return std::make_unique<Handle>(with_amx_claimed(std::move(info)), borrowed, true);
    });
}

std::unique_ptr<backend::Handle> open(std::size_t index) {
    const Survey found = survey();
    if (index >= found.devices.size()) fail(ErrorKind::invalid, "there is no device ocl:", index);
    const backend::DeviceInfo& info = found.discovery.devices[index];
    return checked("opening", info.id, [&] {
        return std::make_unique<Handle>(with_amx_claimed(info), compute::context(found.devices[index]),
                                        found.devices[index]);
    });
}

}  // namespace lockstep::ocl
