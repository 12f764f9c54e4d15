// store_sums for a C of 16-bit elements, from NVIDIA's layout. The results go through C_BUFFERS buffers of C_CHUNK columns
// in local memory. From there they move in vectors of C_VECTOR rows.
#define COLUMN_LANES SMALLER(64 / C_VECTOR, 32)

// Between a buffer, whose lines are columns, and C.
FUNCTION void move_chunk(const Output* c, Address buffer, Job job, uint first_column, bool inwards) {
    GLOBAL ushort* data = c->data + job.c_batch * c->batch_stride;
    // Unrolled whole, the many moves of narrow vectors would have the compiler keep their addresses, and spill the sums.
    _Pragma("unroll 4") for (int lines = 0; lines < C_CHUNK; lines += WARP_TILE_THREADS / COLUMN_LANES) {
        uint line = lines + local_id() % WARP_TILE_THREADS / COLUMN_LANES, column = job.column + first_column + line;
        Place column_place = locate(c->view.columns, column);
        UNROLL for (int rows = 0; rows < 64; rows += COLUMN_LANES * C_VECTOR) {
            uint element = rows + local_id() % COLUMN_LANES * C_VECTOR, row = job.row + element;
            Address held = buffer + swizzled(LINE_BYTES, line, 2 * element);
            Place row_place = locate_row(c->view, row);
            GLOBAL ushort* in_c = data + offset_of(row_place, column_place);
            bool is_real = row < c->m && column < c->n && is_inside(c->view.window, row_place, column_place);
            move_vector(held, in_c, is_real, inwards);
        }
    }
}

// Where 8 rows of a column lie in a buffer, for each quarter of a band's 16 x 16 sums.
FUNCTION uint place_of_quarter(uint quarter, int band, uint column) {
    return swizzled(LINE_BYTES, quarter / 2 * 8 + column, 2 * (first_row_of_band(band) + quarter % 2 * 8));
}

// The biases of a work-item's rows, if they go by rows.
typedef struct {
    float of_band[BANDS][2];
} RowBiases;

FUNCTION void read_row_biases(RowBiases* biases, const Output* c, const Fusion* fusion, uint first_row) {
#if BIAS_BY_ROW
    UNROLL for (int i = 0; i < 2 * BANDS; i++) {
        biases->of_band[i / 2][i % 2] = bias_at(fusion, min(first_row + row_of_sum(i / 2 * BAND_SUMS + i % 2 * 2), c->m - 1));
    }
#endif
}

// Writes 16 columns of a band's sums to a buffer, from sum `first` on. Rounding keeps the order of numbers, so the clamp can
// come after it, and take two at a time.
FUNCTION void stage_square(const Output* c, const Fusion* fusion, const RowBiases* biases, Address buffer, const float* sums,
                           int first, Job job) {
    uint lane = local_id() % 32;
    Address address = buffer + place_of_quarter(lane / 8, first / BAND_SUMS, lane % 8);
    uint pairs[4] = {0, 0, 0, 0};
    if (C_READ) read_matrices(c->exchange, pairs, address, true);
    float results[8];
    UNROLL for (int i = 0; i < 8; i++) {
#if BIAS_BY_ROW
        results[i] = fma(c->alpha, sums[first + i], biases->of_band[first / BAND_SUMS][i / 2 % 2]);
#elif defined(BIAS_MODES)
        results[i] = fma(c->alpha, sums[first + i], bias_at(fusion, min(job.column + column_of_sum(first + i), c->n - 1)));
#else
        results[i] = c->alpha * sums[first + i];
#endif
        if (C_READ) results[i] = fma(c->beta, WIDEN(OUTPUT, (ushort)(pairs[i / 2] >> i % 2 * 16)), results[i]);
#if LEAKS
        if (results[i] < 0) results[i] *= fusion->activation.slope;
#endif
    }
    UNROLL for (int p = 0; p < 4; p++) {
        pairs[p] = narrowed_pair(results[2 * p], results[2 * p + 1]);
#if CLAMPS
        const Activation ends = fusion->activation;
        pairs[p] = clamped_pair(pairs[p], narrowed_pair(ends.low, ends.low), narrowed_pair(ends.high, ends.high));
#endif
    }
#ifdef HAS_STMATRIX
    PTX("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(address),
        "r"(pairs[0]), "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3]) : "memory");
#else
    UNROLL for (int p = 0; p < 4; p++) {
        const uint turned = transposed_pair(c->exchange, pairs[p]);
        write_words(buffer + place_of_quarter(p, first / BAND_SUMS, lane / 4) + lane % 4 * 4, &turned, 1);
    }
#endif
}

#if HAS_EPILOGUE
// In a loop over the buffer, since a copy of the expression for each sum would overflow the instruction cache.
FUNCTION void run_epilogue(Activation activation, Address buffer) {
    warp_tile_barrier();
    NO_UNROLL for (uint at = local_id() % WARP_TILE_THREADS * 16; at < CHUNK_BYTES; at += WARP_TILE_THREADS * 16) {
        uint pairs[4];
        read_words(pairs, buffer + at);
        UNROLL for (int p = 0; p < 4; p++) {
            pairs[p] = narrowed_pair(after_epilogue(activation, WIDEN(OUTPUT, (ushort)pairs[p])),
                                     after_epilogue(activation, WIDEN(OUTPUT, (ushort)(pairs[p] >> 16))));
        }
        write_words(buffer + at, pairs, 4);
    }
}
#endif

FUNCTION void stage_chunk(const Output* c, const Fusion* fusion, const RowBiases* biases, Address buffer,
                          const float sums[SUM_COUNT], int chunk, Job job) {
    UNROLL for (int band = 0; band < BANDS; band++) {
        UNROLL for (int lines = 0; lines < C_CHUNK; lines += 16) {
            stage_square(c, fusion, biases, buffer + lines * LINE_BYTES, sums, band * BAND_SUMS + (chunk + lines) / 2, job);
        }
    }
#if HAS_EPILOGUE
    run_epilogue(fusion->activation, buffer);
#endif
}

FUNCTION void store_sums(Output* c, const Fusion* fusion, const float sums[SUM_COUNT], Job job) {
    RowBiases biases;
    read_row_biases(&biases, c, fusion, job.row);
    UNROLL for (int chunk = 0; chunk < WARP_TILE_N; chunk += C_CHUNK) {
        Address buffer = c->buffers + c->next_buffer++ % C_BUFFERS * CHUNK_BYTES;
        // Otherwise the barrier of the chunk before has seen to it that this buffer is free.
        if (C_BUFFERS == 1) warp_tile_barrier();
        if (C_READ) {
            move_chunk(c, buffer, job, chunk, true);
            warp_tile_barrier();
        }
        stage_chunk(c, fusion, &biases, buffer, sums, chunk, job);
        warp_tile_barrier();
        move_chunk(c, buffer, job, chunk, false);
    }
}
