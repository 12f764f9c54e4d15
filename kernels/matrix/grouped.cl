// Convolutions in groups of GROUP_CHANNELS (4, 8 or 16), with the channels last, on NVIDIA's mma.sync. A group of work-items
// takes SLAB channels of some tiles of an image, and each warp 16 of those. It copies a tile's patch to local memory once,
// and reads every tap from there, while the next tile's is on its way.
//
// A tile is `height` x `width` cells. A cell is one pixel, or in a data gradient DIVISOR_H x DIVISOR_W: one of each phase.
#include "common/grid.h"
#include "tiled/planes.h"

#define THREADS 128
#define SLAB 64
#define TAPS (FILTER_H * FILTER_W)
// Of a pixel in local memory. With the gap, the same 16 bytes of 8 neighbours cover every bank.
#define PITCH (SLAB * ELEMENT_BYTES + 16)

// Divides a number below 1024 by one below 1024.
#define RECIPROCAL_OF(divisor) (((1u << 20) + (divisor) - 1) / (divisor))
#define QUOTIENT(number, reciprocal) ((number) * (reciprocal) >> 20)

// The pixel of the patch that a tap reads for a phase of the first cell, times DIVISOR. A tap belongs to the phases for which
// that is whole.
#define REACH(axis, phase, tap) ((phase) + (tap) * TAP_MOVE##axis + SHIFT##axis)
#define MEETS(axis, phase, tap) (REACH(axis, phase, tap) % DIVISOR##axis == 0)

#define TILE_PARAMETERS \
    uint channels, uint height, uint width, uint patch_height, uint patch_width, uint slice_tiles, REAL alpha, REAL beta, \
        INDEX count, TILING_PARAMETERS, GLOBAL const ushort* RESTRICT a, PLANES_PARAMETERS(a)
#define SLABS ((channels + SLAB - 1) / SLAB)
#define STAGE_SIZE (ROOM * PITCH)

// A kernel has two stages of `memory`, and defines COPY_TILE(stage, corner). AWAIT_TILE gives it a tile's `corner` and `stage`.
#define CORNER(number) corner_of(tiling, number, GROUP % SLABS, height, width)
#define START_TILES                                                                                           \
    const Tiling tiling = TILING;                                                                             \
    const INDEX first_tile = (INDEX)(GROUP / SLABS) * slice_tiles, end_tile = min(count, first_tile + slice_tiles); \
    COPY_TILE(local_address(memory), CORNER(first_tile))
#define FOR_EACH_TILE(number) NO_UNROLL for (INDEX number = first_tile; number < end_tile; number++)
#define AWAIT_TILE(number)                                                                                    \
    const Spot corner = CORNER(number);                                                                       \
    const uint turn = (uint)(number - first_tile) % 2;                                                        \
    const Address stage = local_address(memory) + turn * STAGE_SIZE;                                          \
    CLOSE_BATCH_OF_COPIES();                                                                                  \
    AWAIT_COPIES(0);                                                                                          \
    group_barrier();                                                                                          \
    if (number + 1 < end_tile) COPY_TILE(local_address(memory) + (1 - turn) * STAGE_SIZE, CORNER(number + 1))

// Starts to copy `rows` x `columns` pixels from a spot on. Those outside the image, and then any up to `pixels`, are zeros.
FUNCTION void copy_pixels(Address to, GLOBAL const ushort* data, Planes planes, Spot first, uint channels, uint rows, uint columns,
                          uint pixels) {
    const uint reciprocal = RECIPROCAL_OF(columns), vector = local_id() % 8;
    first.channel += 8 * vector;
    data += first.item * planes.item + first.channel;
    _Pragma("unroll 2") for (uint pixel = local_id() / 8; pixel < pixels; pixel += THREADS / 8) {
        const uint i = QUOTIENT(pixel, reciprocal), row = first.row + i, column = first.column + pixel - i * columns;
        const bool is_real = i < rows && row < planes.height && column < planes.width && first.channel < channels;
        copy_vector(16, to + pixel * PITCH + 16 * vector, data + (is_real ? row * planes.row + column * planes.column : 0), is_real);
    }
}

FUNCTION void copy_patch(Address to, GLOBAL const ushort* data, Planes planes, Spot cell, uint channels, uint rows, uint columns) {
    cell.row = cell.row * PIXEL_MOVE_H + FIRST_H;
    cell.column = cell.column * PIXEL_MOVE_W + FIRST_W;
    copy_pixels(to, data, planes, cell, channels, rows, columns, rows * columns);
}

// The first cell and channel of a tile.
FUNCTION Spot corner_of(Tiling tiling, INDEX number, uint slab, uint height, uint width) {
    const Spot tile = tile_numbered(tiling, number), corner = {tile.item, slab * SLAB, tile.row * height, tile.column * width};
    return corner;
}

// Where a lane's line of a matrix starts within a pixel. `eighth` says which 8 of the warp's channels it has.
FUNCTION uint place_in_pixel(uint eighth) { return (local_id() / WAVE * 16 + eighth * 8) * ELEMENT_BYTES; }

FUNCTION uint place_of_cell(uint row, uint column, uint patch_width) {
    return (row * PIXEL_MOVE_H * patch_width + column * PIXEL_MOVE_W) * PITCH;
}

#if WEIGHTS_GRADIENT
#include "matrix/grouped_weights.h"
#else
#include "matrix/grouped_images.h"
#endif
