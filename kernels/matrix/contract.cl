// A contraction on any maker's matrix units. A group does one job. Its waves all load, some tiles ahead, and each
// multiplies and stores its own part of the tile. One header of instructions/ comes before this file (see multiply.h).
#define WARP_TILE_THREADS WAVE
#define WAVES (THREADS / WAVE)
#define WARP_TILE_M SMALLER(MOST_WARP_TILE_M, A_TILE * B_TILE / WAVES / ATOM_N)
#define WARP_TILE_N (A_TILE * B_TILE / WAVES / WARP_TILE_M)
#define WARPS_M (A_TILE / WARP_TILE_M)
#define LOADING_THREADS THREADS
#define C_MAPPED 0
#include "common/grid.h"
#include "tensor_cores/jobs.h"
#include "tensor_cores/schedule.h"

#define OPTION(name) A_##name
#define NAMED(name) a_##name
#include "matrix/loader.h"
#define OPTION(name) B_##name
#define NAMED(name) b_##name
#include "matrix/loader.h"
#include "tensor_cores/epilogue.h"
#include "matrix/multiply.h"
#if ASYNC
#include "matrix/copying_loop.h"
#else
#include "matrix/stashing_loop.h"
#endif
#if MENDS
#include "tensor_cores/mending.h"
#endif
#include "tensor_cores/joining.h"

// A matrix with a list of batches becomes just this job's batch.
#define FOLLOW_LIST(p, P, batch) if (P##_LISTED) p += BATCH_START(p, P, batch), p##_batch_stride = 0

WAVE_ATTRIBUTE KERNEL(THREADS) mma_contract(CONTRACTION_PARAMETERS, uint batches PHASE_PARAMETERS JOINING_PARAMETERS GRID_PARAMETERS) {
    SHARED __attribute__((aligned(LINE_BYTES))) uchar memory[LARGER(STAGES * STAGE_BYTES, WAVES * C_BUFFERS * CHUNK_BYTES)];
    DECLARE_EXCHANGE;
    Address stages = local_address(memory);
    uint warp = warp_id(), first_row = warp % WARPS_M * WARP_TILE_M, first_column = warp / WARPS_M * WARP_TILE_N;
    const Share share = {exchange, stages, first_row, first_column};
    const Jobs jobs = JOBS;
    const Schedule schedule = SCHEDULE(jobs);
    const Assignment assignment = assignment_of(schedule, GROUP);
    Job job = assignment.job;
    FOLLOW_LIST(a, A, job.batch);
    FOLLOW_LIST(b, B, job.batch);
    const Operand a_operand = OPERAND(a, A, m), b_operand = OPERAND(b, B, n);

    Sums sums[SUM_COUNT / SUMS_WIDTH];
    UNROLL for (int i = 0; i < SUM_COUNT; i++) SUM_AT(sums, i) = 0;
    sum_job(sums, a_operand, b_operand, schedule, assignment, share);
    job.row += first_row;
    job.column += first_column;
#if MENDS
    mend(sums, a_operand, b_operand, job);
#endif

    if (C_BUFFERS > 0) group_barrier();  // The buffers take the place of the stages.
#ifdef JOINED_WORDS
    if (!JOIN_SLICES(sums, &job, GROUP, WAVES)) return;
#endif
    FOLLOW_LIST(c, C, job.c_batch);
    Output output = OUTPUT_THROUGH(stages + warp * C_BUFFERS * CHUNK_BYTES);
    output.m = assignment.end_row, output.exchange = exchange;
    const Fusion fusion = FUSION(job.batch);
    store_sums(&output, &fusion, sums, job);
}
