// Reads a block of A or B, a square of LANES lines at a time.

#define INPUT_MASK MASK_OF(STORED(INPUT))

typedef struct {
    long offsets[LANES], least, greatest;
    INDEX positions[LANES];
} Lines;

// Lines past the block's last repeat it.
FUNCTION void list_lines(Lines* lines, const Block* block, uint first) {
    const Run* run = block->across + SMALLER(first, block->lines - 1) / LANES;
    const Place last = place_at(block->across, SMALLER(first + LANES, block->lines) - 1);
    const VECTOR_OF(SIGNED_INDEX) is_real = LANE_NUMBERS(INDEX) + (INDEX)first < (INDEX)block->lines;
    const VECTOR_OF(SIGNED_INDEX) offsets = CONVERT(SIGNED_INDEX, is_real ? LOAD(__private, INDEX, run->offsets) : (Indices)last.offset);
    STORE(__private, long, lines->offsets, CONVERT(long, offsets) + block->start);
    STORE(__private, INDEX, lines->positions, is_real ? LOAD(__private, INDEX, run->positions) : (Indices)last.position);
    VECTOR_OF(SIGNED_INDEX) least = offsets, greatest = offsets;
#define WIDEN_RANGE(d)                                                                                   \
    if (d < LANES) {                                                                                     \
        least = SMALLER(least, SHUFFLE(INDEX, least, least, OTHER_LANE, d));                             \
        greatest = LARGER(greatest, SHUFFLE(INDEX, greatest, greatest, OTHER_LANE, d));                  \
    }
    WIDEN_RANGE(8) WIDEN_RANGE(4) WIDEN_RANGE(2) WIDEN_RANGE(1)
    lines->least = block->start + least.s0, lines->greatest = block->start + greatest.s0;
}

// For a square that reaches outside the tensor, which only lanes that are not wanted can do.
OUT_OF_LINE void copy_within_extent(STORED(INPUT)* to, const Source* source, const Lines* lines, long piece) {
    NO_UNROLL for (int i = 0; i < LANES; i++) {
        long at = lines->offsets[i] + piece;
        NO_UNROLL for (int lane = 0; lane < LANES; lane++, at += source->pitch) {
            *to++ = at >= 0 && at < source->extent ? source->data[at] : 0;
        }
    }
}

// Each piece is read in whole vectors, and replaces the lanes from its first on.
FUNCTION void load_square(STORED_VECTOR(INPUT) square[LANES], const Source* source, const Lines* lines,
                          const Run* run) {
    UNROLL for (int i = 0; i < LANES; i++) square[i] = 0;
    NO_UNROLL for (uint starts = run->breaks | 1; starts != 0; starts &= starts - 1) {
        const uint lane = popcount(~starts & (starts - 1));
        const long piece = (long)(SIGNED_INDEX)run->offsets[lane] - lane * source->pitch;
        const VECTOR_OF(INPUT_MASK) wanted = LANE_NUMBERS(INPUT_MASK) >= (INPUT_MASK)lane;
        GLOBAL const STORED(INPUT)* from = source->data + piece;
        if (lines->least + piece < 0 || lines->greatest + piece + source->pitch * LANES > source->extent) {
            STORED(INPUT) copy[LANES * LANES];
            copy_within_extent(copy, source, lines, piece);
            UNROLL for (int i = 0; i < LANES; i++) {
                square[i] = wanted ? LOAD(__private, STORED(INPUT), copy + i * LANES) : square[i];
            }
        } else if (source->pitch == 1) {
            UNROLL for (int i = 0; i < LANES; i++) {
                square[i] = wanted ? LOAD(GLOBAL, STORED(INPUT), from + lines->offsets[i]) : square[i];
            }
        } else {
            UNROLL for (int i = 0; i < LANES; i++) {
                const STORED_VECTOR(INPUT) low = LOAD(GLOBAL, STORED(INPUT), from + lines->offsets[i]);
                const STORED_VECTOR(INPUT) high = LOAD(GLOBAL, STORED(INPUT), from + lines->offsets[i] + LANES);
                square[i] = wanted ? SHUFFLE(UNSIGNED_OF(STORED(INPUT)), low, high, EVEN_LANE, 0) : square[i];
            }
        }
    }
}

FUNCTION void clear_padding(Vector square[LANES], const Source* source, const Lines* lines, const Run* run) {
    const Window window = source->view.window;
    if (window.top_bits == 0) return;
    UNROLL for (int i = 0; i < LANES; i++) square[i] = lanes_inside(window, run, lines->positions[i]) ? square[i] : (Vector)0;
}

// A packed block is made of strips, each of LANES rows. The extra vector keeps strips in different sets of the cache.
FUNCTION size_t strip_size(uint depth) { return (size_t)(vectors_for(depth) * LANES + 1) * LANES; }

FUNCTION void store_square(PACKED_SPACE REAL* RESTRICT to, Vector square[LANES], bool transposed) {
    if (transposed) transpose(square);
    UNROLL for (int i = 0; i < LANES; i++) STORE(PACKED_SPACE, REAL, to + i * LANES, square[i]);
}
