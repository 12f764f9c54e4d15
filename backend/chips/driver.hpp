#pragma once

#include "backend/device_info.hpp"

namespace lockstep::backend::chips {

/// How a device's OpenCL driver runs commands. The defaults are safe on any driver.
struct Driver {
    /// Whether clFinish and blocking transfers return the fault of any earlier command, so that none needs an event.
    bool reports_faults = false;
    /// Whether a command starts with no flush, which would then only cost host time.
    bool starts_unflushed = false;
    /// Whether a buffer may stay allocated for as long as it is a kernel's argument.
    bool arguments_pin_buffers = true;
    /// The same for as long as the event of a command on it lives.
    bool events_pin_buffers = false;
    /// Whether clFinish returns at once if nothing was enqueued since the last clFlush.
    bool finish_skips_flushed_work = false;
    /// Whether the process crashes or hangs once a command on an out-of-order queue fails with an event it waits for.
    bool crashes_on_failed_waits = false;
    /// Whether its threads hang when a running command holds the last reference to an out-of-order queue.
    bool hangs_on_released_queues = false;
    /// Whether one thread copies ordinary host memory, far more slowly than the bus could.
    bool needs_staging = false;
    /// Whether a launch keeps the calling thread for longer than Lockstep takes to prepare one. A launch thread then
    /// makes them, for which the driver must report faults, start unflushed, and not pin arguments.
    bool launches_slowly = false;
    /// Whether a process compiles one kernel at a time, whatever its threads, and processes share a cache on disk.
    bool compiles_serially = false;
    /// Whether its kernels run on the host's own processor, and may hold assembly for that.
    bool takes_host_assembly = false;
};

Driver driver_of(const DeviceInfo& device);

/// Whether it is the GPU of an AMD processor, which Mesa reports as having memory of its own.
bool is_amd_apu(const DeviceInfo& device);

}  // namespace lockstep::backend::chips
