// The multiply step on scalar units: each work-item keeps ITEM_M x ITEM_N sums in registers. Its rows and columns
// come in runs of four, spread evenly over the tile, so that every read of local memory is one vector.

#define THREADS_M (A_TILE / ITEM_M)
#define THREADS_N (B_TILE / ITEM_N)
#define LANES_M SMALLER(8, THREADS_M)
#define LANES_N (32 / LANES_M)

// Neighbours alternate between the two axes: local memory serves a vector to a pair of them at the cost of one.
FUNCTION uint first_row_of_item() {
    return (local_id() / 32 % (THREADS_M / LANES_M) * LANES_M + local_id() / 2 % LANES_M) * 4;
}

FUNCTION uint first_column_of_item() {
    uint lane = local_id() % 32 / (2 * LANES_M) * 2 + local_id() % 2;
    return (local_id() / 32 / (THREADS_M / LANES_M) * LANES_N + lane) * 4;
}

#define ROW_OF_SUM(i) ((i) / 4 * THREADS_M * 4 + (i) % 4)
#define COLUMN_OF_SUM(j) ((j) / 4 * THREADS_N * 4 + (j) % 4)

typedef struct {
    REAL a[ITEM_M], b[ITEM_N];
} Fragments;

FUNCTION void read_run(REAL* run, LOCAL const REAL* tile, int place) {
#ifdef READS_PAIRS
    // The compiler knows only an element's alignment, so longer elements take half the instructions.
    const REAL4 vector = PASTE(as_, REAL4)(LOCAL_AT(const ulong2, tile, place));
#else
    const REAL4 vector = LOCAL_AT(const REAL4, tile, place);
#endif
    SPREAD4(run, vector);
}

FUNCTION void read_fragments(Fragments* fragments, LOCAL const REAL* a_tile, LOCAL const REAL* b_tile, int depth) {
    UNROLL for (int i = 0; i < ITEM_M; i += 4) {
        read_run(fragments->a + i, a_tile, depth * (A_TILE + TILE_PADDING) + ROW_OF_SUM(i));
    }
    UNROLL for (int j = 0; j < ITEM_N; j += 4) {
        read_run(fragments->b + j, b_tile, depth * (B_TILE + TILE_PADDING) + COLUMN_OF_SUM(j));
    }
}

#ifdef DOTS
#include "tiled/dots.h"
#elif defined(USE_MUL24)
// Products of i8 fit in 24 bits, which some chips multiply at four times the rate.
#define accumulate(a, b, sum) ((uint)mul24((int)(a), (int)(b)) + (sum))
#elif defined(USE_MUL16)
// Intel's chips take several instructions for a product of 32 bits, and Arc spills their intermediate results.
#define accumulate(a, b, sum) ((uint)((short)(a) * (short)(b)) + (sum))
#else
#define accumulate multiply_add
#endif

// Back and forth, so that each instruction shares an operand with the one before.
FUNCTION void multiply(REAL sums[ITEM_N][ITEM_M], const Fragments* fragments) {
    UNROLL for (int j = 0; j < ITEM_N; j++) {
        UNROLL for (int step = 0; step < ITEM_M; step++) {
            int i = j % 2 ? ITEM_M - 1 - step : step;
            sums[j][i] = accumulate(fragments->a[i], fragments->b[j], sums[j][i]);
        }
    }
}
