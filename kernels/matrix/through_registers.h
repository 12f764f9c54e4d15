// Moves one operand's tiles from any view, through registers, to local memory, where they lie along the depth.
// Options: TILE (rows), TURNED (whether its vectors run along the rows), VECTOR (elements, in 4, 8 or 16 bytes),
// RAGGED (whether the last vector is short), OVERREADS (whether a short one may be read whole before the last tile).

// A work-item moves pieces. A piece is one vector, or as many turned ones as give each of their rows a whole word.
#define VECTOR_WORDS (OPTION(VECTOR) * ELEMENT_BYTES / 4)
#define PIECE_VECTORS (OPTION(TURNED) ? LARGER(1, 4 / ELEMENT_BYTES) : 1)
#define PIECE_ROWS (OPTION(TURNED) ? OPTION(VECTOR) : 1)
#define PIECE_DEPTH (OPTION(TURNED) ? PIECE_VECTORS : OPTION(VECTOR))
#define PIECE_WORDS (PIECE_DEPTH * ELEMENT_BYTES / 4)
// Neighbouring work-items go along the depth, and so write to different banks. Few do where each reads one element of
// a row, so that a wave still reads whole lines of memory.
#define DEPTH_LANES (OPTION(TURNED) && OPTION(VECTOR) == 1 ? 4 : TILE_K / PIECE_DEPTH)
#define DEPTH_PASSES (TILE_K / PIECE_DEPTH / DEPTH_LANES)
#define PASS_ROWS (THREADS / DEPTH_LANES * PIECE_ROWS)
#define ROW_PASSES LARGER(1, OPTION(TILE) / PASS_ROWS)
#define OWN_ROW (local_id() / DEPTH_LANES * PIECE_ROWS)
#define OWN_DEPTH(pass) ((local_id() % DEPTH_LANES + (pass) * DEPTH_LANES) * PIECE_DEPTH)
#define TAKES_PART (PASS_ROWS <= OPTION(TILE) || OWN_ROW < OPTION(TILE))

typedef struct {
    GLOBAL const STORED(INPUT)* data;
    Place rows[ROW_PASSES];
    int rows_left;  // From this work-item's first to the edge.
    uint held[DEPTH_PASSES][ROW_PASSES][PIECE_VECTORS][VECTOR_WORDS];
} NAMED(Loader);

FUNCTION void NAMED(start)(NAMED(Loader)* loader, Operand operand, uint first_row, uint batch) {
    loader->data = operand.data + batch * operand.batch_stride;
    first_row += TAKES_PART ? OWN_ROW : 0;
    loader->rows_left = (int)(operand.rows - first_row);
    UNROLL for (int r = 0; r < ROW_PASSES; r++) {
        // A piece past the edge repeats the last one: its results are never stored, and the loop needs no test.
        loader->rows[r] = locate_row(operand.view, min(first_row + r * PASS_ROWS, (operand.rows - 1) / PIECE_ROWS * PIECE_ROWS));
    }
}

// The first `count` elements of a vector, and zeros.
FUNCTION void NAMED(read_vector)(uint words[VECTOR_WORDS], GLOBAL const STORED(INPUT)* from, uint count) {
    UNROLL for (int w = 0; w < VECTOR_WORDS; w++) words[w] = 0;
    if (count >= OPTION(VECTOR)) {
#if VECTOR_WORDS == 4
        uint4 vector = *(GLOBAL const uint4*)from;
        SPREAD4(words, vector);
#elif VECTOR_WORDS == 2
        ulong pair = *(GLOBAL const ulong*)from;
        words[0] = (uint)pair;
        words[1] = (uint)(pair >> 32);
#else
        words[0] = *(GLOBAL const uint*)from;
#endif
    }
#if OPTION(RAGGED)
    if (count > 0 && count < OPTION(VECTOR)) {
        UNROLL for (uint e = 0; e < OPTION(VECTOR) - 1; e++) {
            uint element = from[min(e, count - 1)];
            words[e * ELEMENT_BYTES / 4] |= (e < count ? element : 0) << e * ELEMENT_BYTES % 4 * 8;
        }
    }
#endif
}

// Only a job's last tile can reach k.
FUNCTION void NAMED(fetch)(NAMED(Loader)* loader, Operand operand, uint first_depth, bool is_last, uint k) {
    UNROLL for (int v = 0; v < DEPTH_PASSES * PIECE_VECTORS; v++) {
        uint depth = first_depth + OWN_DEPTH(v / PIECE_VECTORS) + v % PIECE_VECTORS;
        Place column = locate(operand.view.columns, depth);
        UNROLL for (int r = 0; r < ROW_PASSES; r++) {
            uint left = OPTION(VECTOR);
            if (OPTION(RAGGED) && (is_last || !OPTION(OVERREADS))) {
                left = OPTION(TURNED) ? (uint)max(loader->rows_left - r * PASS_ROWS, 0) : k - depth;
            }
            bool is_real = (!is_last || depth < k) && is_inside(operand.view.window, loader->rows[r], column);
            NAMED(read_vector)(loader->held[v / PIECE_VECTORS][r][v % PIECE_VECTORS],
                               loader->data + offset_of(loader->rows[r], column), is_real ? left : 0);
        }
    }
}

FUNCTION void NAMED(stash_row)(const uint piece[PIECE_VECTORS][VECTOR_WORDS], int row, Address to) {
#if PIECE_VECTORS == 1
    write_words(to, piece[0] + row * PIECE_WORDS, PIECE_WORDS);
#elif PIECE_VECTORS == 2
    const uint word = HALVES_OF(piece[0][row / 2], piece[1][row / 2], row % 2);
    write_words(to, &word, 1);
#else
    const uint word = HALVES_OF(INTERLEAVED(piece[0][row / 4], piece[1][row / 4], row / 2 % 2),
                                INTERLEAVED(piece[2][row / 4], piece[3][row / 4], row / 2 % 2), row % 2);
    write_words(to, &word, 1);
#endif
}

FUNCTION void NAMED(stash)(const NAMED(Loader)* loader, Address tile) {
    if (!TAKES_PART) return;
    UNROLL for (int d = 0; d < DEPTH_PASSES; d++) {
        UNROLL for (int row = 0; row < PIECE_ROWS; row++) {
            UNROLL for (int r = 0; r < ROW_PASSES; r++) {
                Address to = PLACE_IN(tile, r * PASS_ROWS, OWN_ROW + row, OWN_DEPTH(d) * ELEMENT_BYTES);
                NAMED(stash_row)(loader->held[d][r], row, to);
            }
        }
    }
}
