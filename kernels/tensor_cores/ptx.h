// Small pieces of PTX that both families share. matrix/emulated_ptx.h does the same things in plain code.
#ifndef TENSOR_CORES_PTX_H
#define TENSOR_CORES_PTX_H

#include "tensor_cores/tile.h"
#include "tensor_cores/sums.h"

typedef uint Address;  // In local memory.
typedef int Exchange;  // Only an emulation needs one.

#ifdef __OPENCL_VERSION__
#define PTX_VALUE __asm__
#define local_address(pointer) ((uint)(ulong)(pointer))
#else
#define PTX_VALUE asm
#define local_address(pointer) ((uint)__cvta_generic_to_shared(pointer))
#endif
#define PTX PTX_VALUE volatile

#define QUOTE_NOW(text) #text
#define QUOTE(text) QUOTE_NOW(text)

#if INTEGER
#define SUM_OPERAND "+r"
#else
#define SUM_OPERAND "+f"
#endif

// Tells the compiler that a whole warp has one value.
FUNCTION uint same_in_warp(uint value) {
    PTX("shfl.sync.idx.b32 %0, %0, 0, 31, -1;" : "+r"(value));
    return value;
}

FUNCTION float from_lane_xor(Exchange exchange, float value, int lanes) {
    PTX("shfl.sync.bfly.b32 %0, %0, %1, 31, -1;" : "+f"(value) : "r"(lanes));
    return value;
}

FUNCTION uint warp_id() { return same_in_warp(local_id() / 32); }

FUNCTION void warp_tile_barrier() {
    if (WARP_TILE_THREADS == 32) {
        PTX("bar.warp.sync -1;" ::: "memory");
    } else {
        PTX("bar.sync %0, %1;" ::"r"(local_id() / WARP_TILE_THREADS + 1), "n"(WARP_TILE_THREADS) : "memory");
    }
}

// It is that barrier too.
FUNCTION bool any_in_warp_tile(bool own) {
    uint any = own;
    if (WARP_TILE_THREADS == 32) {
        PTX("{ .reg .pred p; setp.ne.u32 p, %0, 0; bar.warp.sync -1; vote.sync.any.pred p, p, -1; selp.u32 %0, 1, 0, p; }"
            : "+r"(any) :: "memory");
    } else {
        PTX("{ .reg .pred p; setp.ne.u32 p, %0, 0; bar.red.or.pred p, %1, %2, p; selp.u32 %0, 1, 0, p; }"
            : "+r"(any) : "r"(local_id() / WARP_TILE_THREADS + 1), "n"(WARP_TILE_THREADS) : "memory");
    }
    return same_in_warp(any) != 0;
}

// In two instructions, where the compiler would take four.
FUNCTION GLOBAL const STORED(INPUT)* element_at(GLOBAL const STORED(INPUT)* data, long offset) {
#if INDEX_BITS == 32
    PTX_VALUE("mad.wide.s32 %0, %1, %2, %0;" : "+l"(data) : "r"((int)offset), "n"(ELEMENT_BYTES));
    return data;
#else
    return data + offset;
#endif
}

// Starts to copy 16, 8 or 4 bytes, or else to write zeros. Only 16 can pass by the first-level cache.
FUNCTION void copy_vector(int bytes, bool is_cached, Address to, GLOBAL const STORED(INPUT)* from, bool is_real) {
#define COPY_VECTOR(cache, size)                                                                                   \
    PTX("{ .reg .pred zeros; setp.eq.u32 zeros, %2, 0; cp.async." cache ".shared.global [%0], [%1], " size ", zeros; }" \
        ::"r"(to), "l"((ulong)from), "r"((uint)is_real) : "memory")
    if (bytes == 16 && !is_cached) COPY_VECTOR("cg", "16");
    if (bytes == 16 && is_cached) COPY_VECTOR("ca", "16");
    if (bytes == 8) COPY_VECTOR("ca", "8");
    if (bytes == 4) COPY_VECTOR("ca", "4");
}

// The same for the first elements of 16 bytes, at the cost of several more instructions.
FUNCTION void copy_part_of_vector(Address to, GLOBAL const STORED(INPUT)* from, uint count) {
    PTX("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"((ulong)from), "r"(ELEMENT_BYTES * count)
        : "memory");
}

#define CLOSE_BATCH_OF_COPIES() PTX("cp.async.commit_group;" ::: "memory")
#define AWAIT_COPIES(batches_left) PTX("cp.async.wait_group %0;" ::"n"(batches_left) : "memory")

// The even or the odd fields of two words, in turns. A field has 8 or 16 bits.
FUNCTION uint zipped(uint first, uint second, int bits, bool odd) {
    const uint picks = ZIPPED_BYTES(bits, odd);
    uint word, nibbles = (picks & 0xf) | (picks >> 4 & 0xf0) | (picks >> 8 & 0xf00) | (picks >> 12 & 0xf000);
    PTX_VALUE("prmt.b32 %0, %1, %2, %3;" : "=r"(word) : "r"(first), "r"(second), "r"(nibbles));
    return word;
}

// Four words.
FUNCTION void read_words(uint* words, Address from) {
    PTX("ld.shared.v4.b32 {%0, %1, %2, %3}, [%4];"
        : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3]) : "r"(from) : "memory");
}

FUNCTION ulong read_long(Address from) {
    ulong bits;
    PTX("ld.shared.b64 %0, [%1];" : "=l"(bits) : "r"(from) : "memory");
    return bits;
}

// 1, 2 or 4.
FUNCTION void write_words(Address to, const uint* words, int count) {
    if (count == 1) PTX("st.shared.b32 [%0], %1;" ::"r"(to), "r"(words[0]) : "memory");
    if (count == 2) PTX("st.shared.v2.b32 [%0], {%1, %2};" ::"r"(to), "r"(words[0]), "r"(words[1]) : "memory");
    if (count == 4) {
        PTX("st.shared.v4.b32 [%0], {%1, %2, %3, %4};"
            ::"r"(to), "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3]) : "memory");
    }
}

// Four 8 x 8 matrices of 16 bits, whose lines lie at the addresses that each 8 lanes give.
FUNCTION void read_matrices(Exchange exchange, uint held[4], Address address, bool transposed) {
#define READ_MATRICES(how)                                                                                         \
    PTX("ldmatrix.sync.aligned.m8n8.x4" how ".shared.b16 {%0, %1, %2, %3}, [%4];"                                  \
        : "=r"(held[0]), "=r"(held[1]), "=r"(held[2]), "=r"(held[3]) : "r"(address) : "memory")
    if (transposed) {
        READ_MATRICES(".trans");
    } else {
        READ_MATRICES("");
    }
}

// The lane's pair of one such matrix, once that is transposed.
FUNCTION uint transposed_pair(Exchange exchange, uint pair) {
    PTX("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(pair));
    return pair;
}

FUNCTION uint rounded_to_tf32(uint bits) {
    PTX("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(as_float(bits)));
    return bits;
}

#if PASTE(BYTES_, OUTPUT) == 2
FUNCTION uint narrowed_pair(float low, float high) {
    uint pair;
    PTX_VALUE("cvt.rn." QUOTE(OUTPUT) "x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
}
#endif

#if C_BUFFERS > 0

// A NaN stays.
FUNCTION uint clamped_pair(uint pair, uint low, uint high) {
    PTX_VALUE("max.NaN." QUOTE(OUTPUT) "x2 %0, %0, %1;" : "+r"(pair) : "r"(low));
    PTX_VALUE("min.NaN." QUOTE(OUTPUT) "x2 %0, %0, %1;" : "+r"(pair) : "r"(high));
    return pair;
}

#if C_VECTOR == 8
#define VECTOR_TYPE "v4.b32"
#define VECTOR_VALUE "{v0, v1, v2, v3}"
#elif C_VECTOR == 4
#define VECTOR_TYPE "v2.b32"
#define VECTOR_VALUE "{v0, v1}"
#elif C_VECTOR == 2
#define VECTOR_TYPE "b32"
#define VECTOR_VALUE "v0"
#else
#define VECTOR_TYPE "u16"
#define VECTOR_VALUE "v0"
#endif

// C_VECTOR elements, between local memory and C. Those that are not real read as zero, and are not written.
FUNCTION void move_vector(Address held, GLOBAL ushort* in_c, bool is_real, bool inwards) {
#define MOVE_VECTOR(load, from, store, to)                                                                         \
    PTX("{ .reg .b32 v<4>; .reg .pred real; setp.ne.u32 real, %2, 0; "                                             \
        "mov.b32 v0, 0; mov.b32 v1, 0; mov.b32 v2, 0; mov.b32 v3, 0;\n" load VECTOR_TYPE " " VECTOR_VALUE ", " from  \
        ";\n" store VECTOR_TYPE " " to ", " VECTOR_VALUE "; }" ::"r"(held), "l"((ulong)in_c), "r"((uint)is_real)     \
        : "memory")
    if (inwards) {
        MOVE_VECTOR("@real ld.global.", "[%1]", "st.shared.", "[%0]");
    } else {
        MOVE_VECTOR("ld.shared.", "[%0]", "@real st.global.", "[%1]");
    }
}

#endif

#endif
