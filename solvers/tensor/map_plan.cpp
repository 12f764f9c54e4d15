#include "solvers/tensor/map_plan.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "backend/arithmetic.hpp"
#include "solvers/tensor/map_tiling.hpp"
#include "solvers/tensor/printer.hpp"
#include "solvers/tensor/walk.hpp"

namespace lockstep::solvers::tensor {
namespace {

bool has_rows(const Expression& expression) { return !expression.axes.empty() || expression.phases > 0; }

class MapPlanner {
public:
    MapPlanner(const Stage& stage, const Task& task, Style style, const Config& config, const DeviceInfo& device)
        : expression_(expression_to_run(stage.map)),
          printed_(print(expression_)),
          device_(device),
          first_scalar_(stage.first_scalar),
          registers_(config["registers"]) {
        if (registers_ != 0 && (registers_ < 32 || registers_ > 255))
            fail(ErrorKind::unsupported, "registers must be 0, or from 32 to 255");
        list_tensors(stage, task);
        order_loops();
        form_ = form_of(style, config, walk_.reach(), device);
        if (style == Style::simd && is_across())
            form_.vector = std::min(form_.vector, rows_.kind == Rows::Kind::across ? 32 : 8);
        const std::size_t slots_in_group =
            std::min<std::size_t>(profile_of(device).static_local_memory, 32768) / size_of(slot_type());
        while (style == Style::simt && form_.threads > 1 &&
               std::cmp_greater(printed_.most_fields * row_width() * form_.threads, slots_in_group))
            form_.threads /= 2;
        const std::int64_t outer = walk_.outer ? length_of(*walk_.outer) : 1, inner = length_of(walk_.inner.value());
        rows_.side_by_side = walk_.units(form_);
        rows_.count = is_across() ? outer * rows_.side_by_side : outer;
        rows_.units = is_across() ? inner : inner * rows_.side_by_side;
        rows_.reduces = expression_.phases > 0;
        rows_.passes = expression_.phases + (printed_.has_writing_pass ? 1 : 0);
    }

    Plan plan(std::int64_t slices) const {
        constexpr std::int64_t most_slices = 1 << 20;
        if (slices < 0 || slices > most_slices) fail(ErrorKind::unsupported, "it takes up to ", most_slices, " slices");
        Plan plan;
        if (rows_.count == 0 || (rows_.kind == Rows::Kind::none && rows_.units == 0)) return plan;
        const Profile profile = profile_of(device_);
        const double steps =
            most_steps(effort_of(expression_, form_), form_.threads, profile) / std::max(rows_.passes, 1) / 2;
        const Tiling tiling = tiling_of(rows_, form_, slices, steps, profile);
        plan.numerics.roundings = rows_.reduces ? roundings_of(rows_, form_, tiling) : 1;
        plan.numerics.flushes_subnormals = std::ranges::count(device_.flushes_subnormals, expression_.real) > 0;
        if (!rows_.reduces || tiling.slices == 1) {
            plan.steps.emplace_back(launch(tiling, {}));
            return plan;
        }
        plan.workspace = partials(tiling.slices).extent;
        const bool writes_elements = rows_.passes > expression_.phases;
        for (int stage = 1; stage <= 2 * expression_.phases + (writes_elements ? 1 : 0); ++stage) {
            plan.steps.emplace_back(
                launch(stage % 2 == 1 ? tiling : tiling_to_merge(rows_, form_, tiling.slices), {stage, tiling.slices}));
        }
        return plan;
    }

private:
    /// Which part of the work a launch does.
    struct Part {
        int stage = 0;
        std::int64_t slices = 0;
    };

    /// In the order of the kernel's parameters.
    void list_tensors(const Stage& stage, const Task& task) {
        const std::vector<ops::Operand> all = operands(task.problem);
        const auto add = [&](std::size_t own, const std::string& name, Access access) {
            const Tensor& tensor = expression_.operands[own].tensor;
            if (own == leader_of(expression_)) leader_ = walk_.tensors.size();
            Storage& storage =
                walk_.tensors.emplace_back(walked(name, task, stage.operands[own], tensor, access)).storage.value();
            storage.start = stage.start_of(own);
            storage.extent = bytes_of(all[stage.operands[own]].tensor);
        };
        for (const Node& node : expression_.nodes) {
            const auto own = static_cast<std::size_t>(node.number);
            if (node.kind == Node::Kind::operand) add(own, input_name(own), Access::read);
        }
        for (std::size_t own = expression_.first_output(); own < expression_.operands.size(); ++own)
            add(own, output_name(own), Access::write);
        for (std::size_t i = 0; i < expression_.nodes.size(); ++i) {
            const Node& node = expression_.nodes[i];
            if (node.kind == Node::Kind::index)
                walk_.tensors.push_back({index_name(i), strides_of_index(expression_, node.number)});
        }
    }

    void order_loops() {
        std::vector<Loop> others = loops_over(expression_.shape, expression_.other_axes, walk_.tensors, leader_);
        std::vector<Loop> row = loops_over(expression_.shape, expression_.axes, walk_.tensors, leader_);
        const bool is_along = has_rows(expression_) && has_lines_in_rows(expression_);
        walk_.line = take_line(is_along ? row : others, walk_.tensors);
        rows_.kind = is_along ? Rows::Kind::along : has_rows(expression_) ? Rows::Kind::across : Rows::Kind::none;
        for (std::size_t i = 0; rows_.kind == Rows::Kind::none && i < walk_.tensors.size(); ++i) {
            const auto own = std::ranges::find_if(others, [&](const Loop& loop) { return loop.strides[i] == 1; });
            if (!walk_.tensors[i].storage || walk_.line.strides[i] <= 1 || own == others.end()) continue;
            rows_.kind = Rows::Kind::transposed;
            row = {*own};
            others.erase(own);
        }
        walk_.inner = rows_.kind == Rows::Kind::none ? others : row;
        if (rows_.kind != Rows::Kind::none) walk_.outer = others;
        if (rows_.kind != Rows::Kind::none) walk_.least_inner_modes = is_along ? 0 : 1;
        // With no loop to take, the line is made up, and must not move what belongs to a row.
        for (std::size_t i = 0; is_along && i < walk_.tensors.size(); ++i) {
            for (std::size_t own = 0; own < expression_.operands.size(); ++own) {
                const bool is_it =
                    walk_.tensors[i].name == input_name(own) || walk_.tensors[i].name == output_name(own);
                if (is_it && expression_.operands[own].is_per_row) walk_.line.strides[i] = 0;
            }
        }
    }

    [[nodiscard]] bool is_across() const {
        return rows_.kind == Rows::Kind::across || rows_.kind == Rows::Kind::transposed;
    }
    [[nodiscard]] std::int64_t row_width() const { return is_across() ? form_.vector : 1; }

    [[nodiscard]] DataType slot_type() const {
        return printed_.has_wide_fields || form_.index_bits == 64 ? DataType::i64 : DataType::i32;
    }

    [[nodiscard]] Storage partials(std::int64_t slices) const {
        return storage_of(
            backend::workspace_role,
            {slot_type(), {slices == 0 ? 0 : printed_.fields, slices + 1, row_width(), rows_.count, form_.lanes}});
    }

    [[nodiscard]] backend::Launch launch(const Tiling& tiling, const Part& part) const {
        const std::int64_t unit = std::min<std::int64_t>(form_.unit(), walk_.line.size);
        TensorLaunch launch("tensor/map.cl", "tensor_map", form_, tiling.tiles * tiling.slices,
                            std::max(tiling.slice_units, part.slices) * unit, device_, printed_.macros);
        const Storage slots = partials(part.slices);
        launch.define("LINES_IN_ROWS", is_across() ? 0 : 1).define("SHARES_ROWS", form_.style == Style::simt ? 1 : 0);
        launch.limit_registers(registers_).define("SLOT", slots.type == DataType::i64 ? "ulong" : "uint");
        launch.index("count", rows_.count).index("row_units", rows_.units).index("slice_units", tiling.slice_units);
        launch.index("run_units", tiling.run_units).index("tiles", tiling.tiles).divisor("tiles", tiling.tiles);
        launch.word("row_lanes", tiling.lanes);
        launch.word("lanes_shift",
                    static_cast<std::int64_t>(std::bit_width(static_cast<std::uint64_t>(tiling.lanes - 1))));
        launch.word("row_spacing", tiling.spacing).divisor("spacing", tiling.spacing).word("tile_items", tiling.items);
        launch.word("holds_rows", part.stage == 0 && rows_.units <= tiling.lanes * form_.batch ? 1 : 0);
        launch.scalar("row_length", expression_.row_length());
        if (rows_.reduces) {
            // With a unit of rows, a work-item has too many totals to be good at all stages.
            if (is_across() && form_.style == Style::simt && profile_of(device_).is_simt)
                launch.define("STAGE", part.stage);
            launch.word("given_stage", part.stage).word("parts", part.slices);
            launch.word("row_width", row_width()).buffer("partials", slots, Access::write);
        }
        walk_.add_units(launch, form_);
        walk_.add_modes(launch);
        for (std::size_t i = 0; i < walk_.tensors.size(); ++i) walk_.add_tensor(launch, form_, i);
        launch.coefficients(scalars_of(expression_, first_scalar_));
        Effort effort = effort_of(expression_, form_);
        const std::int64_t steps =
            tiling.slice_units / (tiling.lanes * form_.batch) * (part.stage == 0 ? rows_.passes : 1);
        effort.steps = static_cast<double>(
            1 + (part.stage > 0 && part.stage % 2 == 0 ? ceil_div(part.slices, tiling.lanes) : steps));
        return launch.finish(effort);
    }

    Expression expression_;
    Printed printed_;
    const DeviceInfo& device_;
    std::size_t first_scalar_;
    int registers_;
    Walk walk_;
    std::size_t leader_ = 0;
    Form form_;
    Rows rows_;
};

}  // namespace

Expression expression_to_run(Map map) {
    Expression given = expression_of(map);
    const Node& only = given.nodes.front();
    const auto source = static_cast<std::size_t>(only.number);
    if (given.nodes.size() > 1 || only.kind != Node::Kind::operand || map.outputs.size() > 1 ||
        source >= map.inputs.size())
        return given;
    DataType &from = map.inputs[source].tensor.type, &to = map.outputs[0].tensor.type;
    if (from == to && to != DataType::boolean) from = to = as_bits(to);
    return expression_of(map);
}

Effort effort_of(const Expression& expression, const Form& form) {
    Effort effort{.instructions = 0, .loop_rounds = 0};
    for (const Node& node : expression.nodes) {
        effort.instructions += node.function != nullptr ? node.function->instructions : 8;
        if (node.function != nullptr)
            effort.loop_rounds += node.function->loop_rounds * (expression.real == DataType::f64 ? 8 : 1);
    }
    const double values = form.batch * form.vector * (expression.phases > 0 ? 2 : 1);
    return {.instructions = 32 + effort.instructions * values, .loop_rounds = 2 + effort.loop_rounds * values};
}

std::size_t leader_of(const Expression& expression) {
    // Where every element is written, whole writes matter more than whole reads.
    for (std::size_t own = 0; has_rows(expression) && own < expression.operands.size(); ++own) {
        const bool is_walked = own >= expression.first_output() || expression.reads(own);
        if (is_walked && !is_small(expression.operands[own])) return own;
    }
    for (std::size_t own = 0; has_rows(expression) && own < expression.first_output(); ++own) {
        if (expression.reads(own) && !expression.operands[own].is_per_row) return own;
    }
    return expression.first_output();
}

bool has_lines_in_rows(const Expression& expression) {
    if (!has_rows(expression)) return true;
    const std::vector<Walked> leader{{{}, expression.operands[leader_of(expression)].tensor.strides}};
    const auto pace = [&](const std::vector<std::size_t>& axes) {
        const std::vector<Loop> loops = loops_over(expression.shape, axes, leader, 0);
        return loops.empty() ? INT64_MAX : loops[0].strides[0] == 0 ? INT64_MAX - 1 : loops[0].strides[0];
    };
    return pace(expression.axes) <= pace(expression.other_axes);
}

std::vector<Config> map_configs(Style style, const Stages& stages, const DeviceInfo& device) {
    std::size_t element_size = 1;
    bool reduces = false, has_many_totals = false, keeps_one_row = false;
    for (const Stage& stage : stages) {
        const Expression expression = expression_of(stage.map);
        reduces = reduces || expression.phases > 0;
        has_many_totals |= stages.size() == 1 && expression.phases == 1 && !has_lines_in_rows(expression) &&
                           print(expression).most_fields > 1;
        keeps_one_row |= expression.operands.size() == 2 && print(expression).keeps_values;
        for (const Expression::Operand& operand : expression.operands) {
            if (!is_small(operand)) element_size = std::max(element_size, size_of(operand.tensor.type));
        }
    }
    Config first = usual_config(style, element_size, device).with("slices", 0).with("registers", 0);
    if (style == Style::simd) first = first.changed_by("vector=256");
    if (style == Style::simt && reduces) first = first.changed_by("batch=4");
    // With 8 rows' totals, too few work-items fit on a core.
    if (style == Style::simt && has_many_totals && first["vector"] > 4) first = first.changed_by("vector=4");
    // A softmax holds 32 exponentials. Left to itself, NVIDIA's compiler takes so many registers that only two groups
    // fit on a core.
    if (style == Style::simt && keeps_one_row && element_size == 2) first = first.changed_by("registers=80");
    std::vector configs{first};
    if (reduces) configs.push_back(first.changed_by("slices=1"));
    if (style == Style::simt) configs.push_back(first.changed_by("batch=1"));
    return configs;
}

Plan plan_of(const Stage& stage, const Task& task, Style style, const Config& config, const DeviceInfo& device) {
    return MapPlanner(stage, task, style, config, device).plan(config["slices"]);
}

}  // namespace lockstep::solvers::tensor
