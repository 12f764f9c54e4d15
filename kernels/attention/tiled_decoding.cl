// A few queries over a long cache, where the time goes to reading that. A group takes a slice of THREADS keys, for all the
// ROWS rows of a key head, and leaves each row's sums, total and largest logit for merge.cl. With the option MERGES,
// the head's last group to end does that work itself.
//
// A row of k has up to SIZE_RUNS runs of four, which is a multiple of 4, and a row of v has WIDTH_RUNS.
#include "attention/runs.h"
#include "attention/merge.h"
#if MERGES
#include "common/arrival.h"
#define MERGING_PARAMETERS RESULT_PARAMETERS, GLOBAL uint* counters, long counters_offset
#else
#define MERGING_PARAMETERS
#endif

#define PARTS (THREADS / WIDTH_RUNS)
#define PART_PITCH (4 * WIDTH_RUNS + 4)
#define SCOPES 16

KERNEL(THREADS) tiled_decoding(SHAPE_PARAMETERS TERM_PARAMETERS, GLOBAL float* partials, long partials_offset,
                               uint slices MERGING_PARAMETERS GRID_PARAMETERS) {
    SHARED float stage[LARGER(ROWS * SIZE_RUNS * 4, PARTS * PART_PITCH)];
    SHARED float weights[ROWS * THREADS];
    SHARED float highest[ROWS * SCOPES];
    const uint slice = GROUP % slices, first = slice * THREADS;
    OPEN_HEAD(GROUP / slices)
    TERM_MATRICES
    const uint end = KEYS_SEEN_BY(row_count - 1);
    if (first >= end && (slice > 0 || !MERGES)) return;

    NO_UNROLL for (uint i = local_id(); i < ROWS * SIZE_RUNS * 4; i += THREADS) {
        const uint row = i / (SIZE_RUNS * 4), column = i % (SIZE_RUNS * 4);
        stage[i] = row < row_count && column < size ? WIDEN(INPUT, AT(q, row, column)) : 0;
    }
    group_barrier();

    // Each work-item has a key, and asks for a whole line of the cache at a time.
    const uint key = first + local_id();
    float scores[ROWS] = {0};
    NO_UNROLL for (uint column = 0; column < size; column += 16) {
        Element runs[4][4];
#define READ_KEY(n) read_run(runs[n], MATRIX(k), key, column + 4 * n)
#define TAKE_KEY(n)                                                                                              \
    {                                                                                                            \
        float query[4];                                                                                          \
        read_local_run(query, stage + column, (n / 4 * SIZE_RUNS + n % 4) * 4);                                  \
        UNROLL for (int e = 0; e < 4; e++) scores[n / 4] = multiply_add(query[e], WIDEN(INPUT, runs[n % 4][e]), scores[n / 4]); \
    }
        REPEAT(4, READ_KEY);
        REPEAT(ROWS * 4, TAKE_KEY);
    }
#define FIND_LOGIT(row)                                \
    weights[row * THREADS + local_id()] = scores[row] = \
        logit_of(scores[row], scale, BIAS_AT(row, key, key < KEYS_SEEN_BY((uint)row)))
    REPEAT(ROWS, FIND_LOGIT);
    group_barrier();
    NO_UNROLL for (uint i = local_id(); i < ROWS * SCOPES; i += THREADS) {
        float top = MINUS_INFINITY;
        UNROLL for (int j = 0; j < THREADS; j += SCOPES) top = higher(top, weights[i / SCOPES * THREADS + i % SCOPES + j]);
        highest[i] = top;
    }
    group_barrier();
    float tops[ROWS];
#define FIND_SHARE(row)                                                                           \
    {                                                                                             \
        tops[row] = MINUS_INFINITY;                                                               \
        UNROLL for (int j = 0; j < SCOPES; j++) tops[row] = higher(tops[row], highest[row * SCOPES + j]); \
        weights[row * THREADS + local_id()] = share_of(scores[row], base_of(tops[row]));          \
    }
    REPEAT(ROWS, FIND_SHARE);
    group_barrier();

    // Now neighbours read along a row of v, and PARTS of such teams share out the keys.
    const uint part = local_id() / WIDTH_RUNS, column = local_id() % WIDTH_RUNS * 4, count = min(end - first, (uint)THREADS);
    float sums[ROWS][4] = {{0}}, totals[ROWS] = {0};
    NO_UNROLL for (uint next = part < PARTS ? part : count; next < count; next += 4 * PARTS) {
        Element runs[4][4];
#define PLACE(n) (next + (n) * PARTS)
#define READ_VALUE(n) read_run(runs[n], MATRIX(v), PLACE(n) < count ? first + PLACE(n) : key_count, column)
#define TAKE_VALUE(n)                                                                                             \
    {                                                                                                             \
        const float weight = PLACE(n / ROWS) < count ? weights[n % ROWS * THREADS + PLACE(n / ROWS)] : 0;         \
        totals[n % ROWS] += weight;                                                                               \
        UNROLL for (int e = 0; e < 4; e++) {                                                                      \
            sums[n % ROWS][e] = multiply_add(weight, weight == 0 ? 0 : WIDEN(INPUT, runs[n / ROWS][e]), sums[n % ROWS][e]); \
        }                                                                                                         \
    }
        REPEAT(4, READ_VALUE);
        REPEAT(4 * ROWS, TAKE_VALUE);
    }

#define JOIN_PARTS(row)                                                                           \
    {                                                                                             \
        group_barrier();                                                                          \
        if (part < PARTS) write_local_run(stage + part * PART_PITCH + column, 0, sums[row]);      \
        if (part < PARTS && column == 0) stage[part * PART_PITCH + 4 * WIDTH_RUNS] = totals[row]; \
        group_barrier();                                                                          \
        NO_UNROLL for (uint i = row < row_count ? local_id() : width + 1; i <= width; i += THREADS) { \
            float sum = 0;                                                                        \
            for (int p = 0; p < PARTS; p++) sum += stage[p * PART_PITCH + (i < width ? i : 4 * WIDTH_RUNS)]; \
            PARTIALS_OF(row, slice)[i] = sum;                                                     \
            if (i == width) PARTIALS_OF(row, slice)[i + 1] = tops[row];                           \
        }                                                                                         \
    }
    REPEAT(ROWS, JOIN_PARTS);

#if MERGES
    SHARED uint is_last[1];
    group_barrier();
    if (local_id() == 0) is_last[0] = arrives_last(counters + counters_offset + head, max((end + THREADS - 1) / THREADS, 1u));
    group_barrier();
    if (!is_last[0]) return;
    RESULT_MATRICES
    NO_UNROLL for (uint i = local_id(); i < queries * SHARERS * width; i += THREADS) MERGE_SLICES((i / width), (i % width), THREADS)
#endif
}
