#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define HAS_F64 1
#endif
#pragma OPENCL FP_CONTRACT OFF

// backend/chips/profile.cpp says who needs these options, and why.
#if defined(UNOPTIMISED)
#define KERNEL_ATTRIBUTES __attribute__((optnone))
#define FUNCTION static __attribute__((optnone))
#elif defined(NO_ALWAYS_INLINE)
#define KERNEL_ATTRIBUTES
#define FUNCTION static inline
#else
#define KERNEL_ATTRIBUTES
#define FUNCTION static inline __attribute__((always_inline))
#endif

#define KERNEL(threads) __kernel KERNEL_ATTRIBUTES __attribute__((reqd_work_group_size(threads, 1, 1))) void
#define RESTRICT restrict
#define GLOBAL __global
#define LOCAL __local
#define SHARED __local __attribute__((aligned(32)))
#define EXACT_PTX "//EXACT "  // A comment until the backend has retargeted the PTX.

#define local_id() ((uint)get_local_id(0))
#define group_id() ((uint)get_group_id(0))
#define group_count() ((uint)get_num_groups(0))
#define group_barrier() barrier(CLK_LOCAL_MEM_FENCE)
#define local_increment(counter) atomic_inc(counter)

#if defined(__NV_CL_C_VERSION) || defined(__NVPTX__)

#define PURE_PTX __asm__
#define SETTLE(pointer) __asm__("" : "+l"(pointer))

FUNCTION float half_bits_to_float(ushort bits) {
    float value;
    __asm__("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}

FUNCTION ushort float_to_half_bits(float value) {
    ushort bits;
    __asm__("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}

#else

#define SETTLE(pointer)

// vload_half and vstore_half need no cl_khr_fp16.
FUNCTION float half_bits_to_float(ushort bits) { return vload_half(0, (const __private half*)&bits); }

FUNCTION ushort float_to_half_bits(float value) {
    ushort bits;
    vstore_half_rte(value, 0, (__private half*)&bits);
    return bits;
}

#endif
