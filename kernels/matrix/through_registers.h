// Moves one operand's tiles from any view, through registers, to local memory, where they lie along the depth.
// Options: TILE (rows), TURNED (whether its vectors run along the rows), VECTOR (elements, in 4, 8 or 16 bytes),
// RAGGED (whether the last vector is short), OVERREADS (whether a short one may be read whole before the last tiles),
// LINEAR (whether the depth has one stride and over two tiles, and all is real and within 4 GiB after the first element).

// A work-item moves pieces. A piece is one vector, or as many turned ones as give each of their rows one or two words.
#define VECTOR_WORDS (OPTION(VECTOR) * ELEMENT_BYTES / 4)
#define WORD_VECTORS LARGER(1, 4 / ELEMENT_BYTES)
#define OWN_VECTORS (OPTION(TILE) * TILE_K / OPTION(VECTOR) / THREADS)
#define PIECE_VECTORS (!OPTION(TURNED) || WORD_VECTORS == 1 ? 1 : OWN_VECTORS < 2 * WORD_VECTORS ? WORD_VECTORS : 2 * WORD_VECTORS)
#define PIECE_ROWS (OPTION(TURNED) ? OPTION(VECTOR) : 1)
#define PIECE_DEPTH (OPTION(TURNED) ? PIECE_VECTORS : OPTION(VECTOR))
#define PIECE_WORDS (PIECE_DEPTH * ELEMENT_BYTES / 4)
// Neighbouring work-items go along the depth, and so write to different banks. Few do where each reads one element of
// a row, so that a wave still reads whole lines of memory.
#define DEPTH_LANES (OPTION(TURNED) && OPTION(VECTOR) == 1 ? 4 : TILE_K / PIECE_DEPTH)
#define DEPTH_VECTORS (TILE_K / PIECE_DEPTH / DEPTH_LANES * PIECE_VECTORS)
#define PASS_ROWS (THREADS / DEPTH_LANES * PIECE_ROWS)
#define ROW_PASSES LARGER(1, OPTION(TILE) / PASS_ROWS)
#define OWN_ROW (local_id() / DEPTH_LANES * PIECE_ROWS)
#define OWN_DEPTH(v) ((local_id() % DEPTH_LANES + (v) / PIECE_VECTORS * DEPTH_LANES) * PIECE_DEPTH + (v) % PIECE_VECTORS)
#define TAKES_PART (PASS_ROWS <= OPTION(TILE) || OWN_ROW < OPTION(TILE))

typedef struct {
    GLOBAL const STORED(INPUT)* data;
    Place rows[ROW_PASSES];
    int rows_left;                              // From this work-item's first to the edge.
    uint distances[ROW_PASSES][DEPTH_VECTORS];  // The bytes to each vector of the first tile, if the view is LINEAR.
    uint4 held[ROW_PASSES][DEPTH_VECTORS];      // If these were words, Intel's compiler would copy each at every turn.
} NAMED(Loader);

FUNCTION void NAMED(start)(NAMED(Loader)* loader, Operand operand, uint first_row, uint batch) {
    loader->data = operand.data + batch * operand.batch_stride;
    first_row += TAKES_PART ? OWN_ROW : 0;
    loader->rows_left = (int)(operand.rows - first_row);
    UNROLL for (int r = 0; r < ROW_PASSES; r++) {
        // A piece past the edge repeats the last one: its results are never stored, and the loop needs no test.
        loader->rows[r] = locate_row(operand.view, min(first_row + r * PASS_ROWS, (operand.rows - 1) / PIECE_ROWS * PIECE_ROWS));
        UNROLL for (int v = 0; v < DEPTH_VECTORS; v++) {
            loader->distances[r][v] = (uint)offset_of(loader->rows[r], locate(operand.view.columns, OWN_DEPTH(v))) * ELEMENT_BYTES;
        }
    }
}

// The first `count` elements of a vector, and zeros.
FUNCTION uint4 NAMED(read_vector)(GLOBAL const STORED(INPUT)* from, uint count) {
    uint4 vector = {0, 0, 0, 0};
    if (count >= OPTION(VECTOR)) {
#if VECTOR_WORDS == 4
        vector = *(GLOBAL const uint4*)from;
#elif VECTOR_WORDS == 2
        const ulong pair = *(GLOBAL const ulong*)from;
        vector.x = (uint)pair, vector.y = (uint)(pair >> 32);
#else
        vector.x = *(GLOBAL const uint*)from;
#endif
    }
#if OPTION(RAGGED)
    if (count > 0 && count < OPTION(VECTOR)) {
        uint words[4] = {0, 0, 0, 0};
        UNROLL for (uint e = 0; e < OPTION(VECTOR) - 1; e++) {
            uint element = from[min(e, count - 1)];
            words[e * ELEMENT_BYTES / 4] |= (e < count ? element : 0) << e * ELEMENT_BYTES % 4 * 8;
        }
        vector.x = words[0], vector.y = words[1], vector.z = words[2], vector.w = words[3];
    }
#endif
    return vector;
}

FUNCTION GLOBAL const STORED(INPUT)* NAMED(place_of)(NAMED(Loader)* loader, View view, uint first_depth, int r, int v) {
#if OPTION(LINEAR)
    const bool is_dense = !OPTION(TURNED) && OPTION(VECTOR) > 1;
    const uint tile_start = first_depth * (ELEMENT_BYTES * (is_dense ? 1 : (uint)view.columns.modes[0].stride));
#ifdef __AMDGCN__
    // A load adds a lane's 32 bits to the wave's pointer by itself, unless LLVM has widened them before the loop.
    __asm__("" : "+v"(loader->distances[r][v]));
#endif
    return (GLOBAL const STORED(INPUT)*)((GLOBAL const uchar*)loader->data + tile_start + loader->distances[r][v]);
#else
    return loader->data + offset_of(loader->rows[r], locate(view.columns, first_depth + OWN_DEPTH(v)));
#endif
}

// Only a job's last tiles can reach its end.
FUNCTION void NAMED(fetch)(NAMED(Loader)* loader, Operand operand, uint first_depth, bool is_last, uint end) {
    UNROLL for (int v = 0; v < DEPTH_VECTORS; v++) {
        const uint depth = first_depth + OWN_DEPTH(v);
        const Place column = locate(operand.view.columns, depth);
        UNROLL for (int r = 0; r < ROW_PASSES; r++) {
            uint left = OPTION(VECTOR);
            if (OPTION(RAGGED) && (is_last || !OPTION(OVERREADS))) {
                left = OPTION(TURNED) ? (uint)max(loader->rows_left - r * PASS_ROWS, 0) : end - depth;
            }
            const bool is_real = (!is_last || depth < end) && is_inside(operand.view.window, loader->rows[r], column);
            loader->held[r][v] = NAMED(read_vector)(NAMED(place_of)(loader, operand.view, first_depth, r, v), is_real ? left : 0);
        }
    }
}

// A tile of the round at `round`, if that `is_wanted`. It costs a LINEAR view less to read the first round again than to branch.
FUNCTION void NAMED(fetch_whole)(NAMED(Loader)* loader, Operand operand, uint round, int tile, bool is_wanted, uint end) {
    if (OPTION(LINEAR) || is_wanted) NAMED(fetch)(loader, operand, (OPTION(LINEAR) && !is_wanted ? 0 : round) + tile * TILE_K, false, end);
}

FUNCTION void NAMED(stash_row)(const uint4* piece, int row, Address to) {
    uint given[PIECE_VECTORS][4];
    UNROLL for (int v = 0; v < PIECE_VECTORS; v++) SPREAD4(given[v], piece[v]);
#if PIECE_VECTORS == 1
    write_words(to, given[0] + row * PIECE_WORDS, PIECE_WORDS);
#else
    uint words[PIECE_WORDS];
    UNROLL for (int w = 0, v = 0; w < PIECE_WORDS; w++, v += WORD_VECTORS) {
#if WORD_VECTORS == 2
        words[w] = zipped(given[v][row / 2], given[v + 1][row / 2], 16, row % 2);
#else
        words[w] = zipped(zipped(given[v][row / 4], given[v + 1][row / 4], 8, row % 2),
                          zipped(given[v + 2][row / 4], given[v + 3][row / 4], 8, row % 2), 16, row / 2 % 2);
#endif
    }
    write_words(to, words, PIECE_WORDS);
#endif
}

FUNCTION void NAMED(stash)(const NAMED(Loader)* loader, Address tile) {
    if (!TAKES_PART) return;
    UNROLL for (int v = 0; v < DEPTH_VECTORS; v += PIECE_VECTORS) {
        UNROLL for (int r = 0; r < ROW_PASSES; r++) {
            UNROLL for (int row = 0; row < PIECE_ROWS; row++) {
                NAMED(stash_row)(loader->held[r] + v, row, PLACE_IN(tile, r * PASS_ROWS, OWN_ROW + row, OWN_DEPTH(v) * ELEMENT_BYTES));
            }
        }
    }
}
