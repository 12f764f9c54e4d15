// Commands that are refused, held back or lost.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <mutex>
#include <numeric>
#include <set>
#include <thread>

#include "quirks.hpp"

namespace lockstep::quirks {
namespace {

struct Commands {
    std::recursive_mutex mutex;
    std::map<cl_command_queue, cl_event> gates;  // A user event that holds back what has not been flushed.
    std::set<cl_event> failed;                   // Retained for good, so that no other event gets the address.
};

Commands& commands = *new Commands;  // Queues may be released while the process exits.

void hold(cl_command_queue queue) {
    const std::lock_guard lock(commands.mutex);
    if (!setting("lazy") || commands.gates.contains(queue)) return;
    cl_context context = nullptr;
    driver->clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), static_cast<void*>(&context), nullptr);
    cl_event& gate = commands.gates[queue] = driver->clCreateUserEvent(context, nullptr);
    driver->clEnqueueBarrierWithWaitList(queue, 1, &gate, nullptr);
}

void submit(cl_command_queue queue) {
    const std::lock_guard lock(commands.mutex);
    if (const auto gate = commands.gates.extract(queue)) {
        driver->clSetUserEventStatus(gate.mapped(), CL_COMPLETE);
        driver->clReleaseEvent(gate.mapped());
    }
}

cl_int enqueue_failure(cl_command_queue queue, cl_uint waits, const cl_event* wait_list, cl_event* event) {
    const cl_int status = driver->clEnqueueMarkerWithWaitList(queue, waits, wait_list, event);
    if (status != CL_SUCCESS || event == nullptr) return status;
    const std::lock_guard lock(commands.mutex);
    commands.failed.insert(*event);
    return driver->clRetainEvent(*event);
}

bool is_doomed(cl_event event) {
    const std::lock_guard lock(commands.mutex);
    return commands.failed.contains(event);
}

cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const std::size_t* offset,
              const std::size_t* global, const std::size_t* local, cl_uint waits, const cl_event* wait_list,
              cl_event* event) {
    if (local != nullptr && std::accumulate(local, local + axes, std::size_t{1}, std::multiplies{}) >
                                std::min(limit("device_group"), limit("kernel_group"))) {
        return CL_INVALID_WORK_GROUP_SIZE;
    }
    if (const std::optional<std::string> how = setting("other_threads"); how && gettid() != getpid()) {
        if (how == "refused") return CL_OUT_OF_RESOURCES;
        std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
    cl_device_id device = nullptr;
    cl_ulong local_memory = 0;
    driver->clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), static_cast<void*>(&device), nullptr);
    driver->clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local_memory, &local_memory,
                                     nullptr);
    if (local_memory > limit("device_local")) return CL_OUT_OF_RESOURCES;

    const std::lock_guard lock(commands.mutex);  // No flush may come between the gate and the command.
    hold(queue);
    std::array<char, 256> name{};
    driver->clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, name.size(), name.data(), nullptr);
    if (setting("fail") == name.data()) return enqueue_failure(queue, waits, wait_list, event);
    return driver->clEnqueueNDRangeKernel(queue, kernel, axes, offset, global, local, waits, wait_list, event);
}

cl_int marker(cl_command_queue queue, cl_uint waits, const cl_event* wait_list, cl_event* event) {
    const std::lock_guard lock(commands.mutex);
    hold(queue);
    return driver->clEnqueueMarkerWithWaitList(queue, waits, wait_list, event);
}

template <auto Function, class Pointer>
cl_int transfer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, std::size_t offset, std::size_t bytes,
                Pointer host, cl_uint waits, const cl_event* wait_list, cl_event* event) {
    blocks == CL_TRUE ? submit(queue) : hold(queue);
    if (setting("fail") != (std::is_same_v<Pointer, void*> ? "read" : "write")) {
        return (driver->*Function)(queue, buffer, blocks, offset, bytes, host, waits, wait_list, event);
    }
    const cl_int status = enqueue_failure(queue, waits, wait_list, event);
    return status == CL_SUCCESS && blocks == CL_TRUE ? driver->clFinish(queue) : status;
}

template <auto Function, class... Arguments>
auto flushing(cl_command_queue queue, Arguments... arguments) {
    submit(queue);
    return (driver->*Function)(queue, arguments...);
}

cl_int wait_for_events(cl_uint count, const cl_event* events) {
    if (events == nullptr) return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; ++i) {
        cl_command_queue queue = nullptr;
        driver->clGetEventInfo(events[i], CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), static_cast<void*>(&queue),
                               nullptr);
        submit(queue);
    }
    const cl_int status = driver->clWaitForEvents(count, events);
    return std::any_of(events, events + count, is_doomed) ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : status;
}

cl_int event_info(cl_event event, cl_event_info name, std::size_t size, void* value, std::size_t* size_out) {
    const cl_int status = driver->clGetEventInfo(event, name, size, value, size_out);
    if (status != CL_SUCCESS || name != CL_EVENT_COMMAND_EXECUTION_STATUS || value == nullptr) return status;
    cl_int& state = *static_cast<cl_int*>(value);
    if (state == CL_COMPLETE && is_doomed(event)) state = CL_OUT_OF_RESOURCES;
    return status;
}

}  // namespace

void override_commands(cl_icd_dispatch& layer) {
    layer.clEnqueueNDRangeKernel = launch;
    layer.clEnqueueMarkerWithWaitList = marker;
    layer.clEnqueueReadBuffer = transfer<&cl_icd_dispatch::clEnqueueReadBuffer>;
    layer.clEnqueueWriteBuffer = transfer<&cl_icd_dispatch::clEnqueueWriteBuffer>;
    layer.clEnqueueMapBuffer = flushing<&cl_icd_dispatch::clEnqueueMapBuffer>;
    layer.clFlush = flushing<&cl_icd_dispatch::clFlush>;
    layer.clFinish = flushing<&cl_icd_dispatch::clFinish>;
    layer.clReleaseCommandQueue = flushing<&cl_icd_dispatch::clReleaseCommandQueue>;
    layer.clWaitForEvents = wait_for_events;
    layer.clGetEventInfo = event_info;
}

}  // namespace lockstep::quirks
