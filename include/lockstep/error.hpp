#pragma once

#include <stdexcept>
#include <string>

#include "lockstep/export.hpp"

namespace lockstep {

enum class ErrorKind {
    invalid,       ///< The problem or an argument makes no sense on any device.
    unsupported,   ///< It is valid, but this device or the forced solver cannot run it.
    abi_mismatch,  ///< The arguments or buffers are not what a kernel declares. Nothing was enqueued.
    device_error,  ///< The driver refused or the device faulted.
};

/// Every exception that Lockstep throws is one of these.
class LOCKSTEP_API Error : public std::runtime_error {
public:
    Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
    [[nodiscard]] ErrorKind kind() const noexcept { return kind_; }

private:
    ErrorKind kind_;
};

/// The Error for a device that lacks the memory. Its kind is `unsupported`, and the handle stays usable.
class LOCKSTEP_API OutOfMemory : public Error {
public:
    explicit OutOfMemory(const std::string& message) : Error(ErrorKind::unsupported, message) {}
};

}  // namespace lockstep
