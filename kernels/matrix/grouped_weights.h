// grouped.cl's weights gradient. An instruction takes 16 pixels of y, the warp's channels of dy, and 8 of x at one tap. The
// sums between different groups are dropped at the end.
//
// The TEAMS take turns at the blocks of 16 x 16 weights. A core then has warps enough with one group, and so leaves one slice.
#define DY_PITCH PLACE_IN_ROW(1, 1)
#define BLOCKS (TAPS * SIXTEENS)
#define OWN_BLOCKS ((BLOCKS + TEAMS - 1) / TEAMS)
#define BLOCK_NUMBER(own) ((own) * TEAMS + local_id() / TEAM)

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
    REAL sums[OWN_BLOCKS][8];
    uint rows_down[OWN_BLOCKS], across[OWN_BLOCKS];
    UNROLL for (int own = 0; own < OWN_BLOCKS; own++) {
        const uint block = min(BLOCK_NUMBER(own), (uint)BLOCKS - 1), tap = block / SIXTEENS;
        rows_down[own] = REACH(_H, 0, tap / FILTER_W);
        across[own] = PLACE_IN_ROW(REACH(_W, 0, tap % FILTER_W), PIXEL_MOVE_W) + block % SIXTEENS * 16 * ELEMENT_BYTES;
        UNROLL for (int i = 0; i < 8; i++) sums[own][i] = 0;
    }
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
            UNROLL for (int own = 0; own < OWN_BLOCKS; own++) {
                BFragment pixels;
                read_matrices(exchange, pixels, line + rows_down[own] * down + across[own], true);
                UNROLL for (int part = 0; part < PARTS; part++) multiply_part(exchange, sums[own], gradients, pixels, part);
            }
        }
    }

    const Fusion no_fusion = FUSION(0);
    c += c_offset + GROUP / SLABS * c_slice;
    UNROLL for (int i = 0; i < 2 * OWN_BLOCKS; i++) {
        const uint is_lower = i % 2, block = BLOCK_NUMBER(i / 2), sixteen = block % SIXTEENS, tap = block / SIXTEENS;
        const uint of_y = slab * SLAB + first_own() + 8 * is_lower + lane / 4, of_x = slab * SLAB + first_read() + 16 * sixteen + FIRST_OF_RUN;
        const Spot weight = {of_y, of_x % GROUP_CHANNELS, tap / FILTER_W, tap % FILTER_W};
        REAL run[4];
        gather_run(exchange, run, sums[i / 2], i % 2);
        if (block < BLOCKS && of_y < channels && of_y / GROUP_CHANNELS == of_x / GROUP_CHANNELS) {
            write_row(c, c_planes, C_VECTORS, weight, 0, run, 1, 4, alpha, beta, &no_fusion);
        }
    }
}
