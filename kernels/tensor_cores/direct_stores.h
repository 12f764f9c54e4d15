// store_sums straight from registers, in runs of C_VECTOR (1 or 4) sums that are neighbouring rows.

FUNCTION REAL result_of(const Output* c, const Fusion* fusion, Job job, int i, REAL sum, STORED(OUTPUT) old) {
    REAL value = C_READ ? multiply_add(c->beta, WIDEN(OUTPUT, old), c->alpha * sum) : c->alpha * sum;
    uint row = min(job.row + row_of_sum(i), c->m - 1), column = min(job.column + column_of_sum(i), c->n - 1);
    // With one index for both, the compiler sees how few loads of the bias it takes.
    return fused(fusion, BIAS_BY_ROW ? row : column, BIAS_BY_ROW ? row : column, value);
}

FUNCTION void read_run(STORED(OUTPUT)* run, GLOBAL const STORED(OUTPUT)* from, bool is_wanted) {
#if C_VECTOR == 1
    run[0] = is_wanted ? *from : 0;
#else
    STORED4(OUTPUT) vector = {0, 0, 0, 0};
    if (is_wanted) vector = *(GLOBAL const STORED4(OUTPUT)*)from;
    SPREAD4(run, vector);
#endif
}

FUNCTION void write_run(GLOBAL STORED(OUTPUT)* to, const REAL* run) {
#if C_VECTOR == 1
    *to = NARROW(OUTPUT, run[0]);
#else
    STORED4(OUTPUT) vector = {NARROW(OUTPUT, run[0]), NARROW(OUTPUT, run[1]), NARROW(OUTPUT, run[2]), NARROW(OUTPUT, run[3])};
    *(GLOBAL STORED4(OUTPUT)*)to = vector;
#endif
}

// Their reads go before their writes, so that they wait for memory together.
FUNCTION void store_eight(const Output* c, GLOBAL STORED(OUTPUT)* data, const Fusion* fusion, const Sums* sums,
                          int first, Job job) {
    GLOBAL STORED(OUTPUT)* to[8];
    REAL results[8];
    bool is_real[8];
    UNROLL for (int i = 0; i < 8; i += C_VECTOR) {
        uint row = job.row + row_of_sum(first + i), column = job.column + column_of_sum(first + i);
        Place row_place = locate_row(c->view, row), column_place = locate(c->view.columns, column);
        to[i] = data + offset_of(row_place, column_place);
        is_real[i] = row < c->m && column < c->n && is_inside(c->view.window, row_place, column_place);
        STORED(OUTPUT) old[C_VECTOR];
        read_run(old, to[i], C_READ && is_real[i]);
        UNROLL for (int v = 0; v < C_VECTOR; v++) {
            results[i + v] = result_of(c, fusion, job, first + i + v, SUM_AT(sums, first + i + v), old[v]);
        }
    }
    UNROLL for (int i = 0; i < 8; i += C_VECTOR) {
        if (is_real[i]) write_run(to[i], results + i);
    }
}

FUNCTION void store_sums(Output* c, const Fusion* fusion, const Sums* sums, Job job) {
    GLOBAL STORED(OUTPUT)* data = c->data + job.c_batch * c->batch_stride;
#define STORE_EIGHT(number) store_eight(c, data, fusion, sums, 8 * number, job)
    REPEAT(SUM_COUNT / 8, STORE_EIGHT);
}
