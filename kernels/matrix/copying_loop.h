// The main loop where cp.async fills the stages. A stage is an even number of steps, and each is read while the one before
// it is multiplied.

// A deep stage is copied in parts, one at a step, since all its copies at once would hold up the reads of local memory.
// The numbers are those that were quickest on an H200.
#define COPY_PARTS (STEPS <= 2 ? 1 : A_ALONG_DEPTH ? STEPS : 2)
// Past the job's end it copies zeros, so that the loop has no branch, and waiting can count the batches.
#define COPY_PART(stage, part)                                                          \
    a_load(&a_loader, a, copied.depth, copied.end, A_IN(share, stage), part, COPY_PARTS); \
    b_load(&b_loader, b, copied.depth, copied.end, B_IN(share, stage), part, COPY_PARTS); \
    if (part == COPY_PARTS - 1) {                                                       \
        CLOSE_BATCH_OF_COPIES();                                                        \
        copied = next_step(schedule, copied);                                           \
    }

FUNCTION void sum_job(Sums* sums, Operand a, Operand b, Schedule schedule, Assignment assignment, Share share) {
    const Job job = assignment.job;
    a_Loader a_loader;
    b_Loader b_loader;
    a_start(&a_loader, a, job.row, job.batch);
    b_start(&b_loader, b, job.column, job.batch);
    Step copied = first_step(schedule, assignment);
    NO_UNROLL for (int stage = 0; stage < STAGES - 1; stage++) {
        UNROLL for (int part = 0; part < COPY_PARTS; part++) {
            COPY_PART(stage, part);
        }
    }
    COPY_PART(STAGES - 1, 0);
    AWAIT_COPIES(STAGES - 1 - (COPY_PARTS > 1));
    group_barrier();
    Fragments even, odd;
    read_step(&even, share, 0, 0);
    NO_UNROLL for (uint left = assignment.steps, stage = 0, spent = STAGES - 1; left > 0; left--) {
        const uint filling = spent;
        spent = stage;
        stage = stage + 1 == STAGES ? 0 : stage + 1;
        UNROLL for (int step = 1; step < STEPS; step++) {
            read_step(step % 2 ? &odd : &even, share, spent, step);
            if (step < COPY_PARTS) {
                COPY_PART(filling, step);
            }
            multiply_step(share.exchange, sums, step % 2 ? &even : &odd);
        }
        AWAIT_COPIES(STAGES - 2);
        group_barrier();
        read_step(&even, share, stage, 0);
        COPY_PART(spent, 0);
        multiply_step(share.exchange, sums, &odd);
    }
    AWAIT_COPIES(0);
}
