#pragma once

#include <doctest/doctest.h>

#include <set>

#include "planted.hpp"
#include "runtime/selector.hpp"
#include "tests/devices.hpp"
#include "tests/failure.hpp"
#include "tests/solvers.hpp"

namespace lockstep::test {

/// One of the library's solvers, with a flaw in one of its kernels.
class Flawed final : public solvers::Solver {
public:
    Flawed(std::string_view id, std::string entry, Flaw flaw)
        : Solver("flawed"), sound_(solver_named(id)), entry_(std::move(entry)), flaw_(std::move(flaw)) {}

    [[nodiscard]] bool serves(const Problem& problem) const override { return sound_->serves(problem); }
    [[nodiscard]] std::vector<solvers::Config> configs(const solvers::Task& task,
                                                       const backend::DeviceInfo& device) const override {
        return sound_->configs(task, device);
    }
    [[nodiscard]] backend::Plan plan(const solvers::Task& task, const backend::DeviceInfo& device,
                                     const solvers::Config& config) const override {
        backend::Plan plan = sound_->plan(task, device, config);
        for (backend::Step& step : plan.steps) {
            if (auto& launch = std::get<backend::Launch>(step); launch.entry == entry_) flaw_(launch);
        }
        return plan;
    }

private:
    solvers::SolverPointer sound_;
    std::string entry_;
    Flaw flaw_;
};

inline std::set<std::string> kernels_in(const backend::Plan& plan) {
    std::set<std::string> kernels;
    for (const backend::Launch* launch : launches_of(plan)) {
        std::string kernel = concat(launch->entry, ' ', std::hash<std::string>()(launch->program.source));
        for (const auto& [name, value] : launch->program.defines) kernel += concat(' ', name, '=', value);
        kernels.insert(kernel);
    }
    return kernels;
}

/// Those that the first use of the choice compiles and checks.
inline std::set<std::string> kernels_in_probes(const runtime::Selector& selector, const solvers::Task& task,
                                               const runtime::Choice& choice, const backend::DeviceInfo& device) {
    const solvers::Solver& solver = **std::ranges::find(selector.solvers(), choice.solver, &solvers::Solver::id);
    std::set<std::string> kernels;
    for (const ops::Probe& probe : ops::probes_for({task, solver, choice.config, device}))
        kernels.merge(kernels_in(selector.choose({ops::validate(probe.problem)}, {choice.solver, probe.config}).plan));
    return kernels;
}

inline void check_probes_of(const Problem& problem, const backend::DeviceInfo& device) {
    static const ops::SolverList all = ops::all_solvers();
    const runtime::Selector selector(all, device, {});
    const solvers::Task task{ops::validate(problem)};
    for (const runtime::Selector::Verdict& verdict : selector.able(task, SIZE_MAX, {})) {
        const runtime::Choice& choice = *verdict.choice;
        INFO(ops::command(task.problem), " by ", choice.solver);
        std::set<std::string> unprobed = kernels_in(choice.plan);
        for (const std::string& kernel : kernels_in_probes(selector, task, choice, device)) unprobed.erase(kernel);
        CHECK(join(unprobed, "\n") == "");
    }
}

}  // namespace lockstep::test
