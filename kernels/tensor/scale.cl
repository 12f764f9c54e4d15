// to = value + factor * from, finished, where one of the two is 0. `from` is not read when the factor is, and without
// the option FROM_DIGITS it is `to`.
#if defined(FROM_DIGITS) || defined(BIAS_DIGITS)
#define MAX_DIGITS 6
#else
#define MAX_DIGITS TO_DIGITS
#endif
#include "common/grid.h"
#include "common/fusion.h"
#include "tensor/runs.h"

#ifdef FROM_DIGITS
#define FROM_PARAMETERS , GLOBAL const STORED(OUTPUT)* from, long from_offset, AXIS_PARAMETERS(from, FROM_DIGITS)
#else
#define FROM_PARAMETERS
#endif

#if COMPLEX
#include "common/complex.h"
#define PARTS 2L
#define COMPLEX_PARAMETERS , REAL factor_imag
#else
#define PARTS 1
#define COMPLEX_PARAMETERS
#define factor_imag 0
#endif

KERNEL(THREADS) tensor_scale(INDEX count, INDEX line, REAL value, REAL factor, GLOBAL STORED(OUTPUT)* to,
                             long to_offset, AXIS_PARAMETERS(to, TO_DIGITS)
                             COMPLEX_PARAMETERS FROM_PARAMETERS FUSION_PARAMETERS GRID_PARAMETERS) {
#if !defined(FROM_DIGITS) && !FUSED
    if (factor == 1 && factor_imag == 0) return;
#endif
    const Axis axis = AXIS(to, TO_DIGITS);
    const Fusion fusion = FUSION(0);
    FOR_EACH_RUN(item, run, count, line) {
        GLOBAL STORED(OUTPUT)* first = to + to_offset + PARTS * locate(axis, item).offset;
#ifdef FROM_DIGITS
        const Axis from_axis = AXIS(from, FROM_DIGITS);
        GLOBAL const STORED(OUTPUT)* first_old = from + from_offset + PARTS * locate(from_axis, item).offset;
#endif
        for (ulong i = 0; i < run; i++) {
            GLOBAL STORED(OUTPUT)* element = first + PARTS * i * to_stride0;
#ifdef FROM_DIGITS
            GLOBAL const STORED(OUTPUT)* old = first_old + PARTS * i * from_stride0;
#else
            GLOBAL const STORED(OUTPUT)* old = element;
#endif
#if COMPLEX
            Complex result = {value, 0};
            if (factor != 0 || factor_imag != 0) result = scaled_by(factor, factor_imag, complex_at(old, 1));
            element[0] = result.re;
            element[1] = result.im;
#else
            const INDEX at = item + (INDEX)i;
            *element = finish(&fusion, at, at, factor == 0 ? value : factor * WIDEN(OUTPUT, *old));
#endif
        }
    }
}
