// A convolution that writes an image of OUTPUTS channels, which are too few to pay for packing each tap's pixels. A
// work-group is one work-item, and takes a band of rows. It copies the rows that it reads once, with their padding, so
// that a tap is one offset. Vectors run along them, and on from one row into the next.
#include "cpu/lanes.h"
#include "cpu/range.h"
#pragma OPENCL FP_CONTRACT ON

// Along one axis, tap t takes written pixel u from pixel (u + shift + t * step) / stride, if that divides. So u is a
// cell of `stride` pixels and a phase within it, and each tap serves one phase.
typedef struct {
    long shift, step, stride;
    long least;  // The least that a tap's pixel is past the cell.
} Reach;

#define REACH_PARAMETERS(p) long p##_shift, long p##_step, long p##_stride, long p##_least
#define REACH(p) {p##_shift, p##_step, p##_stride, p##_least}

// How far past the least the tap's pixel is, or -1 if it serves another phase.
FUNCTION long distance_of(Reach reach, uint phase, uint tap) {
    const long place = phase + reach.shift + tap * reach.step;
    return place % reach.stride == 0 ? place / reach.stride - reach.least : -1;
}

// In the order of their phases.
typedef struct {
    uint count, phases, starts[MOST_PHASES + 1];
    uint in_band[MOST_TAPS + 1];
    long in_filter[MOST_TAPS + 1];
} Taps;

// A tap of another phase is written too, and then overwritten. Given a branch around the inner loop, PoCL 7.1 steps
// the loop of i twice, and so past its end.
FUNCTION void list_taps(Taps* taps, Reach down, Reach across, Planes w, uint width) {
    taps->count = taps->starts[0] = 0;
    taps->phases = down.stride * across.stride;
    NO_UNROLL for (uint phase = 0; phase < taps->phases; phase++) {
        NO_UNROLL for (uint i = 0; i < w.height; i++) {
            const long y = distance_of(down, phase / across.stride, i);
            NO_UNROLL for (uint j = 0; j < w.width; j++) {
                const long x = distance_of(across, phase % across.stride, j);
                taps->in_band[taps->count] = y * width + x;
                taps->in_filter[taps->count] = i * w.row + j * w.column;
                taps->count += (x | y) >= 0;
            }
        }
        taps->starts[phase + 1] = taps->count;
    }
}

// Copies `rows` rows of one channel, `width` apart, from row `top` and column `left` on. Padding columns are left as
// they are.
OUT_OF_LINE void copy_rows(LOCAL REAL* to, uint rows, uint width, GLOBAL const STORED(INPUT)* from, const Planes* given,
                           long top, long left) {
    const Planes planes = *given;
    const long first = clamp(left, 0L, (long)planes.width), count = clamp(left + width, 0L, (long)planes.width) - first;
    NO_UNROLL for (long y = top; y < top + rows; y++, to += width) {
        if ((ulong)y >= planes.height) continue;
        GLOBAL const STORED(INPUT)* line = from + y * planes.row + first * planes.column;
        LOCAL REAL* copy = to + (first - left);
        if (planes.column == 1 && count >= LANES) {
            FOR_EACH_SQUARE(x, count) STORE(LOCAL, REAL, copy + x, WIDEN_VECTOR(INPUT, LOAD(GLOBAL, STORED(INPUT), line + x)));
        } else {
            NO_UNROLL for (long x = 0; x < count; x++) copy[x] = WIDEN(INPUT, line[x * planes.column]);
        }
    }
}

// Adds `channels` planes, `plane` apart, to the sums of `cells` cells for each phase and output.
OUT_OF_LINE void accumulate(LOCAL REAL* RESTRICT sums, size_t cells, LOCAL const REAL* pixels, size_t plane, uint channels,
                            LOCAL const REAL* weights, const Taps* taps) {
    NO_UNROLL for (size_t cell = 0; cell < cells; cell += TILE_VECTORS * LANES) {
        NO_UNROLL for (uint phase = 0; phase < taps->phases; phase++) {
            LOCAL REAL* const to = sums + phase * OUTPUTS * cells + cell;
            Vector tile[OUTPUTS][TILE_VECTORS];
            UNROLL for (int o = 0; o < OUTPUTS; o++) {
                UNROLL for (int v = 0; v < TILE_VECTORS; v++) tile[o][v] = 0;
            }
            NO_UNROLL for (size_t t = taps->starts[phase]; t < taps->starts[phase + 1]; t++) {
                LOCAL const REAL *from = pixels + cell + taps->in_band[t], *weight = weights + t * channels * OUTPUTS;
                NO_UNROLL for (uint c = 0; c < channels; c++, from += plane, weight += OUTPUTS) {
                    UNROLL for (int v = 0; v < TILE_VECTORS; v++) {
                        const Vector values = pixel_at(from, v);
                        UNROLL for (int o = 0; o < OUTPUTS; o++) tile[o][v] = values * weight[o] + tile[o][v];
                    }
                }
            }
            UNROLL for (int o = 0; o < OUTPUTS; o++) {
                UNROLL for (int v = 0; v < TILE_VECTORS; v++) set_pixel(to + o * cells, v, pixel_at(to + o * cells, v) + tile[o][v]);
            }
        }
    }
}

OUT_OF_LINE void store_pixels(GLOBAL STORED(OUTPUT)* RESTRICT to, long step, LOCAL const REAL* sums, uint count,
                              const Ending* given, uint channel) {
    const Ending ending = *given;
    NO_UNROLL for (uint i = 0; i < count; i++, to += step) {
        REAL value = ending.alpha * sums[i];
        if (ending.beta != 0) value = ending.beta * WIDEN(OUTPUT, *to) + value;
#if BIASED
        value += WIDEN(OUTPUT, ending.bias[channel]);
#endif
#if FUSED
        value = activate(ending.activation, value);
#endif
        *to = NARROW(OUTPUT, value);
    }
}

// The items of `w` are the written channels. A band has `band_rows` rows of cells and reads `extra_rows` more, in
// steps of `step_channels`. `plane` and `cells`, its room for a channel and for a phase's sums, are whole vectors.
KERNEL(1) cpu_direct(uint channels, uint step_channels, uint bands, uint band_rows, uint extra_rows, uint width, uint plane,
                     uint cells, REACH_PARAMETERS(down), REACH_PARAMETERS(across), REAL alpha, REAL beta,
                     GLOBAL const STORED(INPUT)* from, PLANES_PARAMETERS(from), GLOBAL const STORED(INPUT)* w,
                     PLANES_PARAMETERS(w), GLOBAL STORED(OUTPUT)* to, PLANES_PARAMETERS(to), LOCAL REAL* pixels,
                     LOCAL REAL* weights, LOCAL REAL* sums ENDING_PARAMETERS) {
    const Reach down = REACH(down), across = REACH(across);
    const Planes of_from = PLANES(from), of_w = PLANES(w);
    const Range all_rows = {0, (to_height + down.stride - 1) / down.stride}, all_channels = {0, channels};
    const Range rows = stretch_of(all_rows, group_id() % bands * band_rows, band_rows);
    from += from_offset + group_id() / bands * from_item, w += w_offset, to += to_offset + group_id() / bands * to_item;

    Taps taps;
    list_taps(&taps, down, across, of_w, width);
    clear_pixels(pixels, (size_t)step_channels * plane / LANES);
    clear_pixels(sums, (size_t)taps.phases * OUTPUTS * cells / LANES);
    NO_UNROLL for (uint done = 0; done < channels; done += step_channels) {
        const Range step = stretch_of(all_channels, done, step_channels);
        NO_UNROLL for (uint c = 0; c < step.count; c++) {
            copy_rows(pixels + c * plane, rows.count + extra_rows, width, from + (done + c) * from_channel, &of_from,
                      rows.first + down.least, across.least);
            NO_UNROLL for (uint t = 0; t < taps.count; t++) {
                GLOBAL const STORED(INPUT)* tap = w + (done + c) * w_channel + taps.in_filter[t];
                UNROLL for (int o = 0; o < OUTPUTS; o++) weights[(t * step.count + c) * OUTPUTS + o] = WIDEN(INPUT, tap[o * w_item]);
            }
        }
        accumulate(sums, cells, pixels, plane, step.count, weights, &taps);
    }

    const Ending ending = ENDING;
    NO_UNROLL for (uint row = 0; row < rows.count; row++) {
        NO_UNROLL for (uint phase = 0; phase < taps.phases; phase++) {
            const long y = (rows.first + row) * down.stride + phase / across.stride, x = phase % across.stride;
            NO_UNROLL for (uint o = 0; o < OUTPUTS && y < to_height; o++) {
                store_pixels(to + o * to_channel + y * to_row + x * to_column, across.stride * to_column,
                             sums + (phase * OUTPUTS + o) * cells + row * width,
                             (to_width - x + across.stride - 1) / across.stride, &ending, o);
            }
        }
    }
}
