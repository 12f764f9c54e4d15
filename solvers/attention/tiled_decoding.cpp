#include "backend/arithmetic.hpp"
#include "ops/tensor.hpp"
#include "solvers/attention/gpu_solver.hpp"
#include "solvers/common/long_sum.hpp"

namespace lockstep::solvers::attention {
namespace {

bool can_merge(const AttentionShape& shape, const DeviceInfo& device) {
    return profile_of(device).has_device_fence &&
           std::cmp_less_equal(shape.batch * shape.key_heads, backend::counter_count);
}

class TiledDecoding final : public GpuSolver {
public:
    TiledDecoding() : GpuSolver("tiled.decoding") {}

    [[nodiscard]] Objection refusal(const Task& task, const DeviceInfo& /*device*/) const override {
        return decoding_refusal(std::get<Attention>(task.problem));
    }

    [[nodiscard]] std::vector<Config> configs(const Task& task, const DeviceInfo& device) const override {
        constexpr std::int64_t most_merged_sums = 1 << 20;
        const AttentionShape shape(std::get<Attention>(task.problem));
        const Config usual{{"threads", group_size_for(device, 128)}, {"merges", 0}};
        std::vector configs{usual};
        if (device.max_group_size >= 256) configs.push_back(usual.changed_by("threads=256"));
        // That saves a launch, but one group has all of a head's sums to add.
        if (can_merge(shape, device))
            configs.insert(
                shape.rows() * shape.width * shape.keys <= most_merged_sums ? configs.begin() : configs.end(),
                usual.changed_by("merges=1"));
        return configs;
    }

    [[nodiscard]] Plan plan(const Task& task, const DeviceInfo& device, const Config& config) const override {
        const auto& attention = std::get<Attention>(task.problem);
        const AttentionShape shape(attention);
        const int threads = threads_of(config);
        const std::int64_t rows = std::bit_ceil(static_cast<unsigned>(shape.rows())),
                           slices = ceil_div(shape.keys, threads);
        const std::int64_t size_runs = round_up(shape.size, 16) / 4, width_runs = ceil_div(shape.width, 4);
        if (width_runs > threads)
            fail(ErrorKind::unsupported, "a row of v has more runs of four than a group has threads");
        const std::int64_t results = element_count(attention.y);
        if (results > largest_size) fail(ErrorKind::unsupported, "y has too many elements");
        const std::int64_t stage = std::max(rows * size_runs, threads / width_runs * (width_runs + 1)) * 4;
        require_local_memory(sizeof(float) * (stage + rows * (threads + 16) + 24), device);
        const Storage partials =
            storage_of(backend::workspace_role,
                       {DataType::f32, {shape.batch, shape.heads, shape.queries, slices, shape.width + 2}});

        AttentionLaunch sum =
            launch_of("attention/tiled_decoding.cl", "tiled_decoding", task, Sums::forward, threads, device);
        sum.buffer("partials", partials, Access::write);
        sum.count("slices", slices)
            .define("ROWS", rows)
            .define("SIZE_RUNS", size_runs)
            .define("WIDTH_RUNS", width_runs);
        const Effort of_slice{
            .steps = static_cast<double>(size_runs + width_runs + 4 * rows), .instructions = 512, .loop_rounds = 40};

        const std::int64_t heads = shape.batch * shape.key_heads;
        const Numerics numerics{.roundings = 2 * std::int64_t{threads} + roundings_of_long_sum(slices)};

        const bool merges = config["merges"] != 0;
        if (merges && !can_merge(shape, device))
            fail(ErrorKind::unsupported, "it merges in one launch only on NVIDIA's sm_70 and later, and up to ",
                 backend::counter_count, " key heads");
        sum.define("MERGES", merges ? 1 : 0);
        if (merges) {
            sum.add_results().counters(heads);
            return {.workspace = partials.extent,
                    .steps = {sum.in_grid(heads * slices, threads, of_slice, device)},
                    .numerics = numerics};
        }
        AttentionLaunch merge("attention/merge.cl", "merge_attention", attention, Sums::forward);
        merge.add_results().buffer("partials", partials, Access::read);
        merge.count("slices", slices).count("slice_keys", threads).count("count", results);
        return {.workspace = partials.extent,
                .steps = {sum.in_grid(heads * slices, threads, of_slice, device),
                          merge.over_items(results, device, {.steps = 2 * static_cast<double>(slices)})},
                .numerics = numerics};
    }
};

}  // namespace

SolverPointer make_tiled_decoding() { return std::make_shared<TiledDecoding>(); }

}  // namespace lockstep::solvers::attention
