// wgmma: a warpgroup multiplies 64 rows of A by the rows of a tile of B in the background. B lies in local memory, and A
// there or in registers.
#include "hopper/sum_operands.h"

#define WARPGROUP 128
#define STEP_BYTES 32  // Of the depth of one instruction.
// Swizzling repeats after 8 lines, and starts at a multiple of their size.
#define PATTERN_BYTES (8 * LINE_BYTES)

// Describes one step of depth of a tile, in units of 16 bytes: where it starts, and how far apart its blocks and its
// swizzle patterns are.
FUNCTION ulong descriptor(uint tile, uint block_bytes, bool along_depth, int step) {
    const ulong swizzle_128_bytes = 1;
    const int line_steps = LINE_BYTES / STEP_BYTES;
    uint offset = along_depth ? step / line_steps * block_bytes + step % line_steps * STEP_BYTES : step * 16 * LINE_BYTES;
    uint blocks = along_depth ? 1 : block_bytes / 16;
    return (ulong)(tile / 16 + offset / 16 + (blocks << 16)) | (ulong)(PATTERN_BYTES / 16) << 32 | swizzle_128_bytes << 62;
}

#ifndef FACTOR
#define FACTOR INPUT
#endif

// Only 16-bit factors may lie along their rows, and only real ones have signs.
#if INTEGER
#define STEP_AND_TYPES "k32.s32.s8.s8"
#define SIGNS
#define TRANSPOSED_1
#elif TF32
#define STEP_AND_TYPES "k8.f32.tf32.tf32"
#define SIGNS ", 1, 1"
#define TRANSPOSED_1
#else
#define STEP_AND_TYPES "k16.f32." QUOTE(FACTOR) "." QUOTE(FACTOR)
#define SIGNS ", 1, 1"
#define TRANSPOSED_0 ", 1"
#define TRANSPOSED_1 ", 0"
#endif

#define WGMMA(n) "wgmma.mma_async.sync.aligned.m64n" QUOTE(n) STEP_AND_TYPES " {" PASTE(NUMBERS_, n) "}, "

// These start one step over n columns. Each declares three operands as outputs, which so come before the sums and have the
// same numbers for every n.
#define MULTIPLY_TILES(n, sums, a_descriptor, a_along_depth, b_descriptor, b_along_depth, adds)               \
    {                                                                                                         \
        ulong of_a = a_descriptor, of_b = b_descriptor;                                                       \
        uint add = adds;                                                                                      \
        PTX(EXACT_PTX "{ .reg .pred add; setp.ne.u32 add, %2, 0; " WGMMA(n) "%0, %1, add" SIGNS               \
            PASTE(TRANSPOSED_, a_along_depth) PASTE(TRANSPOSED_, b_along_depth) "; }"                         \
            : "+l"(of_a), "+l"(of_b), "+r"(add), PASTE(SUMS_, n)(sums));                                      \
    }
#define ADD_PRODUCT_OF_REGISTERS(n, sums, a_words, b_descriptor, b_along_depth)                               \
    {                                                                                                         \
        ulong low = joined((a_words)[0], (a_words)[1]), high = joined((a_words)[2], (a_words)[3]), of_b = b_descriptor; \
        PTX(EXACT_PTX "{ .reg .b32 a<4>; mov.b64 {a0, a1}, %0; mov.b64 {a2, a3}, %1; " WGMMA(n)               \
            "{a0, a1, a2, a3}, %2, 1, 1, 1" PASTE(TRANSPOSED_, b_along_depth) "; }"                           \
            : "+l"(low), "+l"(high), "+l"(of_b), PASTE(SUMS_, n)(sums));                                      \
    }

FUNCTION ulong joined(uint low, uint high) {
    ulong both;
    PTX_VALUE("mov.b64 %0, {%1, %2};" : "=l"(both) : "r"(low), "r"(high));
    return both;
}

// A batch of steps lies between these two.
FUNCTION void open_multiplies() { PTX(EXACT_PTX "wgmma.fence.sync.aligned;" ::: "memory"); }
FUNCTION void close_multiplies() { PTX(EXACT_PTX "wgmma.commit_group.sync.aligned;" ::: "memory"); }
#define AWAIT_MULTIPLIES(batches_left) PTX(EXACT_PTX "wgmma.wait_group.sync.aligned %0;" ::"n"(batches_left) : "memory")
// Keeps the compiler from moving a use of the sums past the wait before it, or a change of them past the batch after it.
#define PIN_SUMS(n, sums) PTX("" : PASTE(SUMS_, n)(sums)::"memory")
