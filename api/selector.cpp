#include "api/selector.hpp"

#include <algorithm>
#include <utility>

#include "backend/digest.hpp"
#include "backend/printable.hpp"
#include "kernels/source.hpp"

namespace lockstep::api {
namespace {

std::string edition() { return concat(LOCKSTEP_VERSION, '-', backend::digest_of(kernels::all_source()).substr(0, 12)); }

std::string tuning_key(const solvers::Task& task) {
    return key_of(task.problem) + (task.constant ? concat(" constant=", *task.constant) : "");
}

}  // namespace

Selector::Selector(backend::Handle& handle, const std::vector<solvers::SolverPointer>& solvers,
                   const Settings& settings, backend::Log log, std::shared_ptr<backend::Programs> programs)
    : device_(handle.info()),
      log_(log),
      records_(std::make_shared<store::Records>(settings.store, handle.info(), edition())),
      owns_programs_(!programs),
      programs_(programs ? std::move(programs) : std::make_shared<backend::Programs>(handle, log, records_)),
      chooser_(solvers, handle.info(), settings.disabled, &programs_->misfits()),
      prover_(handle, solvers, programs_, records_, log, settings) {
    if (const std::vector<std::string> names = chooser_.unknown_disabled(); !names.empty()) {
        log.write(backend::LogLevel::warning, "LOCKSTEP_DISABLE names no solver or family with ", join(names, ", "));
    }
}

Knowledge Selector::knowledge_of(const solvers::Task& task) {
    const std::string key = tuning_key(task);
    if (!tuned_problems_) tuned_problems_ = records_->tuned_problems();
    if (!tuned_problems_->contains(key)) return {prover_.set_asides()};
    auto place = tunings_.find(key);
    if (place == tunings_.end()) place = tunings_.emplace(key, records_->tunings(key)).first;
    return {prover_.set_asides(), place->second};
}

void Selector::store_tunings(const solvers::Task& task, const std::vector<store::Tuning>& measured,
                             const std::vector<store::Tuning>& kept) {
    const std::string key = tuning_key(task);
    records_->replace_tunings(key, measured, kept);
    if (tuned_problems_) tuned_problems_->insert(key);
    tunings_.erase(key);
    ++tunings_stored_;
}

/// On a scratch handle, errors must reach the check or the tuner as they are.
Choice Selector::settle_unchecked(const solvers::Task& task, const Constraints& constraints) {
    while (true) {
        Choice choice = chooser_.choose(task, constraints);
        const auto is_misfit = [&](const backend::Launch* launch) { return programs_->misfit_of(*launch).has_value(); };
        if (std::ranges::none_of(launches_of(choice.plan), is_misfit)) return choice;
    }
}

void Selector::warn_of_set_aside(const solvers::Task& task, const Constraints& constraints, const Choice& choice) {
    Knowledge knowledge = knowledge_of(task);
    if (knowledge.set_aside.empty() || !choice.has_products) return;
    const std::map<std::string, std::string> reasons = std::exchange(knowledge.set_aside, {});
    const auto better = reasons.find(chooser_.choose(task, constraints, knowledge).solver);
    if (better == reasons.end() || better->first == choice.solver || !records_->is_first_mention(better->first)) return;
    log_.write(backend::LogLevel::warning, choice.solver, " runs in the place of ", better->first,
               ", which is set aside on ", device_.name, ", since ", printable(better->second),
               ". `lockstep cache clear --only verdicts` has it tried again");
}

Choice Selector::settle(const solvers::Task& task, const Constraints& constraints) {
    if (!owns_programs_) return settle_unchecked(task, constraints);
    const bool is_forced = !constraints.solver.empty();
    std::vector<Fault> faults;
    const auto error_of = [](const Fault& fault) {
        const bool is_verdict = fault.kind == Fault::Kind::wrong || fault.kind == Fault::Kind::run;
        return Error(ErrorKind::device_error,
                     is_verdict ? concat("solver ", fault.solver, " is not trusted: ", fault.text()) : fault.detail);
    };
    const auto choose = [&] {
        Knowledge knowledge = knowledge_of(task);
        for (const Fault& found : faults) knowledge.set_aside.emplace(found.solver, found.reason);
        try {
            return chooser_.choose(task, constraints, knowledge);
        } catch (const Error&) {
            if (faults.empty()) throw;
            throw error_of(faults.back());
        }
    };
    while (true) {
        Choice choice = choose();
        if (log_.enabled(backend::LogLevel::debug))
            log_.write(backend::LogLevel::debug, "chose ", choice.solver, ' ', choice.config.text(), " for ",
                       key_of(task.problem));
        std::optional<Fault> fault = prover_.admit(task, choice, is_forced);
        if (!fault) {
            // Only now is it known that those that did not build are at fault, and not the device.
            for (const Fault& earlier : faults) {
                prover_.set_aside(earlier);
                const auto next_attempt = prover_.next_attempt(earlier.solver);
                if (next_attempt) choice.expiry = std::min(*next_attempt, choice.expiry.value_or(*next_attempt));
            }
            if (!is_forced) warn_of_set_aside(task, constraints, choice);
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

Choice Selector::foresee(const solvers::Task& task, const Constraints& constraints, Knowledge& knowledge) {
    while (true) {
        Choice choice = chooser_.choose(task, constraints, knowledge);
        if (!constraints.solver.empty()) return choice;
        const solvers::Objection objection = prover_.foreseen_objection(task, choice);
        if (!objection) return choice;
        knowledge.set_aside.emplace(choice.solver, *objection);
    }
}

Choice Selector::foresee(const solvers::Task& task, const Constraints& constraints) {
    Knowledge knowledge = knowledge_of(task);
    return foresee(task, constraints, knowledge);
}

Explanation Selector::explain(const solvers::Task& task, const Constraints& constraints) {
    Knowledge knowledge = knowledge_of(task);
    static_cast<void>(foresee(task, constraints, knowledge));
    return chooser_.explain(task, constraints, knowledge);
}

}  // namespace lockstep::api
