// The layer does what it is told, so that a test on it cannot pass for want of the quirk.
#include <doctest/doctest.h>

#include <boost/compute/command_queue.hpp>
#include <boost/compute/program.hpp>
#include <boost/compute/system.hpp>

#include "tests/scratch.hpp"
#include "tests/skips.hpp"

namespace {

namespace compute = boost::compute;
using lockstep::test::Variable;

constexpr const char* source = R"(
    kernel void mark(global int* out) {
        local int shared[2048];
        shared[get_local_id(0)] = 7;
        barrier(CLK_LOCAL_MEM_FENCE);
        *out = shared[*out];
    })";

struct Driver {
    compute::device device = compute::system::devices().at(0);
    compute::context context{device};
    compute::command_queue queue{context, device};
    compute::kernel kernel{compute::program::build_with_source(source, context, "-cl-kernel-arg-info"), "mark"};
    int value = 0;
    compute::buffer buffer{context, sizeof value, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, &value};
    compute::event event;

    cl_int launch(std::size_t items) {
        kernel.set_arg(0, buffer);
        event = {};
        return clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, &items, 0, nullptr, &event.get());
    }
    int result() {
        queue.enqueue_read_buffer(buffer, 0, sizeof value, &value);
        return value;
    }
    [[nodiscard]] std::size_t of_kernel(cl_kernel_work_group_info name) const {
        return kernel.get_work_group_info<std::size_t>(device, name);
    }
    /// PoCL 6 gives 0 for every kernel.
    [[nodiscard]] bool skips_local_memory() const {
        return lockstep::test::skips_unless(of_kernel(CL_KERNEL_LOCAL_MEM_SIZE) != 0,
                                            "a driver that reports a kernel's local memory");
    }
};

}  // namespace

TEST_CASE_FIXTURE(Driver, "the layer lowers a device's limits, and refuses what is beyond them") {
    const Variable quirks("LOCKSTEP_QUIRKS", "gpu,device_group=64,device_local=16384");
    CHECK(device.type() == CL_DEVICE_TYPE_GPU);
    CHECK(device.max_work_group_size() == 64);
    CHECK(device.local_memory_size() == 16384);
    CHECK(launch(128) == CL_INVALID_WORK_GROUP_SIZE);
    CHECK(launch(64) == CL_SUCCESS);
    CHECK(result() == 7);
    if (skips_local_memory()) return;
    const Variable less("LOCKSTEP_QUIRKS", "device_local=4096");
    CHECK(launch(64) == CL_OUT_OF_RESOURCES);
}

TEST_CASE_FIXTURE(Driver, "the layer changes what a kernel reports") {
    const std::size_t local_memory = of_kernel(CL_KERNEL_LOCAL_MEM_SIZE);
    const Variable quirks("LOCKSTEP_QUIRKS", "kernel_group=64,double_local");
    CHECK(of_kernel(CL_KERNEL_WORK_GROUP_SIZE) == 64);
    CHECK(device.max_work_group_size() > 64);
    CHECK(launch(128) == CL_INVALID_WORK_GROUP_SIZE);
    if (skips_local_memory()) return;
    CHECK(local_memory >= 8192);
    CHECK(of_kernel(CL_KERNEL_LOCAL_MEM_SIZE) == 2 * local_memory);
}

TEST_CASE_FIXTURE(Driver, "the layer tells only its event of a failed command") {
    const Variable quirks("LOCKSTEP_QUIRKS", "fail=mark");
    CHECK(launch(64) == CL_SUCCESS);
    CHECK(clFinish(queue) == CL_SUCCESS);
    CHECK(result() == 0);
    CHECK(event.status() == CL_OUT_OF_RESOURCES);
}

TEST_CASE_FIXTURE(Driver, "the layer starts nothing before a flush") {
    const Variable quirks("LOCKSTEP_QUIRKS", "lazy");
    CHECK(launch(64) == CL_SUCCESS);
    compute::command_queue(context, device).enqueue_read_buffer(buffer, 0, sizeof value, &value);
    CHECK(value == 0);
    CHECK(event.status() > CL_RUNNING);
    CHECK(result() == 7);
}

TEST_CASE_FIXTURE(Driver, "the layer keeps a kernel's arguments alive") {
    const Variable quirks("LOCKSTEP_QUIRKS", "pin");
    kernel.set_arg(0, buffer);
    CHECK(buffer.get_info<cl_uint>(CL_MEM_REFERENCE_COUNT) > 1);
    kernel = {};
    CHECK(buffer.get_info<cl_uint>(CL_MEM_REFERENCE_COUNT) == 1);
}
