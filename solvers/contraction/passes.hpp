#pragma once

#include <functional>

#include "solvers/contraction/contraction.hpp"

// A depth that is too long for one running sum is cut into passes, each of which adds to C. They need no workspace.
namespace lockstep::solvers {

/// Whether C can hold a sum between passes with no loss.
bool takes_passes(const Contraction& part);

/// The plan that `plan_of` gives, in as many passes as its numerics call for.
Plan in_passes(const Contraction& part, const std::function<Plan(const Contraction&)>& plan_of);

}  // namespace lockstep::solvers
