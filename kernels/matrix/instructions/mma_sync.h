// NVIDIA's mma.sync of 16 x 8 results and 32 bytes of depth: f16, bf16, TF32 and i8. An atom is two, side by side.
#define WORD_ELEMENTS (4 / ELEMENT_BYTES)
#define A_LANE(i, p) ((i) % 8 * 4 + (p) / WORD_ELEMENTS % 4)
#define A_ELEMENT(i, p) (((p) / WORD_ELEMENTS / 4 * 2 + (i) / 8) * WORD_ELEMENTS + (p) % WORD_ELEMENTS)
#define B_LANE(j, p) A_LANE(j, p)
#define B_ELEMENT(j, p) ((p) / WORD_ELEMENTS / 4 * WORD_ELEMENTS + (p) % WORD_ELEMENTS)
#define A_COUNT (4 * WORD_ELEMENTS)
#define B_COUNT (2 * WORD_ELEMENTS)
#define D_COUNT 4
#include "matrix/nvidia.h"

#define ATOM_BYTES 32
#define PARTS 2
#define REUSES_FACTORS
typedef uint AFragment[4];
typedef uint BFragment[4];

// The instruction wants the four quarters of A with the halves of the rows alternating, and those of B with the halves
// of the depth.
FUNCTION void read_fragment(Exchange exchange, uint fragment[4], Address tile, bool along_depth, uint row, int step, bool is_a) {
    const uint line = local_id() % 8, alternating = local_id() / 8 % 2, other = local_id() / 16 % 2;
    const uint half_of_rows = is_a ? alternating : other, half_of_depth = is_a ? other : alternating;
    // What the swizzle ignores stays outside it, and becomes a constant offset. Otherwise each address takes a register.
    read_matrices(exchange, fragment,
                  along_depth ? PLACE_IN(tile, row, 8 * half_of_rows + line, (2 * step + half_of_depth) * 16)
                              : tile + swizzled(LINE_BYTES, 8 * half_of_depth + line, (row % LINE + 8 * half_of_rows) * 2) +
                                    row / LINE * BLOCK_BYTES + 16 * step * LINE_BYTES,
                  !along_depth);
#if TF32
    UNROLL for (int i = 0; i < 4; i++) fragment[i] = rounded_to_tf32(fragment[i]);
#endif
}

#define read_a(exchange, a, tile, row, step) read_fragment(exchange, a, tile, A_ALONG_DEPTH, row, step, true)
#define read_b(exchange, b, tile, row, step) read_fragment(exchange, b, tile, B_ALONG_DEPTH, row, step, false)

// A lane's sums of 16 bits, in pairs, are its fragment of A. A B to go with those can be read across a tile's lines.
#define SUMS_FEED_A
FUNCTION void read_b_across(Exchange exchange, BFragment fragment, Address tile, uint first_line, uint first_element) {
    read_matrices(exchange, fragment, PLACE_IN(tile, first_line, local_id() % 16, (first_element + local_id() / 16 % 2 * 8) * 2), true);
}

FUNCTION void multiply_part(Exchange exchange, REAL* sums, const AFragment a, const BFragment b, int part) {
    REAL* d = sums + 4 * part;
#if EMULATED
    emulate(exchange, d, a, b + 2 * part);
#else
    PTX("mma.sync.aligned." QUOTE(INSTRUCTION) " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : SUM_OPERAND(d[0]), SUM_OPERAND(d[1]), SUM_OPERAND(d[2]), SUM_OPERAND(d[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[2 * part]), "r"(b[2 * part + 1]));
#endif
}
