#include "solvers/attention/tiled.hpp"

#include "backend/arithmetic.hpp"
#include "solvers/attention/gpu_solver.hpp"
#include "solvers/common/roles.hpp"

namespace lockstep::solvers::attention {
namespace {

constexpr int staged_depth = 16;

/// As kernels/attention/tiled_products.h has it.
struct ScoreTile {
    int threads, team, item_columns, item_width;
    std::int64_t parts;

    [[nodiscard]] int rows() const { return threads / team * 4; }
    [[nodiscard]] int columns() const { return team * item_columns; }
    [[nodiscard]] std::size_t local_bytes() const {
        const std::size_t draws = sizeof(std::int64_t) * rows();
        return sizeof(float) * staged_depth * (rows() + std::max(columns(), team * item_width) + 8) + draws + 32;
    }
};

/// Of those whose scores and sums fit in `held` registers, the one that reads local memory least for a pair of rows.
ScoreTile score_tile_for(const AttentionShape& shape, Sums sums, int threads, int held, bool is_long) {
    const std::int64_t columns = Sides(shape, sums).columns;
    const int scores = sums == Sums::forward ? 1 : 2, results = sums == Sums::key_gradients ? 2 : 1;
    const auto depth = static_cast<double>(shape.size + (sums == Sums::forward ? 0 : shape.width));
    std::optional<ScoreTile> best;
    double least = HUGE_VAL;
    for (const auto& [team, item_columns] : {std::pair(8, 8), {8, 4}, {16, 4}}) {
        const int widest = std::clamp((held / 4 - scores * item_columns) / results / (is_long ? 2 : 1), 0, 16);
        if (widest == 0 && item_columns > 4) continue;
        const std::int64_t parts = ceil_div(columns, std::int64_t{team} * std::max(widest, 1));
        const auto item_width = static_cast<int>(ceil_div(columns, parts * team));
        const double reads = depth * (4 + item_columns) / item_columns + results * team * (4 + item_width);
        const double cost = static_cast<double>(parts) * (reads + 2 * (depth + results * team * item_width));
        if (cost < least) least = cost, best = {threads, team, item_columns, item_width, parts};
    }
    return best.value();
}

class TiledAttention final : public GpuSolver {
public:
    TiledAttention() : GpuSolver("tiled.attention") {}

    /// `held` is the registers that a work-item gives to its scores and sums. A `run` of 0 keeps each sum in one piece.
    [[nodiscard]] std::vector<Config> configs(const Task& task, const DeviceInfo& device) const override {
        const auto& attention = std::get<Attention>(task.problem);
        const AttentionShape shape(attention);
        const Profile profile = profile_of(device);
        const int held = profile.held_in_attention;
        const std::int64_t longest = longest_running_sum(attention.q.type, false) / 9 * 8 / 64 * 64;
        const int run = work_of(task.problem).terms > longest ? static_cast<int>(longest) : 0;

        // Small groups waste less on a short sequence, and fill the device with a few heads.
        const std::int64_t rows = attention.pass == Pass::forward ? shape.rows() : std::min(shape.rows(), shape.keys);
        const bool is_small = rows <= 96 || shape.batch * shape.key_heads * rows < std::int64_t{128} * profile.cores;
        const auto sizes = rows <= 32 ? std::array{64, 128, 256}
                           : is_small ? std::array{128, 64, 256}
                                      : std::array{256, 128, 64};
        std::vector<Config> configs;
        for (const int registers : {held, held == 64 ? 48 : 64}) {
            for (const int threads : sizes) {
                if (threads > device.max_group_size && threads > 64) continue;
                configs.push_back({{"threads", group_size_for(device, threads)}, {"held", registers}, {"run", run}});
            }
        }
        return configs;
    }

    [[nodiscard]] Plan plan(const Task& task, const DeviceInfo& device, const Config& config) const override {
        return plan_with(task, device, config, {}, 0);
    }

    static Plan plan_with(const Task& task, const DeviceInfo& device, const Config& config,
                          const std::optional<Storage>& spoilt, std::int64_t spoilt_count) {
        const auto& attention = std::get<Attention>(task.problem);
        const AttentionShape shape(attention);
        const int threads = threads_of(config), run = config["run"];
        if (run < 0 || run % 64 != 0) fail(ErrorKind::unsupported, "run must be 0 or a multiple of 64");
        return plan_of_passes(attention, [&](Sums sums) {
            const Sides sides(shape, sums);
            const ScoreTile tile = score_tile_for(shape, sums, threads, config["held"], run > 0);
            require_local_memory(tile.local_bytes(), device);
            const std::int64_t tiles = ceil_div(sides.own, tile.rows());
            AttentionLaunch launch = launch_of("attention/tiled.cl", "tiled_attention", task, sums, threads, device);
            launch.add_results().count("heads", sides.heads).count("tiles", tiles).count("parts", tile.parts);
            launch.count("run", run).define("LONG", run > 0 ? 1 : 0).define("TEAM", tile.team);
            launch.define("ITEM_COLUMNS", tile.item_columns).define("ITEM_WIDTH", tile.item_width);
            std::int64_t groups = sides.heads * tiles * tile.parts;
            if (groups > most_groups(threads)) fail(ErrorKind::unsupported, "it needs ", groups, " groups");

            const std::int64_t blocks = ceil_div(sides.other, tile.columns());
            const std::int64_t stages = ceil_div(shape.size, staged_depth) + ceil_div(shape.width, staged_depth) + 8;
            Effort effort{.steps = static_cast<double>((blocks + 1) * stages),
                          .instructions = 96.0 * std::max(tile.item_columns, tile.item_width) + 256,
                          .loop_rounds = staged_depth + 9};
            if (spoilt) {
                launch.count("spoilt_count", spoilt_count).define("MENDS", 1).buffer("spoilt", *spoilt, Access::read);
                // Nearly always they do nothing, so there are as few groups as a watchdog allows.
                const Profile profile = profile_of(device);
                if (profile.has_large_register_file()) launch.with_large_register_file();  // For the loop over tiles.
                const double allowed = std::clamp(most_steps(effort, threads, profile) / effort.steps / 2, 1.0, 0x1p31);
                const std::int64_t turns =
                    std::min(ceil_div(groups, profile.cores), static_cast<std::int64_t>(allowed));
                groups = ceil_div(groups, turns), effort.steps *= static_cast<double>(turns);
            }
            const std::int64_t terms = run > 0 ? std::min<std::int64_t>(run, sides.other) : sides.other;
            return SummingLaunch{
                launch.in_grid(groups, threads, effort, device),
                terms + ceil_div(terms, tile.columns()) + tile.team + (run > 0 ? 2 * ceil_div(sides.other, run) : 0)};
        });
    }
};

}  // namespace

void add_mending(Plan& plan, const Task& task, const DeviceInfo& device, const Storage& spoilt, std::int64_t count) {
    // One config serves all lengths, so that a new one compiles nothing.
    const Config config = TiledAttention().configs(task, device).front().changed_by("threads=256,run=0");
    const Plan mending = TiledAttention::plan_with(task, device, config, spoilt, count);
    append(plan, mending);
    // A sum is truncated at each step of the matrix units, and may be scaled down at each.
    plan.numerics = {.roundings = std::max(work_of(task.problem).terms + 64, mending.numerics.roundings),
                     .uses_matrix_units = true};
}

SolverPointer make_tiled_attention() { return std::make_shared<TiledAttention>(); }

}  // namespace lockstep::solvers::attention
