// AMD's MFMA of 16 x 16 results, on CDNA. Each 16 lanes have a quarter of the depth.
#define WAVE 64
#define A_COUNT (INSTRUCTION_K / 4)
#define B_COUNT A_COUNT
#define D_COUNT 4
#define A_LANE(i, p) ((i) + (p) / A_COUNT * 16)
#define A_ELEMENT(i, p) ((p) % A_COUNT)
#define B_LANE(j, p) A_LANE(j, p)
#define B_ELEMENT(j, p) A_ELEMENT(j, p)
#define D_ROW(lane, e) ((lane) / 16 * 4 + (e))
#define D_COLUMN(lane, e) ((lane) % 16)
#include "matrix/amd.h"

#define ATOM_BYTES 64
#define PARTS (TILE_K / INSTRUCTION_K)
typedef uint AFragment[4];
typedef uint BFragment[4];

// One read serves all parts. They then take the depth in another order, but A and B agree on it.
FUNCTION void read_a(Exchange exchange, AFragment fragment, Address tile, uint row, int step) {
    read_words(fragment, PLACE_IN(tile, row, local_id() % 16, step * ATOM_BYTES + local_id() % WAVE / 16 * 16));
}

#define read_b read_a

// The sums of two atoms, in pairs, are a fragment of B that has each of their rows at this depth.
#define DEPTH_OF_ROW(row) ((row) % 16 / 4 * 8 + (row) / 16 * 4 + (row) % 4)

FUNCTION Factors factors_of(const AFragment fragment, int part) {
#if PASTE(BYTES_, FACTOR) > ELEMENT_BYTES
    const uint widened = as_uint(WIDEN(INPUT, (ushort)(fragment[part / 2] >> part % 2 * 16)));
    return factors_in(&widened);
#else
    return factors_in(fragment + part * OPERAND_WORDS);
#endif
}

FUNCTION void multiply_part(Exchange exchange, Sums* sums, const AFragment a, const BFragment b, int part) {
    const Factors own_a = factors_of(a, part), own_b = factors_of(b, part);
#if EMULATED
    emulate(exchange, sums, &own_a, &own_b);
#else
    *sums = BUILTIN(own_a, own_b, *sums, 0, 0, 0);
#endif
}
