// The body of sort_move for a tile of a long row, on NVIDIA's GPUs. A warp's votes tell each lane which others have its digit,
// so one round sorts by all 8 bits. A work-item also keeps the books of one bin.
const INDEX row = tile_row;
LOCATE(outer, first_row + row)
const uint lane = local_id() % 32, first = local_id() / 32 * 32 * ITEMS + lane, own_start = START_OF(local_id());
LOCAL uint* const of_warp = counters + local_id() / 32 * BINS;
#define FIND(i) const uint place = start + min(first + 32 * (i), present - 1);
LOAD_ELEMENTS
#undef FIND
uint ranks[ITEMS];
UNROLL for (uint bin = lane; bin < BINS; bin += 32) of_warp[bin] = 0;

UNROLL for (uint i = 0; i < ITEMS; i++) {
    if (first + 32 * i >= present) keys[i] = (KEY)-1;
    const uint digit = DIGIT_OF(keys[i]);
    uint peers = ~0u, earlier, all;
    UNROLL for (uint bit = 1; bit < BINS; bit *= 2) {
        PURE_PTX volatile("{ .reg .pred p; .reg .b32 votes; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 votes, p, -1; "
                          "@!p not.b32 votes, votes; and.b32 %0, %0, votes; }" : "+r"(peers) : "r"(digit & bit));
    }
    PURE_PTX("popc.b32 %0, %1;" : "=r"(earlier) : "r"(peers & ((1u << lane) - 1)));
    PURE_PTX("popc.b32 %0, %1;" : "=r"(all) : "r"(peers));
    PURE_PTX volatile("bar.warp.sync -1;" ::: "memory");
    ranks[i] = of_warp[digit] + earlier;
    PURE_PTX volatile("bar.warp.sync -1;" ::: "memory");
    if (earlier == 0) of_warp[digit] = ranks[i] + all;
}
group_barrier();

uint before_warp[THREADS / 32], in_bin = 0, total;
UNROLL for (uint warp = 0; warp < THREADS / 32; warp++) before_warp[warp] = in_bin, in_bin += counters[warp * BINS + local_id()];
const uint before_bin = sum_before(sums, in_bin, &total);
UNROLL for (uint warp = 0; warp < THREADS / 32; warp++) counters[warp * BINS + local_id()] = before_bin + before_warp[warp];
bin_starts[local_id()] = own_start - before_bin;
group_barrier();
UNROLL for (uint i = 0; i < ITEMS; i++) {
    const uint at = of_warp[DIGIT_OF(keys[i])] + ranks[i];
    tile_keys[at] = keys[i], tile_origins[at] = origins[i];
}
group_barrier();
UNROLL for (uint i = 0; i < ITEMS; i++) {
    const uint number = i * THREADS + local_id(), origin = tile_origins[number];
    const KEY key = tile_keys[number];
    const uint rank = bin_starts[DIGIT_OF(key)] + number;
    if (number < present) { WRITE_SORTED(rank, key, origin) }
}
