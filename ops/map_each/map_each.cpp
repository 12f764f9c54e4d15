#include <numeric>

#include "ops/map/expression.hpp"
#include "ops/map_each/operation.hpp"

namespace lockstep::ops {

Map map_of_length(Map map, std::int64_t length) {
    for (auto* tensors : {&map.inputs, &map.outputs}) {
        for (auto& [name, tensor] : *tensors) {
            if (!tensor.shape.empty()) tensor = {tensor.type, {length}, {1}};
        }
    }
    return map;
}

MapEach Operation<MapEach>::validate(MapEach each) {
    constexpr std::size_t most_sets = 1024;
    if (each.lengths.empty() || each.lengths.size() > most_sets)
        fail(ErrorKind::invalid, "there are ", each.lengths.size(), " lengths; there must be from 1 to ", most_sets);
    for (const auto* tensors : {&each.map.inputs, &each.map.outputs}) {
        for (const auto& [own, tensor] : *tensors) {
            const bool is_input = tensors == &each.map.inputs;
            if (tensor.shape != Dims{1} && !(is_input && tensor.shape.empty()))
                fail(ErrorKind::invalid, own, " must have the shape (1)", is_input ? ", or no axes" : "");
        }
    }
    const auto [shortest, longest] = std::ranges::minmax(each.lengths);
    if (shortest < 0) fail(ErrorKind::invalid, "a length is ", shortest);
    const Map valid = Operation<Map>::validate(map_of_length(each.map, std::max<std::int64_t>(longest, 2)));
    const Expression expression = expression_of(valid);
    if (!valid.axes.empty() || expression.phases > 0 ||
        std::ranges::count(expression.nodes, Node::Kind::index, &Node::kind) > 0)
        fail(ErrorKind::invalid, "an expression over sets may not reduce, draw random numbers or use index");
    each.map = map_of_length(valid, 1);
    return each;
}

std::vector<Operand> Operation<MapEach>::operands(const MapEach& each) {
    const std::vector<Operand> of_set = Operation<Map>::operands(each.map);
    std::vector<Operand> all;
    all.reserve(of_set.size() * each.lengths.size());
    for (std::size_t set = 0; set < each.lengths.size(); ++set) {
        for (Operand operand : of_set) {
            operand.name += concat('_', set);
            if (!operand.tensor.shape.empty()) operand.tensor.shape[0] = each.lengths[set];
            for (std::size_t& position : operand.in_place_of) position += set * of_set.size();
            all.push_back(std::move(operand));
        }
    }
    return all;
}

std::string Operation<MapEach>::key(MapEach each) {
    Scalars left_out;
    take_scalars(each, left_out);
    return FromFields::key(each);
}

Stages Operation<MapEach>::stages(const MapEach& each) {
    Stages all;
    std::vector<std::size_t> positions(each.map.inputs.size() + each.map.outputs.size());
    for (const std::int64_t length : each.lengths) {
        std::iota(positions.begin(), positions.end(), all.size() * positions.size());
        all.push_back({map_of_length(each.map, length), positions});
    }
    return all;
}

}  // namespace lockstep::ops
