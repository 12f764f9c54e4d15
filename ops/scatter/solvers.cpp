#include <bit>
#include <cmath>

#include "ops/requirements.hpp"
#include "ops/scatter/operation.hpp"
#include "solvers/common/roles.hpp"
#include "solvers/tensor/indices.hpp"
#include "solvers/tensor/pad.hpp"
#include "solvers/tensor/probing.hpp"
#include "solvers/tensor/scan.hpp"
#include "solvers/tensor/sort.hpp"

namespace lockstep::solvers::tensor {
namespace {

/// The host's side of kernels/tensor/scatter.cl.
class ScatterPlanner {
public:
    ScatterPlanner(const Task& task, const DeviceInfo& device)
        : task_(task),
          scatter_(std::get<Scatter>(task.problem)),
          device_(device),
          axis_(static_cast<std::size_t>(scatter_.axis)),
          places_(scatter_.x.shape[axis_]),
          walk_{{walked("x", task, 0, scatter_.x, Access::read), walked_indices(task, scatter_.indices),
                 walked("y", task, 2, scatter_.y, Access::write)},
                {1, {1, 0, 1}}} {
        if (scatter_.combine == Combine::replace)
            walk_.tensors[x].storage->type = walk_.tensors[y].storage->type = as_bits(scatter_.x.type);
        for (Walked& tensor : walk_.tensors) indexed_.push_back(take_out_axis(tensor, axis_));
        std::vector<Loop>& loops = walk_.inner.emplace(
            loops_over(scatter_.x.shape, other_axes(scatter_.x.shape.size(), axis_), walk_.tensors, x));
        const auto shared = std::ranges::find(loops, 0, [](const Loop& loop) { return loop.strides[indices]; });
        if (shared == loops.end()) return;
        walk_.line = *shared;
        loops.erase(shared);
    }

    /// Whether each index serves a line of elements, as in an embedding.
    [[nodiscard]] bool has_lines() const { return walk_.line.size > 1; }

    [[nodiscard]] Plan plan(Style style, const Config& config) {
        // Twice, so that no launch needs wider indices than the others.
        Form form = form_of(style, config, 2 * std::max(walk_.reach(), element_count(scatter_.x)), device_);
        Plan plan;
        if (scatter_.clear) {
            const Config clearing =
                usual_inset_config(style, scatter_.y.type, device_).changed_by(concat("index_bits=", form.index_bits));
            plan.steps.emplace_back(launch_inset({2, scatter_.y}, task_, style, clearing, device_));
        }
        if (places_ == 0) return plan;

        if (style == Style::simd && !has_lines()) form.lanes = form.vector = 1;
        is_sorted_ = style != Style::plain && config["sorted"] != 0;
        if (is_sorted_) append(plan, sort_indices(form));
        if (is_sorted_ && scatter_.combine != Combine::replace && places_ >= chunk())
            plan.steps.emplace_back(launch_of(form, true));
        plan.steps.emplace_back(launch_of(form, false));
        if (scatter_.combine == Combine::sum && !verify::is_integer(scatter_.x.type))
            plan.numerics.roundings = (is_sorted_ ? 3 * chunk() + places_ / chunk() : 256 + places_ / 256) + 2;
        return plan;
    }

private:
    enum Position : std::size_t { x, indices, y };

    [[nodiscard]] std::int64_t chunk() const {
        const auto half_root = static_cast<std::uint64_t>(std::ceil(std::sqrt(static_cast<double>(places_)) / 2));
        return std::max<std::int64_t>(static_cast<std::int64_t>(std::bit_ceil(half_root)), 32);
    }

    /// Takes the workspace, and gives each loop the strides of the sorted indices and of the chunks.
    [[nodiscard]] Plan sort_indices(const Form& form) {
        const DataType arithmetic = arithmetic_type(walk_.tensors[y].storage->type);
        const std::int64_t line = round_up(walk_.line.size, std::min<std::int64_t>(form.vector, has_lines() ? 8 : 1));
        std::int64_t sorted = places_;
        chunks_indexed_ = line;
        std::vector<Loop> rows;
        for (Loop& loop : *walk_.inner) {
            const std::int64_t stride = loop.strides[indices];
            rows.push_back({stride == 0 ? 1 : loop.size, {stride, sorted, sorted}});
            loop.strides.insert(loop.strides.end(), {stride == 0 ? 0 : sorted, chunks_indexed_});
            sorted *= rows.back().size, chunks_indexed_ *= loop.size;
        }
        rows.push_back(
            {1, Dims(3)});  // As many loops as the scatter has, so that its options decide those of the sort.
        walk_.line.strides.insert(walk_.line.strides.end(), {0, 1});

        Workspace workspace;
        keys_ = workspace.take(DataType::i32, sorted), origins_ = workspace.take(DataType::i32, sorted);
        const std::int64_t chunks = scatter_.combine == Combine::replace ? 0 : places_ / chunk();
        walk_.tensors.push_back({"sorted", {}});
        walk_.tensors.push_back({"chunks", {}, workspace.take(arithmetic, chunks * chunks_indexed_), Access::write});

        const Walk walk{{{"x", {}, walk_.tensors[indices].storage},
                         {"values", {}, keys_, Access::write},
                         {"indices", {}, origins_, Access::write}},
                        {places_, {indexed_[indices], 1, 1}},
                        rows};
        const Config config =
            usual_sort_config(form.style, 4, device_).changed_by(concat("index_bits=", form.index_bits));
        return plan_sort({walk, places_, false, scatter_.y.shape[axis_]}, form.style, config, workspace, device_);
    }

    [[nodiscard]] backend::Launch launch_of(const Form& form, bool only_chunks) const {
        Walk walk = walk_;
        const std::size_t place = walk.tensors.size();
        walk.tensors.push_back({"place", {}});
        walk.line.strides.push_back(0);
        std::vector<Loop>& loops = *walk.inner;
        for (Loop& loop : loops) loop.strides.push_back(0);
        Loop along{only_chunks ? places_ / chunk() : places_, Dims(place)};
        along.strides.push_back(only_chunks ? chunk() : 1);
        loops.insert(std::ranges::find_if(loops, [&](const Loop& loop) { return loop.strides[x] > indexed_[x]; }),
                     along);

        const std::int64_t count = walk.units(form) * length_of(loops);
        const std::int64_t taken = only_chunks ? chunk() : is_sorted_ ? 1 : places_;
        TensorLaunch launch("tensor/scatter.cl", "tensor_scatter", form, ceil_div(count, form.threads),
                            taken * std::min<std::int64_t>(walk.line.size, form.unit()), device_);
        const bool replaces = scatter_.combine == Combine::replace;
        launch.define("COMBINE", name_in_kernel(scatter_.combine))
            .define("REPLACES", replaces ? 1 : 0)
            .define("SORTED", is_sorted_ ? 1 : 0);
        launch.index("count", count).index("places", places_);
        launch.index("x_indexed", indexed_[x])
            .index("indices_indexed", indexed_[indices])
            .index("y_indexed", indexed_[y]);
        add_indexing(launch, Indexing::scatter, scatter_.axis, scatter_.y.shape[axis_]);
        walk.add_units(launch, form);
        walk.add_modes(launch);
        for (const std::size_t tensor : {std::size_t{x}, std::size_t{indices}, std::size_t{y}, place})
            walk.add_tensor(launch, form, tensor);
        if (is_sorted_) {
            launch.word("chunk_shift", std::countr_zero(static_cast<std::uint64_t>(chunk())))
                .word("only_chunks", only_chunks ? 1 : 0);
            launch.buffer("keys", keys_, Access::read).buffer("origins", origins_, Access::read);
            walk.add_tensor(launch, form, y + 1);
            walk.add_tensor(launch, form, y + 2);
            launch.index("chunks_indexed", chunks_indexed_);
        }
        const std::int64_t steps = !is_sorted_ ? places_ : replaces ? 0 : 2 * chunk() / form.batch + places_ / chunk();
        return launch.finish(
            {.steps = static_cast<double>(steps + 4), .instructions = 8.0 * form.batch * form.vector + 32});
    }

    const Task& task_;
    const Scatter& scatter_;
    const DeviceInfo& device_;
    std::size_t axis_;
    std::int64_t places_;
    Walk walk_;
    Dims indexed_;  // The stride of each tensor along the axis.
    bool is_sorted_ = false;
    Storage keys_, origins_;
    std::int64_t chunks_indexed_ = 0;
};

class ScatterSolver final : public StyledSolver<Scatter> {
public:
    using StyledSolver::StyledSolver;

    [[nodiscard]] Objection refusal(const Task& /*task*/, const DeviceInfo& device) const override {
        return refusal_of_sort(style(), device);
    }

    [[nodiscard]] std::vector<Config> configs(const Task& task, const DeviceInfo& device) const override {
        Config config = usual_config(style(), size_of(std::get<Scatter>(task.problem).x.type), device);
        if (style() == Style::plain) return {config};
        if (!ScatterPlanner(task, device).has_lines()) config = config.changed_by("vector=1");
        const auto& scatter = std::get<Scatter>(task.problem);
        const int sorted = scatter.x.shape[scatter.axis] == 1 ? 0 : 1;
        return {config.with("sorted", sorted), config.with("sorted", 1 - sorted)};
    }

    [[nodiscard]] Plan plan(const Task& task, const DeviceInfo& device, const Config& config) const override {
        return ScatterPlanner(task, device).plan(style(), config);
    }
};

}  // namespace
}  // namespace lockstep::solvers::tensor

namespace lockstep::ops {

SolverList Operation<Scatter>::solvers() { return solvers::tensor::in_every_style<solvers::tensor::ScatterSolver>(); }

std::vector<Probe> Operation<Scatter>::probes(const Scatter& scatter, const Candidate& candidate) {
    std::vector<Probe> probes;
    if (const solvers::tensor::Probing clearing(candidate, "tensor_pad"); clearing.has_kernel()) {
        Dims shape = clearing.loops("INNER_MODES");
        shape.push_back(clearing.line());
        for (const bool is_aligned : {true, false}) {
            const Dims none = with_size(shape, 0, 0);
            const Tensor y = clearing.tensor("y", scatter.y.type, shape, shape.size() - 1, is_aligned);
            probes.push_back({validate({scatter.combine, 0, {y.type, none}, {scatter.indices.type, none}, y, true}),
                              clearing.config(),
                              {Data::reals}});
        }
    }
    const solvers::tensor::Probing probing(candidate, "tensor_scatter");
    if (!probing.has_kernel()) return probes;
    const bool has_lines = probing.number("LANES") * probing.number("VECTOR") > 1 || !probing.lies("x", "CONTIGUOUS") ||
                           !probing.lies("y", "CONTIGUOUS");
    const auto add = [&](Dims shape, std::int64_t places, std::int64_t size, std::int64_t line, bool is_aligned,
                         std::vector<Data> data = {Data::integers}) {
        Scatter small{.combine = scatter.combine, .axis = std::ssize(shape), .clear = scatter.clear};
        shape.insert(shape.end(), {places, has_lines ? line : 1});
        const std::size_t last = shape.size() - 1;
        small.x = probing.tensor("x", scatter.x.type, shape, last, is_aligned);
        small.y = probing.tensor("y", scatter.x.type, with_size(shape, small.axis, size), last, is_aligned);
        small.indices = {scatter.indices.type, with_size(shape, small.axis + 1, 1)};
        probes.push_back({validate(small), probing.config(), std::move(data)});
    };

    const Dims rows = probing.loops("INNER_MODES", 1), few_rows = probing.number("INNER_MODES") > 3 ? rows : Dims{};
    // An index has a few places in the first, whole chunks in the second, and more than one run in the third.
    add(rows, 9, 6, probing.line(), false, {Data::reals, Data::non_finite});
    add(few_rows, 150, 2, probing.line(), true);
    add(few_rows, 300, 1, 2, false);
    if (probing.number("SORTED") != 0) {
        const solvers::tensor::Probing sorting(candidate, "sort_move");
        const int tile = sorting.number("THREADS") * sorting.number("ITEMS");
        add(few_rows, tile + 300, 700, 2, false);
    }
    return probes;
}

}  // namespace lockstep::ops
