#pragma once

#include "solvers/contraction/contraction.hpp"

// A complex product as one real product of the same cost, so that every family computes it at its full speed:
//
//     | re c |   | re a   -im a |   | re b |
//     | im c | = | im a    re a | * | im b |
namespace lockstep::solvers {

/// Adds the real part and the Expansion that stand for a complex part. C must have been multiplied by beta.
void add_complex_part(Contraction part, const Gemm& gemm, Lowering& lowering);

/// Completes a family's plan for such a real part.
Plan with_expansion(Plan plan, const Expansion& expansion, bool reads_c, const DeviceInfo& device);

}  // namespace lockstep::solvers
