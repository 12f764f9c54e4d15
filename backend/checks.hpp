#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "backend/handle.hpp"
#include "backend/plan.hpp"
#include "backend/signature.hpp"

// The strict checks. Each throws ErrorKind::abi_mismatch with the kernel, the index, the expected and the given.
namespace lockstep::backend {

/// Which argument a message is about. With no kernel, it is about the caller's operand of that name.
struct Site {
    std::string_view kernel;
    std::size_t index = 0;
    std::string_view name;
};

[[noreturn]] void mismatch(const Site& site, const std::string& expected, const std::string& given);
[[noreturn]] void mismatch(const Signature& kernel, const std::string& expected, const std::string& given);

/// All that can be known before the call's buffers are.
void check_launch(const Launch& launch, const Signature& signature, const DeviceInfo& device);

void check_local_memory(const Signature& signature, std::span<const Argument> arguments, const DeviceInfo& device);
void check_index(const Signature& signature, std::size_t index);
void check_buffer(const Site& site, const BufferUse& use, const Range& given, std::size_t alignment,
                  const Handle& handle);

struct LocalMemoryUse {
    std::size_t needed, available;
};
/// Of a launch with these arguments, whose kernel declares so many bytes itself.
LocalMemoryUse local_memory_of(std::size_t declared, std::span<const Argument> arguments, const DeviceInfo& device);

}  // namespace lockstep::backend
