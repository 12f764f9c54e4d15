// The warpgroups of hopper.cl that multiply. Each owns 64 rows of a job.
#include "attention/hopper_weights.h"

#define SUMS_FIRST (PASS != FORWARD)           // dq or dk, of PART_SIZE columns.
#define SUMS_SECOND (PASS != QUERY_GRADIENT)  // y or dv, of PART_WIDTH.

// With the weights of the step whose products are yet to be added.
typedef struct {
    float first[PART_SIZE / 2], second[PART_WIDTH / 2];
    uint first_weights[SCORES / 2], second_weights[SCORES / 2];
    Ring behind;
} Partial;

// With OVERLAPS the warpgroups start their products in turn, so that one weighs while another multiplies.
FUNCTION void await_turn(uint warpgroup) {
    if (OVERLAPS) PTX("bar.sync %0, 256;" ::"r"(1 + warpgroup) : "memory");
}

FUNCTION void pass_turn(uint warpgroup) {
    if (OVERLAPS) PTX("bar.arrive %0, 256;" ::"r"(2 - warpgroup) : "memory");
}

FUNCTION void give_back(Ring ring) {
    if (local_id() % 32 == 0) arrive(empty_barrier(ring));
}

FUNCTION void start_scores(float scores[SCORES], uint own, uint other, int features) {
    UNROLL for (int step = 0; step < features / 16; step++) {
        MULTIPLY_TILES(COLUMNS, scores, descriptor(own, OWN_BLOCK_BYTES, true, step), 1,
                       descriptor(other, OTHER_BLOCK_BYTES, true, step), 1, step > 0)
    }
}

FUNCTION void pin_sums(Partial* sums) {
    if (SUMS_FIRST) PIN_SUMS(PART_SIZE, sums->first);
    if (SUMS_SECOND) PIN_SUMS(PART_WIDTH, sums->second);
}

FUNCTION void start_sums(Partial* sums, uint start, uint part) {
    if (PASS == FORWARD) await_full(seconds_beside(sums->behind));
    const uint first = first_tile(start, sums->behind) + part * BLOCKS(PART_SIZE) * OTHER_BLOCK_BYTES;
    const uint second = second_tile(start, sums->behind) + part * BLOCKS(PART_WIDTH) * OTHER_BLOCK_BYTES;
    pin_sums(sums);
    open_multiplies();
    UNROLL for (int step = 0; step < COLUMNS / 16; step++) {
        if (SUMS_FIRST) {
            ADD_PRODUCT_OF_REGISTERS(PART_SIZE, sums->first, sums->first_weights + 4 * step,
                                     descriptor(first, OTHER_BLOCK_BYTES, false, step), 0)
        }
        if (SUMS_SECOND) {
            ADD_PRODUCT_OF_REGISTERS(PART_WIDTH, sums->second, sums->second_weights + 4 * step,
                                     descriptor(second, OTHER_BLOCK_BYTES, false, step), 0)
        }
    }
    close_multiplies();
}

FUNCTION void finish_sums(Partial* sums) {
    // This tile has long been there. But without a branch before the wait, the assembler moves that above all other work.
    if (OVERLAPS) await_full(seconds_beside(sums->behind));
    AWAIT_MULTIPLIES(0);
    pin_sums(sums);
    if (SUMS_FIRST) give_back(sums->behind);
    if (SUMS_SECOND) give_back(seconds_beside(sums->behind));
}

// Finds the weights of the other rows from `first` on. Meanwhile it `adds` the products of the step before.
FUNCTION void take_step(Partial* sums, Rows* rows, Memory* memory, uint warpgroup, uint part, uint first, bool adds) {
    const Ring firsts = memory->others, seconds = seconds_beside(firsts);
    const uint own = own_tiles(memory) + warpgroup * 64 * LINE_BYTES;
    float scores[SCORES], slopes[SCORES];
    await_full(firsts);
    if (PASS != FORWARD) await_full(seconds);
    await_turn(warpgroup);
    open_multiplies();
    start_scores(scores, own, first_tile(memory->start, firsts), SIZE);
    if (PASS != FORWARD) start_scores(slopes, own + OWN_FIRST_BYTES, second_tile(memory->start, seconds), WIDTH);
    close_multiplies();
    if (adds) start_sums(sums, memory->start, part);
    pass_turn(warpgroup);

    if (adds) AWAIT_MULTIPLIES(1);
    if (!adds) AWAIT_MULTIPLIES(0);
    PIN_SUMS(COLUMNS, scores);
    if (PASS != FORWARD) PIN_SUMS(COLUMNS, slopes);
    if (!SUMS_FIRST) give_back(firsts);
    if (!SUMS_SECOND) give_back(seconds);
#if PASS == KEY_GRADIENTS
    weigh(scores, slopes, rows, first, statistics_tile(memory->start, firsts));
#else
    float factors[2];
    weigh(scores, slopes, rows, first, factors);
    if (adds) PIN_SUMS(COLUMNS, scores);
    if (adds) finish_sums(sums);
    if (adds || !OVERLAPS) {
        UNROLL for (int i = 0; i < PART_SIZE / 2; i++) sums->first[i] *= factors[ROW_OF(i)];
        UNROLL for (int i = 0; i < PART_WIDTH / 2; i++) sums->second[i] *= factors[ROW_OF(i)];
    }
#endif
    UNROLL for (int i = 0; i < SCORES / 2; i++) {
        if (SUMS_FIRST) sums->first_weights[i] = narrowed_pair(slopes[2 * i], slopes[2 * i + 1]);
        if (SUMS_SECOND) sums->second_weights[i] = narrowed_pair(scores[2 * i], scores[2 * i + 1]);
    }
    sums->behind = firsts;
    advance(&memory->others);
}

// Over one head's other rows. With OVERLAPS, which only the forward pass has, a step's products are added while the next one is weighed.
FUNCTION void sum_head(Partial* sums, Rows* rows, Memory* memory, uint warpgroup, Job job) {
    if (OVERLAPS) take_step(sums, rows, memory, warpgroup, job.part, job.begin, false);
    NO_UNROLL for (uint step = OVERLAPS; step < job.steps; step++) {
        take_step(sums, rows, memory, warpgroup, job.part, job.begin + step * COLUMNS, OVERLAPS);
        if (!OVERLAPS) start_sums(sums, memory->start, job.part), finish_sums(sums);
    }
    if (OVERLAPS) start_sums(sums, memory->start, job.part), finish_sums(sums);
}

FUNCTION Job next_job(const Memory* memory) {
    await_full(memory->own);
    uint words[8];
    read_words(words, job_address(memory));
    read_words(words + 4, job_address(memory) + 16);
    UNROLL for (int i = 0; i < 8; i++) words[i] = same_in_warp(words[i]);
    const Job job = {words[0], words[1], words[2], PASS == KEY_GRADIENTS ? words[3] : 0, words[4], words[5], words[6], words[7]};
    return job;
}

// The 16 rows of a result that a warp holds. It has so many `rows` and `columns` from its start to the edges.
typedef struct {
    GLOBAL Element* start;
    long row_stride;
    int rows, columns;
} Band;

// Through the warp's 16 lines of `buffer`. A row that is not real gets zeros. Returns whether any result is not finite.
FUNCTION bool store_band(Band band, uint buffer, const float* sums, int count, const float factors[2], const bool is_real[2]) {
    const uint lane = local_id() % 32;
    float checks[2] = {0, 0};
    UNROLL for (int chunk = 0; chunk < count; chunk += LINE) {
        UNROLL for (int column = chunk; column < SMALLER(chunk + LINE, count); column += 16) {
            uint pairs[4];
            UNROLL for (int p = 0; p < 4; p++) {
                const float low = sums[column / 2 + 2 * p] * factors[p % 2], high = sums[column / 2 + 2 * p + 1] * factors[p % 2];
                checks[p % 2] = fma(low, 0.0f, fma(high, 0.0f, checks[p % 2]));
                pairs[p] = is_real[p % 2] ? narrowed_pair(low, high) : 0;
            }
            PTX("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
                ::"r"(buffer + swizzled(LINE_BYTES, lane % 16, 2 * (column - chunk) + lane / 16 * 16)),
                "r"(pairs[0]), "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3]) : "memory");
        }
        warp_tile_barrier();
        UNROLL for (int first_row = 0; first_row < 16; first_row += 4) {
            const int row = first_row + lane / 8, column = chunk + lane % 8 * 8;
            uint words[4];
            read_words(words, buffer + swizzled(LINE_BYTES, row, lane % 8 * 16));
            const uint4 vector = {words[0], words[1], words[2], words[3]};
            if (row < band.rows && column < band.columns) *(GLOBAL uint4*)(band.start + row * band.row_stride + column) = vector;
        }
        warp_tile_barrier();
    }
    return (is_real[0] && checks[0] != 0) || (is_real[1] && checks[1] != 0);
}
