#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "lockstep/export.hpp"
#include "lockstep/graph.hpp"

namespace lockstep {

/// An intermediate of a Graph that is to be the caller's: an input, a weight or an output.
struct Parameter {
    Buffer intermediate;
    /// Whether it seldom changes. What depends only on weights is computed once, and again after any of them has been
    /// written or replaced.
    bool is_weight = false;
};

/// What a Graph's calls do, in fewer calls. Only its parameters and the buffers of Handle::allocate get their values.
/// docs/fusion.md says what is fused, and how that affects the results.
class LOCKSTEP_API FusedGraph {
public:
    /// It fuses, compiles and checks. It does not depend on the Graph afterwards, but does on that one's handle.
    explicit FusedGraph(const Graph& graph, const std::vector<Parameter>& parameters = {});

    /// Enqueues the calls, with a buffer for each parameter. One that is written must overlap no other of the graph.
    void replay(const std::vector<Buffer>& arguments = {});

    /// What each replay runs, in order. command_of gives each as text.
    [[nodiscard]] std::vector<Problem> calls() const;
    /// What runs before those if a weight has changed.
    [[nodiscard]] std::vector<Problem> calls_on_weights() const;
    /// The bytes that the intermediates share. They are taken from the handle's cache for the time of a replay.
    [[nodiscard]] std::size_t memory_size() const;

private:
    struct State;
    std::unique_ptr<State, void (*)(State*)> state_;
};

}  // namespace lockstep
