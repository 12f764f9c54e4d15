// Where the spectra of tiled/winograd.cl lie.
#include "common/grid.h"
#include "dialect/repeat.h"
#include "tiled/planes.h"

typedef REAL Vector;
#include "common/winograd.h"

// The strides are those between a spectrum's values, and between items, channels, rows and columns of tiles.
#define SPECTRA_PARAMETERS long spectra_offset, INDEX position_stride, INDEX item_stride, INDEX channel_stride, INDEX row_stride, INDEX column_stride
#define SPECTRUM_OF(tile) \
    (spectra + spectra_offset + (tile.item * item_stride + tile.channel * channel_stride + tile.row * row_stride + tile.column * column_stride))

#define INFINITE as_float(0x7f800000u)

// Once a tile is collected, this position holds -1 if it is written. Otherwise it holds the noise, and the first 16
// positions hold the results.
#define DOUBT ENERGY
