#include "lockstep/graph.hpp"

#include "lockstep/fused_graph.hpp"
#include "runtime/fusion/fused_calls.hpp"
#include "runtime/handle_state.hpp"
#include "runtime/recording.hpp"

namespace lockstep {

namespace {

/// The handle's mutex serves its graphs too.
template <class Work>
auto with_engine(const std::weak_ptr<HandleAccess::State>& handle, const Work& work) {
    const auto alive = HandleAccess::alive(handle, "graph");
    const auto lock = alive->lock();
    return work(alive->engine);
}

}  // namespace

struct Graph::State {
    std::weak_ptr<HandleAccess::State> handle;
    runtime::Recording recording{};
};

struct FusedGraph::State {
    std::weak_ptr<HandleAccess::State> handle;
    runtime::fusion::FusedCalls calls;
};

template <class Owned>
void Graph::delete_state(Owned* state) {
    if (!os::has_inherited_drivers()) std::default_delete<Owned>()(state);
}

Graph::Graph(Handle& handle) : state_(new State{HandleAccess::watch(handle)}, delete_state) {}

Buffer Graph::intermediate(std::size_t bytes) {
    return with_engine(state_->handle, [&](runtime::Engine&) { return state_->recording.intermediate(bytes); });
}

std::size_t Graph::add(const Problem& problem, const std::vector<Buffer>& operands, const Options& options) {
    return with_engine(state_->handle,
                       [&](runtime::Engine&) { return state_->recording.add(problem, operands, options); });
}

void Graph::set_problem(std::size_t call, const Problem& problem) {
    with_engine(state_->handle, [&](runtime::Engine&) { state_->recording.set_problem(call, problem); });
}

void Graph::prepare() {
    with_engine(state_->handle, [&](runtime::Engine& engine) { state_->recording.prepare(engine); });
}

void Graph::replay() {
    with_engine(state_->handle, [&](runtime::Engine& engine) { state_->recording.replay(engine); });
}

std::size_t Graph::memory_size() {
    return with_engine(state_->handle, [&](runtime::Engine& engine) {
        state_->recording.prepare(engine);
        return state_->recording.memory_size();
    });
}

FusedGraph::FusedGraph(const Graph& graph, const std::vector<Parameter>& parameters)
    : state_(with_engine(graph.state_->handle,
                         [&](runtime::Engine& engine) {
                             return new State{graph.state_->handle, {engine, graph.state_->recording, parameters}};
                         }),
             Graph::delete_state) {}

void FusedGraph::replay(const std::vector<Buffer>& arguments) {
    with_engine(state_->handle, [&](runtime::Engine& engine) { state_->calls.replay(engine, arguments); });
}

std::vector<Problem> FusedGraph::calls() const { return state_->calls.problems(false); }
std::vector<Problem> FusedGraph::calls_on_weights() const { return state_->calls.problems(true); }
std::size_t FusedGraph::memory_size() const { return state_->calls.memory_size(); }

}  // namespace lockstep
