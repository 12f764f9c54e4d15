#include "solvers/attention/launch.hpp"

#include "ops/tensor.hpp"

namespace lockstep::solvers::attention {
namespace {

using Scalar = Operation<Attention>::Scalar;

backend::Coefficient coefficient_of(Scalar scalar, backend::ScalarType type = backend::ScalarType::f32) {
    return {static_cast<std::size_t>(scalar), type};
}

Storage statistics_of(const AttentionShape& shape) {
    return storage_of(backend::workspace_role, {DataType::f32, {shape.batch, shape.heads, shape.queries, 3}});
}

}  // namespace

std::size_t statistics_bytes(const Attention& attention) {
    return attention.pass == Pass::forward ? 0 : statistics_of(AttentionShape(attention)).extent;
}

std::vector<Sums> sums_in(Pass pass) {
    return pass == Pass::forward ? std::vector{Sums::forward} : std::vector{Sums::query_gradient, Sums::key_gradients};
}

Sides::Sides(const AttentionShape& shape, Sums sums)
    : heads(shape.batch * shape.key_heads),
      own(sums == Sums::key_gradients ? shape.keys : shape.rows()),
      other(sums == Sums::key_gradients ? shape.rows() : shape.keys),
      columns(std::max<std::int64_t>(
          {sums == Sums::forward ? 0 : shape.size, sums == Sums::query_gradient ? 0 : shape.width, 1})) {
    if (heads > largest_size) fail(ErrorKind::unsupported, "all batches together have ", heads, " key heads");
}

AttentionLaunch::AttentionLaunch(std::string_view file, std::string entry, const Attention& attention)
    : LaunchBuilder(file, std::move(entry), DataType::f32), attention_(attention) {
    define("LANES", 1);
}

AttentionLaunch::AttentionLaunch(std::string_view file, std::string entry, const Attention& attention, Sums sums,
                                 int lanes)
    : AttentionLaunch(file, std::move(entry), attention) {
    const AttentionShape shape(attention);
    sums_ = sums;
    define("PASS", static_cast<int>(sums)).define("INPUT", name_of(attention.q.type)).define("LANES", lanes);
    define("GROUPED", shape.sharers > 1 ? 1 : 0);
    count("key_heads", shape.key_heads).count("sharers", shape.sharers).count("queries", shape.queries);
    count("keys", shape.keys).count("size", shape.size).count("width", shape.width);
    count("causal", static_cast<int>(attention.causal));
    for (const auto& [is_given, name, option] : {std::tuple(attention.query_lengths, "query_lengths", "QUERY_LENGTHS"),
                                                 std::tuple(attention.key_lengths, "key_lengths", "KEY_LENGTHS")}) {
        if (!is_given) continue;
        const auto role = static_cast<Role>(position_of(attention, name));
        define(option, 1).buffer(name, storage_of(role, {DataType::i32, {shape.batch}}), Access::read);
    }
    if (attention.query_lengths || attention.key_lengths)
        buffer("index_fault", {backend::index_fault_role, DataType::i64, 0, backend::index_fault_bytes}, Access::write);
}

AttentionLaunch& AttentionLaunch::count(std::string name, std::int64_t value) {
    scalar(std::move(name), static_cast<std::uint32_t>(value));
    return *this;
}

void AttentionLaunch::add_strides(const std::string& name, Dims strides) {
    strides.resize(4);
    scalar(name + "_batch", strides[0]).scalar(name + "_head", strides[1]);
    scalar(name + "_row", strides[2]).scalar(name + "_step", strides[3]);
}

void AttentionLaunch::add_matrix(const std::string& name, Access access) {
    const std::size_t position = position_of(attention_, name);
    const Tensor tensor = Operation<Attention>::operands(attention_)[position].tensor;
    buffer(name, storage_of(static_cast<Role>(position), tensor), access);
    add_strides(name, tensor.strides);
}

AttentionLaunch& AttentionLaunch::add_mask() {
    if (!attention_.mask) return *this;
    const bool is_boolean = attention_.mask->type == DataType::boolean;
    define("MASK_TYPE", name_of(is_boolean ? DataType::i8 : attention_.mask->type));
    define("BOOLEAN_MASK", is_boolean ? 1 : 0);
    add_matrix("mask");
    return *this;
}

AttentionLaunch& AttentionLaunch::add_terms() {
    coefficient("scale", coefficient_of(Scalar::scale));
    for (const char* name : {"q", "k", "v"}) add_matrix(name);
    add_mask();
    if (attention_.dropout > 0) {
        define("DROPS", 1).coefficient("dropout", coefficient_of(Scalar::dropout));
        coefficient("boost", coefficient_of(Scalar::boost));
        coefficient("seed", coefficient_of(Scalar::seed, backend::ScalarType::i64));
        coefficient("first_draw", coefficient_of(Scalar::first_draw, backend::ScalarType::i64));
        if (attention_.stored_seed) {
            const auto role = static_cast<Role>(position_of(attention_, "stored_seed"));
            define("STORED_SEED", 1).buffer("stored_seed", storage_of(role, {DataType::i64, {2}}), Access::read);
        }
    }
    return *this;
}

AttentionLaunch& AttentionLaunch::add_results(const std::optional<Storage>& statistics) {
    if (sums_ == Sums::forward) {
        add_matrix("y", Access::write);
        if (attention_.log_sums) define("LOG_SUMS", 1), add_matrix("log_sums", Access::write);
        return *this;
    }
    const bool owns_queries = sums_ == Sums::query_gradient;
    if (owns_queries) add_matrix("y");
    add_matrix("dy");
    add_matrix(owns_queries ? "dq" : "dk", Access::write);
    if (!owns_queries) add_matrix("dv", Access::write);
    buffer("statistics", statistics.value_or(statistics_of(AttentionShape(attention_))),
           owns_queries ? Access::write : Access::read);
    return *this;
}

Plan plan_of_passes(const Attention& attention, const std::function<SummingLaunch(Sums)>& launch_for) {
    const AttentionShape shape(attention);
    Plan plan{.workspace = statistics_bytes(attention)};
    for (const Sums sums : sums_in(attention.pass)) {
        if (Sides(shape, sums).own == 0) continue;
        auto [launch, roundings] = launch_for(sums);
        plan.steps.emplace_back(std::move(launch));
        plan.numerics.roundings = std::max(plan.numerics.roundings, roundings);
    }
    return plan;
}

Objection decoding_refusal(const Attention& attention) {
    constexpr std::int64_t widest = 512;
    const AttentionShape shape(attention);
    if (attention.pass != Pass::forward || attention.dropout > 0) return "it is for inference";
    if (shape.rows() > most_decoded_rows)
        return concat("it takes up to ", most_decoded_rows, " queries for each key head");
    if (std::min({shape.size, shape.width, shape.keys}) == 0 || std::max(shape.size, shape.width) > widest)
        return concat("it takes at least one key, and head sizes from 1 to ", widest);
    return {};
}

Objection matrix_refusal(const Task& task) {
    const auto& attention = std::get<Attention>(task.problem);
    const AttentionShape shape(attention);
    if (attention.q.type == DataType::f32) return "it takes f16 and bf16";
    if (std::min({shape.batch, shape.heads, shape.queries, shape.keys, shape.size, shape.width}) == 0 ||
        std::max(shape.size, shape.width) > widest_matrix_head)
        return concat("it takes no empty tensors, and head sizes up to ", widest_matrix_head);
    if (work_of(task.problem).terms > longest_running_sum(attention.q.type, true)) return "its sums would be too long";
    if (!has_aligned_runs(task, 8, {"q", "k", "v", "y", "dy", "dq", "dk", "dv"}))
        return "it needs features that are contiguous, in aligned runs of 8";
    return {};
}

bool has_aligned_runs(const Task& task, std::int64_t run, std::initializer_list<std::string_view> names) {
    const std::vector<Operand> all = operands(task.problem);
    for (std::size_t position = 0; position < all.size(); ++position) {
        const auto& [name, tensor] = std::tie(all[position].name, all[position].tensor);
        if (std::ranges::count(names, name) == 0) continue;
        if (task.alignment_of(position) < run * size_of(tensor.type) || tensor.shape[3] % run != 0 ||
            tensor.strides[3] != 1)
            return false;
        for (std::size_t axis = 0; axis < 3; ++axis) {
            if (tensor.shape[axis] > 1 && tensor.strides[axis] % run != 0) return false;
        }
    }
    return true;
}

}  // namespace lockstep::solvers::attention
