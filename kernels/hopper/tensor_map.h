// TMA moves boxes of a matrix, which a tensor map in global memory describes. Each group writes its
// own maps, so that neither a driver's library nor a launch of their own is needed.

#define MAP_BYTES 128

// A batch of matrices of the inputs' size, and with the option HAS_HEADS a batch of those. Neighbours in a line are
// neighbours in memory.
typedef struct {
    ulong start;
    uint line_length, lines, batches;
    ulong line_stride, batch_stride;
#if HAS_HEADS
    uint heads;
    ulong head_stride;
#endif
} Matrices;

#define SET_FIELD(field, type, operands, constraint, value)                                                         \
    PTX(EXACT_PTX "tensormap.replace.tile." field ".shared::cta.b1024." type " [%0], " operands ";" :: \
        "r"(draft), constraint(value) : "memory")

// For a whole warp. A box is LINE elements of `box_lines` lines. `draft` is MAP_BYTES of local memory.
FUNCTION void write_map(ulong map, uint draft, Matrices matrices, uint box_lines) {
    PTX("st.shared.u32 [%0], 0; bar.warp.sync -1;" ::"r"(draft + local_id() % 32 * 4) : "memory");
    if (local_id() % 32 == 0) {
        SET_FIELD("global_address", "b64", "%1", "l", matrices.start);
#if HAS_HEADS
        SET_FIELD("rank", "b32", "%1", "n", 4 - 1);
        SET_FIELD("global_dim", "b32", "3, %1", "r", matrices.heads);
        SET_FIELD("global_stride", "b64", "2, %1", "l", ELEMENT_BYTES * matrices.head_stride);
        SET_FIELD("box_dim", "b32", "3, %1", "r", 1);
        SET_FIELD("element_stride", "b32", "3, %1", "r", 1);
#else
        SET_FIELD("rank", "b32", "%1", "n", 3 - 1);
#endif
        SET_FIELD("elemtype", "b32", "%1", "n", TF32 ? 11 : ELEMENT_BYTES - 1);  // TF32, or any 8 or 16 bits
        SET_FIELD("swizzle_mode", "b32", "%1", "n", 3);          // 128 bytes
        SET_FIELD("global_dim", "b32", "0, %1", "r", matrices.line_length);
        SET_FIELD("global_dim", "b32", "1, %1", "r", matrices.lines);
        SET_FIELD("global_dim", "b32", "2, %1", "r", matrices.batches);
        SET_FIELD("global_stride", "b64", "0, %1", "l", ELEMENT_BYTES * matrices.line_stride);
        SET_FIELD("global_stride", "b64", "1, %1", "l", ELEMENT_BYTES * matrices.batch_stride);
        SET_FIELD("box_dim", "b32", "0, %1", "r", LINE);
        SET_FIELD("box_dim", "b32", "1, %1", "r", box_lines);
        SET_FIELD("box_dim", "b32", "2, %1", "r", 1);
        SET_FIELD("element_stride", "b32", "0, %1", "r", 1);
        SET_FIELD("element_stride", "b32", "1, %1", "r", 1);
        SET_FIELD("element_stride", "b32", "2, %1", "r", 1);
    }
    PTX("bar.warp.sync -1;\n"
        "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned"
        " [%0], [%1], 128;" ::"l"(map), "r"(draft) : "memory");
}

// Before a work-item first uses a map: the engine may remember what an earlier launch kept there.
FUNCTION void acquire_map(ulong map) {
    PTX("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(map) : "memory");
}

// What lies outside the matrix reads as zero. The destination is spelt as only PTX 8.6 and later allow, so that
// older compilers refuse the kernel: before CUDA 12.5 they took a map's strides in other units.
FUNCTION void load_box(uint to, ulong map, uint element, uint line, uint batch, uint barrier) {
    PTX("cp.async.bulk.tensor.3d.shared::cta.global.mbarrier::complete_tx::bytes"
        " [%0], [%1, {%2, %3, %4}], [%5];" ::"r"(to), "l"(map), "r"(element), "r"(line), "r"(batch),
        "r"(barrier) : "memory");
}

// Into the second-level cache.
FUNCTION void prefetch_box(ulong map, uint element, uint line, uint batch) {
    PTX("cp.async.bulk.prefetch.tensor.3d.L2.global [%0, {%1, %2, %3}];" ::"l"(map), "r"(element), "r"(line), "r"(batch));
}

FUNCTION void load_box_of_head(uint to, ulong map, uint element, uint line, uint batch, uint head, uint barrier) {
    PTX("cp.async.bulk.tensor.4d.shared::cta.global.mbarrier::complete_tx::bytes"
        " [%0], [%1, {%2, %3, %4, %5}], [%6];" ::"r"(to), "l"(map), "r"(element), "r"(line), "r"(batch), "r"(head),
        "r"(barrier) : "memory");
}

// Whole, aligned vectors of 16 bytes need no map.
FUNCTION void load_bytes(uint to, ulong from, uint bytes, uint barrier) {
    PTX("cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(to), "l"(from),
        "r"(bytes), "r"(barrier) : "memory");
}

// What lies outside the matrix is not written.
FUNCTION void store_box(uint from, ulong map, uint element, uint line, uint batch) {
    PTX("cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%1, {%2, %3, %4}], [%0];\n"
        "cp.async.bulk.commit_group;" ::"r"(from), "l"(map), "r"(element), "r"(line), "r"(batch)
        : "memory");
}

// Until all but the last few boxes that this work-item stored have left local memory.
#define AWAIT_STORED_BOXES(but_last) PTX("cp.async.bulk.wait_group.read %0;" ::"n"(but_last) : "memory")
