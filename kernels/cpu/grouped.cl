// A convolution of many small groups, depthwise ones above all, with a group in each lane of a vector. A work-group is
// one work-item, and takes LANES groups and some bands of rows. Taps on padding are skipped, unless
// its zeros meet something that is not finite.
#include "cpu/lanes.h"
#include "cpu/range.h"
#pragma OPENCL FP_CONTRACT ON

enum { FORWARD, BACKWARD_DATA, BACKWARD_WEIGHTS };

typedef struct {
    uint inputs, outputs;  // Channels in a group.
    long pad, stride, dilation;  // Down the rows.
    size_t step;                 // The stride along a row.
    Planes x, w, y;
    // For each column of the filter, the columns of y whose tap is inside x, and the column of x for the first of them.
    Range reach[WIDEST_FILTER];
    uint start[WIDEST_FILTER];
} Geometry;

// The indices i below `limit` for which `low` <= i * `step` < `high`.
FUNCTION Range multiples_within(long low, long high, long step, long limit) {
    const long first = SMALLER(low > 0 ? (low + step - 1) / step : 0, limit);
    const long end = SMALLER(high > 0 ? (high + step - 1) / step : 0, limit);
    const Range range = {(uint)first, (uint)LARGER(end - first, 0)};
    return range;
}

// Adds to the one of x, w and y that `direction`, a constant, names. They hold one channel of each group.
FUNCTION void correlate(int direction, const Geometry* g, LOCAL REAL* x, Range x_rows, LOCAL REAL* w, LOCAL REAL* y, Range y_rows) {
    const size_t step = g->step * LANES, taps = g->w.width;
    NO_UNROLL for (size_t row = 0; row < y_rows.count; row++, y += g->y.width * LANES) {
        NO_UNROLL for (size_t i = 0; i < g->w.height; i++) {
            const ulong x_row = (y_rows.first + row) * g->stride - g->pad + i * g->dilation - x_rows.first;
            if (x_row >= x_rows.count) continue;
            LOCAL REAL* const line = x + x_row * g->x.width * LANES;
            NO_UNROLL for (size_t j = 0; j < taps; j++) {
                LOCAL REAL *from = line + g->start[j] * LANES, *to = y + g->reach[j].first * LANES;
                LOCAL REAL* const end = to + g->reach[j].count * LANES;
                Vector weights = pixel_at(w, i * taps + j);
                if (direction == FORWARD) {
                    NO_UNROLL for (; to != end; to += LANES, from += step) set_pixel(to, 0, weights * pixel_at(from, 0) + pixel_at(to, 0));
                } else if (direction == BACKWARD_DATA) {
                    NO_UNROLL for (; to != end; to += LANES, from += step) set_pixel(from, 0, weights * pixel_at(to, 0) + pixel_at(from, 0));
                } else {
                    Vector sums[4] = {0, 0, 0, 0};  // Several, since each must wait for the last.
                    NO_UNROLL for (; end - to >= 4 * LANES; to += 4 * LANES, from += 4 * step) {
                        UNROLL for (int s = 0; s < 4; s++) sums[s] = pixel_at(to, s) * pixel_at(from + s * step, 0) + sums[s];
                    }
                    NO_UNROLL for (; to != end; to += LANES, from += step) sums[0] = pixel_at(to, 0) * pixel_at(from, 0) + sums[0];
                    set_pixel(w, i * taps + j, weights + ((sums[0] + sums[1]) + (sums[2] + sums[3])));
                }
            }
        }
    }
}

// What the taps on padding add to y or to w: 0, or NaN.
OUT_OF_LINE void multiply_padding(uint direction, const Geometry* g, LOCAL REAL* w, LOCAL REAL* y, const Range* y_rows) {
    NO_UNROLL for (size_t tap = 0; tap < g->w.height * g->w.width; tap++) {
        const Range reach = g->reach[tap % g->w.width];
        NO_UNROLL for (size_t pixel = 0; pixel < y_rows->count * g->y.width; pixel++) {
            const ulong x_row = (y_rows->first + pixel / g->y.width) * g->stride - g->pad + tap / g->w.width * g->dilation;
            if (x_row < g->x.height && pixel % g->y.width - reach.first < reach.count) continue;
            LOCAL REAL *to = direction == FORWARD ? y + pixel * LANES : w + tap * LANES;
            LOCAL REAL *factor = direction == FORWARD ? w + tap * LANES : y + pixel * LANES;
            set_pixel(to, 0, pixel_at(factor, 0) * 0 + pixel_at(to, 0));
        }
    }
}

FUNCTION bool are_finite(LOCAL const REAL* pixels, size_t count) {
    Words largest = 0;
    for (size_t i = 0; i < count; i++) {
        const Words size = VECTOR_OF(as_uint)(pixel_at(pixels, i)) << 1;
        largest = LARGER(largest, size);
    }
    return !any_lane(largest >= 0xff000000);
}

// For every pair of an input and an output channel.
OUT_OF_LINE void correlate_all(uint direction, const Geometry* g, LOCAL REAL* x, const Range* x_rows, LOCAL REAL* w,
                               LOCAL REAL* y, const Range* y_rows) {
    NO_UNROLL for (size_t k = 0; k < g->outputs; k++, y += y_rows->count * g->y.width * LANES) {
        LOCAL REAL* plane = x;
        const bool needs_padding = direction == FORWARD ? !are_finite(w, g->inputs * g->w.height * g->w.width)
                                                        : direction == BACKWARD_WEIGHTS && !are_finite(y, y_rows->count * g->y.width);
        NO_UNROLL for (size_t c = 0; c < g->inputs; c++) {
            if (direction == FORWARD) {
                correlate(FORWARD, g, plane, *x_rows, w, y, *y_rows);
            } else if (direction == BACKWARD_DATA) {
                correlate(BACKWARD_DATA, g, plane, *x_rows, w, y, *y_rows);
            } else {
                correlate(BACKWARD_WEIGHTS, g, plane, *x_rows, w, y, *y_rows);
            }
            if (needs_padding) multiply_padding(direction, g, w, y, y_rows);
            plane += x_rows->count * g->x.width * LANES;
            w += g->w.height * g->w.width * LANES;
        }
    }
}

// One tensor's share of a band: `count` planes that follow each other in local memory.
typedef struct {
    LOCAL REAL* pixels;
    uint count, channels;  // Of w, there are `channels` planes for each item.
    long start, item, channel;
    Rows shape;
} Share;

FUNCTION size_t plane_size(const Share* share) { return (size_t)share->shape.rows * share->shape.columns * LANES; }
FUNCTION long plane_start(const Share* share, uint i) {
    return share->start + i / share->channels * share->item + i % share->channels * share->channel;
}

FUNCTION Share images_share(LOCAL REAL* pixels, Planes p, uint channels, Range groups, uint image, Range rows) {
    const long lane = channels * p.channel;
    const Share share = {pixels, channels, channels, image * p.item + groups.first * lane + rows.first * p.row, 0, p.channel,
                         {lane, p.row, p.column, groups.count, rows.count, p.width}};
    return share;
}

OUT_OF_LINE void load(const Share* share, GLOBAL const STORED(INPUT)* from) {
    NO_UNROLL for (uint i = 0; i < share->count; i++) {
        gather_input(share->pixels + i * plane_size(share), from + plane_start(share, i), &share->shape);
    }
}

OUT_OF_LINE void clear(const Share* share) { clear_pixels(share->pixels, share->count * plane_size(share) / LANES); }

OUT_OF_LINE void store(const Share* share, GLOBAL STORED(OUTPUT)* to, LOCAL REAL* spare, const Ending* ending, uint group) {
    NO_UNROLL for (uint i = 0; i < share->count; i++) {
        store_rows(to + plane_start(share, i), share->pixels + i * plane_size(share), spare, &share->shape, ending,
                   group * share->channels + i, share->channels);
    }
}

// `a` and `b` are the tensors that are read, in the order x, w, y. `c` is the other, or for several slices of a weights
// gradient their partial sums, `c_slice` apart. A band is `band_rows` rows of the written image, or of y.
KERNEL(1) cpu_grouped(uint direction, uint groups, uint inputs, uint outputs, uint bands, uint band_rows, uint all_bands,
                      uint slices, long pad_h, long pad_w, long stride_h, long stride_w, long dilation_h, long dilation_w,
                      REAL alpha, REAL beta, GLOBAL const STORED(INPUT)* a, PLANES_PARAMETERS(a),
                      GLOBAL const STORED(INPUT)* b, PLANES_PARAMETERS(b), GLOBAL STORED(OUTPUT)* c, PLANES_PARAMETERS(c),
                      long c_slice, LOCAL REAL* x_pixels, LOCAL REAL* w_pixels, LOCAL REAL* y_pixels,
                      LOCAL REAL* spare ENDING_PARAMETERS) {
    const Planes of_a = PLANES(a), of_b = PLANES(b), of_c = PLANES(c);
    Geometry g;
    g.inputs = inputs, g.outputs = outputs, g.pad = pad_h, g.stride = stride_h, g.dilation = dilation_h, g.step = stride_w;
    g.x = direction == BACKWARD_DATA ? of_c : of_a;
    g.w = direction == FORWARD ? of_b : direction == BACKWARD_DATA ? of_a : of_c;
    g.y = direction == FORWARD ? of_c : of_b;
    NO_UNROLL for (uint j = 0; j < g.w.width; j++) {
        const long shift = pad_w - j * dilation_w;
        g.reach[j] = multiples_within(shift, g.x.width + shift, stride_w, g.y.width);
        g.start[j] = g.reach[j].count > 0 ? (uint)(g.reach[j].first * stride_w - shift) : 0;
    }
    const uint blocks = vectors_for(groups), slice = group_id() / blocks;
    const Range all_groups = {0, groups}, mine = stretch_of(all_groups, group_id() % blocks * LANES, LANES);
    const Ending ending = ENDING;
    a += a_offset, b += b_offset, c += c_offset + slice * c_slice;

    const long w_lane = outputs * g.w.item;
    const Share w = {w_pixels, outputs * inputs, inputs, mine.first * w_lane, g.w.item, g.w.channel,
                     {w_lane, g.w.row, g.w.column, mine.count, g.w.height, g.w.width}};
    direction == BACKWARD_WEIGHTS ? clear(&w) : load(&w, direction == FORWARD ? b : a);

    const long extent = (g.w.height - 1) * dilation_h;
    const Range my_bands = part_of(all_bands, 1, slice, slices);
    NO_UNROLL for (uint band = my_bands.first; band < my_bands.first + my_bands.count; band++) {
        const Range all_rows = {0, direction == BACKWARD_DATA ? g.x.height : g.y.height};
        Range x_rows = stretch_of(all_rows, band % bands * band_rows, band_rows), y_rows = x_rows;
        if (direction == BACKWARD_DATA) {
            y_rows = multiples_within(x_rows.first + pad_h - extent, x_rows.first + pad_h + x_rows.count, stride_h, g.y.height);
        } else {
            const long top = y_rows.first * stride_h - pad_h;
            x_rows = multiples_within(top, top + (y_rows.count - 1) * stride_h + extent + 1, 1, g.x.height);
        }
        const Share x = images_share(x_pixels, g.x, inputs, mine, band / bands, x_rows);
        const Share y = images_share(y_pixels, g.y, outputs, mine, band / bands, y_rows);
        direction == BACKWARD_DATA ? clear(&x) : load(&x, a);
        direction == FORWARD ? clear(&y) : load(&y, b);
        correlate_all(direction, &g, x_pixels, &x_rows, w_pixels, y_pixels, &y_rows);
        if (direction != BACKWARD_WEIGHTS) store(direction == FORWARD ? &y : &x, c, spare, &ending, mine.first);
    }
    if (direction == BACKWARD_WEIGHTS) store(&w, c, spare, &ending, mine.first);
}
