#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backend/signature.hpp"

// NVIDIA's OpenCL spends host time on every argument of every launch, whatever its size: 56 scalars nearly double the
// cost of a launch. So a kernel's scalars are passed as one block. The checks still see the parameters as declared.
namespace lockstep::ocl {

/// A kernel's pointers in their order, and then the block, in which each scalar is aligned to its size.
struct ScalarBlock {
    /// For each declared parameter: a pointer's new index, or a scalar's offset in the block.
    std::vector<std::size_t> places;
    std::size_t index = 0;
    std::size_t bytes = 0;  ///< 0 if there are no scalars, and so no block.
};

ScalarBlock scalar_block_of(const backend::Signature& kernel);

/// NVIDIA's PTX with each kernel taking its ScalarBlock. Empty if any part of it is not as expected.
std::optional<std::string> with_scalar_blocks(std::string ptx, std::span<const backend::Signature> kernels);

}  // namespace lockstep::ocl
