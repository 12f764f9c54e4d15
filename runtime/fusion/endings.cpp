#include "runtime/fusion/endings.hpp"

#include <bit>

#include "backend/scalar.hpp"
#include "ops/map/stage.hpp"
#include "runtime/fusion/loop_nest.hpp"
#include "verify/number.hpp"

namespace lockstep::runtime::fusion {
namespace {

using ops::Node;

/// Recognises the forms that ops/map/functions.cpp gives the functions in question.
class Matcher {
public:
    explicit Matcher(const Map& map) : map_(map), expression_(ops::expression_of(map)) {}

    [[nodiscard]] const ops::Expression& expression() const { return expression_; }

    /// Returns the node that the activation is applied to.
    std::size_t take_activation(std::size_t node, Activation& activation) const {
        if (const std::optional<double> high = second_of(node, "min"))
            activation.high = *high, node = argument(node, 0);
        if (const std::optional<double> low = second_of(node, "max")) activation.low = *low, node = argument(node, 0);
        const Node& choice = expression_.nodes[node];
        if (choice.kind != Node::Kind::call || choice.function != nullptr) return node;
        const std::size_t test = argument(node, 0), product = argument(node, 1), value = argument(node, 2);
        const std::optional<double> slope = second_of(product, "multiply");
        if (!slope || second_of(test, "<") != 0 || argument(test, 0) != value || argument(product, 0) != value)
            return node;
        activation.slope = *slope;
        return value;
    }

    /// The inputs that the node adds up: one or two, or none if it does anything else.
    [[nodiscard]] std::vector<std::size_t> terms_of(std::size_t node) const {
        std::vector<std::size_t> terms = calls(node, "add") ? expression_.nodes[node].arguments : std::vector{node};
        for (std::size_t& term : terms) {
            if (calls(term, "multiply") && number_of(argument(term, 0)) == 1) term = argument(term, 1);
            if (expression_.nodes[term].kind != Node::Kind::operand) return {};
            term = static_cast<std::size_t>(expression_.nodes[term].number);
        }
        return terms;
    }

private:
    [[nodiscard]] std::size_t argument(std::size_t node, std::size_t which) const {
        return expression_.nodes[node].arguments[which];
    }

    [[nodiscard]] bool calls(std::size_t node, std::string_view name) const {
        const ops::Function* function = expression_.nodes[node].function;
        return function != nullptr && function->name == name;
    }

    [[nodiscard]] std::optional<double> number_of(std::size_t position) const {
        const Node& node = expression_.nodes[position];
        if (node.kind == Node::Kind::literal)
            return node.type == expression_.real ? std::bit_cast<double>(node.number)
                                                 : static_cast<double>(node.number);
        if (node.kind == Node::Kind::scalar) return backend::real_of(map_.scalars[node.number].value);
        if (node.kind != Node::Kind::convert || node.type != expression_.real) return std::nullopt;
        const std::optional<double> number = number_of(node.arguments[0]);
        return number ? std::optional(verify::round_to(node.through, verify::round_to(node.type, *number)))
                      : std::nullopt;
    }

    /// The second argument of a call of that function, if it is a number.
    [[nodiscard]] std::optional<double> second_of(std::size_t node, std::string_view function) const {
        return calls(node, function) ? number_of(argument(node, 1)) : std::nullopt;
    }

    const Map& map_;
    ops::Expression expression_;
};

}  // namespace

std::optional<Ending> ending_of(const Step& step, const Range& result, DataType type) {
    const auto found = map_of(step);
    if (!found || found->first.outputs.size() != 1 || !found->first.axes.empty()) return std::nullopt;
    const auto& [map, buffers] = *found;
    const Matcher matcher(map);
    const ops::Expression& expression = matcher.expression();
    const Tensor& output = expression.operands.back().tensor;
    const bool is_move = std::holds_alternative<Copy>(step.problem) && size_of(output.type) == size_of(type);
    if ((output.type != type && !is_move) || bytes_of(output) != result.size ||
        ops::element_count(output) * size_of(type) != result.size ||
        (!is_move && expression.real != ops::arithmetic_type(type)))
        return std::nullopt;

    Ending ending{buffers.back()};
    const std::vector<std::size_t> terms =
        matcher.terms_of(matcher.take_activation(expression.results[0], ending.activation));
    int results = 0;
    for (const std::size_t term : terms) {
        const Tensor& tensor = expression.operands[term].tensor;
        if (ops::same_places({{"", tensor}}, output).empty() || tensor.type != output.type) return std::nullopt;
        if (is_same(extent_of(buffers[term], tensor), result)) {
            ++results;
        } else {
            ending.addend = buffers[term];
        }
    }
    return results == 1 ? std::optional(ending) : std::nullopt;
}

std::optional<std::pair<Epilogue, Buffer>> epilogue_in(const Step& step, const Range& result, DataType type) {
    const std::optional<LoopNest> nest = loop_nest_of(step);
    if (!nest || nest->ports.size() != 2 || nest->reduces() || !nest->have_one_order(0, 1) ||
        nest->real != ops::arithmetic_type(type))
        return std::nullopt;
    const auto &input = nest->ports[0], &output = nest->ports[1];
    if (input.use != ops::Use::read || !is_same(input.extent, result) || input.type != type || output.type != type)
        return std::nullopt;
    const std::optional<Step> renamed = step_of(*nest);
    const Map* map = renamed ? &std::get<Map>(renamed->problem) : nullptr;
    if (map == nullptr || map->inputs.size() != 1 ||
        ops::element_count(map->outputs[0].tensor) * size_of(type) != result.size)
        return std::nullopt;
    Statements statements = statements_of(*map);
    rename(statements, {{map->inputs[0].name, "y"}, {map->outputs[0].name, "y"}});
    return std::pair(Epilogue{text_of(statements), {}, map->scalars}, output.buffer);
}

}  // namespace lockstep::runtime::fusion
