#include "ocl/flusher.hpp"

#include <cstdlib>
#include <system_error>

namespace lockstep::ocl {
namespace {

// For handles that are never destroyed. The driver's own exit handlers were registered earlier, and so run later.
std::atomic<bool> process_is_exiting = false;

}  // namespace

Flusher::~Flusher() {
    if (!thread_.joinable()) return;
    const bool was_due = state_.exchange(State::stopping) == State::due;
    state_.notify_one();
    thread_.join();
    if (was_due) flush();
}

void Flusher::schedule() {
    if (state_ == State::due) return;
    if (Clock::now() >= next_flush_.load() || !start_thread()) return flush();
    state_ = State::due;
    state_.notify_one();
}

void Flusher::reset() {
    next_flush_ = Clock::time_point{};
    state_ = State::idle;
}

bool Flusher::start_thread() {
    if (thread_.joinable()) return true;
    [[maybe_unused]] static const int registered = std::atexit([] { process_is_exiting = true; });
    try {
        thread_ = std::thread(&Flusher::run, this);
    } catch (const std::system_error&) {
        return false;
    }
    return true;
}

void Flusher::run() {
    while (state_ != State::stopping) {
        state_.wait(State::idle);
        std::this_thread::sleep_until(next_flush_.load());
        // Idle first: a command that finds the flush still due must be part of it.
        State expected = State::due;
        if (state_.compare_exchange_strong(expected, State::idle) && !process_is_exiting) flush();
    }
}

void Flusher::flush() {
    next_flush_ = Clock::now() + period;
    clFlush(queue_);  // What goes wrong here does so again at the next wait.
}

}  // namespace lockstep::ocl
