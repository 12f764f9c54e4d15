// Stores alpha * sums + beta * C, finished, for the WARP_TILE_M x WARP_TILE_N results that WARP_TILE_THREADS work-items
// hold. Each of their waves has BANDS bands, which are rows of atoms. C_READ is 0 if beta is.
#include "common/fusion.h"
#include "dialect/repeat.h"

#ifndef WARP_TILE_M
#define WARP_TILE_M 64
#endif
#define ATOM_SUMS (ATOM_M * ATOM_N / WAVE)
#define BANDS (WARP_TILE_M / ATOM_M / (WARP_TILE_THREADS / WAVE))
#define BAND_SUMS (WARP_TILE_N / ATOM_N * ATOM_SUMS)
#define SUM_COUNT (BANDS * BAND_SUMS)
#define CHUNK_BYTES (C_CHUNK * LINE_BYTES)

typedef struct {
    GLOBAL STORED(OUTPUT)* data;
    long batch_stride;
    View view;
    uint m, n;
    REAL alpha, beta;
    Address buffers;
    uint next_buffer;
    Exchange exchange;
} Output;

#define OUTPUT_THROUGH(buffers) {c + c_offset, c_batch_stride, VIEW(c, C), m, n, alpha, beta, buffers, 0, 0}

FUNCTION uint first_row_of_band(int band) { return (local_id() % WARP_TILE_THREADS / WAVE + band) * ATOM_M; }
FUNCTION uint row_of_sum(int i) { return SUM_ROW(first_row_of_band(i / BAND_SUMS), local_id() % WAVE, i); }
FUNCTION uint column_of_sum(int i) { return SUM_COLUMN(local_id() % WAVE, i); }

#if C_BUFFERS > 0
#include "tensor_cores/buffered_stores.h"
#else
#include "tensor_cores/direct_stores.h"
#endif
