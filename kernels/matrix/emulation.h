// One instruction, D(i, j) += sum over p of A(i, p) * B(j, p), in plain code. Its header describes the hardware:
//
//   A_LANE(i, p), A_ELEMENT(i, p)   the lane that has A(i, p), and where in its operand; likewise for B
//   D_ROW(lane, e), D_COLUMN(lane, e)   what element e of a lane's result is
//   A_COUNT, B_COUNT, D_COUNT       the elements in a lane's operands, which for A and B have the type FACTOR
//
// Nothing else uses these, so a fragment that is loaded or stored out of place gives a wrong answer, as on the chip.
// The arithmetic is ordinary: it neither truncates nor flushes. All waves of a group must call it together.
#define EXCHANGE_BYTES 64
#define SLOT_OF(exchange, lane) ((exchange) + (local_id() / WAVE * WAVE + (lane)) * EXCHANGE_BYTES)
#define FACTOR_BYTES PASTE(BYTES_, FACTOR)

FUNCTION REAL factor_at(Exchange exchange, uint lane, uint element) {
    return WIDEN(FACTOR, ((LOCAL const STORED(FACTOR)*)SLOT_OF(exchange, lane))[element]);
}

FUNCTION void emulate(Exchange exchange, REAL* d, const void* a, const void* b) {
    uint lane = local_id() % WAVE;
    Address own = SLOT_OF(exchange, lane);
    for (int i = 0; i < A_COUNT * FACTOR_BYTES; i++) own[i] = ((const uchar*)a)[i];
    for (int i = 0; i < B_COUNT * FACTOR_BYTES; i++) own[A_COUNT * FACTOR_BYTES + i] = ((const uchar*)b)[i];
    group_barrier();
    NO_UNROLL for (uint e = 0; e < D_COUNT; e++) {
        uint i = D_ROW(lane, e), j = D_COLUMN(lane, e);
        REAL sum = d[e];
        NO_UNROLL for (uint p = 0; p < INSTRUCTION_K; p++) {
            sum = multiply_add(factor_at(exchange, A_LANE(i, p), A_ELEMENT(i, p)),
                               factor_at(exchange, B_LANE(j, p), A_COUNT + B_ELEMENT(j, p)), sum);
        }
        d[e] = sum;
    }
    group_barrier();
}

FUNCTION float from_lane_xor(Exchange exchange, float value, int lanes) {
    *(LOCAL float*)SLOT_OF(exchange, local_id() % WAVE) = value;
    group_barrier();
    value = *(LOCAL const float*)SLOT_OF(exchange, local_id() % WAVE ^ lanes);
    group_barrier();
    return value;
}
