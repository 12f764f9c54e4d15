// A ring of up to STAGES buffers between the producer and the consumers. Each has two barriers: full, and empty.

typedef struct {
    uint barriers, length, stage, parity;
} Ring;

#define RING_BARRIER_BYTES (16 * STAGES)

FUNCTION uint full_barrier(Ring ring) { return ring.barriers + 16 * ring.stage; }
FUNCTION uint empty_barrier(Ring ring) { return full_barrier(ring) + 8; }

FUNCTION void advance(Ring* ring) {
    if (++ring->stage == ring->length) ring->stage = 0, ring->parity ^= 1;
}

FUNCTION void set_up_barrier(uint barrier, uint arrivals) {
    PTX("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
}

FUNCTION void set_up_ring(Ring ring, uint fillers, uint emptiers) {
    UNROLL for (ring.stage = 0; ring.stage < STAGES; ring.stage++) {
        set_up_barrier(full_barrier(ring), fillers);
        set_up_barrier(empty_barrier(ring), emptiers);
    }
}

// Each try may sleep. A barrier that never opens ends the launch with a fault, where it would hang the device.
FUNCTION void await_phase(uint barrier, uint parity) {
    PTX(
        "{ .reg .pred p; .reg .u32 tries;\n"
        "mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1; @p bra OPEN;\n"
        "mov.u32 tries, 1 << 26;\n"
        "AGAIN: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1; @p bra OPEN;\n"
        "sub.u32 tries, tries, 1; setp.ne.u32 p, tries, 0; @p bra AGAIN;\n"
        "trap;\n"
        "OPEN: }" ::"r"(barrier), "r"(parity) : "memory");
}

FUNCTION void await_full(Ring ring) { await_phase(full_barrier(ring), ring.parity); }
FUNCTION void await_empty(Ring ring) { await_phase(empty_barrier(ring), ring.parity ^ 1); }

// True in one lane of the warp.
FUNCTION bool is_elected() {
    uint elected;
    PTX("{ .reg .pred p; elect.sync _|p, -1; selp.u32 %0, 1, 0, p; }" : "=r"(elected));
    return elected != 0;
}

FUNCTION void arrive(uint barrier) {
    PTX("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

// The barrier then also waits for so many bytes from TMA.
FUNCTION void arrive_expecting(uint barrier, uint bytes) {
    PTX("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes) : "memory");
}

// Orders ordinary accesses to local memory before those of the tensor cores and TMA.
FUNCTION void fence_for_async_units() { PTX("fence.proxy.async.shared::cta;" ::: "memory"); }

// Arrives once this work-item's vectors have been copied.
FUNCTION void arrive_after_vectors(uint barrier) {
    PTX("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(barrier) : "memory");
}
