// grouped.cl's weights gradient. An instruction takes 16 pixels of y, the warp's channels of dy, and 8 of x at one tap. The
// sums between different groups are dropped at the end.
#define DY_PITCH PLACE_IN_ROW(1, 1)

KERNEL(THREADS) mma_grouped_weights(TILE_PARAMETERS, GLOBAL const ushort* RESTRICT b, PLANES_PARAMETERS(b),
                                    GLOBAL STORED(OUTPUT)* RESTRICT c, PLANES_PARAMETERS(c), long c_slice GRID_PARAMETERS) {
    SHARED uchar memory[ROOM];
    DECLARE_EXCHANGE;
    const Planes a_planes = PLANES(a, A), b_planes = PLANES(b, B), c_planes = PLANES(c, C);
    const uint slab = GROUP % SLABS, lane = local_id() % WAVE, cells = height * width, reciprocal = RECIPROCAL_OF(width);

    // A row of zeros comes first. A stage has the tile of dy, and then the patch of x.
    const Address zeros = local_address(memory), stages = zeros + row_bytes;
#define COPY_TILE(stage, corner)                                                                         \
    copy_pixels(stage, width * DY_PITCH, 1, b + b_offset, b_planes, corner, channels, height, width), \
        COPY_PATCH(stage + cells * DY_PITCH, corner)
    START_TILES;
    const uint none[4] = {0, 0, 0, 0};
    NO_UNROLL for (uint at = local_id() * 16; at < row_bytes; at += THREADS * 16) write_words(zeros + at, none, 4);
    REAL sums[TAPS][SIXTEENS][8];
    UNROLL for (int i = 0; i < TAPS * SIXTEENS * 8; i++) sums[i / 8 / SIXTEENS][i / 8 % SIXTEENS][i % 8] = 0;
    FOR_EACH_TILE(number) {
        AWAIT_TILE(number);
        NO_UNROLL for (uint first = 0; first < cells; first += 16) {
            AFragment gradients;
            const uint of_dy = first + lane / 16 * 8 + lane % 8;
            read_matrices(exchange, gradients,
                          of_dy < cells ? stage + of_dy * DY_PITCH + (first_own() + lane / 8 % 2 * 8) * ELEMENT_BYTES : zeros, true);
            // A pixel past the edge of y must not turn an infinity in x into NaN.
            const uint cell = first + lane % 16, row = QUOTIENT(cell, reciprocal), column = cell - row * width;
            const bool is_real = row < height && corner.row + row < b_height && corner.column + column < b_width;
            const Address line = is_real ? stage + cells * DY_PITCH + place_of_cell(row, column, row_bytes) : zeros;
            const uint down = is_real ? row_bytes : 0;
            UNROLL for (int i = 0; i < TAPS * SIXTEENS; i++) {
                const int tap = i / SIXTEENS, sixteen = i % SIXTEENS;
                const uint across = PLACE_IN_ROW(REACH(_W, 0, tap % FILTER_W), PIXEL_MOVE_W) + 16 * sixteen * ELEMENT_BYTES;
                BFragment pixels;
                read_matrices(exchange, pixels, line + REACH(_H, 0, tap / FILTER_W) * down + across, true);
                UNROLL for (int part = 0; part < PARTS; part++) multiply_part(exchange, sums[tap][sixteen], gradients, pixels, part);
            }
        }
    }

    const Fusion no_fusion = FUSION(0);
    c += c_offset + GROUP / SLABS * c_slice;
    UNROLL for (int i = 0; i < 2 * TAPS * SIXTEENS; i++) {
        const int is_lower = i % 2, sixteen = i / 2 % SIXTEENS, tap = i / 2 / SIXTEENS;
        const uint of_y = slab * SLAB + first_own() + 8 * is_lower + lane / 4, of_x = slab * SLAB + first_read() + 16 * sixteen + FIRST_OF_RUN;
        const Spot weight = {of_y, of_x % GROUP_CHANNELS, (uint)(tap / FILTER_W), (uint)(tap % FILTER_W)};
        REAL run[4];
        gather_run(exchange, run, sums[tap][sixteen], is_lower);
        if (of_y < channels && of_y / GROUP_CHANNELS == of_x / GROUP_CHANNELS) {
            write_row(c, c_planes, C_VECTORS, weight, 0, run, 1, 4, alpha, beta, &no_fusion);
        }
    }
}
