// Convolutions in groups of GROUP_CHANNELS (4, 8, 16 or 32), with the channels last, on NVIDIA's mma.sync. A group of work-items
// takes SLAB channels of some tiles of an image, and each warp 16 of those. It copies a tile's patch to local memory once,
// and reads every tap from there, while the next tiles' are on their way.
//
// A tile is `height` x `width` cells. A cell is one pixel, or in a data gradient DIVISOR_H x DIVISOR_W: one of each phase.
#include "common/grid.h"
#include "tiled/planes.h"

#define TEAM 128  // Four warps.
#define THREADS (TEAMS * TEAM)
#define SLAB 64
#define TAPS (FILTER_H * FILTER_W)
#define SIXTEENS LARGER(1, GROUP_CHANNELS / 16)  // Of channels in a patch, that a warp reads.

// Where a pixel lies in its row in local memory. With a gap after each cell's pixels, the same 16 bytes of 8 neighbouring cells
// cover every bank. The host chooses `row_bytes` so that they do across the end of a row too.
#define PLACE_IN_ROW(column, move) ((column) * SLAB * ELEMENT_BYTES + (column) / (move) * 16)

// Divides a number below 1024 by one below 1024.
#define RECIPROCAL_OF(divisor) (((1u << 20) + (divisor) - 1) / (divisor))
#define QUOTIENT(number, reciprocal) ((number) * (reciprocal) >> 20)

// The pixel of the patch that a tap reads for a phase of the first cell, times DIVISOR. A tap belongs to the phases for which
// that is whole.
#define REACH(axis, phase, tap) ((phase) + (tap) * TAP_MOVE##axis + SHIFT##axis)
#define MEETS(axis, phase, tap) (REACH(axis, phase, tap) % DIVISOR##axis == 0)

#define TILE_PARAMETERS                                                                                                       \
    uint channels, uint height, uint width, uint patch_height, uint patch_width, uint row_bytes, uint stage_bytes,            \
        uint slice_tiles, REAL alpha, REAL beta, INDEX count, TILING_PARAMETERS, GLOBAL const ushort* RESTRICT a, PLANES_PARAMETERS(a)
#define SLABS ((channels + SLAB - 1) / SLAB)

// A kernel has STAGES stages from `stages` on, and defines COPY_TILE(stage, corner). AWAIT_TILE gives it a tile's `corner` and `stage`.
#define CORNER(number) corner_of(tiling, number, slab, height, width)
#define COPY_IF_ANY(number, turn)                                                      \
    if (number < end_tile) COPY_TILE(stages + (turn) * stage_bytes, CORNER(number)); \
    CLOSE_BATCH_OF_COPIES()
#define START_TILES                                                                                                 \
    const Tiling tiling = TILING;                                                                                   \
    const INDEX first_tile = (INDEX)(GROUP / SLABS) * slice_tiles, end_tile = min(count, first_tile + slice_tiles); \
    NO_UNROLL for (uint turn = 0; turn < STAGES - 1; turn++) { COPY_IF_ANY(first_tile + turn, turn); }
#define FOR_EACH_TILE(number) NO_UNROLL for (INDEX number = first_tile; number < end_tile; number++)
#define AWAIT_TILE(number)                                  \
    const Spot corner = CORNER(number);                     \
    const uint turn = (uint)(number - first_tile) % STAGES; \
    const Address stage = stages + turn * stage_bytes;      \
    AWAIT_COPIES(STAGES - 2);                               \
    group_barrier();                                        \
    COPY_IF_ANY(number + STAGES - 1, (turn == 0 ? STAGES : turn) - 1)

// Starts to copy `rows` x `columns` pixels from a spot on, with zeros for those outside the image. `move` is a constant.
FUNCTION void copy_pixels(Address to, uint row_bytes, uint move, GLOBAL const ushort* data, Planes planes, Spot first, uint channels,
                          uint rows, uint columns) {
    first.channel += local_id() % 8 * 8;
    const INDEX top_row = (SIGNED_INDEX)(int)first.row;  // It may lie above the image.
    NO_UNROLL for (uint j = local_id() % TEAM / 8; j < columns; j += TEAM / 8) {
        const uint end_row = first.column + j < planes.width && first.channel < channels ? planes.height : 0;
        const INDEX top = first.item * planes.item + first.channel + top_row * planes.row + (first.column + j) * planes.column;
        const Address column = to + PLACE_IN_ROW(j, move) + local_id() % 8 * 16;
        _Pragma("unroll 4") for (uint i = local_id() / TEAM % TEAMS; i < rows; i += TEAMS) {
            copy_vector(16, false, column + i * row_bytes, element_at(data, (SIGNED_INDEX)(top + i * planes.row)), first.row + i < end_row);
        }
    }
}

#define COPY_PATCH(to, cell) \
    copy_pixels(to, row_bytes, PIXEL_MOVE_W, a + a_offset, a_planes, corner_of_patch(cell), channels, patch_height, patch_width)

FUNCTION Spot corner_of_patch(Spot cell) {
    const Spot corner = {cell.item, cell.channel, cell.row * PIXEL_MOVE_H + FIRST_H, cell.column * PIXEL_MOVE_W + FIRST_W};
    return corner;
}

// The first cell and channel of a tile.
FUNCTION Spot corner_of(Tiling tiling, INDEX number, uint slab, uint height, uint width) {
    const Spot tile = tile_numbered(tiling, number), corner = {tile.item, slab * SLAB, tile.row * height, tile.column * width};
    return corner;
}

// Within the slab: the first of the warp's own channels, and the first that it reads of a patch.
FUNCTION uint first_own() { return local_id() % TEAM / WAVE * 16; }
FUNCTION uint first_read() { return first_own() / (16 * SIXTEENS) * (16 * SIXTEENS); }

// Where a lane's line of a matrix starts in a patch, for the cell's first tap.
FUNCTION uint place_of_cell(uint row, uint column, uint row_bytes) {
    return row * PIXEL_MOVE_H * row_bytes + column * PLACE_IN_ROW(PIXEL_MOVE_W, PIXEL_MOVE_W) +
           (first_read() + local_id() % WAVE / 16 * 8) * ELEMENT_BYTES;
}

// Two neighbours exchange half of an atom's sums in the upper or the lower rows. Each then has four columns, from FIRST_OF_RUN.
#define FIRST_OF_RUN (local_id() % 2 * 8 + local_id() / 2 % 2 * 4)
FUNCTION void gather_run(Exchange exchange, REAL run[4], const REAL sums[8], int is_lower) {
    const bool is_odd = local_id() % 2;
    UNROLL for (int e = 0; e < 2; e++) {
        const REAL left = sums[2 * is_lower + e], right = sums[4 + 2 * is_lower + e];
        const REAL taken = from_lane_xor(exchange, is_odd ? left : right, 1);
        run[e] = is_odd ? taken : left;
        run[2 + e] = is_odd ? right : taken;
    }
}

#if WEIGHTS_GRADIENT
#include "matrix/grouped_weights.h"
#else
#include "matrix/grouped_images.h"
#endif
