// Intel's XMX, by cl_intel_subgroup_matrix_multiply_accumulate: 8 x WAVE results and 32 bytes of depth, in sub-groups
// of 8 or 16. A lane has a share of each row of A, and one whole row of B.
#define SHARE (32 / WAVE / ELEMENT_BYTES)
#define A_COUNT (8 * SHARE)
#define B_COUNT INSTRUCTION_K
#define D_COUNT 8
#define A_LANE(i, p) ((p) / SHARE)
#define A_ELEMENT(i, p) ((i) * SHARE + (p) % SHARE)
#define B_LANE(j, p) (j)
#define B_ELEMENT(j, p) (p)
#define D_ROW(lane, e) (e)
#define D_COLUMN(lane, e) (lane)
#define WAVE INSTRUCTION_N
#define SUMS_AS_VECTORS
#define PIECE_BYTES 32
#include "matrix/local_memory.h"
#include "tensor_cores/accumulators.h"

#define ATOM_M 8
#define ATOM_N WAVE
#define ATOM_BYTES 32
#define PARTS 1
#define MOST_WARP_TILE_M 32
#define SUM_ROW(first, lane, i) ((first) + (i) % 8)
#define SUM_COLUMN(lane, i) ((i) % BAND_SUMS / 8 * WAVE + (lane))

#if WAVE == 8
#define A_WORD uint
#define A_OPERAND int8
#define READ_BLOCK intel_sub_group_block_read8
#else
#define A_WORD ushort
#define A_OPERAND short8
#define READ_BLOCK intel_sub_group_block_read_us8
#endif
typedef A_WORD AFragment[8];
typedef uint BFragment[8];

#if !EMULATED
// Some releases of the compiler have these functions and do not declare them.
PASTE(A_WORD, 8) __attribute__((overloadable, convergent)) READ_BLOCK(LOCAL const A_WORD* from);
Sums __attribute__((overloadable)) INSTRUCTION(A_OPERAND a, int8 b, Sums sums);
#endif

// By cl_intel_subgroup_local_block_io, in which word i of a lane is word i * WAVE + lane of the block.
FUNCTION void read_a(Exchange exchange, AFragment a, Address tile, uint row, int step) {
    const Address block = PLACE_IN(tile, row, 0, step * ATOM_BYTES);
#if EMULATED
    UNROLL for (int i = 0; i < 8; i++) a[i] = ((LOCAL const A_WORD*)block)[i * WAVE + local_id() % WAVE];
#else
    const PASTE(A_WORD, 8) words = READ_BLOCK((LOCAL const A_WORD*)block);
    UNROLL for (int i = 0; i < 8; i++) a[i] = words[i];
#endif
}

FUNCTION void read_b(Exchange exchange, BFragment b, Address tile, uint row, int step) {
    const uint8 words = *(LOCAL const uint8*)PLACE_IN(tile, row, local_id() % WAVE, step * ATOM_BYTES);
    UNROLL for (int i = 0; i < 8; i++) b[i] = words[i];
}

#if EMULATED

#include "matrix/emulation.h"
#define multiply_part(exchange, sums, a, b, part) emulate(exchange, sums, a, b)

#else

#undef WAVE_ATTRIBUTE
#define WAVE_ATTRIBUTE __attribute__((intel_reqd_sub_group_size(WAVE)))

#define LEAVES_LOOPS_ROLLED  // If they are long, in spite of UNROLL.

// The compiler would work out every address before a loop, and spill them.
#define UNHOISTED unhoisted
FUNCTION uint unhoisted(uint value) {
    __asm__ volatile("" : "+rw"(value));
    return value;
}

FUNCTION void multiply_part(Exchange exchange, Sums* sums, const AFragment a, const BFragment b, int part) {
    *sums = INSTRUCTION((A_OPERAND)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]),
                        (int8)(b[0], b[1], b[2], b[3], b[4], b[5], b[6], b[7]), *sums);
}

#endif
