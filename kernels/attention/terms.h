// What all the kernels of attention share: their parameters, which keys a query sees, and the formulas of one term.
//
// A kernel's option PASS says what it sums. Each sum has one owner, so there are no atomics.
#define FORWARD 0         // y, over the keys.
#define QUERY_GRADIENT 1  // dq, over the keys. It leaves each query's Statistics for the next.
#define KEY_GRADIENTS 2   // dk and dv, over the queries.
//
// The queries of all the heads that share a key head are its rows: row r is query r / sharers of head r % sharers.
#include "tensor/values.h"
#define T f32
#include "tensor/arithmetic.h"
#include "tensor/coefficients.h"
#include "tensor/elementary.h"
#if DROPS
#include "tensor/random.h"
#endif

#define MINUS_INFINITY as_float(0xff800000u)
#define IS_FINITE(value) (fabs(value) < -MINUS_INFINITY)
#if GROUPED
#define SHARERS sharers
#else
#define SHARERS 1u
#endif

#define STRIDES_OF(p) , long p##_batch, long p##_head, long p##_row, long p##_step
#define READS(type, p) , GLOBAL const type* RESTRICT p, long p##_offset STRIDES_OF(p)
#define WRITES(type, p) , GLOBAL type* RESTRICT p, long p##_offset STRIDES_OF(p)
#define Element STORED(INPUT)

#ifdef MASK_TYPE
#define MASK_PARAMETERS READS(STORED(MASK_TYPE), mask)
#else
#define MASK_PARAMETERS
#endif
#if STORED_SEED
#define STORED_SEED_PARAMETERS , GLOBAL const ulong* RESTRICT stored_seed, long stored_seed_offset
#define WITH_STORED(value, which) (long)((ulong)(value) + stored_seed[stored_seed_offset + which])
#else
#define STORED_SEED_PARAMETERS
#define WITH_STORED(value, which) (value)
#endif
#if DROPS
#define DROPOUT_PARAMETERS , float dropout, float boost, long seed, long first_draw STORED_SEED_PARAMETERS
#else
#define DROPOUT_PARAMETERS
#endif
#if QUERY_LENGTHS
#define QUERY_LENGTH_PARAMETERS , GLOBAL const uint* query_lengths, long query_lengths_offset
#define QUERY_LENGTH LENGTH_IN(query_lengths, queries, 3)
#else
#define QUERY_LENGTH_PARAMETERS
#define QUERY_LENGTH queries
#endif
#if KEY_LENGTHS
#define KEY_LENGTH_PARAMETERS , GLOBAL const uint* key_lengths, long key_lengths_offset
#define KEY_LENGTH LENGTH_IN(key_lengths, keys, 4)
#else
#define KEY_LENGTH_PARAMETERS
#define KEY_LENGTH keys
#endif
#if QUERY_LENGTHS || KEY_LENGTHS
#define FAULT_PARAMETERS , GLOBAL ulong* index_fault, long index_fault_offset
#else
#define FAULT_PARAMETERS
#endif
#if LOG_SUMS
#define LOG_SUM_PARAMETERS WRITES(float, log_sums)
#else
#define LOG_SUM_PARAMETERS
#endif

#define SHAPE_PARAMETERS                                                                    \
    uint key_heads, uint sharers, uint queries, uint keys, uint size, uint width, uint causal \
        QUERY_LENGTH_PARAMETERS KEY_LENGTH_PARAMETERS FAULT_PARAMETERS
#define TERM_PARAMETERS \
    , float scale READS(Element, q) READS(Element, k) READS(Element, v) MASK_PARAMETERS DROPOUT_PARAMETERS
#if PASS == FORWARD
#define RESULT_PARAMETERS WRITES(Element, y) LOG_SUM_PARAMETERS
#elif PASS == QUERY_GRADIENT
#define RESULT_PARAMETERS \
    READS(Element, y) READS(Element, dy) WRITES(Element, dq), GLOBAL float* RESTRICT statistics, long statistics_offset
#else
#define RESULT_PARAMETERS                                       \
    READS(Element, dy) WRITES(Element, dk) WRITES(Element, dv), \
        GLOBAL const float* RESTRICT statistics, long statistics_offset
#endif

// A row's Statistics: its largest logit, the inverse of its total, and the mean slope of its weights, which is dy . y.
#define STATISTICS_OF(row) (statistics + statistics_offset + 3 * ((long)head * queries * SHARERS + (row)))

// The others are left in the handle's record, as in tensor/indices.h.
FUNCTION uint valid_length(int length, uint most, GLOBAL ulong* record, ulong kind, uint batch) {
    if ((uint)length <= most) return length;
    record[0] = kind, record[1] = (long)length, record[2] = batch, record[3] = most;
    return length < 0 ? 0 : most;
}
#define LENGTH_IN(p, most, kind) valid_length(p[p##_offset + batch], most, index_fault + index_fault_offset, kind, batch)

// Declares the facts of one key head, of all those in all batches. Its query i sees `first_sees` + i keys.
#define OPEN_HEAD(number)                                                              \
    const uint head = (number), batch = head / key_heads, key_head = head % key_heads; \
    const uint query_count = QUERY_LENGTH, key_count = KEY_LENGTH, row_count = query_count * SHARERS; \
    const int first_sees = FIRST_SEES(query_count, key_count);
#define FIRST_SEES(query_count, key_count) (causal == 0 ? key_count : causal == 1 ? 1 : key_count - query_count + 1)
#define KEYS_SEEN_BY(row) \
    ((row) < row_count ? (uint)min(max(first_sees + (int)((row) / SHARERS), 0), (int)key_count) : 0u)
#define FIRST_ROW_THAT_SEES(key) \
    ((key) < key_count ? min((uint)max((int)(key) + 1 - first_sees, 0), query_count) * SHARERS : row_count)

// One head of a tensor. Only `rows` x `columns` of it may be read.
typedef struct {
    long start, head, row, step;
    uint heads, rows, columns;
} Matrix;

#define DECLARE_MATRIX(p, its_heads, its_rows, its_columns)                                       \
    Matrix p##_matrix;                                                                            \
    p##_matrix.start = p##_offset + batch * p##_batch + (long)key_head * (its_heads) * p##_head; \
    p##_matrix.head = p##_head, p##_matrix.row = p##_row, p##_matrix.step = p##_step;            \
    p##_matrix.heads = (its_heads), p##_matrix.rows = (its_rows), p##_matrix.columns = (its_columns);
#define BY_QUERIES(p, columns) DECLARE_MATRIX(p, SHARERS, row_count, columns)
#define BY_KEYS(p, columns) DECLARE_MATRIX(p, 1u, key_count, columns)
#define MATRIX(p) p, &p##_matrix

FUNCTION long offset_in(const Matrix* matrix, uint row, uint column) {
    return matrix->start + row % matrix->heads * matrix->head + row / matrix->heads * matrix->row + column * matrix->step;
}
#define AT(p, row, column) p[offset_in(&p##_matrix, row, column)]

#ifdef MASK_TYPE
#define MASK_MATRIX BY_QUERIES(mask, key_count)
#define BIAS_OF(stored) (BOOLEAN_MASK ? ((stored) != 0 ? 0 : MINUS_INFINITY) : PASTE(BIAS_OF_, MASK_TYPE)(stored))
#define BIAS_OF_i8(stored) 0
#define BIAS_OF_f32 widen_f32
#define BIAS_OF_f16 widen_f16
#define BIAS_OF_bf16 widen_bf16
// What is added to a score. Minus infinity hides its key.
#define BIAS_AT(row, key, is_seen) ((is_seen) ? BIAS_OF(AT(mask, row, key)) : MINUS_INFINITY)
#else
#define MASK_MATRIX
#define BIAS_AT(row, key, is_seen) ((is_seen) ? 0 : MINUS_INFINITY)
#endif

#if DROPS
// Each query draws 64 bits, which a hash spreads over its keys. That takes a tenth of the work of a draw for each weight.
#define DRAW_OF_QUERY(number) threefry_i64(SPLAT(i64, WITH_STORED(seed, 0)), WITH_STORED(first_draw, 1) + (number))
#define NUMBER_OF_ROW(row) (((long)head * SHARERS + (row) % SHARERS) * queries + (row) / SHARERS)
#define DRAW_OF_ROW(row) DRAW_OF_QUERY(SPLAT(i64, NUMBER_OF_ROW(row)))

FUNCTION WIDE(uint) hash_of_key(WIDE(uint) low, WIDE(uint) high, WIDE(uint) key) {
    const WIDE(ulong) product = CONVERT(ulong, low + key * 0x9e3779b9u) * 0xd2511f53u;
    return (CONVERT(uint, product) ^ CONVERT(uint, product >> 32) ^ high) * 0xcd9e8d57u;
}

#define IS_DROPPED(draw, key) \
    (CONVERT(float, hash_of_key(CONVERT(uint, draw), CONVERT(uint, (draw) >> 32), key) >> 8) * 0x1p-24f < dropout)
#define AFTER_DROPOUT(value, draw, key) (IS_DROPPED(draw, key) ? CONSTANT(0.0) : (value) * boost)
#else
#define AFTER_DROPOUT(value, draw, key) (value)
#endif

#define TERM_MATRICES BY_QUERIES(q, size) BY_KEYS(k, size) BY_KEYS(v, width) MASK_MATRIX
#if PASS == FORWARD && LOG_SUMS
#define RESULT_MATRICES BY_QUERIES(y, width) BY_QUERIES(log_sums, 1)
#elif PASS == FORWARD
#define RESULT_MATRICES BY_QUERIES(y, width)
#elif PASS == QUERY_GRADIENT
#define RESULT_MATRICES BY_QUERIES(y, width) BY_QUERIES(dy, width) BY_QUERIES(dq, size)
#else
#define RESULT_MATRICES BY_QUERIES(dy, width) BY_KEYS(dk, size) BY_KEYS(dv, width)
#endif

FUNCTION Value logit_of(Value score, float scale, Value bias) {
    const Value logit = MAD(score, scale, bias);
    return bias == MINUS_INFINITY ? bias : logit;
}

// A NaN is passed over here, and spoils its row through the total.
FUNCTION Value higher(Value top, Value logit) {
#ifdef PURE_PTX
    PURE_PTX("max.f32 %0, %0, %1;" : "+f"(top) : "f"(logit));
    return top;
#elif defined(__AMDGCN__)
    return __builtin_fmaxf(top, logit);
#else
    return logit > top ? logit : top;
#endif
}

// What a row's logits are measured from, given the largest.
FUNCTION Value base_of(Value top) { return top == MINUS_INFINITY ? CONSTANT(0.0) : top; }

// For a power of at most about 0, with 0 in the place of a subnormal number.
FUNCTION Value two_to_power(Value power) {
#ifdef PURE_PTX
    PURE_PTX("ex2.approx.ftz.f32 %0, %0;" : "+f"(power));
    return power;
#elif defined(__AMDGCN__)
    // Both are v_exp_f32. Since LLVM 17, the second adds steps for subnormal results.
#if __has_builtin(__builtin_amdgcn_exp2f)
    return __builtin_amdgcn_exp2f(power);
#else
    return __builtin_exp2f(power);
#endif
#else
    const Value bounded = power < -127 ? CONSTANT(-127.0) : power, shifted = bounded + SHIFTER;
    return (small_expm1_f32((bounded - (shifted - SHIFTER)) * LN2) + 1) * two_to_f32(whole_of_f32(shifted));
#endif
}

FUNCTION Value share_of(Value logit, Value base) { return two_to_power((logit - base) * LOG2_E); }

FUNCTION Value inverse_of(Value total) { return total == 0 ? total : rough_reciprocal_f32(total); }

// A weight of 0 makes no term, whatever it meets.
FUNCTION Value weighted(Value weight, Value factor) { return weight == 0 ? weight : weight * factor; }
