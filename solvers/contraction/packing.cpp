#include "solvers/contraction/packing.hpp"

#include <algorithm>
#include <cstdlib>
#include <tuple>

#include "backend/arithmetic.hpp"
#include "backend/text.hpp"
#include "solvers/contraction/view_arguments.hpp"

namespace lockstep::solvers {

Packing::Packing(const View& input, Along along, std::int64_t batch, Role role)
    : source_(input),
      is_exchanged_(along == Along::columns),
      batches_(is_shared(input) ? 1 : batch),
      vector_(16 / static_cast<std::int64_t>(size_of(input.storage.type))),
      role_(role) {
    if (is_exchanged_) std::swap(source_.rows, source_.columns);
    const std::int64_t length = length_of(source_.rows), cache_line = 8 * vector_;
    pitch_ = round_up(length, length >= 8 * cache_line ? cache_line : vector_);
}

double Packing::size() const {
    return static_cast<double>(pitch_) * static_cast<double>(length_of(source_.columns)) *
           static_cast<double>(batches_);
}

View Packing::copy() const {
    const std::int64_t lines = length_of(source_.columns), stride = pitch_ * lines;
    View view{storage_of(role_, {source_.storage.type, {stride * batches_}}),
              full_alignment,
              batches_ == 1 ? 0 : stride,
              {{length_of(source_.rows), 1}},
              {{lines, pitch_}}};
    if (is_exchanged_) std::swap(view.rows, view.columns);
    return view;
}

backend::Launch Packing::launch(const DeviceInfo& device) const {
    constexpr std::int64_t lines_of_item = 4, transposing_spread = 16;
    // The kernel's rows are the fewest modes that make whole vectors. It visits the rest in the source's order.
    View view = source_;
    view.rows.clear();
    std::vector<std::pair<Mode, Mode>> from_and_to;
    std::int64_t stride = 1;
    for (const Mode& mode : source_.rows) {
        if (stride % vector_ != 0 || source_.rows.size() + source_.columns.size() > most_view_modes) {
            view.rows.push_back(mode);
        } else {
            from_and_to.emplace_back(mode, Mode{mode.size, stride});
        }
        stride *= mode.size;
    }
    stride = pitch_;
    for (const Mode& mode : source_.columns) {
        if (mode.size > 1) from_and_to.emplace_back(mode, Mode{mode.size, stride});
        stride *= mode.size;
    }
    if (from_and_to.empty()) from_and_to.emplace_back();
    std::ranges::sort(from_and_to, {}, [](const auto& pair) {
        return std::tuple(std::abs(pair.first.stride), pair.second.stride, pair.second.size);
    });
    view.columns.clear();
    Axis to_columns;
    for (const auto& [from, to] : from_and_to) view.columns.push_back(from), to_columns.push_back(to);

    const std::int64_t rows = length_of(view.rows), columns = length_of(view.columns);
    const bool transposes = contiguous_axis(view) == Along::columns || rows <= 2 * vector_;
    const std::int64_t spread = transposes ? transposing_spread : 1;
    const View packed = copy();
    LaunchBuilder launch("contraction/pack.cl", "pack_view", view.storage.type);
    launch.define("INPUT", size_of(view.storage.type) == 2 ? "f16" : name_of(view.storage.type))
        .define("LINES", lines_of_item)
        .scalar("rows", static_cast<std::uint32_t>(rows))
        .scalar("columns", static_cast<std::uint32_t>(columns))
        .scalar("batches", static_cast<std::uint32_t>(batches_))
        .scalar("spread", static_cast<std::uint32_t>(spread));
    ViewWriter views(launch, {&view}, Parameters::all);
    views.add('a', view, Access::read);
    launch.buffer("to", packed.storage, Access::write).scalar("to_batch_stride", packed.batch_stride);
    views.add("to", "TO_MODES", to_columns);
    const std::int64_t blocks = ceil_div(rows, 2 * vector_) * ceil_div(columns, spread * lines_of_item) * batches_;
    if (blocks > INT32_MAX / 2 / spread) fail(ErrorKind::unsupported, "an input has too many parts to be packed");
    return launch.over_items(2 * spread * blocks, device);
}

}  // namespace lockstep::solvers
