#include "support.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <numeric>
#include <sstream>

namespace lockstep::test {
namespace {

using ops::Data;

/// Every element of hard data is worked out on the host.
constexpr double most_flops_on_hard_data = 1e8;

/// A solver may refuse operands for their alignment, which `explain` cannot know of.
bool refuses_placement(const Error& error, const verify::Placement& placement) {
    const bool is_offset = std::ranges::any_of(placement.offsets, [](std::int64_t offset) { return offset != 0; });
    return is_offset && error.kind() == ErrorKind::unsupported;
}

/// PoCL takes seconds to optimise each kernel that is made for GPUs, which small problems never win back. The handle
/// keeps a kernel as it was first built, so only a run that has no large problem asks for this.
class Unoptimised {
public:
    explicit Unoptimised(const Options& options)
        : applies_(std::getenv("LOCKSTEP_TEST_QUICK_BUILDS") != nullptr && std::getenv(variable) == nullptr &&
                   is_out_of_place({options.solver, true, {}, {}})) {
        if (applies_) setenv(variable, "-cl-opt-disable", 1);
    }
    Unoptimised(const Unoptimised&) = delete;
    Unoptimised& operator=(const Unoptimised&) = delete;
    ~Unoptimised() {
        if (applies_) unsetenv(variable);
    }

private:
    static constexpr const char* variable = "POCL_EXTRA_BUILD_FLAGS";
    bool applies_;
};

void check_on(const ops::Inputs& inputs, const std::vector<Options>& ways, const verify::Placement& placement = {}) {
    constexpr std::array names{"integers",    "reals",       "given data",     "positive data",
                               "sparse data", "ranged data", "non-finite data"};
    const Problem& problem = inputs.problem();
    const Data data = inputs.data();
    const ops::Reference reference(inputs);
    ops::Harness harness(handle(), inputs, placement);
    int answers = 0;
    for (const Options& options : ways) {
        INFO(describe(problem, options, placement), " on ", std::string(names.at(static_cast<std::size_t>(data))));
        try {
            const Unoptimised unoptimised(options);
            const verify::Outcome outcome = harness.run(options);
            ++answers;
            CHECK(judge(outcome, reference).fault == "");
            if (data == Data::reals)
                CHECK_FALSE(verify::first_difference(outcome.outputs[0], harness.run(options).outputs[0]));
        } catch (const Error& error) {
            if (!refuses_placement(error, placement)) FAIL_CHECK(std::string(error.what()));
        }
    }
    INFO(describe(problem, {}, placement));
    CHECK(answers > 0);
}

/// Mesa 22 counts a kernel's local memory twice, and so refuses some configs once they are built. Other drivers must
/// take them all, and are spared a compile.
bool driver_takes(const Problem& problem, const Options& options) {
    if (!handle().device().driver.starts_with("rusticl 22.")) return true;
    try {
        handle().prepare(problem, options);
        return true;
    } catch (const Error& error) {
        if (std::string_view(error.what()).find("bytes of local memory") == std::string_view::npos) throw;
        return false;
    }
}

int sum_of_numbers_in(std::string text) {
    std::ranges::replace_if(text, [](char c) { return c < '0' || c > '9'; }, ' ');
    std::istringstream numbers(text);
    return std::accumulate(std::istream_iterator<int>(numbers), {}, 0);
}

/// All, or the smallest tiles where the largest would take a minute.
std::vector<std::string> affordable_configs(const Explanation::Candidate& candidate) {
    std::vector<std::string> configs = candidate.configs;
    if (is_out_of_place(candidate)) {
        std::ranges::sort(configs, {},
                          [](const std::string& config) { return std::pair(sum_of_numbers_in(config), config); });
        configs.resize(std::min<std::size_t>(configs.size(), 3));
    }
    return configs;
}

}  // namespace

Handle& handle() {
    static auto* const shared = new Handle;  // Never destroyed: at exit, Oclgrind's own state is gone first.
    return *shared;
}

bool is_cpu() { return handle().device().kind == DeviceKind::cpu; }

bool solver_applies(const std::string& solver, const Problem& problem) {
    return std::ranges::any_of(handle().explain(problem).candidates, [&](const Explanation::Candidate& candidate) {
        return candidate.applies && candidate.solver == solver;
    });
}

bool skips_without_cpu_solvers() {
    return skips_unless(solver_applies("cpu.gemm", Gemm{.m = 64, .n = 64, .k = 64}), "the CPU solvers");
}

int scaled(int count) {
    const char* scale = std::getenv("LOCKSTEP_TEST_SCALE");
    return std::max(1, static_cast<int>(count * (scale != nullptr ? std::stod(scale) : 1)));
}

std::vector<int> numbers_below(int count) {
    const char* setting = std::getenv("LOCKSTEP_TEST_SHARD");
    const std::string shard = setting != nullptr ? setting : "0/1";
    const int step = std::max(1, std::stoi(shard.substr(shard.find('/') + 1)));
    std::vector<int> numbers;
    for (int number = std::stoi(shard); number < scaled(count); number += step) numbers.push_back(number);
    return numbers;
}

bool device_can_run(const Problem& problem) {
    static const bool has_f64 = [] {
        try {
            return handle().workspace_size(Fill{{DataType::f64, {1}}}) == 0;
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::unsupported) throw;
            return false;
        }
    }();
    return has_f64 || std::ranges::count(operands_of(problem), DataType::f64, &Tensor::type) == 0;
}

bool is_out_of_place(const Explanation::Candidate& candidate) {
    const Device& device = handle().device();
    const bool is_gpu = device.kind != DeviceKind::cpu && !device.name.starts_with("Oclgrind");
    return !is_gpu && (candidate.solver.starts_with("tiled.") || candidate.solver.starts_with("mma."));
}

std::string describe(const Problem& problem, const Options& options, const verify::Placement& placement) {
    const std::string command = command_of(problem);
    std::ostringstream text;
    text << (command.empty() ? key_of(problem) : command);
    if (!options.solver.empty()) text << " --solver " << options.solver;
    if (!options.config.empty()) text << " with the config " << options.config;
    if (!placement.offsets.empty()) text << " at the offsets " << verify::text_of(placement.offsets);
    return text.str();
}

std::vector<std::string> first_config(const Explanation::Candidate& candidate) {
    return {affordable_configs(candidate).at(0)};
}

std::vector<std::string> every_config(const Explanation::Candidate& candidate) { return candidate.configs; }

Pick config_in_turn(int turn) {
    const auto earlier = std::make_shared<std::map<std::string, std::string>>();
    return [turn, earlier](const Explanation::Candidate& candidate) -> std::vector<std::string> {
        const std::vector<std::string> configs = affordable_configs(candidate);
        const std::string& model = earlier->emplace(candidate.solver, configs.at(turn % configs.size())).first->second;
        const auto likeness = [&](const std::string& config) {
            return std::ranges::mismatch(config, model).in1 - config.begin();
        };
        return {std::ranges::max(configs, {}, likeness)};
    };
}

std::vector<Options> ways_to_run(const Problem& problem, const Pick& pick) {
    std::vector<Options> ways;
    for (const Explanation::Candidate& candidate : handle().explain(problem).candidates) {
        if (!candidate.applies) continue;
        for (const std::string& config : pick(candidate)) ways.push_back({candidate.solver, config});
    }
    REQUIRE_FALSE(ways.empty());
    std::erase_if(ways, [&](const Options& options) {
        return skips_unless(driver_takes(problem, options), "local memory for every config");
    });
    return ways;
}

void check_every_solver(const Problem& problem, const Pick& pick, const verify::Placement& placement) {
    if (skips_unless(device_can_run(problem), "f64")) return;
    const std::vector<Options> ways = ways_to_run(problem, pick);
    if (ways.empty()) return;
    std::vector kinds{Data::integers, Data::reals};
    if (!verify::is_integer(operands_of(problem).front().type) && ops::flops_of(problem) <= most_flops_on_hard_data) {
        kinds.insert(kinds.end(), {Data::positive, Data::sparse, Data::ranged, Data::non_finite});
    }
    for (const Data data : kinds) check_on(ops::Inputs(problem, data), ways, placement);
}

void for_each_result(const ops::Inputs& inputs, const std::function<void(const std::vector<double>&)>& examine,
                     const Pick& pick) {
    const ops::Reference reference(inputs);
    ops::Harness harness(handle(), inputs);
    for (const Options& options : ways_to_run(inputs.problem(), pick)) {
        INFO(describe(inputs.problem(), options));
        const Unoptimised unoptimised(options);
        const verify::Outcome outcome = harness.run(options);
        CHECK(judge(outcome, reference).fault == "");
        examine(outcome.outputs[0].values());
    }
}

void check_every_solver_gives(const ops::Inputs& inputs, const std::vector<double>& expected, const Pick& pick) {
    for_each_result(inputs, [&](const std::vector<double>& values) { CHECK(values == expected); }, pick);
}

}  // namespace lockstep::test
