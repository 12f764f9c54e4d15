#include "ops/tensor.hpp"
#include "solvers/attention/launch.hpp"

namespace lockstep::ops {
namespace {

enum class Lay { packed, padded, transposed };

Tensor probe_tensor(DataType type, const Dims& shape, Lay lay) {
    if (lay == Lay::transposed) return {type, shape, packed_strides(shape, {0, 3, 2, 1}, "a probe")};
    return {type, shape,
            packed_strides({shape[0], shape[1], shape[2], lay == Lay::padded ? (shape[3] + 1) | 1 : shape[3]})};
}

/// With all that the kernels are built for: the types, the head sizes, and which features there are.
Attention probe_like(Attention probe, const Dims& heads, std::int64_t queries, std::int64_t keys, Causal causal,
                     Lay lay) {
    const AttentionShape shape(probe);
    const DataType type = probe.q.type;
    const Dims logits{heads[0], heads[1] * heads[2], queries, keys};
    probe.dq = probe.q = probe_tensor(type, {logits[0], logits[1], queries, shape.size}, lay);
    probe.dy = probe.y = probe_tensor(type, {logits[0], logits[1], queries, shape.width}, lay);
    probe.dk = probe.k = probe_tensor(type, {heads[0], heads[1], keys, shape.size}, lay);
    probe.dv = probe.v = probe_tensor(type, {heads[0], heads[1], keys, shape.width}, lay);
    if (probe.mask) probe.mask = probe_tensor(probe.mask->type, logits, lay);
    probe.causal = causal;
    probe.scale = 8 / std::sqrt(static_cast<double>(shape.size + 1));  // So that a row's largest logit keeps rising.
    probe.seed = 0x1234567890;
    probe.first_draw = 0xffffff00;
    return Operation<Attention>::validate(probe);
}

}  // namespace

std::vector<Probe> Operation<Attention>::probes(const Attention& attention, const Candidate& candidate) {
    const AttentionShape shape(attention);
    const backend::Plan plan = candidate.solver.plan(candidate.task, candidate.device, candidate.config);
    const auto has = [&](const std::string& option) {
        return std::ranges::any_of(launches_of(plan), [&](const backend::Launch* launch) {
            const auto found = launch->program.defines.find(option);
            return found != launch->program.defines.end() && found->second != "0";
        });
    };
    const std::string config = (has("LONG") ? candidate.config.changed_by("run=64") : candidate.config).text();
    const bool is_aligned = has("ALIGNED");

    // A solver for a few queries is probed with the call's own, and the others with more than a tile of them.
    const bool has_few = !solvers::attention::decoding_refusal(attention) && (has("ROWS") || has("MOST_ROWS"));
    const std::int64_t sharers = has_few || shape.sharers == 1 ? shape.sharers : 3;
    const auto queries = [&](std::int64_t rows) { return has_few ? shape.queries : rows / sharers; };
    // The plain kernel finds every score again for each column.
    const bool is_plain = candidate.solver.rank() != solvers::Solver::Rank::fast;
    const std::int64_t odd = has("MASK_PAIRS") ? 0 : 1;
    const std::int64_t long_side = is_plain ? 11 : has_few || plan.numerics.uses_matrix_units ? 277 : 141;
    return {{probe_like(attention, {1, 2, sharers}, queries(long_side), long_side + 9 - odd, Causal::bottom_right,
                        is_aligned ? Lay::packed : Lay::padded),
             config,
             {Data::reals}},
            {probe_like(attention, {4, 1, sharers}, queries(is_plain ? 6 : 21), is_plain ? 5 : 70, Causal::no,
                        is_aligned ? Lay::packed : Lay::transposed),
             config,
             {Data::reals}},
            {probe_like(attention, {3, 1, sharers}, queries(is_plain ? 6 : 39), is_plain ? 7 : 44 + odd,
                        Causal::top_left, is_aligned ? Lay::packed : Lay::padded),
             config,
             {Data::non_finite}}};
}

}  // namespace lockstep::ops
