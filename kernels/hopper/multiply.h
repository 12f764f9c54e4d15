// The multiply step of a contraction: a warpgroup multiplies 64 rows of A by all B_TILE rows of B.
#include "hopper/wgmma.h"

// Starts to add the product of two tiles to the sums, or to replace them with it.
FUNCTION void start_multiply(REAL sums[SUM_COUNT], uint a_tile, uint b_tile, bool replace) {
    open_multiplies();
    UNROLL for (int step = 0; step < DEPTH_BYTES / STEP_BYTES; step++) {
        MULTIPLY_TILES(B_TILE, sums, descriptor(a_tile, BLOCK_BYTES, A_ALONG_DEPTH, step), A_ALONG_DEPTH,
                       descriptor(b_tile, BLOCK_BYTES, B_ALONG_DEPTH, step), B_ALONG_DEPTH, step > 0 || !replace)
    }
    close_multiplies();
}
