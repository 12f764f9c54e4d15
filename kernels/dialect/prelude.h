// The portable dialect: the part of OpenCL C 1.2 that is also C++, and the names that each backend's file defines.
//
//   KERNEL(threads) name(...)   an entry point for one-dimensional groups of exactly that size
//   FUNCTION                    a helper, which is inlined
//   GLOBAL, LOCAL               pointer qualifiers;  RESTRICT
//   SHARED                      declares a local array in a kernel, aligned for vectors
//   EXACT_PTX "..."             a line of inline PTX that needs Program::exact_architecture
//   PURE_PTX(...);              inline PTX with no side effects; defined only for NVIDIA's compilers
//   SETTLE(pointer);            a hint to keep a global pointer whole, and not to add up its parts at each use
//   local_id(), group_id(), group_count(), group_barrier(), local_increment(pointer)
//   fma, min, max, fabs, mul_hi, popcount, as_uint, as_float, half_bits_to_float, float_to_half_bits
//   float4, double4, uchar4, ushort4, uint4    for loads and stores only, through .x .y .z .w
//
// Write every multiply-add as multiply_add() of common/types.h: compilers differ in what they fuse, and backends must give the same bits.
// Parameters take plain type names or macros, since a typedef costs OpenCL a second build (ocl/typedefs.hpp).
//
// Mesa needs three things more, which scripts/static-counts checks:
//   - Assign a struct member by member. Release 25.0 loses a copy into a part of another struct.
//   - Give an array no list of initial values but zeros, or it lives in scratch memory.
//   - It ignores UNROLL, and unrolls a loop of up to 32 short rounds with no loop inside. Otherwise use repeat.h.
#ifndef DIALECT_PRELUDE_H
#define DIALECT_PRELUDE_H

#ifdef __OPENCL_VERSION__
#include "dialect/opencl.h"
#else
#include "dialect/hip.h"
#endif

#define PASTE_NOW(a, b) a##b
#define PASTE(a, b) PASTE_NOW(a, b)
#define SMALLER(a, b) ((a) < (b) ? (a) : (b))
#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#define NO_UNROLL _Pragma("unroll 1")
#ifdef ROLLED
#define UNROLL NO_UNROLL
#else
#define UNROLL _Pragma("unroll")
#endif

#endif
