// Vectors of LANES elements, and all that depends on the compiler or the processor.
#include "common/activation.h"

#define VECTOR_OF(type) PASTE(type, LANES)
#define STORED_VECTOR(type) VECTOR_OF(STORED(type))
#define WIDEN_VECTOR(type, stored) PASTE(widen_vector_, type)(stored)
#define NARROW_VECTOR(type, vector) PASTE(narrow_vector_, type)(vector)

// The integer whose vectors choose between vectors of a type.
#define MASK_float int
#define MASK_double long
#define MASK_uchar char
#define MASK_ushort short
#define MASK_uint int
#define MASK_OF(type) PASTE(MASK_, type)
#define UNSIGNED_OF(type) PASTE(u, MASK_OF(type))

typedef VECTOR_OF(REAL) Vector;

#define CACHE_LINE 64
#ifndef PREFETCHES_NEAR
#define PREFETCHES_NEAR 1
#endif

FUNCTION uint vectors_for(uint count) { return (count + LANES - 1) / LANES; }

// Accesses need only an element's alignment. PoCL builds vloadn and vstoren from narrower accesses.
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__)) && !defined(PLAIN_OPENCL_C)
#define UNALIGNED(space, type, at)                                     \
    (*({                                                               \
        typedef VECTOR_OF(type) __attribute__((aligned(1))) Unaligned; \
        (space Unaligned*)(at);                                        \
    }))
#define LOAD(space, type, from) UNALIGNED(const space, type, from)
#define STORE(space, type, to, vector) (UNALIGNED(space, type, to) = (vector))
#define CONVERT(type, vector) __builtin_convertvector(vector, VECTOR_OF(type))
#define SHUFFLE(index, x, y, lane, d) __builtin_shufflevector(x, y, EACH_LANE(lane, d))
// AMX needs all of the first-level cache.
#define PREFETCH(at) __builtin_prefetch((const void*)(size_t)(at), 0, PREFETCHES_NEAR ? 3 : 2)
// LLVM would start later steps' loads early, and spill a sum to make room for them.
#define KEEP_ORDER __asm__ volatile("" ::: "memory")
// Without a least width, LLVM splits 512-bit vectors in two in any function that passes none.
#define OUT_OF_LINE static __attribute__((noinline, min_vector_width(512)))
// LLVM would turn a loop over lanes into gathers, which microcode updates have made many times slower than the loop.
#undef NO_UNROLL
#define NO_UNROLL _Pragma("unroll 1") _Pragma("clang loop vectorize(disable)")
#else
#define LOAD(space, type, from) VECTOR_OF(vload)(0, from)
#define STORE(space, type, to, vector) VECTOR_OF(vstore)(vector, 0, to)
#define CONVERT(type, vector) PASTE(convert_, VECTOR_OF(type))(vector)
#define SHUFFLE(index, x, y, lane, d) shuffle2(x, y, (VECTOR_OF(index))(EACH_LANE(lane, d)))
#define PREFETCH(at)
#define KEEP_ORDER
#define OUT_OF_LINE static
#endif

#define EACH_LANE_4(f, d) f(0, d), f(1, d), f(2, d), f(3, d)
#define EACH_LANE_8(f, d) EACH_LANE_4(f, d), f(4, d), f(5, d), f(6, d), f(7, d)
#define EACH_LANE_16(f, d) \
    EACH_LANE_8(f, d), f(8, d), f(9, d), f(10, d), f(11, d), f(12, d), f(13, d), f(14, d), f(15, d)
#define EACH_LANE VECTOR_OF(EACH_LANE_)

// Where lane l of a SHUFFLE comes from, counting through x and then y. `d` is a distance between lanes.
#define SAME_LANE(l, d) l
#define EVEN_LANE(l, d) 2 * l
#define ZIPPED_LANE(l, d) l / 2 + d + l % 2 * LANES
#define LANE_BEFORE(l, d) (l + LANES - 1) % LANES
#define OTHER_LANE(l, d) (l ^ d) % LANES
#define LOWER_LANE(l, d) (l & d ? LANES + l - d : l)
#define UPPER_LANE(l, d) (l & d ? LANES + l : l + d % LANES)

#define LANE_NUMBERS(type) ((VECTOR_OF(type))(EACH_LANE(SAME_LANE, 0)))

// Combines all the lanes of x in each of them. `index` is the unsigned type of an element's size.
#define FOLD_AT(index, operator, x, d) if (d < LANES) x = x operator SHUFFLE(index, x, x, OTHER_LANE, d);
#define FOLD(index, operator, x)                                      \
    do {                                                              \
        FOLD_AT(index, operator, x, 8) FOLD_AT(index, operator, x, 4) \
        FOLD_AT(index, operator, x, 2) FOLD_AT(index, operator, x, 1) \
    } while (0)

typedef VECTOR_OF(float) Floats;
typedef VECTOR_OF(uint) Words;
typedef VECTOR_OF(ushort) Shorts;

// Whether a comparison holds in any lane.
FUNCTION bool any_lane(VECTOR_OF(int) holds) {
    FOLD(uint, |, holds);
    return holds.s0 != 0;
}

#define widen_vector_f32(stored) (stored)
#define widen_vector_f64(stored) (stored)
#define widen_vector_i32(stored) (stored)
#define widen_vector_i8(stored) CONVERT(uint, VECTOR_OF(as_char)(stored))
#define narrow_vector_i32(vector) (vector)
#define narrow_vector_f32(vector) (vector)
#define narrow_vector_f64(vector) (vector)

FUNCTION Floats widen_vector_f16(Shorts stored) { return VECTOR_OF(vload_half)(0, (const __private half*)&stored); }

FUNCTION Shorts narrow_vector_f16(Floats vector) {
    Shorts stored;
    PASTE(VECTOR_OF(vstore_half), _rte)(vector, 0, (__private half*)&stored);
    return stored;
}

FUNCTION Floats widen_vector_bf16(Shorts stored) { return VECTOR_OF(as_float)(CONVERT(uint, stored) << 16); }

FUNCTION Shorts narrow_vector_bf16(Floats vector) {
    Words bits = VECTOR_OF(as_uint)(vector);
    return CONVERT(ushort, vector != vector ? (Words)0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

// Exchanges the d x d blocks that lie off the diagonal of each block of twice their size.
#define EXCHANGE_BLOCKS(square, d)                                          \
    UNROLL for (int i = 0; i < LANES - d; i++) {                            \
        if (i & d) continue;                                                \
        const Vector x = square[i], y = square[i + d];                      \
        square[i] = SHUFFLE(UNSIGNED_OF(REAL), x, y, LOWER_LANE, d);        \
        square[i + d] = SHUFFLE(UNSIGNED_OF(REAL), x, y, UPPER_LANE, d);    \
    }

FUNCTION void transpose(Vector square[LANES]) {
    EXCHANGE_BLOCKS(square, 1)
    EXCHANGE_BLOCKS(square, 2)
    EXCHANGE_BLOCKS(square, 4)
    EXCHANGE_BLOCKS(square, 8)
}

#if FUSED
#if INTEGER
#define ORDERED(vector) VECTOR_OF(as_int)(vector)
#else
#define ORDERED(vector) (vector)
#endif

// activate() for all lanes.
FUNCTION Vector activate_lanes(Activation activation, Vector values) {
    const Vector low = activation.low, high = activation.high;
    values = ORDERED(values) < 0 ? values * activation.slope : values;
    return ORDERED(values) < ORDERED(low) ? low : ORDERED(high) < ORDERED(values) ? high : values;
}
#endif
