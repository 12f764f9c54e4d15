// grouped.cl's weights gradient. An instruction takes 16 pixels of y, the warp's channels of dy, and 8 of x at one tap. The
// sums between different groups are dropped at the end.
KERNEL(THREADS) mma_grouped_weights(TILE_PARAMETERS, GLOBAL const ushort* RESTRICT b, PLANES_PARAMETERS(b),
                                    GLOBAL STORED(OUTPUT)* RESTRICT c, PLANES_PARAMETERS(c), long c_slice GRID_PARAMETERS) {
    SHARED uchar memory[2 * STAGE_SIZE];
    DECLARE_EXCHANGE;
    const Planes a_planes = PLANES(a, A), b_planes = PLANES(b, B), c_planes = PLANES(c, C);
    const uint slab = GROUP % SLABS, lane = local_id() % WAVE, cells = (height * width + 15) / 16 * 16, reciprocal = RECIPROCAL_OF(width);

    // A stage has the tile of dy, a pixel of zeros, and the patch of x.
#define COPY_TILE(stage, corner)                                                            \
    copy_pixels(stage, b + b_offset, b_planes, corner, channels, height, width, cells + 1), \
        copy_patch(stage + (cells + 1) * PITCH, a + a_offset, a_planes, corner, channels, patch_height, patch_width)
    START_TILES;
    REAL sums[TAPS][8];
    UNROLL for (int i = 0; i < TAPS * 8; i++) sums[i / 8][i % 8] = 0;
    FOR_EACH_TILE(number) {
        AWAIT_TILE(number);
        const Address zeros = stage + cells * PITCH, patch = zeros + PITCH;
        NO_UNROLL for (uint first = 0; first < cells; first += 16) {
            AFragment gradients;
            read_matrices(exchange, gradients, stage + (first + lane / 16 * 8 + lane % 8) * PITCH + place_in_pixel(lane / 8 % 2), true);
            // A pixel past the edge of y must not turn an infinity in x into NaN.
            const uint cell = first + lane % 16, row = QUOTIENT(cell, reciprocal), column = cell - row * width;
            const bool is_real = row < height && corner.row + row < b_height && corner.column + column < b_width;
            const Address line = (is_real ? patch + place_of_cell(row, column, patch_width) : zeros) + place_in_pixel(lane / 16);
            const uint across = is_real ? PITCH : 0, down = across * patch_width;
            UNROLL for (int tap = 0; tap < TAPS; tap++) {
                BFragment pixels;
                read_matrices(exchange, pixels, line + REACH(_H, 0, tap / FILTER_W) * down + REACH(_W, 0, tap % FILTER_W) * across, true);
                UNROLL for (int part = 0; part < PARTS; part++) multiply_part(exchange, sums[tap], gradients, pixels, part);
            }
        }
    }

    c += c_offset + GROUP / SLABS * c_slice;
    UNROLL for (int i = 0; i < 8; i++) {
        const uint first = slab * SLAB + local_id() / WAVE * 16, of_y = first + SUM_ROW(0, lane, i), of_x = first + i / 4 * 8 + D_COLUMN(lane, i);
        if (of_y >= channels || of_y / GROUP_CHANNELS != of_x / GROUP_CHANNELS) continue;
        const Spot filter = {of_y, of_x % GROUP_CHANNELS, 0, 0};
        UNROLL for (int tap = 0; tap < TAPS; tap++) {
            GLOBAL STORED(OUTPUT)* to = c + offset_in(c_planes, filter, tap / FILTER_W, tap % FILTER_W);
            *to = NARROW(OUTPUT, BLEND(OUTPUT, to, alpha, sums[tap][i], beta));
        }
    }
}
