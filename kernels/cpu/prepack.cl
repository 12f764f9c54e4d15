// Packs a whole factor, for cpu_contract to multiply where it then lies. A group makes one block's strips.
#define PACKED_SPACE GLOBAL

#include "cpu/vector.h"
#include "cpu/range.h"
#include "cpu/runs.h"
#include "cpu/block.h"
#include "cpu/squares.h"
#include "cpu/pack.h"

KERNEL(1) cpu_prepack(uint rows, uint k, uint blocks, SOURCE_PARAMETERS(a, A), GLOBAL REAL* packed, long packed_offset,
                      long strip) {
    const Range own_rows = part_of(rows, LANES, group_id() % blocks, blocks), depths = {0, k};
    const uint batch = group_id() / blocks;
    GLOBAL REAL* strips = packed + packed_offset + ((long)batch * vectors_for(rows) + own_rows.first / LANES) * strip;
    const Source source = SOURCE(a, A);
    Block block;
    start_block(&block, &source);
    NO_UNROLL for (uint p = 0; p < k; p += LONGEST_RUNS) {
        aim(&block, batch, own_rows, stretch_of(depths, p, LONGEST_RUNS));
        pack(&block, strips + (size_t)p * LANES, strip);
    }
}
