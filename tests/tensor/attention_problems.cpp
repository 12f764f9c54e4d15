#include "tests/tensor/attention_problems.hpp"

#include <array>

#include "ops/tensor.hpp"
#include "verify/random.hpp"

namespace lockstep::test {

Attention random_attention(int kind, int sizes) {
    constexpr std::array types{DataType::f32, DataType::f16, DataType::bf16};
    constexpr std::array masks{DataType::boolean, DataType::f32, DataType::bf16, DataType::f16};
    constexpr std::array<std::int64_t, 9> head_sizes{40, 7, 64, 1, 80, 20, 256, 33, 160};
    verify::Random of_kind(kind), of_sizes(1000 * kind + sizes + 1);
    const bool has_few_queries = kind % 3 == 2, is_aligned = kind % 2 == 0;
    const std::int64_t size = head_sizes.at(kind % head_sizes.size());
    const std::int64_t run = size % 8 == 0 ? 8 : 4;
    const std::int64_t width = of_kind.between(0, 1) == 0 ? size : of_kind.between(1, 12) * (is_aligned ? run : 1);
    const std::int64_t sharers = of_kind.between(1, 3), longest = size > 80 ? 40 : sizes == 0 ? 150 : 70;
    const std::int64_t batch = of_sizes.between(1, 2), key_heads = sizes == 0 ? 1 : of_sizes.between(1, 2);
    const std::int64_t queries =
        has_few_queries ? of_kind.between(1, 2) : of_sizes.between(longest / 8, longest / sharers);
    const std::int64_t keys = of_sizes.between(1, has_few_queries ? 4 * longest : longest);

    const auto laid_out = [&](DataType type, const Dims& shape) -> Tensor {
        std::vector<std::vector<int>> orders{{0, 1, 2, 3}, {0, 2, 1, 3}, {2, 0, 1, 3}, {0, 1, 3, 2}};
        const std::vector<int>& order = orders.at(of_sizes.between(0, is_aligned ? 2 : 3));
        const Dims padded{shape[0], shape[1], shape[2], shape[3] + of_sizes.between(0, 2) * (is_aligned ? run : 1)};
        return {type, shape, ops::packed_strides(padded, order, "a tensor")};
    };
    const DataType type = types.at((kind + kind / 3) % types.size());
    Attention attention{.q = laid_out(type, {batch, key_heads * sharers, queries, size}),
                        .k = laid_out(type, {batch, key_heads, keys, size}),
                        .v = laid_out(type, {batch, key_heads, keys, width}),
                        .y = laid_out(type, {batch, key_heads * sharers, queries, width}),
                        .causal = static_cast<Causal>(sizes % 3),
                        .query_lengths = of_kind.between(0, 3) == 0,
                        .key_lengths = of_kind.between(0, 1) == 0,
                        .seed = static_cast<std::int64_t>(of_sizes.bits()),
                        .first_draw = of_sizes.between(0, 1 << 20),
                        .log_sums = of_kind.between(0, 1) == 0,
                        .pass = kind % 3 == 1 ? Pass::backward : Pass::forward};
    if (sizes % 2 == 1) attention.scale = 3 * of_sizes.real();
    if (kind % 4 != 0) {
        Dims shape{batch, key_heads * sharers, queries, keys};
        shape[of_sizes.between(0, 3)] = shape[of_sizes.between(0, 1)] = 1;
        attention.mask = laid_out(masks.at((kind / 2) % masks.size()), shape);
    }
    if (!has_few_queries && kind % 6 < 3) attention.dropout = sizes == 5 ? 1 : 0.1 * (sizes % 9 + 1);
    attention.stored_seed = attention.dropout > 0 && kind % 2 == 0;
    return attention;
}

}  // namespace lockstep::test
