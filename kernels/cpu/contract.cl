// A contraction on a CPU, as docs/cpu.md describes. A group is one work-item, and computes one share after another: a
// block of C over a slice of the depth. Only the types, the microkernel, the factors' forms and the fusion are options:
// one build serves every shape.
#define HAS_TILES (TILE_COLUMNS > LANES)
#define SWEPT_COLUMNS LARGER(LANES, TILE_COLUMNS)
#define PREFETCHES_NEAR !HAS_TILES
#define PACKED_SPACE LOCAL

#include "cpu/vector.h"
#include "cpu/range.h"
#include "cpu/shares.h"
#include "cpu/runs.h"
#include "cpu/block.h"
#include "cpu/prefetch.h"
#include "cpu/forms.h"
#include "cpu/squares.h"
#if INTERLEAVE == 1
#define B_IS_UNSIGNED 0
#include "cpu/pack.h"
#define PACK(block, is_b, to, strip) pack(block, to, strip)
#else
#include "cpu/dots.h"
#include "cpu/pack_words.h"
#define PACK pack
#endif
#include "cpu/update.h"

typedef struct {
    A_SPACE const REAL* a;
    B_SPACE const REAL* b;
    size_t a_strip, b_strip;
    uint depth;  // In lanes.
    bool goes_to_target, is_complete;  // Whether C is written next, and whether it takes these sums alone.
} Product;

#if HAS_TILES
#include "cpu/multiply_amx.h"
#else
#include "cpu/multiply.h"
#endif

// What a group keeps from one share to the next. With `carries`, sums wait in `kept` until the depth is done. Without, each step
// of the depth is added to C. With `keeps_a`, `packed_a` holds every step of a band's block of A.
typedef struct {
    uint block_k, panel_width, carries, keeps_a;
    size_t a_strip, b_strip;  // Of a factor that lies in strips.
    LOCAL REAL *packed_a, *packed_b, *kept;
    uint packed_band;
    Block a_block, b_block;
    Prefetcher a_prefetcher, b_prefetcher;
} Worker;

// The end of a share prefetches for the start of the one that is likely to be `next`.
FUNCTION void compute_share(Worker* RESTRICT worker, Share own, Share next, Target target, const View* c_view, const Fusion* fusion) {
    const uint block_k = worker->block_k, panel_width = worker->panel_width, row_vectors = vectors_for(own.rows.count);
    const bool carries = worker->carries, has_a = worker->keeps_a && worker->packed_band == own.band;
    Block *a_block = &worker->a_block, *b_block = &worker->b_block;
    Prefetcher *a_prefetcher = &worker->a_prefetcher, *b_prefetcher = &worker->b_prefetcher;
    LOCAL REAL *packed_a = worker->packed_a, *packed_b = worker->packed_b;
    worker->packed_band = own.band;

    Run c_rows[LONGEST_RUNS / LANES];
    list_runs(c_rows, &c_view->rows, own.rows.first, own.rows.count, 1);
#if FUSED
    REAL row_biases[LONGEST_RUNS], column_biases[SWEPT_COLUMNS];
    list_biases(row_biases, fusion, own.rows, true);
    target.activation = fusion->activation;
#endif
    if (!has_a) aim(a_block, own.batch, own.rows, stretch_of(own.depths, 0, block_k));
    aim(b_block, own.batch, stretch_of(own.columns, 0, panel_width), stretch_of(own.depths, 0, block_k));

    NO_UNROLL for (uint p = 0; p < own.depths.count; p += block_k) {
        const Range depths = stretch_of(own.depths, p, block_k);
        const bool is_last = p + depths.count == own.depths.count, writes = is_last || !carries;
        const Share* later = is_last ? &next : &own;
        const Range later_depths = stretch_of(later->depths, is_last ? 0 : p + block_k, block_k);
        const uint lanes_of_depth = (depths.count + INTERLEAVE - 1) / INTERLEAVE;
        const size_t strip = strip_size(lanes_of_depth), b_strip = worker->b_strip;
#if A_FORM == UNPACKED
        if (!has_a) PACK(a_block, false, packed_a, strip);
        LOCAL const REAL* a_strips = packed_a;
        const size_t a_strip = strip;
        if (worker->keeps_a) packed_a += row_vectors * strip;
#else
        const size_t a_strip = worker->a_strip;
        GLOBAL const REAL* a_strips = in_strips(a_block->source, own.batch, a_strip, own.rows.first, depths.first);
#endif
        const bool has_later_a = is_last ? worker->keeps_a && next.band == own.band : has_a;
        if (!has_later_a) {
            aim(a_block, later->batch, later->rows, later_depths);
            restart_prefetcher(a_prefetcher);
        }

        NO_UNROLL for (uint done = 0; done < own.columns.count; done += panel_width) {
            const Range panel = stretch_of(own.columns, done, panel_width);
            if (B_FORM == UNPACKED) PACK(b_block, true, packed_b, strip);
            if (done + panel.count < own.columns.count) {
                aim(b_block, own.batch, stretch_of(own.columns, done + panel.count, panel_width), depths);
            } else {
                aim(b_block, later->batch, stretch_of(later->columns, 0, panel_width), later_depths);
            }
            restart_prefetcher(b_prefetcher);

            NO_UNROLL for (uint j = 0; j < panel.count; j += SWEPT_COLUMNS) {
                const Range columns = stretch_of(panel, j, SWEPT_COLUMNS);
                Place places[SWEPT_COLUMNS];
                list_places(places, SWEPT_COLUMNS, &c_view->columns, columns.first);
#if FUSED
                target.finishes = is_last;
                if (is_last) list_biases(column_biases, fusion, columns, false);
#endif
                // Sooner, A's next block would be out of the cache again by the time that it is packed.
                const bool prefetches_a = !has_later_a && own.columns.count - done - j <= LARGER(128, 16 * TILE_COLUMNS);
                LOCAL REAL* carried = worker->kept + (carries ? (size_t)(done + j) * row_vectors * LANES : 0);

                NO_UNROLL for (uint v = 0, height; v < row_vectors; v += height) {
                    height = next_height(row_vectors - v);
                    target.runs = c_rows + v;
                    target.rows = SMALLER(height * LANES, own.rows.count - v * LANES);
                    // The tiles of one strip of B follow one another, while A's part is in the first-level cache.
                    NO_UNROLL for (uint i = 0; i < columns.count; i += target.columns) {
                        target.columns = next_width(columns.count - i);
                        target.places = places + i;
#if FUSED
                        target.row_biases = row_biases + v * LANES;
                        target.column_biases = column_biases + i;
#endif
#if B_FORM == UNPACKED
                        LOCAL const REAL* b_tile = packed_b + j / LANES * strip + i;
#elif B_FORM == ROW_STRIPS
                        GLOBAL const REAL* b_tile = in_strips(b_block->source, own.batch, b_strip, columns.first + i, depths.first);
#else
                        GLOBAL const REAL* b_tile = in_strips(b_block->source, own.batch, b_strip, depths.first, columns.first + i);
#endif
                        const Product product = {a_strips + v * a_strip, b_tile, a_strip, b_strip, lanes_of_depth, writes,
                                                 !carries};
                        Prefetcher* prefetcher = prefetches_a && is_done(b_prefetcher) ? a_prefetcher : b_prefetcher;
                        Vector tile[TILE_COLUMNS * TILE_VECTORS];
                        if (multiply(tile, &product, &target, prefetcher)) continue;
                        if (carries) carried = carry(tile, height, target.columns, carried, p == 0);
                        if (writes) update(&target, tile);
                    }
                }
            }
        }
        if (!carries) target.beta = 1;
    }
}

KERNEL(1) cpu_contract(uint m, uint n, uint k, uint blocks_m, uint slices, uint slice_depth, REAL alpha, REAL beta,
                       uint blocks_n, uint block_k, uint panel_width, uint carries, uint keeps_a, long a_strip, long b_strip,
                       uint shares, uint worth_packing, uint counter_spacing, GLOBAL uint* counters, long counters_offset,
                       SOURCE_PARAMETERS(a, A), SOURCE_PARAMETERS(b, B), GLOBAL STORED(OUTPUT)* c,
                       VIEW_PARAMETERS(c, C), LOCAL REAL* packed_a, LOCAL REAL* packed_b, LOCAL REAL* kept
                       FUSION_PARAMETERS) {
    const Division all = {m, n, k, blocks_m, blocks_n, slices, slice_depth};
    const Source from_a = SOURCE(a, A), from_b = SOURCE(b, B);
    const View c_view = VIEW(c, C);
    Worker worker;  // An initialiser would clear its tables.
    worker.block_k = block_k, worker.panel_width = panel_width, worker.carries = carries, worker.keeps_a = keeps_a;
    worker.a_strip = a_strip, worker.b_strip = b_strip;
    worker.packed_a = packed_a, worker.packed_b = packed_b, worker.kept = kept, worker.packed_band = UINT_MAX;
    start_block(&worker.a_block, &from_a);
    start_block(&worker.b_block, &from_b);
    start_prefetcher(&worker.a_prefetcher, &worker.a_block);
    start_prefetcher(&worker.b_prefetcher, &worker.b_block);
#if HAS_TILES
    claim_tiles();
#endif
    Claims claims = {counters + counters_offset, counter_spacing, shares, worth_packing, home_run(group_id()), 0, false};
    NO_UNROLL for (uint number; claim(&claims, blocks_n, worker.packed_band, &number);) {
        const Share own = share_of(all, number);
        const Target target = {c + c_offset + BATCH_START(c, C, own.result), c_view.window, alpha, beta};
        const Fusion fusion = FUSION(own.batch);
        compute_share(&worker, own, share_of(all, SMALLER(number + 1, shares - 1)), target, &c_view, &fusion);
    }
    end_claims(&claims);
#if HAS_TILES
    release_tiles();
#endif
}
