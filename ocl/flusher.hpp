#pragma once

#include <CL/cl.h>

#include <atomic>
#include <chrono>
#include <thread>

namespace lockstep::ocl {

/// Flushes a queue soon after each command, since a driver need not start any before that. A flush is a submission to
/// the GPU, which Mesa waits for before the next. So the first command is flushed at once, and those that follow it
/// closely are flushed together, by a thread that starts when it is first needed.
class Flusher {
public:
    /// The longest that a command waits, and the shortest time between two flushes.
    static constexpr std::chrono::microseconds period{250};

    /// The queue must outlive it.
    explicit Flusher(cl_command_queue queue) : queue_(queue) {}
    Flusher(const Flusher&) = delete;
    Flusher& operator=(const Flusher&) = delete;
    ~Flusher();

    /// For after each command, from one thread at a time.
    void schedule();
    /// For when the queue has run dry: the next command is a first one again.
    void reset();

private:
    using Clock = std::chrono::steady_clock;
    enum class State { idle, due, stopping };

    bool start_thread();
    void run();
    void flush();

    cl_command_queue queue_;
    std::atomic<State> state_ = State::idle;
    std::atomic<Clock::time_point> next_flush_{};
    std::thread thread_;
};

}  // namespace lockstep::ocl
