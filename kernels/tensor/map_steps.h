// The steps of which map_job.h is made.
#include "tensor/unit.h"
#include "tensor/reductions.h"

// Every other pass goes backward, and so starts with what is still in the cache.
#define IN_TURN(index) (SHARES_ROWS && PHASE % 2 == 1 && !is_held ? begin + end - 1 - (index) : (index))
#if SHARES_ROWS && PHASES > 0
#define JOB_IN_TURN (stage % 4 == 3 ? jobs - 1 - turn : turn)
#else
#define JOB_IN_TURN turn
#endif

#if LINES_IN_ROWS
#define ROW_WIDTH 1
#define FOR_EACH_ROW(body) { const int v = 0; body() }
#define FIND_ELEMENTS                                                                  \
    const INDEX ahead = first + h * lanes, index = IN_TURN(ahead);                     \
    FIND_UNIT_OF_LINE(INNER_MODES == 0 ? 0 : DIVIDE(index, units), index, ahead < end) \
    LOCATE(inner, line)
#define IN_ROW (is_whole ? SPLAT(i32, -1) : IS_VALID)
#else
#define ROW_WIDTH VECTOR
#define FOR_EACH_ROW(body) FOR_EACH_VALUE(body)
#define FIND_ELEMENTS                                   \
    const INDEX ahead = first + h * lanes;              \
    Unit unit;                                          \
    unit.first = first_row;                             \
    unit.count = ahead < end ? rows : 0;                \
    LOCATE(inner, IN_TURN(ahead))
#define IN_ROW SPLAT(i32, -1)
#endif

#define NEVER (row_length < 0)
#define OWN(name) PASTE(name##_, PHASE)
#define ROW(name) name[LINES_IN_ROWS ? 0 : v]
#define KEPT(name) name[h][v]
#define TOTAL(name) ROW(total_##name)
#define RUN(name) ROW(run_##name)
#define OTHER(name) other_##name

#define DECLARE_ROW_VALUE(name, t) VALUE(t) name[ROW_WIDTH];
#define DECLARE_KEPT_VALUE(name, t) VALUE(t) name[BATCH][VECTOR];
#define READ_ROW_INPUT(p) READ(p, ROW_OFFSET(p))
#define OPEN_ROW_OUTPUT(p) OPEN(p, ROW_OFFSET(p))
#define READ_INPUT(p) READ(p, OFFSET(p))
#define OPEN_OUTPUT(p) OPEN(p, OFFSET(p))

#if SHARES_ROWS && PHASES > 0 && PHASES + WRITES_ELEMENTS > 1 && !defined(ROLLED) && !STAGE
#define HOLDS_IN_REGISTERS 1
#else
#define HOLDS_IN_REGISTERS 0
#endif

#if STAGE
#define IS_LATER_STAGE 1
#else
#define IS_LATER_STAGE 0
#endif

// A whole unit has a copy of a reduction's code to itself.
#define SPARES_MASKS (LINES_IN_ROWS && SHARES_ROWS && PHASE < PHASES)

// Inputs stay in registers from phase to phase if the row is so short that it `is_held`, and so do costly values.
#define READ_NEW() FIND_ELEMENTS OWN(NEW_INPUTS)(READ_INPUT)
#define READ_AGAIN() FIND_ELEMENTS OWN(OLD_INPUTS)(READ_INPUT)
#define COMPUTE_AGAIN() FIND_ELEMENTS if (unit.count > 0) { OWN(SMALL_INPUTS)(READ_INPUT) FOR_EACH_VALUE(OWN(RECOMPUTE)) }
#define COMPUTE()                                      \
    FIND_ELEMENTS                                      \
    if (unit.count > 0) {                              \
        OWN(SMALL_INPUTS)(READ_INPUT)                  \
        OWN(OUTPUTS)(OPEN_OUTPUT)                      \
        if (SPARES_MASKS && unit.count == VECTOR) {    \
            const bool is_whole = true;                \
            FOR_EACH_VALUE(OWN(STEP))                  \
        } else {                                       \
            const bool is_whole = false;               \
            FOR_EACH_VALUE(OWN(STEP))                  \
        }                                              \
        OWN(OUTPUTS)(CLOSE)                            \
    }
#define DO_BATCH                                       \
    FOR_EACH_UNIT(READ_NEW)                            \
    if (OWN(LOOKS_BACK) && !is_held) {                 \
        FOR_EACH_UNIT(READ_AGAIN)                      \
        FOR_EACH_UNIT(COMPUTE_AGAIN)                   \
    }                                                  \
    FOR_EACH_UNIT(COMPUTE)

// A field of a partial result is f(name, type, its number, its first value).
#define DECLARE_TOTAL(name, t, number, neutral) VALUE(t) total_##name[ROW_WIDTH];
#define DECLARE_RUN(name, t, number, neutral) VALUE(t) run_##name[ROW_WIDTH];
#define CLEAR_TOTAL(name, t, number, neutral) TOTAL(name) = neutral;
#define CLEAR_RUN(name, t, number, neutral) RUN(name) = neutral;
#define ADOPT_RUN(name, t, number, neutral) TOTAL(name) = RUN(name);
#define ADOPT_RUNS() OWN(FIELDS)(ADOPT_RUN)
#define CLEAR_TOTALS() OWN(FIELDS)(CLEAR_TOTAL)
#define CLEAR_RUNS() OWN(FIELDS)(CLEAR_RUN)
#define MERGE_RUNS() OWN(MERGE)(RUN)

#define TO_SLOT(t, value) CONVERT(SLOT, REINTERPRET(UNSIGNED(t), value))
#define FROM_SLOT(t, slot) REINTERPRET(SCALAR(t), CONVERT(UNSIGNED(t), slot))
// First come the totals, in which neighbouring items are neighbours. Then the slices', in which their lanes are.
#define FIELD_AT(number) (((ulong)(number) * row_width + v) * count + item)
#define PARTIAL(number)           \
    (partials + partials_offset + \
     LANES * (is_total ? FIELD_AT(number) : (ulong)ALL_FIELDS * row_width * count + FIELD_AT(number) * parts + part))
#if LANES > 1
#define SAVE_FIELD(name, t, number, neutral) STORE(GLOBAL, SLOT, PARTIAL(number), TO_SLOT(t, TOTAL(name)));
#define LOAD_FIELD(name, t, number, neutral) const VALUE(t) OTHER(name) = FROM_SLOT(t, LOAD(GLOBAL, SLOT, PARTIAL(number)));
#else
#define SAVE_FIELD(name, t, number, neutral) *PARTIAL(number) = TO_SLOT(t, TOTAL(name));
#define LOAD_FIELD(name, t, number, neutral) const VALUE(t) OTHER(name) = FROM_SLOT(t, *PARTIAL(number));
#endif
#define SAVE_PARTIALS() OWN(FIELDS)(SAVE_FIELD)
#define MERGE_PARTIALS() OWN(FIELDS)(LOAD_FIELD) OWN(MERGE)(OTHER)

#include "tensor/across_lanes.h"
