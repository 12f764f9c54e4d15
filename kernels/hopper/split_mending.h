// A total that is not finite has met a number without parts, or a product that overflowed. Its warpgroup then sums the job again
// with ordinary multiply-adds, and replaces just those totals.
#define MENDING_DEPTH 16
#define MENDING_PITCH (4 * (64 + B_TILE + 2))
#define MENDING_BYTES (MENDING_DEPTH * MENDING_PITCH)

FUNCTION bool any_is_spoilt(const float totals[SUM_COUNT]) {
    float zeros[4] = {0, 0, 0, 0};
    UNROLL for (int i = 0; i < SUM_COUNT; i++) zeros[i % 4] = fma(totals[i], 0.0f, zeros[i % 4]);
    return any_in_warp_tile((zeros[0] + zeros[1]) + (zeros[2] + zeros[3]) != 0);
}

// Each depth gets a line.
FUNCTION void copy_unsplit(Address to, Operand operand, bool rows_are_contiguous, uint first_row, uint rows, Job job, uint first_depth) {
    NO_UNROLL for (uint element = local_id() % WARPGROUP; element < rows * MENDING_DEPTH; element += WARPGROUP) {
        const uint i = rows_are_contiguous ? element % rows : element / MENDING_DEPTH;
        const uint p = rows_are_contiguous ? element / rows : element % MENDING_DEPTH;
        const Place row = locate_row(operand.view, first_row + i), column = locate(operand.view.columns, first_depth + p);
        copy_vector(4, true, to + p * MENDING_PITCH + 4 * i, operand.data + job.batch * operand.batch_stride + offset_of(row, column),
                    first_row + i < operand.rows && first_depth + p < job.end && is_inside(operand.view.window, row, column));
    }
}

FUNCTION void multiply_unsplit(float sums[SUM_COUNT], Address line) {
    float a[2], b[2];
    UNROLL for (int i = 0; i < 2; i++) PTX("ld.shared.f32 %0, [%1];" : "=f"(a[i]) : "r"(line + 4 * row_of_sum(2 * i)) : "memory");
    UNROLL for (int i = 0; i < SUM_COUNT; i++) {
        if (i % 4 == 0) {
            PTX("ld.shared.v2.f32 {%0, %1}, [%2];" : "=f"(b[0]), "=f"(b[1]) : "r"(line + 4 * (64 + column_of_sum(i))) : "memory");
        }
        sums[i] = fma(a[i / 2 % 2], b[i % 2], sums[i]);
    }
}

FUNCTION void mend(float totals[SUM_COUNT], Operand a, Operand b, Job job, Address lines) {
    ulong spoilt = 0;
    UNROLL for (int i = 0; i < SUM_COUNT; i++) {
        if (totals[i] * 0 != 0) spoilt |= (ulong)1 << i, totals[i] = 0;
    }
    NO_UNROLL for (uint stage = job.begin; stage < job.end; stage += TILE_K) {
        float sums[SUM_COUNT];
        UNROLL for (int i = 0; i < SUM_COUNT; i++) sums[i] = 0;
        NO_UNROLL for (uint depth = stage; depth < stage + TILE_K; depth += MENDING_DEPTH) {
            copy_unsplit(lines, a, A_ALONG_DEPTH, job.row, 64, job, depth);
            copy_unsplit(lines + 4 * 64, b, B_ALONG_DEPTH, job.column, B_TILE, job, depth);
            PTX("cp.async.wait_all;" ::: "memory");
            warp_tile_barrier();
            NO_UNROLL for (uint p = 0; p < MENDING_DEPTH; p++) multiply_unsplit(sums, lines + p * MENDING_PITCH);
            warp_tile_barrier();
        }
        UNROLL for (int i = 0; i < SUM_COUNT; i++) totals[i] += spoilt >> i & 1 ? sums[i] : 0;
    }
}
