// A warpgroup reads one operand from any view, element by element, and fills the ring with its parts. Its lanes go along the
// operand's contiguous axis, and each takes runs of 8 along the other, so the tiles lie ALONG_DEPTH just where it does not.
// Included once for each operand, with OPTION(name) and NAMED(name) giving that operand's options and names.
#define RUNS (OPTION(TILE) / 32)

#if OPTION(ALONG_DEPTH)

// A work-item has a row for each run. Past the edge it repeats the last, since those results are never stored.
typedef struct {
    GLOBAL const float* starts[RUNS];
    Place rows[RUNS], columns[8];
    int depth_left;
} NAMED(Places);

FUNCTION void NAMED(locate_rows)(NAMED(Places)* places, Operand operand, uint first_row, uint batch, uint warp) {
    UNROLL for (int run = 0; run < RUNS; run++) {
        places->rows[run] = locate_row(operand.view, min(first_row + 32 * run + local_id() % 32, operand.rows - 1));
        places->starts[run] = advanced(operand.data + batch * operand.batch_stride, places->rows[run].offset, 1);
    }
}

FUNCTION void NAMED(locate_columns)(NAMED(Places)* places, Operand operand, uint depth, uint end, uint warp) {
    places->depth_left = (int)(end - depth - 8 * warp);
    UNROLL for (int i = 0; i < 8; i++) places->columns[i] = locate(operand.view.columns, depth + 8 * warp + i);
}

FUNCTION float NAMED(read)(const NAMED(Places)* places, Operand operand, int run, int i) {
    return read_if(i < places->depth_left && is_inside(operand.view.window, places->rows[run], places->columns[i]),
                   advanced(places->starts[run], places->columns[i].offset, 1));
}

#else

// A warp has 8 rows for each run. Unless they are evenly spaced, each lane locates one of them for all.
#define IS_EVEN (OPTION(ROW_MODES) == 1 && !OPTION(WINDOWED))

typedef struct {
    GLOBAL const float *matrix, *start;
    Place row_of_lane, column;
    int rows_in_matrix, rows_left;  // The second is 0 past the end of the depth.
} NAMED(Places);

FUNCTION void NAMED(locate_rows)(NAMED(Places)* places, Operand operand, uint first_row, uint batch, uint warp) {
    first_row += 8 * warp;
    places->row_of_lane = locate_row(operand.view, IS_EVEN ? first_row : min(first_row + local_id() / 8 % 4 * 32 + local_id() % 8, operand.rows - 1));
    places->matrix = advanced(operand.data + batch * operand.batch_stride, IS_EVEN ? places->row_of_lane.offset : 0, 1);
    places->rows_in_matrix = IS_EVEN ? (int)(operand.rows - first_row) : 1;
}

FUNCTION void NAMED(locate_columns)(NAMED(Places)* places, Operand operand, uint depth, uint end, uint warp) {
    depth += local_id() % 32;
    places->column = locate(operand.view.columns, depth);
    places->start = advanced(places->matrix, places->column.offset, 1);
    places->rows_left = depth < end ? places->rows_in_matrix : 0;
}

FUNCTION float NAMED(read)(const NAMED(Places)* places, Operand operand, int run, int i) {
    if (IS_EVEN) return read_if(32 * run + i < places->rows_left, advanced(places->start, operand.view.rows.modes[0].stride, 32 * run + i));
    const Place row = {index_of_lane(places->row_of_lane.offset, 8 * run + i),
                       OPTION(WINDOWED) ? index_of_lane(places->row_of_lane.position, 8 * run + i) : 0};
    return read_if(places->rows_left > 0 && is_inside(operand.view.window, row, places->column), advanced(places->start, row.offset, 1));
}

#endif

FUNCTION Address NAMED(place_of_run)(uint stage, uint warp, int run) {
    const uint lane = local_id() % 32;
    if (OPTION(ALONG_DEPTH)) return swizzled(LINE_BYTES, lane, HALF_OF_TILE(stage, true) + 16 * warp) + 32 * run * LINE_BYTES;
    return run / 2 * BLOCK_BYTES + HALF_OF_TILE(stage, false) + swizzled(LINE_BYTES, lane, run % 2 * 64 + 16 * warp);
}

// Moves on to the next stage.
FUNCTION void NAMED(locate_next)(Cursor* cursor, NAMED(Places)* places, Operand operand, Jobs jobs, uint count, uint warp) {
    Job job;
    if (starts_job(cursor, &job, jobs, count)) NAMED(locate_rows)(places, operand, job.OPTION(FIRST_ROW), job.batch, warp);
    NAMED(locate_columns)(places, operand, cursor->depth, cursor->end, warp);
}

// Each work-item brings one line of the next stage as far as the cache. Patches overlap, and so are there already.
FUNCTION void NAMED(prefetch_next)(Cursor* cursor, GLOBAL const float** row, Operand operand, Jobs jobs, uint count) {
    if (OPTION(WINDOWED)) return;
    const uint own = local_id() % WARPGROUP, own_row = (OPTION(ALONG_DEPTH) ? own / 32 * 32 : own) % OPTION(TILE);
    Job job;
    if (starts_job(cursor, &job, jobs, count)) {
        const Place place = locate_row(operand.view, min(job.OPTION(FIRST_ROW) + own_row, operand.rows - 1));
        *row = advanced(operand.data + job.batch * operand.batch_stride, place.offset, 1);
    }
    const uint depth = cursor->depth + (OPTION(ALONG_DEPTH) ? own % 32 : 0);
    if (depth < cursor->end) PTX("prefetch.global.L2 [%0];" ::"l"((ulong)advanced(*row, locate(operand.view.columns, depth).offset, 1)));
}

// As soon as a run is written, its registers wait for the next stage's.
FUNCTION void NAMED(produce)(Jobs jobs, uint count, Operand operand, Ring ring, uint tiles, uint warp) {
    Cursor cursor = {group_id(), 0, 0}, ahead = cursor;
    GLOBAL const float* row_ahead;
    NO_UNROLL for (int stage = 0; stage < 3; stage++) NAMED(prefetch_next)(&ahead, &row_ahead, operand, jobs, count);
    NAMED(Places) places;
    float held[RUNS][8];
    NAMED(locate_next)(&cursor, &places, operand, jobs, count, warp);
    UNROLL for (int i = 0; i < 8 * RUNS; i++) held[i / 8][i % 8] = NAMED(read)(&places, operand, i / 8, i % 8);
    NO_UNROLL for (; cursor.end > 0; advance(&ring)) {
        NAMED(locate_next)(&cursor, &places, operand, jobs, count, warp);
        NAMED(prefetch_next)(&ahead, &row_ahead, operand, jobs, count);
        await_empty(ring);
        UNROLL for (int run = 0; run < RUNS; run++) {
            write_parts(tiles + ring.stage / 2 * PAIR_BYTES + NAMED(place_of_run)(ring.stage, warp, run), PART_BYTES, held[run]);
            UNROLL for (int i = 0; i < 8; i++) held[run][i] = NAMED(read)(&places, operand, run, i);
        }
        PTX("bar.warp.sync -1;" ::: "memory");
        if (local_id() % 32 == 0) arrive(full_barrier(ring));
    }
}

#undef OPTION
#undef NAMED
#undef PART_BYTES
