// Failures, flushes and frees on a driver that hides, defers and pins.
#include <doctest/doctest.h>

#include <atomic>
#include <boost/compute/command_queue.hpp>
#include <boost/compute/user_event.hpp>
#include <chrono>
#include <thread>

#include "lockstep/lockstep.hpp"
#include "lockstep/opencl.hpp"
#include "ocl/staging.hpp"
#include "tests/failure.hpp"
#include "tests/scratch.hpp"

namespace {

using namespace lockstep;
namespace compute = boost::compute;
using test::Variable;

const Code counters{.name = "counters.cl", .bytes = R"(
    kernel void count(global int* p) { ++*p; }
    kernel void doomed(global int* p) { ++*p; })"};

/// The deadline only keeps a broken library from hanging the test.
template <class Condition>
bool comes_true(Condition condition) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
    while (!condition()) {
        if (std::chrono::steady_clock::now() > deadline) return false;
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return true;
}

Handle handle_on_each_kind_of_queue() {
    Handle handle("ocl:0");
    const compute::command_queue own(opencl::queue_of(handle));
    const auto borrow = [&](cl_command_queue_properties wanted) {
        const auto offered = own.get_device().get_info<cl_command_queue_properties>(CL_DEVICE_QUEUE_PROPERTIES);
        handle = opencl::handle_on(compute::command_queue(own.get_context(), own.get_device(), wanted & offered));
    };
    SUBCASE("the handle's own queue") {}
    SUBCASE("the caller's queue") { borrow(0); }
    SUBCASE("the caller's queue, out of order where the driver can") { borrow(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE); }
    return handle;
}

struct Counter {
    Handle handle = handle_on_each_kind_of_queue();
    compute::command_queue queue{opencl::queue_of(handle)};
    Kernel count = handle.load(counters, "count"), doomed = handle.load(counters, "doomed");
    Buffer buffer = handle.allocate(sizeof(int));
    int value = 0;

    Counter() { handle.write(buffer, &value, sizeof value); }

    void launch(const Kernel& kernel, int times = 1) {
        for (int i = 0; i < times; ++i) handle.launch(kernel, {}, {writes(buffer)});
    }
    std::string failure_of_finish() {
        return failure_of(ErrorKind::device_error, [&] { handle.finish(); });
    }
    std::string failure_of_read() {
        return failure_of(ErrorKind::device_error, [&] { handle.read(buffer, &value, sizeof value); });
    }
};

/// Says when the driver has really freed a buffer.
class Watch {
public:
    explicit Watch(const Buffer& buffer) {
        const auto note = [](cl_mem /*memory*/, void* flag) {
            *std::unique_ptr<Flag>(static_cast<Flag*>(flag))->get() = true;
        };
        REQUIRE(clSetMemObjectDestructorCallback(opencl::location_of(buffer).memory, note, new Flag(is_freed_)) == 0);
    }
    [[nodiscard]] bool is_freed() const { return *is_freed_; }

private:
    using Flag = std::shared_ptr<std::atomic<bool>>;
    Flag is_freed_ = std::make_shared<std::atomic<bool>>(false);
};

}  // namespace

TEST_CASE_FIXTURE(Counter,
                  "a failed launch is an error at finish and at each later call, though only its event tells") {
    const Variable quirks("LOCKSTEP_QUIRKS", "fail=doomed");
    launch(count);
    CHECK(failure_of_finish() == "no error");
    launch(doomed);
    failure_of(ErrorKind::device_error, [&] { launch(count); });  // This may meet it already.
    CHECK(failure_of_finish().starts_with("waiting for ocl:0: a command has failed, or the device was reset: Out of"));
    CHECK(failure_of_finish().starts_with("waiting for ocl:0: a command has failed"));
    CHECK(failure_of_read().starts_with("reading from ocl:0: a command has failed"));
    CHECK(failure_of(ErrorKind::device_error, [&] { launch(count); }).starts_with("launching kernel count: a command"));
}

TEST_CASE_FIXTURE(Counter, "a failed launch is an error at read, however many commands have passed since") {
    const Variable quirks("LOCKSTEP_QUIRKS", "fail=doomed");
    launch(doomed);
    clFinish(queue);
    CHECK(failure_of(ErrorKind::device_error, [&] { launch(count, 200); }) != "no error");
    CHECK(failure_of_read().starts_with("reading from ocl:0: a command has failed"));
}

TEST_CASE_FIXTURE(Counter, "a read finds the failure of the launch before it") {
    const Variable quirks("LOCKSTEP_QUIRKS", "fail=doomed");
    launch(doomed);
    CHECK(failure_of_read().starts_with("reading from ocl:0: a command has failed"));
}

TEST_CASE_FIXTURE(Counter, "an event finds the failure of a launch before it") {
    const Variable quirks("LOCKSTEP_QUIRKS", "fail=doomed");
    launch(doomed);
    CHECK(failure_of(ErrorKind::device_error, [&] {
              handle.read_async(buffer, &value, 4).wait();
          }).find("a command has failed") != std::string::npos);
}

TEST_CASE_FIXTURE(Counter, "an event finds the failure of its transfer") {
    const Variable quirks("LOCKSTEP_QUIRKS", "fail=read");
    CHECK(failure_of(ErrorKind::device_error, [&] {
              handle.read_async(buffer, &value, 4).wait();
          }).find("a command has failed") != std::string::npos);
}

TEST_CASE_FIXTURE(Counter, "transfers and pinned memory wait for nothing, and an event only for what is before it") {
    compute::user_event gate(queue.get_context());
    const Event before = handle.record_event();
    opencl::wait_for(handle, {&gate.get(), 1});
    const HostBuffer pinned = handle.allocate_pinned(4);
    *static_cast<int*>(pinned.data()) = 5;
    handle.write_async(buffer, pinned.data(), 4);
    launch(count);
    const Event after = handle.read_async(buffer, &value, 4);
    before.wait();
    CHECK_FALSE(after.is_done());
    gate.set_status(CL_COMPLETE);
    CHECK(comes_true([&] { return after.is_done(); }));
    CHECK(value == 6);
}

TEST_CASE_FIXTURE(Counter, "work on the queue that a handle moves to waits for the work that it has left behind") {
    compute::user_event gate(queue.get_context());
    opencl::wait_for(handle, {&gate.get(), 1});
    launch(count);
    opencl::set_queue(handle, compute::command_queue(queue.get_context(), queue.get_device()));
    const Event read = handle.read_async(buffer, &value, 4);
    std::this_thread::sleep_for(std::chrono::milliseconds(50));  // Time to go wrong.
    gate.set_status(CL_COMPLETE);
    read.wait();
    CHECK(value == 1);

    const auto refusal = [&](cl_command_queue to) {
        return failure_of(ErrorKind::invalid, [&] { opencl::set_queue(handle, to); });
    };
    CHECK(refusal(nullptr) == "the cl_command_queue is null");
    CHECK(refusal(opencl::queue_of(Handle("ocl:0"))).starts_with("the cl_command_queue belongs to another context"));
}

TEST_CASE_FIXTURE(Counter, "a read that fails is an error, staged or not") {
    const Variable quirks("LOCKSTEP_QUIRKS", "fail=read");
    const compute::command_queue in_order(queue.get_context(), queue.get_device());
    CHECK(ocl::Staging::on(in_order, 2)->read(opencl::location_of(buffer).memory, 0, &value, 4) == CL_OUT_OF_RESOURCES);
    CHECK(failure_of_read().starts_with("reading from ocl:0: a command has failed"));
}

TEST_CASE_FIXTURE(Counter, "a write that fails is an error, staged or not") {
    const Variable quirks("LOCKSTEP_QUIRKS", "fail=write");
    const compute::command_queue in_order(queue.get_context(), queue.get_device());
    CHECK(ocl::Staging::on(in_order, 2)->write(opencl::location_of(buffer).memory, 0, &value, 4) ==
          CL_OUT_OF_RESOURCES);
    CHECK(
        failure_of(ErrorKind::device_error, [&] { handle.write(buffer, &value, 4); }).starts_with("writing to ocl:0"));
}

TEST_CASE_FIXTURE(Counter, "work that waits for an event fails with it") {
    compute::user_event awaited(queue.get_context());
    opencl::wait_for(handle, {&awaited.get(), 1});
    launch(count);
    awaited.set_status(CL_OUT_OF_RESOURCES);
    CHECK(failure_of_read().starts_with("reading from ocl:0"));
    CHECK(failure_of_finish().starts_with("waiting for ocl:0"));
}

TEST_CASE_FIXTURE(Counter, "an event that has failed already is an error too") {
    compute::user_event awaited(queue.get_context());
    awaited.set_status(CL_OUT_OF_RESOURCES);
    opencl::wait_for(handle, {&awaited.get(), 1});
    CHECK(failure_of_finish().starts_with("waiting for ocl:0: a command has failed"));
}

TEST_CASE_FIXTURE(Counter, "a lack of memory that only an event tells of is reported once, and the handle goes on") {
    compute::user_event awaited(queue.get_context());
    awaited.set_status(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    opencl::wait_for(handle, {&awaited.get(), 1});
    CHECK(failure_of(ErrorKind::unsupported, [&] { handle.finish(); }).starts_with("out of device memory"));
    launch(count);
    CHECK(failure_of_read() == "no error");
    CHECK(value == 1);
}

TEST_CASE_FIXTURE(Counter, "the device goes on after a queue is released with work on it") {
    const auto offered = queue.get_device().get_info<cl_command_queue_properties>(CL_DEVICE_QUEUE_PROPERTIES);
    const auto new_queue = [&] {
        return compute::command_queue(queue.get_context(), queue.get_device(),
                                      offered & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    };
    for (int round = 1; round <= 4; ++round) {
        {
            Handle brief = opencl::handle_on(new_queue());
            const Kernel kernel = brief.load(counters, "count");
            const Buffer own = brief.allocate(sizeof(int));
            brief.launch(kernel, {}, {writes(own)});
            if (round % 2 == 0) static_cast<void>(brief.allocate_pinned(4));
        }
        launch(count);
        const Event read = handle.read_async(buffer, &value, 4);
        REQUIRE(comes_true([&] { return read.is_done(); }));
        CHECK(value == round);
    }
}

TEST_CASE("work starts, and a polled event completes, with no wait and no flush of the caller's") {
    for (const char* list : {"lazy", "lazy,gpu"}) {  // A GPU's flushes are batched.
        CAPTURE(list);
        const Variable quirks("LOCKSTEP_QUIRKS", list);
        Handle handle("ocl:0");
        const compute::command_queue own(opencl::queue_of(handle));
        compute::command_queue other(own.get_context(), own.get_device());
        const Kernel count = handle.load(counters, "count");
        const Buffer buffer = handle.allocate(4);
        const compute::buffer memory(opencl::location_of(buffer).memory);
        int value = 0, launches = 0;
        handle.write(buffer, &value, 4);
        for (const int burst : {1, 2, 50, 3}) {
            for (int i = 0; i < burst; ++i, ++launches) handle.launch(count, {}, {writes(buffer)});
            REQUIRE(comes_true([&] {
                other.enqueue_read_buffer(memory, 0, 4, &value);
                return value == launches;
            }));
        }
        const compute::event done(opencl::event_of(handle), false);
        CHECK(comes_true([&] { return done.status() == CL_COMPLETE; }));
    }
}

// Mesa 22's clFinish waits only for what it flushes itself.
TEST_CASE_FIXTURE(Counter, "the caller's own clFinish waits for work that the handle has flushed") {
    launch(count, 20);
    const compute::event done(opencl::event_of(handle), false);
    CHECK(clFinish(queue) == CL_SUCCESS);
    CHECK(done.status() == CL_COMPLETE);
}

TEST_CASE("a freed buffer is freed, though a remembered plan or the caller's kernel had it as an argument") {
    const Variable quirks("LOCKSTEP_QUIRKS", "pin");
    Counter counter;
    Handle& handle = counter.handle;
    Buffer buffer = handle.allocate(8192);
    const Watch watch(buffer);
    handle.fill({{DataType::f32, {2048}}, 0}, buffer);
    handle.launch(counter.count, {}, {writes(buffer)});
    handle.launch(counter.doomed, {}, {writes(buffer.slice(4096))});
    const Kernel refused = handle.load(counters, "count");
    {
        const Variable lower("LOCKSTEP_QUIRKS", "pin,kernel_group=1");
        CHECK(failure_of(ErrorKind::device_error, [&] {
                  handle.launch(refused, {{1}, {2}}, {writes(buffer)});
              }).starts_with("launching kernel count"));
    }
    handle.finish();
    CHECK_FALSE(watch.is_freed());
    buffer = {};
    CHECK(comes_true([&] { return watch.is_freed(); }));
}

// Other drivers may not count a reference to a buffer for each of its sub-buffers.
TEST_CASE_FIXTURE(Counter, "PoCL shows that many sub-buffers are kept while commands may run, and released at a wait") {
    constexpr std::size_t slices = 100, step = 4096;
    const Buffer all = handle.allocate((slices + 1) * step);
    handle.fill({{DataType::i32, {(slices + 1) * step / 4}}, 0}, all);
    handle.finish();
    const compute::buffer native(opencl::location_of(all).memory);
    const auto references = [&] { return native.get_info<cl_uint>(CL_MEM_REFERENCE_COUNT); };
    const cl_uint before = references();

    compute::user_event gate(native.get_context());
    opencl::wait_for(handle, {&gate.get(), 1});
    for (std::size_t i = 1; i <= slices; ++i) handle.launch(count, {}, {writes(all.slice(i * step))});
    const compute::event done(opencl::event_of(handle), false);
    gate.set_status(CL_COMPLETE);
    done.wait();
    CHECK(references() >= slices);
    handle.finish();
    CHECK(comes_true([&] { return references() <= before; }));
}
