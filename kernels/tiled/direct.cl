// Convolution with no matrix product, for groups of few channels. A work-item holds a tile of TILE_H x TILE_W pixels in
// LANES channels, and the patch of the other image that it meets. The tile is of x in backward-data, and else of y.
// With OWN_INPUTS each lane is a group of one channel. Otherwise the lanes are in one group, and share a patch.
#include "common/grid.h"
#include "dialect/repeat.h"
#include "tiled/planes.h"

#define PATCH_LANES (OWN_INPUTS ? LANES : 1)
#define TAPS (FILTER_H * FILTER_W)

// Pixel i of a tile and tap r meet at pixel REACH / DIVISOR of the patch, if that is whole. The patch has every STEP-th
// pixel of its image, from FIRST on.
#define REACH(i, r, A) ((i) * PIXEL_MOVE_##A + (r) * TAP_MOVE_##A + SHIFT_##A)
#define MEETS(i, r, A) (REACH(i, r, A) % DIVISOR_##A == 0)
#define IN_PATCH(i, r, A) (REACH(i, r, A) / DIVISOR_##A / STEP_##A)
#define PATCH_AT(i, j, tap, lane) \
    patch[IN_PATCH(i, tap / FILTER_W, H)][IN_PATCH(j, tap % FILTER_W, W) * PATCH_LANES + lane % PATCH_LANES]

#define FOR_EACH_PIXEL(i, j) UNROLL for (int i = 0; i < TILE_H; i++) UNROLL for (int j = 0; j < TILE_W; j++)
#define FOR_EACH_WEIGHT(lane, r, s)                                                      \
    UNROLL for (int lane = 0; lane < LANES; lane++) UNROLL for (int r = 0; r < FILTER_H; r++) \
    UNROLL for (int s = 0; s < FILTER_W; s++)

FUNCTION void read_patch(REAL patch[PATCH_H][PATCH_W * PATCH_LANES], GLOBAL const STORED(INPUT)* RESTRICT a,
                         Planes planes, Spot tile, uint channel) {
    Spot spot = {tile.item, channel, tile.row * (TILE_H * PIXEL_MOVE_H / DIVISOR_H),
                 tile.column * (TILE_W * PIXEL_MOVE_W / DIVISOR_W)};
#define READ_PATCH_ROW(u) read_row(patch[u], a, planes, A_VECTORS, spot, FIRST_H + u * STEP_H, FIRST_W, PATCH_W, STEP_W, PATCH_LANES)
    REPEAT(PATCH_H, READ_PATCH_ROW);
}

#ifndef WEIGHTS_GRADIENT

FUNCTION void multiply_tap(REAL sums[TILE_H][TILE_W * LANES], REAL patch[PATCH_H][PATCH_W * PATCH_LANES], int tap,
                           int lane, REAL weight) {
    FOR_EACH_PIXEL(i, j) {
        if (!MEETS(i, tap / FILTER_W, H) || !MEETS(j, tap % FILTER_W, W)) continue;
        sums[i][j * LANES + lane] = multiply_add(PATCH_AT(i, j, tap, lane), weight, sums[i][j * LANES + lane]);
    }
}

// Of a group, `writes` channels have tiles and `reads` have patches. A work-item takes `run` tiles, down an image.
// The strides of w are those between groups, written channels, read channels, rows and columns.
KERNEL(THREADS) tiled_direct(uint writes, uint reads, uint run, REAL alpha, REAL beta, INDEX count, TILING_PARAMETERS,
                             GLOBAL const STORED(INPUT)* RESTRICT a, PLANES_PARAMETERS(a),
                             GLOBAL const STORED(INPUT)* RESTRICT w, long w_offset, INDEX w_group, INDEX w_written,
                             INDEX w_read, INDEX w_row, INDEX w_column,
                             GLOBAL STORED(OUTPUT)* RESTRICT c, PLANES_PARAMETERS(c) FUSION_PARAMETERS GRID_PARAMETERS) {
    const Tiling tiling = TILING;
    const Planes a_planes = PLANES(a, A), c_planes = PLANES(c, C);
    const Fusion fusion = FUSION(0);
    if (OWN_INPUTS) writes = reads = 1;
    FOR_EACH_ITEM(INDEX, item, count, THREADS) {
        Spot tile = tile_numbered(tiling, item);
        uint channel = tile.channel * LANES, group = channel / writes;
        GLOBAL const STORED(INPUT)* filters = w + w_offset + (group * w_group + channel % writes * w_written);
#define WEIGHT_AT(read, tap, lane) \
    filters[(read) * w_read + tap / FILTER_W * w_row + tap % FILTER_W * w_column + lane * (OWN_INPUTS ? w_group : w_written)]
#if OWN_INPUTS
        REAL weights[LANES][FILTER_H][FILTER_W];
        STORED(INPUT) four[4];
        FOR_EACH_WEIGHT(lane, r, s) {
            const int tap = r * FILTER_W + s, i = lane * TAPS + tap;
            if (W_VECTORS && i % 4 == 0) read_four(four, filters + i, true);
            weights[lane][r][s] = WIDEN(INPUT, W_VECTORS ? four[i % 4] : WEIGHT_AT(0, tap, lane));
        }
#define WEIGHT(tap, lane) weights[lane][tap / FILTER_W][tap % FILTER_W]
#else
#define WEIGHT(tap, lane) WIDEN(INPUT, WEIGHT_AT(read, tap, lane))
#endif
        tile.row *= run;
        NO_UNROLL for (uint end = min(tile.row + run, (c_height + TILE_H - 1) / TILE_H); tile.row < end; tile.row++) {
            REAL sums[TILE_H][TILE_W * LANES];
            FOR_EACH_PIXEL(i, j) {
                UNROLL for (int lane = 0; lane < LANES; lane++) sums[i][j * LANES + lane] = 0;
            }
            NO_UNROLL for (uint read = 0; read < reads; read++) {
                REAL patch[PATCH_H][PATCH_W * PATCH_LANES];
                read_patch(patch, a + a_offset, a_planes, tile, group * reads + read);
#define MULTIPLY_TAP(tap) UNROLL for (int lane = 0; lane < LANES; lane++) multiply_tap(sums, patch, tap, lane, WEIGHT(tap, lane))
                REPEAT(TAPS, MULTIPLY_TAP);
            }
            Spot spot = {tile.item, channel, tile.row * TILE_H, tile.column * TILE_W};
#define WRITE_ROW(i) write_row(c + c_offset, c_planes, C_VECTORS, spot, i, sums[i], TILE_W, LANES, alpha, beta, &fusion)
            REPEAT(TILE_H, WRITE_ROW);
        }
    }
}

#else

// So many of a work-item's sums go through local memory together.
#define CHUNK SMALLER(LANES * TAPS, 18)

FUNCTION void multiply_pixel(REAL sums[LANES][FILTER_H][FILTER_W], REAL patch[PATCH_H][PATCH_W * PATCH_LANES],
                             REAL pixels[TILE_H][TILE_W * LANES], int i, int j) {
    FOR_EACH_WEIGHT(lane, r, s) {
        sums[lane][r][s] = multiply_add(PATCH_AT(i, j, (r * FILTER_W + s), lane), pixels[i][j * LANES + lane], sums[lane][r][s]);
    }
}

// A pixel past the edge of y must not turn an infinity in x into NaN.
FUNCTION void multiply_row(REAL sums[LANES][FILTER_H][FILTER_W], REAL patch[PATCH_H][PATCH_W * PATCH_LANES],
                           REAL pixels[TILE_H][TILE_W * LANES], int i, Spot spot, Planes y) {
#define MULTIPLY_PIXEL(j) if (spot.row + i < y.height && spot.column + j < y.width) multiply_pixel(sums, patch, pixels, i, j)
    REPEAT(TILE_W, MULTIPLY_PIXEL);
}

// Leaves the sums from `first` on in local memory, for the whole group.
FUNCTION void share_chunk(LOCAL REAL* all_sums, REAL sums[LANES][FILTER_H][FILTER_W], int first) {
    if (first > 0) group_barrier();
    UNROLL for (int i = 0; i < CHUNK; i++) {
        const int sum = SMALLER(first + i, LANES * TAPS - 1);
        all_sums[i * (THREADS + 1) + local_id()] = sums[sum / TAPS][sum % TAPS / FILTER_W][sum % FILTER_W];
    }
    group_barrier();
}

// Adds up that chunk for each of the group's `spread` strands from `first` on, of which `count` exist.
FUNCTION void store_chunk(GLOBAL STORED(OUTPUT)* c, Planes planes, LOCAL const REAL* all_sums, int chunk, uint first,
                          uint count, uint spread, uint reads, REAL alpha, REAL beta) {
    const Fusion fusion = {0};
    NO_UNROLL for (uint result = local_id(); result < CHUNK * spread; result += THREADS) {
        uint i = result % CHUNK, owner = result / CHUNK, tap = (chunk + i) % TAPS;
        if (chunk + i >= LANES * TAPS || owner >= count) continue;
        REAL sum = 0;
        for (uint lane = 0; lane < THREADS / spread; lane++) sum += all_sums[i * (THREADS + 1) + lane * spread + owner];
        Spot spot = {(first + owner) / reads * LANES + (chunk + i) / TAPS, (first + owner) % reads, tap / FILTER_W,
                     tap % FILTER_W};
        write_row(c, planes, NO_VECTORS, spot, 0, &sum, 1, 1, alpha, beta, &fusion);
    }
}

// A strand is the filters between LANES channels of y (b) and one of their `reads` channels of x (a). A group takes
// `spread` strands over one slice of the tiles, and adds its work-items' sums in a fixed order.
KERNEL(THREADS) tiled_direct_weights(uint writes, uint reads, uint strands, uint spread, uint slice_tiles, REAL alpha,
                                     REAL beta, INDEX count, TILING_PARAMETERS,
                                     GLOBAL const STORED(INPUT)* RESTRICT a, PLANES_PARAMETERS(a),
                                     GLOBAL const STORED(INPUT)* RESTRICT b, PLANES_PARAMETERS(b),
                                     GLOBAL STORED(OUTPUT)* RESTRICT c, PLANES_PARAMETERS(c), long c_slice GRID_PARAMETERS) {
    SHARED REAL all_sums[CHUNK * (THREADS + 1)];
    const Tiling tiling = TILING;
    const Planes a_planes = PLANES(a, A), b_planes = PLANES(b, B), c_planes = PLANES(c, C);
    if (OWN_INPUTS) writes = reads = 1;
    uint bundles = (strands + spread - 1) / spread, slice = GROUP / bundles, first = GROUP % bundles * spread;
    uint strand = first + local_id() % spread, tile_lane = local_id() / spread, tile_lanes = THREADS / spread;
    uint channel = strand / reads * LANES;

    REAL sums[LANES][FILTER_H][FILTER_W];
    FOR_EACH_WEIGHT(lane, r, s) sums[lane][r][s] = 0;
    uint end = strand < strands && tile_lane < tile_lanes ? min((uint)count, (slice + 1) * slice_tiles) : 0;
    NO_UNROLL for (uint number = slice * slice_tiles + tile_lane; number < end; number += tile_lanes) {
        Spot tile = tile_numbered(tiling, number), spot = {tile.item, channel, tile.row * TILE_H, tile.column * TILE_W};
        REAL patch[PATCH_H][PATCH_W * PATCH_LANES], pixels[TILE_H][TILE_W * LANES];
        read_patch(patch, a + a_offset, a_planes, tile, channel / writes * reads + strand % reads);
#define READ_ROW(i) read_row(pixels[i], b + b_offset, b_planes, B_VECTORS, spot, i, 0, TILE_W, 1, LANES)
        REPEAT(TILE_H, READ_ROW);
#define MULTIPLY_ROW(i) multiply_row(sums, patch, pixels, i, spot, b_planes)
        REPEAT(TILE_H, MULTIPLY_ROW);
    }

    c += c_offset + slice * c_slice;
#define ADD_CHUNK(number)                           \
    share_chunk(all_sums, sums, number * CHUNK), \
        store_chunk(c, c_planes, all_sums, number * CHUNK, first, strands - first, spread, reads, alpha, beta)
    REPEAT((LANES * TAPS + CHUNK - 1) / CHUNK, ADD_CHUNK);
}

#endif
