// Moves one operand's tiles from its view, through registers, to local memory as [depth][row].
// Included once for each operand, with OPTION(name) and NAMED(name) giving that operand's options and names.
// Options: TILE (rows), ALONG_DEPTH (whether neighbours in memory are neighbours in depth), VECTOR (1 or 4).

#define ROW_VECTOR (OPTION(ALONG_DEPTH) ? 1 : OPTION(VECTOR))
#define DEPTH_VECTOR (OPTION(ALONG_DEPTH) ? OPTION(VECTOR) : 1)
#define ROW_CHUNKS (OPTION(TILE) / ROW_VECTOR)
#define DEPTH_CHUNKS (TILE_K / DEPTH_VECTOR)
// The group covers 8 steps of depth at a time where it can: a whole memory sector, and with the tile's padding no
// two work-items of a wave then store to one bank.
#define DEPTH_LANES SMALLER(DEPTH_CHUNKS, LARGER(8 / DEPTH_VECTOR, THREADS / ROW_CHUNKS))
#define ROW_LANES SMALLER(ROW_CHUNKS, THREADS / DEPTH_LANES)
#define ROW_PASSES (ROW_CHUNKS / ROW_LANES)
#define DEPTH_PASSES (DEPTH_CHUNKS / DEPTH_LANES)
#define ROW_PITCH (OPTION(TILE) + TILE_PADDING)

#if ROW_PASSES * ROW_LANES != ROW_CHUNKS || DEPTH_PASSES * DEPTH_LANES != DEPTH_CHUNKS
#error "the group does not cover the tile evenly"
#endif

typedef struct {
    uint row, depth;  // This work-item's first element in a tile.
    bool takes_part;
    Place rows[ROW_PASSES];
    GLOBAL const STORED(INPUT)* readable;
    bool is_real[DEPTH_PASSES][ROW_PASSES][OPTION(VECTOR)];
    STORED(INPUT) held[DEPTH_PASSES][ROW_PASSES][OPTION(VECTOR)];
} NAMED(Loader);

FUNCTION void NAMED(start)(NAMED(Loader)* loader, GLOBAL const STORED(INPUT)* buffer, View view, uint first_row,
                           uint row_count) {
    loader->readable = buffer;
    uint id = local_id();
    loader->takes_part = ROW_LANES * DEPTH_LANES == THREADS || id < ROW_LANES * DEPTH_LANES;
    loader->row = (OPTION(ALONG_DEPTH) ? id / DEPTH_LANES % ROW_LANES : id % ROW_LANES) * ROW_VECTOR;
    loader->depth = (OPTION(ALONG_DEPTH) ? id % DEPTH_LANES : id / ROW_LANES % DEPTH_LANES) * DEPTH_VECTOR;
    UNROLL for (int r = 0; r < ROW_PASSES; r++) {
        // A row past the edge repeats the last one: its results are never stored, and the loop needs no test.
        uint row = first_row + loader->row + r * ROW_LANES * ROW_VECTOR;
        const Place place = locate_row(view, min(row, row_count - ROW_VECTOR));
        loader->rows[r].offset = place.offset;
        loader->rows[r].position = place.position;
    }
}

// Only a tile that is `partial` can reach `depth_end`.
FUNCTION void NAMED(fetch)(NAMED(Loader)* loader, GLOBAL const STORED(INPUT)* RESTRICT data, View view,
                           uint first_depth, bool partial, uint depth_end) {
    UNROLL for (int d = 0; d < DEPTH_PASSES; d++) {
        uint depth = first_depth + loader->depth + d * DEPTH_LANES * DEPTH_VECTOR;
        Place column = locate(view.columns, depth);
        UNROLL for (int r = 0; r < ROW_PASSES; r++) {
            GLOBAL const STORED(INPUT)* from = data + offset_of(loader->rows[r], column);
            bool wanted = is_inside(view.window, loader->rows[r], column);
            STORED(INPUT)* held = loader->held[d][r];
            bool* is_real = loader->is_real[d][r];
            if (OPTION(VECTOR) == 1 || (partial && OPTION(ALONG_DEPTH))) {
                UNROLL for (int v = 0; v < OPTION(VECTOR); v++) {
                    is_real[v] = wanted && !(partial && depth + v >= depth_end);
                    held[v] = READ_IF(is_real[v], from + v, loader->readable);
                }
            } else {
                STORED4(INPUT) vector = {0, 0, 0, 0};
                if (wanted && !(partial && depth >= depth_end)) vector = *(GLOBAL const STORED4(INPUT)*)from;
                SPREAD4(held, vector);
                UNROLL for (int v = 0; v < OPTION(VECTOR); v++) is_real[v] = true;
            }
        }
    }
}

FUNCTION void NAMED(stash)(const NAMED(Loader)* loader, LOCAL REAL* tile) {
    if (!loader->takes_part) return;
    LOCAL REAL* first = tile + (loader->depth * ROW_PITCH + loader->row);
    UNROLL for (int d = 0; d < DEPTH_PASSES; d++) {
        UNROLL for (int r = 0; r < ROW_PASSES; r++) {
            const int to = d * DEPTH_LANES * DEPTH_VECTOR * ROW_PITCH + r * ROW_LANES * ROW_VECTOR;
#define HELD(v) WIDEN_IF(loader->is_real[d][r][v], loader->held[d][r][v])
#if ROW_VECTOR == 4
            REAL4 vector = {HELD(0), HELD(1), HELD(2), HELD(3)};
            LOCAL_AT(REAL4, first, to) = vector;
#else
            UNROLL for (int v = 0; v < DEPTH_VECTOR; v++) LOCAL_AT(REAL, first, to + v * ROW_PITCH) = HELD(v);
#endif
        }
    }
}

#undef OPTION
#undef NAMED
