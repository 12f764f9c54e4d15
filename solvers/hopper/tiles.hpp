#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "solvers/contraction/slices.hpp"

namespace lockstep::solvers::hopper {

/// A group computes m x n sums, with a warpgroup for each 64 rows.
struct Tile {
    static constexpr int depth_bytes = 128, warpgroup = 128;

    int m, n;
    int buffers;        ///< Through which each warpgroup stores C. With none, it stores from its registers.
    int residents = 1;  ///< Groups on each compute unit. Of two, one can multiply while the other stores.

    [[nodiscard]] int consumers() const { return m / 64; }
    /// What a work-item is allowed.
    [[nodiscard]] int registers(int producers = 1) const {
        return std::min(255, 512 / (consumers() + producers) / residents / 8 * 8);
    }
    /// Whether there are registers for kernels/tensor_cores/mending.h beside the sums.
    [[nodiscard]] bool can_mend(int producers = 1) const { return n / 2 + 56 <= registers(producers); }
    /// The words of other slices that a work-item has room for, beside its sums.
    [[nodiscard]] int joined_words(int producers = 1) const {
        return std::clamp(registers(producers) - n / 2 - 48, 0, 128);
    }
    /// The columns of C in one buffer.
    [[nodiscard]] int chunk() const { return n % 64 == 0 ? 64 : n % 32 == 0 ? 32 : 16; }
};

Objection device_refusal(const DeviceInfo& device);

Tile tile_of(const Config& config);

/// Why the kernel cannot be built with this tile.
Objection tile_refusal(const Tile& tile);

/// Whether the kernel adds up so many slices itself, which it does if that is quicker than a second launch.
bool joins(const Contraction& part, const Tile& tile, std::int64_t slices);

/// How the kernel runs a contraction with one tile.
struct Schedule {
    struct Input {
        bool is_mapped = false;  ///< Whether TMA loads it.
        bool stays = false;      ///< Whether it is loaded once, and kept in the ring for every job.
    };
    std::array<Input, 2> inputs;
    bool c_is_mapped = false;
    bool is_phased = false;  ///< Whether it uses the part's Phases.
    int producers = 1;       ///< The warpgroups that gather.
    int buffers = 0, stages = 0;
    int ring_length = 0;  ///< The stages in use.
    double jobs = 0, groups = 0;

    [[nodiscard]] bool gathers() const { return !inputs[0].is_mapped || !inputs[1].is_mapped; }
    [[nodiscard]] bool has_maps() const { return inputs[0].is_mapped || inputs[1].is_mapped || c_is_mapped; }
};

/// Works out schedules and their times for a contraction whose A and B have vectors.
class Scheduler {
public:
    Scheduler(const Contraction& part, const DeviceInfo& device);

    [[nodiscard]] Schedule schedule(const Tile& tile, bool tma, const Slicing& slicing) const;
    /// From the shortest estimated time.
    [[nodiscard]] std::vector<Config> ranked_configs() const;

private:
    struct Input {
        std::int64_t rows;
        bool is_along_depth, is_mappable;
        bool is_shared;        // By all batches.
        bool has_whole_lines;  // Whether its lines start where those of the cache do.
        double gathering;      // Cycles for each row of a tile.
        double bytes;
    };

    [[nodiscard]] Input input_of(const View& view) const;
    [[nodiscard]] double step_cycles(const Tile& tile, const Schedule& schedule) const;
    [[nodiscard]] double steps_of_busiest(const Schedule& schedule, const Slicing& slicing) const;
    [[nodiscard]] double estimated_cycles(const Tile& tile, bool tma, Slicing slicing) const;

    const Contraction& part_;
    Profile profile_;
    std::array<Input, 2> inputs_;
    std::int64_t tile_depth_, c_vector_;
    bool c_is_mappable_;
};

}  // namespace lockstep::solvers::hopper
