// Brings a tile's sums to C, touching only its real elements.
#include "common/fusion.h"

typedef struct {
    GLOBAL STORED(OUTPUT)* data;
    Window window;
    REAL alpha, beta;
    // Of the present tile:
    const Run* runs;
    uint rows, columns;
    const Place* places;  // Of its columns.
#if FUSED
    Activation activation;
    bool finishes;  // Whether these are the last sums to be added.
    const REAL *row_biases, *column_biases;
#endif
} Target;

FUNCTION GLOBAL STORED(OUTPUT)* element_of(const Target* target, const Run* run, uint lane, Place column) {
    return target->data + offset_of(place_at(run, lane), column);
}

FUNCTION bool is_whole(const Target* target, uint vector) {
    return target->rows >= (vector + 1) * LANES && (target->runs[vector].breaks | target->window.top_bits) == 0;
}

#if FUSED
// For a stretch of rows, or of columns. Where there is no bias it lists -0, which changes nothing that it is added to.
OUT_OF_LINE void list_biases(REAL* biases, const Fusion* fusion, Range range, bool of_rows) {
    NO_UNROLL for (uint i = 0; i < vectors_for(range.count) * LANES; i++) {
        biases[i] = (REAL)-0.0f;
#ifdef BIAS_MODES
        if (fusion->by_row == of_rows && i < range.count) biases[i] = bias_at(fusion, range.first + i);
#endif
    }
}
#endif

// For vector v of the tile's column j.
FUNCTION STORED_VECTOR(OUTPUT) updated(const Target* target, uint v, uint j, REAL alpha, Vector sums, REAL beta,
                                       bool reads, STORED_VECTOR(OUTPUT) old) {
#pragma OPENCL FP_CONTRACT ON
    const Vector scaled = alpha * sums;
    Vector values = reads ? beta * WIDEN_VECTOR(OUTPUT, old) + scaled : scaled;
#if FUSED
    if (target->finishes) {
        const Vector biases = LOAD(__private, REAL, target->row_biases + v * LANES) + target->column_biases[j];
        values = activate_lanes(target->activation, values + biases);
    }
#endif
    return NARROW_VECTOR(OUTPUT, values);
}

FUNCTION void update_vector(const Target* target, GLOBAL STORED(OUTPUT)* to, uint v, uint j, REAL alpha, Vector sums,
                            REAL beta, bool reads) {
    STORED_VECTOR(OUTPUT) old = 0;
    if (reads) old = LOAD(GLOBAL, STORED(OUTPUT), to);
    STORE(GLOBAL, STORED(OUTPUT), to, updated(target, v, j, alpha, sums, beta, reads, old));
}

// In the next three, `vectors`, `columns` and `reads` are constants.
FUNCTION void update_tile(int vectors, Vector sums[TILE_COLUMNS][TILE_VECTORS], const Target* RESTRICT target,
                          bool reads) {
    const REAL alpha = target->alpha, beta = target->beta;
    GLOBAL STORED(OUTPUT)* rows[TILE_VECTORS];
    UNROLL for (int v = 0; v < TILE_VECTORS; v++) {
        if (v < vectors) rows[v] = target->data + (SIGNED_INDEX)target->runs[v].offsets[0];
    }
    const Place* places = target->places;
    UNROLL for (int j = 0; j < TILE_COLUMNS; j++) {
        const SIGNED_INDEX column = places[j].offset;
        UNROLL for (int v = 0; v < TILE_VECTORS; v++) {
            if (v < vectors) update_vector(target, rows[v] + column, v, j, alpha, sums[j][v], beta, reads);
        }
    }
}

// Most tiles go from the registers straight to C. With a 16-bit C that is slow to compile, and only dot products are
// quick enough to need it.
FUNCTION bool update_directly(int vectors, int columns, Vector sums[TILE_COLUMNS][TILE_VECTORS],
                              const Target* RESTRICT target) {
    if (sizeof(STORED(OUTPUT)) == 2 && (INTERLEAVE == 1 || target->beta != 0)) return false;
    if (vectors == 1 || columns < TILE_COLUMNS) return false;
    if (target->columns < columns) return false;
    UNROLL for (int v = 0; v < TILE_VECTORS; v++) {
        if (v < vectors && !is_whole(target, v)) return false;
    }
    if (target->beta == 0) {
        update_tile(vectors, sums, target, false);
    } else {
        update_tile(vectors, sums, target, true);
    }
    return true;
}

// `top` and `bottom` are the tile's first and last row.
FUNCTION void prefetch_column(int vectors, GLOBAL const STORED(OUTPUT)* top, GLOBAL const STORED(OUTPUT)* bottom,
                              Place column) {
    const int line = CACHE_LINE / sizeof(STORED(OUTPUT));
    const SIGNED_INDEX offset = column.offset;
    PREFETCH(top + offset);
    if (vectors * LANES > line) PREFETCH(top + offset + line);
    if (vectors * LANES > 2 * line) PREFETCH(bottom + offset - line);
    PREFETCH(bottom + offset);
}

// Between a vector of each of the tile's columns and C. `stores` is a constant.
FUNCTION void move_lanes(bool stores, STORED(OUTPUT) values[TILE_COLUMNS][LANES], const Target* RESTRICT target,
                         const Run* run, uint lanes) {
    const Window window = target->window;
    if (target->columns == TILE_COLUMNS && window.top_bits == 0) {
        long columns[TILE_COLUMNS];
        UNROLL for (uint j = 0; j < TILE_COLUMNS; j++) columns[j] = (SIGNED_INDEX)target->places[j].offset;
        NO_UNROLL for (uint lane = 0; lane < lanes; lane++) {
            GLOBAL STORED(OUTPUT)* row = target->data + (SIGNED_INDEX)run->offsets[lane];
            UNROLL for (uint j = 0; j < TILE_COLUMNS; j++) {
                stores ? (row[columns[j]] = values[j][lane]) : (values[j][lane] = row[columns[j]]);
            }
        }
        return;
    }
    NO_UNROLL for (uint j = 0; j < target->columns; j++) {
        const Place column = {target->places[j].offset, target->places[j].position + window.origin};
        NO_UNROLL for (uint lane = 0; lane < lanes; lane++) {
            if (!is_inside(window, place_at(run, lane), column)) continue;
            GLOBAL STORED(OUTPUT)* element = element_of(target, run, lane, column);
            stores ? (*element = values[j][lane]) : (values[j][lane] = *element);
        }
    }
}

// In three passes, since a vector cannot be loaded quickly from lanes that were only just stored.
FUNCTION void update_by_lanes(const Target* RESTRICT target, uint v, uint lanes, const Vector* sums) {
    STORED(OUTPUT) values[TILE_COLUMNS][LANES];
    UNROLL for (uint j = 0; j < TILE_COLUMNS; j++) STORE(__private, STORED(OUTPUT), values[j], (STORED_VECTOR(OUTPUT))0);
    if (target->beta != 0) move_lanes(false, values, target, target->runs + v, lanes);
    NO_UNROLL for (uint j = 0; j < target->columns; j++) {
        const STORED_VECTOR(OUTPUT) old = LOAD(__private, STORED(OUTPUT), values[j]);
        STORE(__private, STORED(OUTPUT), values[j],
              updated(target, v, j, target->alpha, sums[j * TILE_VECTORS], target->beta, target->beta != 0, old));
    }
    move_lanes(true, values, target, target->runs + v, lanes);
}

// One whole vector of each column. `reads` is a constant.
FUNCTION void update_vectors(const Target* RESTRICT target, uint v, const Vector* RESTRICT sums, bool reads) {
    GLOBAL STORED(OUTPUT)* rows = target->data + (SIGNED_INDEX)target->runs[v].offsets[0];
    const REAL alpha = target->alpha, beta = target->beta;
    const Place* places = target->places;
    NO_UNROLL for (uint j = 0, columns = target->columns; j < columns; j++) {
        update_vector(target, rows + (SIGNED_INDEX)places[j].offset, v, j, alpha, sums[j * TILE_VECTORS], beta, reads);
    }
}

// AMX's product of a short depth is over before its tile of C could be fetched. So each tile fetches the one beside it, which
// is written a sweep later. `reads` is a constant.
FUNCTION void update_whole_columns(const Target* RESTRICT target, const Vector* RESTRICT tile, bool reads) {
    const REAL alpha = target->alpha, beta = target->beta;
    const Place* places = target->places;
    const long beside = (long)(SIGNED_INDEX)(places[1].offset - places[0].offset) * TILE_COLUMNS;
    GLOBAL STORED(OUTPUT)* rows[TILE_VECTORS];
    UNROLL for (int v = 0; v < TILE_VECTORS; v++) rows[v] = target->data + (SIGNED_INDEX)target->runs[v].offsets[0];
    NO_UNROLL for (uint j = 0, columns = target->columns; j < columns; j++) {
        UNROLL for (int v = 0; v < TILE_VECTORS; v++) {
            GLOBAL STORED(OUTPUT)* to = rows[v] + (SIGNED_INDEX)places[j].offset;
            if (v * LANES * sizeof(STORED(OUTPUT)) % CACHE_LINE == 0) PREFETCH(to + beside);
            update_vector(target, to, v, j, alpha, tile[j * TILE_VECTORS + v], beta, reads);
        }
    }
}

OUT_OF_LINE void update(const Target* RESTRICT target, const Vector* tile) {
#if HAS_TILES
    if (is_whole(target, 0) && is_whole(target, 1)) {
        if (target->beta == 0) {
            update_whole_columns(target, tile, false);
        } else {
            update_whole_columns(target, tile, true);
        }
        return;
    }
#endif
    NO_UNROLL for (uint v = 0; v < vectors_for(target->rows); v++) {
        if (!is_whole(target, v)) {
            update_by_lanes(target, v, SMALLER(LANES, target->rows - v * LANES), tile + v);
        } else if (target->beta == 0) {
            update_vectors(target, v, tile + v, false);
        } else {
            update_vectors(target, v, tile + v, true);
        }
    }
}

// Adds what earlier steps of the depth left in `kept`, and leaves the total there for later ones. Returns
// where the next tile's sums are kept.
FUNCTION LOCAL REAL* carry(Vector* tile, uint vectors, uint columns, LOCAL REAL* kept, bool is_first) {
    NO_UNROLL for (uint j = 0; j < columns; j++, tile += TILE_VECTORS) {
        NO_UNROLL for (uint v = 0; v < vectors; v++, kept += LANES) {
            if (!is_first) tile[v] += LOAD(LOCAL, REAL, kept);
            STORE(LOCAL, REAL, kept, tile[v]);
        }
    }
    return kept;
}
