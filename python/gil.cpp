#include "gil.hpp"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <vector>

#include <lockstep/error.hpp>

namespace lockstep::python {
namespace {

std::atomic<int> running_calls = 0;
std::vector<std::weak_ptr<Handle>> handles;

// No thread gets the GIL any more, so no call starts.
void wait_for_calls() {
    while (const int count = running_calls.load()) running_calls.wait(count);
    for (const std::weak_ptr<Handle>& kept : handles) {
        try {
            if (const std::shared_ptr<Handle> handle = kept.lock()) handle->finish();
        } catch (const Error&) {  // NOLINT(bugprone-empty-catch): nobody is left to use the results.
        }
    }
}

// A forked child has none of its parent's threads.
void forget_calls() {
    running_calls = 0;
    handles.clear();
}

}  // namespace

ReleasedGil::ReleasedGil() : state_((++running_calls, PyEval_SaveThread())) {}

ReleasedGil::~ReleasedGil() {
    if (--running_calls == 0) running_calls.notify_all();
    try {
        PyEval_RestoreThread(state_);
    } catch (...) {
        // Before 3.14, an exiting Python ends the thread by unwinding its stack, which aborts in a destructor.
        while (true) pause();
    }
}

void wait_for_calls_at_exit() {
    if (pthread_atfork(nullptr, nullptr, forget_calls) != 0 || Py_AtExit(wait_for_calls) != 0) {
        throw Error(ErrorKind::unsupported, "there is no room for Lockstep's exit handler");
    }
}

void finish_at_exit(const std::shared_ptr<Handle>& handle) { handles.emplace_back(handle); }

}  // namespace lockstep::python
