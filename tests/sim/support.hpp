#pragma once

#include <cstring>
#include <map>
#include <string>

#include "sim/device.hpp"
#include "tests/hip/support.hpp"

namespace lockstep::test {

/// A code object for gfx803, by the clang that Debian's device libraries were made for.
std::string compile_opencl(std::string_view source, int version = 4,
                           const std::map<std::string, std::string>& defines = {},
                           const std::vector<std::string>& options = {});
Requirement needs_opencl_compiler();

sim::Address upload(sim::Device& device, std::span<const std::byte> bytes);

/// Puts a value where the kernel expects its argument number `index`.
void set_argument(sim::Dispatch& dispatch, const sim::Kernel& kernel, std::size_t index, const backend::Scalar& value);

}  // namespace lockstep::test
