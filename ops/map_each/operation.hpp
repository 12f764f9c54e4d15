#pragma once

#include "ops/map/operation.hpp"

namespace lockstep::ops {

template <>
struct Operation<MapEach> : FromStages<MapEach> {
    static constexpr std::string_view name = "map_each", summary = "an expression over many sets of tensors";

    static void fields(auto& each, auto field) {
        field("expression", each.map.expression);
        field("input", each.map.inputs);
        field("output", each.map.outputs);
        field("scalar", each.map.scalars);
        field("lengths", each.lengths);
    }

    static MapEach validate(MapEach each);
    static std::vector<Operand> operands(const MapEach& each);
    static void take_scalars(MapEach& each, Scalars& scalars) { Operation<Map>::take_scalars(each.map, scalars); }
    static Work work(const MapEach& /*each*/) { return {}; }
    static std::string key(MapEach each);
    static Stages stages(const MapEach& each);
    static SolverList solvers();
    static std::vector<Probe> probes(const MapEach& each, const Candidate& candidate);
};

/// The map for one set.
Map map_of_length(Map map, std::int64_t length);

}  // namespace lockstep::ops
