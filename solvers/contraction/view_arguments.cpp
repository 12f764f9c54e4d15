#include "solvers/contraction/view_arguments.hpp"

#include <algorithm>
#include <bit>
#include <cctype>
#include <cstdlib>

#include "backend/text.hpp"

namespace lockstep::solvers {
namespace {

/// The bits that hold a coordinate, and the same less its limit, with a bias that is the top bit.
int field_width(const View& view, std::size_t axis) {
    const std::int64_t limit = view.window.limit[axis];
    if (limit == 0) return 0;
    const auto [least, greatest] = coordinate_range(view, axis);
    return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(std::max({limit - least, greatest, limit})))) + 1;
}

int position_width(const View& view) { return field_width(view, 0) + field_width(view, 1) + field_width(view, 2); }

constexpr std::size_t usual_modes = 3, rare_modes = 5;

std::size_t most_modes(std::initializer_list<const View*> views) {
    std::size_t most = 0;
    for (const View* view : views) most = std::max({most, view->rows.size(), view->columns.size()});
    return most <= usual_modes ? usual_modes : most <= rare_modes ? rare_modes : most_view_modes;
}

std::int64_t largest_index(std::initializer_list<const View*> views) {
    std::int64_t largest = 0;
    for (const View* view : views) {
        if (position_width(*view) > 32) return INT64_MAX;
        largest = std::max(largest, reach_of(*view));
    }
    return largest;
}

}  // namespace

Objection view_refusal(const View& view) {
    if (position_width(view) > 64) return "the image's coordinates do not fit in 64 bits";
    return {};
}

ViewWriter::ViewWriter(LaunchBuilder& launch, std::initializer_list<const View*> views, Parameters parameters)
    : launch_(launch), indices_(launch, largest_index(views)), parameters_(parameters), most_modes_(most_modes(views)) {
    if (most_modes_ != usual_modes) launch_.define("MAX_MODES", static_cast<std::int64_t>(most_modes_));
}

void ViewWriter::add(char name, const View& view, Access access) {
    const auto option = static_cast<char>(std::toupper(name));
    const Shifts shifts{0, field_width(view, 0), field_width(view, 0) + field_width(view, 1)};
    const std::size_t least_modes = parameters_ == Parameters::all ? most_modes_ : 0;
    const bool has_window = parameters_ == Parameters::all || is_windowed(view);
    launch_.buffer(concat(name), view.storage, access).batches(concat(name), view.storage, view.batch_stride);
    indices_.axis(concat(name, "_rows"), concat(option, "_ROW_MODES"), view.rows, shifts, least_modes);
    indices_.axis(concat(name, "_columns"), concat(option, "_COLUMN_MODES"), view.columns, shifts, least_modes);
    launch_.define(concat(option, "_WINDOWED"), has_window ? 1 : 0);
    if (!has_window) return;

    std::uint64_t origin = 0, limit = 0, top_bits = 0;
    for (std::size_t axis = 0; axis < shifts.size(); ++axis) {
        if (view.window.limit[axis] == 0) continue;
        top_bits |= std::uint64_t{1} << (shifts[axis] + field_width(view, axis) - 1);
        origin += static_cast<std::uint64_t>(view.window.origin[axis]) << shifts[axis];
        limit += static_cast<std::uint64_t>(view.window.limit[axis]) << shifts[axis];
    }
    indices_.value(concat(name, "_origin"), origin + top_bits);
    indices_.value(concat(name, "_limit"), limit);
    indices_.value(concat(name, "_top_bits"), top_bits);
}

}  // namespace lockstep::solvers
