// One work-item for each element of a result, which computes all the scores that it needs by itself.
#include "attention/terms.h"
#include "common/long_sum.h"

FUNCTION float dot_of(GLOBAL const Element* a, const Matrix* a_matrix, uint a_row, GLOBAL const Element* b,
                      const Matrix* b_matrix, uint b_row) {
    a += offset_in(a_matrix, a_row, 0), b += offset_in(b_matrix, b_row, 0);
    float sum = 0;
    NO_UNROLL for (uint i = 0; i < a_matrix->columns; i++) {
        sum = multiply_add(WIDEN(INPUT, a[i * a_matrix->step]), WIDEN(INPUT, b[i * b_matrix->step]), sum);
    }
    return sum;
}

#define LOGIT logit_of(dot_of(MATRIX(q), row, MATRIX(k), key), scale, BIAS_AT(row, key, true))
#define SLOPE AFTER_DROPOUT(dot_of(MATRIX(dy), row, MATRIX(v), key), DRAW_OF_ROW(row), key)
#define ADD_TERM(sum, weight, p, row, count) \
    if (weight != 0 && column < count) add_product(&sum, weight, WIDEN(INPUT, AT(p, row, column)));

KERNEL(THREADS) plain_attention(SHAPE_PARAMETERS TERM_PARAMETERS RESULT_PARAMETERS, ulong count, uint own_rows,
                                uint columns GRID_PARAMETERS) {
    FOR_EACH_ITEM(ulong, item, count, THREADS) {
        const uint column = item % columns, own = item / columns % own_rows;
        OPEN_HEAD(item / columns / own_rows)
        TERM_MATRICES RESULT_MATRICES
        LongSum sum = EMPTY_SUM, other = EMPTY_SUM;
#if PASS == KEY_GRADIENTS
        const uint key = own;
        NO_UNROLL for (uint row = FIRST_ROW_THAT_SEES(key); row < row_count; row++) {
            GLOBAL const float* of_row = STATISTICS_OF(row);
            const float weight = weighted(share_of(LOGIT, of_row[0]), of_row[1]);
            const float d_logit = weighted(weight, SLOPE - of_row[2]), kept = AFTER_DROPOUT(weight, DRAW_OF_ROW(row), key);
            ADD_TERM(sum, d_logit, q, row, size)
            ADD_TERM(other, kept, dy, row, width)
        }
        if (column < size) AT(dk, key, column) = NARROW(INPUT, total_of(&sum) * scale);
        if (column < width) AT(dv, key, column) = NARROW(INPUT, total_of(&other));
#else
        const uint row = own, seen = KEYS_SEEN_BY(row);
        float top = MINUS_INFINITY;
        NO_UNROLL for (uint key = 0; key < seen; key++) top = higher(top, LOGIT);
#if PASS == QUERY_GRADIENT
        const float mean_slope = seen > 0 ? dot_of(MATRIX(dy), row, MATRIX(y), row) : 0;
#endif
        NO_UNROLL for (uint key = 0; key < seen; key++) {
            const float share = share_of(LOGIT, base_of(top));
            add_term(&other, share);
#if PASS == FORWARD
            const float kept = AFTER_DROPOUT(share, DRAW_OF_ROW(row), key);
            ADD_TERM(sum, kept, v, key, width)
#else
            const float d_logit = weighted(share, SLOPE - mean_slope);
            ADD_TERM(sum, d_logit, k, key, size)
#endif
        }
        const float inverse = inverse_of(total_of(&other));
#if PASS == FORWARD
        if (column < width) AT(y, row, column) = NARROW(INPUT, total_of(&sum) * inverse);
#if LOG_SUMS
        if (column == 0) AT(log_sums, row, 0) = top + log_f32(total_of(&other));
#endif
#else
        if (column < size) AT(dq, row, column) = NARROW(INPUT, total_of(&sum) * inverse * scale);
        GLOBAL float* of_row = STATISTICS_OF(row);
        if (column == 0) of_row[0] = base_of(top), of_row[1] = inverse, of_row[2] = mean_slope;
#endif
#endif
    }
}
