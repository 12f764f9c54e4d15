#pragma once

#include <string>
#include <vector>

namespace lockstep::os {

/// The dot-product instructions that both the processor and the system allow, by Linux's names for their sets. It asks
/// the system to let this process use AMX, which makes the frames of its signal handlers larger.
std::vector<std::string> claim_instruction_sets();

}  // namespace lockstep::os
