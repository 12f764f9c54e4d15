#include "solvers/tiled/direct_planner.hpp"

#include <algorithm>
#include <cmath>

#include "ops/product/product.hpp"
#include "solvers/contraction/mend.hpp"
#include "solvers/contraction/slices.hpp"

namespace lockstep::solvers::tiled::direct {
namespace {

Vectors vectors_of(const Task& task, const Planes& planes, std::int64_t lanes, bool rows_are_aligned) {
    if (lanes % 4 == 0 && has_vectors(task, planes, Vectors::of_channels)) return Vectors::of_channels;
    return rows_are_aligned && has_vectors(task, planes, Vectors::of_rows) ? Vectors::of_rows : Vectors::none;
}

}  // namespace

Planner::Planner(const Task& task, const Shape& shape, const Tile& tile, const DeviceInfo& device)
    : task_(task),
      shape_(shape),
      tile_(tile),
      device_(device),
      profile_(profile_of(device)),
      of_patch_(vectors_of(task, shape.patched, shape.is_depthwise ? tile.lanes : 1, tile.across.keeps_vectors())),
      of_tile_(vectors_of(task, shape.tiled, tile.lanes, tile.across.tile % 4 == 0)),
      threads_(group_size_for(device, 128)) {}

double Planner::estimated_time() const {
    constexpr double access = 8, setting_out = 40, few_registers = 128;
    const auto accesses = [&](double values, Vectors vectors, const Planes& planes, std::int64_t apart) {
        if (vectors != Vectors::none) return values / (vectors == Vectors::of_rows ? 3 : 4);
        return values * (is_channels_last(planes) ? 1 : std::sqrt(static_cast<double>(apart)));
    };
    const auto taps = static_cast<double>(shape_.taps()), lanes = static_cast<double>(tile_.lanes);
    const double products = tile_.pixels() * taps / static_cast<double>(shape_.unit(0) * shape_.unit(1));
    const double weights = shape_.is_depthwise || shape_.writes_w ? 0 : 3 * lanes * taps;
    const double patch = access * accesses(tile_.patch(shape_), of_patch_, shape_.patched, tile_.across.tile);
    // No cache makes up for stores that lie apart.
    const std::int64_t apart = tile_.across.tile * (shape_.writes_w ? 1 : 4 * tile_.across.tile);
    const double pixels = access * accesses(tile_.pixels(), of_tile_, shape_.tiled, apart);
    const auto reads = static_cast<double>(shape_.reads);
    const double each = reads * (products + weights + patch) + (setting_out + pixels) * (shape_.writes_w ? reads : 1);
    const double tiles = static_cast<double>(tile_.per_channel()) * static_cast<double>(tile_.counts.channels);
    return each * std::max(tiles, 512.0 * profile_.cores) * std::max(1.0, tile_.held(shape_) / few_registers);
}

std::int64_t Planner::usual_share() const {
    const std::int64_t enough_items = std::int64_t{profile_.cores} * (shape_.writes_w ? 512 : 1024);
    if (shape_.writes_w) {
        const std::int64_t items_on_channel = threads_ / spread();
        const std::int64_t slices = std::min(enough_items / threads_ / ceil_div(strands(), spread()),
                                             tile_.per_channel() / items_on_channel / 2);
        const std::int64_t accurate_steps =
            longest_running_sum(shape_.conv.w.region.storage.type, false) / (tile_.down.tile * tile_.across.tile);
        const double most_tiles =
            std::min(most_steps(effort_of(1), threads_, profile_), static_cast<double>(accurate_steps)) *
            static_cast<double>(items_on_channel);
        return std::max(slices,
                        static_cast<std::int64_t>(std::ceil(static_cast<double>(tile_.per_channel()) / most_tiles)));
    }
    const std::int64_t run = shape_.is_depthwise ? tile_.per_channel() * tile_.counts.channels / enough_items : 1;
    return ceil_div(tile_.counts.down, ceil_div(tile_.counts.down, std::clamp<std::int64_t>(run, 1, 2)));
}

Plan Planner::image_plan(std::int64_t run) const {
    const auto& given = std::get<Convolution>(task_.problem);
    PlanesLaunch launch("tiled/direct.cl", "tiled_direct", given.type, shape_.tiled.region.storage.type,
                        largest_span(shape_.conv), device_);
    start(launch);
    launch.scalar("run", static_cast<std::uint32_t>(run)).alpha_and_beta();
    TileCounts counts = tile_.counts;
    counts.down = ceil_div(counts.down, run);
    const std::int64_t count =
        launch.add_tiling(counts, is_channels_last(shape_.tiled) ? TileOrder::channels_first : TileOrder::items_last);
    launch.add_planes('a', shape_.patched, Access::read, of_patch_);

    const Planes& w = shape_.conv.w;
    const Axis filters = simplified({{w.sizes[1], w.strides[1]}, {w.sizes[0], w.strides[0]}, {w.items, w.item_stride}});
    const bool has_vectors = shape_.is_depthwise && tile_.lanes % 4 == 0 && filters == Axis{{length_of(filters), 1}} &&
                             task_.alignment_of(1) % (4 * size_of(given.type)) == 0;
    launch.define("W_VECTORS", has_vectors ? 1 : 0);
    launch.add_filters(shape_.conv);
    launch.add_planes('c', shape_.tiled, Access::write, of_tile_);
    launch.add_ending(given, task_.epilogue);
    Plan plan{.steps = {launch.over_items(count, device_, effort_of(run * shape_.reads))},
              .numerics = {.roundings = shape_.reads * shape_.taps()}};
    mend_data_gradient(plan, task_, device_);
    return plan;
}

Plan Planner::weights_plan(std::int64_t wanted_slices) const {
    const std::int64_t slice_tiles = ceil_div(tile_.per_channel(), wanted_slices);
    const Slicing slicing{ceil_div(tile_.per_channel(), slice_tiles), slice_tiles};
    const Planes written = slicing.count > 1 ? partial_filters(shape_.conv.w, slicing) : shape_.conv.w;
    PlanesLaunch launch("tiled/direct.cl", "tiled_direct_weights", shape_.tiled.region.storage.type,
                        written.region.storage.type, largest_span(shape_.conv), device_);
    start(launch);
    launch.define("WEIGHTS_GRADIENT", 1)
        .define("THREADS", threads_)
        .scalar("strands", static_cast<std::uint32_t>(strands()))
        .scalar("spread", static_cast<std::uint32_t>(spread()))
        .scalar("slice_tiles", static_cast<std::uint32_t>(slice_tiles));
    slicing.count > 1 ? launch.real("alpha", 1).real("beta", 0) : launch.alpha_and_beta();
    launch.add_tiling({tile_.counts.items, 1, tile_.counts.down, tile_.counts.across}, TileOrder::items_last);
    launch.add_planes('a', shape_.patched, Access::read, of_patch_);
    launch.add_planes('b', shape_.tiled, Access::read, of_tile_);
    launch.add_planes('c', written, Access::write, Vectors::none);
    launch.scalar("c_slice", slicing.count > 1 ? written.item_stride * written.items : 0);

    const std::int64_t items_on_channel = threads_ / spread(), steps = ceil_div(slice_tiles, items_on_channel);
    Plan plan{
        .steps = {launch.in_grid(ceil_div(strands(), spread()) * slicing.count, threads_, effort_of(steps), device_)},
        .numerics = {.roundings = steps * tile_.down.tile * tile_.across.tile + items_on_channel + slicing.count}};
    if (slicing.count > 1) {
        plan.workspace = written.region.storage.extent;
        plan.steps.emplace_back(sum_filters(shape_.conv.w, slicing, device_));
    }
    return plan;
}

/// With the channels last, neighbours take neighbouring strands: as many as leave the fewest work-items idle.
std::int64_t Planner::spread() const {
    if (!is_channels_last(shape_.tiled)) return 1;
    const std::int64_t most = std::min<std::int64_t>({strands(), threads_, 32});
    const auto idleness = [&](std::int64_t count) {
        return static_cast<double>(ceil_div(strands(), count)) /
               std::floor(1.0 * threads_ / static_cast<double>(count));
    };
    std::int64_t best = most;
    for (std::int64_t count = most; count >= 8; --count) {
        if (idleness(count) < 0.97 * idleness(best)) best = count;
    }
    return best;
}

Effort Planner::effort_of(std::int64_t steps) const {
    constexpr double access = 8;
    return {.steps = static_cast<double>(steps),
            .instructions = tile_.pixels() * static_cast<double>(shape_.taps()) + access * tile_.held(shape_),
            .loop_rounds = 3};
}

void Planner::start(LaunchBuilder& launch) const {
    // Left to itself, NVIDIA's assembler saves registers by loading each value just before its use.
    constexpr int ample_registers = 168;
    if (tile_.held(shape_) <= ample_registers) launch.limit_registers(ample_registers);
    launch.define("LANES", tile_.lanes).define("OWN_INPUTS", shape_.is_depthwise ? 1 : 0);
    for (const auto& [axis, reach] : {std::pair{"_H", tile_.down}, {"_W", tile_.across}}) {
        reach.define_in(launch, axis);
        launch.define(concat("TILE", axis), reach.tile)
            .define(concat("STEP", axis), reach.step)
            .define(concat("PATCH", axis), reach.patch);
    }
    launch.scalar("writes", static_cast<std::uint32_t>(shape_.writes))
        .scalar("reads", static_cast<std::uint32_t>(shape_.reads));
}

}  // namespace lockstep::solvers::tiled::direct
