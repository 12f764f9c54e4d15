// The transforms of Winograd's F(4x4, 3x3), between images and spectra: 36 values for each tile and channel. They
// evaluate polynomials at 0, P, -P, Q, -Q and infinity. The including file defines Vector, which may be one REAL.

// These points give a quarter of the error of the usual 1 and 2, and their powers are exact.
#define P 0.625f
#define Q 1.5f
#define PP (P * P)
#define QQ (Q * Q)

// The three below work in place on one row or column of a tile, whose values are `s` apart.

// From six pixels of the image that the filter slides over.
FUNCTION void interpolate(Vector* v, int s) {
    const Vector even_p = v[4 * s] - QQ * v[2 * s], odd_p = v[3 * s] - QQ * v[s];
    const Vector even_q = v[4 * s] - PP * v[2 * s], odd_q = v[3 * s] - PP * v[s];
    const REAL at_p = 1 / (2 * PP * (PP - QQ)), at_q = 1 / (2 * QQ * (QQ - PP));
    v[0] = (even_p - PP * v[2 * s]) * (1 / (PP * QQ)) + v[0];
    v[5 * s] = (v[5 * s] - (PP + QQ) * v[3 * s]) + PP * QQ * v[s];
    v[s] = (even_p + P * odd_p) * at_p;
    v[2 * s] = (even_p - P * odd_p) * at_p;
    v[3 * s] = (even_q + Q * odd_q) * at_q;
    v[4 * s] = (even_q - Q * odd_q) * at_q;
}

// From three taps of a filter.
FUNCTION void evaluate(Vector* v, int s) {
    const Vector even_p = v[0] + PP * v[2 * s], even_q = v[0] + QQ * v[2 * s], odd = v[s];
    v[5 * s] = v[2 * s];
    v[s] = even_p + P * odd;
    v[2 * s] = even_p - P * odd;
    v[3 * s] = even_q + Q * odd;
    v[4 * s] = even_q - Q * odd;
}

// To four results.
FUNCTION void combine(Vector* v, int s) {
    const Vector even_p = v[s] + v[2 * s], odd_p = v[s] - v[2 * s];
    const Vector even_q = v[3 * s] + v[4 * s], odd_q = v[3 * s] - v[4 * s];
    v[0] += even_p + even_q;
    v[s] = P * odd_p + Q * odd_q;
    v[2 * s] = PP * even_p + QQ * even_q;
    v[3 * s] = P * PP * odd_p + Q * QQ * odd_q + v[5 * s];
}

// The transforms spread a value's rounding error, and an infinity, over its whole tile. So a spectrum has two more
// positions, whose products tell how large that error may be and how large each result's own terms are at least. A tile
// for which the first is not small beside the second is summed directly. docs/verification.md derives the test.
#define ENERGY 36
#define LEAST 37

// Energies are sums of squares. They are scaled so that those of small gradients stay in range, and have a floor so
// that a product of two is 0 only where one of them is.
#define IMAGE_SCALE 0x1p40f
#define FILTER_SCALE 0x1p20f
#define ROOT_OF_SCALES 0x1p30f

FUNCTION Vector energy_of(Vector squares, Vector magnitude, REAL scale) {
    return squares * scale + (magnitude > 0 ? (Vector)0x1p-63f : (Vector)0);
}

// `squares` is of the 36 products, which count `weight` times.
FUNCTION Vector noise_of(Vector energy, Vector squares, REAL weight) {
    const Vector lost_to_underflow = energy > 0 ? (Vector)0x1p-66f : (Vector)0;
    return energy * 0x1p-12f + squares * (weight * ROOT_OF_SCALES * ROOT_OF_SCALES) + lost_to_underflow;
}

#define MOST_NOISE 1e38f

// NaN and infinity fail the test.
#define IS_ACCURATE(noise, least_terms) ((noise) <= tolerable_noise(least_terms))

// Where weights are pruned, the spectra say little of the terms. The terms of a few channels then mostly show that a
// tile is accurate after all, so up to this many are looked at before it is summed directly.
#define WITNESSES(channels) LARGER(SMALLER(channels, 16), (channels) / 4)

FUNCTION Vector tolerable_noise(Vector least_terms) {
    const Vector scaled = least_terms * ROOT_OF_SCALES, square = scaled * scaled;
    return square > MOST_NOISE ? (Vector)MOST_NOISE : square;
}
