#include "runtime/fusion/schedule.hpp"

#include <algorithm>
#include <map>

#include "backend/text.hpp"
#include "runtime/aliasing.hpp"
#include "runtime/buffer_access.hpp"

namespace lockstep::runtime::fusion {

Range extent_of(const Buffer& buffer, const Tensor& tensor) {
    Range range = BufferAccess::range_of(buffer);
    range.size = bytes_of(tensor);
    return range;
}

bool overlap(const Range& first, const Range& second) {
    return first.shares_space_with(second) &&
           std::max(first.start(), second.start()) < std::min(first.start() + first.size, second.start() + second.size);
}

bool is_same(const Range& first, const Range& second) {
    return first.shares_space_with(second) && first.start() == second.start() && first.size == second.size;
}

Step::Step(const Problem& given, std::vector<Buffer> its_buffers, Options its_options)
    : problem(ops::validate(given)),
      buffers(std::move(its_buffers)),
      options(std::move(its_options)),
      operands(ops::operands(problem)) {
    Aliasing(operands).check(BufferAccess::ranges_of(buffers));
    for (std::size_t i = 0; i < operands.size(); ++i) {
        extents.push_back(operands[i].use == ops::Use::none ? Range{} : extent_of(buffers[i], operands[i].tensor));
        if (extents[i].size > buffers[i].size())
            fail(ErrorKind::abi_mismatch, operands[i].name, " needs ", extents[i].size, " bytes, given ",
                 buffers[i].size());
    }
}

bool Step::reads(const Range& range) const {
    for (std::size_t i = 0; i < operands.size(); ++i) {
        if (operands[i].is_read() && overlap(extents[i], range)) return true;
    }
    return false;
}

bool Step::writes(const Range& range) const {
    for (std::size_t i = 0; i < operands.size(); ++i) {
        if (operands[i].is_written() && overlap(extents[i], range)) return true;
    }
    return options.workspace && overlap(BufferAccess::range_of(*options.workspace), range);
}

bool Step::conflicts_with(const Step& other) const {
    for (std::size_t i = 0; i < operands.size(); ++i) {
        if (operands[i].is_written() ? other.touches(extents[i]) : other.writes(extents[i])) return true;
    }
    return false;
}

bool Step::is_free() const {
    return options.solver.empty() && options.config.empty() && !options.workspace && !options.workspace_limit &&
           !options.constant_operand;
}

Buffer Schedule::new_intermediate(std::size_t bytes) {
    auto memory = std::make_shared<Memory>(bytes);
    transient.insert(memory.get());
    return BufferAccess::whole(std::move(memory), bytes);
}

bool Schedule::is_needed_after(Place step, const Range& range) const {
    return !transient.contains(range.memory) ||
           std::any_of(std::next(std::list<Step>::const_iterator(step)), steps.end(),
                       [&](const Step& later) { return later.reads(range); });
}

bool Schedule::commutes_between(const Step& step, Place first, Place last) {
    return std::none_of(std::next(first), last, [&](const Step& other) { return step.conflicts_with(other); });
}

void Schedule::replace_memory(Place first, Place last, const Memory* memory, const Buffer& buffer) {
    for (Step& step : std::ranges::subrange(first, last)) {
        if (std::ranges::count(step.extents, memory, &Range::memory) == 0) continue;
        std::vector<Buffer> buffers = step.buffers;
        for (Buffer& own : buffers) {
            const Range range = BufferAccess::range_of(own);
            if (range.memory == memory) own = buffer.slice(range.offset, range.size);
        }
        step = Step(step.problem, std::move(buffers), step.options);
    }
}

std::map<const Memory*, int> Schedule::writers() const {
    std::map<const Memory*, int> writers;
    for (const Step& step : steps) {
        for (std::size_t i = 0; i < step.operands.size(); ++i)
            writers[step.extent(i).memory] += step.operands[i].is_written() ? 1 : 0;
        if (step.options.workspace) writers[BufferAccess::range_of(*step.options.workspace).memory] += 2;
    }
    return writers;
}

std::set<const Memory*> Schedule::constants() const {
    std::map<const Memory*, int> writers = this->writers();
    std::set<const Memory*> found;
    std::ranges::copy_if(weights, std::inserter(found, found.end()),
                         [&](const Memory* weight) { return writers[weight] == 0; });
    for (const Step& step : steps) {
        bool is_constant = !step.options.workspace;
        for (std::size_t i = 0; i < step.operands.size(); ++i) {
            const auto [memory, offset, size] = step.extent(i);
            if (size > 0 && step.operands[i].is_read()) is_constant &= found.contains(memory);
            if (size > 0 && step.operands[i].is_written())
                is_constant &= transient.contains(memory) && writers[memory] == 1;
        }
        for (std::size_t i = 0; is_constant && i < step.operands.size(); ++i) {
            if (step.extent(i).size > 0) found.insert(step.extent(i).memory);
        }
    }
    return found;
}

}  // namespace lockstep::runtime::fusion
