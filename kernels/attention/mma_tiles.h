// How mma.cl brings rows of q, k, v and dy into local memory.
//
// A tile is cut into chunks of BLOCK features, and each lies along the depth as tensor_cores/tile.h has it. Where a sum runs
// over the rows instead, chips with no transposing read also get the tile turned: a line for each feature, in chunks of
// BLOCK rows.
#define BLOCK (DEPTH_BYTES / ELEMENT_BYTES)
#define CHUNKS_FOR(features) (((features) + BLOCK - 1) / BLOCK)
#define CHUNK_OF(start, lines, chunk) ((start) + (chunk) * (lines) * DEPTH_BYTES)
#ifndef DEPTH_OF_ROW
#define DEPTH_OF_ROW(row) (row)
#endif
#ifndef UNHOISTED
#define UNHOISTED(value) (value)
#endif

// REPEAT writes out a call for every round that there may be, which is slow to compile where the count is a function's parameter.
#ifdef LEAVES_LOOPS_ROLLED
#define IN_TURN REPEAT
#else
#define IN_TURN(count, call) UNROLL for (int turn = 0; turn < (count); turn++) call(turn)
#endif

// All but `first_summed` are constants.
typedef struct {
    int rows, chunks;
    bool is_of_queries, is_plain, is_turned;
    Address plain, turned;
    int summed_chunks;  // Those whose sums over the rows are wanted, from `first_summed`.
    uint first_summed;
} Tile;

// A work-item moves pieces: 8 features of two rows. A square of BLOCK has 64.
typedef uint Piece[2][4];
#define PIECES_IN(rows, chunks) ((rows) / BLOCK * (chunks) * 64)
#define PIECE_ROUNDS(rows, chunks) ((PIECES_IN(rows, chunks) + THREADS - 1) / THREADS)

// Neighbouring work-items go along the lines that they write, and so to different banks.
FUNCTION uint row_of_piece(const Tile* tile, uint piece, int r) {
    return piece / 64 / tile->chunks * BLOCK + (tile->is_turned ? piece % 16 * 2 + r : piece / 4 % 16 + 16 * r);
}

FUNCTION uint feature_of_piece(const Tile* tile, uint piece) {
    return piece / 64 % tile->chunks * BLOCK + (tile->is_turned ? piece / 16 : piece) % 4 * 8;
}

FUNCTION bool is_in_tile(const Tile* tile, uint piece) {
    return PIECES_IN(tile->rows, tile->chunks) % THREADS == 0 || piece < PIECES_IN(tile->rows, tile->chunks);
}

// What may not be read is 0.
FUNCTION void fetch_piece(Piece words, const Tile* tile, uint piece, GLOBAL const Element* RESTRICT data, const Matrix* matrix,
                          uint first_row, uint first_column) {
    const uint column = first_column + feature_of_piece(tile, piece);
    const bool is_even = !GROUPED || !tile->is_of_queries;  // Whether its rows are evenly spaced.
    UNROLL for (int r = 0; r < 2; r++) {
        const uint row = row_of_piece(tile, piece, r);
        // A wave has one start, and each lane's distance from it stays the same.
        GLOBAL const uchar* start = (GLOBAL const uchar*)(data + offset_in(matrix, first_row + (is_even ? 0 : row), 0));
        const uint distance = ((is_even ? row * (uint)matrix->row : 0) + column) * ELEMENT_BYTES;
        uint4 vector = {0, 0, 0, 0};
        if (is_in_tile(tile, piece) && first_row + row < matrix->rows && column < matrix->columns) {
            vector = *(GLOBAL const uint4*)(start + distance);
        }
        SPREAD4(words[r], vector);
    }
}

FUNCTION void stash_piece(Piece words, const Tile* tile, uint piece) {
    if (!is_in_tile(tile, piece)) return;
    const uint feature = feature_of_piece(tile, piece), chunk = feature / BLOCK;
    if (tile->is_plain) {
        UNROLL for (int r = 0; r < 2; r++) {
            write_words(PLACE_IN(CHUNK_OF(tile->plain, tile->rows, chunk), 0, row_of_piece(tile, piece, r), feature % BLOCK * 2),
                        words[r], 4);
        }
    }
    if (tile->is_turned && (tile->summed_chunks == tile->chunks || chunk - tile->first_summed < tile->summed_chunks)) {
        const uint row = row_of_piece(tile, piece, 0), first_line = feature - tile->first_summed * BLOCK;
        const Address lines = CHUNK_OF(tile->turned, tile->summed_chunks * BLOCK, row / BLOCK);
        UNROLL for (int e = 0; e < 8; e++) {
            const uint pair = zipped(words[0][e / 2], words[1][e / 2], 16, e % 2);
            write_words(PLACE_IN(lines, first_line, e, DEPTH_OF_ROW(row % BLOCK) * 2), &pair, 1);
        }
    }
}

FUNCTION void fetch_tile(Piece* pieces, const Tile* tile, GLOBAL const Element* RESTRICT data, const Matrix* matrix, uint first_row,
                         uint first_column) {
#define FETCH_PIECE(i) fetch_piece(pieces[i], tile, UNHOISTED(local_id()) + i * THREADS, data, matrix, first_row, first_column)
    IN_TURN(PIECE_ROUNDS(tile->rows, tile->chunks), FETCH_PIECE);
}

FUNCTION void stash_tile(Piece* pieces, const Tile* tile) {
#define STASH_PIECE(i) stash_piece(pieces[i], tile, UNHOISTED(local_id()) + i * THREADS)
    IN_TURN(PIECE_ROUNDS(tile->rows, tile->chunks), STASH_PIECE);
}

// Both at once, in few registers.
FUNCTION void copy_tile(const Tile* tile, GLOBAL const Element* RESTRICT data, const Matrix* matrix, uint first_row,
                        uint first_column) {
    NO_UNROLL for (uint piece = UNHOISTED(local_id()); piece < PIECES_IN(tile->rows, tile->chunks); piece += THREADS) {
        Piece words;
        fetch_piece(words, tile, piece, data, matrix, first_row, first_column);
        stash_piece(words, tile, piece);
    }
}
