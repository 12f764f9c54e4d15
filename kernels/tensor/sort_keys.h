// What the sorts share. An element becomes a key, an unsigned integer of its size whose order is the one that is wanted:
// NaN is the largest, and the two zeros are equal. A `flip` of all ones turns that round. With the option CLAMPS the
// elements are indices, and the key of one that is out of range is `flip` itself; the keys are then what is written.
//
// A row that is too long for one group is sorted 8 bits at a time, from `source` to `target`, which hold keys and then
// their origins. The first pass reads x instead, and the last writes the first `kept` values and indices of each row.
#include "tensor/values.h"
#include "tensor/traversal.h"

#define Raw RAW(x_TYPE)
#define SIGN ((Raw)((Raw)1 << (8 * sizeof(Raw) - 1)))
#define INFINITY_f16 0x7c00
#define INFINITY_bf16 0x7f80
#define INFINITY_f32 0x7f800000u
#define INFINITY_f64 0x7ff0000000000000UL
#define BINS 256
#define DIGIT_OF(key) (uint)((key) >> shift & (BINS - 1))

FUNCTION KEY key_of(Raw raw, KEY flip) {
#if CLAMPS
    return raw < flip ? (KEY)raw : flip;
#elif IS_REAL(ARITHMETIC(x_TYPE))
    const Raw size = raw & (Raw)~SIGN;
    return flip ^ (Raw)(size > PASTE(INFINITY_, x_TYPE) ? (Raw)-1 : size == raw || size == 0 ? size | SIGN : (Raw)~raw);
#else
    return flip ^ (Raw)(IS_SIGNED ? raw ^ SIGN : raw);
#endif
}

// A key does not tell which zero or which NaN it stands for.
FUNCTION RAW(values_TYPE) value_of(KEY key, KEY flip, GLOBAL const Raw* original) {
#if CLAMPS
    return key;
#elif IS_REAL(ARITHMETIC(x_TYPE))
    const Raw ordered = (Raw)(key ^ flip);
    return ordered == (Raw)-1 || ordered == SIGN ? *original : ordered > SIGN ? (Raw)(ordered ^ SIGN) : (Raw)~ordered;
#else
    return (Raw)(key ^ flip) ^ (IS_SIGNED ? SIGN : 0);
#endif
}

#define SORT_PARAMETERS                                                                                                  \
    JOB_PARAMETERS, INDEX first_row, INDEX rows, uint size DIVISOR_PARAMETERS(size), uint kept, uint tiles               \
        DIVISOR_PARAMETERS(tiles), uint rows_in_tile, uint shift, uint bits, KEY flip, uint is_first, uint is_last,      \
        GLOBAL uint* counts, long counts_offset, GLOBAL KEY* source, long source_offset, GLOBAL uint* source_origins,    \
        long source_origins_offset, GLOBAL KEY* target, long target_offset, GLOBAL uint* target_origins,                 \
        long target_origins_offset MODES_PARAMETERS INPUT_PARAMETERS(x) OUTPUT_PARAMETERS(values)                        \
        OUTPUT_PARAMETERS(indices) GRID_PARAMETERS

// These need LOCATE(outer, first_row + row).
#define ELEMENT(p, place) p[p##_offset + (SIGNED_INDEX)(ROW_OFFSET(p) + (place) * p##_along)]
#define SOURCE_AT(p, place) p[p##_offset + row * size + (place)]
#define READ_KEY(place) (is_first ? key_of(ELEMENT(x, place), flip) : SOURCE_AT(source, place))
#define READ_ORIGIN(place) (is_first ? (place) : SOURCE_AT(source_origins, place))
#define WRITE_SORTED(place, key, origin)                                       \
    if (!is_last) {                                                            \
        target[target_offset + row * size + (place)] = key;                    \
        target_origins[target_origins_offset + row * size + (place)] = origin; \
    } else if ((place) < kept) {                                               \
        ELEMENT(values, place) = value_of(key, flip, &ELEMENT(x, origin));     \
        ELEMENT(indices, place) = origin;                                      \
    }

// Between the two kernels of a pass, a scan turns each count into the sum of those of its row up to itself.
#define COUNT_OF(bin) (counts + counts_offset + (row * BINS + (bin)) * tiles + tile)
#define START_OF(bin) ((bin) == 0 && tile == 0 ? 0 : COUNT_OF(bin)[-1])
