#include "solvers/tensor/printer.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "backend/text.hpp"
#include "kernels/source.hpp"
#include "ops/tensor.hpp"
#include "solvers/tensor/form.hpp"
#include "verify/number.hpp"

namespace lockstep::solvers::tensor {
namespace {

using Nodes = std::vector<std::size_t>;
using NodeKind = Node::Kind;

struct Field {
    std::string name, type, neutral;
};

/// The type that ENCODE takes, and DECODE gives.
DataType register_type(DataType stored) { return stored == DataType::boolean ? stored : arithmetic_type(stored); }

std::string converted(const std::string& value, DataType from, DataType stored) {
    const DataType to = register_type(stored);
    const std::string_view source = name_in_kernel(from), target = name_in_kernel(to);
    if (from == to) return value;
    if (to == DataType::boolean) return concat("MASK(", value, " != 0)");
    if (from == DataType::boolean) return concat("CONVERT(SCALAR(", target, "), -", value, ')');
    if (verify::is_integer(to) && !verify::is_integer(from)) return concat("to_", target, '_', source, '(', value, ')');
    if (from == DataType::f64 && stored != DataType::f32) return concat("to_odd_f32_f64(", value, ')');
    return concat("CONVERT(SCALAR(", target, "), ", value, ')');
}

std::string literal_text(const Node& node) {
    if (verify::is_integer(node.type)) return concat(node.type == DataType::boolean ? -node.number : node.number, 'L');
    const auto value = std::bit_cast<double>(node.number);
    if (std::isfinite(value)) return concat(std::hexfloat, value, node.type == DataType::f32 ? "f" : "");
    return concat("as_float(", std::bit_cast<std::uint32_t>(static_cast<float>(value)), "u)");
}

class Printer {
public:
    explicit Printer(const Expression& expression)
        : expression_(expression), nodes_(expression.nodes), is_kept_(nodes_.size()), is_computed_(nodes_.size()) {
        for (int phase = 0; phase <= expression.phases; ++phase) {
            for (const std::size_t node : expression.varying_for(goals_of(phase), costly(is_computed_))) {
                is_kept_[node] = is_kept_[node] || (is_computed_[node] && is_costly(node));
                is_computed_[node] = true;
            }
        }
        is_computed_.assign(nodes_.size(), false);
    }

    Printed print() {
        include_code();
        print_lists();
        for (int phase = 0; phase <= expression_.phases; ++phase) print_phase(phase);
        macro("PHASES", concat(expression_.phases));
        macro("ALL_FIELDS", concat(printed_.fields)), macro("MOST_FIELDS", concat(printed_.most_fields));
        macro("WRITES_ELEMENTS", writes_elements() ? "1" : "0");
        printed_.has_writing_pass = writes_elements();
        return printed_;
    }

private:
    void macro(const std::string& name, const std::string& body) {
        printed_.macros += concat("#define ", name, ' ', body, '\n');
    }

    /// Elements that do not depend on the last reductions are written along with those, which saves a pass.
    [[nodiscard]] int writing_phase() const {
        const auto is_late = [&](std::size_t result) { return nodes_[result].phase == expression_.phases; };
        const bool is_early =
            expression_.phases > 0 && std::ranges::none_of(expression_.goals_of(expression_.phases), is_late);
        return expression_.phases - (is_early ? 1 : 0);
    }

    [[nodiscard]] Nodes goals_of(int phase) const {
        Nodes goals = phase < expression_.phases ? expression_.goals_of(phase) : Nodes{};
        if (phase == writing_phase())
            std::ranges::copy(expression_.goals_of(expression_.phases), std::back_inserter(goals));
        return goals;
    }

    [[nodiscard]] bool writes_elements() const { return writing_phase() == expression_.phases; }
    [[nodiscard]] std::string_view type_of(std::size_t node) const { return name_in_kernel(nodes_[node].type); }
    [[nodiscard]] bool is_costly(std::size_t node) const {
        return nodes_[node].function != nullptr && nodes_[node].function->instructions >= 10;
    }
    [[nodiscard]] std::vector<bool> costly(std::vector<bool> among) const {
        for (std::size_t node = 0; node < among.size(); ++node) among[node] = among[node] && is_costly(node);
        return among;
    }

    void include_code() {
        std::set types{DataType::i32, DataType::i64};
        bool is_elementary = false, is_random = false;
        for (const Node& node : nodes_) {
            if (node.type == expression_.real) types.insert(node.type);
            is_elementary = is_elementary || (node.function != nullptr && node.function->is_elementary() &&
                                              node.type == expression_.real);
            is_random = is_random || (node.function != nullptr && node.function->name == "threefry");
        }
        printed_.macros = kernels::source("tensor/values.h");
        for (const DataType type : types) {
            macro("T", std::string(name_of(type)));
            printed_.macros += kernels::source("tensor/arithmetic.h");
            if (is_elementary && type == expression_.real)
                printed_.macros += kernels::source("tensor/coefficients.h") + kernels::source("tensor/elementary.h");
            printed_.macros += "#undef T\n";
        }
        if (is_random) printed_.macros += kernels::source("tensor/random.h");
    }

    [[nodiscard]] std::string value(std::size_t number) const {
        const Node& node = nodes_[number];
        if (node.kind == NodeKind::literal) return concat("SPLAT(", type_of(number), ", ", literal_text(node), ')');
        if (node.kind == NodeKind::scalar) return concat("SPLAT(", type_of(number), ", ", scalar_name(number), ')');
        if (node.kind == NodeKind::count) return "SPLAT(i64, row_length)";
        return node.varies ? concat('n', number) : concat("ROW(n", number, ')');
    }

    [[nodiscard]] bool has_variable(std::size_t node) const { return value(node).find("SPLAT") == std::string::npos; }
    [[nodiscard]] static std::string position(std::size_t node) {
        return concat("POSITION(", index_name(node), ", OFFSET(", index_name(node), "))");
    }

    [[nodiscard]] std::string formula(std::size_t number) const {
        const Node& node = nodes_[number];
        std::vector<std::string> arguments;
        arguments.reserve(node.arguments.size());
        for (const std::size_t argument : node.arguments) arguments.push_back(value(argument));
        const auto decoded = [&](const std::string& text, DataType stored) {
            return converted(text, register_type(stored), node.type);
        };
        if (node.kind == NodeKind::operand) {
            const auto operand = static_cast<std::size_t>(node.number);
            return decoded(concat("AT(", input_name(operand), ')'), expression_.operands[operand].tensor.type);
        }
        if (node.kind == NodeKind::index) return concat("CONVERT(long, ", position(number), ')');
        if (node.kind == NodeKind::reduce)
            return node.arguments.size() == 2 ? concat("CONVERT(long, TOTAL(b", number, "))")
                                              : concat("TOTAL(a", number, ')');
        if (node.kind == NodeKind::convert) {
            const std::string_view type = name_in_kernel(node.through);
            const std::string wide = converted(arguments[0], nodes_[node.arguments[0]].type, node.through);
            const bool is_narrow = node.through != register_type(node.through);
            return decoded(is_narrow ? concat("ROUND_TRIP(", type, ", ", wide, ')') : wide, node.through);
        }
        if (node.function == nullptr) return concat("CHOOSE(", type_of(number), ", ", join(arguments, ", "), ')');
        const Function& function = *node.function;
        if (function.symbol.empty())
            return concat(function.name, '_', type_of(number), '(', join(arguments, ", "), ')');
        return concat(function.gives_truth() ? "MASK(" : "(", join(arguments, concat(' ', function.symbol, ' ')), ')');
    }

    [[nodiscard]] std::string row_statements(int phase) const {
        std::string text;
        for (std::size_t node = 0; node < nodes_.size(); ++node) {
            if (!nodes_[node].varies && nodes_[node].phase == phase && has_variable(node))
                text += concat(value(node), " = ", formula(node), "; ");
        }
        return text;
    }

    [[nodiscard]] std::string element_statements(const Nodes& nodes, const std::vector<bool>& known) const {
        std::string text;
        for (const std::size_t node : nodes) {
            if (nodes_[node].kind == NodeKind::index && nodes_[node].number == Node::in_row) continue;
            const std::string kept = concat("KEPT(kept", node, ')');
            text += concat("const VALUE(", type_of(node), ") n", node, " = ", known[node] ? kept : formula(node), "; ");
            if (is_kept_[node] && !known[node]) text += concat(kept, " = n", node, "; ");
        }
        return text;
    }

    /// The list of the outputs of one kind, and the statements that store them.
    [[nodiscard]] std::pair<std::string, std::string> outputs(bool per_row) const {
        std::string list, statements;
        for (std::size_t i = 0; i < expression_.results.size(); ++i) {
            const std::size_t operand = expression_.first_output() + i, result = expression_.results[i];
            const auto& [tensor, is_per_row] = expression_.operands[operand];
            if (is_per_row != per_row) continue;
            list += concat("f(", output_name(operand), ") ");
            statements += concat("PUT(", output_name(operand), ", ",
                                 converted(value(result), nodes_[result].type, tensor.type), ") ");
        }
        return {list, statements};
    }

    void print_lists() {
        std::string inputs, row_inputs, indices, scalars, row_values, kept_values, all_outputs;
        for (std::size_t number = 0; number < nodes_.size(); ++number) {
            const Node& node = nodes_[number];
            if (node.kind == NodeKind::operand) {
                const std::string item = concat("f(", input_name(static_cast<std::size_t>(node.number)), ") ");
                inputs += item;
                if (!node.varies) row_inputs += item;
            }
            if (node.kind == NodeKind::index) indices += concat("f(", index_name(number), ") ");
            if (node.kind == NodeKind::scalar)
                scalars += concat(", SCALAR(", type_of(number), ") ", scalar_name(number));
            if (!node.varies && has_variable(number)) row_values += concat("f(n", number, ", ", type_of(number), ") ");
            printed_.keeps_values = printed_.keeps_values || is_kept_[number];
            if (is_kept_[number]) kept_values += concat("f(kept", number, ", ", type_of(number), ") ");
        }
        for (std::size_t operand = expression_.first_output(); operand < expression_.operands.size(); ++operand)
            all_outputs += concat("f(", output_name(operand), ") ");
        macro("INPUTS(f)", inputs), macro("ROW_INPUTS(f)", row_inputs), macro("INDICES(f)", indices);
        macro("OUTPUTS(f)", all_outputs), macro("ROW_OUTPUTS(f)", outputs(true).first),
            macro("SCALAR_PARAMETERS", scalars);
        macro("ROW_VALUES(f)", row_values), macro("KEPT_VALUES(f)", kept_values);
        macro("START_ROW()", row_statements(0)), macro("PUT_ROW()", outputs(true).second);
    }

    [[nodiscard]] std::vector<Field> fields_of(std::size_t number, std::string_view reducer) const {
        const std::string type(type_of(nodes_[number].arguments[0]));
        const auto field = [&](char letter, const std::string& of_type, std::string_view neutral) {
            return Field{concat(letter, number), of_type, concat("NEUTRAL_", neutral, '(', of_type, ')')};
        };
        if (reducer == "deviance") return {field('a', type, "sum"), field('b', type, "sum"), field('c', type, "sum")};
        if (reducer.starts_with("arg"))
            return {field('a', type, reducer.substr(3)), field('b', "POSITION_TYPE", "min")};
        return {field('a', type, reducer)};
    }

    /// Gives the statements that take in an element.
    std::string print_reductions(int phase) {
        std::string list, merges, additions;
        const int first_field = printed_.fields;
        for (std::size_t number = 0; number < nodes_.size(); ++number) {
            const Node& node = nodes_[number];
            if (node.kind != NodeKind::reduce || node.phase != phase + 1) continue;
            const std::string_view reducer = split(reducer_names, " ").at(static_cast<std::size_t>(node.reducer));
            std::string totals, others, runs;
            for (const auto& [name, type, neutral] : fields_of(number, reducer)) {
                list += concat("f(", name, ", ", type, ", ", printed_.fields++, ", ", neutral, ") ");
                totals += concat(", TOTAL(", name, ')'), others += concat(", FROM(", name, ')'),
                    runs += concat(", RUN(", name, ')');
            }
            const std::size_t term = node.arguments[0];
            printed_.has_wide_fields = printed_.has_wide_fields || size_of(nodes_[term].type) == 8;
            merges += concat("MERGE_", reducer, '(', type_of(term), totals, others, ") ");
            additions += concat("ADD_", reducer, '(', type_of(term), runs, ", ", value(term),
                                node.arguments.size() == 2 ? ", " + position(node.arguments[1]) : "", ", IN_ROW) ");
        }
        printed_.most_fields = std::max(printed_.most_fields, printed_.fields - first_field);
        macro(concat("FIELDS_", phase, "(f)"), list), macro(concat("FIRST_FIELD_", phase), concat(first_field));
        macro(concat("MERGE_", phase, "(FROM)"), merges),
            macro(concat("FINISH_", phase, "()"), row_statements(phase + 1));
        macro(concat("IS_USED_BY_ALL_", phase), phase + 1 < expression_.phases || writes_elements() ? "1" : "0");
        return additions;
    }

    void print_phase(int phase) {
        const std::vector<bool> known = costly(is_computed_);
        const Nodes step = expression_.varying_for(goals_of(phase), known);
        Nodes taken;
        std::ranges::copy_if(step, std::back_inserter(taken), [&](std::size_t node) { return known[node]; });
        const Nodes again = expression_.varying_for(taken);

        std::string new_inputs, old_inputs, small_inputs;
        std::set both(step.begin(), step.end());
        both.insert(again.begin(), again.end());
        for (const std::size_t node : both) {
            if (nodes_[node].kind != NodeKind::operand) continue;
            const auto operand = static_cast<std::size_t>(nodes_[node].number);
            (is_small(expression_.operands[operand]) ? small_inputs
             : is_computed_[node]                    ? old_inputs
                                                     : new_inputs) += concat("f(", input_name(operand), ") ");
        }
        const bool writes = phase == writing_phase();
        const std::string ending =
            (writes ? outputs(false).second : "") + (phase < expression_.phases ? print_reductions(phase) : "");
        const auto own = [&](std::string_view name, std::string_view parameters, const std::string& body) {
            macro(concat(name, '_', phase, parameters), body);
        };
        own("NEW_INPUTS", "(f)", new_inputs), own("OLD_INPUTS", "(f)", old_inputs),
            own("SMALL_INPUTS", "(f)", small_inputs);
        own("OUTPUTS", "(f)", writes ? outputs(false).first : "");
        own("LOOKS_BACK", "", old_inputs.empty() && again.empty() ? "0" : "1");
        own("RECOMPUTE", "()", element_statements(again, std::vector<bool>(nodes_.size())));
        own("STEP", "()", element_statements(step, known) + ending);
        for (const std::size_t node : step) is_computed_[node] = true;
    }

    const Expression& expression_;
    const std::vector<Node>& nodes_;
    /// A costly value that a later phase needs again is kept.
    std::vector<bool> is_kept_, is_computed_;
    Printed printed_;
};

}  // namespace

bool is_small(const Expression::Operand& operand) { return std::ranges::count(operand.tensor.strides, 0) > 0; }

std::string input_name(std::size_t operand) { return concat("in", operand); }
std::string output_name(std::size_t operand) { return concat("out", operand); }
std::string index_name(std::size_t node) { return concat("index", node); }
std::string scalar_name(std::size_t node) { return concat("scalar", node); }

NamedCoefficients scalars_of(const Expression& expression, std::size_t first_scalar) {
    using backend::ScalarType;
    NamedCoefficients scalars;
    for (std::size_t i = 0; i < expression.nodes.size(); ++i) {
        const Node& node = expression.nodes[i];
        const ScalarType type = node.type == DataType::i64   ? ScalarType::i64
                                : node.type == DataType::f64 ? ScalarType::f64
                                                             : ScalarType::f32;
        if (node.kind == NodeKind::scalar)
            scalars.emplace_back(scalar_name(i),
                                 backend::Coefficient{first_scalar + static_cast<std::size_t>(node.number), type});
    }
    return scalars;
}

Printed print(const Expression& expression) { return Printer(expression).print(); }

}  // namespace lockstep::solvers::tensor
