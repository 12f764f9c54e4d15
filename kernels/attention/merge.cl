// Joins the slices of tiled_decoding.cl, with one work-item for each element of y.
#include "attention/terms.h"
#include "attention/merge.h"

KERNEL(THREADS) merge_attention(SHAPE_PARAMETERS RESULT_PARAMETERS, GLOBAL const float* RESTRICT partials,
                                long partials_offset, uint slices, uint slice_keys, uint count GRID_PARAMETERS) {
    FOR_EACH_ITEM(uint, item, count, THREADS) {
        const uint column = item % width, row = item / width % (queries * SHARERS);
        OPEN_HEAD(item / width / (queries * SHARERS))
        RESULT_MATRICES
        MERGE_SLICES(row, column, slice_keys)
    }
}
