// MERGE_ACROSS_LANES, for map_phase.h: joins the totals of all that share a row, in a fixed order, and gives each the result.
#if LANES > 1 && LINES_IN_ROWS

#define SHUFFLE_FIELD(name, t, number, neutral) \
    const VALUE(t) OTHER(name) = SHUFFLE(UNSIGNED(t), TOTAL(name), TOTAL(name), OTHER_LANE, distance);
#define SPREAD_FIELD(name, t, number, neutral) TOTAL(name) = SPLAT(t, TOTAL(name).s0);
#define MERGE_AT(d)                                           \
    if (d < LANES) {                                          \
        enum { distance = d };                                \
        OWN(FIELDS)(SHUFFLE_FIELD) OWN(MERGE)(OTHER)          \
    }
#define DECLARE_EXCHANGE
#define MERGE_ACROSS_LANES                                                        \
    if (reads_row) {                                                              \
        const int v = 0;                                                          \
        MERGE_AT(8) MERGE_AT(4) MERGE_AT(2) MERGE_AT(1) OWN(FIELDS)(SPREAD_FIELD) \
    }

#elif SHARES_ROWS && PHASES > 0

// NVIDIA's warps exchange registers directly.
#if defined(PURE_PTX) && THREADS >= 32
#define WARP 32
FUNCTION SLOT from_lane(SLOT value, uint source) {
    uint low = (uint)value, high = (uint)((ulong)value >> 32);
    PURE_PTX volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(low) : "r"(source));
    if (sizeof(SLOT) == 8) PURE_PTX volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(high) : "r"(source));
    return (SLOT)((ulong)high << 32 | low);
}
#else
#define WARP 1
#define from_lane(value, source) (value)
#endif

#define SLOT_OF(number, thread) exchange[((number) - OWN(FIRST_FIELD)) * ROW_WIDTH + v][thread]
#define OFFER_FIELD(name, t, number, neutral) SLOT_OF(number, local_id()) = TO_SLOT(t, TOTAL(name));
#define TAKE_FIELD(name, t, number, neutral) const VALUE(t) OTHER(name) = FROM_SLOT(t, SLOT_OF(number, source));
#define FETCH_FIELD(name, t, number, neutral) \
    const VALUE(t) OTHER(name) = FROM_SLOT(t, from_lane(TO_SLOT(t, TOTAL(name)), source));
#define ADOPT_FIELD(name, t, number, neutral) TOTAL(name) = OTHER(name);
#define OFFER() OWN(FIELDS)(OFFER_FIELD)
#define TAKE_AND_MERGE() OWN(FIELDS)(TAKE_FIELD) OWN(MERGE)(OTHER)
#define TAKE_AND_ADOPT() OWN(FIELDS)(TAKE_FIELD) OWN(FIELDS)(ADOPT_FIELD)
#define FETCH_AND_MERGE() OWN(FIELDS)(FETCH_FIELD) OWN(MERGE)(OTHER)
#define FETCH_AND_ADOPT() OWN(FIELDS)(FETCH_FIELD) OWN(FIELDS)(ADOPT_FIELD)

#define MERGE_AT(distance)                                                    \
    if (distance <= left * spacing && distance >= spacing) {                  \
        const uint source = local_id() + distance;                            \
        FOR_EACH_ROW(FETCH_AND_MERGE)                                         \
    }
#define MERGE_IN_WARP MERGE_AT(16) MERGE_AT(8) MERGE_AT(4) MERGE_AT(2) MERGE_AT(1)

#define DECLARE_EXCHANGE SHARED SLOT exchange[MOST_FIELDS * ROW_WIDTH][THREADS];
// Each step of the tree has slots of its own, and so needs one barrier.
#define MERGE_ACROSS_LANES                                                               \
    {                                                                                    \
        const uint sharing = reads_row || merges_slices ? lanes : 1;                     \
        const uint warp = (spacing & (spacing - 1)) == 0 ? WARP : 1;                     \
        uint left = sharing > 1 ? (OUTER_MODES == 0 ? THREADS : 1u << lanes_shift) / 2 : 0; \
        NO_UNROLL for (; left * spacing >= warp; left /= 2) {                            \
            const uint source = local_id() + left * spacing;                             \
            if (lane >= left && lane < 2 * left) { FOR_EACH_ROW(OFFER) }                 \
            group_barrier();                                                             \
            if (lane < left && lane + left < sharing) { FOR_EACH_ROW(TAKE_AND_MERGE) }   \
        }                                                                                \
        if (WARP > 1 && left > 0 && lane * spacing < WARP) { MERGE_IN_WARP }             \
        if (OWN(IS_USED_BY_ALL)) {                                                       \
            const uint source = local_id() - lane * spacing;                             \
            const bool is_in_warp = sharing * spacing <= warp;                           \
            if (WARP > 1 && sharing > 1 && is_in_warp) { FOR_EACH_ROW(FETCH_AND_ADOPT) } \
            if (sharing > 1 && !is_in_warp && lane == 0) { FOR_EACH_ROW(OFFER) }         \
            if (WARP == 1 || !is_in_warp) group_barrier();                               \
            if (sharing > 1 && !is_in_warp && !is_left_over) { FOR_EACH_ROW(TAKE_AND_ADOPT) } \
        } else if (JOB_LOOP) {                                                           \
            group_barrier();                                                             \
        }                                                                                \
    }

#else

#define DECLARE_EXCHANGE
#define MERGE_ACROSS_LANES

#endif
