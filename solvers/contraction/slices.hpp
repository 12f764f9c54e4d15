#pragma once

#include <algorithm>
#include <functional>
#include <map>

#include "backend/arithmetic.hpp"
#include "solvers/common/correlation.hpp"
#include "solvers/contraction/contraction.hpp"
#include "solvers/contraction/passes.hpp"

// Deterministic split-K: each slice of the depth is summed into the workspace, and they are added in order, as a rule
// by a second launch.
namespace lockstep::solvers {

struct Slicing {
    std::int64_t count = 1;
    std::int64_t depth = 0;  ///< Of each slice but the last.
    bool is_joined = false;  ///< Whether the kernel adds up the slices itself.

    [[nodiscard]] bool needs_summing() const { return count > 1 && !is_joined; }
};

/// At most `wanted` slices, none of them empty, of whole tiles of depth.
Slicing slice_depth(const Contraction& part, std::int64_t wanted, std::int64_t tile_depth);

/// The tiles of C, times the slices.
double job_count(const Contraction& part, std::int64_t tile_m, std::int64_t tile_n, const Slicing& slicing);

/// The same as a number of groups, which LaunchBuilder refuses if it is too large.
std::int64_t launch_size(const Contraction& part, std::int64_t tile_m, std::int64_t tile_n, const Slicing& slicing);

/// The time of work that overlaps, though not perfectly: a little more than that of its longest part.
double soft_maximum(std::initializer_list<double> times);

/// What sum_slices adds to a GPU's time, in cycles; 0 for one slice.
double summing_cycles(const Contraction& part, const Slicing& slicing, const Profile& profile);

/// Ways to compute a contraction, from the shortest estimated time.
template <class Way>
class Ranking {
public:
    Ranking(const Contraction& part, std::int64_t most_slices)
        : part_(part), most_slices_(std::min(most_slices, most_partial_results / part.m() / part.n() / part.batch)) {}

    /// Adds the way that `make` gives for one slice, which serves a caller with no workspace, and for the number of
    /// slices with the least `time`. No slice of the latter is more than `most_tiles` deep, or too deep to be accurate.
    template <class Time, class Make>
    void add(std::int64_t tile_depth, Time time, Make make, double most_tiles = 0x1p31) {
        const std::int64_t tiles = ceil_div(part_.k(), tile_depth);
        const std::int64_t least = std::max(
            ceil_div(tiles, static_cast<std::int64_t>(std::clamp(most_tiles, 1.0, 0x1p31))), accurate_slices());
        by_time_.emplace(time(slice_depth(part_, 1, tile_depth)), make(1));
        const Slicing fewest = slice_depth(part_, least, tile_depth);
        std::pair<double, std::int64_t> best{time(fewest), fewest.count};
        for (std::int64_t wanted = least + 1; wanted <= std::min(most_slices_, part_.k() / tile_depth / 2); ++wanted) {
            const Slicing slicing = slice_depth(part_, wanted, tile_depth);
            best = std::min(best, {time(slicing), slicing.count});
        }
        if (best.second > 1) by_time_.emplace(best.first, make(static_cast<int>(best.second)));
    }

    [[nodiscard]] std::vector<Way> in_order() const {
        std::vector<Way> ways;
        ways.reserve(by_time_.size());
        for (const auto& [time, way] : by_time_) ways.push_back(way);
        return ways;
    }

private:
    /// Passes make up for slices that there is no room for.
    [[nodiscard]] std::int64_t accurate_slices() const {
        const std::int64_t needed = ceil_div(part_.k(), longest_running_sum(part_.c.storage.type, false));
        return takes_passes(part_) && needed > most_slices_ ? 1 : needed;
    }

    static constexpr std::int64_t most_partial_results = std::int64_t{32} << 20;
    const Contraction& part_;
    std::int64_t most_slices_;
    std::multimap<double, Way> by_time_;
};

/// Where the slices' results go in place of C: packed, in the arithmetic type, slice s of batch b as batch
/// b * count + s. Its storage's extent is the workspace needed. Throws ErrorKind::unsupported if C is too large.
View partial_results(const Contraction& part, const Slicing& slicing, Role role = backend::workspace_role);

/// Adds m, n, k, slices, slice_depth, alpha and beta. If the slices need summing, the last two are 1 and 0, and
/// sum_slices applies the real ones and the Fusion.
void add_sizes_and_coefficients(LaunchBuilder& launch, const Contraction& part, const Slicing& slicing);
/// Adds those, the three views and the Fusion.
void add_contraction(LaunchBuilder& launch, const Contraction& part, const Slicing& slicing);

backend::Launch sum_slices(const Contraction& part, const Slicing& slicing, const DeviceInfo& device,
                           Role role = backend::workspace_role);

/// The plan that `contract` gives, whole or in `wanted` slices that are then summed. In slices it is given a
/// contraction that writes the partial results. It states the numerics of one slice.
Plan in_slices(const Contraction& part, std::int64_t wanted, std::int64_t tile_depth, const DeviceInfo& device,
               const std::function<Plan(const Contraction&, const Slicing&)>& contract);

/// For a kernel that sums a weights gradient without a contraction: the first slice's place, and the launch that adds
/// the slices to w.
Planes partial_filters(const Planes& w, const Slicing& slicing);
backend::Launch sum_filters(const Planes& w, const Slicing& slicing, const DeviceInfo& device);

}  // namespace lockstep::solvers
