// From scores to weights, in the registers of hopper.cl's consumers. A work-item holds two own rows, and a quad of lanes shares
// their columns.
#define SCORES (COLUMNS / 2)
#define EACH_SCORE(i) UNROLL for (int i = 0; i < SCORES; i++)
#define EACH_ROW(r) UNROLL for (int r = 0; r < 2; r++)
#define ROW_OF(i) ((i) / 2 % 2)
#define COLUMN_OF(i) ((i) / 4 * 8 + (i) % 2)  // Past the work-item's first.
#define FIRST_COLUMN (local_id() % 4 * 2)

// A logit this large would lose too much if it were multiplied before its base is taken off.
#define LARGE_LOGIT 11000

typedef struct {
    float scale;
    uint plain_begin, plain_end;
    int first_seen[2], end_seen[2];  // Less FIRST_COLUMN.
    float tops[2], totals[2], mean_slopes[2];
#ifdef MASK_TYPE
    GLOBAL const STORED(MASK_TYPE)* mask;  // At the first row and FIRST_COLUMN.
    long mask_rows, mask_step;             // To the second row, and to the next column.
#endif
#if DROPS
    uint least_kept, draws[2][2], first_key;
    float boost;
#endif
} Rows;

FUNCTION float sum_of_quad(float value) {
    value += from_lane_xor(0, value, 1);
    return value + from_lane_xor(0, value, 2);
}

// Turns the scores into logits, unless they need only the scale. Returns what they must still be multiplied by.
FUNCTION float apply_mask(float scores[SCORES], const Rows* rows, uint first) {
    if (first >= rows->plain_begin && first + COLUMNS <= rows->plain_end) return rows->scale;
    const int begin[2] = {rows->first_seen[0] - (int)first, rows->first_seen[1] - (int)first};
    const int end[2] = {rows->end_seen[0] - (int)first, rows->end_seen[1] - (int)first};
#if MASK_PAIRS
    uint pairs[SCORES / 2];
    UNROLL for (int i = 0; i < SCORES; i += 2) {
        GLOBAL const uint* of_row = (GLOBAL const uint*)(rows->mask + ROW_OF(i) * rows->mask_rows + first);
        pairs[i / 2] = COLUMN_OF(i) < end[ROW_OF(i)] ? of_row[COLUMN_OF(i) / 2] : 0;
    }
#endif
    EACH_SCORE(i) {
        const bool is_seen = (PASS != KEY_GRADIENTS || COLUMN_OF(i) >= begin[ROW_OF(i)]) && COLUMN_OF(i) < end[ROW_OF(i)];
#if MASK_PAIRS
        const float bias = is_seen ? BIAS_OF((ushort)(pairs[i / 2] >> i % 2 * 16)) : MINUS_INFINITY;
        scores[i] = logit_of(scores[i], rows->scale, bias);
#elif defined(MASK_TYPE)
        GLOBAL const STORED(MASK_TYPE)* of_row = rows->mask + ROW_OF(i) * rows->mask_rows + first * rows->mask_step;
        const float bias = is_seen ? BIAS_OF(of_row[COLUMN_OF(i) * rows->mask_step]) : MINUS_INFINITY;
        scores[i] = logit_of(scores[i], rows->scale, bias);
#else
        scores[i] = is_seen ? scores[i] * rows->scale : MINUS_INFINITY;
#endif
    }
    return 1;
}

#if PASS == KEY_GRADIENTS

// Leaves the weights of dy in `scores`, and those of q in `slopes`.
FUNCTION void weigh(float scores[SCORES], float slopes[SCORES], const Rows* rows, uint first, uint statistics) {
    const float unit = apply_mask(scores, rows, first) * LOG2_E;
    UNROLL for (int four = 0; four < SCORES; four += 4) {
        uint words[2 * STATISTIC_WORDS];
        UNROLL for (int w = 0; w < 2 * STATISTIC_WORDS; w += 4) {
            read_words(words + w, statistics + ((FIRST_COLUMN + COLUMN_OF(four)) * STATISTIC_WORDS + w) * 4);
        }
        UNROLL for (int i = four; i < four + 4; i++) {
            const uint* of_query = words + i % 2 * STATISTIC_WORDS;
            const float weight = two_to_power(fma(scores[i], unit, -as_float(of_query[0])));
#if DROPS
            const bool is_kept = hash_of_key(of_query[2], of_query[3], rows->first_key + 8 * ROW_OF(i)) >= rows->least_kept;
            slopes[i] = weight * fma(slopes[i], is_kept ? rows->boost : 0, -as_float(of_query[1]));
            scores[i] = is_kept ? weight : 0;
#else
            slopes[i] = weight * (slopes[i] - as_float(of_query[1]));
            scores[i] = weight;
#endif
        }
    }
}

#else

// Leaves the weights of v in `scores`, or those of k in `slopes`. The earlier sums must be multiplied by `factors`.
FUNCTION void weigh(float scores[SCORES], float slopes[SCORES], Rows* rows, uint first, float factors[2]) {
    float unit = apply_mask(scores, rows, first), bases[2];
    EACH_ROW(r) {
        float highest[2] = {scores[2 * r], scores[2 * r + 1]};
        UNROLL for (int i = 4 + 2 * r; i < SCORES; i += 4) {
            highest[0] = higher(highest[0], scores[i]), highest[1] = higher(highest[1], scores[i + 1]);
        }
        float top = higher(highest[0], highest[1]);
        top = higher(top, from_lane_xor(0, top, 1));
        top = higher(rows->tops[r], higher(top, from_lane_xor(0, top, 2)) * unit);
        bases[r] = base_of(top), factors[r] = share_of(rows->tops[r], bases[r]), rows->tops[r] = top;
    }
    if (higher(fabs(bases[0]), fabs(bases[1])) > LARGE_LOGIT) {
        EACH_SCORE(i) scores[i] = scores[i] * unit - bases[ROW_OF(i)];
        unit = 1, bases[0] = bases[1] = 0;
    }
    unit *= LOG2_E;
    EACH_ROW(r) bases[r] *= -LOG2_E, rows->totals[r] *= factors[r];
    EACH_SCORE(i) {
        const int r = ROW_OF(i);
        const float share = two_to_power(fma(scores[i], unit, bases[r]));
        rows->totals[r] += share;
#if DROPS
        const bool is_kept =
            hash_of_key(rows->draws[r][0], rows->draws[r][1], first + FIRST_COLUMN + COLUMN_OF(i)) >= rows->least_kept;
        if (PASS == FORWARD) scores[i] = is_kept ? share : 0;
        if (PASS != FORWARD) slopes[i] = share * fma(slopes[i], is_kept ? rows->boost : 0, -rows->mean_slopes[r]);
#else
        if (PASS == FORWARD) scores[i] = share;
        if (PASS != FORWARD) slopes[i] = share * (slopes[i] - rows->mean_slopes[r]);
#endif
    }
}

#endif
