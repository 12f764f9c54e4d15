#include "api/prover.hpp"

#include <algorithm>

#include "api/handle_state.hpp"
#include "api/probe.hpp"
#include "api/store/marker.hpp"
#include "backend/digest.hpp"
#include "solvers/problems/problems.hpp"
#include "solvers/roles.hpp"
#include "solvers/solvers.hpp"

namespace lockstep::api {
namespace {

using backend::LogLevel;
using Term = store::SetAside::Term;

constexpr int runs_of_a_probe = 3;
constexpr std::size_t most_remembered_passes = 4096;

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

std::string plain_solver_for(const Problem& problem) {
    return std::holds_alternative<Gemm>(problem) ? "plain.gemm" : "plain.conv";
}

}  // namespace

std::string Fault::text() const {
    return concat(record.reason, record.command.empty() ? "" : "; to reproduce: ", record.command,
                  detail.empty() ? "" : "\n", detail);
}

Prover::Prover(backend::Handle& handle, std::vector<solvers::SolverPointer> solvers,
               std::shared_ptr<backend::Programs> programs, std::shared_ptr<store::Records> records, backend::Log log,
               bool is_enabled)
    : handle_(handle),
      solvers_(std::move(solvers)),
      programs_(std::move(programs)),
      records_(std::move(records)),
      log_(log),
      is_enabled_(is_enabled) {}

std::shared_ptr<Handle> Prover::scratch() {
    if (!scratch_) {
        std::vector<solvers::SolverPointer> solvers = solvers_;
        solvers.insert(solvers.end(), {solvers::make_plain_gemm(), solvers::make_plain_conv()});
        scratch_ = std::make_shared<Handle>(HandleAccess::make(handle_.sibling(), solvers, {}, programs_));
    }
    return scratch_;
}

const std::map<std::string, std::string>& Prover::set_asides() {
    if (!set_asides_) set_asides_ = records_->set_asides();
    return *set_asides_;
}

void Prover::set_aside(const Fault& fault) {
    const store::SetAside& record = fault.record;
    if (set_asides().contains(record.solver)) return;
    set_asides_->emplace(record.solver, record.reason);
    records_->keep(record);
    const char* term = record.term == Term::process ? " in this process" : record.term == Term::day ? " for a day" : "";
    log_.write(LogLevel::warning, "solver ", record.solver, " is set aside on ", handle_.info().name, term, ": ",
               fault.text());
}

Fault Prover::fault_of(const Problem& problem, const Choice& choice, std::string reason, Term term) const {
    std::string command = command_of(problem);
    if (!command.empty()) {
        const std::string config = choice.config.text();
        command += concat(" --solver ", choice.solver, config.empty() ? "" : " --config ", config, " --device ",
                          handle_.info().id);
    }
    return {{choice.solver, std::move(reason), std::move(command), term}};
}

Fault Prover::driver_fault(const Problem& problem, const Choice& choice, const std::string& when, const Error& error) {
    scratch_.reset();
    Fault fault = fault_of(problem, choice, when + "the driver reported a fault", Term::day);
    fault.detail = error.what();
    return fault;
}

std::optional<Fault> Prover::build(const solvers::Task& task, const Choice& choice) {
    try {
        for (const backend::Launch* launch : launches_of(choice.plan)) {
            if (std::optional<std::string> reason = programs_->misfit_of(*launch)) {
                log_.write(LogLevel::debug, choice.solver, ' ', choice.config.text(), " does not fit: ", *reason);
                return Fault{{choice.solver, std::move(*reason), {}, Term::process}, {}, true, true};
            }
        }
        return std::nullopt;
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::device_error) throw;
        // A full disk or a killed compiler looks the same, so it is tried again tomorrow.
        Fault fault = fault_of(task.problem, choice, "the driver did not build one of its kernels", Term::day);
        fault.detail = error.what();
        fault.is_of_build = true;
        return fault;
    }
}

/// The digest of the check that the choice has yet to pass.
std::optional<std::string> Prover::pending_check(const solvers::Task& task, const Choice& choice) {
    const bool multiplies =
        std::holds_alternative<Gemm>(task.problem) || std::holds_alternative<Convolution>(task.problem);
    if (!is_enabled_ || !multiplies || !choice.has_products || choice.is_plain()) return std::nullopt;

    std::set<std::string> kernels;
    for (const backend::Launch* launch : launches_of(choice.plan)) {
        kernels.insert(concat(programs_->recipe_of(launch->program), ' ', launch->entry));
    }
    std::string digest = backend::digest_of(
        concat(choice.solver, ' ', choice.config.text(), ' ', kind_of(task.problem), ' ', join(kernels, " ")));
    if (passed_.contains(digest)) return std::nullopt;
    if (!records_->has_passed(digest)) return digest;
    if (passed_.size() >= most_remembered_passes) passed_.clear();
    passed_.insert(std::move(digest));
    return std::nullopt;
}

/// The plain solver shares a compiler and some code with the others, so the host confirms it. Nothing if it fails or
/// cannot run, which is no verdict on the solver that is being checked: the host then judges that alone.
std::optional<verify::Outcome> Prover::plain_outcome(const verify::Inputs& inputs, const verify::Placement& placement,
                                                     const verify::Reference& reference, bool may_blame) {
    const Problem& probe = inputs.problem();
    const Choice plain{plain_solver_for(probe), {}, {}};
    if (set_asides().contains(plain.solver)) return std::nullopt;
    const std::shared_ptr<Handle> queue = scratch();
    try {
        queue->prepare(probe, {.solver = plain.solver});
    } catch (const Error&) {
        return std::nullopt;
    }
    verify::Rig rig(*queue, inputs, placement);
    Fault fault;
    try {
        verify::Outcome outcome = rig.run({.solver = plain.solver});
        const verify::Verdict verdict = judge(outcome, reference);
        if (verdict.ok()) return outcome;
        fault = fault_of(probe, plain, "in a check, " + verdict.fault, Term::for_good);
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::device_error) throw;
        fault = driver_fault(probe, plain, "in a check, ", error);
    }
    if (may_blame) set_aside(fault);
    return std::nullopt;
}

std::optional<Fault> Prover::check(const solvers::Task& task, const Choice& choice, bool is_forced) {
    const solvers::Solver& solver = **std::ranges::find(solvers_, choice.solver, &solvers::Solver::id);
    for (const Problem& probe : probes_for(task, solver, choice.config, handle_.info())) {
        log_.write(LogLevel::debug, "checking ", choice.solver, ' ', choice.config.text(), " on ", key_of(probe));
        const verify::Inputs inputs(probe, verify::Data::integers);
        const verify::Reference reference(inputs);
        verify::Placement placement = placement_of(task, probe);
        placement.spare_workspace = workspace_for_alignment(task, probe, solver, choice.config, handle_.info());
        const std::optional<verify::Outcome> plain = plain_outcome(inputs, placement, reference, !is_forced);
        const std::shared_ptr<Handle> queue = scratch();
        verify::Rig rig(*queue, inputs, placement);
        for (int run = 1; run <= runs_of_a_probe; ++run) {
            const std::string when = concat("in run ", run, " of its check, ");
            try {
                const verify::Outcome outcome = rig.run({.solver = choice.solver, .config = choice.config.text()});
                if (plain && outcome.damage.empty() && !first_difference(outcome.output, plain->output)) continue;
                const verify::Verdict verdict = judge(outcome, reference);
                if (!verdict.ok()) return fault_of(probe, choice, when + verdict.fault, Term::for_good);
            } catch (const Error& error) {
                if (error.kind() != ErrorKind::device_error) throw;
                return driver_fault(probe, choice, when, error);
            }
        }
    }
    return std::nullopt;
}

/// What another handle or process has found since this one read the store.
std::optional<Fault> Prover::known_fault(const solvers::Task& task, const Choice& choice) {
    static_cast<void>(set_asides());
    set_asides_->merge(records_->set_asides());
    const auto found = set_asides_->find(choice.solver);
    if (found == set_asides_->end()) return std::nullopt;
    return fault_of(task.problem, choice, found->second, Term::process);
}

std::optional<Fault> Prover::try_out(const solvers::Task& task, const Choice& choice,
                                     const std::function<std::optional<Fault>()>& work) {
    if (std::optional<Fault> fault = known_fault(task, choice)) return fault;
    store::Marker marker(records_->marker_of(choice.solver),
                         backend::digest_of(key_of(task.problem) + choice.config.text()));
    std::optional<Fault> fault = known_fault(task, choice);
    if (fault) return fault;

    if (marker.objection()) {
        fault = fault_of(task.problem, choice, *marker.objection(), Term::process);
    } else {
        fault = build(task, choice);
        if (!fault) fault = work();
        marker.note_completion();
    }
    if (fault && !fault->is_of_build) set_aside(*fault);  // While those who wait for the marker still wait.
    return fault;
}

std::optional<Fault> Prover::admit(const solvers::Task& task, const Choice& choice, bool is_forced) {
    const auto check_if_pending = [&] {
        const std::optional<std::string> digest = pending_check(task, choice);
        if (!digest) return std::optional<Fault>();
        std::optional<Fault> fault = check(task, choice, is_forced);
        if (!fault) {
            records_->keep_pass(*digest, choice.solver, choice.config.text(), key_of(task.problem));
            passed_.insert(*digest);
        }
        return fault;
    };
    if (!is_forced && pending_check(task, choice)) return try_out(task, choice, check_if_pending);
    const std::optional<Fault> fault = build(task, choice);
    return fault ? fault : check_if_pending();
}

solvers::Objection Prover::foreseen_objection(const solvers::Task& task, const Choice& choice) {
    solvers::Objection objection = store::Marker::peek(records_->marker_of(choice.solver));
    return objection && pending_check(task, choice) ? objection : std::nullopt;
}

}  // namespace lockstep::api
