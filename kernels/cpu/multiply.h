// The product of up to TILE_VECTORS strips of A and up to TILE_COLUMNS rows of a strip of B, summed in registers.

#define NARROW_COLUMNS 2
// Steps of the depth are unrolled in bursts, since a loop's own instructions take slots from the multiply-adds.
#define BURST (B_FORM == DEPTH_STRIPS ? SMALLER(LANES, 8) : 8)

// Here and below, `vectors` and `columns` are constants.
FUNCTION void multiply_step(int vectors, int columns, Vector sums[TILE_COLUMNS][TILE_VECTORS], A_SPACE const REAL* a,
                            size_t strip, B_SPACE const REAL* b) {
#pragma OPENCL FP_CONTRACT ON
    KEEP_ORDER;
    UNROLL for (int j = 0; j < TILE_COLUMNS; j++) {
        UNROLL for (int v = 0; v < TILE_VECTORS; v++) {
            if (v >= vectors || j >= columns) continue;
#if INTERLEAVE == 1
            sums[j][v] = LOAD(A_SPACE, REAL, a + v * strip) * b[j * B_COLUMN] + sums[j][v];
#elif defined(MULTIPLY_THEN_ADD) && LANES == 8
            // The products take a register, which leaves none for the last vector of A.
            if (v == TILE_VECTORS - 1) {
                MULTIPLY_THEN_ADD(sums[j][v], *(const Vector*)(size_t)(a + v * strip), "m", (Vector)b[j])
            } else {
                sums[j][v] = add_dots(sums[j][v], LOAD(A_SPACE, REAL, a + v * strip), b[j]);
            }
#else
            sums[j][v] = add_dots(sums[j][v], LOAD(A_SPACE, REAL, a + v * strip), b[j]);
#endif
        }
    }
}

FUNCTION bool multiply_fixed(int vectors, int columns, Vector* RESTRICT tile, const Product* RESTRICT product,
                             const Target* RESTRICT target, Prefetcher* RESTRICT prefetcher) {
    Vector sums[TILE_COLUMNS][TILE_VECTORS];
    UNROLL for (int j = 0; j < TILE_COLUMNS; j++) {
        UNROLL for (int v = 0; v < TILE_VECTORS; v++) {
            sums[j][v] = B_IS_UNSIGNED && v < vectors ? LOAD(A_SPACE, REAL, product->a + (v + 1) * product->a_strip - LANES) : 0;
        }
    }
    size_t prefetched = prefetcher->at, span_end = prefetcher->end;
    GLOBAL const STORED(OUTPUT)* top = target->data + (SIGNED_INDEX)target->runs[0].offsets[0];
    GLOBAL const STORED(OUTPUT)* bottom = target->data + (SIGNED_INDEX)place_at(target->runs, target->rows - 1).offset;
    const Place *unfetched = target->places, *end = unfetched + (product->goes_to_target ? target->columns : 0);
    A_SPACE const REAL* a = product->a;
    B_SPACE const REAL* b = product->b;
    const size_t strip = product->a_strip, to_next_strip = product->b_strip - LANES;
    const uint last_of_strip = (product->depth + BURST) % LANES;
    uint depth = product->depth;
    NO_UNROLL for (; depth >= BURST; depth -= BURST) {
        if (unfetched != end) prefetch_column(vectors, top, bottom, *unfetched++);
        prefetch_step(prefetcher, &prefetched, &span_end);
        UNROLL for (int p = 0; p < BURST; p++, a += LANES, b += B_STEP) {
            multiply_step(vectors, columns, sums, a, strip, b);
        }
        if (B_FORM == DEPTH_STRIPS && depth % LANES == last_of_strip) b += to_next_strip;
    }
    NO_UNROLL for (; depth > 0; depth--, a += LANES, b += B_STEP) multiply_step(vectors, columns, sums, a, strip, b);
    prefetcher->at = prefetched;
    prefetcher->end = span_end;
    if (product->is_complete && update_directly(vectors, columns, sums, target)) return true;
    UNROLL for (int j = 0; j < TILE_COLUMNS; j++) {
        UNROLL for (int v = 0; v < TILE_VECTORS; v++) {
            if (v < vectors && j < columns) tile[j * TILE_VECTORS + v] = sums[j][v];
        }
    }
    return false;
}

// Returns whether it has updated C. If not, vector v of column j is in tile[j * TILE_VECTORS + v].
OUT_OF_LINE bool multiply(Vector* RESTRICT tile, const Product* RESTRICT product, const Target* RESTRICT target,
                          Prefetcher* RESTRICT prefetcher) {
#define MULTIPLY(vectors)                                                                                 \
    (target->columns > NARROW_COLUMNS ? multiply_fixed(vectors, TILE_COLUMNS, tile, product, target, prefetcher) \
                                      : multiply_fixed(vectors, NARROW_COLUMNS, tile, product, target, prefetcher))
    return target->rows > 2 * LANES ? MULTIPLY(3) : target->rows > LANES ? MULTIPLY(2) : MULTIPLY(1);
}

// The height of the next tile, in vectors. A last tile of one would wait on its loads, so it takes from the one before.
FUNCTION uint next_height(uint vectors) {
    return vectors == TILE_VECTORS + 1 ? TILE_VECTORS - 1 : SMALLER(TILE_VECTORS, vectors);
}

FUNCTION uint next_width(uint columns) {
    return SMALLER(columns > TILE_COLUMNS / 2 ? TILE_COLUMNS : NARROW_COLUMNS, columns);
}
