// accumulate() for factors that are words of four i8 or two f16. The option DOTS names the instruction.
#define accumulate PASTE(add_dot_by_, DOTS)

#if INTEGER

FUNCTION uint add_dot_by_none(uint a, uint b, uint sum) {
    UNROLL for (int above = 0; above < 32; above += 8) sum += (uint)(((int)(a << above) >> 24) * ((int)(b << above) >> 24));
    return sum;
}

#ifdef PURE_PTX
FUNCTION uint add_dot_by_dp4a(uint a, uint b, uint sum) {
    PURE_PTX("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
    return sum;
}
#endif

#define add_dot_by_sdot4(a, b, sum) (uint)__builtin_amdgcn_sdot4((int)(a), (int)(b), (int)(sum), false)
#define add_dot_by_sudot4(a, b, sum) (uint)__builtin_amdgcn_sudot4(true, (int)(a), true, (int)(b), (int)(sum), false)
#define add_dot_by_extension(a, b, sum) ((uint)dot_4x8packed_ss_int(a, b) + (sum))

#else

FUNCTION float add_dot_by_none(float a, float b, float sum) {
    sum = multiply_add(half_bits_to_float((ushort)as_uint(a)), half_bits_to_float((ushort)as_uint(b)), sum);
    return multiply_add(half_bits_to_float((ushort)(as_uint(a) >> 16)), half_bits_to_float((ushort)(as_uint(b) >> 16)), sum);
}

#ifdef __AMDGCN__
#ifdef __OPENCL_VERSION__
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define HALVES(word) __builtin_astype(word, half2)
#else
typedef _Float16 Halves __attribute__((ext_vector_type(2)));
#define HALVES(word) __builtin_bit_cast(Halves, word)
#endif
#define add_dot_by_fdot2(a, b, sum) __builtin_amdgcn_fdot2(HALVES(a), HALVES(b), sum, false)
#endif

#endif
