#pragma once

#include "solvers/tiled/patches.hpp"

namespace lockstep::solvers::tiled::direct {

/// The cost and the launches of one tile for one problem. It refers to its arguments.
class Planner {
public:
    Planner(const Task& task, const Shape& shape, const Tile& tile, const DeviceInfo& device);

    /// In instructions of one work-item, on a device that is full. Only the order of the results matters.
    [[nodiscard]] double estimated_time() const;
    /// A work-item reads a depthwise filter once for its run of tiles. Slices fill the device once.
    [[nodiscard]] std::int64_t usual_share() const;
    [[nodiscard]] Plan image_plan(std::int64_t run) const;
    [[nodiscard]] Plan weights_plan(std::int64_t wanted_slices) const;

private:
    [[nodiscard]] std::int64_t strands() const { return tile_.counts.channels * shape_.reads; }
    [[nodiscard]] std::int64_t spread() const;
    /// A step is a tile and one channel's patch.
    [[nodiscard]] Effort effort_of(std::int64_t steps) const;
    void start(LaunchBuilder& launch) const;

    const Task& task_;
    const Shape& shape_;
    const Tile& tile_;
    const DeviceInfo& device_;
    Profile profile_;
    Vectors of_patch_, of_tile_;
    int threads_;
};

}  // namespace lockstep::solvers::tiled::direct
