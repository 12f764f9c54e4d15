// An OpenCL layer that makes any driver misbehave as real ones do. OPENCL_LAYERS names it, and LOCKSTEP_QUIRKS lists
// the quirks, with commas between them. It is read at each call, so a test may change it.
//
//   gpu                 The device calls itself a GPU.
//   device_group=N      The device takes groups of at most N work-items.
//   device_local=BYTES  The device has this much local memory.
//   kernel_group=N      Each kernel takes groups of at most N work-items, whatever the device says (Mali).
//   double_local        A kernel's local memory is reported as twice what it is (Mesa 22).
//   pin                 A buffer lives as long as it is a kernel's argument (Mesa 22).
//   lazy                Nothing starts before a flush (Mesa).
//   fail=NAME           Launches of that kernel, or with `read` or `write` those transfers, do nothing, and only their
//                       own events say so: clFinish and later commands succeed (Mesa 22).
//   nvidia              The platform has the name of NVIDIA's.
//   other_threads=HOW   A launch from any thread but the process's first is `slow`, or is `refused`.
//
// A launch beyond a limit is refused.
#pragma once

#include <CL/cl_icd.h>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace lockstep::quirks {

/// The next layer, or the driver.
inline const cl_icd_dispatch* driver = nullptr;

/// What follows `name=`, which is empty for a bare name. Nothing if the quirk is off.
std::optional<std::string> setting(std::string_view name);
/// SIZE_MAX if the quirk is off.
std::size_t limit(std::string_view name);

// Each puts its functions in the layer's table.
void override_descriptions(cl_icd_dispatch& layer);
void override_arguments(cl_icd_dispatch& layer);
void override_commands(cl_icd_dispatch& layer);

}  // namespace lockstep::quirks
