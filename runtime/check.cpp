#include "runtime/check.hpp"

#include <algorithm>

#include "backend/chips/driver.hpp"
#include "ops/catalogue.hpp"
#include "ops/tensor.hpp"
#include "runtime/control.hpp"

namespace lockstep::runtime {
namespace {

constexpr int runs_of_a_probe = 3;

/// Where the operands start, so that they are aligned as the task says.
verify::Placement placement_of(const solvers::Task& task) {
    verify::Placement placement;
    for (const ops::Operand& operand : ops::operands(task.problem)) {
        const std::size_t bytes = task.alignment_of(placement.offsets.size()) % solvers::full_alignment;
        placement.offsets.push_back(
            static_cast<std::int64_t>(bytes / size_of(ops::component_type(operand.tensor.type))));
    }
    return placement;
}

}  // namespace

std::optional<Fault> build(backend::Programs& programs, const solvers::Task& task, const Choice& choice,
                           const backend::DeviceInfo& device) {
    try {
        for (const backend::Launch* launch : launches_of(choice.plan)) {
            if (std::optional<std::string> reason = programs.misfit_of(*launch))
                return Fault{Fault::Kind::misfit, choice.solver, std::move(*reason)};
        }
        return std::nullopt;
    } catch (const Error& error) {
        return Fault::of_error(Fault::Kind::build, task.problem, choice, device, {}, error);
    }
}

Check::Check(backend::Handle& home, backend::Programs& programs, const Selector& selector, helper::Helper& helper,
             backend::Log log)
    : home_(home), programs_(programs), selector_(selector), helper_(helper), log_(log) {}

Check::Session& Check::session() {
    if (session_) return *session_;
    std::unique_ptr<backend::Handle> queue = helper_.open(home_, log_);
    is_remote_ = queue != nullptr;
    if (!queue) return session_.emplace(Session{programs_.shared_from_this()});
    const auto programs = programs_.for_another_process(*queue);
    return session_.emplace(Session{programs, std::make_unique<Testbed>(std::move(queue), programs)});
}

Testbed& Check::testbed() {
    Session& present = session();
    if (!present.testbed) present.testbed = std::make_unique<Testbed>(home_.sibling(), present.programs);
    return *present.testbed;
}

void Check::end_session() {
    compilers_ = {};
    helper_.discard();
    session_.reset();
}

Fault Check::confirmed(Fault fault) {
    end_session();
    // In this process a kernel's fault may have ruined the context, and the control with it.
    const bool is_in_doubt = fault.kind == Fault::Kind::build || (fault.kind == Fault::Kind::run && is_remote_);
    if (!is_in_doubt) return fault;
    try {
        const std::unique_ptr<backend::Handle> queue = is_remote_ ? helper_.open(home_, log_) : home_.sibling();
        if (queue && passes_control(*queue)) return fault;
    } catch (const Error& error) {
        log_.write(backend::LogLevel::debug, "the control did not start: ", error.what());
    }
    helper_.discard();
    fault.kind = Fault::Kind::machine;
    return fault;
}

void Check::note_uncompiled(const backend::Plan& plan) {
    for (const backend::Launch* launch : launches_of(plan)) {
        const backend::Program& program = launch->program;
        if (programs_.needs_compiler(program) && std::ranges::count(uncompiled_, program) == 0)
            uncompiled_.push_back(program);
    }
}

void Check::compile_ahead(std::span<const Job> jobs) try {
    if (backend::chips::driver_of(home_.info()).compiles_serially) return;
    static_cast<void>(session());
    if (!is_remote_) return;
    for (const auto& [task, choice, demands] : jobs) {
        note_uncompiled(choice.plan);
        if (const solvers::SolverPointer& baseline = demands.baseline) {
            const solvers::Task probe{probes_for(task, choice).front().problem};
            if (!baseline->refusal(probe, home_.info())) note_uncompiled(baseline->plan(probe, home_.info(), {}));
        }
        for (const ops::Probe& probe : demands.runs_probes ? probes_for(task, choice) : std::vector<ops::Probe>{})
            note_uncompiled(selector_.choose({probe.problem, task.alignment}, {choice.solver, probe.config}).plan);
    }
    if (uncompiled_.size() > 1) helper_.build_ahead(uncompiled_);
} catch (const Error&) {
    end_session();
}

void Check::compile_together(const Job& job) {
    if (!backend::chips::driver_of(home_.info()).compiles_serially) return compile_ahead({&job, 1});
    // It compiles a kernel again at its launch, and again to save it. The others do that last part meanwhile.
    note_uncompiled(job.choice.plan);
    if (job.demands.runs_probes || uncompiled_.size() > 1) compilers_ = helper_.fill_driver_cache(home_, uncompiled_);
}

std::vector<ops::Probe> Check::probes_for(const solvers::Task& task, const Choice& choice) const {
    const auto solver = std::ranges::find(selector_.solvers(), choice.solver, &solvers::Solver::id);
    return ops::probes_for({task, **solver, choice.config, home_.info()});
}

Choice Check::built(const Selector& selector, const solvers::Task& task, const Constraints& constraints) {
    const auto is_misfit = [&](const backend::Launch* launch) {
        return session().programs->misfit_of(*launch).has_value();
    };
    while (true) {
        Choice choice = selector.choose(task, constraints);
        if (std::ranges::none_of(launches_of(choice.plan), is_misfit)) return choice;
    }
}

// Whether or not it is switched off.
Choice Check::built(const solvers::SolverPointer& plain, const solvers::Task& task) {
    return built(Selector({plain}, home_.info(), {}, &programs_.misfits()), task, {plain->id(), {}});
}

/// The baseline shares a compiler and some code with the others, so the host confirms it.
std::optional<verify::Outcome> Check::baseline_outcome(const solvers::SolverPointer& baseline, const Case& trial) {
    const Problem& probe = trial.task.problem;
    Choice plain;
    try {
        plain = built(baseline, trial.task);
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::device_error) end_session();
        return std::nullopt;
    }
    Fault fault;
    try {
        verify::Outcome outcome = Trial(testbed(), trial.inputs, trial.placement).run(plain.plan);
        const verify::Verdict verdict = judge(outcome, trial.reference);
        if (verdict.ok()) return outcome;
        fault = Fault::of(Fault::Kind::wrong, probe, plain, home_.info(), "in a check, " + verdict.fault);
    } catch (const Error& error) {
        fault = Fault::of_error(Fault::Kind::run, probe, plain, home_.info(), "in a check, ", error);
    }
    baseline_fault_ = confirmed(std::move(fault));
    return std::nullopt;
}

std::optional<Fault> Check::run_case(const Case& trial, const Choice& choice, const std::string& config,
                                     const std::optional<verify::Outcome>& baseline) {
    const Problem& probe = trial.task.problem;
    const bool is_finite = trial.inputs.data() != ops::Data::non_finite;
    int run = 1;
    const auto when = [&] {
        return is_finite ? concat("in run ", run, " of its check, ") : "in its check on infinities, ";
    };
    try {
        Choice probed = built(selector_, trial.task, {choice.solver, config});
        Trial operands(testbed(), trial.inputs, trial.placement);
        for (; run <= (is_finite ? runs_of_a_probe : 1); ++run) {
            const verify::Outcome outcome = operands.run(probed.plan);
            if (baseline && outcome.damage.empty() && !first_difference(outcome.outputs[0], baseline->outputs[0]))
                continue;
            const verify::Verdict verdict = judge(outcome, trial.reference);
            if (verdict.ok()) continue;
            // An embedded device need not have infinities at all, and there no other solver would do better.
            const auto plain_outcome = [&] {
                return operands.run(built(ops::plain_solver_for(probe), trial.task).plan);
            };
            if (!is_finite && !judge(plain_outcome(), trial.reference).ok()) continue;
            return Fault::of(Fault::Kind::wrong, probe, probed, home_.info(), when() + verdict.fault);
        }
        passed_plans_.push_back(std::move(probed.plan));
        return std::nullopt;
    } catch (const Error& error) {
        return Fault::of_error(Fault::Kind::run, probe, choice, home_.info(), when(), error);
    }
}

std::set<backend::Program> Check::programs_of(const solvers::Task& probing, const Choice& choice,
                                              const ops::Probe& probe) const {
    std::set<backend::Program> programs;
    try {
        const Choice probed = selector_.choose(probing, {choice.solver, probe.config});
        for (const backend::Launch* launch : launches_of(probed.plan)) programs.insert(launch->program);
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::unsupported) throw;
    }
    return programs;
}

std::optional<Fault> Check::run_probes(const solvers::Task& task, const Choice& choice,
                                       solvers::SolverPointer baseline) {
    for (const ops::Probe& probe : probes_for(task, choice)) {
        log_.write(backend::LogLevel::debug, "checking ", choice.solver, ' ', probe.config, " on ",
                   ops::key(probe.problem));
        const solvers::Task probing{probe.problem, task.alignment}, aligned{probe.problem};
        // A kernel that tells aligned operands from others as it runs has passed for both.
        if (probing != aligned && programs_of(probing, choice, probe) == programs_of(aligned, choice, probe)) {
            const Case trial{aligned, ops::Inputs(probe.problem, probe.data.front()), placement_of(aligned)};
            if (std::optional<Fault> fault = run_case(trial, choice, probe.config, {})) return fault;
        }
        for (const ops::Data data : probe.data) {
            const Case trial{probing, ops::Inputs(probe.problem, data), placement_of(probing)};
            std::optional<verify::Outcome> plain;
            if (baseline && data == ops::Data::integers) {
                plain = baseline_outcome(baseline, trial);
                if (!plain) baseline = nullptr;
            }
            if (std::optional<Fault> fault = run_case(trial, choice, probe.config, plain)) return fault;
        }
    }
    return std::nullopt;
}

std::optional<Fault> Check::run(const solvers::Task& task, const Choice& choice, const Demands& demands) {
    std::optional<Fault> fault;
    try {
        static_cast<void>(session());
        if (is_remote_) compile_together({task, choice, demands});
        fault = build(*session().programs, task, choice, home_.info());
        if (!fault && demands.runs_probes) fault = run_probes(task, choice, demands.baseline);
        if (!fault) {
            if (compilers_.joinable()) compilers_.join();
            programs_.adopt(*session().programs, choice.plan);
            for (const backend::Plan& plan : passed_plans_) programs_.adopt(*session().programs, plan);
        }
    } catch (const OutOfMemory&) {
        end_session();  // The helper's context is memory too.
        throw;
    } catch (const Error& error) {
        fault = Fault::of_error(Fault::Kind::build, task.problem, choice, home_.info(), {}, error);
    }
    return fault && fault->kind != Fault::Kind::misfit ? confirmed(std::move(*fault)) : fault;
}

}  // namespace lockstep::runtime
