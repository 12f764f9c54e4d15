#pragma once

#include <cstdint>
#include <optional>

#include "lockstep/tensor.hpp"

namespace lockstep {

/// Which keys query i sees.
enum class Causal {
    no,
    top_left,      ///< Those up to i, as with PyTorch's is_causal.
    bottom_right,  ///< Those up to i + keys - queries, so that the last query sees the whole of a cache.
};

/// y = softmax(scale * q k^T + mask) v for each batch and head, in memory that is linear in the lengths.
/// A key that is hidden from a query has no effect on it, whatever it holds. A query that sees no key gives zeros.
///
/// The operands are q, k and v, then those of mask, query_lengths, key_lengths and stored_seed that it has, and then
///   forward:   y, and log_sums if it has that;
///   backward:  y, dy, dq, dk, dv.
struct Attention {
    Tensor q{};  ///< (batch, heads, queries, size), in f32, f16 or bf16. All but the mask have its type.
    /// (batch, key heads, keys, size); by default as q. With fewer heads than q, each serves that many neighbours of
    /// q's.
    Tensor k{};
    Tensor v{};                     ///< (batch, key heads, keys, width); by default as k.
    Tensor y{};                     ///< (batch, heads, queries, width); by default packed in q's order.
    std::optional<double> scale{};  ///< By default 1 / sqrt(size).
    Causal causal = Causal::no;
    /// Broadcasts to (batch, heads, queries, keys). A boolean hides a key where it is false. An f32, f16 or bf16 is
    /// added to the logit, and hides the key where it is -inf.
    std::optional<Tensor> mask{};
    /// Whether it takes an i32 for each batch that says how many of its queries or keys exist. The rest are not read,
    /// and their results are 0. A length that is out of range is an error at the handle's next wait.
    bool query_lengths = false, key_lengths = false;
    /// The chance that a weight is dropped. Each of the (batch, heads, queries) takes one of the seed's draws, from
    /// `first_draw` on.
    double dropout = 0;
    std::int64_t seed = 0, first_draw = 0;
    /// Whether it takes two i64, which are added to `seed` and `first_draw`. A graph can then draw anew at each replay.
    bool stored_seed = false;
    bool log_sums = false;  ///< Whether to give log(sum(exp(logits))), as a packed f32 (batch, heads, queries).
    Pass pass = Pass::forward;
    std::optional<Tensor> dy{}, dq{}, dk{}, dv{};  ///< By default packed in the order of y, q, k and v.

    bool operator==(const Attention&) const = default;
};

}  // namespace lockstep
