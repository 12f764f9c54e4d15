// Attention on any GPU, with the scores in registers. A group owns some queries and passes over the keys, scaling its sums
// down whenever a row's largest logit rises; or it owns keys and passes over the queries. A result that is wider than
// WIDTH is cut into `parts`, each with groups of its own.
//
// With the option LONG, a sum starts anew after each `run` of terms, and what came before waits in `earlier`.
//
// With the option MENDS it follows a kernel on matrix units, where a weight of 0 makes NaN of an infinity or a NaN that should
// have had no effect. If any of that kernel's `spoilt` words is set, it finds all results again and replaces those that are
// not finite.
#include "attention/runs.h"
#include "attention/own_tile.h"
#include "attention/tiled_products.h"

#define OWN_ROW(i) (first_own + FIRST_OWN_ROW + i)
#if PASS == KEY_GRADIENTS
#define RESULTS 2
#define ITEM_QUERIES ITEM_COLUMNS
#define ROW_OF(i, j) (first + COLUMN_OF_SCORE(j))
#define KEY_OF(i, j) OWN_ROW(i)
#define SCORES_OF(result, by_queries, by_keys) \
    find_scores(item, result, own_stage, other_stage, MATRIX(by_keys), first_own, MATRIX(by_queries), first)
#else
#define RESULTS 1
#define ITEM_QUERIES 4
#define ROW_OF(i, j) OWN_ROW(i)
#define KEY_OF(i, j) (first + COLUMN_OF_SCORE(j))
#define SCORES_OF(result, by_queries, by_keys) \
    find_scores(item, result, own_stage, other_stage, MATRIX(by_queries), first_own, MATRIX(by_keys), first)
#endif
#define ADD_WEIGHTED(result, weights, p) \
    add_weighted(item, sums[result], weights, own_stage, other_stage, non_finite, MATRIX(p), first, end, first_column)
#if DROPS
#define KEPT(value, i, j) (dropped >> (4 * j + i) & 1 ? 0 : (value) * boost)
#else
#define KEPT(value, i, j) (value)
#endif

#if MENDS
#define MEND_PARAMETERS , uint spoilt_count, GLOBAL const uint* spoilt, long spoilt_offset
#define IS_WANTED(old) !IS_FINITE(WIDEN(INPUT, old))
#else
#define MEND_PARAMETERS
#define IS_WANTED(old) true
#endif

// Each of these has a body too long for some compilers to unroll a loop around it.
#define EACH_SCORE(term) REPEAT(ITEM_COLUMNS * 4, term)
#define I(n) ((n) % 4)
#define J(n) ((n) / 4)

FUNCTION void scale_rows(float sums[ITEM_WIDTH][4], const float factors[4]) {
#define SCALE_COLUMN(j) EACH_ROW(i) sums[j][i] *= factors[i]
    REPEAT(ITEM_WIDTH, SCALE_COLUMN);
}

// Leaves the total of both in `earlier`, and 0 in `sums`.
FUNCTION void end_run(float earlier[ITEM_WIDTH][4], float sums[ITEM_WIDTH][4], const float factors[4]) {
#define END_COLUMN(j) EACH_ROW(i) earlier[j][i] = multiply_add(earlier[j][i], factors[i], sums[j][i]), sums[j][i] = 0
    REPEAT(ITEM_WIDTH, END_COLUMN);
}

FUNCTION void write_row(uint item, GLOBAL Element* RESTRICT data, const Matrix* matrix, uint row, uint first_column,
                        float sums[ITEM_WIDTH][4], int i, float factor) {
    data += offset_in(matrix, row, first_column);
#define WRITE_COLUMN(j)                                                                   \
    {                                                                                     \
        GLOBAL Element* to = data + COLUMN_OF_RESULT(j) * matrix->step;                   \
        if (first_column + COLUMN_OF_RESULT(j) < matrix->columns && IS_WANTED(*to))       \
            *to = NARROW(INPUT, sums[j][i] * factor);                                     \
    }
    REPEAT(ITEM_WIDTH, WRITE_COLUMN);
}

KERNEL(THREADS) tiled_attention(SHAPE_PARAMETERS TERM_PARAMETERS RESULT_PARAMETERS, uint heads, uint tiles, uint parts,
                                uint run MEND_PARAMETERS GRID_PARAMETERS) {
    SHARED float own_stage[DEPTH * OWN_PITCH];
    SHARED float other_stage[DEPTH * OTHER_PITCH];
    SHARED uint non_finite[1];
#if DROPS && PASS != KEY_GRADIENTS
    SHARED long own_draws[ROWS];
#endif
    if (local_id() == 0) non_finite[0] = 0;
#if MENDS
    group_barrier();
    uint any = 0;
    _Pragma("unroll 8") for (uint i = local_id(); i < spoilt_count; i += THREADS) any |= spoilt[spoilt_offset + i];
    if (any != 0) local_increment(non_finite);
    group_barrier();
    if (non_finite[0] == 0) return;
    NO_UNROLL for (uint group = GROUP; group < heads * tiles * parts; group += all_groups) {
#else
    const uint group = GROUP;
#endif

    OPEN_TILE(group, parts)
    const uint first_column = part * WIDTH;
    uint item = local_id();

    float sums[RESULTS][ITEM_WIDTH][4] = {{{0}}}, totals[4] = {0}, tops[4];
    EACH_ROW(i) tops[i] = MINUS_INFINITY;
#if LONG
    float earlier[RESULTS][ITEM_WIDTH][4] = {{{0}}}, earlier_totals[4] = {0}, earlier_tops[4];
    EACH_ROW(i) earlier_tops[i] = MINUS_INFINITY;
#define FINISHED earlier
#define FINISHED_TOTALS earlier_totals
#else
#define FINISHED sums
#define FINISHED_TOTALS totals
#endif

#if PASS == QUERY_GRADIENT
    float mean_slopes[4] = {0};
    NO_UNROLL for (uint column = MEMBER; column < width; column += TEAM) {
#define TAKE_SLOPE(i)                                                                                                   \
    {                                                                                                                   \
        if (OWN_ROW(i) < row_count)                                                                                        \
            mean_slopes[i] = multiply_add(WIDEN(INPUT, AT(dy, OWN_ROW(i), column)), WIDEN(INPUT, AT(y, OWN_ROW(i), column)), mean_slopes[i]); \
    }
        REPEAT(4, TAKE_SLOPE);
    }
    join_in_team(item, true, mean_slopes, own_stage);
#endif

#if DROPS && PASS != KEY_GRADIENTS
    if (item < ROWS) own_draws[item] = DRAW_OF_ROW(first_own + item);
    group_barrier();
#define DRAW_OF(i) own_draws[FIRST_OWN_ROW + i]
#else
#define DRAW_OF(j) DRAW_OF_ROW(ROW_OF(j, j))
#endif

    NO_UNROLL for (uint first = begin; first < end; first += COLUMNS) {
        // The same number, but not to a compiler, which would else keep all that follows from it in registers.
        item = local_id() + (first >> 31);
#if DROPS
        uint dropped = 0;
        NO_UNROLL for (uint row = 0; row < ITEM_QUERIES; row++) {
            const long draw = DRAW_OF(row);
            NO_UNROLL for (uint key = 0; key < ITEM_COLUMNS * 4 / ITEM_QUERIES; key++) {
                dropped |= (uint)IS_DROPPED(draw, KEY_OF(key, key)) << (PASS == KEY_GRADIENTS ? 4 * row + key : 4 * key + row);
            }
        }
#endif
        float scores[ITEM_COLUMNS][4];
        SCORES_OF(scores, q, k);
#define FIND_LOGIT(n)                                              \
    scores[J(n)][I(n)] = logit_of(scores[J(n)][I(n)], scale,       \
                                  BIAS_AT(ROW_OF(I(n), J(n)), KEY_OF(I(n), J(n)), KEY_OF(I(n), J(n)) < KEYS_SEEN_BY(ROW_OF(I(n), J(n)))))
        EACH_SCORE(FIND_LOGIT);

#if PASS == KEY_GRADIENTS
        float slopes[ITEM_COLUMNS][4];
        SCORES_OF(slopes, dy, v);
#define FIND_WEIGHTS(n)                                                                                   \
    {                                                                                                     \
        GLOBAL const float* of_row = STATISTICS_OF(min(ROW_OF(I(n), J(n)), end - 1));                     \
        const float weight = weighted(share_of(scores[J(n)][I(n)], of_row[0]), of_row[1]);                \
        slopes[J(n)][I(n)] = weighted(weight, KEPT(slopes[J(n)][I(n)], I(n), J(n)) - of_row[2]);          \
        scores[J(n)][I(n)] = KEPT(weight, I(n), J(n));                                                    \
    }
        EACH_SCORE(FIND_WEIGHTS);
        ADD_WEIGHTED(0, slopes, q);
        ADD_WEIGHTED(1, scores, dy);
#else
        float highest[4], factors[4];
        EACH_ROW(i) highest[i] = tops[i];
#define TAKE_LOGIT(n) highest[I(n)] = higher(highest[I(n)], scores[J(n)][I(n)])
        EACH_SCORE(TAKE_LOGIT);
        join_in_team(item, false, highest, own_stage);
#define RAISE_TOP(i) factors[i] = share_of(tops[i], base_of(highest[i])), tops[i] = highest[i], totals[i] *= factors[i]
        REPEAT(4, RAISE_TOP);
        scale_rows(sums[0], factors);
#define FIND_SHARE(n) totals[I(n)] += scores[J(n)][I(n)] = share_of(scores[J(n)][I(n)], base_of(tops[I(n)]))
        EACH_SCORE(FIND_SHARE);
#if PASS == FORWARD
#define FIND_WEIGHT(n) scores[J(n)][I(n)] = KEPT(scores[J(n)][I(n)], I(n), J(n))
        EACH_SCORE(FIND_WEIGHT);
        ADD_WEIGHTED(0, scores, v);
#else
        float slopes[ITEM_COLUMNS][4];
        SCORES_OF(slopes, dy, v);
#define FIND_WEIGHT(n) \
    scores[J(n)][I(n)] = weighted(scores[J(n)][I(n)], KEPT(slopes[J(n)][I(n)], I(n), J(n)) - mean_slopes[I(n)])
        EACH_SCORE(FIND_WEIGHT);
        ADD_WEIGHTED(0, scores, k);
#endif
#endif

#if LONG
        if ((first - begin + COLUMNS) % run != 0 && first + COLUMNS < end) continue;
        float run_factors[4];
#define END_ROW(i)                                                                                 \
    run_factors[i] = PASS == KEY_GRADIENTS ? 1 : share_of(earlier_tops[i], base_of(tops[i])),      \
    earlier_totals[i] = multiply_add(earlier_totals[i], run_factors[i], totals[i]), earlier_tops[i] = tops[i], totals[i] = 0
        REPEAT(4, END_ROW);
#define END_RESULT(result) end_run(earlier[result], sums[result], run_factors)
        REPEAT(RESULTS, END_RESULT);
#endif
    }

    item = local_id();
#if PASS == KEY_GRADIENTS
#define FINISH_ROW(i)                                                            \
    if (OWN_ROW(i) < keys) {                                                        \
        write_row(item, MATRIX(dk), OWN_ROW(i), first_column, FINISHED[0], i, scale);     \
        write_row(item, MATRIX(dv), OWN_ROW(i), first_column, FINISHED[1], i, 1);         \
    }
#else
    join_in_team(item, true, FINISHED_TOTALS, own_stage);
    const bool leads = first_column == 0 && MEMBER == 0;
#if PASS == QUERY_GRADIENT
#define WRITE_RESULTS(i)                                                           \
    write_row(item, MATRIX(dq), OWN_ROW(i), first_column, FINISHED[0], i, inverse * scale); \
    GLOBAL float* of_row = STATISTICS_OF(OWN_ROW(i));                                 \
    if (leads) of_row[0] = base_of(tops[i]), of_row[1] = inverse, of_row[2] = mean_slopes[i];
#elif LOG_SUMS && !MENDS
#define WRITE_RESULTS(i)                                                  \
    write_row(item, MATRIX(y), OWN_ROW(i), first_column, FINISHED[0], i, inverse); \
    if (leads) AT(log_sums, OWN_ROW(i), 0) = tops[i] + log_f32(FINISHED_TOTALS[i]);
#else
#define WRITE_RESULTS(i) write_row(item, MATRIX(y), OWN_ROW(i), first_column, FINISHED[0], i, inverse);
#endif
#define FINISH_ROW(i)                                         \
    if (OWN_ROW(i) < queries * SHARERS) {                        \
        const float inverse = inverse_of(FINISHED_TOTALS[i]); \
        WRITE_RESULTS(i)                                      \
    }
#endif
    REPEAT(4, FINISH_ROW);
#if MENDS
    }
#endif
}
