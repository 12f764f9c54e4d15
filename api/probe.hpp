#pragma once

#include <string>
#include <vector>

#include "solvers/solver.hpp"

namespace lockstep::api {

/// Small problems that make the solver, with this config, launch the kernels that it launches for the task. They are
/// as ragged as those kernels allow: one with many tiles and several batches, one with a long sum, and the task itself
/// cut down. Where no small problem has the same kernels, as past 2^31 elements, they run the nearest variant.
std::vector<Problem> probes_for(const solvers::Task& task, const solvers::Solver& solver, const solvers::Config& config,
                                const backend::DeviceInfo& device);

/// The same for all problems that differ only in their sizes, or a real GEMM's transposes, and so could stand for
/// each other as probes.
std::string kind_of(const Problem& problem);

}  // namespace lockstep::api
