// LOADING_THREADS work-items move one operand's tiles from any view to local memory, vector by vector, with zeros for padding.
// Included once for each operand, with OPTION(name) and NAMED(name) giving that operand's options and names.
// Options: TILE (rows), ALONG_DEPTH, VECTOR (elements, in 16 bytes or 8), RAGGED (whether the last vector is short), and
// CACHED (whether the vectors pass through the first-level cache).

#ifndef LOADING_THREADS
#define LOADING_THREADS 128
#endif
#define RUN_BYTES (OPTION(ALONG_DEPTH) ? DEPTH_BYTES : LINE_BYTES)
#define VECTOR_BYTES (OPTION(VECTOR) * ELEMENT_BYTES)
#define LINE_VECTORS (RUN_BYTES / VECTOR_BYTES)
#define PASS_LINES (LOADING_THREADS / LINE_VECTORS)
#define PASS_ROWS (OPTION(ALONG_DEPTH) ? PASS_LINES : LARGER(1, PASS_LINES / TILE_K) * LINE)
#define ROW_PASSES ((OPTION(TILE) + PASS_ROWS - 1) / PASS_ROWS)
#define DEPTH_PASSES (OPTION(ALONG_DEPTH) ? 1 : LARGER(1, TILE_K / PASS_LINES))

typedef struct {
    GLOBAL const STORED(INPUT)* data;
    Place rows[ROW_PASSES];
    int rows_left;  // From this work-item's first to the edge.
} NAMED(Loader);

FUNCTION void NAMED(start)(NAMED(Loader)* loader, Operand operand, uint first_row, uint batch) {
    uint line = local_id() % LOADING_THREADS / LINE_VECTORS;
    first_row += OPTION(ALONG_DEPTH) ? line : line / TILE_K * LINE + local_id() % LINE_VECTORS * OPTION(VECTOR);
    loader->data = operand.data + batch * operand.batch_stride;
    SETTLE(loader->data);
    loader->rows_left = (int)(operand.rows - first_row);
    UNROLL for (int r = 0; r < ROW_PASSES; r++) loader->rows[r] = locate_row(operand.view, first_row + r * PASS_ROWS);
}

// One of so many parts of a tile. Both numbers are constants.
FUNCTION void NAMED(load)(const NAMED(Loader)* loader, Operand operand, uint first_depth, uint k, Address tile, int part,
                          int parts) {
    uint line = local_id() % LOADING_THREADS / LINE_VECTORS, vector = local_id() % LINE_VECTORS;
    tile += swizzled(RUN_BYTES, line, vector * VECTOR_BYTES);
    UNROLL for (int d = 0; d < DEPTH_PASSES; d++) {
        uint depth = first_depth + (OPTION(ALONG_DEPTH) ? vector * OPTION(VECTOR) : line % TILE_K + d * PASS_LINES);
        Place column = locate(operand.view.columns, depth);
        int rows_left = depth < k ? loader->rows_left : 0;
        UNROLL for (int r = 0; r < ROW_PASSES; r++) {
            if ((d * ROW_PASSES + r) * parts / (DEPTH_PASSES * ROW_PASSES) != part) continue;
            Address to = tile + r * PASS_ROWS * DEPTH_BYTES + d * PASS_LINES * RUN_BYTES;
            GLOBAL const STORED(INPUT)* from = element_at(loader->data, offset_of(loader->rows[r], column));
            bool is_real = is_inside(operand.view.window, loader->rows[r], column) && r * PASS_ROWS < rows_left;
            if (OPTION(RAGGED)) {
                uint left = OPTION(ALONG_DEPTH) ? k - depth : (uint)(rows_left - r * PASS_ROWS);
                copy_part_of_vector(to, from, is_real ? min(left, (uint)OPTION(VECTOR)) : 0);
            } else {
                copy_vector(VECTOR_BYTES, OPTION(CACHED), to, from, is_real);
            }
        }
    }
}
