// TMA takes a warpgroup's buffers to C, while it begins the next tile. If C is read, TMA also fills the buffers with the old
// values, as soon as they are free: up to C_BUFFERS - 1 chunks ahead, and from one job into the next.
#define CHUNKS (WARP_TILE_N / C_CHUNK)
#define CHUNKS_AHEAD (C_BUFFERS - 1)

typedef struct {
    ulong map;
    uint barriers;  // One for each buffer, which opens when its old values have come.
} MappedOutput;

// The next chunk whose old values are to be loaded.
typedef struct {
    Jobs jobs;
    uint count, number, chunk, buffer;
    Job job;
} Ahead;

FUNCTION bool leads_warpgroup() { return local_id() % WARPGROUP == 0; }

FUNCTION void set_up_mapped_output(MappedOutput mapped) {
    UNROLL for (int buffer = 0; buffer < C_BUFFERS; buffer++) set_up_barrier(mapped.barriers + 8 * buffer, 1);
}

// For the work-item that leads.
FUNCTION void load_old_values(const Output* c, MappedOutput mapped, Ahead* ahead) {
    if (ahead->number >= ahead->count) return;
    if (ahead->chunk == 0) ahead->job = job_numbered(ahead->jobs, ahead->number);
    const uint barrier = mapped.barriers + 8 * ahead->buffer;
    arrive_expecting(barrier, CHUNK_BYTES);
    load_box(c->buffers + ahead->buffer * CHUNK_BYTES, mapped.map, ahead->job.row + local_id() / WARPGROUP * 64,
             ahead->job.column + ahead->chunk * C_CHUNK, ahead->job.c_batch, barrier);
    if (++ahead->buffer == C_BUFFERS) ahead->buffer = 0;
    if (++ahead->chunk == CHUNKS) ahead->chunk = 0, ahead->number += group_count();
}

FUNCTION Ahead begin_mapped_output(const Output* c, MappedOutput mapped, Jobs jobs, uint count) {
    Ahead ahead = {jobs, count, group_id(), 0, 0, {0, 0, 0, 0, 0, 0}};
    if (!leads_warpgroup()) return ahead;
    acquire_map(mapped.map);
    NO_UNROLL for (int chunk = 0; C_READ && chunk < CHUNKS_AHEAD; chunk++) load_old_values(c, mapped, &ahead);
    return ahead;
}

// The chunks that have no buffer yet come at least as far as the cache.
FUNCTION void prefetch_old_values(MappedOutput mapped, Job job) {
    if (!C_READ || !leads_warpgroup()) return;
    UNROLL for (int chunk = CHUNKS_AHEAD; chunk < CHUNKS; chunk++) {
        prefetch_box(mapped.map, job.row, job.column + chunk * C_CHUNK, job.c_batch);
    }
}

FUNCTION void store_mapped(Output* c, MappedOutput mapped, const Fusion* fusion, const RowBiases* biases,
                           const float sums[SUM_COUNT], Job job, Ahead* ahead) {
    UNROLL for (int chunk = 0; chunk < WARP_TILE_N; chunk += C_CHUNK) {
        const uint turn = c->next_buffer++, number = turn % C_BUFFERS;
        const Address buffer = c->buffers + number * CHUNK_BYTES;
        if (C_READ) {
            // At a job's start the last store is long done, so its buffer need not wait for this chunk.
            if (leads_warpgroup() && (chunk == 0 || C_BUFFERS == 1)) {
                AWAIT_STORED_BOXES(0);
                load_old_values(c, mapped, ahead);
            }
            await_phase(mapped.barriers + 8 * number, turn / C_BUFFERS % 2);
        } else {
            if (leads_warpgroup()) AWAIT_STORED_BOXES(C_BUFFERS - 1);
            warp_tile_barrier();
        }
        stage_chunk(c, fusion, biases, buffer, sums, chunk, job);
        fence_for_async_units();
        warp_tile_barrier();
        if (leads_warpgroup()) {
            store_box(buffer, mapped.map, job.row, job.column + chunk, job.c_batch);
            if (C_READ && chunk > 0 && C_BUFFERS > 1) {
                AWAIT_STORED_BOXES(1);
                load_old_values(c, mapped, ahead);
            }
        }
    }
}
