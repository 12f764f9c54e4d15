// An axis turns a flat index into a place in a tensor. The host splits the index into digits, and folds their
// strides so that place = sum over digits of (index / divisor) * stride: no remainders, and wrapping does no harm.
// A place also has a position: its coordinates in a window, packed into one integer (see view.h).
#ifndef COMMON_AXIS_H
#define COMMON_AXIS_H

#include "dialect/prelude.h"

#if INDEX_BITS == 64
#define INDEX ulong
#define SIGNED_INDEX long
#else
#define INDEX uint
#define SIGNED_INDEX int
#endif

#ifndef MAX_DIGITS
#define MAX_DIGITS 3
#endif

typedef struct {
    INDEX magic, shift, stride, step;
} Digit;

typedef struct {
    Digit digits[MAX_DIGITS];  // Those that a kernel does not take are zero, and cost nothing.
} Axis;

typedef struct {
    INDEX offset, position;
} Place;

FUNCTION INDEX quotient(INDEX index, Digit digit) {
#if INDEX_BITS == 64
    return digit.magic == 0 ? 0 : index / digit.magic;
#else
    return mul_hi(index, digit.magic) >> digit.shift;
#endif
}

FUNCTION Place locate(Axis axis, INDEX index) {
    Place place = {index * axis.digits[0].stride, index * axis.digits[0].step};
    UNROLL for (int d = 1; d < MAX_DIGITS; d++) {
        INDEX count = quotient(index, axis.digits[d]);
        place.offset += count * axis.digits[d].stride;
        place.position += count * axis.digits[d].step;
    }
    return place;
}

FUNCTION Axis axis_of(INDEX stride, INDEX step) {
    Axis axis;
    UNROLL for (int d = 0; d < MAX_DIGITS; d++) {
        axis.digits[d].magic = axis.digits[d].shift = 0;
        axis.digits[d].stride = d == 0 ? stride : 0;
        axis.digits[d].step = d == 0 ? step : 0;
    }
    return axis;
}

FUNCTION Axis with_digit(Axis earlier, int last, INDEX magic, INDEX shift, INDEX stride, INDEX step) {
    Axis axis;
    UNROLL for (int d = 0; d < MAX_DIGITS; d++) {
        axis.digits[d].magic = d == last ? magic : earlier.digits[d].magic;
        axis.digits[d].shift = d == last ? shift : earlier.digits[d].shift;
        axis.digits[d].stride = d == last ? stride : earlier.digits[d].stride;
        axis.digits[d].step = d == last ? step : earlier.digits[d].step;
    }
    return axis;
}

// AXIS_PARAMETERS declares an axis of so many digits among a kernel's parameters, and AXIS gathers them.
#define AXIS_PARAMETERS(name, count) PASTE(DIGITS_, count)(FIRST_DIGIT_PARAMETERS, DIGIT_PARAMETERS, name)
#define AXIS(name, count) PASTE(DIGITS_, count)(FIRST_DIGIT, DIGIT, name)

#define FIRST_DIGIT_PARAMETERS(p) INDEX p##_stride0, INDEX p##_step0
#define DIGIT_PARAMETERS(earlier, p, d) earlier, INDEX p##_magic##d, INDEX p##_shift##d, INDEX p##_stride##d, INDEX p##_step##d
#define FIRST_DIGIT(p) axis_of(p##_stride0, p##_step0)
#define DIGIT(earlier, p, d) with_digit(earlier, d, p##_magic##d, p##_shift##d, p##_stride##d, p##_step##d)

#define DIGITS_1(first, next, p) first(p)
#define DIGITS_2(first, next, p) next(DIGITS_1(first, next, p), p, 1)
#define DIGITS_3(first, next, p) next(DIGITS_2(first, next, p), p, 2)
#define DIGITS_4(first, next, p) next(DIGITS_3(first, next, p), p, 3)
#define DIGITS_5(first, next, p) next(DIGITS_4(first, next, p), p, 4)
#define DIGITS_6(first, next, p) next(DIGITS_5(first, next, p), p, 5)
#define DIGITS_7(first, next, p) next(DIGITS_6(first, next, p), p, 6)
#define DIGITS_8(first, next, p) next(DIGITS_7(first, next, p), p, 7)

#endif
