// kernels/tensor/map_each.cl.
#include "backend/arithmetic.hpp"
#include "ops/map_each/operation.hpp"
#include "solvers/tensor/map_plan.hpp"
#include "solvers/tensor/printer.hpp"

namespace lockstep::solvers::tensor {
namespace {

class SetsPlanner {
public:
    SetsPlanner(const Task& task, Style style, const Config& config, const DeviceInfo& device)
        : task_(task),
          each_(std::get<MapEach>(task.problem)),
          operands_(operands(task.problem)),
          expression_(expression_to_run(map_of_length(each_.map, 2))),
          form_(form_of(style, config, std::ranges::max(each_.lengths), device)),
          device_(device) {
        for (const Node& node : expression_.nodes) {
            const auto own = static_cast<std::size_t>(node.number);
            if (node.kind == Node::Kind::operand) ports_.push_back({input_name(own), own, Access::read});
        }
        for (std::size_t own = expression_.first_output(); own < expression_.operands.size(); ++own)
            ports_.push_back({output_name(own), own, Access::write});
    }

    /// As many as the arguments of one launch have room for.
    [[nodiscard]] std::size_t sets_in_launch() const {
        constexpr std::size_t most = 32, room = 1024 - 32;
        return std::min(most, (room - 8 * each_.map.scalars.size()) / (16 * ports_.size() + 24));
    }

    [[nodiscard]] Plan plan() const {
        Plan plan;
        plan.numerics.roundings = 1;
        plan.numerics.flushes_subnormals = std::ranges::count(device_.flushes_subnormals, expression_.real) > 0;
        std::string macros = print(expression_).macros + "#define EACH_SET(f)";
        for (std::size_t slot = 0; slot < sets_in_launch(); ++slot) macros += concat(" f(", slot, ')');
        macros += "\n#define EACH_PORT(f, set)";
        for (const Port& port : ports_)
            macros += concat(" f(", port.name, port.access == Access::read ? ", const," : ", ,", " set)");
        macros += '\n';

        std::vector<std::size_t> sets;
        std::int64_t jobs = 0;
        for (std::size_t set = 0; set < each_.lengths.size(); ++set) {
            if (each_.lengths[set] > 0) sets.push_back(set), jobs += jobs_of(set);
            if (sets.size() == sets_in_launch() || (set + 1 == each_.lengths.size() && !sets.empty()))
                plan.steps.emplace_back(launch(std::exchange(sets, {}), std::exchange(jobs, 0), macros));
        }
        return plan;
    }

private:
    /// A pointer that the kernel takes for each set.
    struct Port {
        std::string name;
        std::size_t operand;
        Access access;
    };

    [[nodiscard]] std::int64_t steps_in_job() const { return form_.style == Style::simd ? 8 : 1; }
    [[nodiscard]] std::int64_t units_in_job() const { return steps_in_job() * form_.threads * form_.batch; }
    [[nodiscard]] std::int64_t jobs_of(std::size_t set) const {
        return ceil_div(each_.lengths[set], units_in_job() * form_.unit());
    }
    [[nodiscard]] bool is_one_number(const Port& port) const { return operands_[port.operand].tensor.shape.empty(); }

    [[nodiscard]] backend::Launch launch(const std::vector<std::size_t>& sets, std::int64_t jobs,
                                         const std::string& macros) const {
        TensorLaunch launch("tensor/map_each.cl", "tensor_map_each", form_, jobs, units_in_job() * form_.unit(),
                            device_, macros);
        launch.index("slice_units", units_in_job()).scalar("row_length", std::int64_t{1});
        for (const Port& port : ports_) {
            launch.define_type(port.name, expression_.operands[port.operand].tensor.type);
            launch.define(port.name + "_LAYOUT", is_one_number(port) ? "REPEATED" : "CONTIGUOUS");
        }
        std::int64_t first_job = 0;
        for (std::size_t slot = 0; slot < sets_in_launch(); ++slot) {
            // The slots that are left over start after the last job.
            const std::size_t set = sets[std::min(slot, sets.size() - 1)];
            bool is_aligned = true;
            for (const Port& port : ports_) {
                const std::size_t role = set * expression_.operands.size() + port.operand;
                Storage bits = storage_of(static_cast<Role>(role), operands_[role].tensor);
                bits.type = as_bits(bits.type);
                launch.buffer(concat(port.name, "_of", slot), bits, port.access);
                const std::size_t vector_bytes = std::min<std::size_t>(form_.vector * size_of(bits.type), 16);
                is_aligned = is_aligned && (is_one_number(port) || task_.alignment_of(role) >= vector_bytes);
            }
            launch.index(concat("first_job", slot), first_job).index(concat("length", slot), each_.lengths[set]);
            launch.index(concat("is_aligned", slot), is_aligned || form_.style == Style::simd ? 1 : 0);
            if (slot < sets.size()) first_job += jobs_of(set);
        }
        launch.coefficients(scalars_of(expression_, 0));
        Effort effort = effort_of(expression_, form_);
        effort.steps = static_cast<double>(1 + steps_in_job());
        return launch.finish(effort);
    }

    const Task& task_;
    const MapEach& each_;
    std::vector<Operand> operands_;
    Expression expression_;
    Form form_;
    const DeviceInfo& device_;
    std::vector<Port> ports_;
};

class MapEachSolver final : public StyledSolver<MapEach> {
public:
    using StyledSolver::StyledSolver;

    [[nodiscard]] std::vector<Config> configs(const Task& task, const DeviceInfo& device) const override {
        std::size_t element_size = 1;
        for (const Operand& operand : Operation<Map>::operands(std::get<MapEach>(task.problem).map)) {
            if (!operand.tensor.shape.empty()) element_size = std::max(element_size, size_of(operand.tensor.type));
        }
        const Config usual = usual_config(style(), element_size, device);
        return {style() == Style::simd ? usual.changed_by("vector=256") : usual};
    }

    [[nodiscard]] Plan plan(const Task& task, const DeviceInfo& device, const Config& config) const override {
        return SetsPlanner(task, style(), config, device).plan();
    }
};

}  // namespace
}  // namespace lockstep::solvers::tensor

namespace lockstep::ops {

SolverList Operation<MapEach>::solvers() { return solvers::tensor::in_every_style<solvers::tensor::MapEachSolver>(); }

// A set in every slot, of which the last takes several jobs on any device.
std::vector<Probe> Operation<MapEach>::probes(const MapEach& each, const Candidate& candidate) {
    const auto& solver = dynamic_cast<const solvers::tensor::SolverInStyle&>(candidate.solver);
    const solvers::tensor::SetsPlanner planner(candidate.task, solver.style(), candidate.config, candidate.device);
    MapEach probe{each.map, Dims(planner.sets_in_launch())};
    for (std::size_t set = 0; set < probe.lengths.size(); ++set)
        probe.lengths[set] = static_cast<std::int64_t>(1 + 37 * set);
    probe.lengths.back() = 33001;
    return {{probe, candidate.config.text(), {Data::reals, Data::non_finite}}};
}

}  // namespace lockstep::ops
