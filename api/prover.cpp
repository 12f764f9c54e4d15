#include "api/prover.hpp"

#include <algorithm>

#include "api/check.hpp"
#include "api/probe.hpp"
#include "api/slow_notice.hpp"
#include "backend/digest.hpp"

namespace lockstep::api {
namespace {

constexpr std::size_t most_remembered_passes = 4096;
constexpr int attempts_if_interrupted = 3;

/// Whether it is of the solvers that are checked, and that another can stand in for.
bool is_fast(const solvers::Task& task, const Choice& choice) {
    const bool multiplies =
        std::holds_alternative<Gemm>(task.problem) || std::holds_alternative<Convolution>(task.problem);
    return multiplies && choice.has_products && !choice.is_plain();
}

bool is_own(const Fault& fault) {
    return fault.kind == Fault::Kind::wrong || fault.kind == Fault::Kind::run || fault.kind == Fault::Kind::build;
}

}  // namespace

// A handle that checks nothing has a Helper that is never started, and waits for no other handle.
Prover::Prover(backend::Handle& handle, std::vector<solvers::SolverPointer> solvers,
               std::shared_ptr<backend::Programs> programs, std::shared_ptr<store::Records> records, backend::Log log,
               const Settings& settings)
    : handle_(handle),
      solvers_(std::move(solvers)),
      programs_(std::move(programs)),
      records_(std::move(records)),
      log_(log),
      is_enabled_(settings.proves),
      helper_(is_enabled_ ? helper::Helper::of(handle.info(), settings.helper)
                          : std::make_shared<helper::Helper>(helper::Settings{})) {}

std::shared_ptr<Handle> Prover::scratch() {
    if (!scratch_) scratch_ = std::make_shared<Handle>(scratch_handle(handle_.sibling(), solvers_, programs_));
    return scratch_;
}

const std::map<std::string, std::string>& Prover::set_asides() {
    if (!set_asides_) set_asides_ = records_->set_asides();
    return *set_asides_;
}

void Prover::set_aside(const Fault& fault) {
    if (!is_own(fault) || set_asides().contains(fault.solver)) return;
    const bool is_for_good = fault.kind == Fault::Kind::wrong;
    set_asides_->emplace(fault.solver, fault.reason);
    records_->keep({fault.solver, fault.reason, fault.command,
                    is_for_good ? store::SetAside::Term::for_good : store::SetAside::Term::day});
    static_cast<void>(records_->is_first_mention(fault.solver));
    log_.write(backend::LogLevel::warning, "solver ", fault.solver, " is set aside on ", handle_.info().name,
               is_for_good ? "" : " for a day", ": ", fault.text());
}

/// The digests of the passes that the choice lacks: one for each of its kernels, on this kind of problem.
std::vector<std::string> Prover::unchecked_kernels(const solvers::Task& task, const Choice& choice) {
    if (!is_enabled_ || !is_fast(task, choice)) return {};
    const std::string use = concat(choice.solver, ' ', kind_of(task.problem), ' ');
    std::set<std::string> digests;
    for (const backend::Step& step : choice.plan.steps) {
        const auto* launch = std::get_if<backend::Launch>(&step);
        digests.insert(
            backend::digest_of(use + name_of(step) + ' ' + (launch ? programs_->recipe_of(launch->program) : "")));
    }
    if (passed_.size() >= most_remembered_passes) passed_.clear();
    std::vector<std::string> unchecked;
    for (const std::string& digest : digests) {
        if (passed_.contains(digest) || records_->has_passed(digest)) {
            passed_.insert(digest);
        } else {
            unchecked.push_back(digest);
        }
    }
    return unchecked;
}

/// What another handle or process has found since this one read the store.
std::optional<Fault> Prover::known_fault(const solvers::Task& task, const Choice& choice) {
    static_cast<void>(set_asides());
    set_asides_->merge(records_->set_asides());
    const auto found = set_asides_->find(choice.solver);
    if (found == set_asides_->end()) return std::nullopt;
    return Fault::of(Fault::Kind::wrong, task.problem, choice, handle_.info(), found->second);
}

/// Whether it needs neither a check nor the compiler. Stored code is loaded to find out.
bool Prover::is_ready(const solvers::Task& task, const Choice& choice) {
    return unchecked_kernels(task, choice).empty() &&
           std::ranges::all_of(launches_of(choice.plan),
                               [&](const backend::Launch* launch) { return programs_->load(launch->program); });
}

std::optional<Fault> Prover::attempt(const solvers::Task& task, const Choice& choice, bool is_forced) {
    // The threads of a process check one thing at a time, and each finds what the last has stored.
    const std::lock_guard lock(helper_->mutex);
    if (is_ready(task, choice)) return std::nullopt;
    if (std::optional<Fault> fault = is_forced || !is_fast(task, choice) ? std::nullopt : known_fault(task, choice))
        return fault;

    const std::vector<std::string> unchecked = unchecked_kernels(task, choice);
    const bool runs_probes = !unchecked.empty();
    Check check(handle_, *programs_, solvers_, *helper_, log_);
    std::optional<Fault> fault =
        check.run(task, choice, {runs_probes, runs_probes && !set_asides().contains(plain_solver_for(task.problem))});
    if (!is_forced && check.plain_fault()) set_aside(*check.plain_fault());
    if (!is_forced && fault && fault->kind != Fault::Kind::build) set_aside(*fault);
    if (fault) return fault;
    programs_->save(choice.plan);
    if (!runs_probes) return std::nullopt;

    log_.write(backend::LogLevel::debug, choice.solver, " passed its check for ", key_of(task.problem));
    records_->keep_passes(unchecked, choice.solver, choice.config.text(), key_of(task.problem));
    passed_.insert(unchecked.begin(), unchecked.end());
    return std::nullopt;
}

/// The next call tries again. After that the pauses grow, until the attempts take a tenth of the time.
void Prover::postpone(const Fault& fault, Clock::duration cost) {
    Postponement& postponement = postponed_[fault.solver];
    postponement.fault = fault;
    postponement.until = Clock::now() + cost * std::min(postponement.failures++, 9);
    if (!records_->is_first_mention(fault.solver + " for now")) return;
    log_.write(backend::LogLevel::warning, "a slower solver stands in for ", fault.solver, " on ", handle_.info().name,
               " until its kernels can be compiled and checked",
               fault.kind == Fault::Kind::machine ? ". See whether a disk is full or memory is short" : "", ": ",
               fault.reason, fault.detail.empty() ? "" : "\n", fault.detail);
}

std::optional<Fault> Prover::admit(const solvers::Task& task, const Choice& choice, bool is_forced) {
    if (!is_ready(task, choice)) {
        const bool may_postpone = !is_forced && is_fast(task, choice);
        const Clock::time_point start = Clock::now();
        if (may_postpone && start < next_attempt(choice.solver)) return postponed_.at(choice.solver).fault;

        const SlowNotice notice(log_, handle_.info().name);
        std::optional<Fault> fault = attempt(task, choice, is_forced);
        for (int count = 1; count < attempts_if_interrupted && fault && fault->kind == Fault::Kind::interrupted;
             ++count)
            fault = attempt(task, choice, is_forced);
        if (may_postpone && fault && !is_own(*fault) && fault->kind != Fault::Kind::misfit) {
            postpone(*fault, Clock::now() - start);
        } else if (may_postpone) {
            postponed_.erase(choice.solver);
        }
        if (fault) return fault;
    }
    // What the helper has built may still fail to load here. That is not held against it.
    std::optional<Fault> fault = build(*programs_, task, choice, handle_.info());
    if (fault && fault->kind == Fault::Kind::build) {
        fault->kind = Fault::Kind::machine;
        if (!is_forced && is_fast(task, choice)) postpone(*fault, std::chrono::seconds(1));
    }
    return fault;
}

solvers::Objection Prover::foreseen_objection(const solvers::Task& task, const Choice& choice) {
    const auto found = postponed_.find(choice.solver);
    if (found == postponed_.end()) return std::nullopt;
    const auto needs_compiler = [&](const backend::Launch* launch) {
        return programs_->needs_compiler(launch->program);
    };
    if (unchecked_kernels(task, choice).empty() && std::ranges::none_of(launches_of(choice.plan), needs_compiler))
        return std::nullopt;
    return found->second.fault.reason + " (it will be tried again)";
}

std::optional<Prover::Clock::time_point> Prover::next_attempt(const std::string& solver) const {
    const auto found = postponed_.find(solver);
    return found != postponed_.end() ? std::optional(found->second.until) : std::nullopt;
}

}  // namespace lockstep::api
