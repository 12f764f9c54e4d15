// The main loop where tiles pass through registers. At each turn one of two stages is multiplied, the other is filled, and
// a third tile is fetched. A round is two turns, so that every address in local memory is a constant.
#define ROUND_DEPTH (2 * TILE_K)

// To save registers, LLVM would put the loads last, and then wait for them at once.
#if defined(__AMDGCN__) && __has_builtin(__builtin_amdgcn_sched_barrier)
#define KEEP_ORDER() __builtin_amdgcn_sched_barrier(0)
#else
#define KEEP_ORDER()
#endif

FUNCTION void multiply_stage(Sums* sums, Share share, uint stage) {
    UNROLL for (int step = 0; step < STEPS; step++) {
        Fragments fragments;
        KEEP_ORDER();
        read_step(&fragments, share, stage, step);
        if (sizeof fragments <= 128) KEEP_ORDER();  // Larger ones must be read as they are needed.
        multiply_step(share.exchange, sums, &fragments);
    }
#if defined(__AMDGCN__) && WAVE == 32
    // LLVM would put off WMMA until after the next turn's branches, and keep the fragments till then.
    UNROLL for (int i = 0; i < SUM_COUNT / SUMS_WIDTH; i++) __asm__ volatile("" : "+v"(sums[i]));
#endif
    KEEP_ORDER();
}

#define STASH(stage) a_stash(&a_loader, A_IN(share, stage)), b_stash(&b_loader, B_IN(share, stage))
#define FETCH_LAST(depth) a_fetch(&a_loader, a, depth, true, job.end), b_fetch(&b_loader, b, depth, true, job.end)
#define TURN(stage)                                                         \
    group_barrier();                                                        \
    STASH(1 - stage);                                                       \
    KEEP_ORDER();                                                           \
    a_fetch_whole(&a_loader, a, round, stage, round < last_round, job.end); \
    b_fetch_whole(&b_loader, b, round, stage, round < last_round, job.end); \
    multiply_stage(sums, share, stage)

FUNCTION void sum_job(Sums* sums, Operand a, Operand b, Schedule schedule, Assignment assignment, Share share) {
    const Job job = assignment.job;
    a_Loader a_loader;
    b_Loader b_loader;
    a_start(&a_loader, a, job.row, job.batch);
    b_start(&b_loader, b, job.column, job.batch);
    // The last round goes first, with zeros past the end, so that the loop fetches whole tiles only.
    const uint last_round = job.begin + (job.end - 1 - job.begin) / ROUND_DEPTH * ROUND_DEPTH;
    FETCH_LAST(last_round);
    STASH(0);
    FETCH_LAST(last_round + TILE_K);
    uint round = job.begin;
    NO_UNROLL do {
        TURN(0);
        TURN(1);
        round += ROUND_DEPTH;
    } while (round <= last_round);
}
