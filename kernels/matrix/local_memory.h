// What tensor_cores/ptx.h gives the main loop and the loaders, for every other compiler.
#ifndef MATRIX_LOCAL_MEMORY_H
#define MATRIX_LOCAL_MEMORY_H

#include "tensor_cores/tile.h"

typedef LOCAL uchar* Address;
typedef LOCAL uchar* Exchange;  // Through which emulated lanes see each other's registers.

#define local_address(pointer) (pointer)
#define warp_id() (local_id() / WAVE)

// The even or the odd fields of two words, in turns. A field has 8 or 16 bits.
FUNCTION uint zipped(uint first, uint second, int bits, bool odd) {
#ifdef __AMDGCN__
    return __builtin_amdgcn_perm(second, first, ZIPPED_BYTES(bits, odd));
#else
    const uint even_fields = bits == 8 ? 0x00ff00ffu : 0x0000ffffu;
    return ((odd ? first >> bits : first) & even_fields) | ((odd ? second : second << bits) & ~even_fields);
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
