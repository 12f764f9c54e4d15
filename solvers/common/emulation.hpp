#pragma once

#include <string>

namespace lockstep::solvers {

/// The GPU, or the CPU's instruction set, that LOCKSTEP_EMULATE names. Empty for none. Throws ErrorKind::invalid for an
/// unknown name.
std::string emulated_instructions();

}  // namespace lockstep::solvers
