#define HAS_F64 1

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

#define FUNCTION static __device__ inline __attribute__((always_inline))
#define GLOBAL
#define LOCAL
#define SHARED __shared__ __attribute__((aligned(32)))
#define RESTRICT __restrict__
#define EXACT_PTX

#include "dialect/hip_half.h"

#ifdef __AMDGCN__

// Only the compiler's builtins, so that no release of HIP's headers or device libraries can change the code.
#define KERNEL(threads) extern "C" __global__ __attribute__((amdgpu_flat_work_group_size(threads, threads))) void

#define local_id() ((uint)__builtin_amdgcn_workitem_id_x())
#define group_id() ((uint)__builtin_amdgcn_workgroup_id_x())
#define group_count() ((uint)__builtin_amdgcn_grid_size_x() / __builtin_amdgcn_workgroup_size_x())
#define local_increment(counter) __atomic_fetch_add(counter, 1u, __ATOMIC_RELAXED)
#define SETTLE(pointer)

FUNCTION void group_barrier() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

namespace dialect {
typedef float float4 __attribute__((ext_vector_type(4)));
typedef double double4 __attribute__((ext_vector_type(4)));
typedef uchar uchar4 __attribute__((ext_vector_type(4)));
typedef ushort ushort4 __attribute__((ext_vector_type(4)));
typedef uint uint4 __attribute__((ext_vector_type(4)));

FUNCTION float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
FUNCTION double fma(double a, double b, double c) { return __builtin_fma(a, b, c); }
FUNCTION float fabs(float value) { return __builtin_fabsf(value); }
FUNCTION double fabs(double value) { return __builtin_fabs(value); }
template <class T> FUNCTION T min(T a, T b) { return b < a ? b : a; }
template <class T> FUNCTION T max(T a, T b) { return a < b ? b : a; }
}  // namespace dialect

#define float4 dialect::float4
#define double4 dialect::double4
#define uchar4 dialect::uchar4
#define ushort4 dialect::ushort4
#define uint4 dialect::uint4
#define fma(...) dialect::fma(__VA_ARGS__)
#define fabs(...) dialect::fabs(__VA_ARGS__)
#define min(...) dialect::min(__VA_ARGS__)
#define max(...) dialect::max(__VA_ARGS__)

FUNCTION uint mul_hi(uint a, uint b) { return (uint)((ulong)a * b >> 32); }
FUNCTION uint popcount(uint bits) { return (uint)__builtin_popcount(bits); }
FUNCTION int low_24_bits(int value) { return (int)((uint)value << 8) >> 8; }
#define mul24(a, b) (low_24_bits(a) * low_24_bits(b))
FUNCTION uint as_uint(float value) { return __builtin_bit_cast(uint, value); }
FUNCTION float as_float(uint bits) { return __builtin_bit_cast(float, bits); }

#else

#define KERNEL(threads) extern "C" __global__ __launch_bounds__(threads) void

#define local_id() ((uint)threadIdx.x)
#define group_id() ((uint)blockIdx.x)
#define group_count() ((uint)gridDim.x)
#define group_barrier() __syncthreads()
#define local_increment(counter) atomicAdd(counter, 1u)
#define PURE_PTX asm
#define SETTLE(pointer)       \
    asm("" : "+l"(pointer)); \
    __builtin_assume(__isGlobal(pointer))

#define mul_hi __umulhi
#define popcount (uint)__popc
#define as_uint __float_as_uint
#define as_float __uint_as_float

#endif
