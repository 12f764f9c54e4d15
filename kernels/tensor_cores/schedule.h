// The numbered jobs of a launch, and the steps of depth in each.
//
// With the option PHASED, the rows are the phases of a strided data gradient, one after another, and the depth is the taps of
// its padded filter. A job keeps to one phase, and to the taps that are real for it.
#if PHASED
#define PHASE_PARAMETERS , uint phase_rows, uint tap_depth, uint taps, ulong real_taps
#define SCHEDULE(all) phased_schedule(all, batches, m, phase_rows, tap_depth, taps, real_taps)
#else
#define PHASE_PARAMETERS
#define SCHEDULE(all) {all, all.tiles_m * all.tiles_n * batches * slices, m}
#endif

typedef struct {
    Jobs jobs;  // Of one phase.
    uint count, phase_rows;
#if PHASED
    uint in_phase, tap_depth, taps;
    ulong real_taps;  // A bit for each tap of each phase.
#endif
} Schedule;

typedef struct {
    Job job;
    uint end_row, steps;
    uint taps;  // A bit for each.
} Assignment;

typedef struct {
    uint depth, end;  // What lies past the end reads as zero.
    uint later_taps;
} Step;

#if PHASED

FUNCTION Schedule phased_schedule(Jobs jobs, uint batches, uint m, uint phase_rows, uint tap_depth, uint taps, ulong real_taps) {
    jobs.tiles_m = (phase_rows + A_TILE - 1) / A_TILE;
    const uint in_phase = jobs.tiles_m * jobs.tiles_n * batches;
    const Schedule schedule = {jobs, m / phase_rows * in_phase, phase_rows, in_phase, tap_depth, taps, real_taps};
    return schedule;
}

// A phase with no taps takes one step of zeros.
FUNCTION Assignment assignment_of(Schedule all, uint number) {
    const uint phase = number / all.in_phase, taps = (uint)(all.real_taps >> phase * all.taps) & ~0u >> (32 - all.taps);
    Assignment assignment = {job_numbered(all.jobs, number % all.in_phase), (phase + 1) * all.phase_rows,
                             max(popcount(taps) * ((all.tap_depth + TILE_K - 1) / TILE_K), 1u), taps};
    assignment.job.row += phase * all.phase_rows;
    return assignment;
}

FUNCTION Step start_of_taps(Schedule all, uint taps) {
    const uint depth = popcount(~taps & (taps - 1)) * all.tap_depth;
    const Step step = {taps == 0 ? 0 : depth, taps == 0 ? 0 : depth + all.tap_depth, taps & (taps - 1)};
    return step;
}

FUNCTION Step first_step(Schedule all, Assignment assignment) { return start_of_taps(all, assignment.taps); }

#else

FUNCTION Assignment assignment_of(Schedule all, uint number) {
    const Job job = job_numbered(all.jobs, number);
    const Assignment assignment = {job, all.phase_rows, (job.end - job.begin + TILE_K - 1) / TILE_K, 0};
    return assignment;
}

FUNCTION Step first_step(Schedule all, Assignment assignment) {
    const Step step = {assignment.job.begin, assignment.job.end, 0};
    return step;
}

#endif

FUNCTION Step next_step(Schedule all, Step step) {
    step.depth += TILE_K;
#if PHASED
    if (step.depth >= step.end) return start_of_taps(all, step.later_taps);
#endif
    return step;
}
