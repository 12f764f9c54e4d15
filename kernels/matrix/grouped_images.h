// grouped.cl's forward pass and data gradient. An instruction takes 16 cells, the warp's channels at one tap, and 8 of its
// results. The weights stay in registers, as a matrix that is zero between different groups. A zero must not meet another
// group's infinity, so an instruction sees only the channels of one group, and only that group's results are kept.
#define SHARES (GROUP_CHANNELS == 4 ? 2 : 1)  // The groups among 8 results.

typedef struct {
    INDEX group, written, read, row, column;
} FilterStrides;

FUNCTION void read_weights(BFragment weights[TAPS], GLOBAL const ushort* RESTRICT w, FilterStrides strides, uint first, uint channels) {
    UNROLL for (int i = 0; i < 4; i++) {
        const uint written = first + i / 2 * 8 + local_id() % WAVE / 4, read = first + i % 2 * 8 + local_id() % 4 * 2;
        const bool is_real = written / GROUP_CHANNELS == read / GROUP_CHANNELS && written < channels;
        GLOBAL const ushort* filter =
            w + written / GROUP_CHANNELS * strides.group + written % GROUP_CHANNELS * strides.written + read % GROUP_CHANNELS * strides.read;
        UNROLL for (int tap = 0; tap < TAPS; tap++) {
            GLOBAL const ushort* from = filter + tap / FILTER_W * strides.row + tap % FILTER_W * strides.column;
            weights[tap][i] = !is_real ? 0 : W_PAIRS ? *(GLOBAL const uint*)from : from[0] | (uint)from[strides.read] << 16;
        }
    }
}

// The 8 channels of a part with its own results: an instruction of half the depth.
FUNCTION void multiply_half(Exchange exchange, REAL* sums, uint upper_cells, uint lower_cells, uint weights, int part) {
    REAL* d = sums + 4 * part;
#if EMULATED
    const uint a[4] = {upper_cells, lower_cells, 0, 0}, b[2] = {weights, 0};
    emulate(exchange, d, a, b);
#else
    PTX("mma.sync.aligned.m16n8k8.row.col.f32." QUOTE(INPUT) "." QUOTE(INPUT) ".f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "r"(upper_cells), "r"(lower_cells), "r"(weights));
#endif
}

FUNCTION void multiply_tap(Exchange exchange, REAL sums[SHARES][8], Address line, const BFragment weights) {
    AFragment cells;
    read_matrices(exchange, cells, line, false);
    UNROLL for (int i = 0; i < SHARES * PARTS; i++) {
        const int share = i / PARTS, part = i % PARTS;
#if GROUP_CHANNELS == 16
        multiply_part(exchange, sums[share], cells, weights, part);
#else
        const bool is_own = SHARES == 1 || local_id() / 2 % 2 == share;
        multiply_half(exchange, sums[share], is_own ? cells[2 * part] : 0, is_own ? cells[2 * part + 1] : 0, weights[3 * part], part);
#endif
    }
}

// Two neighbours exchange half of their sums, after which each has four channels of a cell.
FUNCTION void gather_channels(Exchange exchange, REAL run[4], REAL sums[SHARES][8], int cell) {
    const bool is_odd = local_id() % 2, is_second_share = local_id() / 2 % 2;
    UNROLL for (int e = 0; e < 2; e++) {
        const REAL low = is_second_share ? sums[SHARES - 1][2 * cell + e] : sums[0][2 * cell + e];
        const REAL high = is_second_share ? sums[SHARES - 1][4 + 2 * cell + e] : sums[0][4 + 2 * cell + e];
        const REAL taken = from_lane_xor(exchange, is_odd ? low : high, 1);
        run[e] = is_odd ? taken : low;
        run[2 + e] = is_odd ? high : taken;
    }
}

KERNEL(THREADS) mma_grouped(TILE_PARAMETERS, GLOBAL const ushort* RESTRICT w, long w_offset, INDEX w_group, INDEX w_written, INDEX w_read,
                            INDEX w_row, INDEX w_column, GLOBAL ushort* RESTRICT c, PLANES_PARAMETERS(c) FUSION_PARAMETERS GRID_PARAMETERS) {
    SHARED uchar memory[2 * STAGE_SIZE];
    DECLARE_EXCHANGE;
    const Planes a_planes = PLANES(a, A), c_planes = PLANES(c, C);
    const Fusion fusion = FUSION(0);
    const FilterStrides strides = {w_group, w_written, w_read, w_row, w_column};
    const uint first_channel = GROUP % SLABS * SLAB + local_id() / WAVE * 16, lane = local_id() % WAVE;
    const uint channel = first_channel + lane % 2 * 8 + lane / 2 % 2 * 4, cells = height * width, reciprocal = RECIPROCAL_OF(width);

#define COPY_TILE(stage, corner) copy_patch(stage, a + a_offset, a_planes, corner, channels, patch_height, patch_width)
    START_TILES;
    BFragment weights[TAPS];
    read_weights(weights, w + w_offset, strides, first_channel, channels);
    FOR_EACH_TILE(number) {
        AWAIT_TILE(number);
        NO_UNROLL for (uint first = 0; first < cells; first += 16) {
            const uint read = min(first + lane % 16, cells - 1), read_row = QUOTIENT(read, reciprocal);
            const Address line = stage + place_of_cell(read_row, read - read_row * width, patch_width) + place_in_pixel(lane / 16);
            UNROLL for (int phase = 0; phase < DIVISOR_H * DIVISOR_W; phase++) {
                const int down = phase / DIVISOR_W, across = phase % DIVISOR_W;
                REAL sums[SHARES][8];
                UNROLL for (int i = 0; i < SHARES * 8; i++) sums[i / 8][i % 8] = 0;
                UNROLL for (int tap = 0; tap < TAPS; tap++) {
                    const int r = tap / FILTER_W, s = tap % FILTER_W;
                    if (!MEETS(_H, down, r) || !MEETS(_W, across, s)) continue;
                    const uint pixel = REACH(_H, down, r) / DIVISOR_H * patch_width + REACH(_W, across, s) / DIVISOR_W;
                    multiply_tap(exchange, sums, line + pixel * PITCH, weights[tap]);
                }
                UNROLL for (int i = 0; i < 2; i++) {
                    const uint cell = first + 8 * i + lane / 4, row = QUOTIENT(cell, reciprocal);
                    const Spot spot = {corner.item, channel, (corner.row + row) * DIVISOR_H + down,
                                       (corner.column + cell - row * width) * DIVISOR_W + across};
                    REAL run[4];
                    gather_channels(exchange, run, sums, i);
                    if (cell < cells && channel < channels) write_row(c + c_offset, c_planes, CHANNEL_VECTORS, spot, 0, run, 1, 4, alpha, beta, &fusion);
                }
            }
        }
    }
}
