#pragma once

#include <mutex>

#include "api/engine.hpp"
#include "backend/fork.hpp"
#include "lockstep/handle.hpp"

namespace lockstep {

struct Handle::State {
    template <class... Arguments>
    explicit State(Arguments&&... arguments) : engine(std::forward<Arguments>(arguments)...) {}
    void run(Problem problem, std::initializer_list<backend::Range> operands, const Options& options);

    /// Held by every use of the engine, since a call may set a solver aside.
    [[nodiscard]] std::lock_guard<std::mutex> lock() {
        backend::require_own_drivers();
        return std::lock_guard(mutex);
    }

    std::mutex mutex;
    api::Engine engine;
};

/// The library's way to a Handle with other solvers or settings than a user's has, and to its backend.
struct HandleAccess {
    static Handle make(std::unique_ptr<backend::Handle> handle, const std::vector<solvers::SolverPointer>& solvers,
                       const api::Settings& settings, std::shared_ptr<backend::Programs> programs = nullptr) {
        return Handle(std::make_unique<Handle::State>(std::move(handle), solvers, settings, std::move(programs)));
    }

    /// The backend's handle, for as long as the turn lasts.
    struct Turn {
        std::lock_guard<std::mutex> lock;
        backend::Handle& handle;

        backend::Handle& operator*() const { return handle; }
    };
    static Turn turn_on(const Handle& handle) { return {handle.state_->lock(), handle.state_->engine.handle()}; }
};

}  // namespace lockstep
