// What the producer and the consumers of hopper.cl share in local memory.
//
// Each side has a first tensor of SIZE features, q or k, and a second of WIDTH, dy or v. The forward pass has no dy. A tile
// is made of blocks of 64 features.
#define WARP_TILE_THREADS 32
#define HAS_HEADS 1
#include "tensor_cores/ptx.h"
#include "hopper/ring.h"
#include "hopper/tensor_map.h"
#include "hopper/wgmma.h"

#define CONSUMERS 2
#define ROWS (64 * CONSUMERS)
#define BLOCKS(features) (((features) + LINE - 1) / LINE)
#define OWN_BLOCK_BYTES (ROWS * LINE_BYTES)
#define OTHER_BLOCK_BYTES (COLUMNS * LINE_BYTES)
#define OWN_FIRST_BYTES (BLOCKS(SIZE) * OWN_BLOCK_BYTES)
#define OWN_BYTES (OWN_FIRST_BYTES + (PASS == FORWARD ? 0 : BLOCKS(WIDTH) * OWN_BLOCK_BYTES))
#define FIRST_BYTES (BLOCKS(SIZE) * OTHER_BLOCK_BYTES)
#define SECOND_BYTES (BLOCKS(WIDTH) * OTHER_BLOCK_BYTES)

// For each query, the pass for dq leaves the base-2 logarithm of its total and its mean slope, and with dropout its draw.
// A head has room for whole tiles of queries.
#if DROPS
#define STATISTIC_WORDS 4
#else
#define STATISTIC_WORDS 2
#endif
#define STATISTICS_BYTES (PASS == KEY_GRADIENTS ? COLUMNS * STATISTIC_WORDS * 4 : 0)
#define STATISTICS_AT(batch, head, query) \
    (statistics + statistics_offset +     \
     (((long)(batch) * key_heads * sharers + (head)) * ((queries + ROWS - 1) / ROWS * ROWS) + (query)) * STATISTIC_WORDS)

// ROWS own rows of one head, and the other rows that they meet: so many `steps` of COLUMNS from `begin` on, once for each head
// of q if keys are owned. Those from `plain_begin` to `plain_end` need no mask.
typedef struct {
    uint batch, head, first_own, part, begin, steps, plain_begin, plain_end;
} Job;
#define JOB_BYTES 32
#define NO_MORE_JOBS 0xffffffffu  // As a batch.

// The first and the second tiles have rings of their own, since they are given back at different times.
typedef struct {
    uint start;
    Ring own, others;
} Memory;

#define SECONDS_AT (OWN_BUFFERS * OWN_BYTES + STAGES * FIRST_BYTES)
#define STATISTICS_START (SECONDS_AT + STAGES * SECOND_BYTES)
#define JOBS_AT (STATISTICS_START + STAGES * STATISTICS_BYTES)
#define BARRIERS_AT (JOBS_AT + OWN_BUFFERS * JOB_BYTES)
#define MEMORY_BYTES (PATTERN_BYTES + BARRIERS_AT + 3 * RING_BARRIER_BYTES)

FUNCTION Ring seconds_beside(Ring firsts) {
    firsts.barriers += RING_BARRIER_BYTES;
    return firsts;
}

FUNCTION uint own_tiles(const Memory* memory) { return memory->start + memory->own.stage * OWN_BYTES; }
FUNCTION uint job_address(const Memory* memory) { return memory->start + JOBS_AT + memory->own.stage * JOB_BYTES; }
FUNCTION uint first_tile(uint start, Ring at) { return start + OWN_BUFFERS * OWN_BYTES + at.stage * FIRST_BYTES; }
FUNCTION uint second_tile(uint start, Ring at) { return start + SECONDS_AT + at.stage * SECOND_BYTES; }
FUNCTION uint statistics_tile(uint start, Ring at) { return start + STATISTICS_START + at.stage * STATISTICS_BYTES; }

// Who sees whom in one batch. Query i sees `first_sees` + i keys.
typedef struct {
    uint queries, keys;
    int first_sees;
} Sight;

#define DECLARE_SIGHT(its_batch)                                  \
    Sight sight;                                                  \
    {                                                             \
        const uint batch = (its_batch);                           \
        sight.queries = QUERY_LENGTH, sight.keys = KEY_LENGTH;    \
        sight.first_sees = FIRST_SEES(sight.queries, sight.keys); \
    }

FUNCTION uint keys_seen_by(Sight sight, uint query) {
    return query < sight.queries ? (uint)min(max(sight.first_sees + (int)query, 0), (int)sight.keys) : 0;
}

FUNCTION uint first_query_seeing(Sight sight, uint key) {
    return key < sight.keys ? min((uint)max((int)key + 1 - sight.first_sees, 0), sight.queries) : sight.queries;
}
