#include "runtime/prover.hpp"

#include <algorithm>
#include <utility>

#include "backend/digest.hpp"
#include "backend/printable.hpp"
#include "ops/catalogue.hpp"
#include "runtime/check.hpp"
#include "runtime/slow_notice.hpp"

namespace lockstep::runtime {
namespace {

constexpr std::size_t most_remembered_passes = 4096;
constexpr int attempts_if_interrupted = 3;

bool is_own(const Fault& fault) {
    return fault.kind == Fault::Kind::wrong || fault.kind == Fault::Kind::run || fault.kind == Fault::Kind::build;
}

}  // namespace

// A handle that checks nothing has a Helper that is never started, and waits for no other handle.
Prover::Prover(backend::Handle& handle, const Selector& selector, std::shared_ptr<backend::Programs> programs,
               std::shared_ptr<store::Records> records, backend::Log log, const Settings& settings)
    : handle_(handle),
      selector_(selector),
      programs_(std::move(programs)),
      records_(std::move(records)),
      log_(log),
      is_enabled_(settings.proves),
      helper_(is_enabled_ ? helper::Helper::of(handle.info(), settings.helper)
                          : std::make_shared<helper::Helper>(helper::Settings{})) {}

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

std::vector<std::string> Prover::unchecked_kernels(const solvers::Task& task, const Choice& choice) {
    if (!is_enabled_ || !choice.is_checked()) return {};
    return unchecked_kernels(task, choice.solver, choice.plan);
}

/// The digests of the passes that the plan lacks: one for each of its kernels, on this kind of problem.
std::vector<std::string> Prover::unchecked_kernels(const solvers::Task& task, const std::string& solver,
                                                   const backend::Plan& plan) {
    const std::string use = concat(solver, ' ', ops::kind_of(task.problem), ' ');
    std::set<std::string> digests;
    for (const backend::Step& step : plan.steps) {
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

solvers::SolverPointer Prover::baseline_for(const solvers::Task& task) {
    solvers::SolverPointer plain = ops::plain_solver_for(task.problem);
    return plain && plain->rank() == solvers::Solver::Rank::baseline && !set_asides().contains(plain->id()) ? plain
                                                                                                            : nullptr;
}

void Prover::compile_ahead(std::span<const std::pair<solvers::Task, Choice>> upcoming) {
    if (!is_enabled_) return;
    const std::lock_guard lock(helper_->mutex);
    std::vector<Check::Job> jobs;
    std::set<std::vector<std::string>> listed;
    for (const auto& [task, choice] : upcoming) {
        if (const std::vector<std::string> unchecked = unchecked_kernels(task, choice);
            !unchecked.empty() && listed.insert(unchecked).second)
            jobs.push_back({task, choice, {true, baseline_for(task)}});
    }
    if (jobs.size() < 2) return;
    const SlowNotice notice(log_, handle_.info().name);
    Check(handle_, *programs_, selector_, *helper_, log_).compile_ahead(jobs);
}

std::optional<Fault> Prover::attempt(const solvers::Task& task, const Choice& choice, bool is_forced) {
    // The threads of a process check one thing at a time, and each finds what the last has stored.
    const std::lock_guard lock(helper_->mutex);
    if (is_ready(task, choice)) return std::nullopt;
    if (std::optional<Fault> fault = is_forced || !choice.is_checked() ? std::nullopt : known_fault(task, choice))
        return fault;

    std::vector<std::string> unchecked = unchecked_kernels(task, choice);
    const bool runs_probes = !unchecked.empty();
    Check check(handle_, *programs_, selector_, *helper_, log_);
    std::optional<Fault> fault = check.run(task, choice, {runs_probes, runs_probes ? baseline_for(task) : nullptr});
    if (!is_forced && check.baseline_fault()) set_aside(*check.baseline_fault());
    if (!is_forced && fault && fault->kind != Fault::Kind::build) set_aside(*fault);
    if (fault) return fault;
    programs_->save(choice.plan);
    if (!runs_probes) return std::nullopt;
    passed_.insert(unchecked.begin(), unchecked.end());
    for (const backend::Plan& plan : check.passed_plans()) {
        programs_->save(plan);
        for (const std::string& digest : unchecked_kernels(task, choice.solver, plan))
            passed_.insert(unchecked.emplace_back(digest));
    }

    log_.write(backend::LogLevel::debug, choice.solver, " passed its check for ", ops::key(task.problem));
    records_->keep_passes(unchecked, choice.solver, choice.config.text(), ops::key(task.problem));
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
        const bool may_postpone = !is_forced && choice.is_fast();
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
        if (!is_forced && choice.is_fast()) postpone(*fault, std::chrono::seconds(1));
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

void Prover::warn_of_set_aside(const solvers::Task& task, const Constraints& constraints, Knowledge knowledge,
                               const Choice& choice) {
    if (knowledge.set_aside.empty() || choice.is_shortcut) return;
    const std::map<std::string, std::string> reasons = std::exchange(knowledge.set_aside, {});
    const auto better = reasons.find(selector_.choose(task, constraints, knowledge).solver);
    if (better == reasons.end() || better->first == choice.solver || !records_->is_first_mention(better->first)) return;
    log_.write(backend::LogLevel::warning, choice.solver, " runs in the place of ", better->first,
               ", which is set aside on ", handle_.info().name, ", since ", printable(better->second),
               ". `lockstep cache clear --only verdicts` has it tried again");
}

Choice Prover::settle(const solvers::Task& task, const Constraints& constraints,
                      const std::vector<store::Tuning>& tunings) {
    const bool is_forced = !constraints.solver.empty();
    std::vector<Fault> faults;
    const auto error_of = [](const Fault& fault) {
        const bool is_verdict = fault.kind == Fault::Kind::wrong || fault.kind == Fault::Kind::run;
        return Error(ErrorKind::device_error,
                     is_verdict ? concat("solver ", fault.solver, " is not trusted: ", fault.text()) : fault.detail);
    };
    const auto choose = [&] {
        Knowledge knowledge{set_asides(), tunings};
        for (const Fault& found : faults) knowledge.set_aside.emplace(found.solver, found.reason);
        try {
            return selector_.choose(task, constraints, knowledge);
        } catch (const Error&) {
            if (faults.empty()) throw;
            throw error_of(faults.back());
        }
    };
    while (true) {
        Choice choice = choose();
        if (log_.enabled(backend::LogLevel::debug))
            log_.write(backend::LogLevel::debug, "chose ", choice.solver, ' ', choice.config.text(), " for ",
                       ops::key(task.problem));
        std::optional<Fault> fault = admit(task, choice, is_forced);
        if (!fault) {
            // Only now is it known that those that did not build are at fault, and not the device.
            for (const Fault& earlier : faults) {
                set_aside(earlier);
                const auto retry = next_attempt(earlier.solver);
                if (retry) choice.expiry = std::min(*retry, choice.expiry.value_or(*retry));
            }
            if (!is_forced) warn_of_set_aside(task, constraints, {set_asides(), tunings}, choice);
            programs_->save(choice.plan);
            return choice;
        }
        if (fault->kind == Fault::Kind::misfit) {
            log_.write(backend::LogLevel::debug, choice.solver, ' ', choice.config.text(),
                       " does not fit: ", fault->reason);
            continue;
        }
        if (is_forced) throw error_of(*fault);
        faults.push_back(std::move(*fault));
    }
}

Knowledge Prover::foresee(const solvers::Task& task, const Constraints& constraints,
                          std::vector<store::Tuning> tunings) {
    Knowledge knowledge{set_asides(), std::move(tunings)};
    while (constraints.solver.empty() && !postponed_.empty()) {
        const Choice choice = selector_.choose(task, constraints, knowledge);
        const solvers::Objection objection = foreseen_objection(task, choice);
        if (!objection) break;
        knowledge.set_aside.emplace(choice.solver, *objection);
    }
    return knowledge;
}

}  // namespace lockstep::runtime
