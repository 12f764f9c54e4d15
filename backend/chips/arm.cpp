#include "backend/chips/makers.hpp"

namespace lockstep::backend::chips {

std::optional<Profile> arm_profile(const Identity& identity) {
    if (!identity.mentions("mali immortalis")) return std::nullopt;
    return Profile{.name = "Mali",
                   .maker = Maker::arm,
                   .cores = identity.device.compute_units,
                   .lanes = 16,
                   .tiles = small_tiles(),
                   .watchdog_cycles = 2.5e8};  // Panfrost ends a job after half a second.
}

}  // namespace lockstep::backend::chips
