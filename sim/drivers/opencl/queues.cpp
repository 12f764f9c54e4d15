// Queues and events. A command runs in the call that enqueues it, or in the one that ends its wait for a user event.
#include <algorithm>
#include <condition_variable>
#include <list>

#include "sim/drivers/opencl/entry.hpp"

// NOLINTNEXTLINE(readability-identifier-naming, bugprone-reserved-identifier)
struct _cl_event : lockstep::sim::drivers::opencl::Object<_cl_event, CL_INVALID_EVENT> {
    std::shared_ptr<_cl_context> context;
    std::shared_ptr<_cl_command_queue> queue;  // None for a user event.
    cl_command_type type = CL_COMMAND_USER;
    cl_int status = CL_SUBMITTED;
    cl_ulong queued = 0, started = 0, ended = 0;

    struct Callback {
        cl_int status;
        void (*function)(cl_event, cl_int, void*);
        void* data;
    };
    std::vector<Callback> callbacks;

    [[nodiscard]] bool is_over() const { return status <= CL_COMPLETE; }
    [[nodiscard]] bool has_failed() const { return status < CL_COMPLETE; }
};

namespace lockstep::sim::drivers::opencl {
namespace {

using Events = std::vector<std::shared_ptr<Event>>;

struct Command {
    std::shared_ptr<Event> event, previous;
    Events awaited;
    std::function<bool()> work;
};

struct Schedule {
    std::list<Command> held_back;  // Each waits only for user events and for commands before it.
    std::condition_variable_any changed;
};

Schedule& schedule() {
    static Schedule& only = *new Schedule;
    return only;
}

void make_due_callbacks(Event& event) {
    std::erase_if(event.callbacks, [&](const Event::Callback& callback) {
        if (event.status > callback.status) return false;
        call_back([callback, handle = event.hand_out(), status = event.has_failed() ? event.status : callback.status] {
            callback.function(handle, status, callback.data);
            Entry<Event::release>::call(handle);
        });
        return true;
    });
}

void end(Event& event, cl_int status) {
    event.status = status;
    event.ended = now();
    make_due_callbacks(event);
    schedule().changed.notify_all();
}

bool run_if_ready(const Command& command) {
    if (command.previous && !command.previous->is_over()) return false;
    if (!std::ranges::all_of(command.awaited, &Event::is_over)) return false;
    Event& event = *command.event;
    event.started = now();
    if (std::ranges::any_of(command.awaited, &Event::has_failed)) {
        end(event, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    } else {
        event.queue->has_faulted = event.queue->has_faulted || !command.work();
        end(event, event.queue->has_faulted ? CL_OUT_OF_RESOURCES : CL_COMPLETE);
    }
    return true;
}

void wait_for(const Event& event) {
    schedule().changed.wait(card_mutex(), [&] { return event.is_over(); });
}

Events events_in(cl_uint count, const cl_event* list, cl_int otherwise) {
    Events events;
    for (cl_event event : std::span(list, count)) events.push_back(Event::of(event, otherwise));
    return events;
}

cl_command_queue create_queue(cl_context context, cl_device_id device, cl_command_queue_properties properties) {
    const auto queue = Queue::make();
    queue->context = Context::of(context);
    require(device == the_device(), CL_INVALID_DEVICE);
    require((properties & ~(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE)) == 0,
            CL_INVALID_VALUE);
    queue->properties = properties;
    return queue->hand_out();
}

cl_command_queue create_queue_from_list(cl_context context, cl_device_id device, const cl_queue_properties* list) {
    cl_command_queue_properties properties = 0;
    for (; list != nullptr && *list != 0; list += 2) {
        require(list[0] == CL_QUEUE_PROPERTIES, CL_INVALID_VALUE);
        properties = list[1];
    }
    return create_queue(context, device, properties);
}

Answer queue_info(cl_command_queue handle, cl_command_queue_info name) {
    const auto queue = Queue::of(handle);
    switch (name) {
        case CL_QUEUE_CONTEXT: return queue->context.get();
        case CL_QUEUE_DEVICE: return the_device();
        case CL_QUEUE_REFERENCE_COUNT: return queue->references;
        case CL_QUEUE_PROPERTIES: return queue->properties;
        default: throw Refusal{CL_INVALID_VALUE};
    }
}

void flush(cl_command_queue queue) { Queue::of(queue); }

void finish(cl_command_queue handle) {
    const auto queue = Queue::of(handle);
    if (const auto last = queue->last.lock()) wait_for(*last);
    require(!queue->has_faulted, CL_OUT_OF_RESOURCES);
}

// Every queue is in order, so a marker is a barrier too.
template <cl_command_type Type>
void mark(cl_command_queue queue, cl_uint count, const cl_event* after, cl_event* event) {
    enqueue(Queue::of(queue), Type, {count, after, event}, false, [] { return true; });
}

void mark_alone(cl_command_queue queue, cl_event* event) {
    require(event != nullptr, CL_INVALID_VALUE);
    mark<CL_COMMAND_MARKER>(queue, 0, nullptr, event);
}

void enqueue_wait(cl_command_queue queue, cl_uint count, const cl_event* after) {
    require(count > 0 && after != nullptr, CL_INVALID_VALUE);
    mark<CL_COMMAND_BARRIER>(queue, count, after, nullptr);
}

void wait_for_events(cl_uint count, const cl_event* list) {
    require(count > 0 && list != nullptr, CL_INVALID_VALUE);
    const Events events = events_in(count, list, CL_INVALID_EVENT);
    for (const auto& event : events) require(event->context == events[0]->context, CL_INVALID_CONTEXT);
    for (const auto& event : events) wait_for(*event);
    require(std::ranges::none_of(events, &Event::has_failed), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}

cl_event create_user_event(cl_context context) {
    const auto event = Event::make();
    event->context = Context::of(context);
    return event->hand_out();
}

void set_user_event(cl_event handle, cl_int status) {
    const auto event = Event::of(handle);
    require(event->type == CL_COMMAND_USER, CL_INVALID_EVENT);
    require(status <= CL_COMPLETE, CL_INVALID_VALUE);
    require(!event->is_over(), CL_INVALID_OPERATION);
    end(*event, status);
    schedule().held_back.remove_if(run_if_ready);
}

void set_callback(cl_event handle, cl_int status, void (*function)(cl_event, cl_int, void*), void* data) {
    const auto event = Event::of(handle);
    require(function != nullptr && status >= CL_COMPLETE && status <= CL_SUBMITTED, CL_INVALID_VALUE);
    event->callbacks.push_back({status, function, data});
    make_due_callbacks(*event);
}

Answer event_info(cl_event handle, cl_event_info name) {
    const auto event = Event::of(handle);
    switch (name) {
        case CL_EVENT_COMMAND_QUEUE: return event->queue.get();
        case CL_EVENT_CONTEXT: return event->context.get();
        case CL_EVENT_COMMAND_TYPE: return event->type;
        case CL_EVENT_COMMAND_EXECUTION_STATUS: return event->status;
        case CL_EVENT_REFERENCE_COUNT: return event->references;
        default: throw Refusal{CL_INVALID_VALUE};
    }
}

Answer profiling_info(cl_event handle, cl_profiling_info name) {
    const auto event = Event::of(handle);
    require(event->queue && (event->queue->properties & CL_QUEUE_PROFILING_ENABLE) != 0 && event->status == CL_COMPLETE,
            CL_PROFILING_INFO_NOT_AVAILABLE);
    switch (name) {
        case CL_PROFILING_COMMAND_QUEUED:
        case CL_PROFILING_COMMAND_SUBMIT: return event->queued;
        case CL_PROFILING_COMMAND_START: return event->started;
        case CL_PROFILING_COMMAND_END:
        case CL_PROFILING_COMMAND_COMPLETE: return event->ended;
        default: throw Refusal{CL_INVALID_VALUE};
    }
}

}  // namespace

void enqueue(const std::shared_ptr<Queue>& queue, cl_command_type type, const Order& order, bool blocks,
             std::function<bool()> work) {
    require((order.count == 0) == (order.after == nullptr), CL_INVALID_EVENT_WAIT_LIST);
    const auto event = Event::make();
    Command command{event, queue->last.lock(), events_in(order.count, order.after, CL_INVALID_EVENT_WAIT_LIST),
                    std::move(work)};
    for (const auto& awaited : command.awaited) require(awaited->context == queue->context, CL_INVALID_CONTEXT);
    event->context = queue->context;
    event->queue = queue;
    event->type = type;
    event->queued = now();
    queue->last = event;
    if (!run_if_ready(command)) schedule().held_back.push_back(std::move(command));
    if (blocks) {
        wait_for(*event);
        require(!event->has_failed(), event->status);
    }
    if (order.event != nullptr) *order.event = event->hand_out();
}

void add_queues(cl_icd_dispatch& table) {
    table.clCreateCommandQueue = entry<create_queue>;
    table.clCreateCommandQueueWithProperties = entry<create_queue_from_list>;
    table.clRetainCommandQueue = entry<Queue::retain>;
    table.clReleaseCommandQueue = entry<Queue::release>;
    table.clGetCommandQueueInfo = entry<queue_info>;
    table.clFlush = table.clEnqueueBarrier = entry<flush>;
    table.clFinish = entry<finish>;
    table.clEnqueueMarkerWithWaitList = entry<mark<CL_COMMAND_MARKER>>;
    table.clEnqueueBarrierWithWaitList = entry<mark<CL_COMMAND_BARRIER>>;
    table.clEnqueueMarker = entry<mark_alone>;
    table.clEnqueueWaitForEvents = entry<enqueue_wait>;
    table.clWaitForEvents = entry<wait_for_events>;
    table.clCreateUserEvent = entry<create_user_event>;
    table.clSetUserEventStatus = entry<set_user_event>;
    table.clSetEventCallback = entry<set_callback>;
    table.clRetainEvent = entry<Event::retain>;
    table.clReleaseEvent = entry<Event::release>;
    table.clGetEventInfo = entry<event_info>;
    table.clGetEventProfilingInfo = entry<profiling_info>;
}

}  // namespace lockstep::sim::drivers::opencl
