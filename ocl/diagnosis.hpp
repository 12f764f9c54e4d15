#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

// Why a driver gives no device, and the cure. The loader drops such a driver without a word. `root` holds sys/ and
// dev/.
namespace lockstep::ocl {

/// One for each registered driver that does not load or has no platform, or one that says that none is registered.
std::vector<std::string> notes_on_registered_drivers(bool loader_has_platforms,
                                                     const std::filesystem::path& root = "/");

std::string note_on_empty_platform(std::string_view platform, const std::filesystem::path& root = "/");

}  // namespace lockstep::ocl
