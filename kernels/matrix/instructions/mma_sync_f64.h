// NVIDIA's mma.sync in f64, of INSTRUCTION_M (8 or 16) x 8 results and a depth of 4.
#define A_LANE(i, p) ((i) % 8 * 4 + (p))
#define A_ELEMENT(i, p) ((i) / 8)
#define B_LANE(j, p) ((j) * 4 + (p))
#define B_ELEMENT(j, p) 0
#define A_COUNT (INSTRUCTION_M / 8)
#define B_COUNT 1
#define D_COUNT (INSTRUCTION_M / 4)
#include "matrix/nvidia.h"

#define ATOM_BYTES 32
#define PARTS (8 / D_COUNT)
typedef ulong AFragment[2];  // Two rows that are 8 apart.
typedef AFragment BFragment;

// A stage's two steps take the depths 0, 3, 4, 7 and 1, 2, 5, 6, which lie in different banks whichever way the tile does.
FUNCTION void read_fragment(AFragment fragment, Address tile, bool along_depth, uint row, int step) {
    const uint own_row = local_id() % WAVE / 4, depth = local_id() % 4 * 2 + (local_id() + step) % 2;
    UNROLL for (int r = 0; r < 2; r++) {
        fragment[r] = read_long(along_depth ? PLACE_IN(tile, row + 8 * r, own_row, 8 * depth)
                                            : tile + row * DEPTH_BYTES + swizzled(LINE_BYTES, depth, 8 * (8 * r + own_row)));
    }
}

#define read_a(exchange, a, tile, row, step) read_fragment(a, tile, A_ALONG_DEPTH, row, step)
#define read_b(exchange, b, tile, row, step) read_fragment(b, tile, B_ALONG_DEPTH, row, step)

FUNCTION void multiply_part(Exchange exchange, REAL* sums, const AFragment a, const BFragment b, int part) {
    const int first = part * D_COUNT;
    double* d = sums + first;
    const ulong *own_a = a + first / 2 % 2, *own_b = b + first / 4;
#if EMULATED
    emulate(exchange, d, own_a, own_b);
#elif INSTRUCTION_M == 8
    PTX("mma.sync.aligned." QUOTE(INSTRUCTION) " {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(d[0]), "+d"(d[1]) : "l"(own_a[0]), "l"(own_b[0]));
#else
    PTX("mma.sync.aligned." QUOTE(INSTRUCTION) " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+d"(d[0]), "+d"(d[1]), "+d"(d[2]), "+d"(d[3]) : "l"(own_a[0]), "l"(own_a[1]), "l"(own_b[0]));
#endif
}
