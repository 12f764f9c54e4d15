#pragma once

#include <vector>

#include "backend/backend.hpp"
#include "hip/api.hpp"
#include "lockstep/hip.hpp"

namespace lockstep::hip {

struct Survey {
    struct Place {
        const Api* api;
        NativeDevice device;
    };
    backend::Discovery discovery;
    std::vector<Place> places;  ///< Of the devices of `discovery`, in the same order.
};

/// The first call loads the platforms' modules, which then stay. A runtime's devices never change.
const Survey& survey();

}  // namespace lockstep::hip
