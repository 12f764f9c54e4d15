// Instructions that multiply the INTERLEAVE factors in each 32-bit lane of two vectors, and add those products to a sum.
// solvers/cpu/microkernels.cpp names them. With EMULATED, plain code does what Intel's manual says of them.
#define FIELD_BITS (32 / INTERLEAVE)
#define AS_WORDS(vector) VECTOR_OF(as_uint)(vector)
#define AS_VECTOR(words) PASTE(as_, VECTOR_OF(REAL))(words)
#define QUOTED_AS_GIVEN(text) #text
#define QUOTED(text) QUOTED_AS_GIVEN(text)

// Where B must be unsigned, it is packed with 128 added, and the sums start from what that adds to them, negated.
#define B_OFFSETS (B_IS_UNSIGNED ? 0x80808080u : 0u)

#if EMULATED && INTEGER
FUNCTION Vector add_dots(Vector sums, Vector a, Vector b) {
    UNROLL for (int above = 0; above < 32; above += FIELD_BITS) {
        const VECTOR_OF(int) of_a = VECTOR_OF(as_int)(a << above), of_b = VECTOR_OF(as_int)(b << above);
        sums += AS_WORDS(of_a >> (32 - FIELD_BITS)) *
                (B_IS_UNSIGNED ? AS_WORDS(of_b) >> (32 - FIELD_BITS) : AS_WORDS(of_b >> (32 - FIELD_BITS)));
    }
    return sums;
}
#elif EMULATED
FUNCTION Vector flushed(Vector x) { return (AS_WORDS(x) & 0x7f800000) == 0 ? AS_VECTOR(AS_WORDS(x) & 0x80000000) : x; }

FUNCTION Vector add_dots(Vector sums, Vector a, Vector b) {
    sums = flushed(fma(flushed(AS_VECTOR(AS_WORDS(a) & 0xffff0000)), flushed(AS_VECTOR(AS_WORDS(b) & 0xffff0000)), sums));
    return flushed(fma(flushed(AS_VECTOR(AS_WORDS(a) << 16)), flushed(AS_VECTOR(AS_WORDS(b) << 16)), sums));
}
#elif INTEGER && INTERLEAVE == 2
#define MULTIPLY_THEN_ADD(sums, a, place_of_a, b)                                                             \
    {                                                                                                         \
        Vector products;                                                                                      \
        __asm__(QUOTED(INSTRUCTION) " %2, %3, %1; vpaddd %1, %0, %0" : "+v"(sums), "=v"(products) : place_of_a(a), "v"(b)); \
    }

FUNCTION Vector add_dots(Vector sums, Vector a, Vector b) {
    MULTIPLY_THEN_ADD(sums, a, "v", b)
    return sums;
}
#elif !HAS_TILES
FUNCTION Vector add_dots(Vector sums, Vector a, Vector b) {
    // At 256 bits, the default encoding would need AVX-512.
#if LANES == 8
    __asm__("%{vex%} " QUOTED(INSTRUCTION) " %1, %2, %0" : "+x"(sums) : "x"(a), "x"(b));
#else
    __asm__(QUOTED(INSTRUCTION) " %1, %2, %0" : "+v"(sums) : "v"(a), "v"(b));
#endif
    return sums;
}
#endif
