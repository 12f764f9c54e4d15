// How a contraction is cut into shares, and which group computes each. A group has a run of consecutive shares, and when that is
// done it takes what is left of the next groups' runs. So a core that starts late or runs slowly holds nobody up. A share's
// result does not depend on who computes it.

typedef struct {
    uint m, n, k, blocks_m, blocks_n, slices, slice_depth;
} Division;

typedef struct {
    uint batch, result;  // With slices, a batch has a result for each.
    uint band;           // The shares of one band have the same block of A.
    Range rows, columns, depths;
} Share;

FUNCTION Share share_of(Division all, uint number) {
    const uint band = number / all.blocks_n, result = band / all.blocks_m;
    const Range depths = {0, all.k};
    Share share = {result / all.slices, result, band, part_of(all.m, LANES, band % all.blocks_m, all.blocks_m),
                   part_of(all.n, TILE_COLUMNS, number % all.blocks_n, all.blocks_n),
                   stretch_of(depths, result % all.slices * all.slice_depth, all.slice_depth)};
    return share;
}

// Of the handle's counters, the first counts the groups that have ended. Then each run has one, `spacing` past the one before.
typedef struct {
    volatile GLOBAL uint* counters;
    uint spacing, shares, emptied;
} Claims;

#define MOST_RUNS_TRIED 16

// Returns false if there is no share left to take.
FUNCTION bool claim(Claims* claims, uint* number) {
    NO_UNROLL for (; claims->emptied < SMALLER(group_count(), MOST_RUNS_TRIED); claims->emptied++) {
        const uint owner = (group_id() + claims->emptied) % group_count();
        const Range run = part_of(claims->shares, 1, owner, group_count());
        const uint taken = atomic_inc(claims->counters + (owner + 1) * claims->spacing);
        *number = run.first + taken;
        if (taken < run.count) return true;
    }
    return false;
}

// The last group to end leaves the counters 0.
FUNCTION void end_claims(const Claims* claims) {
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    if (atomic_inc(claims->counters) + 1 < group_count()) return;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    NO_UNROLL for (uint i = 0; i <= group_count(); i++) atomic_xchg(claims->counters + i * claims->spacing, 0);
}
