// The two products of mma.cl. A wave has OWN_ATOMS atoms of own rows, and meets COLUMNS rows of the other side at once.
//
// The weights that come of the first product never leave their registers. So the own rows are that factor of the instruction
// whose fragment lies as its sums do: A on NVIDIA, and B on AMD and Intel.
#define ATOM_SUMS (ATOM_M * ATOM_N / WAVE)
#define BAND_SUMS ATOM_SUMS
#define A_ALONG_DEPTH 1
#define B_ALONG_DEPTH 1

#ifdef SUMS_FEED_A
typedef AFragment OwnFragment;
typedef BFragment OtherFragment;
#define read_own read_a
#define read_other read_b
#define MULTIPLY(sums, own, other, part) multiply_part(exchange, sums, own, other, part)
#define OWN_ATOM ATOM_M
#define OTHER_ATOM ATOM_N
#define OWN_IN_ATOM(lane, e) SUM_ROW(0, lane, e)
#define OTHER_IN_ATOM(lane, e) SUM_COLUMN(lane, e)
#define ROWS_IN_ATOM 2  // Of one lane.
#define TEAM 4          // The lanes that share those,
#define TEAM_STRIDE 1   // and how far apart they are.
#define TURNS 0
#else
typedef BFragment OwnFragment;
typedef AFragment OtherFragment;
#define read_own read_b
#define read_other read_a
#define MULTIPLY(sums, own, other, part) multiply_part(exchange, sums, other, own, part)
#define OWN_ATOM ATOM_N
#define OTHER_ATOM ATOM_M
#define OWN_IN_ATOM(lane, e) SUM_COLUMN(lane, e)
#define OTHER_IN_ATOM(lane, e) SUM_ROW(0, lane, e)
#define ROWS_IN_ATOM 1
#define TEAM (WAVE / ATOM_N)
#define TEAM_STRIDE ATOM_N
#define TURNS 1
#endif

#define ROWS (THREADS / WAVE * OWN_ATOMS * OWN_ATOM)
#define LANE (local_id() % WAVE)
#define MEMBER (LANE / TEAM_STRIDE % TEAM)
#define FIRST_OF_WAVE (local_id() / WAVE * OWN_ATOMS * OWN_ATOM)

// A lane has LANE_ROWS own rows. Its sums for so many columns are those of each own atom in turn.
#define LANE_ROWS (OWN_ATOMS * ROWS_IN_ATOM)
#define OWN_ROW(r) (FIRST_OF_WAVE + (r) / ROWS_IN_ATOM * OWN_ATOM + OWN_IN_ATOM(LANE, (r) % ROWS_IN_ATOM * 2))
#define SUMS_FOR(columns) ((columns) / OTHER_ATOM * ATOM_SUMS)
#define ROW_OF_SUM(columns, i) ((i) / SUMS_FOR(columns) * ROWS_IN_ATOM + (i) / 2 % ROWS_IN_ATOM)
#define FIRST_COLUMN OTHER_IN_ATOM(LANE, 0)
#define COLUMN_OF_SUM(columns, i) ((i) % SUMS_FOR(columns) / ATOM_SUMS * OTHER_ATOM + OTHER_IN_ATOM(0, (i) % ATOM_SUMS))  // Past that.
#define SUM_COUNT(columns) (OWN_ATOMS * SUMS_FOR(columns))
#define SCORES SUM_COUNT(COLUMNS)

#define STEP_DEPTH (ATOM_BYTES / ELEMENT_BYTES)
#define STEPS_FOR(depth) (((depth) + STEP_DEPTH - 1) / STEP_DEPTH)
#define READ_STEP(read, fragment, start, lines, line, step) \
    read(exchange, fragment, CHUNK_OF(start + UNHOISTED(0), lines, (step) / STEPS_FOR(BLOCK)), line, (step) % STEPS_FOR(BLOCK))
#define EACH_ATOM(a) UNROLL for (int a = 0; a < OWN_ATOMS; a++)

// For RDNA, LLVM would start so many reads early that it spills. No read moves into an earlier phase, and no value that is
// finished into a later one.
#if defined(__AMDGCN__) && WAVE == 32 && !EMULATED
#define END_PHASE() __builtin_amdgcn_sched_barrier(0)
#define FINISH(value) __asm__ volatile("" : "+v"(value))
#else
#define END_PHASE() (void)0
#define FINISH(value)
#endif

typedef OwnFragment OwnStep[OWN_ATOMS];

FUNCTION void read_own_step(Exchange exchange, OwnStep fragments, const Tile* own, int step) {
    EACH_ATOM(a) READ_STEP(read_own, fragments[a], own->plain, own->rows, FIRST_OF_WAVE + a * OWN_ATOM, step);
}

// Here and below, `columns` and `depth` are constants.
FUNCTION void multiply_atoms(Exchange exchange, Sums* sums, int columns, int atom, OwnStep own, OtherFragment other) {
    UNROLL for (int part = 0; part < PARTS; part++) {
        EACH_ATOM(a) MULTIPLY(sums + (a * SUMS_FOR(columns) + atom * ATOM_SUMS) / SUMS_WIDTH, own[a], other, part);
    }
}

FUNCTION void add_step_of_scores(Exchange exchange, Sums* sums, int step, OwnStep* held, const Tile* own, const Tile* other) {
    OwnStep fresh;
    if (!HOLDS) read_own_step(exchange, fresh, own, step);
    UNROLL for (int atom = 0; atom < COLUMNS / OTHER_ATOM; atom++) {
        OtherFragment fragment;
        READ_STEP(read_other, fragment, other->plain, COLUMNS, atom * OTHER_ATOM, step);
        multiply_atoms(exchange, sums, COLUMNS, atom, HOLDS ? held[step] : fresh, fragment);
    }
    if (step % (128 / COLUMNS) == 128 / COLUMNS - 1) END_PHASE();
}

// The dot products of the own rows with the others. With the option HOLDS, the own rows are in `held` and not in their tile.
FUNCTION void find_scores(Exchange exchange, float scores[SCORES], int depth, OwnStep* held, const Tile* own, const Tile* other) {
    Sums sums[SCORES / SUMS_WIDTH];
    UNROLL for (int i = 0; i < SCORES; i++) SUM_AT(sums, i) = 0;
#define ADD_STEP_OF_SCORES(step) add_step_of_scores(exchange, sums, step, held, own, other)
    IN_TURN(STEPS_FOR(depth), ADD_STEP_OF_SCORES);
    UNROLL for (int i = 0; i < SCORES; i++) scores[i] = SUM_AT(sums, i);
    END_PHASE();
}

#define IS_BF16_bf16 1
FUNCTION uint pair_of_weights(float low, float high) {
#if PASTE(IS_BF16_, INPUT) && !defined(PURE_PTX)
    // Veltkamp's splitting, in half the instructions. A weight past 2^111 may become infinite, and is then mended.
#define LEADING_BITS(weight) as_uint(multiply_add(weight, -0x1p16f, weight * (0x1p16f + 1)))
    return zipped(LEADING_BITS(low), LEADING_BITS(high), 16, true);
#else
    return narrowed_pair(low, high);
#endif
}

FUNCTION void add_weighted_step(Exchange exchange, Sums* sums, int columns, const float weights[SCORES], const Tile* other, int step) {
    END_PHASE();
    OwnStep narrowed;
    EACH_ATOM(a) {
        const float* of_step = weights + a * SUMS_FOR(COLUMNS) + step * SUMS_FOR(STEP_DEPTH);
        UNROLL for (int i = 0; i < SUMS_FOR(STEP_DEPTH) / 2; i++) narrowed[a][i] = pair_of_weights(of_step[2 * i], of_step[2 * i + 1]);
#ifdef HALVES_REPEAT_FACTORS
        join_halves(exchange, narrowed[a]);
#endif
    }
    UNROLL for (int atom = 0; atom < columns / OTHER_ATOM; atom++) {
        OtherFragment fragment;
#if TURNS
        READ_STEP(read_other, fragment, other->turned, other->summed_chunks * BLOCK, atom * OTHER_ATOM, step);
#else
        read_b_across(exchange, fragment, CHUNK_OF(other->plain, COLUMNS, other->first_summed + atom * OTHER_ATOM / BLOCK),
                      step * STEP_DEPTH, atom * OTHER_ATOM % BLOCK);
#endif
        multiply_atoms(exchange, sums, columns, atom, narrowed, fragment);
    }
}

// Adds so many features of the other rows, each row times its weight.
FUNCTION void add_weighted(Exchange exchange, Sums* sums, int columns, const float weights[SCORES], const Tile* other) {
#define ADD_WEIGHTED_STEP(step) add_weighted_step(exchange, sums, columns, weights, other, step)
    IN_TURN(STEPS_FOR(COLUMNS), ADD_WEIGHTED_STEP);
}

// Gives each member of a team the sum of their values, or the highest.
FUNCTION float joined_in_team(Exchange exchange, bool is_sum, float value) {
#if TEAM > 1
    UNROLL for (int lanes = TEAM_STRIDE; lanes < TEAM * TEAM_STRIDE; lanes *= 2) {
        const float theirs = from_lane_xor(exchange, value, lanes);
        value = is_sum ? value + theirs : higher(value, theirs);
    }
#endif
    return value;
}
