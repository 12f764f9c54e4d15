// A contraction on Hopper's tensor cores. A group stays on its compute unit and takes one job after another. Its last
// warps produce: they fill a ring with tiles of A and B, running ahead into the next job. The warpgroups before them
// consume: each multiplies and stores 64 rows.
#define DEPTH_BYTES 128
#define WARP_TILE_THREADS 128
#define WARP_TILE_N B_TILE
#define HAS_STMATRIX
#include "tensor_cores/ptx.h"
#include "tensor_cores/jobs.h"
#include "tensor_cores/schedule.h"
#include "hopper/ring.h"
#include "hopper/tensor_map.h"

#define OPTION(name) A_##name
#define NAMED(name) a_##name
#include "hopper/loader.h"
#define OPTION(name) B_##name
#define NAMED(name) b_##name
#include "hopper/loader.h"
#include "tensor_cores/epilogue.h"
#include "hopper/multiply.h"
#if C_MAPPED
#include "hopper/mapped_stores.h"
#endif
#if MENDS
#include "tensor_cores/mending.h"
#endif
#include "tensor_cores/joining.h"

#define CONSUMERS (A_TILE / 64)
#define ANY_MAPPED (A_MAPPED || B_MAPPED)
#define ANY_GATHERED (!A_MAPPED || !B_MAPPED)
#define THREADS (CONSUMERS * WARPGROUP + (ANY_GATHERED ? PRODUCERS * WARPGROUP : 32))
#define ALL_BUFFER_BYTES (CONSUMERS * C_BUFFERS * CHUNK_BYTES)

// The deepest phases come first, so the groups even out their work by taking turns in alternate directions.
FUNCTION uint next_number(uint number) {
#if PHASED
    return (number / group_count() + 1) * 2 * group_count() - 1 - number;
#else
    return number + group_count();
#endif
}

// An operand that stays has the same tiles in every job, and they fill the ring evenly. It is loaded in the first lap
// only: with every group reading a few lines again and again, those lines would set the pace.
//
// Gathering a small tile takes longer than multiplying it, so PRODUCERS warpgroups may take the steps in turns.
FUNCTION void produce(Schedule schedule, Operand a, Operand b, ulong maps, Ring ring, uint stages, bool a_stays, bool b_stays,
                      uint warp) {
    const bool is_first_warp = warp % 4 == 0;
    uint turn = warp / 4;
    if (A_MAPPED && is_first_warp) acquire_map(maps);
    if (B_MAPPED && is_first_warp) acquire_map(maps + MAP_BYTES);
    bool is_first_lap = true;
    NO_UNROLL for (uint number = group_id(); number < schedule.count; number = next_number(number)) {
        const Assignment assignment = assignment_of(schedule, number);
        const Job job = assignment.job;
        bool loads_a = !a_stays || is_first_lap, loads_b = !b_stays || is_first_lap;
        uint mapped_lines = 0;
#if A_MAPPED
        if (loads_a) mapped_lines += a_boxes(a, job.row) * a_box_lines(a);
#else
        a_Loader a_loader;
        a_start(&a_loader, a, job.row, job.batch);
#endif
#if B_MAPPED
        if (loads_b) mapped_lines += b_boxes(b, job.column) * b_box_lines(b);
#else
        b_Loader b_loader;
        b_start(&b_loader, b, job.column, job.batch);
#endif
        Step step = first_step(schedule, assignment);
        NO_UNROLL for (uint left = assignment.steps; left > 0; left--, step = next_step(schedule, step), advance(&ring)) {
            if (turn++ % PRODUCERS != 0) continue;
            uint a_tile = stages + ring.stage * STAGE_BYTES, b_tile = a_tile + TILE_BYTES(A), full = full_barrier(ring);
            await_empty(ring);
            if (ANY_MAPPED && is_first_warp && is_elected()) {
                arrive_expecting(full, mapped_lines * LINE_BYTES);
#if A_MAPPED
                if (loads_a) a_load(maps, a, job.row, job.batch, step.depth, a_tile, full);
#endif
#if B_MAPPED
                if (loads_b) b_load(maps + MAP_BYTES, b, job.column, job.batch, step.depth, b_tile, full);
#endif
            }
#if !A_MAPPED
            if (loads_a) a_load(&a_loader, a, step.depth, step.end, a_tile, 0, 1);
#endif
#if !B_MAPPED
            if (loads_b) b_load(&b_loader, b, step.depth, step.end, b_tile, 0, 1);
#endif
            if (ANY_GATHERED) arrive_after_vectors(full);
        }
        if (ring.stage == 0) is_first_lap = false;
    }
    if (ANY_GATHERED) PTX("cp.async.wait_all;" ::: "memory");
}

FUNCTION void sum_job(REAL sums[SUM_COUNT], uint steps, Ring* ring, uint stages, uint warpgroup) {
    bool speaks_for_warp = local_id() % 32 == 0;
    // A stage is given back one step late, so that the tensor cores always have a multiply to go on with.
    uint step = 0, in_use = 0;
    NO_UNROLL do {
        uint a_tile = stages + ring->stage * STAGE_BYTES;
        await_full(*ring);
        if (ANY_GATHERED) fence_for_async_units();
        start_multiply(sums, a_tile + warpgroup * BLOCK_BYTES, a_tile + TILE_BYTES(A), step == 0);
        AWAIT_MULTIPLIES(1);
        if (step != 0 && speaks_for_warp) arrive(in_use);
        in_use = empty_barrier(*ring);
        advance(ring);
    } while (++step < steps);
    AWAIT_MULTIPLIES(0);
    PIN_SUMS(B_TILE, sums);
    if (speaks_for_warp) arrive(in_use);
}

#if ANY_MAPPED || C_MAPPED
#define MAP_PARAMETERS , GLOBAL uchar* all_maps, long all_maps_offset
#define OWN_MAPS ((ulong)(all_maps + all_maps_offset) + group_id() * 3 * MAP_BYTES)
#else
#define MAP_PARAMETERS
#define OWN_MAPS 0
#endif

KERNEL(THREADS) hopper_contract(CONTRACTION_PARAMETERS, uint batches, uint ring_length, uint a_stays,
                                uint b_stays PHASE_PARAMETERS JOINING_PARAMETERS MAP_PARAMETERS) {
    SHARED uchar memory[PATTERN_BYTES + STAGES * STAGE_BYTES + ALL_BUFFER_BYTES + RING_BARRIER_BYTES + 8 * CONSUMERS * C_BUFFERS];
    uint stages = (local_address(memory) + PATTERN_BYTES - 1) / PATTERN_BYTES * PATTERN_BYTES;
    uint buffers = stages + STAGES * STAGE_BYTES, warp = warp_id(), warpgroup = warp / 4;
    Ring ring = {buffers + ALL_BUFFER_BYTES, ring_length, 0, 0};
    const Operand a_operand = OPERAND(a, A, m), b_operand = OPERAND(b, B, n);
    Output output = OUTPUT_THROUGH(buffers + warpgroup * C_BUFFERS * CHUNK_BYTES);

    ulong maps = OWN_MAPS;
    uint draft = stages + warp * MAP_BYTES;
#if A_MAPPED
    if (warp == 0) a_write_map(maps, draft, a_operand, k, batches);
#endif
#if B_MAPPED
    if (warp == 1) b_write_map(maps + MAP_BYTES, draft, b_operand, k, batches);
#endif
#if C_MAPPED
    const MappedOutput mapped = {maps + 2 * MAP_BYTES, ring.barriers + RING_BARRIER_BYTES + 8 * warpgroup * C_BUFFERS};
    if (C_READ && warpgroup < CONSUMERS && local_id() % WARPGROUP == 32) set_up_mapped_output(mapped);
    Matrices matrices = {(ulong)output.data, m, n, batches, output.view.columns.modes[0].stride, (ulong)c_batch_stride};
    if (warp == 2) write_map(mapped.map, draft, matrices, C_CHUNK);
#endif
    if (local_id() == 3 * 32) set_up_ring(ring, ANY_MAPPED + ANY_GATHERED * WARPGROUP, CONSUMERS * 4);
    fence_for_async_units();
    group_barrier();

    const Jobs jobs = JOBS;
    const Schedule schedule = SCHEDULE(jobs);
    if (warpgroup >= CONSUMERS) {
        produce(schedule, a_operand, b_operand, maps, ring, stages, a_stays, b_stays, warp - 4 * CONSUMERS);
    } else {
        REAL sums[SUM_COUNT];
        UNROLL for (int i = 0; i < SUM_COUNT; i++) sums[i] = 0;
#if C_MAPPED
        Ahead ahead = begin_mapped_output(&output, mapped, jobs, schedule.count);
#endif
        NO_UNROLL for (uint number = group_id(); number < schedule.count; number = next_number(number)) {
            const Assignment assignment = assignment_of(schedule, number);
            Job job = assignment.job;
            output.m = assignment.end_row;
            job.row += warpgroup * 64;
            const Fusion fusion = FUSION(job.batch);
#if C_MAPPED
            RowBiases biases;
            read_row_biases(&biases, &output, &fusion, job.row);
            prefetch_old_values(mapped, job);
#endif
            sum_job(sums, assignment.steps, &ring, stages, warpgroup);
#if MENDS
            mend(sums, a_operand, b_operand, job);
#endif
#ifdef JOINED_WORDS
            if (!JOIN_SLICES(sums, &job, number, CONSUMERS)) continue;
#endif
#if C_MAPPED
            store_mapped(&output, mapped, &fusion, &biases, sums, job, &ahead);
#else
            store_sums(&output, &fusion, sums, job);
#endif
        }
        if (C_MAPPED) AWAIT_STORED_BOXES(0);
    }
}
