// kernels/attention/hopper.cl.
#include "solvers/attention/tiled.hpp"
#include "solvers/hopper/tiles.hpp"
#include "solvers/tensor/workspace.hpp"

namespace lockstep::solvers::attention {
namespace {

constexpr int mask_block = 64, line_bytes = 128;

/// How a pass is cut up. As kernels/attention/hopper_memory.h has it.
struct Tiling {
    static constexpr int rows = 128, warps = 8;

    Tiling(const Attention& attention, Sums its_sums, int its_columns, bool its_overlaps = false)
        : sums(its_sums),
          size(static_cast<int>(round_up(attention.q.shape[3], 16))),
          width(static_cast<int>(round_up(attention.v.shape[3], 16))),
          columns(its_columns),
          overlaps(its_overlaps),
          statistic_words(attention.dropout > 0 ? 4 : 2) {
        if (sums == Sums::key_gradients && size + width > 320) size = width = widest_matrix_head, parts = 2;
    }

    /// Of each ring, beside so many buffers for the own rows.
    [[nodiscard]] int stages(int own_buffers, const DeviceInfo& device) const {
        constexpr int rest_bytes = 1536, most_stages = 4;
        const int first = (size + 63) / 64 * line_bytes, second = (width + 63) / 64 * line_bytes;
        const int own = rows * (first + (sums == Sums::forward ? 0 : second));
        const int stage = columns * (first + second + (sums == Sums::key_gradients ? 4 * statistic_words : 0));
        const auto room = static_cast<int>(profile_of(device).static_local_memory) - rest_bytes;
        return std::min((room - own_buffers * own) / stage, most_stages);
    }

    /// Whether a consumer's sums, scores and weights leave it enough registers for the rest, and two stages fit.
    [[nodiscard]] bool fits(const DeviceInfo& device) const {
        constexpr int most_held = 192;
        const bool has_first = sums != Sums::forward, has_second = sums != Sums::query_gradient;
        const int of_sums = ((has_first ? size : 0) + (has_second ? width : 0)) / parts / 2;
        const int of_step = (has_first ? 2 : 1) * columns / 2 + (overlaps ? columns / 4 : 0);
        return of_sums + of_step <= most_held && stages(1, device) >= 2;
    }

    Sums sums;
    int size, width, parts = 1, columns;
    bool overlaps;
    int statistic_words;
};

/// The steps that fit, the longest first.
std::vector<int> columns_for(const Attention& attention, Sums sums, bool overlaps, const DeviceInfo& device) {
    std::vector all{128, 64, 32};
    std::erase_if(all, [&](int columns) { return !Tiling(attention, sums, columns, overlaps).fits(device); });
    return all;
}

/// The table that kernels/attention/mask_blocks.cl makes of a mask.
struct MaskBlocks {
    MaskBlocks(const Tensor& its_mask, tensor::Workspace& workspace) : mask(its_mask), shape(mask.shape) {
        for (std::size_t axis = 0; axis < 4; ++axis) {
            if (mask.strides[axis] == 0) mask.shape[axis] = 1;
            shape[axis] = ceil_div(mask.shape[axis], axis < 2 ? 1 : mask_block);
        }
        storage = workspace.take(DataType::i32, element_count({DataType::i32, shape}));
    }

    [[nodiscard]] backend::Launch launch(const Attention& attention) const {
        constexpr int threads = 128;
        AttentionLaunch launch("attention/mask_blocks.cl", "sort_mask_blocks", attention);
        launch.count("heads", mask.shape[1]).count("rows", mask.shape[2]).count("columns", mask.shape[3]).add_mask();
        launch.define("THREADS", threads).buffer("blocks", storage, Access::write);
        return launch.in_groups(element_count({DataType::i32, shape}), threads);
    }

    void add_to(AttentionLaunch& launch) const {
        Dims strides = packed_strides(shape);
        for (std::size_t axis = 0; axis < 4; ++axis) strides[axis] *= shape[axis] > 1 ? 1 : 0;
        launch.buffer("blocks", storage, Access::read);
        launch.add_strides("blocks", strides);
    }

    Tensor mask;
    Dims shape;
    Storage storage;
};

class HopperAttention final : public SolverOf<Attention> {
public:
    HopperAttention() : SolverOf("hopper.attention") {}

    [[nodiscard]] Objection refusal(const Task& task, const DeviceInfo& device) const override {
        const auto& attention = std::get<Attention>(task.problem);
        if (Objection objection = hopper::device_refusal(device)) return objection;
        if (Objection objection = matrix_refusal(task)) return objection;
        for (const Tensor& input : {attention.q, attention.k, attention.v, attention.dy.value_or(attention.q)}) {
            if (input.strides[2] == 0 && input.shape[2] > 1) return "TMA does not repeat a row";
        }
        return {};
    }

    /// A step takes `columns` keys, or in the pass for the keys `key_columns` queries. A forward pass that `overlaps`
    /// adds one step's products while it weighs the next, which pays where the products take longer than the weighing.
    [[nodiscard]] std::vector<Config> configs(const Task& task, const DeviceInfo& device) const override {
        const auto& attention = std::get<Attention>(task.problem);
        std::vector<Config> configs;
        if (attention.pass == Pass::forward) {
            const bool is_wide = attention.v.shape[3] > 64;
            for (const bool overlaps : {is_wide, !is_wide}) {
                for (const int columns : columns_for(attention, Sums::forward, overlaps, device))
                    configs.push_back({{"columns", columns}, {"overlaps", overlaps ? 1 : 0}});
            }
            return configs;
        }
        for (const int columns : columns_for(attention, Sums::query_gradient, false, device)) {
            for (const int key_columns : columns_for(attention, Sums::key_gradients, false, device))
                configs.push_back({{"columns", columns}, {"key_columns", key_columns}});
        }
        return configs;
    }

    [[nodiscard]] Plan plan(const Task& task, const DeviceInfo& device, const Config& config) const override {
        constexpr std::int64_t bytes_of_four_maps = 512;
        const auto& attention = std::get<Attention>(task.problem);
        const AttentionShape shape(attention);
        const std::vector<Tiling> tilings = tilings_of(attention, config, device);

        tensor::Workspace workspace;
        // Mending has statistics of its own in the same place, with three words for each query.
        const std::int64_t padded_rows = shape.batch * shape.heads * round_up(shape.queries, Tiling::rows);
        const Storage statistics = workspace.take(DataType::f32, attention.pass == Pass::forward ? 0 : 4 * padded_rows);
        const Storage maps = workspace.take(DataType::i8, device.compute_units * bytes_of_four_maps);
        std::optional<MaskBlocks> blocks;
        if (attention.mask) blocks.emplace(*attention.mask, workspace);
        const Storage spoilt = workspace.take(DataType::i32, std::int64_t{2} * Tiling::warps * device.compute_units);

        Plan plan{.workspace = workspace.bytes};
        if (blocks) plan.steps.emplace_back(blocks->launch(attention));
        std::int64_t warps = 0;
        for (const Tiling& tiling : tilings) {
            const bool owns_keys = tiling.sums == Sums::key_gradients;
            const std::int64_t heads = shape.batch * (owns_keys ? shape.key_heads : shape.heads) * tiling.parts;
            const std::int64_t tiles = ceil_div(owns_keys ? shape.keys : shape.queries, Tiling::rows);
            if (heads > largest_size / tiles) fail(ErrorKind::unsupported, "there are over 2^31 tiles");
            const bool pairs = (attention.causal != Causal::no || blocks) && heads * tiles > device.compute_units;
            const std::int64_t groups =
                std::min<std::int64_t>(heads * ceil_div(tiles, pairs ? 2 : 1), device.compute_units);

            AttentionLaunch launch = launch_for(task, tiling, device);
            launch.add_results(statistics);
            if (blocks) blocks->add_to(launch);
            Storage own_words = spoilt;
            own_words.start += std::exchange(warps, warps + groups * Tiling::warps);
            launch.count("batches", shape.batch).count("pair", pairs ? 1 : 0);
            launch.buffer("all_maps", maps, Access::write).buffer("spoilt", own_words, Access::write);
            plan.steps.emplace_back(launch.in_groups(groups, 384));
        }
        add_mending(plan, task, device, spoilt, warps);
        return plan;
    }

private:
    static std::vector<Tiling> tilings_of(const Attention& attention, const Config& config, const DeviceInfo& device) {
        const auto tiling_of = [&](Sums sums, std::string_view name, bool overlaps) {
            const std::vector<int> fitting = columns_for(attention, sums, overlaps, device);
            if (std::ranges::count(fitting, config[name]) == 0)
                fail(ErrorKind::unsupported, name, " must be one of ", join(fitting, ", "));
            return Tiling(attention, sums, config[name], overlaps);
        };
        if (attention.pass == Pass::forward) return {tiling_of(Sums::forward, "columns", config["overlaps"] != 0)};
        return {tiling_of(Sums::query_gradient, "columns", false),
                tiling_of(Sums::key_gradients, "key_columns", false)};
    }

    /// Up to its TERM_PARAMETERS.
    static AttentionLaunch launch_for(const Task& task, const Tiling& tiling, const DeviceInfo& device) {
        const auto& attention = std::get<Attention>(task.problem);
        const int own_buffers = tiling.stages(2, device) >= 2 ? 2 : 1;
        AttentionLaunch launch("attention/hopper.cl", "hopper_attention", attention, tiling.sums);
        launch.add_terms().for_exact_architecture().limit_registers(168);
        launch.define("OUTPUT", name_of(attention.q.type)).define("TF32", 0);
        launch.define("SIZE", tiling.size).define("PART_SIZE", tiling.size / tiling.parts);
        launch.define("WIDTH", tiling.width).define("PART_WIDTH", tiling.width / tiling.parts);
        launch.define("COLUMNS", tiling.columns).define("OVERLAPS", tiling.overlaps ? 1 : 0);
        launch.define("OWN_BUFFERS", own_buffers).define("STAGES", tiling.stages(own_buffers, device));
        const bool has_pairs =
            attention.mask && size_of(attention.mask->type) == 2 && has_aligned_runs(task, 2, {"mask"});
        if (has_pairs && tiling.sums != Sums::key_gradients) launch.define("MASK_PAIRS", 1);
        return launch;
    }
};

}  // namespace

SolverPointer make_hopper_attention() { return std::make_shared<HopperAttention>(); }

}  // namespace lockstep::solvers::attention
