#include "ops/product/epilogue.hpp"
#include "ops/product/operation_base.hpp"
#include "solvers/common/roles.hpp"
#include "solvers/contraction/scale.hpp"
#include "solvers/tensor/inline_epilogue.hpp"
#include "solvers/tensor/map_plan.hpp"

namespace lockstep::solvers {
namespace {

Task without_epilogue(Task task) {
    task.problem = with_epilogue(std::move(task.problem), {});
    return task;
}

Plan followed_by_epilogue(Plan plan, const Task& task, bool is_fast, const DeviceInfo& device) {
    const std::optional<Stage> stage = epilogue_stage(task.problem);
    if (!stage) return plan;
    using tensor::Style;
    const Style style = !is_fast ? Style::plain : tensor::refusal_of(Style::simd, device) ? Style::simt : Style::simd;
    const Numerics numerics = plan.numerics;
    const Plan last = plan_of(*stage, task, style, tensor::map_configs(style, {*stage}, device).front(), device);
    append(plan, last);
    plan.numerics = numerics;
    plan.numerics.flushes_subnormals |= last.numerics.flushes_subnormals;
    return plan;
}

/// In f32, and with no later launch that looks at the result, as one does at a data gradient.
bool is_finished_once(const Problem& product) {
    const auto* conv = std::get_if<Convolution>(&product);
    return arithmetic_type(tensors_of(product).front().type) == DataType::f32 &&
           (conv == nullptr || (conv->direction == Direction::forward && !conv->transposed));
}

/// So that no family needs to know of expressions.
class WithEpilogue final : public Solver {
public:
    explicit WithEpilogue(SolverPointer inner) : Solver(inner->id(), inner->rank()), inner_(std::move(inner)) {}

    [[nodiscard]] bool serves(const Problem& problem) const override { return inner_->serves(problem); }
    [[nodiscard]] Features features() const override { return inner_->features(); }
    [[nodiscard]] Objection refusal(const Task& task, const DeviceInfo& device) const override {
        return inner_->refusal(without_epilogue(task), device);
    }
    [[nodiscard]] Objection drawback(const Task& task, const DeviceInfo& device) const override {
        return inner_->drawback(without_epilogue(task), device);
    }
    [[nodiscard]] std::vector<Config> configs(const Task& task, const DeviceInfo& device) const override {
        return inner_->configs(without_epilogue(task), device);
    }
    [[nodiscard]] Plan plan(const Task& task, const DeviceInfo& device, const Config& config) const override {
        Task bare = without_epilogue(task);
        if (const std::optional<Stage> stage = epilogue_stage(task.problem);
            stage && is_finished_once(task.problem) && inner_->runs_epilogue(bare))
            bare.epilogue = tensor::inline_epilogue_of(*stage, device);
        Plan plan = inner_->plan(bare, device, config);
        return bare.epilogue ? plan : followed_by_epilogue(std::move(plan), task, rank() == Rank::fast, device);
    }

private:
    SolverPointer inner_;
};

}  // namespace
}  // namespace lockstep::solvers

namespace lockstep::ops {

SolverList ProductOperation::with_epilogues(SolverList list) {
    for (solvers::SolverPointer& solver : list) solver = std::make_shared<solvers::WithEpilogue>(solver);
    return list;
}

std::vector<Probe> ProductOperation::probes_with_epilogue(const Candidate& candidate,
                                                          std::vector<Probe> (*probes_of)(const Candidate&)) {
    const solvers::Task bare = solvers::without_epilogue(candidate.task);
    std::vector<Probe> probes = probes_of({bare, candidate.solver, candidate.config, candidate.device});
    for (Probe& probe : probes)
        probe.problem = with_epilogue(probe.problem, epilogue_for_probe(candidate.task.problem, probe.problem));
    return probes;
}

std::optional<Shortcut> ProductOperation::scaling_shortcut(const Problem& problem, const Problem& like,
                                                           const backend::DeviceInfo& device) {
    const std::vector<Tensor> tensors = tensors_of(problem);
    if (element_count(tensors[written_operand(problem)]) == 0) return Shortcut{{}, validate(like)};
    if (reads_factors(problem) && element_count(tensors[0]) > 0) return std::nullopt;
    return Shortcut{solvers::followed_by_epilogue(solvers::rescale_output(problem, device), {problem}, false, device),
                    validate(like)};
}

}  // namespace lockstep::ops
