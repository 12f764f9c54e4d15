#pragma once

#include <span>
#include <vector>

#include "solvers/contraction/contraction.hpp"

namespace lockstep::solvers::tiled {

using backend::chips::RatedTile;
using backend::chips::Tile;

/// A device that cannot run this one can run none.
inline constexpr Tile smallest_tile{32, 32, 8, 4, 4};

/// The elements in one load or store. The kernel takes a short last vector along the depth only.
int vector_width(const View& view, Along along);

/// What a work-item is allowed, in 32-bit registers.
int registers_of(const Tile& tile, DataType real, const Profile& profile);

/// Of a slice of this depth. A step is a tile.
Effort effort_of(const Tile& tile, std::int64_t depth);

/// Why the kernel cannot be built with this tile, or run on this device.
Objection tile_refusal(const Tile& tile, DataType real, const DeviceInfo& device);

/// Why no tile suits the part.
Objection emptiness(const Contraction& part);

struct Tiling {
    Tile tile;
    int slices;
};

/// Each tile whole, and in the number of slices that suits it, from the shortest estimated time.
std::vector<Tiling> ranked(std::span<const RatedTile> offered, const Contraction& part, const Profile& profile);

/// The same for those of the chip's tiles that fit the device.
std::vector<Config> ranked_configs(const Contraction& part, const DeviceInfo& device);

Tile tile_of(const Config& config);

}  // namespace lockstep::solvers::tiled
