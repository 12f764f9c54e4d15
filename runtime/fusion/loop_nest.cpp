#include "runtime/fusion/loop_nest.hpp"

#include <algorithm>
#include <ranges>

#include "ops/operations.hpp"

namespace lockstep::runtime::fusion {
namespace {

using Loops = std::vector<LoopNest::Loop>;
using ops::Node;
using ops::Use;

/// Gives every name that the nest declares or assigns the one that `name_for` makes of its kind: x, y, s or t.
void rename_all(LoopNest& nest, const std::function<std::string(char kind)>& name_for) {
    Renaming renaming;
    const auto renamed = [&](const std::string& name, char kind) {
        return renaming.contains(name) ? renaming.at(name) : renaming.emplace(name, name_for(kind)).first->second;
    };
    for (LoopNest::Port& port : nest.ports) port.name = renamed(port.name, port.use == Use::read ? 'x' : 'y');
    for (NamedScalar& scalar : nest.scalars) scalar.name = renamed(scalar.name, 's');
    for (const Statement& statement : nest.statements) renamed(statement.name, 't');
    rename(nest.statements, renaming);
}

void number_names(LoopNest& nest, std::string_view prefix) {
    std::map<char, int> counts;
    rename_all(nest, [&](char kind) { return concat(prefix, kind, counts[kind]++); });
}

/// Those along which the port moves, or the others, from the fastest to the slowest.
Loops loops_of(const LoopNest& nest, std::size_t port, bool moves) {
    Loops loops;
    std::ranges::copy_if(nest.loops, std::back_inserter(loops),
                         [&](const auto& loop) { return (loop.strides[port] != 0) == moves; });
    std::ranges::stable_sort(loops, {}, [&](const LoopNest::Loop& loop) {
        return moves ? loop.strides[port] : std::ranges::max(loop.strides);
    });
    return loops;
}

/// Cuts both lists until they have the same sizes, and gives each loop the strides of both.
std::optional<Loops> paired(Loops first, Loops second, bool first_reduces, bool second_reduces) {
    Loops loops;
    auto a = first.begin(), b = second.begin();
    while (a != first.end() && b != second.end()) {
        const std::int64_t size = std::min(a->size, b->size);
        if (a->size % size != 0 || b->size % size != 0) return std::nullopt;
        if (first_reduces && second_reduces && a->is_reduced != b->is_reduced) return std::nullopt;
        loops.push_back({size, a->is_reduced || b->is_reduced, a->strides});
        loops.back().strides.insert(loops.back().strides.end(), b->strides.begin(), b->strides.end());
        for (auto* loop : {&a, &b}) {
            for (std::int64_t& stride : (*loop)->strides) stride *= size;
            (*loop)->size /= size;
            if ((*loop)->size == 1) ++*loop;
        }
    }
    return a == first.end() && b == second.end() ? std::optional(loops) : std::nullopt;
}

std::optional<Loops> common_loops(const LoopNest& first, std::size_t output, const LoopNest& second,
                                  std::size_t input) {
    const Loops rows = loops_of(first, output, false);
    Loops repeats = loops_of(second, input, false);
    // A call on the rows' results runs once for each row.
    if (repeats.empty() && !second.reduces()) {
        for (const LoopNest::Loop& loop : rows) repeats.push_back({loop.size, true, Dims(second.ports.size())});
    }
    std::optional<Loops> loops = paired(rows, repeats, first.reduces(), second.reduces());
    const std::optional<Loops> moving =
        paired(loops_of(first, output, true), loops_of(second, input, true), first.reduces(), second.reduces());
    if (!loops || !moving) return std::nullopt;
    loops->insert(loops->end(), moving->begin(), moving->end());
    return loops;
}

/// For a port of each of two nests that are being joined. An input that the first has read or written becomes a
/// statement, and an output that the second overwrites is unneeded. False if they overlap in a way that needs two
/// kernels.
bool reconcile(LoopNest& nest, std::size_t earlier, std::size_t later, std::set<std::size_t>& unneeded) {
    const LoopNest::Port &a = nest.ports[earlier], &b = nest.ports[later];
    if (!overlap(a.extent, b.extent)) return true;
    const bool lie_alike = nest.lie_alike(earlier, later), are_alike = lie_alike && a.type == b.type;
    if (b.use == Use::read && a.use != Use::update && are_alike) {
        if (a.use == Use::read && unneeded.contains(later)) return true;
        nest.statements.push_back({b.name, a.use == Use::read ? a.name : concat(name_of(a.type), '(', a.name, ')')});
        unneeded.insert(later);
        return true;
    }
    if (a.use == Use::read && b.use == Use::read) return true;
    if (!lie_alike || b.use != Use::write || a.use == Use::update) return false;
    if (a.use == Use::write) unneeded.insert(earlier);
    return a.use == Use::write || !nest.is_per_row(later);
}

}  // namespace

bool LoopNest::reduces() const { return std::ranges::any_of(loops, &Loop::is_reduced); }

bool LoopNest::is_per_row(std::size_t port) const {
    return reduces() &&
           std::ranges::none_of(loops, [&](const Loop& loop) { return loop.is_reduced && loop.strides[port] != 0; });
}

bool LoopNest::lie_alike(std::size_t first, std::size_t second) const {
    return is_same(ports[first].extent, ports[second].extent) && have_one_order(first, second);
}

bool LoopNest::have_one_order(std::size_t first, std::size_t second) const {
    return size_of(ports[first].type) == size_of(ports[second].type) &&
           std::ranges::all_of(loops, [&](const Loop& loop) { return loop.strides[first] == loop.strides[second]; });
}

void LoopNest::remove(std::size_t port) {
    const auto position = static_cast<std::ptrdiff_t>(port);
    ports.erase(ports.begin() + position);
    for (Loop& loop : loops) loop.strides.erase(loop.strides.begin() + position);
}

std::optional<std::pair<Map, std::vector<Buffer>>> map_of(const Step& step) {
    const ops::Stages stages = ops::visit_operation(step.problem, [](auto operation, const auto& kind) {
        if constexpr (requires { operation.stages(kind); }) return operation.stages(kind);
        return ops::Stages{};
    });
    if (stages.size() != 1 || !step.is_free() || !stages.front().starts.empty()) return std::nullopt;
    std::vector<Buffer> buffers;
    for (const std::size_t operand : stages.front().operands) buffers.push_back(step.buffers[operand]);
    return std::pair(ops::Operation<Map>::validate(stages.front().map), std::move(buffers));
}

std::optional<LoopNest> loop_nest_of(const Step& step) {
    const auto found = map_of(step);
    if (!found) return std::nullopt;
    const auto& [map, buffers] = *found;
    const ops::Expression expression = ops::expression_of(map);
    const auto has = [&](Node::Kind kind) { return std::ranges::count(expression.nodes, kind, &Node::kind) > 0; };
    const bool reduces = has(Node::Kind::reduce) || has(Node::Kind::count) || !expression.axes.empty();
    if (has(Node::Kind::index) || std::ranges::count(expression.shape, 0) > 0 ||
        (reduces && expression.row_length() == 1))
        return std::nullopt;

    LoopNest nest{
        .ports = {}, .loops = {}, .scalars = map.scalars, .statements = statements_of(map), .real = expression.real};
    for (std::size_t i = 0; i < buffers.size(); ++i) {
        const bool is_input = i < map.inputs.size();
        const auto& [name, tensor] = is_input ? map.inputs[i] : map.outputs[i - map.inputs.size()];
        const Use use = is_input ? Use::read : expression.reads(i) ? Use::update : Use::write;
        nest.ports.push_back({name, buffers[i], tensor.type, use, extent_of(buffers[i], tensor)});
    }
    for (std::size_t axis = 0; axis < expression.shape.size(); ++axis) {
        if (expression.shape[axis] == 1) continue;
        nest.loops.push_back({expression.shape[axis], std::ranges::count(expression.axes, axis) > 0, {}});
        for (const auto& operand : expression.operands)
            nest.loops.back().strides.push_back(operand.tensor.strides[axis]);
    }
    number_names(nest, "");

    // An output that is read first is an input too.
    for (std::size_t i = 0; i < buffers.size(); ++i) {
        if (nest.ports[i].use != Use::update || nest.is_per_row(i)) continue;
        LoopNest::Port old = nest.ports[i];
        old.name += "_old", old.use = Use::read, nest.ports[i].use = Use::write;
        nest.statements.insert(nest.statements.begin(), {nest.ports[i].name, old.name});
        nest.ports.push_back(std::move(old));
        for (LoopNest::Loop& loop : nest.loops) loop.strides.push_back(loop.strides[i]);
    }
    nest.is_move = std::holds_alternative<Copy>(step.problem) && nest.ports[0].type == nest.ports[1].type;
    return nest;
}

std::optional<LoopNest> joined(LoopNest first, std::size_t output, LoopNest second, std::size_t input) {
    const auto take_type = [](LoopNest& move, const LoopNest& other, DataType type) {
        if (size_of(type) != size_of(move.ports[0].type)) return;
        move.ports[0].type = move.ports[1].type = type;
        move.real = other.real;
    };
    if (second.is_move) take_type(second, first, first.ports[output].type);
    if (first.is_move) take_type(first, second, second.ports[input].type);
    std::optional<Loops> loops = common_loops(first, output, second, input);
    if (!loops || first.real != second.real) return std::nullopt;

    number_names(first, "a");
    number_names(second, "b");
    const std::size_t first_ports = first.ports.size();
    LoopNest nest = std::move(first);
    nest.is_move &= second.is_move;
    nest.loops = std::move(*loops);
    nest.ports.insert(nest.ports.end(), second.ports.begin(), second.ports.end());
    nest.scalars.insert(nest.scalars.end(), second.scalars.begin(), second.scalars.end());

    // The first's outputs come first, since they hide an input that they overwrite.
    std::set<std::size_t> unneeded;
    for (const bool of_outputs : {true, false}) {
        for (std::size_t earlier = 0; earlier < first_ports; ++earlier) {
            for (std::size_t later = first_ports; later < nest.ports.size(); ++later) {
                if ((nest.ports[earlier].use != Use::read) != of_outputs) continue;
                if (!reconcile(nest, earlier, later, unneeded)) return std::nullopt;
            }
        }
    }
    for (const std::size_t port : std::views::reverse(unneeded)) nest.remove(port);
    nest.statements.insert(nest.statements.end(), second.statements.begin(), second.statements.end());
    return nest;
}

std::optional<Step> step_of(LoopNest nest) {
    std::set<std::string> outputs;
    for (const LoopNest::Port& port : nest.ports) {
        if (port.use != Use::read) outputs.insert(port.name);
    }
    const std::set<std::string> read = prune(nest.statements, outputs);
    std::erase_if(nest.scalars, [&](const NamedScalar& scalar) { return !read.contains(scalar.name); });
    for (std::size_t port = nest.ports.size(); port-- > 0;) {
        if (nest.ports[port].use == Use::read && !read.contains(nest.ports[port].name)) nest.remove(port);
    }
    number_names(nest, "");
    std::ranges::stable_sort(nest.loops, std::greater(),
                             [](const LoopNest::Loop& loop) { return std::ranges::max(loop.strides); });

    Map map{.expression = text_of(nest.statements), .scalars = nest.scalars};
    Dims shape;
    for (const LoopNest::Loop& loop : nest.loops) {
        if (loop.is_reduced) map.axes.push_back(std::ssize(shape));
        shape.push_back(loop.size);
    }
    std::vector<Buffer> buffers;
    for (const bool as_input : {true, false}) {
        for (std::size_t port = 0; port < nest.ports.size(); ++port) {
            if ((nest.ports[port].use == Use::read) != as_input) continue;
            Tensor tensor{nest.ports[port].type};
            for (const LoopNest::Loop& loop : nest.loops) {
                tensor.shape.push_back(loop.strides[port] != 0 ? loop.size : 1);
                tensor.strides.push_back(loop.strides[port]);
            }
            (as_input ? map.inputs : map.outputs).push_back({nest.ports[port].name, std::move(tensor)});
            buffers.push_back(nest.ports[port].buffer);
        }
    }
    try {
        Step step(map, std::move(buffers));
        // Both may have been known only from a tensor that is gone.
        const ops::Expression expression = ops::expression_of(std::get<Map>(step.problem));
        if (expression.shape == shape && expression.real == nest.real) return step;
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::invalid) throw;
    }
    return std::nullopt;
}

}  // namespace lockstep::runtime::fusion
