#include "api/check.hpp"

#include <algorithm>

#include "api/control.hpp"
#include "api/handle_state.hpp"
#include "api/probe.hpp"
#include "backend/chips/driver.hpp"
#include "solvers/problems/problems.hpp"
#include "solvers/roles.hpp"
#include "solvers/solvers.hpp"

namespace lockstep::api {
namespace {

constexpr int runs_of_a_probe = 3;

/// Where the operands start, so that the probe is aligned as the task is.
verify::Placement placement_of(const solvers::Task& task, const Problem& probe) {
    verify::Placement placement;
    for (const Tensor& tensor : solvers::operands(probe)) {
        const std::size_t bytes = task.alignment.at(placement.offsets.size()) % solvers::full_alignment;
        placement.offsets.push_back(static_cast<std::int64_t>(bytes / size_of(solvers::component_type(tensor.type))));
    }
    return placement;
}

/// What a rig, which asks for the workspace of aligned operands, would lack for the task's. They may have to be packed.
std::size_t workspace_for_alignment(const solvers::Task& task, const Problem& probe, const solvers::Solver& solver,
                                    const solvers::Config& config, const backend::DeviceInfo& device) {
    const auto workspace_of = [&](const solvers::Task& placed) {
        backend::Plan plan = solver.plan(placed, device, config);
        solvers::derive_in_workspace(plan);
        return plan.workspace;
    };
    const std::size_t needed = workspace_of({probe, task.alignment});
    return needed - std::min(needed, workspace_of({probe}));
}

solvers::SolverPointer make_plain_for(const Problem& problem) {
    return std::holds_alternative<Gemm>(problem) ? solvers::make_plain_gemm() : solvers::make_plain_conv();
}

}  // namespace

std::string plain_solver_for(const Problem& problem) { return make_plain_for(problem)->id(); }

Handle scratch_handle(std::unique_ptr<backend::Handle> queue, std::vector<solvers::SolverPointer> solvers,
                      std::shared_ptr<backend::Programs> programs) {
    solvers.insert(solvers.end(), {solvers::make_plain_gemm(), solvers::make_plain_conv()});
    return HandleAccess::make(std::move(queue), solvers, {}, std::move(programs));
}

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

Check::Check(backend::Handle& home, backend::Programs& programs, const std::vector<solvers::SolverPointer>& solvers,
             helper::Helper& helper, backend::Log log)
    : home_(home), programs_(programs), solvers_(solvers), helper_(helper), log_(log) {}

Check::Session& Check::session() {
    if (session_) return *session_;
    std::unique_ptr<backend::Handle> queue = helper_.open(home_, log_);
    is_remote_ = queue != nullptr;
    if (!queue) return session_.emplace(Session{programs_.shared_from_this()});
    const auto programs = programs_.for_another_process(*queue);
    return session_.emplace(Session{programs, scratch_handle(std::move(queue), solvers_, programs)});
}

Handle& Check::scratch() {
    Session& present = session();
    if (!present.handle) present.handle = scratch_handle(home_.sibling(), solvers_, present.programs);
    return *present.handle;
}

void Check::end_session() {
    compilers_.clear();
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

/// Only for speed: whatever fails here is done again alone, where it can be laid to one kernel.
void Check::compile_together(const solvers::Task& task, const Choice& choice, Demands demands) {
    const auto add = [&](const backend::Plan& plan) {
        for (const backend::Launch* launch : launches_of(plan)) {
            const backend::Program& program = launch->program;
            if (programs_.needs_compiler(program) && std::ranges::count(uncompiled_, program) == 0)
                uncompiled_.push_back(program);
        }
    };
    add(choice.plan);
    if (backend::chips::driver_of(home_.info()).compiles_serially) {
        // It compiles a kernel again at its launch, and again to save it. The others do that last part meanwhile.
        if (demands.runs_probes || uncompiled_.size() > 1) compilers_ = helper_.fill_driver_cache(home_, uncompiled_);
        return;
    }
    try {
        if (demands.runs_plain) {
            const solvers::SolverPointer plain = make_plain_for(task.problem);
            const solvers::Task probe{probes_for(task, solver_of(choice), choice.config, home_.info()).front()};
            if (!plain->refusal(probe, home_.info())) add(plain->plan(probe, home_.info(), {}));
        }
        if (uncompiled_.size() > 1) helper_.build_ahead(uncompiled_);
    } catch (const Error&) {
        end_session();
    }
}

/// The plain solver shares a compiler and some code with the others, so the host confirms it.
std::optional<verify::Outcome> Check::plain_outcome(const verify::Inputs& inputs, const verify::Placement& placement,
                                                    const verify::Reference& reference) {
    const Problem& probe = inputs.problem();
    const Choice plain{plain_solver_for(probe), {}, {}};
    try {
        scratch().prepare(probe, {.solver = plain.solver});
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::device_error) end_session();
        return std::nullopt;
    }
    Fault fault;
    try {
        verify::Outcome outcome = verify::Rig(scratch(), inputs, placement).run({.solver = plain.solver});
        const verify::Verdict verdict = judge(outcome, reference);
        if (verdict.ok()) return outcome;
        fault = Fault::of(Fault::Kind::wrong, probe, plain, home_.info(), "in a check, " + verdict.fault);
    } catch (const Error& error) {
        fault = Fault::of_error(Fault::Kind::run, probe, plain, home_.info(), "in a check, ", error);
    }
    plain_fault_ = confirmed(std::move(fault));
    return std::nullopt;
}

/// Only such data reach the code that keeps errors local.
std::string Check::fault_on_non_finite(const Problem& probe, const verify::Placement& placement, const Choice& choice) {
    const verify::Inputs inputs(probe, verify::Data::non_finite);
    const verify::Reference reference(inputs);
    verify::Rig rig(scratch(), inputs, placement);
    const verify::Verdict verdict =
        judge(rig.run({.solver = choice.solver, .config = choice.config.text()}), reference);
    if (verdict.ok()) return {};
    // An embedded device need not have infinities at all, and there no other solver would do better.
    const Options plain{.solver = plain_solver_for(probe)};
    return judge(rig.run(plain), reference).ok() ? verdict.fault : "";
}

std::optional<Fault> Check::run_probes(const solvers::Task& task, const Choice& choice, bool runs_plain) {
    const solvers::Solver& solver = solver_of(choice);
    const backend::DeviceInfo& device = home_.info();
    const std::vector<Problem> probes = probes_for(task, solver, choice.config, device);
    for (const Problem& probe : probes) {
        log_.write(backend::LogLevel::debug, "checking ", choice.solver, ' ', choice.config.text(), " on ",
                   key_of(probe));
        const verify::Inputs inputs(probe, verify::Data::integers);
        const verify::Reference reference(inputs);
        verify::Placement placement = placement_of(task, probe);
        placement.spare_workspace = workspace_for_alignment(task, probe, solver, choice.config, device);
        const std::optional<verify::Outcome> plain =
            runs_plain ? plain_outcome(inputs, placement, reference) : std::nullopt;
        runs_plain = plain.has_value();

        int run = 1;
        const auto when = [&] { return concat("in run ", run, " of its check, "); };
        try {
            verify::Rig rig(scratch(), inputs, placement);
            for (; run <= runs_of_a_probe; ++run) {
                const verify::Outcome outcome = rig.run({.solver = choice.solver, .config = choice.config.text()});
                if (plain && outcome.damage.empty() && !first_difference(outcome.output, plain->output)) continue;
                const verify::Verdict verdict = judge(outcome, reference);
                if (!verdict.ok()) return Fault::of(Fault::Kind::wrong, probe, choice, device, when() + verdict.fault);
            }
            if (probe != probes.back()) continue;
            if (const std::string fault = fault_on_non_finite(probe, placement, choice); !fault.empty())
                return Fault::of(Fault::Kind::wrong, probe, choice, device, "in its check on infinities, " + fault);
        } catch (const Error& error) {
            return Fault::of_error(Fault::Kind::run, probe, choice, device, when(), error);
        }
    }
    return std::nullopt;
}

const solvers::Solver& Check::solver_of(const Choice& choice) const {
    return **std::ranges::find(solvers_, choice.solver, &solvers::Solver::id);
}

std::optional<Fault> Check::run(const solvers::Task& task, const Choice& choice, Demands demands) {
    std::optional<Fault> fault;
    try {
        static_cast<void>(session());
        if (is_remote_) compile_together(task, choice, demands);
        fault = build(*session().programs, task, choice, home_.info());
        if (!fault && demands.runs_probes) fault = run_probes(task, choice, demands.runs_plain);
        if (!fault) {
            for (std::jthread& compiler : compilers_) compiler.join();
            programs_.adopt(*session().programs, choice.plan);
        }
    } catch (const OutOfMemory&) {
        end_session();  // The helper's context is memory too.
        throw;
    } catch (const Error& error) {
        fault = Fault::of_error(Fault::Kind::build, task.problem, choice, home_.info(), {}, error);
    }
    return fault && fault->kind != Fault::Kind::misfit ? confirmed(std::move(*fault)) : fault;
}

}  // namespace lockstep::api
