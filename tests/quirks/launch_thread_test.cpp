// Launches that a thread makes later, as on NVIDIA's driver. Here that thread is far behind, or the driver refuses it.
#include <CL/cl.h>
#include <doctest/doctest.h>

#include <chrono>

#include "backend/os/parallel.hpp"
#include "lockstep/lockstep.hpp"
#include "lockstep/opencl.hpp"
#include "ocl/launch_thread.hpp"
#include "tests/failure.hpp"
#include "tests/scratch.hpp"
#include "tests/skips.hpp"

namespace {

using namespace lockstep;

/// Each launch folds a number into a hash, which so depends on all of them and on their order.
struct Hashes {
    explicit Hashes(const std::string& how = "slow") : quirks("LOCKSTEP_QUIRKS", "nvidia,other_threads=" + how) {
        ocl::LaunchThread::longest_gap = std::chrono::hours(1);
        handle.write(buffer, &expected, sizeof expected);
    }

    void fold(std::uint32_t count) {
        for (std::uint32_t number = 0; number < count; ++number) {
            handle.launch(kernel, {}, {writes(buffer), number});
            expected = expected * 31 + number;
        }
    }

    std::uint32_t found() {
        std::uint32_t value = 0;
        handle.read(buffer, &value, sizeof value);
        return value;
    }

    const Code code{.name = "fold.cl", .bytes = "kernel void fold(global uint* p, uint n) { *p = *p * 31 + n; }"};
    test::Variable quirks;
    Handle handle{"ocl:0"};
    Kernel kernel = handle.load(code, "fold");
    Buffer buffer = handle.allocate(sizeof(std::uint32_t));
    std::uint32_t expected = 1;
};

}  // namespace

TEST_CASE_FIXTURE(Hashes, "a burst of launches keeps its order and arguments, among transfers and events") {
    for (const std::uint32_t count : {3, 2000, 50}) {
        fold(count);
        CHECK(found() == expected);
        fold(count);
        handle.write(buffer, &(expected = count), sizeof expected);
        fold(count);
        handle.record_event().wait();
    }
    CHECK(found() == expected);
}

TEST_CASE_FIXTURE(Hashes, "a kernel and a buffer may go while their launches are yet to be made") {
    fold(200);
    kernel = handle.load(code, "fold");
    Buffer other = handle.allocate(1 << 20);
    for (std::uint32_t number = 0; number < 200; ++number) handle.launch(kernel, {}, {writes(other), number});
    other = {};
    handle.release_cached_memory();
    fold(200);
    CHECK(found() == expected);
}

TEST_CASE_FIXTURE(Hashes, "the caller's own commands on the handle's queue follow every launch") {
    cl_mem memory = opencl::location_of(buffer).memory;
    fold(200);
    cl_command_queue queue = opencl::queue_of(handle);
    for (int round = 0; round < 2; ++round, fold(200)) {
        std::uint32_t value = 0;
        REQUIRE(clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, sizeof value, &value, 0, nullptr, nullptr) ==
                CL_SUCCESS);
        CHECK(value == expected);
    }
}

TEST_CASE("a launch that the driver refuses after its call has returned is an error at the next wait") {
    if (test::skips_unless(os::core_count() > 1, "a second core")) return;
    Hashes hashes("refused");
    const std::string failure = failure_of(ErrorKind::device_error, [&] {
        hashes.fold(20);
        hashes.found();
    });
    CHECK(failure.find("a command has failed") != std::string::npos);
    CHECK(
        failure_of(ErrorKind::device_error, [&] { hashes.found(); }).starts_with("reading from ocl:0: a command has"));
}
