#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>
#include <vector>

#include "ocl/pending_arguments.hpp"

namespace lockstep::ocl {

/// The sizes of a launch, as clEnqueueNDRangeKernel takes them.
struct NDRange {
    std::array<std::size_t, 3> global{}, local{};
};

/// Makes a queue's launches on a thread of its own, so that the caller prepares the next while the driver is busy with
/// the last. The thread works only through a burst of launches, since waking it takes longer than making one.
class LaunchThread {
public:
    /// So many launches in a row, with less than `longest_gap` between them, are a burst.
    static constexpr int least_burst = 8;
    static inline std::chrono::microseconds longest_gap{300};  ///< Tests lengthen it, for slow machines.
    /// How long the thread looks for more before it sleeps. That outlasts what a framework does between two steps.
    static constexpr std::chrono::microseconds idle_time{1000};

    /// The queue must outlive the launches.
    explicit LaunchThread(cl_command_queue queue) : queue_(queue) {}
    LaunchThread(const LaunchThread&) = delete;
    LaunchThread& operator=(const LaunchThread&) = delete;
    ~LaunchThread();

    /// Whether the next launch is part of a burst. This and `add` are for one thread at a time.
    [[nodiscard]] bool is_in_burst();
    /// Takes the arguments. The kernel and its buffers must live until `drain` has returned.
    void add(cl_kernel kernel, PendingArguments& arguments, const NDRange& range);
    /// For when the caller has waited for the device.
    void end_burst() { burst_ = 0; }

    /// Waits until the driver has every launch that was added. Any thread may call it.
    void drain() const noexcept;
    [[nodiscard]] bool has_failed() const { return failure_ != CL_SUCCESS; }
    /// The status of the first launch that has failed since the last call.
    [[nodiscard]] cl_int take_failure();

private:
    using Clock = std::chrono::steady_clock;
    struct Launch {
        cl_kernel kernel = nullptr;
        PendingArguments arguments;
        NDRange range;
    };

    // Launches are counted in twos, and the lowest bit of `added_` says that the thread sleeps.
    static constexpr std::uint32_t asleep = 1, step = 2, capacity = 512;

    bool start();
    void run();
    /// Returns once there is a launch after those that are `made`.
    void await_launch(std::uint32_t made);

    cl_command_queue queue_;
    std::vector<Launch> ring_;
    std::thread thread_;
    int burst_ = 0;
    Clock::time_point last_launch_;
    alignas(64) std::atomic<std::uint32_t> added_ = asleep;
    alignas(64) std::atomic<std::uint32_t> made_ = 0;
    alignas(64) std::atomic<cl_int> failure_ = CL_SUCCESS;
};

}  // namespace lockstep::ocl
