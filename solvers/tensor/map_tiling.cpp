#include "solvers/tensor/map_tiling.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "backend/arithmetic.hpp"

namespace lockstep::solvers::tensor {
namespace {

std::int64_t power_within(std::int64_t wanted, std::int64_t most) {
    return static_cast<std::int64_t>(
        std::bit_ceil(static_cast<std::uint64_t>(std::clamp<std::int64_t>(wanted, 1, most))));
}

std::int64_t terms_in_unit(const Rows& rows, const Form& form) {
    return rows.kind == Rows::Kind::along ? form.vector : 1;
}

void share_rows(Tiling& tiling, const Rows& rows, const Form& form, const Profile& profile) {
    constexpr std::int64_t items_on_core = 2048, sector_units = 4, line_units = 8, warp_units = 32;
    const std::int64_t steps = ceil_div(rows.units, form.batch);
    const std::int64_t to_fill = ceil_div(items_on_core * profile.cores, rows.count);
    if (rows.kind == Rows::Kind::none) {
        tiling.lanes = form.threads;
    } else if (form.style != Style::simt) {
        tiling.lanes = 1;
    } else if (rows.kind == Rows::Kind::along) {
        // To join many lanes' totals costs as much as several steps, so a row that is read once gets few.
        const std::int64_t enough = rows.passes > 1 ? steps : std::max(warp_units, 2 * to_fill);
        tiling.lanes = power_within(std::min(steps, enough), form.threads);
    } else {
        // A row that is read twice should stay in registers, even if a warp then reads shorter stretches.
        const bool is_holdable = rows.passes > 1 && steps * line_units <= form.threads;
        const std::int64_t widest = rows.kind == Rows::Kind::transposed ? sector_units
                                    : is_holdable                       ? line_units
                                                                        : warp_units;
        const bool wants_all = rows.kind == Rows::Kind::transposed || is_holdable;
        const std::int64_t narrowest = power_within(rows.side_by_side, std::min<std::int64_t>(widest, form.threads));
        tiling.lanes = power_within(wants_all ? steps : std::min(steps, to_fill), form.threads / narrowest);
        tiling.spacing = rows.side_by_side > narrowest ? form.threads / tiling.lanes : narrowest;
    }
    tiling.items = form.threads / tiling.lanes;
    tiling.tiles = ceil_div(rows.count, tiling.items);
    // Where the last tile would be mostly idle, all share the rows evenly, if that lets go of no row that was held.
    if (rows.kind != Rows::Kind::across || tiling.items != tiling.spacing || tiling.lanes < 8) return;
    const auto busy_share = [&](std::int64_t tiles, std::int64_t lanes) {
        return static_cast<double>(lanes) / static_cast<double>(tiles);
    };
    for (const std::int64_t tiles : {tiling.tiles - 1, tiling.tiles}) {
        const std::int64_t items = ceil_div(rows.count, std::max<std::int64_t>(tiles, 1)), lanes = form.threads / items;
        const bool lets_go = rows.units <= tiling.lanes * form.batch && rows.units > lanes * form.batch;
        if (tiles == 0 || lets_go || busy_share(tiles, lanes) <= busy_share(tiling.tiles, tiling.lanes)) continue;
        tiling = {.lanes = lanes, .spacing = items, .items = items, .tiles = tiles};
        return;
    }
}

std::int64_t useful_slices(const Rows& rows, const Form& form, const Tiling& tiling, const Profile& profile) {
    const std::int64_t steps = ceil_div(rows.units, tiling.lanes * form.batch);
    const bool is_simd = form.style == Style::simd;
    if (!rows.reduces && !is_simd) return ceil_div(steps, rows.kind == Rows::Kind::across ? 4 : 1);
    if (!rows.reduces) return std::min(ceil_div(steps, 8), ceil_div(std::int64_t{profile.cores} * 16, tiling.tiles));
    if (form.style == Style::plain) return 1;
    const std::int64_t groups = std::int64_t{profile.cores} * (is_simd ? 2 : std::max(2048 / form.threads, 1));
    // Slices cost launches, and another pass over the row from memory.
    if (tiling.tiles >= (is_simd ? groups : groups / 4)) return 1;
    const bool has_many_totals = !is_simd && rows.kind == Rows::Kind::across;
    return std::min((has_many_totals ? groups / 2 : 2 * groups) / tiling.tiles, steps / (is_simd ? 64 : 4));
}

}  // namespace

Tiling tiling_of(const Rows& rows, const Form& form, std::int64_t slices, double most_steps, const Profile& profile) {
    Tiling tiling;
    share_rows(tiling, rows, form, profile);
    const std::int64_t step = tiling.lanes * form.batch, steps = std::max<std::int64_t>(ceil_div(rows.units, step), 1);
    if (slices == 0) slices = useful_slices(rows, form, tiling, profile);
    if (slices != 1 || !rows.reduces || form.style == Style::plain)
        slices = std::max(slices, ceil_div(steps, static_cast<std::int64_t>(std::clamp(most_steps, 1.0, 0x1p62))));
    const std::int64_t slice_steps = ceil_div(steps, std::max<std::int64_t>(slices, 1));
    tiling.slices = ceil_div(steps, slice_steps);
    tiling.slice_units = slice_steps * step;

    const std::int64_t in_step = form.batch * terms_in_unit(rows, form);
    const double run_terms = std::max(64.0, std::sqrt(static_cast<double>(slice_steps * in_step)));
    tiling.run_units = std::min(ceil_div(static_cast<std::int64_t>(run_terms), in_step), slice_steps) * step;
    return tiling;
}

Tiling tiling_to_merge(const Rows& rows, const Form& form, std::int64_t slices) {
    Tiling tiling{.lanes = form.style == Style::simt ? power_within(slices, form.threads) : 1};
    tiling.items = form.threads / tiling.lanes;
    tiling.tiles = ceil_div(rows.count, tiling.items);
    return tiling;
}

std::int64_t roundings_of(const Rows& rows, const Form& form, const Tiling& tiling) {
    const auto depth = [](std::int64_t lanes) {
        return static_cast<std::int64_t>(std::bit_width(std::bit_ceil(static_cast<std::uint64_t>(lanes))));
    };
    const std::int64_t merging = tiling_to_merge(rows, form, tiling.slices).lanes;
    return tiling.run_units / tiling.lanes * terms_in_unit(rows, form) +
           ceil_div(tiling.slice_units, tiling.run_units) + depth(tiling.lanes * form.lanes) +
           ceil_div(tiling.slices, merging) + depth(merging);
}

}  // namespace lockstep::solvers::tensor
