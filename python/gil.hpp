#pragma once

#include <Python.h>

#include <memory>

#include <lockstep/handle.hpp>

// Calls without the GIL, which a daemon thread may still be in when Python exits.
namespace lockstep::python {

/// Releases the GIL for one call. If Python has begun to exit by the end of it, the thread sleeps for good.
class ReleasedGil {
public:
    ReleasedGil();
    ReleasedGil(const ReleasedGil&) = delete;
    ReleasedGil& operator=(const ReleasedGil&) = delete;
    ~ReleasedGil();

private:
    PyThreadState* state_;
};

/// Has the process wait for those calls as it exits, before the drivers are destroyed under them. Call it once.
void wait_for_calls_at_exit();

/// The same for the work on the handle's queue, if a stopped thread keeps the handle alive. Needs the GIL.
void finish_at_exit(const std::shared_ptr<Handle>& handle);

}  // namespace lockstep::python
