// What tensor_cores/ptx.h gives the main loop and the loaders, for every other compiler.
#ifndef MATRIX_LOCAL_MEMORY_H
#define MATRIX_LOCAL_MEMORY_H

#include "tensor_cores/tile.h"

typedef LOCAL uchar* Address;
typedef LOCAL uchar* Exchange;  // Through which emulated lanes see each other's registers.

#define local_address(pointer) (pointer)
#define warp_id() (local_id() / WAVE)

// Each byte of `picks` names one of the 8 bytes, from the least of `low`.
FUNCTION uint picked_bytes(uint low, uint high, uint picks) {
#ifdef __AMDGCN__
    return __builtin_amdgcn_perm(high, low, picks);
#else
    uint word = 0;
    UNROLL for (int i = 0; i < 32; i += 8) word |= ((picks >> i & 4 ? high : low) >> (picks >> i & 3) * 8 & 255) << i;
    return word;
#endif
}

#if PASTE(BYTES_, OUTPUT) == 2
FUNCTION uint narrowed_pair(float low, float high) { return NARROW(OUTPUT, low) | (uint)NARROW(OUTPUT, high) << 16; }
#endif

// Four words.
FUNCTION void read_words(uint* words, Address from) {
    uint4 vector = *(LOCAL const uint4*)from;
    SPREAD4(words, vector);
}

FUNCTION ulong read_long(Address from) { return *(LOCAL const ulong*)from; }

// 1, 2 or 4.
FUNCTION void write_words(Address to, const uint* words, int count) {
    if (count == 1) *(LOCAL uint*)to = words[0];
    if (count == 2) *(LOCAL ulong*)to = words[0] | (ulong)words[1] << 32;
    if (count == 4) {
        uint4 vector = {words[0], words[1], words[2], words[3]};
        *(LOCAL uint4*)to = vector;
    }
}

#endif
