// grouped.cl's forward pass and data gradient. An instruction takes 16 cells, the warp's channels at one tap, and 8 of its
// results. The weights stay in registers, as a matrix that is zero between different groups. A zero must not meet another
// group's infinity, so an instruction sees only the channels of one group, and only that group's results are kept.
#define SHARES (GROUP_CHANNELS == 4 ? 2 : 1)  // The groups among 8 results.

typedef struct {
    INDEX group, written, read, row, column;
} FilterStrides;

// Where all of a warp's results are of one group, the weights are put in the order that gives each lane four neighbours.
#define IS_ORDERED (GROUP_CHANNELS >= 16)

FUNCTION INDEX weight_at(FilterStrides strides, uint written, uint read) {
    return written / GROUP_CHANNELS * strides.group + written % GROUP_CHANNELS * strides.written + read % GROUP_CHANNELS * strides.read;
}

// A lane has pairs of channels that are read. In a data gradient those that are written lie in pairs, so it loads the transpose.
#define LOADS_TRANSPOSE (W_PAIRS && DATA_GRADIENT)

FUNCTION void read_weights(Exchange exchange, BFragment weights[TAPS][SIXTEENS], GLOBAL const ushort* RESTRICT w, FilterStrides strides,
                           uint first, uint channels) {
    const uint line = local_id() % WAVE / 4, in_line = local_id() % 4 * 2;
    const uint column = LOADS_TRANSPOSE ? in_line : line, depth = LOADS_TRANSPOSE ? line : in_line;
    UNROLL for (int i = 0; i < 4 * SIXTEENS; i++) {
        const uint part = i / 2 % 2, read = first + first_read() + i / 4 * 16 + i % 2 * 8 + depth;
        const uint written = first + first_own() + (IS_ORDERED ? column / 2 * 4 + part * 2 + column % 2 : part * 8 + column);
        const bool is_real = written / GROUP_CHANNELS == read / GROUP_CHANNELS && written < channels;
        UNROLL for (int tap = 0; tap < TAPS; tap++) {
            GLOBAL const ushort* from = w + weight_at(strides, written, read) + tap / FILTER_W * strides.row + tap % FILTER_W * strides.column;
            weights[tap][i / 4][i % 4] = !is_real ? 0 : W_PAIRS ? *(GLOBAL const uint*)from : from[0] | (uint)from[strides.read] << 16;
        }
    }
    UNROLL for (int i = 0; LOADS_TRANSPOSE && i < TAPS * SIXTEENS * 4; i++) {
        uint* pair = weights[i / 4 / SIXTEENS][i / 4 % SIXTEENS] + i % 4;
        *pair = transposed_pair(exchange, *pair);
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
#if GROUP_CHANNELS >= 16
        multiply_part(exchange, sums[share], cells, weights, part);
#else
        const bool is_own = SHARES == 1 || local_id() / 2 % 2 == share;
        multiply_half(exchange, sums[share], is_own ? cells[2 * part] : 0, is_own ? cells[2 * part + 1] : 0, weights[3 * part], part);
#endif
    }
}

// A lane's four channels of a cell in the upper or the lower rows.
FUNCTION void gather_channels(Exchange exchange, REAL run[4], REAL sums[SHARES][8], int is_lower) {
#if IS_ORDERED
    UNROLL for (int e = 0; e < 4; e++) run[e] = sums[0][e / 2 * 4 + 2 * is_lower + e % 2];
#else
    REAL own[8];
    UNROLL for (int i = 0; i < 8; i++) own[i] = local_id() / 2 % 2 ? sums[SHARES - 1][i] : sums[0][i];
    gather_run(exchange, run, own, is_lower);
#endif
}

// In a data gradient, padding is no term of a sum, but its zeros have made NaN of any infinite weight that met them.
FUNCTION REAL sum_of_real_terms(GLOBAL const ushort* y, Planes planes, GLOBAL const ushort* w, FilterStrides strides, Spot spot) {
    REAL sum = 0;
    NO_UNROLL for (int tap = 0; tap < TAPS && sum == sum; tap++) {
        const int r = tap / FILTER_W, s = tap % FILTER_W, row = spot.row, column = spot.column;
        const Spot pixel = {spot.item, spot.channel / GROUP_CHANNELS * GROUP_CHANNELS, (uint)(REACH(_H, row, r) / DIVISOR_H + FIRST_H),
                            (uint)(REACH(_W, column, s) / DIVISOR_W + FIRST_W)};
        if (!MEETS(_H, row, r) || !MEETS(_W, column, s) || pixel.row >= planes.height || pixel.column >= planes.width) continue;
        NO_UNROLL for (uint read = 0; read < GROUP_CHANNELS && sum == sum; read++) {
            const ushort weight = w[weight_at(strides, spot.channel, read) + r * strides.row + s * strides.column];
            sum = multiply_add(WIDEN(INPUT, y[offset_in(planes, pixel, 0, 0) + read]), WIDEN(INPUT, weight), sum);
        }
    }
    return sum;
}

FUNCTION void mend(REAL run[4], GLOBAL const ushort* y, Planes planes, GLOBAL const ushort* w, FilterStrides strides, Spot spot) {
    const REAL total = (run[0] + run[1]) + (run[2] + run[3]);
    if (total == total) return;
    NO_UNROLL for (int e = 0; e < 4; e++, spot.channel++) {
        const REAL sum = run[0] == run[0] ? run[0] : sum_of_real_terms(y, planes, w, strides, spot);
        run[0] = run[1], run[1] = run[2], run[2] = run[3], run[3] = sum;  // An index would put them in memory.
    }
}

KERNEL(THREADS) mma_grouped(TILE_PARAMETERS, GLOBAL const ushort* RESTRICT w, long w_offset, INDEX w_group, INDEX w_written, INDEX w_read,
                            INDEX w_row, INDEX w_column, GLOBAL ushort* RESTRICT c, PLANES_PARAMETERS(c) FUSION_PARAMETERS GRID_PARAMETERS) {
    SHARED uchar memory[ROOM];
    DECLARE_EXCHANGE;
    const Planes a_planes = PLANES(a, A), c_planes = PLANES(c, C);
    const Fusion fusion = FUSION(0);
    const FilterStrides strides = {w_group, w_written, w_read, w_row, w_column};
    const Address stages = local_address(memory);
    const uint slab = GROUP % SLABS, lane = local_id() % WAVE, cells = height * width, reciprocal = RECIPROCAL_OF(width);
    const uint channel = slab * SLAB + first_own() + (IS_ORDERED ? lane % 4 * 4 : FIRST_OF_RUN);

#define COPY_TILE COPY_PATCH
    START_TILES;
    BFragment weights[TAPS][SIXTEENS];
    read_weights(exchange, weights, w + w_offset, strides, slab * SLAB, channels);
    FOR_EACH_TILE(number) {
        AWAIT_TILE(number);
        NO_UNROLL for (uint first = 0; first < cells; first += 16) {
            const uint read = min(first + lane % 16, cells - 1), read_row = QUOTIENT(read, reciprocal);
            const Address line = stage + place_of_cell(read_row, read - read_row * width, row_bytes);
            UNROLL for (int phase = 0; phase < DIVISOR_H * DIVISOR_W; phase++) {
                const int down = phase / DIVISOR_W, across = phase % DIVISOR_W;
                REAL sums[SHARES][8];
                UNROLL for (int i = 0; i < SHARES * 8; i++) sums[i / 8][i % 8] = 0;
                UNROLL for (int tap = 0; tap < TAPS; tap++) {
                    const int r = tap / FILTER_W, s = tap % FILTER_W;
                    if (!MEETS(_H, down, r) || !MEETS(_W, across, s)) continue;
                    const Address pixel = line + REACH(_H, down, r) / DIVISOR_H * row_bytes +
                                          PLACE_IN_ROW(REACH(_W, across, s) / DIVISOR_W, PIXEL_MOVE_W);
                    UNROLL for (int i = 0; i < SIXTEENS; i++) multiply_tap(exchange, sums, pixel + 16 * i * ELEMENT_BYTES, weights[tap][i]);
                }
                UNROLL for (int i = 0; i < 2; i++) {
                    const uint cell = first + 8 * i + lane / 4, row = QUOTIENT(cell, reciprocal);
                    const Spot spot = {corner.item, channel, (corner.row + row) * DIVISOR_H + down,
                                       (corner.column + cell - row * width) * DIVISOR_W + across};
                    REAL run[4];
                    gather_channels(exchange, run, sums, i);
                    if (cell >= cells || channel >= channels) continue;
                    if (DATA_GRADIENT) mend(run, a + a_offset, a_planes, w + w_offset, strides, spot);
                    write_row(c + c_offset, c_planes, CHANNEL_VECTORS, spot, 0, run, 1, 4, alpha, beta, &fusion);
                }
            }
        }
    }
}
