#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "lockstep/export.hpp"
#include "lockstep/handle.hpp"

namespace lockstep {

/// A list of calls on one handle, which is checked once and then enqueued as often as you like by one call. It gives
/// the same bits as Handle::run does. It keeps its buffers alive; to change an input, write to its buffer.
class LOCKSTEP_API Graph {
public:
    /// Once the handle is destroyed, the graph can only be destroyed too.
    explicit Graph(Handle& handle);

    /// A buffer that one call of this graph writes and later ones read. It can be sliced, and is good for nothing
    /// outside the graph: before its first call and after its last, its memory serves other intermediates.
    [[nodiscard]] Buffer intermediate(std::size_t bytes);

    /// Records what Handle::run would do, and enqueues nothing. Returns the number of the call, from 0.
    std::size_t add(const Problem& problem, const std::vector<Buffer>& operands, const Options& options = {});

    /// Gives a call another problem for the same buffers, from the next replay on. This is cheap if only run-time
    /// scalars such as alpha differ. Otherwise the graph is prepared again.
    void set_problem(std::size_t call, const Problem& problem);

    /// Does now what the first replay would: chooses, compiles, allocates, and checks every call.
    void prepare();
    /// Enqueues all the calls in order. If one does not pass its checks, none is enqueued.
    void replay();

    /// The bytes that the intermediates and workspaces share. It prepares the graph.
    [[nodiscard]] std::size_t memory_size();

private:
    friend class FusedGraph;
    /// It leaves alone what a forked child has inherited.
    template <class Owned>
    static void delete_state(Owned* state);

    struct State;
    std::unique_ptr<State, void (*)(State*)> state_;
};

}  // namespace lockstep
