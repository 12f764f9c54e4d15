// Joins the slices of tiled_decoding.cl in one element of y. It needs the kernel's names, with RESULT_MATRICES.
#include "common/long_sum.h"

// What a slice of the keys gives to a row: `width` sums, then their weights' total, then the logit that those are shares of.
#define PARTIALS_OF(row, slice) \
    (partials + partials_offset + (((long)head * queries * SHARERS + (row)) * slices + (slice)) * (width + 2))

#if LOG_SUMS
#define PUT_LOG_SUM(row, column, value) if (column == 0) AT(log_sums, row, 0) = value
#else
#define PUT_LOG_SUM(row, column, value)
#endif

#define MERGE_SLICES(row, column, slice_keys)                                                                \
    {                                                                                                        \
        const uint seen = (KEYS_SEEN_BY(row) + slice_keys - 1) / slice_keys;                                 \
        float top = MINUS_INFINITY;                                                                          \
        for (uint s = 0; s < seen; s++) top = higher(top, PARTIALS_OF(row, s)[width + 1]);                   \
        LongSum sum = EMPTY_SUM, total = EMPTY_SUM;                                                          \
        for (uint s = 0; s < seen; s++) {                                                                    \
            GLOBAL const float* partial = PARTIALS_OF(row, s);                                               \
            const float factor = share_of(partial[width + 1], base_of(top));                                 \
            add_product(&sum, factor, partial[column]);                                                      \
            add_product(&total, factor, partial[width]);                                                     \
        }                                                                                                    \
        AT(y, row, column) = NARROW(INPUT, total_of(&sum) * inverse_of(total_of(&total)));                   \
        PUT_LOG_SUM(row, column, top + log_f32(total_of(&total)));                                           \
    }
