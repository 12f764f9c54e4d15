#include "runtime/aliasing.hpp"

#include <algorithm>
#include <numeric>

#include "solvers/common/axis.hpp"

namespace lockstep::runtime {
namespace {

using Step = Footprint::Step;

/// The distances that the steps of two footprints can cover together.
class Distances {
public:
    Distances(std::vector<Step> steps, const std::vector<Step>& more) {
        steps.insert(steps.end(), more.begin(), more.end());
        std::ranges::sort(steps, {}, &Step::bytes);
        for (const Step& step : steps) add(step);
    }

    [[nodiscard]] bool include(std::int64_t distance) const { return include(distance, levels_.size()); }

private:
    /// A step, how far the smaller ones reach, and what divides all of them and it.
    struct Level {
        Step step;
        std::int64_t reach_below = 0, divisor = 0;
    };

    void add(const Step& step) {
        if (levels_.empty()) return levels_.push_back({step, 0, step.bytes});
        Level& last = levels_.back();
        const std::int64_t ratio = step.bytes / last.step.bytes;
        // A multiple of the last step that leaves no gap is more of that step, so equal pitches cost no search.
        if (step.bytes % last.step.bytes == 0 && ratio <= last.step.most + 1) {
            last.step.most += ratio * step.most;
        } else {
            levels_.push_back(
                {step, last.reach_below + last.step.bytes * last.step.most, std::gcd(last.divisor, step.bytes)});
        }
    }

    [[nodiscard]] bool include(std::int64_t distance, std::size_t level_count) const {
        if (level_count == 0) return distance == 0;
        const auto& [step, reach_below, divisor] = levels_[level_count - 1];
        if (distance % divisor != 0) return false;
        for (std::int64_t times = std::min(distance / step.bytes, step.most); times >= 0; --times) {
            const std::int64_t rest = distance - times * step.bytes;
            if (rest > reach_below) break;
            if (include(rest, level_count - 1)) return true;
        }
        return false;
    }

    std::vector<Level> levels_;
};

/// One past the last byte.
std::size_t end_of(const Footprint& footprint) {
    return static_cast<std::size_t>(footprint.starts.back() + footprint.reach + 1);
}

}  // namespace

Footprint footprint_of(const Tensor& tensor) {
    if (ops::element_count(tensor) == 0) return {};
    const auto size = static_cast<std::int64_t>(size_of(tensor.type));
    Footprint footprint{.starts = {0}, .steps = {{1, size - 1}}};
    Tensor batch{tensor.type, tensor.shape, tensor.strides};
    if (!tensor.offsets.empty()) {
        batch.shape[0] = 1;
        footprint.starts = tensor.offsets;
        for (std::int64_t& start : footprint.starts) start *= size;
        std::ranges::sort(footprint.starts);
    }
    for (const solvers::Mode& mode : solvers::axis_over(batch, ops::axes_by_stride(batch))) {
        if (mode.stride != 0) footprint.steps.push_back({mode.stride * size, mode.size - 1});
    }
    for (const Step& step : footprint.steps) footprint.reach += step.bytes * step.most;
    return footprint;
}

bool clash(const backend::Range& first, const Footprint& first_bytes, const backend::Range& second,
           const Footprint& second_bytes) {
    if (!first.shares_space_with(second) || first_bytes.starts.empty() || second_bytes.starts.empty()) return false;
    // The executor names a buffer that is too short. What follows it in memory differs from backend to backend.
    if (end_of(first_bytes) > first.size || end_of(second_bytes) > second.size) return false;
    if (first.start() + end_of(first_bytes) <= second.start()) return false;
    if (second.start() + end_of(second_bytes) <= first.start()) return false;

    // A shared byte is some steps up from the first operand's start, and some steps down from the second one's end.
    const Distances distances(first_bytes.steps, second_bytes.steps);
    const std::int64_t to_end = static_cast<std::int64_t>(second.start() - first.start()) + second_bytes.reach;
    for (const std::int64_t start : first_bytes.starts) {
        for (auto other = std::ranges::lower_bound(second_bytes.starts, start - to_end);
             other != second_bytes.starts.end(); ++other) {
            const std::int64_t distance = *other + to_end - start;
            if (distance > first_bytes.reach + second_bytes.reach) break;
            if (distances.include(distance)) return true;
        }
    }
    return false;
}

Aliasing::Aliasing(const std::vector<ops::Operand>& operands) {
    for (const ops::Operand& operand : operands) {
        if (operand.is_written()) outputs_.push_back({names_.size(), operand.in_place_of});
        names_.push_back(operand.name);
        footprints_.push_back(operand.use == ops::Use::none ? Footprint{} : footprint_of(operand.tensor));
    }
}

Aliasing::Aliasing(const std::vector<ops::Operand>& operands, const backend::Plan& plan) : Aliasing(operands) {
    workspace_ = footprint_of({DataType::i8, {static_cast<std::int64_t>(plan.workspace)}, {1}});
    for (std::size_t i = 0; i < operands.size(); ++i)
        footprints_[i] = touches(plan, static_cast<backend::Role>(i)) ? footprint_of(operands[i].tensor) : Footprint{};
}

void Aliasing::check(std::span<const backend::Range> operands) const {
    if (operands.size() != names_.size())
        fail(ErrorKind::invalid, "expected the operands {", join(names_, ", "), "}, given a list of ", operands.size());
    for (const auto& [written, in_place_of] : outputs_) {
        for (std::size_t i = 0; i < operands.size(); ++i) {
            if (i == written || !operands[i].shares_space_with(operands[written]) ||
                !clash(operands[i], footprints_[i], operands[written], footprints_[written]))
                continue;
            if (operands[i].start() == operands[written].start() && std::ranges::count(in_place_of, i) > 0) continue;
            fail(ErrorKind::invalid, names_[written], " is written, and overlaps ", names_[i]);
        }
    }
}

void Aliasing::check_workspace(const backend::Range& workspace, std::span<const backend::Range> operands) const {
    for (std::size_t i = 0; i < operands.size(); ++i) {
        if (clash(workspace, workspace_, operands[i], footprints_[i]))
            fail(ErrorKind::invalid, "the workspace overlaps ", names_[i]);
    }
}

}  // namespace lockstep::runtime
