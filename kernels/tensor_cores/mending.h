// In a data gradient, padding is no term of a sum. The tensor cores multiply it as zeros, and so make NaN of an infinity that
// meets it. A work-item sums each of its NaNs again, from the real terms.

FUNCTION float sum_of_real_terms(Operand a, Operand b, Job job, uint row, uint column) {
    if (row >= a.rows || column >= b.rows) return 0;
    const Place a_row = locate_row(a.view, row), b_row = locate_row(b.view, column);
    float sum = 0;
    NO_UNROLL for (uint depth = job.begin; depth < job.end && sum == sum; depth++) {
        const Place a_column = locate(a.view.columns, depth), b_column = locate(b.view.columns, depth);
        if (!is_inside(a.view.window, a_row, a_column) || !is_inside(b.view.window, b_row, b_column)) continue;
        sum = fma(WIDEN(INPUT, a.data[job.batch * a.batch_stride + offset_of(a_row, a_column)]),
                  WIDEN(INPUT, b.data[job.batch * b.batch_stride + offset_of(b_row, b_column)]), sum);
    }
    return sum;
}

// If it saw the comparison, OpenCL's compiler would make an index of it, and keep all the sums in memory.
FUNCTION void assign_if_equal(float* to, float value, int one, int other) {
#if EMULATED
    if (one == other) *to = value;
#else
    PTX("{ .reg .pred p; setp.eq.s32 p, %2, %3; selp.f32 %0, %1, %0, p; }" : "+f"(*to) : "f"(value), "r"(one), "r"(other));
#endif
}

FUNCTION void mend(float sums[SUM_COUNT], Operand a, Operand b, Job job) {
    float totals[4] = {0, 0, 0, 0};
    UNROLL for (int i = 0; i < SUM_COUNT; i++) totals[i % 4] += sums[i];
    const float total = (totals[0] + totals[1]) + (totals[2] + totals[3]);
    if (total != total) {
        NO_UNROLL for (int which = 0; which < SUM_COUNT; which++) {
            float sum = 0;
            UNROLL for (int i = 0; i < SUM_COUNT; i++) assign_if_equal(&sum, sums[i], which, i);
            if (sum == sum) continue;
            sum = sum_of_real_terms(a, b, job, job.row + row_of_sum(which), job.column + column_of_sum(which));
            UNROLL for (int i = 0; i < SUM_COUNT; i++) assign_if_equal(sums + i, sum, which, i);
        }
    }
#if !EMULATED
    PTX("bar.warp.sync -1;" ::: "memory");
#endif
}
