// AMD's WMMA on RDNA3, in waves of 32. Both halves of a wave must hold all of A and B, and have alternate rows of D.
#define A_COUNT 16
#define A_LANE(i, p) ((i) + (p) % 2 * 16)
#define A_ELEMENT(i, p) (p)
#define D_ROW(lane, e) ((e) * 2 + (lane) / 16)
#include "matrix/wmma.h"

FUNCTION void read_row(AFragment fragment, Address tile, uint first_row, uint row, int step) {
    UNROLL for (int i = 0; i < 2; i++) read_words(fragment + 4 * i, PLACE_IN(tile, first_row, row, step * ATOM_BYTES + 16 * i));
}

// The instruction's even rows are the atom's first 8, so that a lane's sums are neighbours in C.
#define read_a(exchange, a, tile, row, step) read_row(a, tile, row, local_id() % 2 * 8 + local_id() % 16 / 2, step)
#define read_b(exchange, b, tile, row, step) read_row(b, tile, row, local_id() % 16, step)

// A lane's sums, in pairs, are half of a fragment of B. The other half of the wave has the rest.
#define HALVES_REPEAT_FACTORS
FUNCTION void join_halves(Exchange exchange, BFragment fragment) {
    const bool is_lower = local_id() % WAVE < 16;
    UNROLL for (int i = 0; i < 4; i++) {
        const uint own = fragment[i], theirs = as_uint(from_lane_xor(exchange, as_float(own), 16));
        fragment[i] = is_lower ? own : theirs, fragment[4 + i] = is_lower ? theirs : own;
    }
}
