// The product of up to two strips of A and two of B, in AMX's eight tiles of 16 vectors. Tile 2j + v holds the sums of B's
// strip j with A's strip v, with a vector for each column. Tiles 4 and 5 take squares of A, and 6 and 7 those of B.

#if EMULATED
#define TILES Vector tiles[8][LANES];
#define EACH_LINE(line) NO_UNROLL for (int line = 0; line < LANES; line++)
#define CLEAR_TILE(tile) EACH_LINE(j) tiles[tile][j] = 0
#define LOAD_TILE(instruction, tile, from) EACH_LINE(j) tiles[tile][j] = LOAD(LOCAL, REAL, from + j * LANES)
#define STORE_TILE(tile, to) EACH_LINE(j) (to)[j * TILE_VECTORS] = tiles[tile][j]
#define MULTIPLY_TILES(sums, a, b) \
    EACH_LINE(j) EACH_LINE(q) tiles[sums][j] = add_dots(tiles[sums][j], tiles[a][q], ((REAL*)&tiles[b][j])[q])
#else
#define TILES
#define CLEAR_TILE(tile) __asm__ volatile("tilezero %%tmm" #tile ::: "memory")
#define LOAD_TILE(instruction, tile, from) \
    __asm__ volatile(#instruction " (%0,%1,1), %%tmm" #tile ::"r"((size_t)(from)), "r"(sizeof(Vector)) : "memory")
#define STORE_TILE(tile, to) \
    __asm__ volatile("tilestored %%tmm" #tile ", (%0,%1,1)" ::"r"(to), "r"(TILE_VECTORS * sizeof(Vector)) : "memory")
#define MULTIPLY_TILES(sums, a, b) __asm__ volatile(QUOTED(INSTRUCTION) " %%tmm" #a ", %%tmm" #b ", %%tmm" #sums ::: "memory")
#endif

// Out of line, since PoCL 5 aborts on assembly in the kernel itself.
OUT_OF_LINE void claim_tiles(void) {
#if !EMULATED
    uchar shapes[64] = {1};
    UNROLL for (int tile = 0; tile < 8; tile++) shapes[16 + 2 * tile] = sizeof(Vector), shapes[48 + tile] = LANES;
    __asm__ volatile("ldtilecfg (%0)" ::"r"(shapes) : "memory");
#endif
}

// Or the system would save them at each switch of threads.
OUT_OF_LINE void release_tiles(void) {
#if !EMULATED
    __asm__ volatile("tilerelease" ::: "memory");
#endif
}

// It leaves vector v of column j in tile[j * TILE_VECTORS + v], and returns false, since it never updates C.
OUT_OF_LINE bool multiply(Vector* RESTRICT tile, const Product* RESTRICT product, const Target* RESTRICT target,
                          Prefetcher* RESTRICT prefetcher) {
    TILES
    const bool is_tall = target->rows > LANES, is_wide = target->columns > LANES;
    size_t prefetched = prefetcher->at, span_end = prefetcher->end;
    LOCAL const REAL *a = product->a, *b = product->b;
    const size_t strip = product->a_strip;
    CLEAR_TILE(0);
    CLEAR_TILE(1);
    CLEAR_TILE(2);
    CLEAR_TILE(3);
    // A's squares are not used again before they would have driven B's out of the first-level cache.
    NO_UNROLL for (uint squares = vectors_for(product->depth); squares > 0; squares--, a += LANES * LANES, b += LANES * LANES) {
        LOAD_TILE(tileloadd, 6, b);
        LOAD_TILE(tileloaddt1, 4, a);
        MULTIPLY_TILES(0, 4, 6);
        if (is_tall) {
            LOAD_TILE(tileloaddt1, 5, a + strip);
            MULTIPLY_TILES(1, 5, 6);
        }
        if (is_wide) {
            LOAD_TILE(tileloadd, 7, b + strip);
            MULTIPLY_TILES(2, 4, 7);
            if (is_tall) MULTIPLY_TILES(3, 5, 7);
        }
        UNROLL for (int turn = 0; turn < 2; turn++) prefetch_step(prefetcher, &prefetched, &span_end);
    }
    prefetcher->at = prefetched;
    prefetcher->end = span_end;
    STORE_TILE(0, tile);
    if (is_tall) STORE_TILE(1, tile + 1);
    if (is_wide) STORE_TILE(2, tile + LANES * TILE_VECTORS);
    if (is_wide && is_tall) STORE_TILE(3, tile + LANES * TILE_VECTORS + 1);
    return false;
}

FUNCTION uint next_height(uint vectors) { return SMALLER(TILE_VECTORS, vectors); }
FUNCTION uint next_width(uint columns) { return SMALLER(TILE_COLUMNS, columns); }
