#pragma once

#include "solvers/solver.hpp"

// The solvers of the fast families. Each operation puts its own in order, in ops/NAME/solvers.cpp.
namespace lockstep::solvers {

SolverPointer make_hopper_gemm();
SolverPointer make_hopper_conv();
SolverPointer make_split_gemm();
SolverPointer make_split_conv();
SolverPointer make_mma_gemm();
SolverPointer make_mma_conv();
SolverPointer make_mma_grouped();
SolverPointer make_asm_gemm();
SolverPointer make_asm_conv();
SolverPointer make_dot_gemm();
SolverPointer make_dot_conv();
SolverPointer make_cpu_gemm();
SolverPointer make_cpu_conv();
SolverPointer make_cpu_direct();
SolverPointer make_cpu_grouped();
SolverPointer make_cpu_winograd();
SolverPointer make_tiled_gemm();
SolverPointer make_tiled_conv();
SolverPointer make_tiled_dot_gemm();
SolverPointer make_tiled_dot_conv();
SolverPointer make_tiled_direct();
SolverPointer make_tiled_grouped();
SolverPointer make_tiled_skinny();
SolverPointer make_tiled_winograd();
/// Runs 1x1 convolutions as GEMMs on `gemm`, in whose family it is.
SolverPointer make_conv1x1(const SolverPointer& gemm);
SolverPointer make_clblast_gemm();

}  // namespace lockstep::solvers
