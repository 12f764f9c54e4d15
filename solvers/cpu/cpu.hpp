#pragma once

#include "solvers/cpu/blocks.hpp"
#include "solvers/solver.hpp"

namespace lockstep::solvers::cpu {

/// Why no solver for CPUs can run on it.
Objection device_refusal(const DeviceInfo& device);
/// Why kernels/cpu/contract.cl cannot run the part.
Objection contraction_refusal(const Contraction& part, const DeviceInfo& device);

/// The launches that multiply, and that add any slices.
Plan plan_of(const Contraction& part, const Blocking& blocking, const DeviceInfo& device);

}  // namespace lockstep::solvers::cpu
