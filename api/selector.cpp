#include "api/selector.hpp"

#include "backend/digest.hpp"
#include "kernels/source.hpp"

namespace lockstep::api {
namespace {

constexpr std::size_t most_remembered_problems = 4096;

std::string edition() { return concat(LOCKSTEP_VERSION, '-', backend::digest_of(kernels::all_source()).substr(0, 12)); }

std::string tuning_key(const solvers::Task& task) {
    return key_of(task.problem) + (task.constant ? concat(" constant=", *task.constant) : "");
}

}  // namespace

Selector::Selector(backend::Handle& handle, const std::vector<solvers::SolverPointer>& solvers,
                   const Settings& settings, backend::Log log, std::shared_ptr<backend::Programs> programs)
    : log_(log),
      records_(std::make_shared<store::Records>(settings.store, handle.info(), edition())),
      owns_programs_(!programs),
      programs_(programs ? std::move(programs) : std::make_shared<backend::Programs>(handle, log, records_)),
      chooser_(solvers, handle.info(), settings.disabled, &programs_->misfits()),
      prover_(handle, solvers, programs_, records_, log, settings.proves) {
    if (const std::vector<std::string> names = chooser_.unknown_disabled(); !names.empty()) {
        log.write(backend::LogLevel::warning, "LOCKSTEP_DISABLE names no solver or family with ", join(names, ", "));
    }
}

Knowledge Selector::knowledge_of(const solvers::Task& task) {
    const std::string key = tuning_key(task);
    auto place = tunings_.find(key);
    if (place == tunings_.end()) {
        if (tunings_.size() >= most_remembered_problems) tunings_.clear();
        place = tunings_.emplace(key, records_->tunings(key)).first;
    }
    return {prover_.set_asides(), place->second};
}

void Selector::store_tunings(const solvers::Task& task, const std::vector<store::Tuning>& measured,
                             const std::vector<store::Tuning>& kept) {
    const std::string key = tuning_key(task);
    records_->replace_tunings(key, measured, kept);
    tunings_.erase(key);
    ++tunings_stored_;
}

Choice Selector::settle(const solvers::Task& task, const Constraints& constraints) {
    const bool is_forced = !constraints.solver.empty();
    std::vector<Fault> faults;
    const auto error_of = [](const Fault& fault) {
        const std::string distrust = concat("solver ", fault.record.solver, " is not trusted: ", fault.text());
        return Error(ErrorKind::device_error, fault.is_of_build ? fault.detail : distrust);
    };
    const auto choose = [&] {
        Knowledge knowledge = knowledge_of(task);
        for (const Fault& found : faults) knowledge.set_aside.emplace(found.record.solver, found.record.reason);
        try {
            return chooser_.choose(task, constraints, knowledge);
        } catch (const Error&) {
            if (faults.empty()) throw;
            throw error_of(faults.back());
        }
    };
    while (true) {
        Choice choice = choose();
        log_.write(backend::LogLevel::debug, "chose ", choice.solver, ' ', choice.config.text(), " for ",
                   key_of(task.problem));
        std::optional<Fault> fault = prover_.admit(task, choice, is_forced);
        if (!fault) {
            // Only now is it known that those that did not build are at fault, and not the device.
            for (const Fault& earlier : faults) prover_.set_aside(earlier);
            if (owns_programs_) programs_->save(choice.plan);
            return choice;
        }
        if (fault->is_misfit) continue;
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
