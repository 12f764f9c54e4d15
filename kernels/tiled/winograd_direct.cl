// Finishes the tiles that winograd_collect left in doubt. A group looks at THREADS tiles. It sums directly those that
// stay in doubt, and all of its work-items share their channels, so that one such tile does not hold up the launch.
// A tile's 6 x 6 pixels of `a` start TOP rows and LEFT columns from it. With SKIPS_ABSENT, there is no term for a pixel
// outside `a`. Without, that is a zero.
#include "tiled/spectra.h"

#define MOST_LANES 32
#define RUN SMALLER(THREADS, 16)  // So many tiles are counted by one work-item.

FUNCTION void multiply_tap(REAL sums[16], const REAL pixels[36], REAL weight, int r, int s, Spot spot, Planes a) {
    UNROLL for (int p = 0; p < 16; p++) {
        const int i = p / 4 + r, j = p % 4 + s;
        const bool is_term = !SKIPS_ABSENT || (spot.row + (TOP + i) < a.height && spot.column + (LEFT + j) < a.width);
        sums[p] = multiply_add(pixels[6 * i + j], is_term ? weight : 0, sums[p]);
    }
}

// Adds the terms of `spot`'s channel, or with the constant `of_sizes` their sizes.
FUNCTION void add_channel(bool of_sizes, REAL sums[16], GLOBAL const STORED(INPUT)* a, Planes planes, Spot spot,
                          GLOBAL const STORED(INPUT)* filter, long w_row, long w_column) {
    REAL pixels[36], taps[9], of_channel[16];
#define READ_ROW(i) read_row(pixels + 6 * i, a, planes, A_VECTORS, spot, TOP + i, LEFT, 6, 1, 1)
    REPEAT(6, READ_ROW);
    UNROLL for (int tap = 0; tap < 9; tap++) taps[tap] = WIDEN(INPUT, filter[tap / 3 * w_row + tap % 3 * w_column]);
    if (of_sizes) {
        UNROLL for (int i = 0; i < 6; i++) UNROLL for (int j = 0; j < 6; j++) pixels[6 * i + j] = fabs(pixels[6 * i + j]);
        UNROLL for (int tap = 0; tap < 9; tap++) taps[tap] = fabs(taps[tap]);
    }
    UNROLL for (int p = 0; p < 16; p++) of_channel[p] = 0;
#define MULTIPLY_TAP(tap) multiply_tap(of_channel, pixels, taps[tap], tap / 3, tap % 3, spot, planes)
    REPEAT(9, MULTIPLY_TAP);
    UNROLL for (int p = 0; p < 16; p++) sums[p] += of_channel[p];
}

#define ADD_CHANNEL(of_sizes, tile) \
    add_channel(of_sizes, sums, a + a_offset, read, spot, w + w_offset + tile.channel * w_written + spot.channel * w_read, w_row, w_column)
#define WRITE_ROW(i) write_row(c + c_offset, written, C_VECTORS, spot, i, sums + 4 * i, 4, 1, alpha, beta, &fusion)

// The strides of w are those between written channels, read channels, rows and columns.
KERNEL(THREADS) winograd_direct(INDEX count, TILING_PARAMETERS, GLOBAL STORED(OUTPUT)* RESTRICT c, PLANES_PARAMETERS(c),
                                GLOBAL const REAL* RESTRICT spectra, SPECTRA_PARAMETERS, uint channels,
                                GLOBAL const STORED(INPUT)* RESTRICT a, PLANES_PARAMETERS(a),
                                GLOBAL const STORED(INPUT)* RESTRICT w, long w_offset, long w_written, long w_read, long w_row,
                                long w_column, REAL alpha, REAL beta FUSION_PARAMETERS GRID_PARAMETERS) {
    SHARED uint is_rejected[THREADS], listed[THREADS], in_run[THREADS / RUN];
    SHARED REAL partial[16 * THREADS];
    const Tiling tiling = TILING;
    const INDEX first = (INDEX)GROUP * THREADS;
    const Spot own = tile_numbered(tiling, first + local_id());
    const Planes read = PLANES(a, A), written = PLANES(c, C);
    const Fusion fusion = FUSION(0);
    const REAL noise = first + local_id() < count ? SPECTRUM_OF(own)[DOUBT * position_stride] : -1;
    bool own_is_rejected = !(noise < 0);
    REAL sums[16];
    if (own_is_rejected && noise <= MOST_NOISE) {
        Spot spot = {own.item, 0, 4 * own.row, 4 * own.column};
        UNROLL for (uint p = 0; p < 16; p++) sums[p] = spot.row + p / 4 < written.height && spot.column + p % 4 < written.width ? 0 : INFINITE;
        NO_UNROLL for (; own_is_rejected && spot.channel < WITNESSES(channels); spot.channel++) {
            ADD_CHANNEL(true, own);
            REAL least = INFINITE;
            UNROLL for (int p = 0; p < 16; p++) least = SMALLER(sums[p], least);
            own_is_rejected = !IS_ACCURATE(noise, least);
        }
        if (!own_is_rejected) {
            spot.channel = own.channel;
            UNROLL for (int p = 0; p < 16; p++) sums[p] = SPECTRUM_OF(own)[p * position_stride];
            REPEAT(4, WRITE_ROW);
        }
    }
    is_rejected[local_id()] = own_is_rejected;
    group_barrier();
    if (local_id() < THREADS / RUN) {
        uint found = 0;
        UNROLL for (int i = 0; i < RUN; i++) found += is_rejected[local_id() * RUN + i];
        in_run[local_id()] = found;
    }
    group_barrier();

    uint jobs = 0, lanes = 1;
    UNROLL for (int i = 0; i < THREADS / RUN; i++) jobs += in_run[i];
    while (jobs > 0 && lanes < MOST_LANES && 2 * lanes * jobs <= THREADS) lanes *= 2;
    if (own_is_rejected) {
        uint earlier = 0;
        NO_UNROLL for (uint i = 0; i < local_id(); i++) earlier += is_rejected[i];
        listed[earlier] = local_id();
    }
    group_barrier();

    const uint job = local_id() / lanes, lane = local_id() % lanes;
    const Spot tile = tile_numbered(tiling, first + (job < jobs ? listed[job] : 0));
    Spot spot = {tile.item, tile.channel, 4 * tile.row, 4 * tile.column};
    if (job < jobs) {
        UNROLL for (int p = 0; p < 16; p++) sums[p] = 0;
        NO_UNROLL for (spot.channel = lane; spot.channel < channels; spot.channel += lanes) ADD_CHANNEL(false, tile);
        UNROLL for (int p = 0; p < 16; p++) partial[p * THREADS + local_id()] = sums[p];
    }
    group_barrier();

    if (job < jobs && lane == 0) {
        UNROLL for (int p = 0; p < 16; p++) sums[p] = 0;
        NO_UNROLL for (uint other = 0; other < lanes; other++) {
            UNROLL for (int p = 0; p < 16; p++) sums[p] += partial[p * THREADS + local_id() + other];
        }
        spot.channel = tile.channel;
        REPEAT(4, WRITE_ROW);
    }
}
