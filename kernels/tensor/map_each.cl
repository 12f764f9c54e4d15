// Runs an expression with no reductions on several sets of packed tensors. A job is a slice of one set, and runs as one of
// map.cl does. The host writes EACH_SET(f), and EACH_PORT(f, set) with f(pointer, its constness, set).
#define OUTER_MODES 0
#define INNER_MODES 0
#define LINES_IN_ROWS 1
#define SHARES_ROWS 0
#include "tensor/map_steps.h"

#define PORT_PARAMETERS(p, constness, set) , GLOBAL constness RAW(p##_TYPE)* p##_of##set, long p##_of##set##_offset
#define SET_PARAMETERS(set) EACH_PORT(PORT_PARAMETERS, set), INDEX first_job##set, INDEX length##set, INDEX is_aligned##set
#define DECLARE_PORT(p, constness, set)             \
    GLOBAL constness RAW(p##_TYPE)* p = p##_of##set; \
    long p##_offset = 0;                            \
    const INDEX p##_along = 1;
#define TAKE_PORT(p, constness, set) p = p##_of##set, p##_offset = p##_of##set##_offset;
#define TAKE_SET(set)                                                          \
    if (turn >= first_job##set) {                                              \
        EACH_PORT(TAKE_PORT, set)                                              \
        job = turn - first_job##set, length = length##set, is_aligned = is_aligned##set; \
    }

KERNEL(THREADS) tensor_map_each(JOB_PARAMETERS, INDEX slice_units, long row_length EACH_SET(SET_PARAMETERS)
                                SCALAR_PARAMETERS GRID_PARAMETERS) {
    const uint lanes = THREADS, lane = local_id(), is_held = 0, long_count = LANES * VECTOR;
    const INDEX count = 1, tiles = 1, tile_items = 1, item_in_tile = 0, unit_spacing = long_count, element_spacing = 1;
    const bool is_left_over = false;
    FOR_EACH_JOB(turn) {
        EACH_PORT(DECLARE_PORT, 0)
        INDEX job = 0, length = 0, is_aligned = 0;
        EACH_SET(TAKE_SET)
        const INDEX long_units = length / long_count, units = (length + long_count - 1) / long_count, row_units = units;
        const INDEX units_magic = 1, units_shift = 0, tiles_magic = 1, tiles_shift = 0;
        const uint short_count = length % long_count, aligned_count = is_aligned ? long_count : long_count + 1;
#define ONE_STEP 0
#include "tensor/map_job.h"
    }
}
