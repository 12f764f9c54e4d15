// GEMM with few rows or columns, on any GPU: kernels/tiled/skinny.cl.
#include <algorithm>
#include <bit>
#include <cmath>

#include "backend/arithmetic.hpp"
#include "backend/text.hpp"
#include "solvers/families.hpp"
#include "solvers/tiled/family.hpp"

namespace lockstep::solvers {
namespace tiled::skinny {
namespace {

constexpr int most_columns = 16, least_threads = 32;
constexpr std::int64_t longest_short_side = 32;

/// With the long side first.
Contraction upright(const Contraction& part) { return part.m() < part.n() ? transposed(part) : part; }

/// Each work-item takes 16 words of local memory, and one element more.
int threads_on(const DeviceInfo& device) {
    constexpr std::size_t bytes_of_item = 72;
    return group_size_for(device, static_cast<int>(std::min<std::size_t>(device.local_memory / bytes_of_item, 256)));
}

/// Of a group's step, in which each work-item reads a block of 4 x 4.
int depth_of_step(int threads, int rows) { return 16 * threads / rows; }

Effort effort_of(int columns, std::int64_t steps) {
    return {.steps = static_cast<double>(steps), .instructions = 128.0 + 48 * columns};
}

/// In cycles. Only the order of the results matters.
double estimated_cycles(const Contraction& part, int threads, int rows, int columns, const Slicing& slicing,
                        const Profile& profile) {
    constexpr double bytes_per_cycle = 40, latency = 700;
    const auto size = static_cast<double>(size_of(part.a.storage.type));
    const double groups = std::ceil(job_count(part, rows, columns, slicing) / profile.cores);
    const double resident = std::min(groups, columns > 4 ? 2.0 : 4.0), depth = depth_of_step(threads, rows);
    const double steps = std::ceil(static_cast<double>(slicing.depth) / depth);
    const double step = depth * std::max(rows * (columns + 2) / 96.0, (rows + columns) * size / bytes_per_cycle);
    const double ending = 300.0 * std::ceil(columns / 4.0);
    const double waiting = std::ceil(groups / resident) * ((steps + 1) * latency + ending);
    return std::hypot(groups * steps * step, waiting) + summing_cycles(part, slicing, profile);
}

class Skinny final : public Family {
public:
    [[nodiscard]] std::string name() const override { return "tiled"; }
    [[nodiscard]] Features features() const override { return all_features(); }
    [[nodiscard]] bool runs_epilogues() const override { return true; }
    [[nodiscard]] bool reads_lists() const override { return true; }

    [[nodiscard]] Objection refusal(const Contraction& part, const DeviceInfo& device) const override {
        if (upright(part).n() > longest_short_side) return concat("both m and n exceed ", longest_short_side);
        if (threads_on(device) < least_threads) return "its groups are too large for the device";
        return {};
    }

    [[nodiscard]] Objection drawback(const Contraction& part, const DeviceInfo& device) const override {
        constexpr std::int64_t least_depth = 128, columns_at_memory_speed = 8;
        constexpr double products_in_a_launch = 5e5;  // Tiles would need a second one, to sum their slices.
        if (!profile_of(device).is_simt) return "it is made for GPUs";
        const double products = job_count(part, 1, 1, {}) * static_cast<double>(part.k());
        if (upright(part).n() > columns_at_memory_speed && products > products_in_a_launch * profile_of(device).cores) {
            return "with so many columns, tiles are quicker";
        }
        if (part.k() < least_depth) return "the depth is too short to share among a group";
        return {};
    }

    [[nodiscard]] std::vector<Config> configs(const Contraction& given, const DeviceInfo& device) const override {
        const Contraction part = upright(given);
        const int threads = threads_on(device);
        const Profile profile = profile_of(device);
        const int widest = std::min(most_columns, (profile.registers + 1) / 16);  // Each column has four sums.
        const int columns = std::min(static_cast<int>(std::bit_ceil(static_cast<unsigned>(part.n()))), widest);
        Ranking<Config> ranking(part, std::int64_t{profile.cores} * 4);
        for (int rows = threads / 4; rows >= 8; rows /= 2) {
            ranking.add(
                depth_of_step(threads, rows),
                [&](const Slicing& slicing) {
                    return estimated_cycles(part, threads, rows, columns, slicing, profile);
                },
                [&](int slices) { return Config{{"rows", rows}, {"columns", columns}, {"slices", slices}}; },
                most_steps(effort_of(columns, 1), threads, profile));
        }
        return ranking.in_order();
    }

    [[nodiscard]] Plan plan(const Contraction& given, const DeviceInfo& device, const Config& config) const override {
        const int rows = config["rows"], columns = config["columns"], threads = threads_on(device);
        const auto is_power = [](int value, int least, int most) {
            return value >= least && value <= most && std::has_single_bit(static_cast<unsigned>(value));
        };
        if (!is_power(rows, 4, threads / 4) || !is_power(columns, 1, most_columns)) {
            fail(ErrorKind::unsupported, "rows and columns must be powers of two, from 4 to ", threads / 4,
                 " and from 1 to ", most_columns);
        }
        const Contraction part = upright(given);
        const int depth = depth_of_step(threads, rows);
        return in_slices(part, config["slices"], depth, device, [&](const Contraction& sliced, const Slicing& slicing) {
            LaunchBuilder launch = contraction_launch("tiled/skinny.cl", "tiled_skinny", sliced, slicing, device);
            launch.define("THREADS", threads)
                .define("ROW_LANES", rows / 4)
                .define("COLUMNS", columns)
                .define("C_VECTOR", 1);
            if (columns < 4 && contiguous_axis(part.b) == Along::rows) launch.define("B_VECTOR", 1);
            if (size_of(arithmetic_type(part.a.storage.type)) == 4) launch.limit_registers(128);
            constexpr std::int64_t roundings_in_group = 24;
            const std::int64_t steps = slicing.depth / depth;
            return Plan{.steps = {launch.in_grid(launch_size(sliced, rows, columns, slicing), threads,
                                                 effort_of(columns, steps), device)},
                        .numerics = {.roundings = 4 * steps + roundings_in_group}};
        });
    }
};

}  // namespace
}  // namespace tiled::skinny

SolverPointer make_tiled_skinny() { return make_gemm_solver(std::make_shared<tiled::skinny::Skinny>(), "skinny"); }

}  // namespace lockstep::solvers
