#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "backend/chips/profile.hpp"

namespace lockstep::backend::chips {

inline constexpr double no_watchdog = std::numeric_limits<double>::infinity();

/// What a device is known by.
struct Identity {
    const DeviceInfo& device;
    std::string name;  ///< In lower case.
    Compiler compiler;

    /// Whether the name contains one of these words, which are separated by spaces.
    [[nodiscard]] bool mentions(std::string_view words) const;
};

// Each is empty for a device that is not its maker's.
std::optional<Profile> nvidia_profile(const Identity& identity);
std::optional<Profile> amd_profile(const Identity& identity);
std::optional<Profile> intel_profile(const Identity& identity);
std::optional<Profile> arm_profile(const Identity& identity);

/// From the most sums to the fewest.
std::span<const RatedTile> nvidia_tiles();
/// For a work-item of 64 registers.
std::span<const RatedTile> small_tiles();
/// For one of 128.
std::span<const RatedTile> medium_tiles();

}  // namespace lockstep::backend::chips
