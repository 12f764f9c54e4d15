#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "backend/programs.hpp"
#include "runtime/fault.hpp"
#include "runtime/helper/helper.hpp"
#include "runtime/settings.hpp"
#include "runtime/store/records.hpp"

namespace lockstep::runtime {

/// Decides which solvers are trusted on a device: has their kernels built and checked at first use, and keeps the
/// verdicts. Not thread-safe.
class Prover {
public:
    using Clock = std::chrono::steady_clock;

    Prover(backend::Handle& handle, const Selector& selector, std::shared_ptr<backend::Programs> programs,
           std::shared_ptr<store::Records> records, backend::Log log, const Settings& settings);

    /// The reason for each solver that is set aside.
    [[nodiscard]] const std::map<std::string, std::string>& set_asides();

    /// The selector's first choice whose kernels pass their check. Those that fail on the way are set aside.
    [[nodiscard]] Choice settle(const solvers::Task& task, const Constraints& constraints,
                                const std::vector<store::Tuning>& tunings);
    /// With which the selector gives what `settle` would if nothing failed. This does not touch the device.
    [[nodiscard]] Knowledge foresee(const solvers::Task& task, const Constraints& constraints,
                                    std::vector<store::Tuning> tunings);

    /// Builds the choice's kernels, and checks them unless they have passed. A `wrong` or a `run` fault has set the
    /// solver aside, unless that was forced. A `build` fault is for the caller to judge.
    [[nodiscard]] std::optional<Fault> admit(const solvers::Task& task, const Choice& choice, bool is_forced);

    /// Records it, and warns, unless the solver is set aside already or the fault is not its own.
    void set_aside(const Fault& fault);

    /// Compiles at once the kernels that those choices will need when they are settled.
    void compile_ahead(std::span<const std::pair<solvers::Task, Choice>> upcoming);

private:
    [[nodiscard]] solvers::SolverPointer baseline_for(const solvers::Task& task);
    /// Of a solver whose new kernels could not be compiled or checked, through no fault of theirs.
    struct Postponement {
        Fault fault;
        int failures = 0;
        Clock::time_point until{};
    };

    /// Why `admit` last turned down such a choice without a verdict, if it did.
    [[nodiscard]] solvers::Objection foreseen_objection(const solvers::Task& task, const Choice& choice);
    /// When `admit` will next try a solver that it has turned down so.
    [[nodiscard]] std::optional<Clock::time_point> next_attempt(const std::string& solver) const;
    void warn_of_set_aside(const solvers::Task& task, const Constraints& constraints, Knowledge knowledge,
                           const Choice& choice);
    [[nodiscard]] std::vector<std::string> unchecked_kernels(const solvers::Task& task, const std::string& solver,
                                                             const backend::Plan& plan);
    [[nodiscard]] std::vector<std::string> unchecked_kernels(const solvers::Task& task, const Choice& choice);
    [[nodiscard]] bool is_ready(const solvers::Task& task, const Choice& choice);
    [[nodiscard]] std::optional<Fault> known_fault(const solvers::Task& task, const Choice& choice);
    [[nodiscard]] std::optional<Fault> attempt(const solvers::Task& task, const Choice& choice, bool is_forced);
    void postpone(const Fault& fault, Clock::duration cost);

    backend::Handle& handle_;
    const Selector& selector_;
    std::shared_ptr<backend::Programs> programs_;
    std::shared_ptr<store::Records> records_;
    backend::Log log_;
    bool is_enabled_;
    std::shared_ptr<helper::Helper> helper_;
    std::optional<std::map<std::string, std::string>> set_asides_;  // Read when first needed.
    std::set<std::string> passed_;
    std::map<std::string, Postponement> postponed_;
};

}  // namespace lockstep::runtime
