// Adds the slices' packed m x n results in order, and brings them to C. A group is one work-item, and takes a block.
#define TILE_VECTORS 4
#define INTERLEAVE 1

#include "cpu/vector.h"
#include "cpu/range.h"
#include "cpu/runs.h"
#include "cpu/update.h"

// The first `lanes` of a vector. Nothing past them is read.
FUNCTION Vector first_lanes(GLOBAL const REAL* from, uint lanes) {
    if (lanes >= LANES) return LOAD(GLOBAL, REAL, from);
    Vector values = 0;
    NO_UNROLL for (uint lane = 0; lane < lanes; lane++) {
        values = LANE_NUMBERS(MASK_OF(REAL)) == (MASK_OF(REAL))lane ? (Vector)from[lane] : values;
    }
    return values;
}

KERNEL(1) cpu_sum(uint m, uint n, uint blocks_m, uint blocks_n, uint slices, REAL alpha, REAL beta,
                  GLOBAL const REAL* parts, long parts_offset, GLOBAL STORED(OUTPUT)* c,
                  VIEW_PARAMETERS(c, C) FUSION_PARAMETERS) {
    const uint batch = group_id() / blocks_m / blocks_n;
    const Range rows = part_of(m, LANES, group_id() % blocks_m, blocks_m);
    const Range all_columns = part_of(n, TILE_COLUMNS, group_id() / blocks_m % blocks_n, blocks_n);
    const size_t slice_size = (size_t)m * n;
    parts += parts_offset + batch * slice_size * slices + rows.first;

    const View view = VIEW(c, C);
    Target target = {c + c_offset + BATCH_START(c, C, batch), view.window, alpha, beta};
    Run runs[LONGEST_RUNS / LANES];
    list_runs(runs, &view.rows, rows.first, rows.count, 1);
    Place places[TILE_COLUMNS];
    target.places = places;
#if FUSED
    const Fusion fusion = FUSION(batch);
    REAL row_biases[LONGEST_RUNS], column_biases[LANES];
    list_biases(row_biases, &fusion, rows, true);
    target.activation = fusion.activation;
    target.finishes = true;
    target.column_biases = column_biases;
#endif

    NO_UNROLL for (uint done = 0; done < all_columns.count; done += TILE_COLUMNS) {
        const Range columns = stretch_of(all_columns, done, TILE_COLUMNS);
        target.columns = columns.count;
        NO_UNROLL for (uint j = 0; j < columns.count; j++) places[j] = locate(view.columns, columns.first + j);
#if FUSED
        list_biases(column_biases, &fusion, columns, false);
#endif
        NO_UNROLL for (uint row = 0; row < rows.count; row += TILE_VECTORS * LANES) {
            target.runs = runs + row / LANES;
            target.rows = SMALLER(TILE_VECTORS * LANES, rows.count - row);
#if FUSED
            target.row_biases = row_biases + row;
#endif
            Vector tile[TILE_COLUMNS * TILE_VECTORS];
            NO_UNROLL for (uint j = 0; j < columns.count; j++) {
                NO_UNROLL for (uint v = 0; v < vectors_for(target.rows); v++) {
                    GLOBAL const REAL* from = parts + (size_t)(columns.first + j) * m + row + v * LANES;
                    Vector sums = 0;
                    NO_UNROLL for (uint slice = 0; slice < slices; slice++, from += slice_size) {
                        sums += first_lanes(from, target.rows - v * LANES);
                    }
                    tile[j * TILE_VECTORS + v] = sums;
                }
            }
            update(&target, tile);
        }
    }
}
