#include "solvers/contraction/view.hpp"

#include <algorithm>
#include <set>

namespace lockstep::solvers {
namespace {

/// How many runs of 8 elements the start of an axis touches, for each of its elements.
double scatter_of(const Axis& axis) {
    const std::int64_t count = std::min<std::int64_t>(length_of(axis), 32);
    std::set<std::int64_t> runs;
    for (std::int64_t i = 0; i < count; ++i) runs.insert(offset_at(axis, i) >> 3);
    return static_cast<double>(runs.size()) / static_cast<double>(count);
}

}  // namespace

View normalised(View view) {
    for (std::size_t axis = 0; axis < view.window.limit.size(); ++axis) {
        const auto [least, greatest] = coordinate_range(view, axis);
        if (view.window.limit[axis] > 0 && (least < 0 || greatest >= view.window.limit[axis])) continue;
        view.window.origin[axis] = view.window.limit[axis] = 0;
        for (Mode& mode : view.rows) mode.step[axis] = 0;
        for (Mode& mode : view.columns) mode.step[axis] = 0;
    }
    view.rows = simplified(view.rows);
    view.columns = simplified(view.columns);
    return view;
}

bool is_windowed(const View& view) { return view.window != Window{}; }

std::int64_t reach_of(const View& view) {
    std::int64_t reach = 0;
    for (const Axis* axis : {&view.rows, &view.columns}) {
        for (const Mode& mode : *axis) reach += (mode.size - 1) * std::abs(mode.stride);
    }
    return reach;
}

std::pair<std::int64_t, std::int64_t> coordinate_range(const View& view, std::size_t axis) {
    std::int64_t least = view.window.origin[axis], greatest = least;
    for (const Axis* modes : {&view.rows, &view.columns}) {
        for (const Mode& mode : *modes) {
            (mode.step[axis] < 0 ? least : greatest) += (mode.size - 1) * mode.step[axis];
        }
    }
    return {least, greatest};
}

Along contiguous_axis(const View& view) {
    return scatter_of(view.columns) < scatter_of(view.rows) ? Along::columns : Along::rows;
}

bool has_vectors(const View& view, Along along, std::int64_t width) {
    const Axis& run = along == Along::rows ? view.rows : view.columns;
    const Axis& across = along == Along::rows ? view.columns : view.rows;
    const auto aligned = [&](const Mode& mode) { return mode.stride % width == 0; };
    return run[0].stride == 1 && run[0].step == Coordinates{} && (run.size() == 1 || run[0].size % width == 0) &&
           std::all_of(run.begin() + 1, run.end(), aligned) && std::ranges::all_of(across, aligned) &&
           view.batch_stride % width == 0 && view.storage.start % width == 0 &&
           view.alignment % (static_cast<std::size_t>(width) * size_of(view.storage.type)) == 0;
}

}  // namespace lockstep::solvers
