#pragma once

#include <cstdint>
#include <vector>

#include "backend/handle.hpp"
#include "lockstep/tensor.hpp"

namespace lockstep::api {

/// Which bytes of its buffer an operand occupies: a start, plus 0 to `most` times each step's `bytes`.
struct Footprint {
    struct Step {
        std::int64_t bytes = 0, most = 0;
    };
    std::vector<std::int64_t> starts{};  ///< In order. There are none if it occupies nothing.
    std::vector<Step> steps{};
    std::int64_t reach = 0;  ///< From a start to the last byte that belongs to it.
};

Footprint footprint_of(const Tensor& tensor);

/// Whether two operands share a byte. Interleaved blocks of one matrix, as LAPACK uses them, do not.
bool clash(const backend::Range& first, const Footprint& first_bytes, const backend::Range& second,
           const Footprint& second_bytes);

}  // namespace lockstep::api
