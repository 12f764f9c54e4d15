#pragma once

#include "lockstep/attention.hpp"
#include "ops/from_fields.hpp"

namespace lockstep::ops {

template <>
inline constexpr std::string_view enumerators<Causal> = "no top_left bottom_right";

template <>
struct Operation<Attention> : FromFields<Attention> {
    static constexpr std::string_view name = "attention", summary = "scaled dot-product attention, or its gradients";

    static void fields(auto& attention, auto field) {
        field("q", attention.q);
        field("k", attention.k);
        field("v", attention.v);
        field("y", attention.y);
        field("scale", RunTime{attention.scale});
        field("causal", attention.causal);
        field("mask", attention.mask);
        field("query_lengths", attention.query_lengths);
        field("key_lengths", attention.key_lengths);
        field("dropout", RunTime{attention.dropout});
        field("seed", RunTime{attention.seed});
        field("first_draw", RunTime{attention.first_draw});
        field("stored_seed", attention.stored_seed);
        field("log_sums", attention.log_sums);
        field("pass", attention.pass);
        field("dy", attention.dy);
        field("dq", attention.dq);
        field("dk", attention.dk);
        field("dv", attention.dv);
    }

    /// The order of its Scalars. `boost` makes up for the weights that are dropped.
    enum class Scalar { scale, dropout, boost, seed, first_draw };

    static Attention validate(Attention attention);
    static std::vector<Operand> operands(const Attention& attention);
    static void take_scalars(Attention& attention, Scalars& scalars);
    static Work work(const Attention& attention);
    static std::string key(const Attention& attention);
    static Judge reference(const Attention& attention, const Inputs& inputs);
    static SolverList solvers();
    static std::optional<Shortcut> shortcut(const Attention& /*attention*/, const backend::DeviceInfo& /*device*/) {
        return {};
    }
    static std::vector<Probe> probes(const Attention& attention, const Candidate& candidate);
};

struct AttentionShape {
    explicit AttentionShape(const Attention& valid);

    std::int64_t batch, heads, queries, size, key_heads, keys, width;
    std::int64_t sharers;  ///< The heads of q that one key head serves.

    /// The queries of all the heads that share a key head. Row r is query r / sharers of head r % sharers.
    [[nodiscard]] std::int64_t rows() const { return queries * sharers; }
};

/// The position of the operand of that name, which the problem must have.
std::size_t position_of(const Attention& valid, std::string_view operand);
double boost_for(double dropout);

}  // namespace lockstep::ops
