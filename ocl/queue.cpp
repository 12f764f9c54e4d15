#include "ocl/queue.hpp"

#include "backend/os/parallel.hpp"
#include "ocl/events.hpp"
#include "ocl/retired_queues.hpp"

namespace lockstep::ocl {
namespace {

// To ask for an event's status can make a driver submit, or wait for a lock.
constexpr std::size_t commands_between_collections = 32;

}  // namespace

Queue::Queue(const compute::command_queue& queue, const backend::DeviceInfo& device, bool is_borrowed)
    : own_(is_borrowed ? compute::command_queue() : queue),
      id_(device.id),
      driver_(backend::chips::driver_of(device)),
      // A CPU has nothing to submit, and no core to spare for a thread.
      batches_flushes_((queue.get_device().type() & CL_DEVICE_TYPE_CPU) == 0 && !driver_.finish_skips_flushed_work) {
    use(queue);
    if (driver_.launches_slowly && !is_borrowed && os::core_count() > 1)
        launch_thread_ = std::make_shared<LaunchThread>(own_.get());
}

LaunchThread* Queue::launch_thread() {
    if (!launch_thread_ || is_exposed_ || timeline_ != nullptr || is_lost()) return nullptr;
    return launch_thread_->has_failed() ? nullptr : launch_thread_.get();
}

void Queue::drain() const noexcept {
    if (launch_thread_) launch_thread_->drain();
}

void Queue::catch_up() noexcept {
    if (!launch_thread_) return;
    launch_thread_->drain();
    if (const cl_int status = launch_thread_->take_failure(); status != CL_SUCCESS && !is_lost()) failure_ = status;
}

void Queue::expose() {
    catch_up();
    is_exposed_ = true;
}

void Queue::use(const compute::command_queue& queue) {
    const cl_command_queue_properties properties = queue.get_properties();
    flusher_.emplace(queue.get());
    const std::lock_guard lock(moving_);
    queue_ = queue;
    is_borrowed_ = queue.get() != own_.get();
    is_in_order_ = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
    has_clock_ = (properties & CL_QUEUE_PROFILING_ENABLE) != 0;
}

void Queue::move_to(const compute::command_queue& queue) {
    if (queue.get() == queue_.get()) return;
    if (queue.get_context() != queue_.get_context() || queue.get_device() != queue_.get_device()) {
        fail(ErrorKind::invalid, "the cl_command_queue belongs to another context or device than the handle's queue");
    }
    expose();
    const compute::event earlier(mark(), false);
    flush();  // Or the other queue might wait for ever.
    leave(queue_, earlier);
    use(queue);
    last_ = {};
    awaited_.clear();
    in_flight_.push_back(earlier);  // So that `finish` waits for it, though no command may follow.
    wait_for({&earlier.get(), 1});
}

void Queue::time_launches(backend::Timeline& timeline) {
    timed_ = compute::command_queue(queue_.get_context(), queue_.get_device(), CL_QUEUE_PROFILING_ENABLE);
    if (!is_borrowed_) {
        own_ = compute::command_queue(queue_.get_context(), queue_.get_device(), CL_QUEUE_PROFILING_ENABLE);
        use(own_);
    }
    timeline_ = &timeline;
}

void Queue::enqueue_timed(std::string_view doing, std::string_view what, const Command& command) {
    compute::event timed;
    enqueue(doing, what, [&](cl_command_queue queue, cl_uint waits, const cl_event* wait_list, cl_event* event) {
        if (has_clock_) {
            const cl_int status = command(queue, waits, wait_list, &timed.get());
            if (status == CL_SUCCESS && event != nullptr) clRetainEvent(*event = timed.get());
            return status;
        }
        compute::event before;
        cl_int status = clEnqueueMarkerWithWaitList(queue, waits, wait_list, &before.get());
        flush();
        if (status == CL_SUCCESS) status = command(timed_, 1, &before.get(), &timed.get());
        clFlush(timed_);
        return status == CL_SUCCESS ? clEnqueueMarkerWithWaitList(queue, 1, &timed.get(), event) : status;
    });
    timeline_->add(what, timer_of(std::move(timed)));
}

void Queue::unmap(const compute::buffer& buffer, void* mapped) const noexcept {
    std::unique_lock lock(moving_);
    const compute::command_queue queue = queue_;
    const bool is_borrowed = is_borrowed_;
    lock.unlock();
    drain();
    compute::event earlier, unmapped;
    if (clEnqueueMarkerWithWaitList(queue, 0, nullptr, &earlier.get()) == CL_SUCCESS)
        clEnqueueUnmapMemObject(queue, buffer.get(), mapped, 1, &earlier.get(), &unmapped.get());
    is_borrowed ? leave(queue, unmapped) : static_cast<void>(clFinish(queue));
}

void Queue::leave(const compute::command_queue& queue, const compute::event& last) const noexcept {
    if (!driver_.hangs_on_released_queues || last.get() == nullptr) return;
    cl_command_queue_properties properties = 0;
    clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, nullptr);
    if ((properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) retire(queue, last);
}

void Queue::follow(compute::event command) {
    if (in_flight_.size() >= collect_at_) collect();
    if (is_borrowed_) last_ = command;
    if (!is_in_order_) {
        awaited_.clear();
        awaited_.insert(command);
    }
    if (driver_.reports_faults && foreign_.empty()) return;
    in_flight_.insert(in_flight_.end(), foreign_.begin(), foreign_.end());
    foreign_.clear();
    in_flight_.push_back(std::move(command));
}

void Queue::submit() {
    if (!driver_.starts_unflushed) batches_flushes_ ? flusher_->schedule() : flush();
}

void Queue::flush() {
    clFlush(queue_);  // What goes wrong here does so again at the next wait.
    // Or the caller's own clFinish would return at once.
    if (driver_.finish_skips_flushed_work) clEnqueueMarkerWithWaitList(queue_, 0, nullptr, nullptr);
}

bool Queue::has_ended(const compute::event& event) {
    const cl_int status = status_of(event.get());
    if (status < 0 && !is_lost()) failure_ = status;
    return status <= CL_COMPLETE;
}

void Queue::collect() {
    while (!in_flight_.empty() && has_ended(in_flight_.front())) in_flight_.pop_front();
    collect_at_ = in_flight_.size() + (driver_.events_pin_buffers ? 0 : commands_between_collections);
    if (driver_.events_pin_buffers && in_flight_.empty() && is_in_order_) last_ = {};
}

void Queue::release_when_idle(const std::shared_ptr<SubBuffers>& sub_buffers) {
    // The caller may wait on a borrowed queue without the handle, but there each command has an event.
    if (is_borrowed_ && (in_flight_.empty() || has_ended(in_flight_.back()))) {
        sub_buffers->release();
    } else {
        to_release_.insert(sub_buffers);
    }
}

void Queue::settle() noexcept {
    flusher_->reset();
    if (launch_thread_) launch_thread_->end_burst();
    if (!in_flight_.empty()) {
        // The last command ends after all others, unless it fails.
        const cl_int status = clWaitForEvents(1, &in_flight_.back().get());
        for (const compute::event& event : in_flight_) has_ended(event);
        if (failure_ == CL_SUCCESS) failure_ = status;
        in_flight_.clear();
        collect();
    }
    for (const std::weak_ptr<SubBuffers>& kept : std::exchange(to_release_, {})) {
        if (const auto sub_buffers = kept.lock()) sub_buffers->release();
    }
}

void Queue::finish(std::string_view doing) {
    catch_up();
    check(clFinish(queue_), doing, id_);  // Boost.Compute's would drop the status.
    settle();
    if (failure_ < 0) report_failure(doing, id_);
}

void Queue::close() noexcept {
    drain();
    if (own_.get() != nullptr) clFinish(own_);
    is_borrowed_ ? leave(queue_, last_) : settle();
    if (timeline_ != nullptr) timeline_->close();
}

void Queue::check_up_to(const compute::event& event) {
    const cl_int status = clWaitForEvents(1, &event.get());  // Some drivers tell of a fault only in a wait.
    collect();
    has_ended(event);
    if (failure_ == CL_SUCCESS) failure_ = status;
    if (failure_ < 0) report_failure("waiting for", id_);
}

void Queue::report_failure(std::string_view doing, std::string_view what) {
    if (!is_lost()) {  // The handle outlives a full memory.
        backend::MemoryPool::release_all_cached();
        fail_with(std::exchange(failure_, CL_SUCCESS), doing, what);
    }
    fail(ErrorKind::device_error, doing, ' ', what,
         ": a command has failed, or the device was reset: ", text_of(failure_),
         ". The handle's results are lost: open another.");
}

void Queue::wait_for(std::span<const cl_event> events) {
    for (cl_event event : events) {
        cl_context context = nullptr;
        if (event != nullptr)
            clGetEventInfo(event, CL_EVENT_CONTEXT, sizeof(cl_context), static_cast<void*>(&context), nullptr);
        if (context != queue_.get_context().get()) {
            fail(ErrorKind::invalid, "an event to wait for is not one of the handle's context");
        }
    }
    // Drivers ignore an event that has failed already, or wait for ever.
    compute::wait_list running;
    for (cl_event event : events) {
        if (const compute::event kept(event); !has_ended(kept)) running.insert(kept);
    }
    if (running.empty()) return;
    catch_up();
    foreign_.insert(foreign_.end(), running.begin(), running.end());
    if (!is_in_order_) {
        // Not with a marker, which on PoCL waits for all earlier commands whatever its list.
        for (const compute::event& event : running)
            awaited_.insert(driver_.crashes_on_failed_waits ? end_of(event, queue_.get_context()) : event);
        return;
    }
    compute::event made;
    check(clEnqueueMarkerWithWaitList(queue_, running.size(), running.get_event_ptr(), &made.get()),
          "ordering the work of", id_);
    follow(std::move(made));
}

cl_event Queue::mark() {
    constexpr std::string_view doing = "marking the work of";
    catch_up();
    if (is_lost()) report_failure(doing, id_);
    compute::event event;
    if (is_borrowed_) {
        if (last_.get() == nullptr || awaited_.size() > 1) add(doing, id_, clEnqueueMarkerWithWaitList);
        event = last_;
    } else {
        check(clEnqueueMarkerWithWaitList(queue_, 0, nullptr, &event.get()), doing, id_);
    }
    submit();  // The caller may poll the event, or have another queue wait for it.
    return std::exchange(event.get(), nullptr);
}

}  // namespace lockstep::ocl
