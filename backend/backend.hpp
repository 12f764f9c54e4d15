#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/device_info.hpp"
#include "backend/handle.hpp"

namespace lockstep::backend {

/// With what only the choice of the default device needs.
struct FoundDevice : DeviceInfo {
    int megahertz = 0;           ///< 0 if it is unknown.
    bool shares_memory = false;  ///< With the host, as its driver says.
    std::optional<unsigned> pci_bus;
};

struct Discovery {
    std::vector<FoundDevice> devices;  ///< With ids "NAME:0", "NAME:1", ...
    std::vector<std::string> notes;    ///< What is absent or broken, and why.
};

/// A way to reach devices.
struct Backend {
    std::string_view name;
    Discovery (*discover)();  ///< Does not throw for want of a driver.
    Discovery (*diagnose)();  ///< The same with every note, for which it may load drivers that do not work.
    std::unique_ptr<Handle> (*open)(std::size_t index);
};

}  // namespace lockstep::backend
