#pragma once

#include <boost/compute/device.hpp>
#include <vector>

#include "backend/backend.hpp"

namespace lockstep::ocl {

struct Survey {
    backend::Discovery discovery;
    std::vector<boost::compute::device> devices;  ///< Those of `discovery`, in the same order.
    bool has_platforms = false;
    std::vector<std::string> empty_platforms;  ///< By name.
};

Survey survey();

/// Of a caller's device. A sub-device has the id of its root, and its own limits.
backend::DeviceInfo info_of(const boost::compute::device& device);

}  // namespace lockstep::ocl
