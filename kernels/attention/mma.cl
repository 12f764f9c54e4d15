// Attention on any maker's matrix units, in the passes of tiled.cl. One header of matrix/instructions/ comes before this file.
//
// The features of q and k are the FIRST ones, padded to SIZE, and those of v and dy the SECOND, padded to WIDTH. A group finds
// PART_SIZE and PART_WIDTH columns of the results, which have RESULT_PARTS. With the option PREFETCHES, the other side's next rows
// wait in registers. A group sets its `spoilt` word if a result is not finite, and tiled.cl then mends it.
#include "attention/terms.h"
#include "dialect/repeat.h"
#include "attention/own_tile.h"
#include "attention/row_dot.h"
#include "attention/mma_tiles.h"
#include "attention/mma_products.h"

#define IS_BACKWARD (PASS != FORWARD)
#define SUMS_FIRST (PASS != FORWARD)
#define SUMS_SECOND (PASS != QUERY_GRADIENT)
#if PASS == KEY_GRADIENTS
#define OWN_FIRST MATRIX(k)
#define OWN_SECOND MATRIX(v)
#define OTHER_FIRST MATRIX(q)
#define OTHER_SECOND MATRIX(dy)
#else
#define OWN_FIRST MATRIX(q)
#define OWN_SECOND MATRIX(dy)
#define OTHER_FIRST MATRIX(k)
#define OTHER_SECOND MATRIX(v)
#endif

// Local memory, as solvers/attention/mma.cpp counts it. The forward pass needs no more of v than its own part.
#define FIRST_CHUNKS CHUNKS_FOR(SIZE)
#define SECOND_CHUNKS CHUNKS_FOR(IS_BACKWARD ? WIDTH : PART_WIDTH)
#define OWN_BYTES (ROWS * DEPTH_BYTES * (FIRST_CHUNKS + IS_BACKWARD * SECOND_CHUNKS))
#define PLAIN_CHUNKS (FIRST_CHUNKS + (IS_BACKWARD || !TURNS) * SECOND_CHUNKS)
#define TURNED_FIRST_CHUNKS (TURNS * SUMS_FIRST * CHUNKS_FOR(PART_SIZE))
#define OTHER_BYTES (COLUMNS * DEPTH_BYTES * (PLAIN_CHUNKS + TURNED_FIRST_CHUNKS + TURNS * SUMS_SECOND * CHUNKS_FOR(PART_WIDTH)))

#define EACH_ROW(r) UNROLL for (int r = 0; r < LANE_ROWS; r++)
#define EACH_SCORE(i) UNROLL for (int i = 0; i < SCORES; i++)
#define ROW_OF(i) ROW_OF_SUM(COLUMNS, i)
#define COLUMN_OF(i) (FIRST_COLUMN + COLUMN_OF_SUM(COLUMNS, i))
#define KEY_OF(i) (first + COLUMN_OF(i))
#define EACH_SUM(columns, i) UNROLL for (int i = 0; i < SUM_COUNT(columns); i++)

// A query's own terms of a weight. Only the pass for the keys has all three Statistics from the start.
typedef struct __attribute__((aligned(16))) {
    float base, inverse, mean_slope;
    uint keys_seen;
#if DROPS
    long draw;
#endif
#ifdef MASK_TYPE
    long mask_start;
#endif
} Query;

#if DROPS
#define SET_DRAW(query, row) (query).draw = DRAW_OF_ROW(row);
#else
#define SET_DRAW(query, row)
#endif
// Every element of the mask is read, so that the loads need no branches.
#ifdef MASK_TYPE
#define SET_MASK(query, row) (query).mask_start = offset_in(&mask_matrix, (row) < row_count ? (row) : 0, 0);
#define LOGIT_OF(score, query, key) \
    logit_of(score, scale, BIAS_OF(mask[(query).mask_start + min(key, key_count - 1) * mask_step]))
#else
#define SET_MASK(query, row)
#define LOGIT_OF(score, query, key) ((score) * scale)
#endif
#define OPEN_QUERY(query, row) (query).keys_seen = KEYS_SEEN_BY(row); SET_DRAW(query, row) SET_MASK(query, row)

FUNCTION void describe_tile(Tile* tile, bool is_own, int chunks, Address plain) {
    tile->rows = is_own ? ROWS : COLUMNS, tile->is_of_queries = is_own != (PASS == KEY_GRADIENTS), tile->chunks = chunks;
    tile->is_plain = true, tile->is_turned = false, tile->plain = plain;
}

FUNCTION void sum_over_tile(Tile* tile, int features, uint part, Address turned) {
    tile->is_turned = TURNS, tile->turned = turned;
    tile->summed_chunks = CHUNKS_FOR(features), tile->first_summed = part * CHUNKS_FOR(features);
}

// Writes each row that is below `rows`, times its factor. Returns whether all that it wrote is finite.
FUNCTION bool write_results(GLOBAL Element* RESTRICT data, const Matrix* matrix, uint first_own, uint rows, uint part, int columns,
                            Sums* sums, const float factors[LANE_ROWS]) {
    const uint first_column = part * columns + FIRST_COLUMN;
    long starts[LANE_ROWS];
    EACH_ROW(r) starts[r] = offset_in(matrix, first_own + OWN_ROW(r), 0) + first_column;
    bool is_finite = true;
#define WRITE_PAIR(pair)                                                                                    \
    do {                                                                                                    \
        const int i = 2 * pair, r = ROW_OF_SUM(columns, i), column = COLUMN_OF_SUM(columns, i);             \
        const float low = SUM_AT(sums, i) * factors[r], high = SUM_AT(sums, i + 1) * factors[r];            \
        if (first_own + OWN_ROW(r) < rows && first_column + column < matrix->columns) {                     \
            *(GLOBAL uint*)(data + starts[r] + column) = narrowed_pair(low, high);                          \
            is_finite &= IS_FINITE(low) & IS_FINITE(high);                                                  \
        }                                                                                                   \
    } while (false)
    IN_TURN(SUM_COUNT(columns) / 2, WRITE_PAIR);
    return is_finite;
}

WAVE_ATTRIBUTE KERNEL(THREADS) mma_attention(SHAPE_PARAMETERS TERM_PARAMETERS RESULT_PARAMETERS, uint heads, uint tiles,
                                             GLOBAL uint* spoilt, long spoilt_offset GRID_PARAMETERS) {
    SHARED __attribute__((aligned(LINE_BYTES))) uchar memory[HOLDS ? LARGER(OWN_BYTES, OTHER_BYTES) : OWN_BYTES + OTHER_BYTES];
    SHARED uint non_finite[1];
    DECLARE_EXCHANGE;
    OPEN_TILE(GROUP, RESULT_PARTS)
    if (local_id() == 0) non_finite[0] = 0;

    const Address start = local_address(memory), others = start + (HOLDS ? 0 : OWN_BYTES);
    Tile own_first, own_second, other_first, other_second;
    describe_tile(&own_first, true, FIRST_CHUNKS, start);
    describe_tile(&own_second, true, SECOND_CHUNKS, CHUNK_OF(start, ROWS, FIRST_CHUNKS));
    describe_tile(&other_first, false, FIRST_CHUNKS, others);
    describe_tile(&other_second, false, SECOND_CHUNKS, CHUNK_OF(others, COLUMNS, FIRST_CHUNKS));
    if (SUMS_FIRST) sum_over_tile(&other_first, PART_SIZE, part, CHUNK_OF(others, COLUMNS, PLAIN_CHUNKS));
    if (SUMS_SECOND) {
        sum_over_tile(&other_second, PART_WIDTH, IS_BACKWARD * part, CHUNK_OF(others, COLUMNS, PLAIN_CHUNKS + TURNED_FIRST_CHUNKS));
    }
    other_second.is_plain = IS_BACKWARD || !TURNS;
    const uint second_column = IS_BACKWARD ? 0 : part * PART_WIDTH;

    OwnStep held_first[STEPS_FOR(SIZE)];
    copy_tile(&own_first, OWN_FIRST, first_own, 0);
#if IS_BACKWARD
    OwnStep held_second[STEPS_FOR(WIDTH)];
    copy_tile(&own_second, OWN_SECOND, first_own, 0);
#endif
    group_barrier();
#if HOLDS
    UNROLL for (int step = 0; step < STEPS_FOR(SIZE); step++) read_own_step(exchange, held_first[step], &own_first, step);
#if IS_BACKWARD
    UNROLL for (int step = 0; step < STEPS_FOR(WIDTH); step++) read_own_step(exchange, held_second[step], &own_second, step);
#endif
#endif

#if SUMS_FIRST
    Sums first_sums[SUM_COUNT(PART_SIZE) / SUMS_WIDTH];
    EACH_SUM(PART_SIZE, i) SUM_AT(first_sums, i) = 0;
#endif
#if SUMS_SECOND
    Sums second_sums[SUM_COUNT(PART_WIDTH) / SUMS_WIDTH];
    EACH_SUM(PART_WIDTH, i) SUM_AT(second_sums, i) = 0;
#endif
    float factors[LANE_ROWS];

#if PASS == KEY_GRADIENTS
    SHARED Query of_columns[COLUMNS];
#else
    Query of_rows[LANE_ROWS];
    float tops[LANE_ROWS], totals[LANE_ROWS];
    uint seen_by_all = key_count;
    EACH_ROW(r) {
        const uint row = first_own + OWN_ROW(r);
        OPEN_QUERY(of_rows[r], row)
        seen_by_all = min(seen_by_all, of_rows[r].keys_seen), tops[r] = MINUS_INFINITY, totals[r] = 0;
#if PASS == QUERY_GRADIENT
        const float share = row < row_count ? share_of_dot(&AT(dy, row, 0), &AT(y, row, 0), width, MEMBER, TEAM) : 0;
        of_rows[r].mean_slope = joined_in_team(exchange, true, share);
#endif
    }
#endif

#if PREFETCHES
    Piece next_first[PIECE_ROUNDS(COLUMNS, FIRST_CHUNKS)], next_second[PIECE_ROUNDS(COLUMNS, SECOND_CHUNKS)];
#define FETCH(first) \
    fetch_tile(next_first, &other_first, OTHER_FIRST, first, 0), fetch_tile(next_second, &other_second, OTHER_SECOND, first, second_column)
    FETCH(begin);
#endif

    NO_UNROLL for (uint first = begin; first < end; first += COLUMNS) {
        group_barrier();
#if PREFETCHES
        stash_tile(next_first, &other_first), stash_tile(next_second, &other_second);
#else
        copy_tile(&other_first, OTHER_FIRST, first, 0), copy_tile(&other_second, OTHER_SECOND, first, second_column);
#endif
#if PASS == KEY_GRADIENTS
        if (local_id() < COLUMNS) {
            LOCAL Query* query = of_columns + local_id();
            GLOBAL const float* of_row = STATISTICS_OF(min(first + local_id(), end - 1));
            query->base = of_row[0], query->inverse = of_row[1], query->mean_slope = of_row[2];
            OPEN_QUERY(*query, first + local_id())
        }
#endif
        group_barrier();
#if PREFETCHES
        if (first + COLUMNS < end) FETCH(first + COLUMNS);
#endif

        float scores[SCORES];
        find_scores(exchange, scores, SIZE, held_first, &own_first, &other_first);
#if PASS == KEY_GRADIENTS
        float slopes[SCORES];
        find_scores(exchange, slopes, WIDTH, held_second, &own_second, &other_second);
#define WEIGH(i)                                                                                    \
    do {                                                                                            \
        LOCAL const Query* query = of_columns + COLUMN_OF(i);                                       \
        const uint key = first_own + OWN_ROW(ROW_OF(i));                                            \
        const float found = share_of(LOGIT_OF(scores[i], *query, key), query->base) * query->inverse; \
        const float weight = key < query->keys_seen ? found : 0;                                    \
        slopes[i] = weight * (AFTER_DROPOUT(slopes[i], query->draw, key) - query->mean_slope);      \
        scores[i] = AFTER_DROPOUT(weight, query->draw, key);                                        \
        FINISH(scores[i]);                                                                          \
        FINISH(slopes[i]);                                                                          \
        if (i % 8 == 7) END_PHASE();                                                                \
    } while (false)
        IN_TURN(SCORES, WEIGH);
        add_weighted(exchange, first_sums, PART_SIZE, slopes, &other_first);
        add_weighted(exchange, second_sums, PART_WIDTH, scores, &other_second);
#else
#define FIND_LOGIT(i) scores[i] = LOGIT_OF(scores[i], of_rows[ROW_OF(i)], KEY_OF(i))
        IN_TURN(SCORES, FIND_LOGIT);
        if (first + COLUMNS > seen_by_all) {
            EACH_SCORE(i) {
                const int seen = (int)(of_rows[ROW_OF(i)].keys_seen - first - FIRST_COLUMN);
                scores[i] = COLUMN_OF_SUM(COLUMNS, i) < seen ? scores[i] : MINUS_INFINITY;
            }
        }
#if IS_BACKWARD
        // Before that branch, LLVM would read the fragments there, and keep them all until here.
        float slopes[SCORES];
        find_scores(exchange, slopes, WIDTH, held_second, &own_second, &other_second);
#endif
        float highest[LANE_ROWS];
        EACH_ROW(r) highest[r] = tops[r];
        EACH_SCORE(i) highest[ROW_OF(i)] = higher(highest[ROW_OF(i)], scores[i]);
        EACH_ROW(r) {
            const float top = joined_in_team(exchange, false, highest[r]);
            of_rows[r].base = base_of(top), factors[r] = share_of(tops[r], base_of(top));
            tops[r] = top, totals[r] *= factors[r];
        }
#if IS_BACKWARD
#define WEIGHT_OF(share, query, i) (share * (AFTER_DROPOUT(slopes[i], query.draw, KEY_OF(i)) - query.mean_slope))
#else
#define WEIGHT_OF(share, query, i) AFTER_DROPOUT(share, query.draw, KEY_OF(i))
#endif
#define WEIGH(i)                                                          \
    do {                                                                  \
        const float share = share_of(scores[i], of_rows[ROW_OF(i)].base); \
        totals[ROW_OF(i)] += share;                                       \
        scores[i] = WEIGHT_OF(share, of_rows[ROW_OF(i)], i);              \
    } while (false)
        IN_TURN(SCORES, WEIGH);
#if IS_BACKWARD
        EACH_SUM(PART_SIZE, i) SUM_AT(first_sums, i) *= factors[ROW_OF_SUM(PART_SIZE, i)];
        add_weighted(exchange, first_sums, PART_SIZE, scores, &other_first);
#else
        EACH_SUM(PART_WIDTH, i) SUM_AT(second_sums, i) *= factors[ROW_OF_SUM(PART_WIDTH, i)];
        add_weighted(exchange, second_sums, PART_WIDTH, scores, &other_second);
#endif
#endif
    }

#if PASS == KEY_GRADIENTS
    EACH_ROW(r) factors[r] = scale;
    bool is_finite = write_results(MATRIX(dk), first_own, keys, part, PART_SIZE, first_sums, factors);
    EACH_ROW(r) factors[r] = 1;
    is_finite &= write_results(MATRIX(dv), first_own, keys, part, PART_WIDTH, second_sums, factors);
#else
    EACH_ROW(r) {
        const uint row = first_own + OWN_ROW(r);
        const float total = joined_in_team(exchange, true, totals[r]), inverse = inverse_of(total);
        factors[r] = IS_BACKWARD ? inverse * scale : inverse;
        if (part == 0 && MEMBER == 0 && row < queries * SHARERS) {
#if IS_BACKWARD
            GLOBAL float* of_row = STATISTICS_OF(row);
            of_row[0] = base_of(tops[r]), of_row[1] = inverse, of_row[2] = of_rows[r].mean_slope;
#elif LOG_SUMS
            AT(log_sums, row, 0) = tops[r] + log_f32(total);
#endif
        }
    }
#if IS_BACKWARD
    const bool is_finite = write_results(MATRIX(dq), first_own, queries * SHARERS, part, PART_SIZE, first_sums, factors);
#else
    const bool is_finite = write_results(MATRIX(y), first_own, queries * SHARERS, part, PART_WIDTH, second_sums, factors);
#endif
#endif
    if (!is_finite) local_increment(non_finite);
    group_barrier();
    if (local_id() == 0) spoilt[spoilt_offset + GROUP] = non_finite[0];
}
