#include <algorithm>
#include <map>

#include "runtime/buffer_access.hpp"
#include "runtime/fusion/schedule.hpp"

namespace lockstep::runtime::fusion {
namespace {

using Place = Schedule::Place;

/// Whether the later step reads just what the earlier one did, and writes memory of the same sizes.
bool repeats(Place later, Place earlier) {
    for (std::size_t i = 0; i < later->operands.size(); ++i) {
        const Range own = later->extent(i), other = earlier->extent(i);
        const auto changes_it = [&](const Step& between) { return between.writes(own); };
        if (later->operands[i].is_written() ? own.offset != other.offset || own.memory->size() != other.memory->size()
                                            : !is_same(own, other) || std::any_of(earlier, later, changes_it))
            return false;
    }
    return later->problem == earlier->problem;
}

}  // namespace

void drop_repetitions(Schedule& schedule) {
    const std::map<const Memory*, int> writers = schedule.writers();
    const auto has_results_of_its_own = [&](const Step& step) {
        for (std::size_t i = 0; i < step.operands.size(); ++i) {
            const Memory* memory = step.extent(i).memory;
            if (!step.operands[i].is_written()) continue;
            if (step.operands[i].use != ops::Use::write || !schedule.transient.contains(memory) ||
                writers.at(memory) != 1)
                return false;
        }
        return step.is_free();
    };
    std::map<std::string, std::vector<Place>> by_command;
    for (auto next = schedule.steps.begin(); next != schedule.steps.end();) {
        const auto step = next++;
        if (!has_results_of_its_own(*step)) continue;
        std::vector<Place>& alike = by_command[command_of(step->problem)];
        const auto first = std::ranges::find_if(alike, [&](Place earlier) { return repeats(step, earlier); });
        if (first == alike.end()) {
            alike.push_back(step);
            continue;
        }
        for (std::size_t i = 0; i < step->operands.size(); ++i) {
            if (step->operands[i].is_written())
                Schedule::replace_memory(next, schedule.steps.end(), step->extent(i).memory,
                                         BufferAccess::whole_of((*first)->buffers[i]));
        }
        schedule.steps.erase(step);
    }
}

}  // namespace lockstep::runtime::fusion
