// Copies a block of A or B into strips of REAL, with zeros for its padding.

// Packs squares from run `first` on, for as long as each line of them is one whole vector. Returns the run after.
FUNCTION uint pack_plain_squares(const Block* block, const Lines* lines, uint first, PACKED_SPACE REAL* RESTRICT to,
                                 size_t run_step, bool transposed) {
    GLOBAL const STORED(INPUT)* starts[LANES];
    UNROLL for (int i = 0; i < LANES; i++) starts[i] = block->source->data + lines->offsets[i];
    const uint end = block->length / LANES;
    NO_UNROLL for (; first < end && block->along[first].breaks == 0; first++) {
        const long along = (SIGNED_INDEX)block->along[first].offsets[0];
        Vector square[LANES];
        UNROLL for (int i = 0; i < LANES; i++) square[i] = WIDEN_VECTOR(INPUT, LOAD(GLOBAL, STORED(INPUT), starts[i] + along));
        store_square(to + first * run_step, square, transposed);
    }
    return first;
}

// Element (i, p) goes to to[i / LANES * strip + p * LANES + i % LANES]. Squares are filled up with values whose
// products are never used.
OUT_OF_LINE void pack(const Block* block, PACKED_SPACE REAL* RESTRICT to, size_t strip) {
    const Source* source = block->source;
    const size_t run_step = source->along_depth ? LANES * LANES : strip;
    const size_t lines_step = source->along_depth ? strip : LANES * LANES;
    NO_UNROLL for (uint first = 0; first < block->lines; first += LANES, to += lines_step) {
        Lines lines;
        list_lines(&lines, block, first);
        NO_UNROLL for (uint r = 0; r < vectors_for(block->length); r++) {
            if (source->pitch == 1 && source->view.window.top_bits == 0) {
                r = source->along_depth ? pack_plain_squares(block, &lines, r, to, run_step, true)
                                        : pack_plain_squares(block, &lines, r, to, run_step, false);
                if (r == vectors_for(block->length)) break;
            }
            STORED_VECTOR(INPUT) stored[LANES];
            Vector square[LANES];
            load_square(stored, source, &lines, block->along + r);
            UNROLL for (int i = 0; i < LANES; i++) square[i] = WIDEN_VECTOR(INPUT, stored[i]);
            clear_padding(square, source, &lines, block->along + r);
            store_square(to + r * run_step, square, source->along_depth);
        }
    }
}
