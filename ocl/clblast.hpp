#pragma once

#include <CL/cl.h>

#include <array>

#include "backend/handle.hpp"

namespace lockstep::ocl {

bool clblast_is_usable();

/// The event, if there is a place for one, is that of the last launch.
void enqueue_clblast_gemm(cl_command_queue queue, const backend::LibraryGemm& gemm,
                          const std::array<backend::Range, 3>& matrices, double alpha, double beta, cl_event* event);

}  // namespace lockstep::ocl
