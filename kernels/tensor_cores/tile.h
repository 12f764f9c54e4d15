// How tiles of A and B lie in local memory.
#ifndef TENSOR_CORES_TILE_H
#define TENSOR_CORES_TILE_H

#include "common/types.h"

#define BYTES_i8 1
#define BYTES_f16 2
#define BYTES_bf16 2
#define BYTES_f32 4
#define BYTES_f64 8
#define ELEMENT_BYTES PASTE(BYTES_, INPUT)

// A tile is made of lines. If it lies ALONG_DEPTH, a line is the DEPTH_BYTES of one row. Otherwise it is LINE rows at
// one depth, and each LINE rows are a block of lines.
#define LINE_BYTES 128
#define LINE (LINE_BYTES / ELEMENT_BYTES)
#define TILE_K (DEPTH_BYTES / ELEMENT_BYTES)
#define BLOCK_BYTES (64 * DEPTH_BYTES)
#define TILE_BYTES(P) ((P##_ALONG_DEPTH ? P##_TILE : (P##_TILE + 63) / 64 * 64) * DEPTH_BYTES)
#define STAGE_BYTES (TILE_BYTES(A) + TILE_BYTES(B))

#ifdef PIECE_BYTES
// Each 8 lines are cut into pieces, and the same piece of all 8 is one block, which a wave reads at once.
FUNCTION uint swizzled(uint line_bytes, uint line, uint byte) {
    return line / 8 * 8 * line_bytes + (byte / PIECE_BYTES * 8 + line % 8) * PIECE_BYTES + byte % PIECE_BYTES;
}
#else
// Swizzling permutes the vectors of a line, so that the same vector of 8 lines covers every bank.
FUNCTION uint swizzled(uint line_bytes, uint line, uint byte) {
    return line * line_bytes + (byte ^ line / (LINE_BYTES / line_bytes) % (line_bytes / 16) * 16);
}
#endif

// In a tile that lies along the depth. The swizzle repeats every 8 rows, and `first_row` is a multiple of that.
#define PLACE_IN(tile, first_row, row, byte) ((tile) + swizzled(DEPTH_BYTES, row, byte) + (first_row) * DEPTH_BYTES)

#define WAVE_ATTRIBUTE  // Before an entry point. A header redefines it if its chip has waves of several sizes.

// In the entry point of a kernel that may be EMULATED.
#if EMULATED
#define DECLARE_EXCHANGE SHARED uchar exchange[THREADS * EXCHANGE_BYTES]
#else
#define DECLARE_EXCHANGE const Exchange exchange = 0
#endif

// Which of two words' 8 bytes `zipped` takes, a byte for each.
#define ZIPPED_BYTES(bits, odd) ((bits) == 8 ? ((odd) ? 0x07030501 : 0x06020400) : (odd) ? 0x07060302 : 0x05040100)

#endif
