#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "lockstep/export.hpp"
#include "lockstep/tensor.hpp"

namespace lockstep {

enum class DeviceKind { cpu, gpu, other };

struct Device {
    std::string id;  ///< What Handle takes: "ocl:0", "hip:0", ...
    std::string name;
    std::string driver;
    DeviceKind kind = DeviceKind::other;
    int compute_units = 0;
    std::size_t memory = 0;  ///< Bytes.
    /// The types whose subnormal numbers the chip or its driver may turn into 0.
    std::vector<DataType> flushes_subnormals{};
};

struct DeviceList {
    std::vector<Device> devices;
    std::vector<std::string> notes;  ///< Why a backend or a driver is absent, and the cure where one is known.
};

/// Every device of every backend. A broken driver gives a note, not an exception.
LOCKSTEP_API DeviceList find_devices();

}  // namespace lockstep
