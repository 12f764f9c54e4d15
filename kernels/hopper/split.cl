// A contraction of f32 on Hopper's tensor cores. Each factor is the sum of three bf16 parts, and the six largest products of
// parts stand for their product. Two warpgroups produce, one for each operand. Two consume, and each has 64 rows.
#define DEPTH_BYTES 128
#define WARP_TILE_THREADS 128
#define WARP_TILE_N B_TILE
#define FACTOR bf16
#include "tensor_cores/ptx.h"
#include "tensor_cores/jobs.h"
#include "tensor_cores/epilogue.h"
#include "hopper/ring.h"
#include "hopper/wgmma.h"

// A stage is 32 deep, so two share the lines of their tiles. A's three parts come first.
#define PAIR_BYTES (3 * STAGE_BYTES)
#define HALF_OF_TILE(stage, along_depth) ((stage) % 2 * ((along_depth) ? LINE_BYTES / 2 : TILE_K * LINE_BYTES))

// A stage of one of the group's jobs. Past the last job, `end` is 0.
typedef struct {
    uint next_job, depth, end;
} Cursor;

// Moves on by a stage, and says whether that is the first of a job.
FUNCTION bool starts_job(Cursor* cursor, Job* job, Jobs jobs, uint count) {
    cursor->depth += TILE_K;
    if (cursor->depth < cursor->end) return false;
    *job = job_numbered(jobs, cursor->next_job);
    cursor->depth = job->begin, cursor->end = cursor->next_job < count ? job->end : 0;
    cursor->next_job = min(cursor->next_job + group_count(), count);
    return true;
}

#define A_FIRST_ROW row
#define B_FIRST_ROW column
#include "hopper/scalar_loads.h"
#include "hopper/split_parts.h"
#define OPTION(name) A_##name
#define NAMED(name) a_##name
#define PART_BYTES TILE_BYTES(A)
#include "hopper/split_producer.h"
#define OPTION(name) B_##name
#define NAMED(name) b_##name
#define PART_BYTES TILE_BYTES(B)
#include "hopper/split_producer.h"
#include "hopper/split_mending.h"

FUNCTION void multiply_parts(float sums[SUM_COUNT], uint a_parts, int a_part, uint b_parts, int b_part, bool replace) {
    UNROLL for (int step = 0; step < 2; step++) {
        MULTIPLY_TILES(B_TILE, sums, descriptor(a_parts + a_part * TILE_BYTES(A), BLOCK_BYTES, A_ALONG_DEPTH, step), A_ALONG_DEPTH,
                       descriptor(b_parts + b_part * TILE_BYTES(B), BLOCK_BYTES, B_ALONG_DEPTH, step), B_ALONG_DEPTH,
                       step > 0 || !replace)
    }
}

// Tensor cores truncate their sums. So they add the small products first, and each stage ends in ordinary additions.
FUNCTION void sum_job(float totals[SUM_COUNT], float sums[SUM_COUNT], Job job, Ring* ring, uint stages, uint warpgroup) {
    UNROLL for (int i = 0; i < SUM_COUNT; i++) totals[i] = 0;
    NO_UNROLL for (uint depth = job.begin; depth < job.end; depth += TILE_K, advance(ring)) {
        const uint pair = stages + ring->stage / 2 * PAIR_BYTES;
        const uint a = pair + warpgroup * BLOCK_BYTES + HALF_OF_TILE(ring->stage, A_ALONG_DEPTH);
        const uint b = pair + 3 * TILE_BYTES(A) + HALF_OF_TILE(ring->stage, B_ALONG_DEPTH);
        await_full(*ring);
        fence_for_async_units();
        PIN_SUMS(B_TILE, sums);
        open_multiplies();
        multiply_parts(sums, a, 0, b, 2, true);
        multiply_parts(sums, a, 2, b, 0, false);
        multiply_parts(sums, a, 1, b, 1, false);
        multiply_parts(sums, a, 0, b, 1, false);
        multiply_parts(sums, a, 1, b, 0, false);
        multiply_parts(sums, a, 0, b, 0, false);
        close_multiplies();
        AWAIT_MULTIPLIES(0);
        PIN_SUMS(B_TILE, sums);
        if (local_id() % 32 == 0) arrive(empty_barrier(*ring));
        UNROLL for (int i = 0; i < SUM_COUNT; i++) totals[i] += sums[i];
    }
}

KERNEL(4 * WARPGROUP) split_contract(CONTRACTION_PARAMETERS, uint batches) {
    SHARED uchar memory[PATTERN_BYTES + STAGES / 2 * PAIR_BYTES + 2 * MENDING_BYTES + RING_BARRIER_BYTES];
    const uint stages = (local_address(memory) + PATTERN_BYTES - 1) / PATTERN_BYTES * PATTERN_BYTES;
    const uint for_mending = stages + STAGES / 2 * PAIR_BYTES, warp = warp_id(), warpgroup = warp / 4;
    Ring ring = {for_mending + 2 * MENDING_BYTES, STAGES, 0, 0};
    if (local_id() == 0) set_up_ring(ring, 8, 8);
    group_barrier();

    const Operand a_operand = OPERAND(a, A, m), b_operand = OPERAND(b, B, n);
    const Jobs jobs = JOBS;
    const uint count = jobs.tiles_m * jobs.tiles_n * batches * slices;
    if (warpgroup >= 2) {
        PTX(EXACT_PTX "setmaxnreg.dec.sync.aligned.u32 88;");
        if (warpgroup == 2) {
            a_produce(jobs, count, a_operand, ring, stages, warp % 4);
        } else {
            b_produce(jobs, count, b_operand, ring, stages + 3 * TILE_BYTES(A), warp % 4);
        }
        return;
    }
    PTX(EXACT_PTX "setmaxnreg.inc.sync.aligned.u32 168;");
    NO_UNROLL for (uint number = group_id(); number < count; number += group_count()) {
        float totals[SUM_COUNT], sums[SUM_COUNT];
        UNROLL for (int i = 0; i < SUM_COUNT; i++) sums[i] = 0;
        Job job = job_numbered(jobs, number);
        job.row += warpgroup * 64;
        sum_job(totals, sums, job, &ring, stages, warpgroup);
        if (any_is_spoilt(totals)) mend(totals, a_operand, b_operand, job, for_mending + warpgroup * MENDING_BYTES);
        Output output = OUTPUT_THROUGH(0);
        const Fusion fusion = FUSION(job.batch);
        store_sums(&output, &fusion, totals, job);
    }
}
