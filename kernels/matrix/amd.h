// What AMD's instructions share: 16 x 16 results, and the types of clang's builtins. It follows the header's description
// of the operands.
#define SUMS_AS_VECTORS
#include "matrix/local_memory.h"
#include "tensor_cores/accumulators.h"

#define ATOM_M 16
#define ATOM_N 16
#define MOST_WARP_TILE_M 64
#define SUM_ROW(first, lane, i) ((first) + (lane) / 16 * D_COUNT + (i) % D_COUNT)
#define SUM_COLUMN(lane, i) ((i) % BAND_SUMS / D_COUNT * 16 + (lane) % 16)
#define OPERAND_WORDS (A_COUNT * PASTE(BYTES_, FACTOR) / 4)

#if EMULATED

#include "matrix/emulation.h"
typedef struct {
    uint words[OPERAND_WORDS];
} Factors;

FUNCTION Factors factors_in(const uint* words) {
    Factors factors;
    for (int i = 0; i < OPERAND_WORDS; i++) factors.words[i] = words[i];
    return factors;
}

#else

#define BUILTIN PASTE(__builtin_amdgcn_, INSTRUCTION)
#ifdef __OPENCL_VERSION__
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define LANES_f16 half VECTOR_OF(A_COUNT)
#else
#define LANES_f16 _Float16 VECTOR_OF(A_COUNT)
#endif
#define LANES_bf16 short VECTOR_OF(A_COUNT)
#define LANES_f32 float
#if WAVE == 32
#define LANES_i8 int VECTOR_OF(A_COUNT / 4)
#elif OPERAND_WORDS == 2
#define LANES_i8 long
#else
#define LANES_i8 int
#endif
typedef PASTE(LANES_, FACTOR) Factors;

FUNCTION Factors factors_in(const uint* words) {
    union {
        uint words[OPERAND_WORDS];
        Factors factors;
    } both;
    UNROLL for (int i = 0; i < OPERAND_WORDS; i++) both.words[i] = words[i];
    return both.factors;
}

FUNCTION float from_lane_xor(Exchange exchange, float value, int lanes) {
    return as_float((uint)__builtin_amdgcn_ds_bpermute((local_id() % WAVE ^ lanes) * 4, as_uint(value)));
}

#endif
