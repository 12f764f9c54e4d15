#pragma once

#include "solvers/cpu/blocks.hpp"

// The host's side of kernels/cpu/contract.cl, thin.cl, sum.cl and prepack.cl.
namespace lockstep::solvers::cpu {

/// `count` indices in strips of `lanes`. A view with such an axis may be longer along it than its contraction is.
Axis strips_of(std::int64_t count, std::int64_t lanes, std::int64_t strip);

/// The elements from one strip to the next, for strips of so many vectors.
std::int64_t strip_size(std::int64_t vectors, std::int64_t lanes);

backend::Launch contract(const Contraction& part, const Blocking& blocking, const DeviceInfo& device);
backend::Launch thin(const Contraction& part, const Blocking& blocking, Along along);
/// Finishes `part` from its partial_results.
backend::Launch sum(const Contraction& part, const Blocking& blocking, const DeviceInfo& device);

struct Prepacking {
    backend::Launch launch;
    View packed;  ///< In Form::row_strips, as the plan's Derived.
};
Prepacking prepack(const View& factor, std::int64_t batch, const Microkernel& microkernel, const DeviceInfo& device);

}  // namespace lockstep::solvers::cpu
