#pragma once

#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "backend/programs.hpp"
#include "ops/operation.hpp"
#include "runtime/fault.hpp"
#include "runtime/helper/helper.hpp"
#include "runtime/testbed.hpp"

namespace lockstep::runtime {

/// One attempt to compile a choice's kernels and check them, in the helper process or else on a second queue. It finds
/// faults, and leaves the verdicts to the Prover.
class Check {
public:
    /// All that it is given must outlive it, and the caller holds the helper's mutex.
    Check(backend::Handle& home, backend::Programs& programs, const Selector& selector, helper::Helper& helper,
          backend::Log log);

    struct Demands {
        bool runs_probes = false;
        solvers::SolverPointer baseline{};  ///< To run on the same probes.
    };
    struct Job {
        solvers::Task task;
        Choice choice;
        Demands demands;
    };
    /// Has the helper compile at once all that later checks of these will ask for. That is only for speed: whatever
    /// fails here is done again alone, where it can be laid to one kernel.
    void compile_ahead(std::span<const Job> jobs);
    /// If it finds no fault, `programs` have the very code that ran.
    [[nodiscard]] std::optional<Fault> run(const solvers::Task& task, const Choice& choice, const Demands& demands);
    /// Those of the probes that have passed. They may have kernels that the choice would need at other sizes.
    [[nodiscard]] const std::vector<backend::Plan>& passed_plans() const { return passed_plans_; }
    /// What `run` found in the baseline. That is no verdict on the choice, which the host then judged alone.
    [[nodiscard]] const std::optional<Fault>& baseline_fault() const { return baseline_fault_; }

private:
    struct Session {
        std::shared_ptr<backend::Programs> programs;
        std::unique_ptr<Testbed> testbed{};
    };
    /// A probe on one kind of data.
    struct Case {
        solvers::Task task;
        ops::Inputs inputs;
        verify::Placement placement;
        ops::Reference reference{inputs};
    };

    [[nodiscard]] std::vector<ops::Probe> probes_for(const solvers::Task& task, const Choice& choice) const;
    [[nodiscard]] Session& session();
    [[nodiscard]] Testbed& testbed();
    void end_session();
    /// Ends the session, and tells by a control experiment whether the machine is to blame.
    [[nodiscard]] Fault confirmed(Fault fault);
    /// Builds its kernels, and plans again until the driver takes them.
    [[nodiscard]] Choice built(const Selector& selector, const solvers::Task& task, const Constraints& constraints);
    [[nodiscard]] Choice built(const solvers::SolverPointer& plain, const solvers::Task& task);
    void note_uncompiled(const backend::Plan& plan);
    void compile_together(const Job& job);
    /// None if the config does not suit the task.
    [[nodiscard]] std::set<backend::Program> programs_of(const solvers::Task& probing, const Choice& choice,
                                                         const ops::Probe& probe) const;
    [[nodiscard]] std::optional<Fault> run_probes(const solvers::Task& task, const Choice& choice,
                                                  solvers::SolverPointer baseline);
    [[nodiscard]] std::optional<Fault> run_case(const Case& trial, const Choice& choice, const std::string& config,
                                                const std::optional<verify::Outcome>& baseline);
    [[nodiscard]] std::optional<verify::Outcome> baseline_outcome(const solvers::SolverPointer& baseline,
                                                                  const Case& trial);

    backend::Handle& home_;
    backend::Programs& programs_;
    const Selector& selector_;
    helper::Helper& helper_;
    backend::Log log_;
    bool is_remote_ = false;  // Of the last session.
    std::optional<Session> session_;
    std::vector<backend::Program> uncompiled_;
    std::jthread compilers_;
    std::vector<backend::Plan> passed_plans_;
    std::optional<Fault> baseline_fault_;
};

/// Builds the choice's kernels, and gives the first that does not build or does not fit.
std::optional<Fault> build(backend::Programs& programs, const solvers::Task& task, const Choice& choice,
                           const backend::DeviceInfo& device);

}  // namespace lockstep::runtime
