// Writes a turn times each complex element of a factor as a 2 x 2 block of reals (solvers/contraction/complex.hpp).
// An `own_sign` of -1 conjugates this factor, and an `other_sign` of -1 the one that it will multiply.
#include "common/grid.h"
#include "common/types.h"
#include "common/complex.h"

KERNEL(THREADS) expand_complex(long rows, long depth, long batch, uint along_rows, REAL turn, REAL turn_imag,
                               REAL own_sign, REAL other_sign,
                               GLOBAL const REAL* from, long from_offset, long from_batch, long from_row, long from_column,
                               GLOBAL REAL* to, long to_offset, long to_batch, long to_row, long to_column GRID_PARAMETERS) {
    FOR_EACH_ITEM(long, item, rows * depth * batch, THREADS) {
        long length = along_rows ? rows : depth, z = item / (rows * depth), within = item - z * rows * depth;
        long line = within / length, along = within - line * length;
        long i = along_rows ? along : line, p = along_rows ? line : along;
        GLOBAL const REAL* element = from + from_offset + 2 * (z * from_batch + i * from_row + p * from_column);
        Complex value = scaled_by(turn, turn_imag, complex_at(element, own_sign));
        GLOBAL REAL* block = to + to_offset + z * to_batch + 2 * (i * to_row + p * to_column);
        block[0] = value.re;
        block[to_row] = value.im;
        block[to_column] = -other_sign * value.im;
        block[to_row + to_column] = other_sign * value.re;
    }
}
