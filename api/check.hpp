#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "api/fault.hpp"
#include "api/helper/helper.hpp"
#include "backend/programs.hpp"
#include "verify/rig.hpp"

namespace lockstep::api {

/// One attempt to compile a choice's kernels and check them, in the helper process or else on a second queue. It finds
/// faults, and leaves the verdicts to the Prover.
class Check {
public:
    /// All that it is given must outlive it, and the caller holds the helper's mutex.
    Check(backend::Handle& home, backend::Programs& programs, const std::vector<solvers::SolverPointer>& solvers,
          helper::Helper& helper, backend::Log log);

    struct Demands {
        bool runs_probes = false;
        bool runs_plain = false;  ///< On the same probes.
    };
    /// If it finds no fault, `programs` have the very code that ran.
    [[nodiscard]] std::optional<Fault> run(const solvers::Task& task, const Choice& choice, Demands demands);
    /// What `run` found in the plain solver. That is no verdict on the choice, which the host then judged alone.
    [[nodiscard]] const std::optional<Fault>& plain_fault() const { return plain_fault_; }

private:
    struct Session {
        std::shared_ptr<backend::Programs> programs;
        std::optional<Handle> handle{};
    };

    [[nodiscard]] const solvers::Solver& solver_of(const Choice& choice) const;
    [[nodiscard]] Session& session();
    [[nodiscard]] Handle& scratch();
    void end_session();
    /// Ends the session, and tells by a control experiment whether the machine is to blame.
    [[nodiscard]] Fault confirmed(Fault fault);
    void compile_together(const solvers::Task& task, const Choice& choice, Demands demands);
    [[nodiscard]] std::optional<Fault> run_probes(const solvers::Task& task, const Choice& choice, bool runs_plain);
    [[nodiscard]] std::string fault_on_non_finite(const Problem& probe, const verify::Placement& placement,
                                                  const Choice& choice);
    [[nodiscard]] std::optional<verify::Outcome> plain_outcome(const verify::Inputs& inputs,
                                                               const verify::Placement& placement,
                                                               const verify::Reference& reference);

    backend::Handle& home_;
    backend::Programs& programs_;
    const std::vector<solvers::SolverPointer>& solvers_;
    helper::Helper& helper_;
    backend::Log log_;
    bool is_remote_ = false;  // Of the last session.
    std::optional<Session> session_;
    std::vector<backend::Program> uncompiled_;
    std::vector<std::jthread> compilers_;
    std::optional<Fault> plain_fault_;
};

/// A handle on that queue, where forced solvers run unchecked, and the plain ones are always there.
Handle scratch_handle(std::unique_ptr<backend::Handle> queue, std::vector<solvers::SolverPointer> solvers,
                      std::shared_ptr<backend::Programs> programs);

/// Builds the choice's kernels, and gives the first that does not build or does not fit.
std::optional<Fault> build(backend::Programs& programs, const solvers::Task& task, const Choice& choice,
                           const backend::DeviceInfo& device);

/// The id of the solver that others are checked against.
std::string plain_solver_for(const Problem& problem);

}  // namespace lockstep::api
