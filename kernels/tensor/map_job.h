// One job of map.cl. With ONE_STEP its rows are known to be held.
const INDEX slice = ONE_STEP ? 0 : OUTER_MODES == 0 ? job : DIVIDE(job, tiles);
const INDEX item = (job - slice * tiles) * tile_items + item_in_tile;
const bool is_active = OUTER_MODES == 0 || (item < count && !is_left_over);
const INDEX begin = slice * slice_units, end = is_active ? SMALLER(begin + slice_units, row_units) : 0;
#if LINES_IN_ROWS
Unit unit;
unit.first = 0;
unit.count = is_active;
LOCATE(outer, item)
#else
FIND_UNIT(item, is_active)
LOCATE(outer, line)
const INDEX first_row = unit.first;
const uint rows = unit.count;
#endif
INPUTS(DECLARE_INPUT)
ROW_VALUES(DECLARE_ROW_VALUE)
KEPT_VALUES(DECLARE_KEPT_VALUE)
{
    const int h = 0;
    ROW_INPUTS(READ_ROW_INPUT)
    FOR_EACH_ROW(START_ROW)
}

#define PHASE 0
#include "tensor/map_phase.h"
#define PHASE 1
#include "tensor/map_phase.h"
#define PHASE 2
#include "tensor/map_phase.h"
#define PHASE 3
#include "tensor/map_phase.h"

#define PHASE PHASES
#if PHASES > 0
if (stage == 0 || stage == 2 * PHASES + WRITES_ELEMENTS)
#endif
{
    if (slice == 0 && lane == 0) {
        ROW_OUTPUTS(OPEN_ROW_OUTPUT)
        FOR_EACH_ROW(PUT_ROW)
        ROW_OUTPUTS(CLOSE)
    }
#if ONE_STEP
    const INDEX first = lane;
    DO_BATCH
#else
    NO_UNROLL for (INDEX first = begin + lane; WRITES_ELEMENTS && first < end; first += BATCH * lanes) { DO_BATCH }
#endif
}
#undef PHASE
#undef ONE_STEP
