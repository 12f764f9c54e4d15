#pragma once

#include <doctest/doctest.h>

#include <string>
#include <string_view>
#include <vector>

#include "backend/signature.hpp"
#include "tests/skips.hpp"

namespace lockstep::test {

// These skip a test case if it lacks one of the backend's compiler programs or a tool.
Requirement needs_compiler(std::string_view file);
Requirement needs_program(const char* path);

/// One target for each platform whose hiprtc is here. Each other one is a skip.
std::vector<std::string> hiprtc_targets();

/// What a compiler makes of `source`.
std::string output_of(std::vector<std::string> compiler, std::string_view source);

const backend::Signature& kernel_named(std::string_view name, const std::vector<backend::Signature>& kernels);

/// Its parameters, much as OpenCL C would declare them.
std::string declaration_of(const backend::Signature& kernel);

}  // namespace lockstep::test
