#include "ocl/launch_thread.hpp"

#include <cstdlib>
#include <system_error>
#include <utility>

#include "backend/os/fork.hpp"

namespace lockstep::ocl {
namespace {

// A handle may never be destroyed, and no thread may be in the driver when its exit handlers run. Those were registered
// before ours, and so run later.
std::atomic<bool> exit_has_begun = false;
std::atomic<int> threads_awake = 0;

void wait_for_threads() {
    exit_has_begun = true;
    while (threads_awake > 0 && !os::has_inherited_drivers()) std::this_thread::yield();
}

}  // namespace

LaunchThread::~LaunchThread() {
    if (!thread_.joinable()) return;
    if (os::has_inherited_drivers()) {
        thread_.detach();
        return;
    }
    PendingArguments none;
    add(nullptr, none, {});
    thread_.join();
}

bool LaunchThread::is_in_burst() {
    if (exit_has_begun) return false;
    if ((added_ & asleep) == 0) return true;
    const Clock::time_point now = Clock::now();
    burst_ = now - std::exchange(last_launch_, now) < longest_gap ? burst_ + 1 : 1;
    return burst_ >= least_burst && start();
}

bool LaunchThread::start() {
    if (thread_.joinable()) return true;
    [[maybe_unused]] static const int registered = std::atexit(wait_for_threads);
    ring_.resize(capacity);
    try {
        thread_ = std::thread(&LaunchThread::run, this);
    } catch (const std::system_error&) {
        return false;
    }
    return true;
}

void LaunchThread::add(cl_kernel kernel, PendingArguments& arguments, const NDRange& range) {
    const std::uint32_t added = added_ & ~asleep;
    while (added - made_ == capacity * step) std::this_thread::yield();
    Launch& launch = ring_[added / step % capacity];
    launch.kernel = kernel;
    launch.range = range;
    launch.arguments.take(arguments);
    if ((added_.exchange(added + step) & asleep) == 0) return;
    ++threads_awake;
    added_.notify_one();
}

void LaunchThread::drain() const noexcept {
    const std::uint32_t added = added_ & ~asleep;
    while (static_cast<std::int32_t>(added - made_) > 0 && !os::has_inherited_drivers()) std::this_thread::yield();
}

cl_int LaunchThread::take_failure() { return has_failed() ? failure_.exchange(CL_SUCCESS) : CL_SUCCESS; }

void LaunchThread::run() {
    added_.wait(asleep);
    for (std::uint32_t made = 0;; made_ = made += step) {
        await_launch(made);
        auto& [kernel, arguments, range] = ring_[made / step % capacity];
        if (kernel == nullptr) break;
        cl_int status = arguments.give_to(kernel);
        if (status == CL_SUCCESS) {
            status = clEnqueueNDRangeKernel(queue_, kernel, 3, nullptr, range.global.data(), range.local.data(), 0,
                                            nullptr, nullptr);
        }
        if (cl_int none = CL_SUCCESS; status != CL_SUCCESS) failure_.compare_exchange_strong(none, status);
    }
    --threads_awake;
}

void LaunchThread::await_launch(std::uint32_t made) {
    if (added_ != made) return;
    const Clock::time_point deadline = Clock::now() + idle_time;
    while (added_ == made && Clock::now() < deadline) std::this_thread::yield();
    if (std::uint32_t added = made; !added_.compare_exchange_strong(added, made | asleep)) return;
    --threads_awake;
    added_.wait(made | asleep);
}

}  // namespace lockstep::ocl
