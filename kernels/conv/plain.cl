// One work-item for each element written. It shares no indexing with the fast kernels, so that it can judge them.
// Options: VOLUME (images have a depth), VECTORS (some tensor has vectors of channels), BIASED and FUSED.
#include "common/grid.h"
#include "common/activation.h"

#if VOLUME
#define EACH_AXIS(type, name) type name##_d, type name##_h, type name##_w
#define DEPTH(name, otherwise) name##_d
#else
#define EACH_AXIS(type, name) type name##_h, type name##_w
#define DEPTH(name, otherwise) otherwise
#endif

#if VECTORS
#define CHANNEL_PARAMETERS(t) long t##_channel, int t##_lanes
#define CHANNEL(t, c) ((c) / t##_lanes * t##_channel + (c) % t##_lanes)
#else
#define CHANNEL_PARAMETERS(t) long t##_channel
#define CHANNEL(t, c) ((c) * t##_channel)
#endif

#define TENSOR(type, t) GLOBAL type* t, long t##_offset, long t##_item, CHANNEL_PARAMETERS(t), EACH_AXIS(long, t)
#define FACTOR(t) TENSOR(const STORED(INPUT), t)
#define RESULT(t) TENSOR(STORED(OUTPUT), t)
#define AT(t, n, c, l, i, j) \
    (t + t##_offset + (n) * t##_item + CHANNEL(t, c) + (l) * DEPTH(t, 0) + (i) * t##_h + (j) * t##_w)
#define READ(t, n, c, l, i, j) WIDEN(INPUT, *AT(t, n, c, l, i, j))

// `inputs` and `outputs` are the channels of one group.
#define GEOMETRY                                                                                                    \
    int batch, int groups, int inputs, int outputs, EACH_AXIS(int, image), EACH_AXIS(int, filter), EACH_AXIS(int, out), \
        EACH_AXIS(int, pad), EACH_AXIS(int, stride), EACH_AXIS(int, dilation), REAL alpha, REAL beta

#if BIASED
#define LAST_PARAMETERS , GLOBAL const STORED(OUTPUT)* bias, long bias_offset ACTIVATION_PARAMETERS
#define WITH_BIAS(value, channel) ((value) + WIDEN(OUTPUT, bias[bias_offset + (channel)]))
#else
#define LAST_PARAMETERS ACTIVATION_PARAMETERS
#define WITH_BIAS(value, channel) (value)
#endif

#if FUSED
#define STORE(to, channel, sum)               \
    const Activation activation = ACTIVATION; \
    *to = NARROW(OUTPUT, activate(activation, WITH_BIAS(BLEND(OUTPUT, to, alpha, sum, beta), channel)))
#else
#define STORE(to, channel, sum) *to = NARROW(OUTPUT, BLEND(OUTPUT, to, alpha, sum, beta))
#endif

// Takes the fastest remaining coordinate off a flat index.
FUNCTION int take(long* index, int size) {
    int coordinate = (int)(*index % size);
    *index /= size;
    return coordinate;
}

KERNEL(THREADS) plain_conv_forward(GEOMETRY, FACTOR(x), FACTOR(w), RESULT(y) LAST_PARAMETERS GRID_PARAMETERS) {
    FOR_EACH_ITEM(long, item, (long)batch * groups * outputs * DEPTH(out, 1) * out_h * out_w, THREADS) {
        long n = item;
        int oj = take(&n, out_w), oi = take(&n, out_h), ol = take(&n, DEPTH(out, 1)), k = take(&n, groups * outputs);
        int first_input = k / outputs * inputs;
        REAL sum = 0;
        for (int q = 0; q < DEPTH(filter, 1); q++) {
            int l = ol * DEPTH(stride, 1) + q * DEPTH(dilation, 1) - DEPTH(pad, 0);
            if (l < 0 || l >= DEPTH(image, 1)) continue;
            for (int r = 0; r < filter_h; r++) {
                for (int s = 0; s < filter_w; s++) {
                    int i = oi * stride_h + r * dilation_h - pad_h, j = oj * stride_w + s * dilation_w - pad_w;
                    if (i < 0 || i >= image_h || j < 0 || j >= image_w) continue;
                    for (int c = 0; c < inputs; c++) {
                        sum = multiply_add(READ(x, n, first_input + c, l, i, j), READ(w, k, c, q, r, s), sum);
                    }
                }
            }
        }
        STORE(AT(y, n, k, ol, oi, oj), k, sum);
    }
}

KERNEL(THREADS) plain_conv_backward_data(GEOMETRY, RESULT(x), FACTOR(w), FACTOR(y) LAST_PARAMETERS GRID_PARAMETERS) {
    FOR_EACH_ITEM(long, item, (long)batch * groups * inputs * DEPTH(image, 1) * image_h * image_w, THREADS) {
        long n = item;
        int j = take(&n, image_w), i = take(&n, image_h), l = take(&n, DEPTH(image, 1));
        int c = take(&n, inputs), group = take(&n, groups);
        REAL sum = 0;
        for (int q = 0; q < DEPTH(filter, 1); q++) {
            int front = l + DEPTH(pad, 0) - q * DEPTH(dilation, 1), ol = front / DEPTH(stride, 1);
            if (front < 0 || ol * DEPTH(stride, 1) != front || ol >= DEPTH(out, 1)) continue;
            for (int r = 0; r < filter_h; r++) {
                int top = i + pad_h - r * dilation_h, oi = top / stride_h;
                if (top < 0 || oi * stride_h != top || oi >= out_h) continue;
                for (int s = 0; s < filter_w; s++) {
                    int left = j + pad_w - s * dilation_w, oj = left / stride_w;
                    if (left < 0 || oj * stride_w != left || oj >= out_w) continue;
                    for (int k = group * outputs; k < (group + 1) * outputs; k++) {
                        sum = multiply_add(READ(y, n, k, ol, oi, oj), READ(w, k, c, q, r, s), sum);
                    }
                }
            }
        }
        STORE(AT(x, n, group * inputs + c, l, i, j), group * inputs + c, sum);
    }
}

KERNEL(THREADS) plain_conv_backward_weights(GEOMETRY, FACTOR(x), RESULT(w), FACTOR(y) GRID_PARAMETERS) {
    FOR_EACH_ITEM(long, item, (long)groups * outputs * inputs * DEPTH(filter, 1) * filter_h * filter_w, THREADS) {
        long k = item;
        int s = take(&k, filter_w), r = take(&k, filter_h), q = take(&k, DEPTH(filter, 1)), c = take(&k, inputs);
        long channel = k / outputs * inputs + c;
        REAL sum = 0;
        for (int n = 0; n < batch; n++) {
            for (int ol = 0; ol < DEPTH(out, 1); ol++) {
                int l = ol * DEPTH(stride, 1) + q * DEPTH(dilation, 1) - DEPTH(pad, 0);
                if (l < 0 || l >= DEPTH(image, 1)) continue;
                REAL plane_sum = 0;  // These sums are the longest, so they are kept in two levels.
                for (int oi = 0; oi < out_h; oi++) {
                    int i = oi * stride_h + r * dilation_h - pad_h;
                    if (i < 0 || i >= image_h) continue;
                    for (int oj = 0; oj < out_w; oj++) {
                        int j = oj * stride_w + s * dilation_w - pad_w;
                        if (j < 0 || j >= image_w) continue;
                        plane_sum = multiply_add(READ(x, n, channel, l, i, j), READ(y, n, k, ol, oi, oj), plane_sum);
                    }
                }
                sum += plane_sum;
            }
        }
        GLOBAL STORED(OUTPUT)* to = AT(w, k, c, q, r, s);
        *to = NARROW(OUTPUT, BLEND(OUTPUT, to, alpha, sum, beta));
    }
}
