// Copies a block of A or B into strips of 32-bit words, each of which holds INTERLEAVE neighbours in the depth. Word (i, q)
// goes to to[i / LANES * strip + q * LANES + i % LANES], and the depth is filled up with zeros to a whole square of words.
// For AMX, each square of B is then transposed.
#define SQUARE_DEPTH (INTERLEAVE * LANES)
#define WIDENS (sizeof(STORED(INPUT)) * INTERLEAVE < 4)
#if INTERLEAVE == 4
#define FIELD char
#else
#define FIELD short
#endif

FUNCTION uint squares_for(uint depth) { return (depth + SQUARE_DEPTH - 1) / SQUARE_DEPTH; }

// Each element in the lowest field of a word.
FUNCTION Words fields_of(STORED_VECTOR(INPUT) stored) {
    return WIDENS ? AS_WORDS(WIDEN_VECTOR(INPUT, stored)) & 0xffff : CONVERT(uint, stored);
}

FUNCTION Words load_words(GLOBAL const STORED(INPUT)* from) {
    typedef char Bytes __attribute__((ext_vector_type(2 * LANES)));
    typedef Bytes __attribute__((aligned(1))) UnalignedBytes;
    typedef short Halves __attribute__((ext_vector_type(2 * LANES)));
    if (!WIDENS) return LOAD(GLOBAL, uint, (GLOBAL const uint*)from);
    return __builtin_astype(__builtin_convertvector(*(GLOBAL const UnalignedBytes*)from, Halves), Words);
}

// Packs a square of elements from any view. `depth` says how many of its steps exist.
OUT_OF_LINE void pack_elements(const Block* block, const Lines* lines, const Run* run, int depth, uint offsets,
                               LOCAL REAL* RESTRICT to) {
    const Source* source = block->source;
    STORED_VECTOR(INPUT) stored[LANES];
    Vector square[LANES];
    UNROLL for (int i = 0; i < LANES; i++) square[i] = 0;
    if (depth > 0) {
        load_square(stored, source, lines, run);
        UNROLL for (int i = 0; i < LANES; i++) square[i] = AS_VECTOR(fields_of(stored[i]));
        clear_padding(square, source, lines, run);
        if (source->along_depth) transpose(square);
    }
    UNROLL for (int p = 0; p < LANES; p += INTERLEAVE, to += LANES) {
        Words words = offsets;
        UNROLL for (int f = 0; f < INTERLEAVE; f++) words ^= p + f < depth ? AS_WORDS(square[p + f]) << f * FIELD_BITS : (Words)0;
        STORE(LOCAL, REAL, to, AS_VECTOR(words));
    }
}

OUT_OF_LINE void transpose_in_place(LOCAL REAL* at) {
    Vector square[LANES];
    UNROLL for (int i = 0; i < LANES; i++) square[i] = LOAD(LOCAL, REAL, at + i * LANES);
    store_square(at, square, true);
}

// Whether the square's depth is contiguous in each line, and lies wholly inside the window or wholly outside it.
FUNCTION bool holds_words(const Block* block, uint number) {
    if (block->source->pitch != 1 || (number + 1) * SQUARE_DEPTH > block->length) return false;
    const Run* runs = block->along + number * INTERLEAVE;
    VECTOR_OF(int) differs = 0;
    UNROLL for (int r = 0; r < INTERLEAVE; r++) {
        const Indices offsets = LOAD(__private, INDEX, runs[r].offsets) - LANE_NUMBERS(INDEX) - (INDEX)(r * LANES);
        differs |= CONVERT(int, offsets != runs->offsets[0] || LOAD(__private, INDEX, runs[r].positions) != runs->positions[0]);
    }
    return !any_lane(differs);
}

// All ones in the fields of a line from `first` on.
FUNCTION Words fields_from(uint first) {
    const VECTOR_OF(int) before = (int)first - LANE_NUMBERS(int) * INTERLEAVE;
    return before >= INTERLEAVE ? (Words)0 : (Words)~0u << AS_WORDS(before > 0 ? before : 0) * FIELD_BITS;
}

// All ones in the fields of a line that are inside the window.
FUNCTION Words fields_inside(Window window, const Run* runs, uint depth, INDEX line) {
    FIELD inside[SQUARE_DEPTH];
    UNROLL for (int r = 0; r < INTERLEAVE; r++) {
        STORE(__private, FIELD, inside + r * LANES, CONVERT(FIELD, lanes_inside(window, runs + (r * LANES < depth ? r : 0), line)));
    }
    return LOAD(__private, uint, (const uint*)inside);
}

FUNCTION bool meets_padding(Window window, const Lines* lines, const Run* runs, uint depth) {
    if (window.top_bits == 0) return false;
    VECTOR_OF(int) is_outside = 0;
    NO_UNROLL for (uint done = 0; done < depth; done += LANES, runs++) {
        VECTOR_OF(int) is_inside = -1;
        UNROLL for (int i = 0; i < LANES; i++) is_inside &= lanes_inside(window, runs, lines->positions[i]);
        is_outside |= ~is_inside & LANE_NUMBERS(int) < (int)(depth - done);
    }
    return any_lane(is_outside);
}

// Packs a square whose depth falls into contiguous pieces, such as the rows of a filter over few channels. Each is read as a whole
// line, and replaces the fields from its first on. Returns false if such a line would leave the tensor.
OUT_OF_LINE bool pack_pieces(const Source* source, const Lines* lines, const Run* runs, uint depth, uint offsets, bool keeps_lines,
                             LOCAL REAL* RESTRICT to) {
    Words words[LANES];
    UNROLL for (int i = 0; i < LANES; i++) words[i] = 0;
    NO_UNROLL for (uint r = 0; r * LANES < depth; r++) {
        const bool continues = r > 0 && runs[r].offsets[0] == runs[r - 1].offsets[LANES - 1] + 1;
        NO_UNROLL for (uint starts = runs[r].breaks | !continues; starts != 0; starts &= starts - 1) {
            const uint lane = popcount(~starts & (starts - 1)), first = r * LANES + lane;
            const long piece = (long)(SIGNED_INDEX)runs[r].offsets[lane] - first;
            if (lines->least + piece < 0 || lines->greatest + piece + SQUARE_DEPTH > source->extent) return false;
            const Words wanted = fields_from(first);
            UNROLL for (int i = 0; i < LANES; i++) {
                words[i] = (words[i] & ~wanted) | (load_words(source->data + piece + lines->offsets[i]) & wanted);
            }
        }
    }
    const Window window = source->view.window;
    if (meets_padding(window, lines, runs, depth)) {
        UNROLL for (int i = 0; i < LANES; i++) words[i] &= fields_inside(window, runs, depth, lines->positions[i]);
    }
    const Words is_real = ~fields_from(depth);
    Vector square[LANES];
    UNROLL for (int i = 0; i < LANES; i++) square[i] = AS_VECTOR((words[i] & is_real) ^ offsets);
    store_square(to, square, !keeps_lines);
    return true;
}

FUNCTION void pack_along_depth(const Block* block, uint offsets, bool keeps_lines, LOCAL REAL* RESTRICT to, size_t strip) {
    const Window window = block->source->view.window;
    const uint squares = squares_for(block->length);
    bool is_words[LONGEST_RUNS / SQUARE_DEPTH];
    NO_UNROLL for (uint s = 0; s < squares; s++) is_words[s] = holds_words(block, s);
    NO_UNROLL for (uint first = 0; first < block->lines; first += LANES, to += strip) {
        Lines lines;
        list_lines(&lines, block, first);
        NO_UNROLL for (uint s = 0; s < squares; s++) {
            LOCAL REAL* at = to + s * LANES * LANES;
            const Run* runs = block->along + s * INTERLEAVE;
            if (!is_words[s]) {
                const uint depth = SMALLER(SQUARE_DEPTH, block->length - s * SQUARE_DEPTH);
                if (block->source->pitch == 1 && pack_pieces(block->source, &lines, runs, depth, offsets, keeps_lines, at)) continue;
                NO_UNROLL for (int r = 0; r < INTERLEAVE; r++) {
                    pack_elements(block, &lines, runs + r, (int)depth - r * LANES, offsets, at + r * LANES * LANES / INTERLEAVE);
                }
                if (keeps_lines) transpose_in_place(at);
                continue;
            }
            const Place along = {runs->offsets[0], runs->positions[0] + window.origin};
            GLOBAL const STORED(INPUT)* from = block->source->data + (SIGNED_INDEX)along.offset;
            Vector square[LANES];
            UNROLL for (int i = 0; i < LANES; i++) {
                const Place line = {0, lines.positions[i]};
                square[i] = AS_VECTOR((is_inside(window, line, along) ? load_words(from + lines.offsets[i]) : (Words)0) ^ offsets);
            }
            store_square(at, square, !keeps_lines);
        }
    }
}

FUNCTION void pack_along_rows(const Block* block, uint offsets, bool keeps_lines, LOCAL REAL* RESTRICT to, size_t strip) {
    const Source* source = block->source;
    const uint runs = vectors_for(block->length), words = squares_for(block->lines) * LANES;
    uint plain_runs = 0;
    if (source->pitch == 1 && source->view.window.top_bits == 0) {
        NO_UNROLL while (plain_runs < block->length / LANES && block->along[plain_runs].breaks == 0) plain_runs++;
    }
    NO_UNROLL for (uint first = 0; first < words * INTERLEAVE; first += LANES) {
        LOCAL REAL* at = to + first / INTERLEAVE * LANES;
        const int depth = (int)(block->lines - first);
        const uint whole = depth >= LANES ? plain_runs : 0;
        Lines lines;
        list_lines(&lines, block, first);
        NO_UNROLL for (uint p = 0; p < LANES; p += INTERLEAVE) {
            NO_UNROLL for (uint r = 0; r < whole; r++) {
                GLOBAL const STORED(INPUT)* from = source->data + (SIGNED_INDEX)block->along[r].offsets[0];
                Words joined = offsets;
                UNROLL for (int f = 0; f < INTERLEAVE; f++) {
                    joined ^= fields_of(LOAD(GLOBAL, STORED(INPUT), from + lines.offsets[p + f])) << f * FIELD_BITS;
                }
                STORE(LOCAL, REAL, at + r * strip + p / INTERLEAVE * LANES, AS_VECTOR(joined));
            }
        }
        NO_UNROLL for (uint r = whole; r < runs; r++) pack_elements(block, &lines, block->along + r, depth, offsets, at + r * strip);
        if (keeps_lines && (first + LANES) % SQUARE_DEPTH == 0) {
            NO_UNROLL for (uint r = 0; r < runs; r++) transpose_in_place(to + r * strip + first / SQUARE_DEPTH * LANES * LANES);
        }
    }
}

#if B_IS_UNSIGNED
// In each strip's extra vector.
FUNCTION void write_starting_sums(LOCAL REAL* strips, uint count, size_t strip) {
    NO_UNROLL for (; count > 0; count--, strips += strip) {
        Vector sums[4] = {0, 0, 0, 0};
        NO_UNROLL for (size_t at = 0; at + LANES < strip; at += 4 * LANES) {
            UNROLL for (int i = 0; i < 4; i++) sums[i] = add_dots(sums[i], LOAD(LOCAL, REAL, strips + at + i * LANES), B_OFFSETS);
        }
        STORE(LOCAL, REAL, strips + strip - LANES, -(sums[0] + sums[1] + sums[2] + sums[3]));
    }
}
#endif

OUT_OF_LINE void pack(const Block* block, bool is_b, LOCAL REAL* RESTRICT to, size_t strip) {
    const bool along_depth = block->source->along_depth;
    if (along_depth) {
        pack_along_depth(block, is_b ? B_OFFSETS : 0, is_b && HAS_TILES, to, strip);
    } else {
        pack_along_rows(block, is_b ? B_OFFSETS : 0, is_b && HAS_TILES, to, strip);
    }
#if B_IS_UNSIGNED
    if (!is_b) write_starting_sums(to, vectors_for(along_depth ? block->lines : block->length), strip);
#endif
}
