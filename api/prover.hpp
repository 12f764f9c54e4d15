#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "api/chooser.hpp"
#include "api/store/records.hpp"
#include "backend/programs.hpp"
#include "verify/rig.hpp"

namespace lockstep::api {

struct Fault {
    store::SetAside record;
    std::string detail{};  ///< For the warning only, such as a compiler's log.
    bool is_of_build = false;
    bool is_misfit = false;  ///< Of the plan alone, which the Chooser will not offer again. The solver is not to blame.

    /// "REASON; to reproduce: COMMAND", and the detail.
    [[nodiscard]] std::string text() const;
};

/// Decides which solvers are trusted on a device: builds their kernels, checks them at first use on scratch buffers,
/// and keeps the verdicts. Not thread-safe.
class Prover {
public:
    Prover(backend::Handle& handle, std::vector<solvers::SolverPointer> solvers,
           std::shared_ptr<backend::Programs> programs, std::shared_ptr<store::Records> records, backend::Log log,
           bool is_enabled);

    /// The reason for each solver that is set aside.
    [[nodiscard]] const std::map<std::string, std::string>& set_asides();

    /// Builds the choice's kernels, and checks them unless they have passed. A fault that it returns has set the solver
    /// aside, unless that was forced or did not build: then it is for the caller to judge.
    [[nodiscard]] std::optional<Fault> admit(const solvers::Task& task, const Choice& choice, bool is_forced);
    /// Why `admit` would turn the choice down without trying it. This touches neither the device nor the store's state.
    [[nodiscard]] solvers::Objection foreseen_objection(const solvers::Task& task, const Choice& choice);

    /// Builds the choice's kernels and does `work`, so that if the process dies or hangs there, others avoid the
    /// solver. Faults are treated as by `admit`.
    [[nodiscard]] std::optional<Fault> try_out(const solvers::Task& task, const Choice& choice,
                                               const std::function<std::optional<Fault>()>& work);

    /// Records it, and warns, unless the solver is set aside already.
    void set_aside(const Fault& fault);

    [[nodiscard]] Fault fault_of(const Problem& problem, const Choice& choice, std::string reason,
                                 store::SetAside::Term term) const;

    /// For a device_error on the scratch queue. It may have ended that queue, so the next `scratch` is a new one.
    [[nodiscard]] Fault driver_fault(const Problem& problem, const Choice& choice, const std::string& when,
                                     const Error& error);

    /// Another queue with other memory, where forced solvers run unchecked, from the same compiled code.
    [[nodiscard]] std::shared_ptr<Handle> scratch();

private:
    [[nodiscard]] std::optional<std::string> pending_check(const solvers::Task& task, const Choice& choice);
    [[nodiscard]] std::optional<Fault> build(const solvers::Task& task, const Choice& choice);
    [[nodiscard]] std::optional<verify::Outcome> plain_outcome(const verify::Inputs& inputs,
                                                               const verify::Placement& placement,
                                                               const verify::Reference& reference, bool may_blame);
    [[nodiscard]] std::optional<Fault> check(const solvers::Task& task, const Choice& choice, bool is_forced);
    [[nodiscard]] std::optional<Fault> known_fault(const solvers::Task& task, const Choice& choice);

    backend::Handle& handle_;
    std::vector<solvers::SolverPointer> solvers_;
    std::shared_ptr<backend::Programs> programs_;
    std::shared_ptr<store::Records> records_;
    backend::Log log_;
    bool is_enabled_;
    std::optional<std::map<std::string, std::string>> set_asides_;  // Read when first needed.
    std::set<std::string> passed_;
    std::shared_ptr<Handle> scratch_;
};

}  // namespace lockstep::api
