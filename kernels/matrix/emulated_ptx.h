// The rest of tensor_cores/ptx.h in plain code, after emulation.h. A copy ends as soon as it starts.

#define warp_tile_barrier() group_barrier()
#define CLOSE_BATCH_OF_COPIES()
#define AWAIT_COPIES(batches_left)

FUNCTION void copy_elements(int size, Address to, GLOBAL const STORED(INPUT)* from, uint count) {
    for (uint e = 0; e < size; e++) ((LOCAL STORED(INPUT)*)to)[e] = e < count ? from[e] : 0;
}

#define element_at(data, offset) ((data) + (offset))
#define copy_vector(bytes, is_cached, to, from, is_real) copy_elements((bytes) / ELEMENT_BYTES, to, from, (is_real) ? 16 : 0)
#define copy_part_of_vector(to, from, count) copy_elements(16 / ELEMENT_BYTES, to, from, count)

// Lane 4 * i + j has elements 2 * j and 2 * j + 1 of line i of an 8 x 8 matrix. Here each lane has put a line in its slot.
FUNCTION uint pair_of_matrix(Exchange exchange, uint first_lane, bool transposed) {
    uint i = local_id() % WAVE / 4, pair = 0;
    for (uint e = 0; e < 2; e++) {
        uint j = local_id() % 4 * 2 + e;
        pair |= (uint)((LOCAL const ushort*)SLOT_OF(exchange, first_lane + (transposed ? j : i)))[transposed ? i : j] << 16 * e;
    }
    return pair;
}

FUNCTION void read_matrices(Exchange exchange, uint held[4], Address address, bool transposed) {
    for (int i = 0; i < 16; i++) SLOT_OF(exchange, local_id() % WAVE)[i] = address[i];
    group_barrier();
    for (int i = 0; i < 4; i++) held[i] = pair_of_matrix(exchange, 8 * i, transposed);
    group_barrier();
}

FUNCTION uint transposed_pair(Exchange exchange, uint pair) {
    LOCAL ushort* line = (LOCAL ushort*)SLOT_OF(exchange, local_id() % WAVE / 4);
    for (int e = 0; e < 2; e++) line[local_id() % 4 * 2 + e] = (ushort)(pair >> 16 * e);
    group_barrier();
    pair = pair_of_matrix(exchange, 0, true);
    group_barrier();
    return pair;
}

// To the nearest, and a tie away from zero.
FUNCTION uint rounded_to_tf32(uint bits) { return (bits & 0x7fffffff) > 0x7f800000 ? bits : (bits + 0x1000) & 0xffffe000; }

#if C_BUFFERS > 0

FUNCTION uint clamped_pair(uint pair, uint low, uint high) {
    const float least = WIDEN(OUTPUT, (ushort)low), most = WIDEN(OUTPUT, (ushort)high);
    float both[2];
    for (int e = 0; e < 2; e++) {
        const float value = WIDEN(OUTPUT, (ushort)(pair >> 16 * e));
        both[e] = value < least ? least : value > most ? most : value;
    }
    return narrowed_pair(both[0], both[1]);
}

FUNCTION void move_vector(Address held, GLOBAL ushort* in_c, bool is_real, bool inwards) {
    for (int e = 0; e < C_VECTOR; e++) {
        if (inwards) ((LOCAL ushort*)held)[e] = is_real ? in_c[e] : 0;
        if (!inwards && is_real) in_c[e] = ((LOCAL ushort*)held)[e];
    }
}

#endif
