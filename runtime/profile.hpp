#pragma once

#include <string>

#include "backend/handle.hpp"

// LOCKSTEP_PROFILE: when the process exits, a table of device time by kernel, and a file of Chrome's trace events.
namespace lockstep::runtime {

/// For a new handle. The first one names the file. Throws ErrorKind::invalid if that cannot be written.
backend::Timeline& add_to_profile(backend::Handle& handle, const std::string& file);

}  // namespace lockstep::runtime
