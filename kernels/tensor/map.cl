// Runs an expression over rows, which are what its reductions combine. solvers/tensor/printer.cpp writes the macros that
// stand for the expression. Each of its PHASES reads the row and reduces it, and a last one writes its elements, unless one of those can. With no
// rows, as for a sum of two tensors, all elements are one row that is cut into slices.
//
// `lanes` work-items share a row, and lie `spacing` apart. With LINES_IN_ROWS, lines run along a row. Without, they run
// across the rows, and a work-item has a unit of rows.
//
// Few long rows are cut into slices too. Then a launch does one `stage`: for each phase one writes the partial results of
// the slices, and the next merges them. Stage 0 does everything. With the option STAGE a kernel has the code of only one, and
// so takes fewer registers.
#include "tensor/map_steps.h"

KERNEL(THREADS) tensor_map(JOB_PARAMETERS, INDEX count, INDEX row_units, INDEX slice_units, INDEX run_units, INDEX tiles
                           DIVISOR_PARAMETERS(tiles), uint row_lanes, uint lanes_shift, uint row_spacing DIVISOR_PARAMETERS(spacing),
                           uint tile_items, uint holds_rows, long row_length
#if PHASES > 0
                           , uint given_stage, uint parts, uint row_width, GLOBAL SLOT* partials, long partials_offset
#endif
                           UNIT_PARAMETERS MODES_PARAMETERS INPUTS(INPUT_PARAMETERS) OUTPUTS(OUTPUT_PARAMETERS)
                           INDICES(STRIDE_PARAMETERS) SCALAR_PARAMETERS GRID_PARAMETERS) {
    DECLARE_EXCHANGE
#ifdef STAGE
    const uint stage = STAGE;
#elif PHASES > 0
    const uint stage = given_stage;
#endif
    // Unless they are powers of two, `lanes` and `spacing` leave some work-items over.
    const uint lanes = OUTER_MODES == 0 ? THREADS : SHARES_ROWS ? row_lanes : 1;
    const uint spacing = LINES_IN_ROWS || !SHARES_ROWS ? 1 : row_spacing;
    const uint level = LINES_IN_ROWS || !SHARES_ROWS ? local_id() : DIVIDE(local_id(), spacing);
    const uint item_in_tile = local_id() + ((level >> lanes_shift) - level) * spacing;
    const bool is_left_over = !LINES_IN_ROWS && SHARES_ROWS && level * spacing >= lanes * tile_items;
    const uint lane = OUTER_MODES == 0 ? local_id() : is_left_over ? THREADS : level & ((1u << lanes_shift) - 1);

    FOR_EACH_JOB(turn) {
        const INDEX job = JOB_IN_TURN;
#if HOLDS_IN_REGISTERS
        // With no loops in its way, a compiler finds each element once for all phases.
        if (holds_rows) {
            const uint is_held = 1, stage = 0;
#define ONE_STEP 1
#include "tensor/map_job.h"
        } else
#endif
        {
            const uint is_held = !HOLDS_IN_REGISTERS && !IS_LATER_STAGE && holds_rows;
#define ONE_STEP 0
#include "tensor/map_job.h"
        }
    }
}
