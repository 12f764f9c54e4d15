#pragma once

#include <array>
#include <optional>
#include <vector>

#include "solvers/contraction/slices.hpp"
#include "solvers/cpu/microkernels.hpp"

namespace lockstep::solvers::cpu {

/// The most rows or lanes of depth in a block, which sizes the kernel's tables.
inline constexpr int longest_runs = 512;

/// The most columns that are multiplied without packing.
inline constexpr int thin_columns = 4;
/// The lines of A that are then read side by side.
inline constexpr int thin_streams = 8;

/// How a factor lies: as kernels/cpu/forms.h has it. One in strips is multiplied in place.
enum class Form { unpacked, row_strips, depth_strips };

struct Forms {
    Form a = Form::unpacked, b = Form::unpacked;
};

/// How an operand is read in vectors.
struct Reading {
    Along along;
    int pitch;      ///< Between neighbours.
    double pieces;  ///< The loads that a vector takes, on average.
    double cycles;  ///< An estimate, for each vector.
};

Reading reading_of(const View& view, const Microkernel& microkernel);

/// The axis along which the thin kernel reads A, if that kernel can take the part.
std::optional<Along> thin_reading(const Contraction& part, const Microkernel& microkernel);

/// How a config cuts one contraction into shares, and a share into steps.
struct Blocking {
    Microkernel microkernel;
    Forms forms;
    Slicing slicing;
    std::int64_t blocks_m, blocks_n;
    std::int64_t rows, columns, depth;  ///< Of the largest block, in whole vectors and tiles.
    std::int64_t panel;                 ///< How many of the columns are packed at a time.
    bool carries;                       ///< Whether sums wait in local memory, and not in C, for the next step.
    std::int64_t kept_steps;  ///< Of A's block, if all of them stay packed for the blocks of C beside it; or else 0.

    [[nodiscard]] std::int64_t shares(const Contraction& part) const {
        return part.batch * slicing.count * blocks_m * blocks_n;
    }
    [[nodiscard]] std::int64_t lanes_of_depth() const { return depth / microkernel.interleave; }
    /// The elements of local memory for A, for B, and for the sums.
    [[nodiscard]] std::array<std::int64_t, 3> local_elements() const;
};

/// Throws ErrorKind::unsupported if the config is out of range or its blocks do not fit in local memory.
Blocking blocking_of(const Contraction& part, const DeviceInfo& device, const Config& config,
                     const Microkernel& microkernel, Forms forms = {});

/// From the shortest estimated time. One of them needs no workspace.
std::vector<Config> ranked_configs(const Contraction& part, const DeviceInfo& device, const Microkernel& microkernel,
                                   Forms forms = {});

}  // namespace lockstep::solvers::cpu
