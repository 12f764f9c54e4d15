// Declares what a group owns, of `tiles` x `parts` for each key head: ROWS rows from `first_own`, and one `part` of their
// results' columns. It sums over the other side's rows from `begin` to `end`.
//
// A head's groups share its keys in the cache. Where they differ in length, the longest start first.
#define OPEN_TILE(group, parts)                                                                                    \
    const uint tile = causal != 0 ? (group) / (parts) / heads : (group) / (parts) % tiles, part = (group) % (parts); \
    OPEN_HEAD(causal != 0 ? (group) / (parts) % heads : (group) / (parts) / tiles)                                 \
    TERM_MATRICES RESULT_MATRICES OWN_RANGE

#if PASS == KEY_GRADIENTS
#define OWN_RANGE const uint first_own = tile * ROWS, begin = FIRST_ROW_THAT_SEES(first_own), end = row_count;
#else
#define OWN_RANGE                                                                                      \
    const uint first_own = (tiles - 1 - tile) * ROWS, last_own = min(first_own + ROWS, row_count) - 1; \
    const uint begin = 0, end = first_own < row_count ? KEYS_SEEN_BY(last_own) : 0;
#endif
