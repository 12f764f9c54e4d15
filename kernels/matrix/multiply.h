// A wave multiplies its rows of a stage, an atom at a time. The header of an instruction says what an atom is:
//
//   WAVE                         the lanes that work together
//   ATOM_M, ATOM_N, ATOM_BYTES   an atom's rows of A and of B, and its depth
//   MOST_WARP_TILE_M             the most rows of A that one wave should take
//   AFragment, BFragment         the arrays that a lane holds of an atom's factors
//   Sums                         an accumulator, from tensor_cores/accumulators.h
//   read_a, read_b               load a fragment from a tile, given its first row and its step of the depth
//   PARTS, multiply_part         the instructions of an atom, in order
//   SUM_ROW, SUM_COLUMN          where a lane's sum i lies in its band of BAND_SUMS, which starts at the row `first`
//   REUSES_FACTORS               defined if an atom's parts are independent, and a repeated factor is not read again
//
// With the option EMULATED, multiply_part calls emulation.h.
#define ATOMS_N (WARP_TILE_N / ATOM_N)
#define STEPS (DEPTH_BYTES / ATOM_BYTES)

#if BANDS * ATOM_M * WARPS_M != A_TILE || ATOMS_N * ATOM_N * (WAVES / WARPS_M) != B_TILE
#error "the waves' atoms do not cover the tile"
#endif

// A wave's factors for one atom's depth.
typedef struct {
    AFragment a[BANDS];
    BFragment b[ATOMS_N];
} Fragments;

// A wave's rows of the stages.
typedef struct {
    Exchange exchange;
    Address stages;
    uint first_row, first_column;
} Share;

#define A_IN(share, stage) ((share).stages + (stage) * STAGE_BYTES)
#define B_IN(share, stage) (A_IN(share, stage) + TILE_BYTES(A))

FUNCTION void read_step(Fragments* fragments, Share share, uint stage, int step) {
    UNROLL for (int i = 0; i < BANDS; i++) read_a(share.exchange, fragments->a[i], A_IN(share, stage), share.first_row + ATOM_M * i, step);
    UNROLL for (int j = 0; j < ATOMS_N; j++) read_b(share.exchange, fragments->b[j], B_IN(share, stage), share.first_column + ATOM_N * j, step);
}

#define MULTIPLY_ATOMS(i, j, part) \
    multiply_part(exchange, sums + ((i) * BAND_SUMS + (j) * ATOM_SUMS) / SUMS_WIDTH, fragments->a[i], fragments->b[j], part)

FUNCTION void multiply_step(Exchange exchange, Sums* sums, Fragments* fragments) {
#ifdef REUSES_FACTORS
    // To and fro along each band, so that every instruction has a factor of the one before, and most have the larger.
    UNROLL for (int i = 0; i < BANDS; i++) {
        UNROLL for (int done = 0; done < ATOMS_N * PARTS; done++) {
            const int place = i % 2 ? ATOMS_N * PARTS - 1 - done : done;
            MULTIPLY_ATOMS(i, place / PARTS, place % PARTS);
        }
    }
#else
    UNROLL for (int j = 0; j < ATOMS_N; j++) {
        UNROLL for (int part = 0; part < PARTS; part++) {
            UNROLL for (int i = 0; i < BANDS; i++) MULTIPLY_ATOMS(i, j, part);
        }
    }
#endif
}
