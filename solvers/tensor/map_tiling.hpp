#pragma once

#include <cstdint>

#include "solvers/tensor/form.hpp"

namespace lockstep::solvers::tensor {

/// The rows that a launch of map.cl works on.
struct Rows {
    enum class Kind {
        none,        ///< All elements are one row.
        along,       ///< Lines run along the rows.
        across,      ///< A work-item has a unit of rows.
        transposed,  ///< The same, where a row is only an axis along which an input is contiguous.
    };

    Kind kind = Kind::none;
    std::int64_t count = 1;         ///< Of rows, or of units of rows.
    std::int64_t units = 0;         ///< In a row.
    std::int64_t side_by_side = 1;  ///< The units of rows that are neighbours in memory.
    int passes = 1;                 ///< Over a row.
    bool reduces = false;
};

/// How work-items share them. The names are those of the kernel's parameters.
struct Tiling {
    std::int64_t lanes = 1, spacing = 1;
    std::int64_t items = 1;  ///< The rows, or units of rows, in a tile.
    std::int64_t tiles = 1, slices = 1, slice_units = 0, run_units = 1;
};

/// With `slices` of 0 it chooses them. No work-item gets more than `most_steps`, if that can be helped.
Tiling tiling_of(const Rows& rows, const Form& form, std::int64_t slices, double most_steps, const Profile& profile);
/// For the launch that merges the slices' partial results.
Tiling tiling_to_merge(const Rows& rows, const Form& form, std::int64_t slices);
std::int64_t roundings_of(const Rows& rows, const Form& form, const Tiling& tiling);

}  // namespace lockstep::solvers::tensor
