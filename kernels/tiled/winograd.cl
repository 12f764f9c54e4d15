// Winograd's transforms on GPUs. A work-item takes one tile in one channel. SIDE is that of the square of pixels that
// a spectrum is made from, or gives.
#include "common/grid.h"
#include "tiled/planes.h"

typedef REAL Vector;
#include "common/winograd.h"

// The strides are those between a spectrum's values, and between items, channels, rows and columns of tiles.
#define SPECTRA_PARAMETERS long spectra_offset, INDEX position_stride, INDEX item_stride, INDEX channel_stride, INDEX row_stride, INDEX column_stride
#define SPECTRUM_OF(tile) \
    (spectra + spectra_offset + (tile.item * item_stride + tile.channel * channel_stride + tile.row * row_stride + tile.column * column_stride))

#define FOR_EACH_POSITION(i, j) UNROLL for (int i = 0; i < 6; i++) UNROLL for (int j = 0; j < 6; j++)

#ifdef TOP

// A tile's square starts TOP rows and LEFT columns from the tile.
KERNEL(THREADS) winograd_spread(INDEX count, TILING_PARAMETERS, GLOBAL const STORED(INPUT)* RESTRICT a,
                                PLANES_PARAMETERS(a), GLOBAL REAL* RESTRICT spectra, SPECTRA_PARAMETERS GRID_PARAMETERS) {
    const Tiling tiling = TILING;
    const Planes planes = PLANES(a, A);
    FOR_EACH_ITEM(INDEX, item, count, THREADS) {
        Spot tile = tile_numbered(tiling, item), spot = {tile.item, tile.channel, 4 * tile.row, 4 * tile.column};
        REAL values[36];
        UNROLL for (int i = 0; i < SIDE; i++) {
            read_row(values + 6 * i, a + a_offset, planes, A_VECTORS, spot, TOP + i, LEFT, SIDE, 1, 1);
            SIDE == 6 ? interpolate(values + 6 * i, 1) : evaluate(values + 6 * i, 1, SIDE);
        }
        UNROLL for (int j = 0; j < 6; j++) SIDE == 6 ? interpolate(values + j, 6) : evaluate(values + j, 6, SIDE);
        GLOBAL REAL* to = SPECTRUM_OF(tile);
        FOR_EACH_POSITION(i, j) to[(6 * i + j) * position_stride] = values[6 * i + j];
    }
}

#else

KERNEL(THREADS) winograd_collect(INDEX count, TILING_PARAMETERS, GLOBAL STORED(OUTPUT)* RESTRICT c, PLANES_PARAMETERS(c),
                                 GLOBAL const REAL* RESTRICT spectra, SPECTRA_PARAMETERS, REAL alpha,
                                 REAL beta FUSION_PARAMETERS GRID_PARAMETERS) {
    const Tiling tiling = TILING;
    const Planes planes = PLANES(c, C);
    const Fusion fusion = FUSION(0);
    FOR_EACH_ITEM(INDEX, item, count, THREADS) {
        Spot tile = tile_numbered(tiling, item), spot = {tile.item, tile.channel, 4 * tile.row, 4 * tile.column};
        GLOBAL const REAL* from = SPECTRUM_OF(tile);
        REAL values[36];
        FOR_EACH_POSITION(i, j) values[6 * i + j] = from[(6 * i + j) * position_stride];
        UNROLL for (int j = 0; j < 6; j++) combine(values + j, 6, SIDE);
        UNROLL for (int i = 0; i < SIDE; i++) {
            combine(values + 6 * i, 1, SIDE);
            write_row(c + c_offset, planes, C_VECTORS, spot, i, values + 6 * i, SIDE, 1, alpha, beta, &fusion);
        }
    }
}

#endif
