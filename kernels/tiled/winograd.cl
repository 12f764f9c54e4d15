// Winograd's transforms on GPUs. A work-item takes one tile in one channel.
#include "tiled/spectra.h"

// Mesa unrolls only loops of up to 32 rounds, whose bounds are constants.
#define FOR_EACH_POSITION(i, j) UNROLL for (int i = 0; i < 6; i++) UNROLL for (int j = 0; j < 6; j++)

#ifdef SIDE

// Of the 3 x 3 windows that the tile's first `rows` and `columns` results meet, the least sum of sizes.
FUNCTION REAL least_window(REAL triples[6][4], uint rows, uint columns) {
    REAL least = INFINITE;
    UNROLL for (uint i = 0; i < 4; i++) {
        UNROLL for (uint j = 0; j < 4; j++) {
            const REAL window = triples[i][j] + triples[i + 1][j] + triples[i + 2][j];
            least = i < rows && j < columns && window < least ? window : least;
        }
    }
    return least;
}

// A spectrum is made from a square with this SIDE, which starts TOP rows and LEFT columns from its tile. The tiles are
// those of an image of `height` x `width`.
KERNEL(THREADS) winograd_spread(INDEX count, TILING_PARAMETERS, GLOBAL const STORED(INPUT)* RESTRICT a,
                                PLANES_PARAMETERS(a), GLOBAL REAL* RESTRICT spectra, SPECTRA_PARAMETERS, uint height,
                                uint width GRID_PARAMETERS) {
    const Tiling tiling = TILING;
    const Planes planes = PLANES(a, A);
    FOR_EACH_ITEM(INDEX, item, count, THREADS) {
        Spot tile = tile_numbered(tiling, item), spot = {tile.item, tile.channel, 4 * tile.row, 4 * tile.column};
        REAL values[36], triples[6][4], squares = 0, magnitude = 0, least = INFINITE;
#define READ_ROW(i) read_row(values + 6 * i, a + a_offset, planes, A_VECTORS, spot, TOP + i, LEFT, SIDE, 1, 1)
        REPEAT(SIDE, READ_ROW);
        UNROLL for (int i = 0; i < SIDE; i++) {
            const REAL* row = values + 6 * i;
            UNROLL for (int j = 0; j < SIDE; j++) squares = multiply_add(row[j], row[j], squares);
            UNROLL for (int j = 0; j < SIDE - 2; j++) triples[i][j] = fabs(row[j]) + fabs(row[j + 1]) + fabs(row[j + 2]);
            UNROLL for (int j = 0; j < SIDE - 2; j += 3) magnitude += triples[i][j];
            UNROLL for (int j = 0; j < SIDE; j++) least = SMALLER(fabs(row[j]), least);
        }
        GLOBAL REAL* to = SPECTRUM_OF(tile);
        to[ENERGY * position_stride] = energy_of(squares, magnitude, SIDE == 6 ? IMAGE_SCALE : FILTER_SCALE);
        to[LEAST * position_stride] = SIDE == 6 ? least_window(triples, height - spot.row, width - spot.column) : least;

        UNROLL for (int i = 0; i < SIDE; i++) SIDE == 6 ? interpolate(values + 6 * i, 1) : evaluate(values + 6 * i, 1);
        UNROLL for (int j = 0; j < 6; j++) SIDE == 6 ? interpolate(values + j, 6) : evaluate(values + j, 6);
        FOR_EACH_POSITION(i, j) to[(6 * i + j) * position_stride] = values[6 * i + j];
    }
}

#else

// Leaves a tile that may not be accurate to tiled/winograd_direct.cl.
KERNEL(THREADS) winograd_collect(INDEX count, TILING_PARAMETERS, GLOBAL STORED(OUTPUT)* RESTRICT c, PLANES_PARAMETERS(c),
                                 GLOBAL REAL* RESTRICT spectra, SPECTRA_PARAMETERS, REAL weight, REAL alpha,
                                 REAL beta FUSION_PARAMETERS GRID_PARAMETERS) {
    const Tiling tiling = TILING;
    const Planes planes = PLANES(c, C);
    const Fusion fusion = FUSION(0);
    FOR_EACH_ITEM(INDEX, item, count, THREADS) {
        Spot tile = tile_numbered(tiling, item), spot = {tile.item, tile.channel, 4 * tile.row, 4 * tile.column};
        GLOBAL REAL* from = SPECTRUM_OF(tile);
        REAL values[36], squares = 0, least = INFINITE;
        FOR_EACH_POSITION(i, j) values[6 * i + j] = from[(6 * i + j) * position_stride];
        const REAL energy = from[ENERGY * position_stride], least_terms = from[LEAST * position_stride];
        FOR_EACH_POSITION(i, j) squares = multiply_add(values[6 * i + j], values[6 * i + j], squares);
        UNROLL for (int j = 0; j < 6; j++) combine(values + j, 6);
        UNROLL for (int i = 0; i < 4; i++) {
            combine(values + 6 * i, 1);
            UNROLL for (int j = 0; j < 4; j++) {
                const REAL size = fabs(values[6 * i + j]);
                least = spot.row + i < planes.height && spot.column + j < planes.width && size < least ? size : least;
            }
        }
        const REAL noise = noise_of(energy, squares, weight);
        const bool is_accurate = IS_ACCURATE(noise, LARGER(least, least_terms));
        from[DOUBT * position_stride] = is_accurate ? -1 : noise;
        if (!is_accurate) {
            UNROLL for (int p = 0; p < 16; p++) from[p * position_stride] = values[p / 4 * 6 + p % 4];
            continue;
        }
#define WRITE_ROW(i) write_row(c + c_offset, planes, C_VECTORS, spot, i, values + 6 * i, 4, 1, alpha, beta, &fusion)
        REPEAT(4, WRITE_ROW);
    }
}

#endif
