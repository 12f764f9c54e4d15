// kernels/attention/hopper.cl.
#include "solvers/attention/tiled.hpp"
#include "solvers/common/roles.hpp"
#include "solvers/tensor/workspace.hpp"

namespace lockstep::solvers::attention {
namespace {

constexpr int widest_head = 256, mask_block = 64, line_bytes = 128;

/// How a pass is cut up. As kernels/attention/hopper_memory.h has it.
struct Tiling {
    Tiling(const Attention& attention, Sums its_sums, int its_consumers, int its_columns, bool its_overlaps)
        : sums(its_sums),
          size(static_cast<int>(round_up(attention.q.shape[3], 16))),
          width(static_cast<int>(round_up(attention.v.shape[3], 16))),
          consumers(its_consumers),
          columns(its_columns),
          overlaps(its_overlaps),
          statistic_words(attention.dropout > 0 ? 4 : 2) {
        if (sums == Sums::key_gradients && size + width > 320) size = width = widest_head, parts = 2;
    }

    [[nodiscard]] int rows() const { return 64 * consumers; }

    /// Whether a consumer's sums, scores and weights leave it enough registers for the rest.
    [[nodiscard]] bool fits_registers() const {
        const bool has_first = sums != Sums::forward, has_second = sums != Sums::query_gradient;
        const int of_sums = ((has_first ? size : 0) + (has_second ? width : 0)) / parts / 2;
        const int of_weights = overlaps ? (has_first && has_second ? 2 : 1) * columns / 4 : 0;
        return of_sums + (has_first ? 2 : 1) * columns / 2 + of_weights <= (consumers == 2 ? 192 : 128);
    }

    /// Of each ring, beside so many buffers for the own rows.
    [[nodiscard]] int stages(int own_buffers, const DeviceInfo& device) const {
        constexpr int rest_bytes = 1536, most_stages = 4;
        const int first = (size + 63) / 64 * line_bytes, second = (width + 63) / 64 * line_bytes;
        const int own = rows() * (first + (sums == Sums::forward ? 0 : second));
        const int stage = columns * (first + second + (sums == Sums::key_gradients ? 4 * statistic_words : 0));
        const auto room = static_cast<int>(profile_of(device).static_local_memory) - rest_bytes;
        return std::min((room - own_buffers * own) / stage, most_stages);
    }

    /// The pass for the keys holds both tiles of a step until its products have been added.
    [[nodiscard]] int least_stages() const { return overlaps && sums != Sums::forward ? 3 : 2; }
    [[nodiscard]] bool fits(const DeviceInfo& device) const {
        return fits_registers() && stages(1, device) >= least_stages();
    }

    Sums sums;
    int size, width, parts = 1, consumers, columns;
    bool overlaps;
    int statistic_words;
};

/// The steps that fit, the most promising first.
std::vector<Tiling> tilings_for(const Attention& attention, Sums sums, const DeviceInfo& device) {
    std::vector<Tiling> all;
    for (const int columns : {128, 64, 32}) {
        for (const bool overlaps : {true, false}) {
            if (const Tiling tiling(attention, sums, 2, columns, overlaps); tiling.fits(device)) all.push_back(tiling);
        }
    }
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
        const AttentionShape shape(attention);
        if (profile_of(device).matrix_units != backend::chips::MatrixUnits::wgmma)
            return "it needs an NVIDIA Hopper GPU (sm_90)";
        if (attention.q.type == DataType::f32) return "it takes f16 and bf16";
        if (std::min({shape.batch, shape.heads, shape.queries, shape.keys, shape.size, shape.width}) == 0 ||
            std::max(shape.size, shape.width) > widest_head)
            return concat("it takes no empty tensors, and head sizes up to ", widest_head);
        if (work_of(task.problem).terms > longest_running_sum(attention.q.type, true))
            return "its sums would be too long";
        if (!has_aligned_runs(task, 8, {"q", "k", "v", "y", "dy", "dq", "dk", "dv"}))
            return "it needs features that are contiguous, in aligned runs of 8";
        for (const Tensor& input : {attention.q, attention.k, attention.v, attention.dy.value_or(attention.q)}) {
            if (input.strides[2] == 0 && input.shape[2] > 1) return "TMA does not repeat a row";
        }
        return {};
    }

    /// A group has `consumers` warpgroups of 64 rows each, and takes `columns` keys at a step. If it `overlaps`, it adds
    /// one step's products while it weighs the next. The pass for the keys has values of its own.
    [[nodiscard]] std::vector<Config> configs(const Task& task, const DeviceInfo& device) const override {
        const auto& attention = std::get<Attention>(task.problem);
        const auto config_of = [](const Tiling& tiling) {
            return Config{{"columns", tiling.columns}, {"overlaps", tiling.overlaps ? 1 : 0}, {"turns", 1}};
        };
        std::vector<Config> configs;
        if (attention.pass == Pass::forward) {
            for (const Tiling& tiling : tilings_for(attention, Sums::forward, device))
                configs.push_back(config_of(tiling).with("consumers", 2));
            return configs;
        }
        for (const Tiling& of_queries : tilings_for(attention, Sums::query_gradient, device)) {
            for (const Tiling& of_keys : tilings_for(attention, Sums::key_gradients, device)) {
                configs.push_back(config_of(of_queries)
                                      .with("key_columns", of_keys.columns)
                                      .with("key_overlaps", of_keys.overlaps ? 1 : 0));
            }
        }
        return configs;
    }

    [[nodiscard]] Plan plan(const Task& task, const DeviceInfo& device, const Config& config) const override {
        constexpr std::int64_t bytes_of_four_maps = 512;
        const auto& attention = std::get<Attention>(task.problem);
        const AttentionShape shape(attention);
        const std::vector<Tiling> tilings = tilings_of(attention, config, device);
        const Tiling& first = tilings.front();

        tensor::Workspace workspace;
        // Mending has statistics of its own in the same place, with three words for each query.
        const std::int64_t padded_rows = shape.batch * shape.heads * round_up(shape.queries, first.rows());
        const Storage statistics = workspace.take(DataType::f32, attention.pass == Pass::forward ? 0 : 4 * padded_rows);
        const Storage maps = workspace.take(DataType::i8, device.compute_units * bytes_of_four_maps);
        std::optional<MaskBlocks> blocks;
        if (attention.mask) blocks.emplace(*attention.mask, workspace);
        const std::int64_t warps_of_group = 4 * std::int64_t{first.consumers};
        const Storage spoilt = workspace.take(DataType::i32, 2 * warps_of_group * device.compute_units);

        Plan plan{.workspace = workspace.bytes};
        if (blocks) plan.steps.emplace_back(blocks->launch(attention));
        std::int64_t warps = 0;
        for (const Tiling& tiling : tilings) {
            const bool owns_keys = tiling.sums == Sums::key_gradients;
            const std::int64_t heads = shape.batch * (owns_keys ? shape.key_heads : shape.heads) * tiling.parts;
            const std::int64_t tiles = ceil_div(owns_keys ? shape.keys : shape.queries, tiling.rows());
            if (heads > largest_size / tiles) fail(ErrorKind::unsupported, "there are over 2^31 tiles");
            const bool pairs = (attention.causal != Causal::no || blocks) && heads * tiles > device.compute_units;
            const std::int64_t groups = std::min<std::int64_t>(heads * ceil_div(tiles, pairs ? 2 : 1), device.compute_units);

            AttentionLaunch launch = launch_for(attention, tiling, device);
            launch.add_results(statistics).define("TAKES_TURNS", config["turns"] != 0 && tiling.overlaps ? 1 : 0);
            if (blocks) blocks->add_to(launch);
            Storage own_words = spoilt;
            own_words.start += std::exchange(warps, warps + groups * warps_of_group);
            launch.count("batches", shape.batch).count("pair", pairs ? 1 : 0);
            launch.buffer("all_maps", maps, Access::write).buffer("spoilt", own_words, Access::write);
            plan.steps.emplace_back(launch.in_groups(groups, 128 * (tiling.consumers + 1)));
        }
        const Plan mending = plan_of_mending(task, device, spoilt, warps);
        append(plan, mending);
        // A sum is truncated at each step of 16, and may be scaled down at each.
        plan.numerics = {.roundings = std::max(work_of(task.problem).terms + 64, mending.numerics.roundings),
                         .uses_matrix_units = true};
        return plan;
    }

private:
    static std::vector<Tiling> tilings_of(const Attention& attention, const Config& config, const DeviceInfo& device) {
        const auto tiling_of = [&](Sums sums, int consumers, const std::string& prefix) {
            const Tiling tiling(attention, sums, consumers, config[prefix + "columns"], config[prefix + "overlaps"] != 0);
            if (consumers != 2 && consumers != 3) fail(ErrorKind::unsupported, "consumers must be 2 or 3");
            if (tiling.columns != 32 && tiling.columns != 64 && tiling.columns != 128)
                fail(ErrorKind::unsupported, prefix, "columns must be 32, 64 or 128");
            if (!tiling.fits(device)) fail(ErrorKind::unsupported, "a step does not fit in registers and local memory");
            return tiling;
        };
        if (attention.pass == Pass::forward) return {tiling_of(Sums::forward, config["consumers"], "")};
        return {tiling_of(Sums::query_gradient, 2, ""), tiling_of(Sums::key_gradients, 2, "key_")};
    }

    /// Up to its TERM_PARAMETERS.
    static AttentionLaunch launch_for(const Attention& attention, const Tiling& tiling, const DeviceInfo& device) {
        const int own_buffers = tiling.stages(2, device) >= tiling.least_stages() ? 2 : 1;
        AttentionLaunch launch("attention/hopper.cl", "hopper_attention", attention, tiling.sums);
        launch.add_terms().for_exact_architecture().limit_registers(tiling.consumers == 2 ? 168 : 128);
        launch.define("OUTPUT", name_of(attention.q.type)).define("TF32", 0).define("CONSUMERS", tiling.consumers);
        launch.define("SIZE", tiling.size).define("PART_SIZE", tiling.size / tiling.parts);
        launch.define("WIDTH", tiling.width).define("PART_WIDTH", tiling.width / tiling.parts);
        launch.define("COLUMNS", tiling.columns).define("OVERLAPS", tiling.overlaps ? 1 : 0);
        launch.define("OWN_BUFFERS", own_buffers).define("STAGES", tiling.stages(own_buffers, device));
        return launch;
    }
};

}  // namespace

SolverPointer make_hopper_attention() { return std::make_shared<HopperAttention>(); }

}  // namespace lockstep::solvers::attention
