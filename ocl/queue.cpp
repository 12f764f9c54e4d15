#include "ocl/queue.hpp"

namespace lockstep::ocl {
namespace {

// To ask for an event's status can make a driver submit, or wait for a lock.
constexpr std::size_t commands_between_collections = 32;

}  // namespace

Queue::Queue(compute::command_queue queue, const backend::DeviceInfo& device, bool is_borrowed)
    : queue_(std::move(queue)),
      id_(device.id),
      driver_(backend::chips::driver_of(device)),
      is_borrowed_(is_borrowed),
      is_in_order_((queue_.get_properties() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0),
      // A CPU has nothing to submit, and no core to spare for a thread.
      batches_flushes_((queue_.get_device().type() & CL_DEVICE_TYPE_CPU) == 0 && !driver_.finish_skips_flushed_work),
      flusher_(queue_) {}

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
    if (!driver_.starts_unflushed) batches_flushes_ ? flusher_.schedule() : flush();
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

void Queue::settle() noexcept {
    flusher_.reset();
    if (in_flight_.empty()) return;
    // The last command ends after all others, unless it fails.
    const cl_int status = clWaitForEvents(1, &in_flight_.back().get());
    for (const compute::event& event : in_flight_) has_ended(event);
    if (failure_ == CL_SUCCESS) failure_ = status;
    in_flight_.clear();
    collect();
}

void Queue::finish(std::string_view doing) {
    check(clFinish(queue_), doing, id_);  // Boost.Compute's would drop the status.
    settle();
    if (failure_ < 0) report_failure(doing, id_);
}

void Queue::drain() noexcept {
    clFinish(queue_);
    settle();
}

void Queue::report_failure(std::string_view doing, std::string_view what) {
    if (!is_lost()) fail_with(std::exchange(failure_, CL_SUCCESS), doing, what);  // The handle outlives a full memory.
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
    foreign_.insert(foreign_.end(), running.begin(), running.end());
    if (!is_in_order_) {
        // Not with a marker, which on PoCL waits for all earlier commands whatever its list.
        for (const compute::event& event : running) awaited_.insert(event);
        return;
    }
    compute::event made;
    check(clEnqueueMarkerWithWaitList(queue_, running.size(), running.get_event_ptr(), &made.get()),
          "ordering the work of", id_);
    follow(std::move(made));
}

cl_event Queue::mark() {
    constexpr std::string_view doing = "marking the work of";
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
