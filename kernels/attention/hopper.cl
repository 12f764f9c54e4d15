// Attention on Hopper's tensor cores. A group stays on its compute unit and takes one job after another: it owns ROWS queries
// and passes over the keys, or owns keys and passes over the queries. One warp loads tiles by TMA, and runs ahead into the
// next job. The weights go from one product to the next in registers.
//
// Here a weight of 0 does not hide an infinity or a NaN. So each warp says in `spoilt` whether any of its results is not
// finite, and tiled.cl then mends those.
#include "attention/terms.h"
#include "attention/row_dot.h"
#include "attention/hopper_memory.h"
#include "attention/hopper_producer.h"
#include "attention/hopper_consumer.h"

#define THREADS ((CONSUMERS + 1) * WARPGROUP)
#define PARTS (SIZE / PART_SIZE)

#if PASS == KEY_GRADIENTS
#define OWN_HEADS key_heads
#define OWN_ROWS keys
#define OTHER_HEADS_OF_JOB sharers
#define OTHER_HEAD(job, sharer) ((job).head * sharers + (sharer))
#define BY_SIDE(of_queries, of_keys) of_keys, of_queries  // The own side first.
#else
#define OWN_HEADS (key_heads * sharers)
#define OWN_ROWS queries
#define OTHER_HEADS_OF_JOB 1
#define OTHER_HEAD(job, sharer) ((job).head / sharers)
#define BY_SIDE(of_queries, of_keys) of_queries, of_keys
#endif
#define QUERY_HEAD(job, sharer) (PASS == KEY_GRADIENTS ? OTHER_HEAD(job, sharer) : (job).head)

#ifdef MASK_TYPE
#define BLOCK_PARAMETERS READS(uint, blocks)
#else
#define BLOCK_PARAMETERS
#endif

#define ROW_AT(p, job, row) (p + p##_offset + (job).batch * p##_batch + (job).head * p##_head + (row) * p##_row)
#define SOURCE(p, number) source_of(maps + (number) * MAP_BYTES, p##_batch, p##_head)
#define WRITE_MAP(p, number, its_heads, its_rows, its_columns, is_own)                                                    \
    if (warp == number) {                                                                                                 \
        const Matrices matrices = {(ulong)(p + p##_offset), its_columns, its_rows, p##_batch != 0 ? batches : 1,          \
                                   (ulong)p##_row, (ulong)p##_batch, p##_head != 0 ? its_heads : 1, (ulong)p##_head};     \
        write_map(maps + number * MAP_BYTES, memory.start + number * MAP_BYTES, matrices, is_own ? ROWS : COLUMNS);       \
    }
#define STORE(p, its_sums, count, its_columns, factors)                                                         \
    {                                                                                                           \
        const Band band = {ROW_AT(p, job, first_of_warp) + job.part * count, p##_row, (int)(OWN_ROWS - first_of_warp), \
                           (int)(its_columns - job.part * count)};                                              \
        is_spoilt |= store_band(band, own_tiles(&memory) + warp * 16 * LINE_BYTES, its_sums, count, factors, is_real); \
    }

// If tiles `pair` up, a group takes one from each end of a head together, since under a causal mask those always come to
// the same work.
KERNEL(THREADS) hopper_attention(SHAPE_PARAMETERS TERM_PARAMETERS RESULT_PARAMETERS BLOCK_PARAMETERS, uint batches, uint pair,
                                 GLOBAL uchar* all_maps, long all_maps_offset, GLOBAL uint* spoilt, long spoilt_offset) {
    SHARED uchar room[MEMORY_BYTES];
    const uint start = (local_address(room) + PATTERN_BYTES - 1) / PATTERN_BYTES * PATTERN_BYTES;
    Memory memory = {start, {start + BARRIERS_AT, OWN_BUFFERS, 0, 0}, {start + BARRIERS_AT + RING_BARRIER_BYTES, STAGES, 0, 0}};
    const uint warp = warp_id(), warpgroup = warp / 4;
    const ulong maps = (ulong)(all_maps + all_maps_offset) + group_id() * 4 * MAP_BYTES;
    WRITE_MAP(q, 0, key_heads * sharers, queries, size, PASS != KEY_GRADIENTS)
    WRITE_MAP(k, 1, key_heads, keys, size, PASS == KEY_GRADIENTS)
    WRITE_MAP(v, 2, key_heads, keys, width, PASS == KEY_GRADIENTS)
#if PASS != FORWARD
    WRITE_MAP(dy, 3, key_heads * sharers, queries, width, PASS != KEY_GRADIENTS)
#endif
    if (local_id() == 4 * 32) {
        set_up_ring(memory.own, 1, CONSUMERS * 4);
        set_up_ring(memory.others, 1, CONSUMERS * 4);
        set_up_ring(seconds_beside(memory.others), 1, CONSUMERS * 4);
    }
    fence_for_async_units();
    group_barrier();

    if (warpgroup == CONSUMERS) {
        PTX(EXACT_PTX "setmaxnreg.dec.sync.aligned.u32 40;");
        if (warp != 4 * CONSUMERS) return;
        UNROLL for (int number = 0; number < (PASS == FORWARD ? 3 : 4); number++) acquire_map(maps + number * MAP_BYTES);
        const Source firsts[2] = {BY_SIDE(SOURCE(q, 0), SOURCE(k, 1))};
#if PASS == FORWARD
        const Source seconds[2] = {SOURCE(v, 2), SOURCE(v, 2)};
#else
        const Source seconds[2] = {BY_SIDE(SOURCE(dy, 3), SOURCE(v, 2))};
#endif
        const uint tiles = (OWN_ROWS + ROWS - 1) / ROWS, turns = (tiles + pair) >> pair;
        Job job;
        NO_UNROLL for (uint taken = 0;; taken++) {
            const uint number = group_id() + (taken >> pair) * group_count(), turn = number % turns;
            const uint head = number / turns / PARTS, tile = taken & pair ? turn : tiles - 1 - turn;
            if (head >= batches * OWN_HEADS) break;
            if (taken & pair && 2 * turn + 1 == tiles) continue;
            job.batch = head / OWN_HEADS, job.head = head % OWN_HEADS, job.first_own = tile * ROWS, job.part = number / turns % PARTS;

            DECLARE_SIGHT(job.batch)
            Reach reach = reach_of(sight, job.first_own);
#ifdef MASK_TYPE
            const long steps[2] = {BY_SIDE(blocks_row, blocks_step)};
            const long of_job = job.batch * blocks_batch + QUERY_HEAD(job, 0) * blocks_head + tile * CONSUMERS * steps[0];
            reach = reach_under_mask(reach, blocks + blocks_offset + of_job, (OWN_ROWS - job.first_own + MASK_BLOCK - 1) / MASK_BLOCK,
                                     steps[0], steps[1], blocks_head != 0 ? OTHER_HEADS_OF_JOB : 1, blocks_head);
#endif
            job.begin = reach.begin / COLUMNS * COLUMNS;
            job.steps = reach.begin < reach.end ? (reach.end - job.begin + COLUMNS - 1) / COLUMNS : 0;
            // Otherwise the largest score would not give the largest logit.
            const bool is_scale_usual = scale > 0x1p-100f && scale < 0x1p100f;
            job.plain_begin = reach.plain_begin, job.plain_end = is_scale_usual ? reach.plain_end : 0;
            publish(&memory, job, firsts[0], seconds[0]);
            NO_UNROLL for (uint sharer = 0; sharer < OTHER_HEADS_OF_JOB; sharer++) {
#if PASS == KEY_GRADIENTS
                const ulong of_head = (ulong)STATISTICS_AT(job.batch, OTHER_HEAD(job, sharer), 0);
#else
                const ulong of_head = 0;
#endif
                load_others(&memory, job, OTHER_HEAD(job, sharer), firsts[1], seconds[1], of_head);
            }
        }
        const Job last = {NO_MORE_JOBS, 0, 0, 0, 0, 0, 0, 0};
        publish(&memory, last, firsts[0], seconds[0]);
    } else {
        PTX(EXACT_PTX "setmaxnreg.inc.sync.aligned.u32 232;");
        if (warpgroup == CONSUMERS - 1) pass_turn(warpgroup);
        bool is_spoilt = false;
        NO_UNROLL for (Job job = next_job(&memory); job.batch != NO_MORE_JOBS; job = next_job(&memory)) {
            DECLARE_SIGHT(job.batch)
            const uint first_of_warp = job.first_own + warp * 16, first_row = first_of_warp + local_id() % 32 / 4;
            Rows rows;
            rows.scale = scale, rows.plain_begin = job.plain_begin, rows.plain_end = job.plain_end;
            EACH_ROW(r) {
                const uint row = first_row + 8 * r;
                rows.first_seen[r] = first_query_seeing(sight, row) - FIRST_COLUMN;
                rows.end_seen[r] = (PASS == KEY_GRADIENTS ? sight.queries : keys_seen_by(sight, row)) - FIRST_COLUMN;
                rows.tops[r] = MINUS_INFINITY, rows.totals[r] = 0;
#if PASS == QUERY_GRADIENT
                const uint columns = row < sight.queries ? width : 0;
                rows.mean_slopes[r] = sum_of_quad(share_of_dot(ROW_AT(dy, job, row), ROW_AT(y, job, row), columns, local_id() % 4, 4));
#endif
#if DROPS && PASS != KEY_GRADIENTS
                const long draw = DRAW_OF_QUERY(((long)job.batch * OWN_HEADS + job.head) * queries + row);
                rows.draws[r][0] = draw, rows.draws[r][1] = draw >> 32;
#endif
            }
#if DROPS
            // With a dropout of 1, the boost is 0.
            rows.least_kept = min((uint)ceil(dropout * 0x1p24f), 0xffffffu) << 8, rows.boost = boost, rows.first_key = first_row;
#else
            const float boost = 1;
#endif
            Partial sums;
            UNROLL for (int i = 0; i < PART_SIZE / 2; i++) sums.first[i] = 0;
            UNROLL for (int i = 0; i < PART_WIDTH / 2; i++) sums.second[i] = 0;
            NO_UNROLL for (uint sharer = 0; sharer < OTHER_HEADS_OF_JOB && job.steps > 0; sharer++) {
#ifdef MASK_TYPE
                const long steps[2] = {BY_SIDE(mask_row, mask_step)};
                rows.mask_rows = 8 * steps[0], rows.mask_step = steps[1];
                rows.mask = mask + mask_offset + job.batch * mask_batch + QUERY_HEAD(job, sharer) * mask_head +
                            first_row * steps[0] + FIRST_COLUMN * steps[1];
#endif
                sum_head(&sums, &rows, &memory, warpgroup, job);
            }

            const uint real_rows = PASS == KEY_GRADIENTS ? sight.keys : sight.queries;
            const bool is_real[2] = {first_row < real_rows, first_row + 8 < real_rows};
#if PASS == KEY_GRADIENTS
            const float scales[2] = {scale, scale}, boosts[2] = {boost, boost};
            STORE(dk, sums.first, PART_SIZE, size, scales)
            STORE(dv, sums.second, PART_WIDTH, width, boosts)
#else
            float factors[2];
            EACH_ROW(r) {
                const uint row = first_row + 8 * r;
                const float of_quad = sum_of_quad(rows.totals[r]), total = is_real[r] ? of_quad : 0;
                factors[r] = inverse_of(total) * (PASS == FORWARD ? boost : scale);
#if PASS == QUERY_GRADIENT
                // A NaN leaves the gradients of the keys to be mended.
                const float top = fabs(rows.tops[r]) > LARGE_LOGIT ? as_float(0x7fc00000u) : rows.tops[r];
                const float power = total == 0 ? -MINUS_INFINITY : (top + log_f32(total)) * LOG2_E;
                GLOBAL float* of_row = STATISTICS_AT(job.batch, job.head, row);
                if (local_id() % 4 == 0) of_row[0] = power, of_row[1] = rows.mean_slopes[r];
#if DROPS
                if (local_id() % 4 == 0) of_row[2] = as_float(rows.draws[r][0]), of_row[3] = as_float(rows.draws[r][1]);
#endif
#elif LOG_SUMS
                if (local_id() % 4 == 0 && row < queries) {
                    *ROW_AT(log_sums, job, row) = is_real[r] ? rows.tops[r] + log_f32(total) : MINUS_INFINITY;
                }
#endif
            }
#if PASS == FORWARD
            STORE(y, sums.second, PART_WIDTH, width, factors)
#else
            STORE(dq, sums.first, PART_SIZE, size, factors)
#endif
#endif
            fence_for_async_units();
            warp_tile_barrier();
            give_back(memory.own);
            advance(&memory.own);
        }
        uint lanes;
        PTX("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }" : "=r"(lanes) : "r"((uint)is_spoilt));
        if (local_id() % 32 == 0) spoilt[spoilt_offset + group_id() * CONSUMERS * 4 + warp] = lanes;
    }
}
