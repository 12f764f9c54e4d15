#pragma once

#include <algorithm>
#include <cstdint>

#include "lockstep/tensor.hpp"

namespace lockstep {

/// What a call's accuracy depends on. docs/verification.md turns it into a bound for each element.
struct Numerics {
    /// The most roundings that a term meets on its way into the sum. 0 leaves it at most_roundings().
    std::int64_t roundings = 0;
    bool uses_matrix_units = false;   ///< They truncate, where other units round to nearest.
    bool uses_tf32 = false;           ///< Factors are rounded to 11 bits, which only Gemm::allow_tf32 permits.
    bool uses_winograd = false;       ///< Factors are transformed, so sums of integers are not exact.
    bool flushes_subnormals = false;  ///< In its factors, its partial sums and its results.

    bool operator==(const Numerics&) const = default;
};

/// The most terms that are added one after another into one accumulator, for a result of this type. A longer sum is
/// made of several such runs.
constexpr std::int64_t longest_running_sum(DataType result, bool uses_matrix_units) {
    if (result == DataType::i32) return std::int64_t{1} << 40;  // It is exact.
    if (result == DataType::bf16) return 262144;
    return result == DataType::f16 || uses_matrix_units ? 32768 : 4608;
}

/// No call states more roundings than this, for a sum of `terms`.
constexpr std::int64_t most_roundings(std::int64_t terms, DataType result, bool uses_matrix_units) {
    return std::max(longest_running_sum(result, uses_matrix_units), terms / 256) + 512;
}

}  // namespace lockstep
