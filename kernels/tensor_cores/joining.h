// Split-K within one launch. Each warp tile leaves its sums in the workspace, and counts itself. The last of its slices to
// do so adds them all up, in the order of their numbers. So none waits, and the result does not depend on who is last.
// The option JOINED_WORDS asks for that, and is the registers that other slices' sums may take.
#ifndef JOINED_WORDS
#define JOINING_PARAMETERS
#else
#include "common/arrival.h"

#define JOINING_PARAMETERS , GLOBAL REAL* parts, long parts_offset, GLOBAL uint* counters, long counters_offset
#define JOIN_SLICES(sums, job, number, warp_tiles) \
    join_slices(sums, parts + parts_offset, counters + counters_offset, jobs, job, number, warp_tiles)
#define SLICE_WORDS (SUM_COUNT * WARP_TILE_THREADS)
#define SLICES_AT_ONCE LARGER(1, JOINED_WORDS / SUM_COUNT)

// Says whether the sums and the job are now those of the whole depth.
FUNCTION bool join_slices(REAL sums[SUM_COUNT], GLOBAL REAL* parts, GLOBAL uint* counters, Jobs jobs, Job* job, uint number,
                          uint warp_tiles) {
    const uint tiles = jobs.tiles_m * jobs.tiles_n, slices = jobs.slices, slice = job->c_batch % slices;
    const uint place = (job->batch * tiles + number % tiles) * warp_tiles + warp_id() / (WARP_TILE_THREADS / WAVE);
    job->c_batch = job->batch;
    parts += (ulong)place * slices * SLICE_WORDS + local_id() % WARP_TILE_THREADS * 4;
    UNROLL for (int i = 0; i < SUM_COUNT; i += 4) {
        const REAL4 run = {sums[i], sums[i + 1], sums[i + 2], sums[i + 3]};
        *(GLOBAL REAL4*)(parts + slice * SLICE_WORDS + i * WARP_TILE_THREADS) = run;
    }
    warp_tile_barrier();
    if (!any_in_warp_tile(local_id() % WARP_TILE_THREADS == 0 && arrives_last(counters + place, slices))) return false;
    UNROLL for (int i = 0; i < SUM_COUNT; i++) sums[i] = 0;
    // The loads of several short slices wait for memory together.
    NO_UNROLL for (uint first = 0; first < slices; first += SLICES_AT_ONCE, parts += SLICES_AT_ONCE * SLICE_WORDS) {
        REAL runs[SLICES_AT_ONCE * SUM_COUNT];
        UNROLL for (int i = 0; i < SLICES_AT_ONCE * SUM_COUNT; i += 4) {
            UNROLL for (int e = 0; e < 4; e++) runs[i + e] = 0;
            PTX("{ .reg .pred p; setp.ne.u32 p, %5, 0; @p ld.global.cg.v4.b32 {%0, %1, %2, %3}, [%4]; }"
                : SUM_OPERAND(runs[i]), SUM_OPERAND(runs[i + 1]), SUM_OPERAND(runs[i + 2]), SUM_OPERAND(runs[i + 3])
                : "l"((ulong)(parts + i * WARP_TILE_THREADS)), "r"((uint)(first + i / SUM_COUNT < slices)) : "memory");
        }
        UNROLL for (int i = 0; i < SLICES_AT_ONCE * SUM_COUNT; i++) sums[i % SUM_COUNT] += runs[i];
    }
    return true;
}
#endif
