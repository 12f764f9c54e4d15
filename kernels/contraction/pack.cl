// Copies a view to a place where its rows lie side by side, in whole aligned vectors of 16 bytes. A work-item writes
// one vector of each of LINES columns, so that it locates its rows once for all of them. With `spread` 1, neighbouring
// work-items take neighbouring vectors. With more, that many pairs of them take neighbouring columns.
#include "common/grid.h"
#include "common/types.h"
#include "common/view.h"

#define VECTOR (16 / (int)sizeof(STORED(INPUT)))

KERNEL(THREADS) pack_view(uint rows, uint columns, uint batches, uint spread,
                          GLOBAL const STORED(INPUT)* RESTRICT a, VIEW_PARAMETERS(a, A),
                          GLOBAL STORED(INPUT)* RESTRICT to, long to_offset, long to_batch_stride,
                          AXIS_PARAMETERS(to, TO_MODES) GRID_PARAMETERS) {
    const View view = VIEW(a, A);
    const Axis to_columns = AXIS(to, TO_MODES);
    uint pairs = (rows + 2 * VECTOR - 1) / (2 * VECTOR), bands = (columns + spread * LINES - 1) / (spread * LINES);
    FOR_EACH_ITEM(uint, item, 2 * spread * pairs * bands * batches, THREADS) {
        uint block = item / 2 / spread, band = block / pairs, batch = band / bands;
        uint first_row = (block % pairs * 2 + item % 2) * VECTOR;
        uint first_column = band % bands * spread * LINES + item / 2 % spread;
        if (first_row >= rows) continue;
        GLOBAL const STORED(INPUT)* from = a + a_offset + BATCH_START(a, A, batch);

        // Past the edges the last row or column repeats. Nothing reads those copies.
        STORED(INPUT) held[LINES][VECTOR];
        UNROLL for (int j = 0; j < LINES; j++) {
            Place column = locate(view.columns, min(first_column + j * spread, columns - 1));
            UNROLL for (int i = 0; i < VECTOR; i++) {
                Place row = locate_row(view, min(first_row + i, rows - 1));
                held[j][i] = is_inside(view.window, row, column) ? from[offset_of(row, column)] : 0;
            }
        }
        UNROLL for (int j = 0; j < LINES; j++) {
            uint column = first_column + j * spread, words[4] = {0, 0, 0, 0};
            UNROLL for (int i = 0; i < VECTOR; i++) {
                words[i * 4 / VECTOR] |= VECTOR == 4 ? as_uint((float)held[j][i]) : (uint)held[j][i] << i * 128 / VECTOR % 32;
            }
            uint4 vector = {words[0], words[1], words[2], words[3]};
            long offset = to_offset + batch * to_batch_stride + locate(to_columns, column).offset + first_row;
            if (column < columns) *(GLOBAL uint4*)(to + offset) = vector;
        }
    }
}
