#pragma once

#include <string>
#include <vector>

namespace lockstep::os {

/// The processor's dot-product instructions, by Linux's names for their sets. AMX's also need claim_amx().
std::vector<std::string> instruction_sets();

/// Asks the system to let this process use AMX, which makes the frames of its signal handlers larger.
bool claim_amx();

}  // namespace lockstep::os
