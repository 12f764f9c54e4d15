// The warp of hopper.cl that decides on each job and loads its tiles.
#include "attention/mask_blocks.h"

// A tensor with a stride of 0 has a map of one batch, or of one head.
typedef struct {
    ulong map;
    bool has_batches, has_heads;
} Source;

FUNCTION Source source_of(ulong map, long batch_stride, long head_stride) {
    const Source source = {map, batch_stride != 0, head_stride != 0};
    return source;
}

FUNCTION void load_tile(uint to, Source source, int features, uint block_bytes, uint line, uint batch, uint head, uint full) {
    UNROLL for (int block = 0; block < BLOCKS(features); block++) {
        load_box_of_head(to + block * block_bytes, source.map, block * LINE, line, source.has_batches ? batch : 0,
                         source.has_heads ? head : 0, full);
    }
}

// The other rows that a job meets, and those of them that need no mask.
typedef struct {
    uint begin, end, plain_begin, plain_end;
} Reach;

FUNCTION Reach reach_of(Sight sight, uint first_own) {
    const uint own_count = PASS == KEY_GRADIENTS ? sight.keys : sight.queries, last_own = min(first_own + ROWS, own_count) - 1;
    Reach reach = {0, 0, 0, 0};
    if (first_own >= own_count) return reach;
    if (PASS == KEY_GRADIENTS) {
        reach.begin = first_query_seeing(sight, first_own), reach.end = sight.queries;
        // The statistics give no weight to the queries past the end.
        reach.plain_begin = first_query_seeing(sight, last_own), reach.plain_end = 0xffffffffu;
    } else {
        reach.end = keys_seen_by(sight, last_own), reach.plain_end = keys_seen_by(sight, first_own);
    }
    return reach;
}

#ifdef MASK_TYPE

FUNCTION uint least_in_warp(uint value) {
    PTX("redux.sync.min.u32 %0, %0, -1;" : "+r"(value));
    return value;
}

// Narrows it to the blocks in which the mask shows anything, and to the first run of those that it leaves alone.
FUNCTION Reach reach_under_mask(Reach reach, GLOBAL const uint* blocks, uint own_blocks, long own_step, long other_step,
                                uint heads, long head_step) {
    const uint none = 0xffffffffu / MASK_BLOCK;
    uint begin = none, before_end = none, plain_begin = none, plain_end = none;
    NO_UNROLL for (uint first = reach.begin / MASK_BLOCK; first * MASK_BLOCK < reach.end; first += 32) {
        const uint block = first + local_id() % 32;
        uint kind = 0;
        NO_UNROLL for (uint head = 0; head < heads && block * MASK_BLOCK < reach.end; head++) {
            UNROLL for (uint own = 0; own < CONSUMERS; own++) {
                kind |= blocks[head * head_step + min(own, own_blocks - 1) * own_step + block * other_step];
            }
        }
        begin = min(begin, least_in_warp(kind & SHOWS_KEYS ? block : none));
        before_end = min(before_end, least_in_warp(kind & SHOWS_KEYS ? none - block - 1 : none));
        plain_begin = min(plain_begin, least_in_warp(kind == SHOWS_KEYS ? block : none));
        plain_end = min(plain_end, least_in_warp(kind & ALTERS_LOGITS && block > plain_begin ? block : none));
    }
    reach.begin = max(reach.begin, begin * MASK_BLOCK), reach.end = min(reach.end, (none - before_end) * MASK_BLOCK);
    reach.plain_begin = max(reach.plain_begin, plain_begin * MASK_BLOCK);
    reach.plain_end = min(reach.plain_end, plain_end * MASK_BLOCK);
    return reach;
}

#endif

FUNCTION void publish(Memory* memory, Job job, Source first, Source second) {
    await_empty(memory->own);
    if (is_elected()) {
        const uint full = full_barrier(memory->own), tiles = own_tiles(memory);
        const uint place[4] = {job.batch, job.head, job.first_own, job.part};
        const uint reach[4] = {job.begin, job.steps, job.plain_begin, job.plain_end};
        write_words(job_address(memory), place, 4);
        write_words(job_address(memory) + 16, reach, 4);
        arrive_expecting(full, job.steps > 0 ? OWN_BYTES : 0);
        if (job.steps > 0) {
            load_tile(tiles, first, SIZE, OWN_BLOCK_BYTES, job.first_own, job.batch, job.head, full);
            if (PASS != FORWARD) {
                load_tile(tiles + OWN_FIRST_BYTES, second, WIDTH, OWN_BLOCK_BYTES, job.first_own, job.batch, job.head, full);
            }
        }
    }
    advance(&memory->own);
}

// `statistics` are those of the first row, if keys are owned.
FUNCTION void load_others(Memory* memory, Job job, uint head, Source first, Source second, ulong statistics) {
    NO_UNROLL for (uint step = 0; step < job.steps; step++, advance(&memory->others)) {
        const Ring firsts = memory->others, seconds = seconds_beside(firsts);
        const uint line = job.begin + step * COLUMNS;
        await_empty(firsts);
        if (is_elected()) {
            const uint full = full_barrier(firsts);
            arrive_expecting(full, FIRST_BYTES + STATISTICS_BYTES);
            load_tile(first_tile(memory->start, firsts), first, SIZE, OTHER_BLOCK_BYTES, line, job.batch, head, full);
            if (PASS == KEY_GRADIENTS) {
                load_bytes(statistics_tile(memory->start, firsts), statistics + line * (STATISTIC_WORDS * 4ul),
                           STATISTICS_BYTES, full);
            }
        }
        await_empty(seconds);
        if (is_elected()) {
            const uint full = full_barrier(seconds);
            arrive_expecting(full, SECOND_BYTES);
            load_tile(second_tile(memory->start, seconds), second, WIDTH, OTHER_BLOCK_BYTES, line, job.batch, head, full);
        }
    }
}
