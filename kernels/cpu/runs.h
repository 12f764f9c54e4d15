// The places of a stretch of an axis, worked out once for all the lines that cross it.
#include "common/view.h"

typedef VECTOR_OF(INDEX) Indices;

// LANES neighbouring indices. They fall into pieces, within which each offset is `pitch` past the one before.
typedef struct {
    INDEX offsets[LANES], positions[LANES];
    uint breaks;  // A bit for each lane but the first that starts a piece.
} Run;

FUNCTION Place place_at(const Run* runs, uint index) {
    Place place = {runs[index / LANES].offsets[index % LANES], runs[index / LANES].positions[index % LANES]};
    return place;
}

FUNCTION Indices quotients(Indices indices, Mode mode) {
#if INDEX_BITS == 64
    return mode.magic == 0 ? (Indices)0 : indices / mode.magic;
#else
    return CONVERT(uint, CONVERT(ulong, indices) * (ulong)mode.magic >> 32) >> mode.shift;
#endif
}

FUNCTION void locate_lanes(Indices* offsets, Indices* positions, const Axis* axis, uint first) {
    const Indices indices = LANE_NUMBERS(INDEX) + (INDEX)first;
    *offsets = indices * axis->modes[0].stride, *positions = indices * axis->modes[0].step;
    NO_UNROLL for (int d = 1; d < MAX_MODES && axis->modes[d].magic != 0; d++) {
        const Indices counts = quotients(indices, axis->modes[d]);
        *offsets += counts * axis->modes[d].stride;
        *positions += counts * axis->modes[d].step;
    }
}

// `count` is a constant, and a multiple of LANES.
FUNCTION void list_places(Place* places, int count, const Axis* axis, uint first) {
    UNROLL for (int done = 0; done < count; done += LANES) {
        Indices offsets, positions;
        locate_lanes(&offsets, &positions, axis, first + done);
        STORE(__private, INDEX, (INDEX*)(places + done), SHUFFLE(INDEX, offsets, positions, ZIPPED_LANE, 0));
        STORE(__private, INDEX, (INDEX*)(places + done) + LANES, SHUFFLE(INDEX, offsets, positions, ZIPPED_LANE, LANES / 2));
    }
}

// Lanes past `count` hold no real place, and start no piece. A pitch of 0 asks for no pieces.
OUT_OF_LINE void list_runs(Run* runs, const Axis* axis, uint first, uint count, uint pitch) {
    NO_UNROLL for (uint done = 0; done < count; done += LANES, runs++) {
        Indices offsets, positions;
        locate_lanes(&offsets, &positions, axis, first + done);
        STORE(__private, INDEX, runs->offsets, offsets);
        STORE(__private, INDEX, runs->positions, positions);
        if (pitch == 0) continue;

        const Indices before = SHUFFLE(INDEX, offsets, offsets, LANE_BEFORE, 0);
        Words bits = CONVERT(uint, offsets != before + (INDEX)pitch) & (Words)1 << LANE_NUMBERS(uint);
        FOLD(uint, |, bits);
        runs->breaks = bits.s0 & ((1 << SMALLER(LANES, count - done)) - 2);
    }
}

// is_inside() for all the lanes of a run.
FUNCTION VECTOR_OF(MASK_OF(REAL)) lanes_inside(Window window, const Run* run, INDEX across) {
    Indices positions = LOAD(__private, INDEX, run->positions) + (across + window.origin);
    return CONVERT(MASK_OF(REAL), ((~positions | (positions - window.limit)) & window.top_bits) == 0);
}
