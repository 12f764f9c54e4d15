#include <algorithm>
#include <map>

#include "ops/map/expression.hpp"
#include "ops/map_each/operation.hpp"
#include "runtime/fusion/schedule.hpp"

namespace lockstep::runtime::fusion {
namespace {

using Place = Schedule::Place;

// Past that length a launch is not the main cost. Fewer sets would not repay the compile of one more kernel.
constexpr std::int64_t longest_set = 1 << 16;
constexpr std::size_t fewest_sets = 4, most_operands = 64;

/// The step's map as a MapEach has it, if its tensors are short and lie alike with no gaps.
std::optional<Map> map_for_sets(const Step& step) {
    const auto* map = std::get_if<Map>(&step.problem);
    if (map == nullptr || !step.is_free() || !map->axes.empty()) return std::nullopt;
    const Tensor& model = map->outputs.front().tensor;
    const std::int64_t length = ops::element_count(model);
    const auto lies_otherwise = [&](const ops::Operand& operand) {
        return operand.use == ops::Use::none || operand.tensor.shape != model.shape ||
               (length > 1 && operand.tensor.strides != model.strides);
    };
    if (length == 0 || length > longest_set || ops::span_of(model) != length ||
        std::ranges::any_of(step.operands, lies_otherwise))
        return std::nullopt;
    const ops::Expression expression = ops::expression_of(*map);
    if (expression.phases > 0 || std::ranges::count(expression.nodes, ops::Node::Kind::index, &ops::Node::kind) > 0)
        return std::nullopt;
    Map each = *map;
    for (auto* tensors : {&each.inputs, &each.outputs}) {
        for (auto& [name, tensor] : *tensors) tensor = {tensor.type, {1}, {1}};
    }
    return each;
}

/// Steps of one map, each of which may wait for the last.
struct Sets {
    Map map;
    std::vector<Place> steps{};

    void join(Schedule& schedule) const {
        if (steps.size() < fewest_sets) return;
        MapEach each{map};
        std::vector<Buffer> buffers;
        for (const Place step : steps) {
            each.lengths.push_back(ops::element_count(step->operands.back().tensor));
            buffers.insert(buffers.end(), step->buffers.begin(), step->buffers.end());
        }
        Step joined(each, std::move(buffers));
        if (!schedule.runs_fast(joined)) return;
        schedule.steps.insert(steps.back(), std::move(joined));
        for (const Place step : steps) schedule.steps.erase(step);
    }
};

void join_at_the_last(Schedule& schedule, const std::set<const Memory*>& constants) {
    std::map<std::string, Sets> open;
    for (auto step = schedule.steps.begin(); step != schedule.steps.end(); ++step) {
        std::erase_if(open, [&](const auto& entry) {
            const std::vector<Place>& waiting = entry.second.steps;
            const bool ends = (waiting.size() + 1) * waiting.front()->operands.size() > most_operands ||
                              std::ranges::any_of(waiting, [&](Place one) { return one->conflicts_with(*step); });
            if (ends) entry.second.join(schedule);
            return ends;
        });
        const std::optional<Map> map = map_for_sets(*step);
        if (map && !constants.contains(step->extents.back().memory))
            open.try_emplace(command_of(*map), Sets{*map}).first->second.steps.push_back(step);
    }
    for (const auto& [command, sets] : open) sets.join(schedule);
}

}  // namespace

void join_small_maps(Schedule& schedule) {
    const std::set<const Memory*> constants = schedule.constants();
    // Those whose results are needed at once may still join at the first.
    for (int pass = 0; pass < 2; ++pass) {
        join_at_the_last(schedule, constants);
        schedule.steps.reverse();
    }
}

}  // namespace lockstep::runtime::fusion
