// Sorts the blocks of a mask, so that attention can pass over those that hide everything, and need not read those that change
// nothing. A group takes one block.
#include "attention/terms.h"
#include "attention/mask_blocks.h"

KERNEL(THREADS) sort_mask_blocks(uint heads, uint rows, uint columns READS(STORED(MASK_TYPE), mask), GLOBAL uint* blocks,
                                 long blocks_offset) {
    SHARED uint found[2];
    if (local_id() < 2) found[local_id()] = 0;
    group_barrier();
    const uint across = (columns + MASK_BLOCK - 1) / MASK_BLOCK, down = (rows + MASK_BLOCK - 1) / MASK_BLOCK;
    const uint head = group_id() / across / down, first_row = group_id() / across % down * MASK_BLOCK + local_id() / MASK_BLOCK;
    const uint column = min(group_id() % across * MASK_BLOCK + local_id() % MASK_BLOCK, columns - 1);
    mask += mask_offset + head / heads * mask_batch + head % heads * mask_head + column * mask_step;
    bool shows = false, alters = false;
    UNROLL for (int row = 0; row < MASK_BLOCK; row += THREADS / MASK_BLOCK) {
        const float bias = BIAS_OF(mask[min(first_row + row, rows - 1) * mask_row]);
        shows |= bias != MINUS_INFINITY, alters |= bias != 0;
    }
    if (shows) found[0] = SHOWS_KEYS;
    if (alters) found[1] = ALTERS_LOGITS;
    group_barrier();
    if (local_id() == 0) blocks[blocks_offset + group_id()] = found[0] | found[1];
}
