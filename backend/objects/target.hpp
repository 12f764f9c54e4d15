#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "backend/objects/elf.hpp"

namespace lockstep::backend::objects {

/// Empty if code for `target` cannot run on a DeviceInfo::architecture. Otherwise, the higher the closer the fit.
std::optional<int> fit(std::string_view target, std::string_view architecture);

/// Whether two target ids differ at most in the order of their features.
bool same_target(std::string_view a, std::string_view b);

/// The target id in the header of a code object of this version. A processor that is later than we know takes its name
/// from the target id `claimed`, and with none the result is empty.
std::string amdgpu_target(const Elf& elf, int version, std::string_view claimed = {});

}  // namespace lockstep::backend::objects
