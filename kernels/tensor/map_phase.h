// One round of reductions, in map.cl.
#if PHASE < PHASES
{
    const bool reads_row = stage == 0 || stage == 2 * PHASE + 1, merges_slices = stage == 2 * PHASE + 2;
    OWN(FIELDS)(DECLARE_TOTAL)
    FOR_EACH_ROW(CLEAR_TOTALS)

#if ONE_STEP
    const INDEX first = lane;
    OWN(FIELDS)(DECLARE_RUN)
    FOR_EACH_ROW(CLEAR_RUNS)
    DO_BATCH
    FOR_EACH_ROW(ADOPT_RUNS)
#else
    // In runs, so that no accumulator takes many terms that are far smaller than itself.
    NO_UNROLL for (INDEX run = begin + lane; reads_row && run < end; run += run_units) {
        OWN(FIELDS)(DECLARE_RUN)
        FOR_EACH_ROW(CLEAR_RUNS)
        NO_UNROLL for (INDEX first = run; first < SMALLER(end, run + run_units); first += BATCH * lanes) { DO_BATCH }
        FOR_EACH_ROW(MERGE_RUNS)
    }
#endif

    const uint parts_end = !is_active ? 0 : merges_slices ? parts : stage > 2 * PHASE + 2 ? 1 : 0;
    NO_UNROLL for (uint part = merges_slices ? lane : 0; part < parts_end; part += lanes) {
        const bool is_total = !merges_slices;
        FOR_EACH_ROW(MERGE_PARTIALS)
    }

    MERGE_ACROSS_LANES
    if (stage != 0 && (reads_row || merges_slices) && is_active && lane == 0) {
        const bool is_total = merges_slices;
        const uint part = slice;
        FOR_EACH_ROW(SAVE_PARTIALS)
    }
    FOR_EACH_ROW(OWN(FINISH))
}
#endif
#undef PHASE
