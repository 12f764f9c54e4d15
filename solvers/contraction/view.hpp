#pragma once

#include <cstdint>
#include <utility>

#include "solvers/common/axis.hpp"
#include "solvers/solver.hpp"

namespace lockstep::solvers {

/// An element is real if 0 <= origin + its modes' steps < limit on each axis, and is padding otherwise.
/// An axis that needs no test has a limit of 0, and no mode steps along it.
struct Window {
    Coordinates origin{}, limit{};

    bool operator==(const Window&) const = default;
};

/// Element (i, j) of batch b lies at storage.start + b * batch_stride + offset_at(rows, i) + offset_at(columns, j).
/// If the storage is listed, its list stands for the second term. Padding reads as zero and is not written.
struct View {
    Storage storage;
    std::size_t alignment = full_alignment;  ///< Of the buffer, in bytes.
    std::int64_t batch_stride = 0;
    Axis rows{}, columns{};  ///< In a contraction at most 3 modes each, or 5 with some Features.
    Window window{};
};

/// Drops the window tests that cannot fail, and simplifies the axes.
View normalised(View view);

bool is_windowed(const View& view);

/// Whether all batches are the same matrix.
inline bool is_shared(const View& view) { return view.batch_stride == 0 && view.storage.listed == 0; }

/// The distance in elements between the lowest and the highest of one batch.
std::int64_t reach_of(const View& view);

/// The least and the greatest coordinate on a spatial axis among all elements, padding included.
std::pair<std::int64_t, std::int64_t> coordinate_range(const View& view, std::size_t axis);

enum class Along { rows, columns };

/// The axis whose neighbours lie closer together in memory.
Along contiguous_axis(const View& view);

/// Whether each run of `width` elements that starts at a multiple of `width` is contiguous, aligned to its size, and
/// either all real or all padding. Only the last run of an axis of one mode may be short.
bool has_vectors(const View& view, Along along, std::int64_t width);

}  // namespace lockstep::solvers
