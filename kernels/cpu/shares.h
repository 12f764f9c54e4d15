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
    uint spacing, shares;
    uint worth_packing;  // The shares that must be left in a run to repay packing another block of A.
    uint home, runs_passed;
    bool has_joined;  // The present run.
} Claims;

#define MOST_RUNS_TRIED 16

// The run to begin with. Drivers give a group to any core, but AMX is so fast that it pays to meet the same data in the same cache
// at every call. Every CPU with AMX has this instruction, and the system puts the core's number in its low bits.
OUT_OF_LINE uint home_run(uint group) {
#if HAS_TILES && !EMULATED
    ulong core;
    __asm__ volatile("rdpid %0" : "=r"(core));
    return core & 0xfff;
#else
    return group;
#endif
}

FUNCTION bool is_worth_joining(const Claims* claims, Range run, uint taken, uint blocks_n, uint packed_band) {
    if (taken >= run.count) return false;
    return taken == 0 || (run.first + taken) / blocks_n == packed_band || run.count - taken >= claims->worth_packing;
}

// Returns false if there is no share left to take. Every run gets done, since a group stays with any that it joins, and last of all
// joins the one of its own number if nobody has.
FUNCTION bool claim(Claims* claims, uint blocks_n, uint packed_band, uint* number) {
    const uint tried = SMALLER(group_count(), MOST_RUNS_TRIED);
    NO_UNROLL for (; claims->runs_passed <= tried; claims->runs_passed++, claims->has_joined = false) {
        const uint owner = claims->runs_passed == tried ? group_id() : (claims->home + claims->runs_passed) % group_count();
        const Range run = part_of(claims->shares, 1, owner, group_count());
        volatile GLOBAL uint* counter = claims->counters + (owner + 1) * claims->spacing;
        if (!claims->has_joined && !is_worth_joining(claims, run, atomic_add(counter, 0), blocks_n, packed_band)) continue;
        claims->has_joined = true;
        const uint taken = atomic_inc(counter);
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
