#include "solvers/common/emulation.hpp"

#include <algorithm>

#include "backend/os/system.hpp"
#include "backend/text.hpp"
#include "solvers/cpu/microkernels.hpp"
#include "solvers/matrix/instructions.hpp"

namespace lockstep::solvers {

std::string emulated_instructions() {
    std::string wanted = os::environment_variable("LOCKSTEP_EMULATE");
    if (wanted.empty()) return wanted;
    std::vector<std::string_view> names;
    for (const auto& [name, set] : matrix::named_sets()) names.push_back(name);
    for (const cpu::Microkernel& microkernel : cpu::dot_microkernels()) names.push_back(microkernel.instruction_set);
    if (std::ranges::count(names, wanted) == 0)
        fail(ErrorKind::invalid, "LOCKSTEP_EMULATE is '", wanted, "'; it must be one of ", join(names, ", "));
    return wanted;
}

}  // namespace lockstep::solvers
