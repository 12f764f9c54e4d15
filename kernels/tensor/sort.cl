// A stable radix sort for GPUs. A group sorts a tile in local memory, 4 bits at a time. The tile is either several whole
// rows, or a part of a long one.
#include "tensor/sort_keys.h"
#include "dialect/repeat.h"

#define TILE (THREADS * ITEMS)
// One word in 32 is left out, so that work-items which take consecutive stretches meet different banks.
#define PADDED(i) ((i) + (i) / 32)

// Fills `keys` and `origins`, where FIND(i) declares the `row` and the `place` of an element that exists. Loads overlap only if
// no branch and no use lies between them.
#define LOAD_RAW(i) { FIND(i) raws[i] = ELEMENT(x, place), origins[i] = place; }
#define MAKE_KEY(i) keys[i] = key_of(raws[i], flip)
#define LOAD_KEY(i) { FIND(i) keys[i] = SOURCE_AT(source, place), origins[i] = SOURCE_AT(source_origins, place); }
#define LOAD_ELEMENTS             \
    KEY keys[ITEMS];              \
    uint origins[ITEMS];          \
    if (is_first) {               \
        Raw raws[ITEMS];          \
        REPEAT(ITEMS, LOAD_RAW);  \
        REPEAT(ITEMS, MAKE_KEY);  \
    } else {                      \
        REPEAT(ITEMS, LOAD_KEY);  \
    }

KERNEL(THREADS) sort_count(SORT_PARAMETERS) {
    SHARED uint histogram[BINS];
    const INDEX job = GROUP, row = DIVIDE(job, tiles), tile = job - row * tiles;
    LOCATE(outer, first_row + row)
    for (uint bin = local_id(); bin < BINS; bin += THREADS) histogram[bin] = 0;
#define PLACE(i) ((uint)tile * TILE + (i) * THREADS + local_id())
#define FIND(i) const uint place = min(PLACE(i), size - 1);
    LOAD_ELEMENTS
#undef FIND
    group_barrier();
#define COUNT(i) if (PLACE(i) < size) local_increment(histogram + DIGIT_OF(keys[i]))
    REPEAT(ITEMS, COUNT);
    group_barrier();
    for (uint bin = local_id(); bin < BINS; bin += THREADS) *COUNT_OF(bin) = histogram[bin];
}

// The sum of what the work-items before this one hold. `total` gets that of all.
FUNCTION uint sum_before(LOCAL uint* sums, uint own, uint* total) {
#if defined(PURE_PTX) && THREADS >= 32
    enum { width = 32 };
    uint within = own;
    UNROLL for (uint distance = 1; distance < width; distance *= 2) {
        uint other;
        PURE_PTX volatile("shfl.sync.up.b32 %0, %1, %2, 0, -1;" : "=r"(other) : "r"(within), "r"(distance));
        if (local_id() % width >= distance) within += other;
    }
    if (local_id() % width == width - 1) sums[THREADS + local_id() / width] = within;
    group_barrier();
    uint before = within - own;
#else
    enum { width = SMALLER(THREADS, 16) };
    sums[local_id()] = own;
    group_barrier();
    if (local_id() < THREADS / width) {
        uint sum = 0;
        for (uint i = 0; i < width; i++) {
            const uint next = sums[local_id() * width + i];
            sums[local_id() * width + i] = sum;
            sum += next;
        }
        sums[THREADS + local_id()] = sum;
    }
    group_barrier();
    uint before = sums[local_id()];
#endif
    *total = 0;
    for (uint part = 0; part < THREADS / width; part++) {
        const uint sum = sums[THREADS + part];
        before += part < local_id() / width ? sum : 0;
        *total += sum;
    }
    return before;
}

KERNEL(THREADS) sort_move(SORT_PARAMETERS) {
    SHARED KEY tile_keys[PADDED(TILE)];
    SHARED uint tile_origins[PADDED(TILE)];
    // A word counts one digit below 8 in its low half, and the digit 8 above that in its high half.
    SHARED uint counters[PADDED(8 * THREADS)];
    SHARED uint sums[THREADS + 16];
    SHARED uint bin_starts[BINS];

    // With several rows in it, a tile counts its origins from the first.
    const bool is_whole = tiles == 1;
    const INDEX job = GROUP, tile_row = is_whole ? job * rows_in_tile : DIVIDE(job, tiles);
    const INDEX tile = is_whole ? 0 : job - tile_row * tiles;
    const uint start = (uint)tile * TILE;
    const uint present = is_whole ? (uint)SMALLER(rows_in_tile, rows - tile_row) * size : SMALLER(TILE, size - start);
#if defined(PURE_PTX) && THREADS == BINS
    if (!is_whole) {
#include "tensor/sort_by_ballots.h"
        return;
    }
#endif
#define FIND_ELEMENT(i)                                                                  \
    const uint number = (i) * THREADS + local_id(), real = min(number, present - 1);                \
    const uint rows_before = is_whole ? (uint)DIVIDE(real, size) : 0;                    \
    const INDEX row = tile_row + rows_before;                                            \
    const uint place = start + real - rows_before * size;                                \
    LOCATE(outer, first_row + row)

#define FIND FIND_ELEMENT
    LOAD_ELEMENTS
#define STASH(i)                                                               \
    {                                                                          \
        const uint number = (i) * THREADS + local_id();                        \
        tile_keys[PADDED(number)] = number < present ? keys[i] : (KEY)-1;      \
        tile_origins[PADDED(number)] = is_whole ? number : origins[i];         \
    }
    REPEAT(ITEMS, STASH);
    group_barrier();

    // The keys' bits come first, and then those of the row, which brings each row together again.
    const uint row_bits = rows_in_tile > 256 ? 12 : rows_in_tile > 16 ? 8 : rows_in_tile > 1 ? 4 : 0;
    NO_UNROLL for (uint done = 0; done < bits + row_bits; done += 4) {
        uint ranks[ITEMS];
#define TAKE(i) keys[i] = tile_keys[PADDED(local_id() * ITEMS) + (i)], origins[i] = tile_origins[PADDED(local_id() * ITEMS) + (i)]
        REPEAT(ITEMS, TAKE);
        if (done < bits) {
#define KEY_DIGIT(i) ranks[i] = (uint)(keys[i] >> (shift + done)) & 15
            REPEAT(ITEMS, KEY_DIGIT);
        } else {
#define ROW_DIGIT(i) ranks[i] = SMALLER((uint)DIVIDE(origins[i], size), rows_in_tile - 1) >> (done - bits) & 15
            REPEAT(ITEMS, ROW_DIGIT);
        }

        // A work-item counts its digits in 4 bits each. The last one comes afterwards, since 16 would not fit.
        ulong tally = 0;
#define RANK(i)                                               \
    {                                                         \
        const uint at = 4 * ranks[i];                         \
        ranks[i] |= ((uint)(tally >> at) & 15) << 4;          \
        if ((i) < ITEMS - 1) tally += (ulong)1 << at;         \
    }
        REPEAT(ITEMS, RANK);
#define COUNTER(digit) counters[((digit) & 7) * PADDED(THREADS) + PADDED(local_id())]
#define SPREAD(word) COUNTER(word) = ((uint)tally >> 4 * (word) & 15) | ((uint)(tally >> 32) >> 4 * (word) & 15) << 16
        REPEAT(8, SPREAD);
        COUNTER(ranks[ITEMS - 1]) += 1u << (ranks[ITEMS - 1] & 8) * 2;
        group_barrier();

        uint words[8], own = 0, total;
#define RAKE(i) words[i] = own, own += counters[PADDED(local_id() * 8) + (i)]
        REPEAT(8, RAKE);
        uint before = sum_before(sums, own, &total);
        before += total << 16;
#define SPREAD_STARTS(i) counters[PADDED(local_id() * 8) + (i)] = before + words[i]
        REPEAT(8, SPREAD_STARTS);
        group_barrier();

#define PLACE_ELEMENT(i)                                                                           \
    {                                                                                              \
        const uint at = (COUNTER(ranks[i]) >> (ranks[i] & 8) * 2 & 0xffff) + (ranks[i] >> 4);      \
        tile_keys[PADDED(at)] = keys[i], tile_origins[PADDED(at)] = origins[i];                    \
    }
        REPEAT(ITEMS, PLACE_ELEMENT);
        group_barrier();
    }

    // Where the tile's first element would go, if it had each digit.
#define SORTED_KEY(number) tile_keys[PADDED(number)]
#define NOTE_START(i)                                                                                  \
    {                                                                                                  \
        const uint number = (i) * THREADS + local_id(), digit = DIGIT_OF(keys[i] = SORTED_KEY(number)); \
        if (!is_whole && (number == 0 || digit != DIGIT_OF(SORTED_KEY(number - 1)))) bin_starts[digit] -= number; \
    }
    for (uint bin = local_id(); !is_whole && bin < BINS; bin += THREADS) {
        const INDEX row = tile_row;
        bin_starts[bin] = START_OF(bin);
    }
    group_barrier();
    REPEAT(ITEMS, NOTE_START);
    group_barrier();
#define DELIVER(i)                                                                        \
    {                                                                                     \
        FIND_ELEMENT(i)                                                                   \
        const uint origin = tile_origins[PADDED(number)] - rows_before * size;            \
        const uint rank = is_whole ? place : bin_starts[DIGIT_OF(keys[i])] + number;      \
        if (number < present) { WRITE_SORTED(rank, keys[i], origin) }                     \
    }
    REPEAT(ITEMS, DELIVER);
}
