// The elementary functions of the real type T, after arithmetic.h and coefficients.h. They call no library, need no fused
// multiply-add, and keep to the errors that ops/map/functions.cpp states.
#define PRECISION BY_WIDTH(23, 52)
#define BIAS BY_WIDTH(127, 1023)
#define EITHER(narrow, wide) SPLAT(T, BY_WIDTH(narrow##f, wide))
#define NOT_A_NUMBER (HIGHEST(T) * CONSTANT(0.0))
// Added to a number, it rounds that to a whole one, which its low bits then hold.
#define SHIFTER EITHER(0x1.8p23, 0x1.8p52)
// Its high part has so few bits that any exponent times it is exact.
#define LN2_HIGH EITHER(0x1.62e4p-1, 0x1.62e42fefa4p-1)
#define LN2_LOW EITHER(0x1.7f7d1cp-20, -0x1.8432a1b0e2634p-43)
#define LN2 CONSTANT(0.6931471805599453)
#define LOG2_E CONSTANT(1.4426950408889634)
#define HALF_PI CONSTANT(1.5707963267948966)

#define FIRST_TERM(c) Value sum = SPLAT(T, c);
#define NEXT_TERM(c) sum = MAD(sum, x, SPLAT(T, c));
#define DEFINE_POLYNOMIAL(name, terms) \
    FUNCTION Value F(name)(Value x) { PASTE(terms##_, T)(FIRST_TERM, NEXT_TERM) return sum; }
DEFINE_POLYNOMIAL(exp_tail, EXP)
DEFINE_POLYNOMIAL(log_tail, LOG)
DEFINE_POLYNOMIAL(atanh_tail, ATANH)
DEFINE_POLYNOMIAL(sin_tail, SIN)
DEFINE_POLYNOMIAL(cos_tail, COS)
DEFINE_POLYNOMIAL(atan_tail, ATAN)
DEFINE_POLYNOMIAL(erf_tail, ERF)
DEFINE_POLYNOMIAL(erfc_tail, ERFC)

// NaN stays.
FUNCTION Value F(within)(Value x, Value low, Value high) { return x < low ? low : x > high ? high : x; }
FUNCTION Bits F(whole_of)(Value shifted) { return BITS(UNSIGNED_BITS(shifted) - UNSIGNED_BITS(SHIFTER)); }
FUNCTION Value F(two_to)(Bits n) { return FROM_BITS(UNSIGNED_BITS(n + BIAS) << PRECISION); }
// In two steps, so that it may overflow or become subnormal.
FUNCTION Value F(scaled)(Value x, Bits n) { return x * F(two_to)(n >> 1) * F(two_to)(n - (n >> 1)); }
// The half of its bits that multiply exactly.
FUNCTION Value F(high_part)(Value x) { return FROM_BITS(BITS(x) & INTEGER_BITS(BY_WIDTH(-0x1000, -0x8000000L))); }
FUNCTION Value F(small_expm1)(Value r) { return MAD(r * r, F(exp_tail)(r), r); }

// exp(high + low) * 2^shift, for a low part that is small.
FUNCTION Value F(exp_of_sum)(Value high, Value low, int shift) {
    const Value x = F(within)(high, EITHER(-105.0, -747.0), EITHER(90.0, 711.0));
    const Value shifted = MAD(x, LOG2_E, SHIFTER), k = shifted - SHIFTER;
    const Value r = MAD(k, -LN2_HIGH, x) + MAD(k, -LN2_LOW, x == high ? low : CONSTANT(0.0));
    return F(scaled)(F(small_expm1)(r) + 1, F(whole_of)(shifted) + shift);
}

FUNCTION Value F(exp2)(Value x) {
#if defined(PURE_PTX) && BY_WIDTH(1, 0)
    float power;
    PURE_PTX("ex2.approx.f32 %0, %1;" : "=f"(power) : "f"(x));
    return power;
#else
    const Value bounded = F(within)(x, EITHER(-152.0, -1077.0), EITHER(129.0, 1025.0)), shifted = bounded + SHIFTER;
    return F(scaled)(F(small_expm1)((bounded - (shifted - SHIFTER)) * LN2) + 1, F(whole_of)(shifted));
#endif
}

// Where no subnormal result matters.
FUNCTION Value F(normal_exp2)(Value x) {
#if defined(PURE_PTX) && BY_WIDTH(1, 0)
    PURE_PTX("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
#else
    return F(exp2)(x);
#endif
}

FUNCTION Value F(exp)(Value x) {
#if defined(PURE_PTX) && BY_WIDTH(1, 0)
    // What the product loses in its rounding is put back afterwards.
    const float product = x * LOG2_E, lost = fma(product, -LN2_LOW, fma(product, -LN2_HIGH, x));
    return F(exp2)(product) * (fabs(x) < 128 ? lost + 1 : 1);
#else
    const Value bounded = F(within)(x, EITHER(-105.0, -747.0), EITHER(90.0, 711.0));
    const Value shifted = MAD(bounded, LOG2_E, SHIFTER), k = shifted - SHIFTER;
    return F(scaled)(F(small_expm1)(MAD(k, -LN2_LOW, MAD(k, -LN2_HIGH, bounded))) + 1, F(whole_of)(shifted));
#endif
}

FUNCTION Value F(expm1)(Value x) {
    const Value bounded = F(within)(x, CONSTANT(-40.0), EITHER(89.0, 710.0));
    const Value shifted = MAD(bounded, LOG2_E, SHIFTER), k = shifted - SHIFTER;
    const Value small = F(small_expm1)(MAD(k, -LN2_LOW, MAD(k, -LN2_HIGH, bounded)));
    const Value half_power = F(two_to)(F(whole_of)(shifted) - 1);
    return k == 0 ? F(copysign)(small, x) : MAD(half_power, small, half_power - CONSTANT(0.5)) * 2;
}

// x is 2^exponent * (1 + the result), which lies between the square roots of 1/2 and 2.
FUNCTION Value F(split_for_log)(Value x, Value* exponent) {
    const Value least = EITHER(0x1p-126, 0x1p-1022), normal = x < least ? x * EITHER(0x1p24, 0x1p54) : x;
    const Bits count = BITS(UNSIGNED_BITS(normal) - UNSIGNED_BITS(CONSTANT(0.7071067811865476))) >> PRECISION;
    *exponent = FROM_BITS(count + BITS(SHIFTER)) - SHIFTER - (x < least ? EITHER(24.0, 54.0) : CONSTANT(0.0));
    return FROM_BITS(UNSIGNED_BITS(normal) - (UNSIGNED_BITS(count) << PRECISION)) - 1;
}

// The logarithm to a base, given that of 2 in two parts and that of e.
FUNCTION Value F(logarithm)(Value x, Value two_high, Value two_low, Value of_e) {
    Value exponent;
    const Value f = F(split_for_log)(x, &exponent), small = MAD(f * f, F(log_tail)(f), f);
    const Value usual = MAD(exponent, two_high, MAD(exponent, two_low, small * of_e));
    return x > 0 ? (x < HIGHEST(T) ? usual : x) : x == 0 ? LOWEST(T) : NOT_A_NUMBER;
}

FUNCTION Value F(log)(Value x) { return F(logarithm)(x, LN2_HIGH, LN2_LOW, CONSTANT(1.0)); }
FUNCTION Value F(log2)(Value x) { return F(logarithm)(x, CONSTANT(1.0), CONSTANT(0.0), LOG2_E); }

FUNCTION Value F(log10)(Value x) {
    return F(logarithm)(x, EITHER(0x1.344p-2, 0x1.34413509f8p-2), EITHER(0x1.3509f8p-18, -0x1.80433b83b532ap-44),
                        CONSTANT(0.4342944819032518));
}

FUNCTION Value F(log1p)(Value x) {
    const Value sum = x + 1, rough = F(log)(sum);
    return sum == 1 ? x : F(abs)(rough) < HIGHEST(T) ? rough + F(divide)(x - (sum - 1), sum) : rough;
}

// The logarithm is kept in two parts, since the exponent magnifies its error.
FUNCTION Value F(pow)(Value base, Value y) {
    const Value size = F(abs)(base), one = CONSTANT(1.0);
    Value exponent;
    const Value f = F(split_for_log)(size, &exponent);

    // log(1 + f) is 2 atanh(s), where s = f / (2 + f).
    const Value inverse = F(divide)(one, f + 2), s = f * inverse, s_high = F(high_part)(s), f_high = F(high_part)(f);
    const Value s_low = (((f - 2 * s_high) - s_high * f_high) - s_high * (f - f_high)) * inverse;
    const Value exact = s_high + s_low, tail = exact * exact * exact * F(atanh_tail)(exact * exact);
    const Value whole = exponent * LN2_HIGH, lead = whole + 2 * s_high;
    const Value rest = ((whole - lead) + 2 * s_high) + MAD(exponent, LN2_LOW, 2 * s_low);
    const Value log_high = F(high_part)(lead + tail), log_low = ((lead - log_high) + tail) + rest;

    const Value bounded = F(within)(y, CONSTANT(-0x1p70), CONSTANT(0x1p70)), y_high = F(high_part)(bounded);
    const Value product = y_high * log_high, small = MAD(bounded, log_low, (bounded - y_high) * log_high);
    const Value high = product + small, usual = F(exp_of_sum)(high, (product - high) + small, 0);

    const Value extreme = (size == 0) == (y < 0) ? HIGHEST(T) : CONSTANT(0.0);
    const Value power = size != size || y != y ? NOT_A_NUMBER : size == 0 || size == HIGHEST(T) ? extreme : usual;
    const Value halved = y * CONSTANT(0.5), of_whole = F(round)(halved) != halved ? F(copysign)(power, base) : power;
    const Value result = F(round)(y) == y ? of_whole : base < 0 && size < HIGHEST(T) ? NOT_A_NUMBER : power;
    return y == 0 || base == 1 ? one : result;
}

// Payne and Hanek's reduction, in integers: the size times 2 / pi, modulo 4, with 62 bits past the point and 64 more.
FUNCTION SCALAR(T) F(far_remainder)(UNSIGNED(T) bits, int* quadrant) {
    const int exponent = (int)(bits >> PRECISION) - BIAS - PRECISION, first = (exponent + 62) / 32 - 2;
    const int words = BY_WIDTH(5, 7), shift = exponent + 62 - 32 * (first + 2);
    const ulong significand = (bits & (((UNSIGNED(T))1 << PRECISION) - 1)) | (UNSIGNED(T))1 << PRECISION;
    ulong carry = 0, high = 0, low = 0;
    uint next = 0;
    NO_UNROLL for (int i = first + words - 1; i >= first; i--) {
        uint word = 0, after = 0;
#define PICK_WORD(number, value) word = i == number ? value : word, after = i + 1 == number ? value : after;
        PASTE(TWO_OVER_PI_, T)(PICK_WORD)
#undef PICK_WORD
        const ulong factor = (uint)(((ulong)word << 32 | after) << shift >> 32);
        const ulong sum = factor * (uint)significand + (uint)carry;
        carry = (carry >> 32) + (sum >> 32) + factor * (significand >> 32);
        next = (uint)sum;
        low = low >> 32 | high << 32;
        high = high >> 32 | (ulong)next << 32;
    }
    high += (ulong)1 << 61;
    *quadrant = (int)(high >> 62);
    const long fraction = (long)(high & (((ulong)1 << 62) - 1)) - ((long)1 << 61);
    const SCALAR(T) turns = (SCALAR(T))fraction + (SCALAR(T))(long)(low >> 1) * BY_WIDTH(0x1p-63f, 0x1p-63);
    return turns * BY_WIDTH(0x1.921fb6p-62f, 0x1.921fb54442d18p-62);
}

// What is left of a size after the nearest multiple of pi / 2, which the quadrant counts.
FUNCTION Value F(remainder_of)(Value size, Bits* quadrant) {
    const Value shifted = MAD(size, CONSTANT(0.6366197723675814), SHIFTER), k = SHIFTER - shifted;
    Value r = MAD(k, EITHER(-0x1.2aep-18, 0x1.0b4611a6p-34), MAD(k, EITHER(0x1.922p0, 0x1.921fb544p0), size));
    r = MAD(k, EITHER(0x1.184p-44, 0x1.b839a252049c1p-104), MAD(k, EITHER(-0x1.deap-31, 0x1.3198a2ep-69), r));
    r = MAD(k, EITHER(0x1.a62634p-58, 0.0), r);
    *quadrant = F(whole_of)(shifted);

    const Value far = EITHER(6000.0, 1e6);
    if (ANY(size > far)) {
#if IN_LANES
        SCALAR(T) rests[LANES];
        SIGNED(T) quadrants[LANES];
        UNSIGNED(T) sizes[LANES];
        STORE(__private, UNSIGNED(T), sizes, UNSIGNED_BITS(size > far ? size : far));
        NO_UNROLL for (int l = 0; l < LANES; l++) {
            int own;
            rests[l] = F(far_remainder)(sizes[l], &own);
            quadrants[l] = own;
        }
        r = size > far ? LOAD(__private, SCALAR(T), rests) : r;
        *quadrant = size > far ? LOAD(__private, SIGNED(T), quadrants) : *quadrant;
#else
        int own;
        r = F(far_remainder)(UNSIGNED_BITS(size), &own);
        *quadrant = own;
#endif
    }
    return size < HIGHEST(T) ? r : NOT_A_NUMBER;
}

// The sine of r + quadrant * pi / 2.
FUNCTION Value F(sine_in)(Value r, Bits quadrant) {
    const Value square = r * r;
    const Value size = (quadrant & 1) != 0 ? MAD(square, F(cos_tail)(square), CONSTANT(1.0))
                                           : MAD(square * r, F(sin_tail)(square), r);
    return (quadrant & 2) != 0 ? -size : size;
}

FUNCTION Value F(sin)(Value x) {
    Bits quadrant;
    const Value r = F(remainder_of)(F(abs)(x), &quadrant);
    return F(sine_in)(r, BITS(x) < 0 ? quadrant ^ 2 : quadrant);
}

FUNCTION Value F(cos)(Value x) {
    Bits quadrant;
    const Value r = F(remainder_of)(F(abs)(x), &quadrant);
    return F(sine_in)(r, (quadrant & 3) + 1);
}

FUNCTION Value F(tan)(Value x) {
    Bits quadrant;
    const Value r = F(remainder_of)(F(abs)(x), &quadrant);
    return F(divide)(F(sine_in)(r, BITS(x) < 0 ? quadrant ^ 2 : quadrant), F(sine_in)(r, (quadrant & 3) + 1));
}

FUNCTION Value F(atan2)(Value y, Value x) {
    const Value up = F(abs)(y), along = F(abs)(x);
    const Value ratio = F(divide)(up < along ? up : along, up < along ? along : up);
    const Value t = up == along ? (up == 0 ? up : CONSTANT(1.0)) : ratio;
    const Value small = MAD(t * t * t, F(atan_tail)(t * t), t), angle = up > along ? HALF_PI - small : small;
    return F(copysign)(BITS(x) < 0 ? 2 * HALF_PI - angle : angle, y);
}

FUNCTION Value F(asin)(Value x) { return F(atan2)(x, F(sqrt)((1 - x) * (1 + x))); }
FUNCTION Value F(acos)(Value x) { return F(atan2)(F(sqrt)((1 - x) * (1 + x)), x); }

FUNCTION Value F(sinh)(Value x) {
    const Value size = F(abs)(x), grown = F(expm1)(size);
    const Value small = (grown + F(divide)(grown, grown + 1)) * CONSTANT(0.5);
    return F(copysign)(size < 20 ? small : F(exp_of_sum)(size, CONSTANT(0.0), -1), x);
}

FUNCTION Value F(cosh)(Value x) {
    const Value grown = F(exp_of_sum)(F(abs)(x), CONSTANT(0.0), -1);
    return grown + F(divide)(CONSTANT(0.25), grown);
}

FUNCTION Value F(tanh)(Value given) {
    const Value size = F(abs)(given);
#if BY_WIDTH(1, 0)
    const Value x = size * size, grown = F(normal_exp2)(F(min)(size, CONSTANT(20.0)) * (2 * LOG2_E));
    TANH_f32(FIRST_TERM, NEXT_TERM)
    return F(copysign)(size < CONSTANT(0.62) ? MAD(size * x, sum, size) : MAD(F(rough_reciprocal)(grown + 1), -2, 1), given);
#else
    const Value grown = F(expm1)(2 * F(min)(size, CONSTANT(20.0)));
    return F(copysign)(size > 20 ? CONSTANT(1.0) : F(divide)(grown, grown + 2), given);
#endif
}

FUNCTION Value F(sigmoid)(Value x) {
    const Value small = F(exp)(-F(abs)(x)), large = F(rough_reciprocal)(small + 1);
    return x < 0 ? small * large : large;
}

FUNCTION Value F(asinh)(Value x) {
    const Value size = F(abs)(x), square = size * size, large = CONSTANT(0x1p28);
    const Value small = size + F(divide)(square, 1 + F(sqrt)(1 + square));
    return F(copysign)(F(log1p)(size < large ? small : size - 1) + (size < large ? CONSTANT(0.0) : LN2), x);
}

FUNCTION Value F(acosh)(Value x) {
    const Value past = x - 1, large = CONSTANT(0x1p28);
    const Value result = F(log1p)(x < large ? past + F(sqrt)(past * (x + 1)) : past) + (x < large ? CONSTANT(0.0) : LN2);
    return x < 1 ? NOT_A_NUMBER : result;
}

FUNCTION Value F(atanh)(Value x) {
    const Value size = F(abs)(x);
    return size > 1 ? NOT_A_NUMBER : F(copysign)(F(log1p)(F(divide)(size + size, 1 - size)) * CONSTANT(0.5), x);
}

FUNCTION Value F(erfc)(Value x) {
    const Value a = F(within)(F(abs)(x), CONSTANT(0.0), EITHER(10.1, 27.3)), high = F(high_part)(a);
    const Value scale = F(divide)(F(erfc_tail)(F(divide)(a - 3, a + 3)) + 1, MAD(a, CONSTANT(2.0), CONSTANT(1.0)));
    const Value square = -high * high, rest = (high - a) * (high + a), sum = square + rest;
    const Value tail = F(exp_of_sum)(sum, (square - sum) + rest, 0) * scale;
    return x < 0 ? 2 - tail : tail;
}

// The share of the normal distribution that lies below x. Its error is absolute.
FUNCTION Value F(normal_cdf)(Value given) {
#if BY_WIDTH(1, 0)
    const Value x = F(abs)(given);
    NORMAL_f32(FIRST_TERM, NEXT_TERM)
    const Value tail = F(normal_exp2)(x > CONSTANT(5.75) ? LOWEST(T) : sum);
    return given < 0 ? tail : 1 - tail;
#else
    return F(erfc)(given * CONSTANT(-0.7071067811865476)) * CONSTANT(0.5);
#endif
}

FUNCTION Value F(erf)(Value x) {
    const Value large = 1 - 2 * F(normal_cdf)(F(abs)(x) * CONSTANT(-1.4142135623730951));
    return F(abs)(x) < 1 ? MAD(x, F(erf_tail)(x * x), x) : F(copysign)(large, x);
}
