#include <cmath>
#include <utility>

#include "ops/attention/operation.hpp"
#include "ops/map/stage.hpp"
#include "ops/requirements.hpp"

namespace lockstep::ops {
namespace {

/// So that kernels can add two counts in an int.
constexpr std::int64_t longest_sequence = std::int64_t{1} << 29;

bool is_attention_type(DataType type) {
    return type == DataType::f32 || type == DataType::f16 || type == DataType::bf16;
}

double usual_scale(std::int64_t size) { return 1 / std::sqrt(static_cast<double>(std::max<std::int64_t>(size, 1))); }

Tensor validate_heads(const Tensor& tensor, std::string_view name, DataType type) {
    if (tensor.shape.size() != 4) {
        fail(ErrorKind::invalid, name, " has ", tensor.shape.size(),
             " axes; it must have 4: batch, heads, sequence and features");
    }
    if (tensor.type != type)
        fail(ErrorKind::invalid, name, " is ", name_of(tensor.type), "; it must be ", name_of(type), ", as q is");
    return validate_input(tensor, name);
}

void require_same(std::string_view what, std::size_t axis, const NamedTensor& one, const NamedTensor& other) {
    if (one.tensor.shape[axis] == other.tensor.shape[axis]) return;
    fail(ErrorKind::invalid, "the ", what, " of ", one.name, " is ", one.tensor.shape[axis], ", and that of ",
         other.name, " is ", other.tensor.shape[axis], "; they must be the same");
}

void validate_factors(Attention& attention) {
    const DataType type = attention.q.type;
    const Tensor& q = attention.q = validate_heads(attention.q, "q", type);
    if (!is_attention_type(type)) fail(ErrorKind::unsupported, "q is ", name_of(type), "; it must be f32, f16 or bf16");
    const Tensor& k = attention.k = attention.k == Tensor{} ? q : validate_heads(attention.k, "k", type);
    const Tensor& v = attention.v = attention.v == Tensor{} ? k : validate_heads(attention.v, "v", type);
    require_same("batch", 0, {"k", k}, {"q", q});
    require_same("head size", 3, {"k", k}, {"q", q});
    require_same("batch", 0, {"v", v}, {"k", k});
    require_same("number of heads", 1, {"v", v}, {"k", k});
    require_same("length", 2, {"v", v}, {"k", k});
    if (k.shape[1] != q.shape[1] && (k.shape[1] == 0 || q.shape[1] == 0 || q.shape[1] % k.shape[1] != 0))
        fail(ErrorKind::invalid, "q has ", q.shape[1], " heads, which is not a multiple of k's ", k.shape[1]);

    const AttentionShape shape(attention);
    if (std::max({shape.rows(), shape.keys, shape.size, shape.width}) > longest_sequence) {
        fail(ErrorKind::invalid, "the keys, the head sizes, and the queries that share a key head are each limited to ",
             longest_sequence);
    }
}

/// With four axes, and a stride of 0 on those that are broadcast.
Tensor validate_mask(const Tensor& given, const Dims& logits) {
    Tensor mask = validate_input(given, "mask");
    if (mask.type != DataType::boolean && !is_attention_type(mask.type))
        fail(ErrorKind::invalid, "mask is ", name_of(mask.type), "; it must be bool, f32, f16 or bf16");
    while (mask.shape.size() < logits.size()) {
        mask.shape.insert(mask.shape.begin(), 1);
        mask.strides.insert(mask.strides.begin(), 0);
    }
    if (!std::ranges::equal(mask.shape, logits, [](auto own, auto size) { return own == size || own == 1; })) {
        fail(ErrorKind::invalid, "mask has the shape ", join(given.shape, "x"), ", which does not broadcast to ",
             join(logits, "x"));
    }
    for (std::size_t axis = 0; axis < logits.size(); ++axis) {
        if (mask.shape[axis] == 1) mask.strides[axis] = 0;
    }
    return mask;
}

Tensor validate_beside(const std::optional<Tensor>& given, const Tensor& like, const Dims& shape, std::string_view name,
                       bool is_written) {
    return validate_heads(
        validate_like(given.value_or(Tensor{}), packed_like(like, like.type, shape), name, is_written), name,
        like.type);
}

Operand lengths_operand(std::string name, std::int64_t batch, std::int64_t most) {
    return {std::move(name), {DataType::i32, {batch}, {1}}, Use::read, {}, {{0, static_cast<double>(most)}}};
}

}  // namespace

AttentionShape::AttentionShape(const Attention& valid)
    : batch(valid.q.shape[0]),
      heads(valid.q.shape[1]),
      queries(valid.q.shape[2]),
      size(valid.q.shape[3]),
      key_heads(valid.k.shape[1]),
      keys(valid.k.shape[2]),
      width(valid.v.shape[3]),
      sharers(key_heads > 0 ? heads / key_heads : 1) {}

std::size_t position_of(const Attention& valid, std::string_view operand) {
    const std::vector<Operand> all = Operation<Attention>::operands(valid);
    return static_cast<std::size_t>(std::ranges::find(all, operand, &Operand::name) - all.begin());
}

double boost_for(double dropout) { return dropout < 1 ? 1 / (1 - dropout) : 0; }

Attention Operation<Attention>::validate(Attention attention) {
    require_known("causal", attention.causal);
    require_known("pass", attention.pass);
    validate_factors(attention);
    const AttentionShape shape(attention);
    const bool is_forward = attention.pass == Pass::forward;
    const Dims result = with_size(attention.q.shape, 3, shape.width);
    attention.y = validate_beside(attention.y, attention.q, result, "y", is_forward);
    attention.scale = attention.scale.value_or(usual_scale(shape.size));
    if (attention.mask) attention.mask = validate_mask(*attention.mask, with_size(attention.q.shape, 3, shape.keys));
    if (std::isnan(attention.dropout) || attention.dropout < 0 || attention.dropout > 1)
        fail(ErrorKind::invalid, "dropout is ", attention.dropout, "; it must be from 0 to 1");
    if (is_forward) {
        attention.dy = attention.dq = attention.dk = attention.dv = std::nullopt;
        return attention;
    }
    attention.log_sums = false;
    attention.dy = validate_beside(attention.dy, attention.y, result, "dy", false);
    attention.dq = validate_beside(attention.dq, attention.q, attention.q.shape, "dq", true);
    attention.dk = validate_beside(attention.dk, attention.k, attention.k.shape, "dk", true);
    attention.dv = validate_beside(attention.dv, attention.v, attention.v.shape, "dv", true);
    return attention;
}

std::vector<Operand> Operation<Attention>::operands(const Attention& attention) {
    const AttentionShape shape(attention);
    std::vector<Operand> all{{"q", attention.q}, {"k", attention.k}, {"v", attention.v}};
    if (attention.mask) all.push_back({"mask", *attention.mask});
    if (attention.query_lengths) all.push_back(lengths_operand("query_lengths", shape.batch, shape.queries));
    if (attention.key_lengths) all.push_back(lengths_operand("key_lengths", shape.batch, shape.keys));
    if (attention.stored_seed) all.push_back({"stored_seed", {DataType::i64, {2}, {1}}});
    if (attention.pass == Pass::backward) {
        all.insert(all.end(), {{"y", attention.y},
                               {"dy", attention.dy.value()},
                               {"dq", attention.dq.value(), Use::write},
                               {"dk", attention.dk.value(), Use::write},
                               {"dv", attention.dv.value(), Use::write}});
        return all;
    }
    all.push_back({"y", attention.y, Use::write});
    const Dims rows{shape.batch, shape.heads, shape.queries};
    if (attention.log_sums) all.push_back({"log_sums", {DataType::f32, rows, packed_strides(rows)}, Use::write});
    return all;
}

// A Plan depends on whether there is dropout. One that is out of range stays, for `validate` to refuse.
void Operation<Attention>::take_scalars(Attention& attention, Scalars& scalars) {
    const std::int64_t size = attention.q.shape.empty() ? 1 : attention.q.shape.back();
    scalars.insert(scalars.end(), {std::exchange(attention.scale, {}).value_or(usual_scale(size)), attention.dropout,
                                   boost_for(attention.dropout), std::exchange(attention.seed, 0),
                                   std::exchange(attention.first_draw, 0)});
    if (attention.dropout > 0 && attention.dropout <= 1) attention.dropout = 0.25;
}

Work Operation<Attention>::work(const Attention& attention) {
    const AttentionShape shape(attention);
    const auto queries = static_cast<double>(shape.queries), keys = static_cast<double>(shape.keys);
    const double square = std::min(queries, keys), triangle = square * (square + 1) / 2;
    const double pairs = attention.causal == Causal::no         ? queries * keys
                         : attention.causal == Causal::top_left ? triangle + (queries - square) * keys
                                                                : triangle + (keys - square) * queries;
    // As others count it, a gradient is five products, however many a kernel takes.
    const bool is_forward = attention.pass == Pass::forward;
    const auto depth = static_cast<double>(is_forward ? shape.size + shape.width : 3 * shape.size + 2 * shape.width);
    return {2 * static_cast<double>(shape.batch) * static_cast<double>(shape.heads) * pairs * depth,
            std::max({shape.keys, shape.size, is_forward ? 0 : shape.rows()})};
}

std::string Operation<Attention>::key(const Attention& attention) {
    return FromFields::key(attention) + (attention.dropout > 0 ? "-dropout" : "");
}

}  // namespace lockstep::ops
