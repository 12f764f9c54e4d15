// What the tensor kernels compute with: an i32, i64, f32 or f64, or on a CPU a vector of LANES of them. A truth value is
// an i32 of 0 or -1. The code above this layer is the same for both, and has no branch that depends on a value.
#include "common/grid.h"

#if LANES > 1 && !defined(EPILOGUE_SCALARS)
#define IN_LANES 1
#include "cpu/vector.h"
#define WIDE(type) VECTOR_OF(type)
#define MASK(condition) CONVERT(int, condition)
#define CHOOSE(t, mask, a, b) (CONVERT(SIGNED(t), mask) ? (a) : (b))
#define ANY(condition) any_lane(MASK(condition))
#define widened_f16 widen_vector_f16
#define narrowed_f16 narrow_vector_f16
#define narrowed_bf16 narrow_vector_bf16
#else
#include "common/types.h"
#define WIDE(type) type
#define CONVERT(type, value) ((type)(value))
#define MASK(condition) (-(int)(condition))
#define CHOOSE(t, mask, a, b) ((mask) ? (a) : (b))
#define ANY(condition) (condition)
#define widened_f16 half_bits_to_float
#define narrowed_f16 float_to_half_bits
#if defined(PURE_PTX) && defined(SM_80)
// The instruction for a pair has four times the rate of that for one.
FUNCTION uint in_upper_bf16(float value) {
    uint pair;
    PURE_PTX("cvt.rn.bf16x2.f32 %0, %1, 0f00000000;" : "=r"(pair) : "f"(value));
    return pair;
}
#define narrowed_bf16(value) ((ushort)(in_upper_bf16(value) >> 16))
#define ROUND_TRIP_bf16(type, value) as_float(in_upper_bf16(value))
#else
#define narrowed_bf16 narrow_bf16
#endif
#endif

#ifdef __OPENCL_VERSION__
#define REINTERPRET(type, value) PASTE(as_, WIDE(type))(value)
#else
template <class To, class From>
FUNCTION To reinterpreted(From value) {
    union {
        From from;
        To to;
    } both;
    both.from = value;
    return both.to;
}
#define REINTERPRET(type, value) reinterpreted<type>(value)
#endif

// For each type: its C type, the integers of its size, whether it is real, and its ends.
#define FACTS_boolean(pick) pick(int, int, uint, 0, 0, -1)
#define FACTS_i32(pick) pick(int, int, uint, 0, -0x7fffffff - 1, 0x7fffffff)
#define FACTS_i64(pick) pick(long, long, ulong, 0, -0x7fffffffffffffffL - 1, 0x7fffffffffffffffL)
#define FACTS_f32(pick) pick(float, int, uint, 1, as_float(0xff800000u), as_float(0x7f800000u))
#define FACTS_f64(pick) pick(double, long, ulong, 1, as_float(0xff800000u), as_float(0x7f800000u))
#define FACT_0(a, b, c, d, e, f) a
#define FACT_1(a, b, c, d, e, f) b
#define FACT_2(a, b, c, d, e, f) c
#define FACT_3(a, b, c, d, e, f) d
#define FACT_4(a, b, c, d, e, f) e
#define FACT_5(a, b, c, d, e, f) f
#define SCALAR(t) PASTE(FACTS_, t)(FACT_0)
#define SIGNED(t) PASTE(FACTS_, t)(FACT_1)
#define UNSIGNED(t) PASTE(FACTS_, t)(FACT_2)
#define IS_REAL(t) PASTE(FACTS_, t)(FACT_3)
#define LOWEST(t) SPLAT(t, PASTE(FACTS_, t)(FACT_4))
#define HIGHEST(t) SPLAT(t, PASTE(FACTS_, t)(FACT_5))

#define VALUE(t) WIDE(SCALAR(t))
#define SPLAT(t, scalar) ((VALUE(t))((SCALAR(t))(scalar)))
// The function of that name for values of a type, as in arithmetic.h.
#define FOR_TYPE(t, name) PASTE(name##_, t)

// For each type in memory: the unsigned integer that it is moved as, and the type that it is computed in.
#define MEMORY_boolean(pick) pick(uchar, boolean, 0, 0, 0, 0)
#define MEMORY_u8(pick) pick(uchar, i32, 0, 0, 0, 0)
#define MEMORY_i8(pick) pick(uchar, i32, 0, 0, 0, 0)
#define MEMORY_i16(pick) pick(ushort, i32, 0, 0, 0, 0)
#define MEMORY_i32(pick) pick(uint, i32, 0, 0, 0, 0)
#define MEMORY_i64(pick) pick(ulong, i64, 0, 0, 0, 0)
#define MEMORY_f16(pick) pick(ushort, f32, 0, 0, 0, 0)
#define MEMORY_bf16(pick) pick(ushort, f32, 0, 0, 0, 0)
#define MEMORY_f32(pick) pick(uint, f32, 0, 0, 0, 0)
#define MEMORY_f64(pick) pick(ulong, f64, 0, 0, 0, 0)
#define RAW(type) PASTE(MEMORY_, type)(FACT_0)
#define ARITHMETIC(type) PASTE(MEMORY_, type)(FACT_1)

#define DECODE(type, raw) PASTE(DECODE_, type)(raw)
#define DECODE_boolean(raw) MASK(CONVERT(int, raw) != 0)
#define DECODE_u8(raw) CONVERT(int, raw)
#define DECODE_i8(raw) ((CONVERT(int, raw) ^ 0x80) - 0x80)
#define DECODE_i16(raw) ((CONVERT(int, raw) ^ 0x8000) - 0x8000)
#define DECODE_i32(raw) REINTERPRET(int, raw)
#define DECODE_i64(raw) REINTERPRET(long, raw)
#define DECODE_f16(raw) widened_f16(raw)
#define DECODE_bf16(raw) REINTERPRET(float, CONVERT(uint, raw) << 16)
#define DECODE_f32(raw) REINTERPRET(float, raw)
#define DECODE_f64(raw) REINTERPRET(double, raw)

// A real is rounded to nearest, and an integer wraps around.
#define ENCODE(type, value) PASTE(ENCODE_, type)(value)
#define ENCODE_boolean(value) CONVERT(uchar, (value) & 1)
#define ENCODE_u8(value) CONVERT(uchar, value)
#define ENCODE_i8(value) CONVERT(uchar, value)
#define ENCODE_i16(value) CONVERT(ushort, value)
#define ENCODE_i32(value) REINTERPRET(uint, value)
#define ENCODE_i64(value) REINTERPRET(ulong, value)
#define ENCODE_f16(value) narrowed_f16(value)
#define ENCODE_bf16(value) narrowed_bf16(value)
#define ENCODE_f32(value) REINTERPRET(uint, value)
#define ENCODE_f64(value) REINTERPRET(ulong, value)

// The value as it would be after a store and a load. Mesa 26 drops a conversion to f16 and back, unless something that it cannot
// know lies between them: the kernel's NEVER.
#define ROUND_TRIP(type, value) PASTE(ROUND_TRIP_, type)(type, value)
#define THERE_AND_BACK(type, value) DECODE(type, ENCODE(type, value))
#define ROUND_TRIP_f16(type, value) DECODE(type, (WIDE(ushort))(ENCODE(type, value) | (ushort)NEVER))
#ifndef ROUND_TRIP_bf16
#define ROUND_TRIP_bf16 THERE_AND_BACK
#endif
#define ROUND_TRIP_u8 THERE_AND_BACK
#define ROUND_TRIP_i8 THERE_AND_BACK
#define ROUND_TRIP_i16 THERE_AND_BACK
#define ROUND_TRIP_f32 THERE_AND_BACK

// For the files that are included once for each type T.
#define Value VALUE(T)
#define Bits WIDE(SIGNED(T))
#define UnsignedBits WIDE(UNSIGNED(T))
#define F(name) PASTE(name##_, T)
#define BITS(value) REINTERPRET(SIGNED(T), value)
#define UNSIGNED_BITS(value) REINTERPRET(UNSIGNED(T), value)
#define FROM_BITS(bits) REINTERPRET(SCALAR(T), bits)
// One thing for a type of 32 bits, and another for one of 64.
#define BY_WIDTH(narrow, wide) PASTE(BY_WIDTH_, SIGNED(T))(narrow, wide)
#define BY_WIDTH_int(narrow, wide) narrow
#define BY_WIDTH_long(narrow, wide) wide
#define CONSTANT(real) SPLAT(T, BY_WIDTH(real##f, real))
#define INTEGER_BITS(integer) ((Bits)((SIGNED(T))(integer)))
#define MAD(a, b, c) BY_WIDTH(multiply_add, fma)((Value)(a), (Value)(b), (Value)(c))
