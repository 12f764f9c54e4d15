#include <fmt/ranges.h>

#include <algorithm>

#include "tools/options.hpp"
#include "tools/trial.hpp"

namespace lockstep::tools {
namespace {

std::vector<std::string> traits_of(const Numerics& numerics) {
    std::vector<std::string> traits;
    for (const auto& [name, holds] : {std::pair{"matrix units", numerics.uses_matrix_units},
                                      {"TF32", numerics.uses_tf32},
                                      {"Winograd", numerics.uses_winograd},
                                      {"flushes subnormals", numerics.flushes_subnormals}}) {
        if (holds) traits.emplace_back(name);
    }
    return traits;
}

JsonObject json_of(const Explanation& explanation) {
    std::vector<JsonObject> launches, candidates;
    launches.reserve(explanation.steps.size());
    candidates.reserve(explanation.candidates.size());
    for (const Explanation::Step& step : explanation.steps) {
        launches.push_back({{"kernel", step.kernel}, {"description", step.description}});
    }
    for (const Explanation::Candidate& candidate : explanation.candidates) {
        candidates.push_back({{"solver", candidate.solver},
                              {"applies", candidate.applies},
                              {"reason", candidate.reason},
                              {"configs", candidate.configs}});
    }
    return {{"roundings", explanation.numerics.roundings},
            {"numerics", traits_of(explanation.numerics)},
            {"launches", launches},
            {"candidates", candidates}};
}

std::string text_of(const Result& result, const Explanation& explanation) {
    const auto& candidates = explanation.candidates;
    const auto chosen = std::ranges::find(candidates, explanation.solver, &Explanation::Candidate::solver);
    std::string text = fmt::format("{}\n  {:<10} {}\n", result.problem, "command", result.command);
    const auto line = [&](std::string_view title, std::string_view value) {
        text += fmt::format("  {:<10} {}\n", title, value);
    };
    line("solver", fmt::format("{}: {}", explanation.solver, chosen->reason));
    if (!explanation.config.empty()) line("config", explanation.config);
    line("workspace", fmt::format("{} bytes", explanation.workspace));
    std::vector<std::string> numerics = traits_of(explanation.numerics);
    if (const std::int64_t roundings = explanation.numerics.roundings; roundings > 0) {
        numerics.insert(numerics.begin(), fmt::format("at most {} roundings in a sum", roundings));
    }
    if (!numerics.empty()) line("numerics", fmt::format("{}", fmt::join(numerics, "; ")));
    for (const Explanation::Step& step : explanation.steps)
        line("launch", fmt::format("{}: {}", step.kernel, step.description));
    for (const std::string& config : chosen->configs) {
        if (config != explanation.config) line("or config", config);
    }
    for (const Explanation::Candidate& other : candidates) {
        if (&other != &*chosen)
            line(other.applies ? "not chosen" : "unable", fmt::format("{}: {}", other.solver, other.reason));
    }
    return text + '\n';
}

Status explain(const Arguments& arguments) {
    const readers::Workload workload = workload_in_files(arguments);
    Report report(arguments, workload);
    if (!report.needs_device()) return report.list_problems();

    const Handle handle = open_device(arguments.options.text("device"));
    report.print(title_of(handle.device()) + "\n\n");
    report.for_each_problem([&](const readers::Entry& entry) {
        for (const Trial& trial : trials_of(handle, entry)) {
            Result result = trial.result(handle, entry);
            result.more = json_of(trial.explanation);
            report.add(result, text_of(result, trial.explanation));
        }
    });
    return report.finish();
}

}  // namespace

Command explain_command() {
    return {"explain",
            "FILE...",
            "Says which solver each problem of the files gets, what it launches, and why not the others.",
            Operands::names,
            options_named("device solver config workspace_limit batch type layout dry-run json"),
            explain};
}

}  // namespace lockstep::tools
