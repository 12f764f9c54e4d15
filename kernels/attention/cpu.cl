// Attention on a CPU. A core owns up to STRIP vectors of queries, or of keys, one in each lane, and passes over the other side
// in blocks. So the softmax needs no work across lanes, and both products are the same register tile.
#include "attention/cpu_rows.h"

#define TILE (LANES == 16 ? 8 : 4)
#define EACH_VECTOR(v) NO_UNROLL for (uint v = 0; v < vectors; v++)

#define EACH_SUM(j, v) UNROLL for (int j = 0; j < TILE; j++) UNROLL for (int v = 0; v < STRIP; v++) if (v < vectors)

// Here `vectors` and both strides are constants.
FUNCTION void multiply_fixed(int vectors, LOCAL Value* RESTRICT sums, LOCAL const Value* RESTRICT own,
                             LOCAL const float* RESTRICT other, int across, int along, uint count, uint depth,
                             const Value* RESTRICT factors) {
#pragma OPENCL FP_CONTRACT ON
    NO_UNROLL for (uint first = 0; first < count; first += TILE, sums += TILE * STRIP, other += TILE * across) {
        Value tile[TILE][STRIP];
        EACH_SUM(j, v) tile[j][v] = 0;
        _Pragma("unroll 2") for (size_t p = 0; p < depth; p++) {
            KEEP_ORDER;
            EACH_SUM(j, v) {
                tile[j][v] = own[p * STRIP + v] * other[j * across + p * along] + tile[j][v];
            }
        }
        EACH_SUM(j, v) {
            sums[j * STRIP + v] = along == 1 ? tile[j][v] : sums[j * STRIP + v] * factors[v] + tile[j][v];
        }
    }
}

#define MULTIPLY(sums, own, other, across, along, count, depth, factors)                                            \
    if (STRIP > 2 && vectors > 2) multiply_fixed(STRIP, sums, own, other, across, along, count, depth, factors);    \
    else if (STRIP > 1 && vectors > 1) multiply_fixed(SMALLER(STRIP, 2), sums, own, other, across, along, count, depth, factors); \
    else multiply_fixed(1, sums, own, other, across, along, count, depth, factors)

// The dot products of the own rows with `count` staged ones.
OUT_OF_LINE void find_scores(LOCAL Value* scores, LOCAL const Value* own, LOCAL const Value* stage, uint vectors, uint count,
                             uint depth) {
    MULTIPLY(scores, own, (LOCAL const float*)stage, PITCH, 1, count, depth, 0);
}

// Scales the sums, and adds `count` staged rows, each times its weight.
OUT_OF_LINE void add_weighted(LOCAL Value* sums, const Value* factors, LOCAL const Value* weights, LOCAL const Value* stage,
                              bool is_finite, uint vectors, uint count, uint columns) {
    LOCAL const float* rows = (LOCAL const float*)stage;
    if (is_finite) {
        MULTIPLY(sums, weights, rows, 1, PITCH, columns, count, factors);
        return;
    }
    NO_UNROLL for (uint column = 0; column < columns; column++) EACH_VECTOR(v) {
        Value sum = 0;
        NO_UNROLL for (uint p = 0; p < count; p++) sum += weighted(weights[p * STRIP + v], rows[p * PITCH + column]);
        sums[column * STRIP + v] = sums[column * STRIP + v] * factors[v] + sum;
    }
}

OUT_OF_LINE void transpose_square(Value square[LANES]) { transpose(square); }

OUT_OF_LINE void read_own(LOCAL Value* own, GLOBAL const Element* data, const Matrix* matrix, uint first, uint vectors) {
    EACH_VECTOR(v) NO_UNROLL for (uint column = 0; column < matrix->columns; column += LANES) {
        Value square[LANES];
        NO_UNROLL for (int l = 0; l < LANES; l++) square[l] = read_vector(data, matrix, first + v * LANES + l, column);
        transpose_square(square);
        UNROLL for (int l = 0; l < LANES; l++) own[(column + l) * STRIP + v] = square[l];
    }
}

OUT_OF_LINE void write_own(GLOBAL Element* data, const Matrix* matrix, uint first, uint count, LOCAL const Value* sums,
                           const Value* factors) {
    const uint vectors = vectors_for(count);
    EACH_VECTOR(v) NO_UNROLL for (uint column = 0; column < matrix->columns; column += LANES) {
        Value square[LANES];
        UNROLL for (int l = 0; l < LANES; l++) square[l] = sums[(column + l) * STRIP + v] * factors[v];
        transpose_square(square);
        NO_UNROLL for (uint l = 0; l < min(count - v * LANES, (uint)LANES); l++) {
            write_vector(data, matrix, first + v * LANES + l, column, square[l]);
        }
    }
}

KERNEL(1) cpu_attention(SHAPE_PARAMETERS TERM_PARAMETERS RESULT_PARAMETERS, uint tiles, LOCAL Value* room GRID_PARAMETERS) {
    LOCAL Value *own = room, *sums = own + PITCH * STRIP, *scores = sums + PITCH * STRIP, *stage = scores + BLOCK * STRIP;
#if PASS != FORWARD
    // The same again, for dy and v.
    const uint second = stage + BLOCK * PITCH / LANES - room;
    LOCAL Value *second_own = own + second, *slopes = scores + second, *second_stage = stage + second;
#endif
    OPEN_HEAD(GROUP / tiles)
    TERM_MATRICES RESULT_MATRICES
    // The vectors are shared out evenly, since a strip of one would wait on its loads.
    const uint own_rows = PASS == KEY_GRADIENTS ? keys : queries * SHARERS, tile = GROUP % tiles;
    const uint first_own = (ulong)vectors_for(own_rows) * tile / tiles * LANES;
    const uint own_count = min((uint)((ulong)vectors_for(own_rows) * (tile + 1) / tiles * LANES), own_rows) - first_own;
    const uint vectors = vectors_for(own_count);
    Value factors[STRIP];
    NO_UNROLL for (uint i = 0; i < PITCH * STRIP; i++) sums[i] = 0;

#if PASS == KEY_GRADIENTS
    LOCAL Value* second_sums = sums + second;
    NO_UNROLL for (uint i = 0; i < PITCH * STRIP; i++) second_sums[i] = 0;
    EACH_VECTOR(i) factors[i] = 1;
    read_own(own, MATRIX(k), first_own, vectors);
    read_own(second_own, MATRIX(v), first_own, vectors);
    NO_UNROLL for (uint first = FIRST_ROW_THAT_SEES(first_own); first < row_count; first += BLOCK) {
        const uint count = min(row_count - first, (uint)BLOCK);
        const bool is_q_finite = stage_rows(stage, MATRIX(q), first, count);
        find_scores(scores, own, stage, vectors, count, size);
        const bool is_dy_finite = stage_rows(second_stage, MATRIX(dy), first, count);
        find_scores(slopes, second_own, second_stage, vectors, count, width);
        NO_UNROLL for (uint j = 0; j < count; j++) {
            const uint row = first + j, seen = KEYS_SEEN_BY(row);
            GLOBAL const float* of_row = STATISTICS_OF(row);
#if DROPS
            const VALUE(i64) draw = DRAW_OF_ROW(row);
#endif
            EACH_VECTOR(i) {
                const uint key = first_own + i * LANES, at = j * STRIP + i;
                const Value logit = logit_of(scores[at], scale, BIASES_AT(row, key, seen));
                const Value weight = weighted(share_of(logit, of_row[0]), of_row[1]);
#define KEPT(value) AFTER_DROPOUT(value, draw, key + LANE_NUMBERS(uint))
                slopes[at] = weighted(weight, KEPT(slopes[at]) - of_row[2]);
                scores[at] = KEPT(weight);
            }
        }
        add_weighted(second_sums, factors, scores, second_stage, is_dy_finite, vectors, count, width);
        add_weighted(sums, factors, slopes, stage, is_q_finite, vectors, count, size);
    }
    write_own(MATRIX(dv), first_own, own_count, second_sums, factors);
    EACH_VECTOR(i) factors[i] = scale;
    write_own(MATRIX(dk), first_own, own_count, sums, factors);
#else
    Value tops[STRIP], totals[STRIP];
    EACH_VECTOR(i) tops[i] = LOWEST(T), totals[i] = 0;
    uint seen[STRIP * LANES], end = 0;
    NO_UNROLL for (uint l = 0; l < vectors * LANES; l++) end = max(end, seen[l] = KEYS_SEEN_BY(first_own + l));
#if DROPS
    long numbers[STRIP * LANES];
    VALUE(i64) draws[STRIP];
    NO_UNROLL for (uint l = 0; l < vectors * LANES; l++) numbers[l] = NUMBER_OF_ROW(first_own + l);
    EACH_VECTOR(i) draws[i] = DRAW_OF_QUERY(LOAD(__private, long, numbers + i * LANES));
#endif
#define KEPT(value) AFTER_DROPOUT(value, draws[i], (WIDE(uint))(first + j))
#if PASS == QUERY_GRADIENT
    Value mean_slopes[STRIP];
    read_own(second_own, MATRIX(dy), first_own, vectors);
    read_own(own, MATRIX(y), first_own, vectors);
    EACH_VECTOR(i) {
        Value sum = 0;
        NO_UNROLL for (uint p = 0; p < width; p++) sum = MAD(second_own[p * STRIP + i], own[p * STRIP + i], sum);
        mean_slopes[i] = sum;
    }
#endif
    read_own(own, MATRIX(q), first_own, vectors);
    NO_UNROLL for (uint first = 0; first < end; first += BLOCK) {
        const uint count = min(end - first, (uint)BLOCK);
        bool is_finite = stage_rows(stage, MATRIX(k), first, count);
        find_scores(scores, own, stage, vectors, count, size);
#if PASS == QUERY_GRADIENT
        stage_rows(second_stage, MATRIX(v), first, count);
        find_scores(slopes, second_own, second_stage, vectors, count, width);
#endif
        EACH_VECTOR(i) {
            Value top = tops[i], total = 0;
            NO_UNROLL for (uint part = 0; part < count; part += LANES) {
#ifdef MASK_TYPE
                Value biases[LANES];
                NO_UNROLL for (uint l = 0; l < LANES; l++) {
                    biases[l] = BIASES_AT(first_own + i * LANES + l, first + part, seen[i * LANES + l]);
                }
                transpose_square(biases);
#define BIAS_OF_KEY(j) biases[j - part]
#else
                const Words seen_by_lanes = LOAD(__private, uint, seen + i * LANES);
#define BIAS_OF_KEY(j) (first + j < seen_by_lanes ? CONSTANT(0.0) : LOWEST(T))
#endif
                NO_UNROLL for (uint j = part; j < min(part + LANES, count); j++) {
                    top = higher(top, scores[j * STRIP + i] = logit_of(scores[j * STRIP + i], scale, BIAS_OF_KEY(j)));
                }
            }
            const Value base = base_of(top);
            NO_UNROLL for (uint j = 0; j < count; j++) {
                const Value share = share_of(scores[j * STRIP + i], base);
                total += share;
#if PASS == FORWARD
                scores[j * STRIP + i] = KEPT(share);
#else
                scores[j * STRIP + i] = weighted(share, KEPT(slopes[j * STRIP + i]) - mean_slopes[i]);
#endif
            }
            factors[i] = share_of(tops[i], base), tops[i] = top, totals[i] = MAD(totals[i], factors[i], total);
        }
#if PASS == FORWARD
        is_finite = stage_rows(stage, MATRIX(v), first, count);
#endif
        add_weighted(sums, factors, scores, stage, is_finite, vectors, count, PASS == FORWARD ? width : size);
    }

    EACH_VECTOR(i) factors[i] = inverse_of(totals[i]);
#if PASS == FORWARD
    write_own(MATRIX(y), first_own, own_count, sums, factors);
#if LOG_SUMS
    EACH_VECTOR(i) tops[i] += log_f32(totals[i]);
    NO_UNROLL for (uint l = 0; l < own_count; l++) AT(log_sums, first_own + l, 0) = LANE(tops, l);
#endif
#else
    EACH_VECTOR(i) tops[i] = base_of(tops[i]);
    NO_UNROLL for (uint l = 0; l < own_count; l++) {
        GLOBAL float* of_row = STATISTICS_OF(first_own + l);
        of_row[0] = LANE(tops, l), of_row[1] = LANE(factors, l), of_row[2] = LANE(mean_slopes, l);
    }
    EACH_VECTOR(i) factors[i] *= scale;
    write_own(MATRIX(dq), first_own, own_count, sums, factors);
#endif
#endif
}
