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

#define OPTION(name) A_##name
#define NAMED(name) a_##name
#include "matrix/loader.h"
#define OPTION(name) B_##name
#define NAMED(name) b_##name
#include "matrix/loader.h"
#include "tensor_cores/epilogue.h"
#include "matrix/multiply.h"

// A matrix with a list of batches becomes just this job's batch.
#define FOLLOW_LIST(p, P, batch) if (P##_LISTED) p += BATCH_START(p, P, batch), p##_batch_stride = 0

#define A_IN(stage) (stages + (stage) * STAGE_BYTES)
#define B_IN(stage) (stages + (stage) * STAGE_BYTES + TILE_BYTES(A))
#define READ_STEP(fragments, stage, step) read_step(exchange, fragments, A_IN(stage), B_IN(stage), first_row, first_column, step)

#define STEPS (DEPTH_BYTES / ATOM_BYTES)
// A deep stage is copied a part at each step, since all its copies at once would hold up the reads of local memory.
#define COPY_PARTS (STEPS > 2 ? STEPS : 1)
// Past the job's end it copies zeros, so that the loop has no branch, and waiting can count the batches.
#define COPY_PART(stage, depth, part)                                             \
    a_load(&a_loader, a_operand, depth, job.end, A_IN(stage), part, COPY_PARTS); \
    b_load(&b_loader, b_operand, depth, job.end, B_IN(stage), part, COPY_PARTS); \
    if (part == COPY_PARTS - 1) CLOSE_BATCH_OF_COPIES()
#define FETCH_STAGE(depth, is_last) a_fetch(&a_loader, a_operand, depth, is_last, k), b_fetch(&b_loader, b_operand, depth, is_last, k)

WAVE_ATTRIBUTE KERNEL(THREADS) mma_contract(CONTRACTION_PARAMETERS GRID_PARAMETERS) {
    SHARED __attribute__((aligned(LINE_BYTES))) uchar memory[LARGER(STAGES * STAGE_BYTES, WAVES * C_BUFFERS * CHUNK_BYTES)];
    DECLARE_EXCHANGE;
    Address stages = local_address(memory);
    uint warp = warp_id(), first_row = warp % WARPS_M * WARP_TILE_M, first_column = warp / WARPS_M * WARP_TILE_N;
    const Jobs jobs = JOBS;
    Job job = job_numbered(jobs, GROUP);
    FOLLOW_LIST(a, A, job.batch);
    FOLLOW_LIST(b, B, job.batch);
    FOLLOW_LIST(c, C, job.c_batch);
    const Operand a_operand = OPERAND(a, A, m), b_operand = OPERAND(b, B, n);

    a_Loader a_loader;
    b_Loader b_loader;
    a_start(&a_loader, a_operand, job.row, job.batch);
    b_start(&b_loader, b_operand, job.column, job.batch);
    Sums sums[SUM_COUNT / SUMS_WIDTH];
    UNROLL for (int i = 0; i < SUM_COUNT; i++) SUM_AT(sums, i) = 0;

#if ASYNC
    // A stage is an even number of steps, and each is read while the one before it is multiplied.
    Fragments even, odd;
    NO_UNROLL for (int stage = 0; stage < STAGES - 1; stage++) {
        UNROLL for (int part = 0; part < COPY_PARTS; part++) {
            COPY_PART(stage, job.begin + stage * TILE_K, part);
        }
    }
    COPY_PART(STAGES - 1, job.begin + (STAGES - 1) * TILE_K, 0);
    AWAIT_COPIES(STAGES - 1 - (COPY_PARTS > 1));
    group_barrier();
    READ_STEP(&even, 0, 0);
    NO_UNROLL for (uint depth = job.begin, stage = 0, spent = STAGES - 1; depth < job.end; depth += TILE_K) {
        const uint filling = spent;
        spent = stage;
        stage = stage + 1 == STAGES ? 0 : stage + 1;
        UNROLL for (int step = 1; step < STEPS; step++) {
            READ_STEP(step % 2 ? &odd : &even, spent, step);
            if (step < COPY_PARTS) {
                COPY_PART(filling, depth + (STAGES - 1) * TILE_K, step);
            }
            multiply_step(exchange, sums, step % 2 ? &even : &odd);
        }
        AWAIT_COPIES(STAGES - 2);
        group_barrier();
        READ_STEP(&even, stage, 0);
        COPY_PART(spent, depth + STAGES * TILE_K, 0);
        multiply_step(exchange, sums, &odd);
    }
    AWAIT_COPIES(0);
#else
    // Registers hold one tile, so there are two stages. The job's last tile goes first, so that the loop sees whole ones only.
    FETCH_STAGE((job.end - 1) / TILE_K * TILE_K, true);
    NO_UNROLL for (uint depth = job.begin, stage = 0; depth < job.end; depth += TILE_K, stage ^= 1) {
        a_stash(&a_loader, A_IN(stage)), b_stash(&b_loader, B_IN(stage));
        group_barrier();
        if (depth + TILE_K < job.end) FETCH_STAGE(depth, false);
        UNROLL for (int step = 0; step < STEPS; step++) {
            Fragments fragments;
            READ_STEP(&fragments, stage, step);
            multiply_step(exchange, sums, &fragments);
        }
    }
#endif

#ifdef __AMDGCN__
    // Seeing each sum used by itself, LLVM may part the vectors already in the loop.
    UNROLL for (int i = 0; i < SUM_COUNT / SUMS_WIDTH; i++) __asm__("" : "+v"(sums[i]));
#endif
    if (C_BUFFERS > 0) group_barrier();  // The buffers take the place of the stages.
    Output output = OUTPUT_THROUGH(stages + warp * C_BUFFERS * CHUNK_BYTES);
    output.exchange = exchange;
    const Fusion fusion = FUSION(job.batch);
    job.row += first_row;
    job.column += first_column;
    store_sums(&output, &fusion, sums, job);
}
