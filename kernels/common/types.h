// Element types. A build option names one as f32, f64, f16, bf16, i8 or i32. REAL is the arithmetic type: float,
// double, or with the option INTEGER uint, which holds an i32 and wraps around.
#ifndef COMMON_TYPES_H
#define COMMON_TYPES_H

#include "dialect/prelude.h"

#define STORED_f32 float
#define STORED_f64 double
#define STORED_f16 ushort
#define STORED_bf16 ushort
#define STORED_i8 uchar
#define STORED_i32 uint
#define STORED(type) PASTE(STORED_, type)
#define STORED4(type) PASTE(STORED(type), 4)
#define REAL4 PASTE(REAL, 4)
#define SPREAD4(array, vector) ((array)[0] = vector.x, (array)[1] = vector.y, (array)[2] = vector.z, (array)[3] = vector.w)

// So many REALs past a place in local memory. Mesa folds a constant into the instruction only if it is added in bytes.
#define LOCAL_AT(type, place, count) (*(LOCAL type*)((LOCAL uchar*)(place) + (count) * (int)sizeof(REAL)))

#define WIDEN(type, stored) PASTE(widen_, type)(stored)
#define NARROW(type, real) PASTE(narrow_, type)(real)

#if INTEGER

#define multiply_add(a, b, c) ((a) * (b) + (c))
#define IS_LESS(a, b) ((int)(a) < (int)(b))

FUNCTION REAL widen_i8(uchar stored) { return (uint)(int)(signed char)stored; }
FUNCTION REAL widen_i32(uint stored) { return stored; }
FUNCTION uint narrow_i32(REAL value) { return value; }

#else

// The chip's profile chooses. v_mac_f32 by name gives both backends the same bits, though they differ on subnormals.
#if defined(USE_V_MAC) && defined(__AMDGCN__)
FUNCTION float multiply_add(float a, float b, float sum) {
    __asm__("v_mac_f32 %0, %1, %2" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}
#elif defined(USE_V_MAC) || defined(USE_MAD)
#define multiply_add mad
#else
#define multiply_add fma
#endif
#define IS_LESS(a, b) ((a) < (b))

// Rounds to odd, so that a second rounding to a 16-bit type gives what a single one would.
FUNCTION float to_float_for_rounding(REAL value) {
    float nearest = (float)value;
    if (sizeof(REAL) == 4 || nearest == value || value != value) return nearest;
    return as_float((as_uint(nearest) - (fabs((REAL)nearest) > fabs(value))) | 1);
}

FUNCTION REAL widen_f32(float stored) { return stored; }
FUNCTION float narrow_f32(REAL value) { return (float)value; }

#ifdef HAS_F64
FUNCTION REAL widen_f64(double stored) { return (REAL)stored; }
FUNCTION double narrow_f64(REAL value) { return value; }
#endif

FUNCTION REAL widen_f16(ushort stored) { return half_bits_to_float(stored); }
FUNCTION ushort narrow_f16(REAL value) { return float_to_half_bits(to_float_for_rounding(value)); }

FUNCTION REAL widen_bf16(ushort stored) { return as_float((uint)stored << 16); }
FUNCTION ushort narrow_bf16(REAL value) {
    uint bits = as_uint(to_float_for_rounding(value));
    return value != value ? 0x7fff : (ushort)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

#endif

// alpha * sum + beta * *old, which is not read when beta is 0.
#define BLEND(type, old, alpha, sum, beta) \
    ((beta) == 0 ? (alpha) * (sum) : multiply_add(beta, WIDEN(type, *(old)), (alpha) * (sum)))

#endif
