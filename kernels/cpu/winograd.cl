// Winograd's transforms on CPUs. A work-group is one work-item, and takes LANES channels of one band of tiles.
#include "cpu/lanes.h"
#include "cpu/range.h"
#pragma OPENCL FP_CONTRACT ON

#include "common/winograd.h"

// The spectra are more streams than a processor follows by itself, so each access prefetches the next one's line.
#define NEXT_LINE (CACHE_LINE / sizeof(REAL))

// A band's rows in local memory, and its tiles' spectra.
typedef struct {
    LOCAL REAL* pixels;
    long top, left;  // Where the first tile starts among those rows, which may be outside them.
    uint rows, columns, tiles_down, tiles_across;
    uint tiled_rows, tiled_columns;  // What the tiles cover of the written image, from the first of them on.
    long position;                   // The stride between a spectrum's values. Those of the next tile are one vector further.
} Band;

FUNCTION Vector size_of(Vector values) { return VECTOR_OF(as_float)(VECTOR_OF(as_uint)(values) & 0x7fffffff); }
FUNCTION Vector lesser(Vector a, Vector b) { return a < b ? a : b; }

FUNCTION void store_position(GLOBAL REAL* spectrum, long position, long stride, Vector value) {
    PREFETCH(spectrum + position * stride + NEXT_LINE);
    STORE(GLOBAL, REAL, spectrum + position * stride, value);
}

FUNCTION Vector load_position(GLOBAL const REAL* spectrum, long position, long stride) {
    PREFETCH(spectrum + position * stride + NEXT_LINE);
    return LOAD(GLOBAL, REAL, spectrum + position * stride);
}

// Of the 3 x 3 windows that a tile's first `rows` and `columns` results meet, the least sum of sizes.
FUNCTION Vector least_window(Vector triples[6][4], uint rows, uint columns) {
    Vector least = INFINITY;
    NO_UNROLL for (uint i = 0; i < SMALLER(rows, 4); i++) {
        UNROLL for (uint j = 0; j < 4; j++) {
            if (j < columns) least = lesser(triples[i][j] + triples[i + 1][j] + triples[i + 2][j], least);
        }
    }
    return least;
}

// `side`, a constant, is that of the square of pixels that a spectrum is made from.
FUNCTION void spread_tiles(int side, Band band, GLOBAL REAL* to, bool turns) {
    NO_UNROLL for (long y = band.top; y < band.top + 4 * band.tiles_down; y += 4) {
        NO_UNROLL for (long x = band.left; x < band.left + 4 * band.tiles_across; x += 4, to += LANES) {
            Vector tile[36], triples[6][4], squares = 0, magnitude = 0, least = INFINITY;
            const bool is_inside = y >= 0 && y + side <= band.rows && x >= 0 && x + side <= band.columns;
            NO_UNROLL for (int i = 0; i < side; i++) {
                Vector row[6], sizes[6];
                const long first = (y + i) * band.columns + x;
                if (side == 3) {
                    UNROLL for (int j = 0; j < 3; j++) row[j] = pixel_at(band.pixels, turns ? 8 - first - j : first + j);
                } else if (is_inside) {
                    UNROLL for (int j = 0; j < side; j++) row[j] = pixel_at(band.pixels, first + j);
                } else {
                    UNROLL for (int j = 0; j < side; j++) {
                        row[j] = 0;
                        if ((ulong)(y + i) < band.rows && (ulong)(x + j) < band.columns) row[j] = pixel_at(band.pixels, first + j);
                    }
                }
                Vector of_row = 0;
                UNROLL for (int j = 0; j < side; j++) sizes[j] = size_of(row[j]), of_row = row[j] * row[j] + of_row;
                squares += of_row;
                UNROLL for (int j = 0; j < side - 2; j++) triples[i][j] = sizes[j] + sizes[j + 1] + sizes[j + 2];
                UNROLL for (int j = 0; j < side - 2; j += 3) magnitude += triples[i][j];
                if (side == 3) least = lesser(lesser(sizes[0], sizes[1]), lesser(sizes[2], least));
                side == 6 ? interpolate(row, 1) : evaluate(row, 1);
                UNROLL for (int j = 0; j < 6; j++) tile[6 * i + j] = row[j];
            }
            NO_UNROLL for (int j = 0; j < 6; j++) {
                Vector column[6];
                UNROLL for (int i = 0; i < side; i++) column[i] = tile[6 * i + j];
                side == 6 ? interpolate(column, 1) : evaluate(column, 1);
                UNROLL for (int i = 0; i < 6; i++) store_position(to, 6 * j + i, band.position, column[i]);
            }
            if (side == 6) least = least_window(triples, band.tiled_rows - (y - band.top), band.tiled_columns - (x - band.left));
            store_position(to, ENERGY, band.position, energy_of(squares, magnitude, side == 6 ? IMAGE_SCALE : FILTER_SCALE));
            store_position(to, LEAST, band.position, least);
        }
    }
}

OUT_OF_LINE void spread(uint side, const Band* band, GLOBAL REAL* to, bool turns) {
    side == 6 ? spread_tiles(6, *band, to, false) : spread_tiles(3, *band, to, turns);
}

// A list of doubts has two vectors for each tile: its noise, and in the other's first lane the number of its first pixel.
#define NOISE_OF(doubt) (2 * (doubt))
#define START_OF(doubt) doubts[(2 * (doubt) + 1) * LANES]

// Lists the tiles that may not be accurate in every lane, and returns how many there are.
OUT_OF_LINE uint collect(const Band* given, GLOBAL const REAL* from, REAL weight, LOCAL REAL* doubts) {
    const Band band = *given;
    uint count = 0;
    NO_UNROLL for (uint y = 0; y < 4 * band.tiles_down; y += 4) {
        NO_UNROLL for (uint x = 0; x < 4 * band.tiles_across; x += 4, from += LANES) {
            Vector tile[24], squares = 0, least = INFINITY;
            NO_UNROLL for (int j = 0; j < 6; j++) {
                Vector column[6], of_column = 0;
                UNROLL for (int i = 0; i < 6; i++) {
                    column[i] = load_position(from, 6 * j + i, band.position);
                    of_column = column[i] * column[i] + of_column;
                }
                squares += of_column;
                combine(column, 1);
                UNROLL for (int i = 0; i < 4; i++) tile[6 * i + j] = column[i];
            }
            NO_UNROLL for (uint i = 0; i < SMALLER(4, band.rows - y); i++) {
                Vector row[6];
                UNROLL for (int j = 0; j < 6; j++) row[j] = tile[6 * i + j];
                combine(row, 1);
                UNROLL for (uint j = 0; j < 4; j++) {
                    if (x + j >= band.columns) continue;
                    set_pixel(band.pixels, (y + i) * band.columns + x + j, row[j]);
                    least = lesser(size_of(row[j]), least);
                }
            }
            const Vector energy = load_position(from, ENERGY, band.position), least_terms = load_position(from, LEAST, band.position);
            const Vector noise = noise_of(energy, squares, weight);
            const VECTOR_OF(int) is_accurate = IS_ACCURATE(noise, LARGER(least, least_terms));
            if (!any_lane(!is_accurate)) continue;
            set_pixel(doubts, NOISE_OF(count), is_accurate ? (Vector)0 : noise);
            START_OF(count++) = y * band.columns + x;
        }
    }
    return count;
}

// One channel of the image that the filter slides over. A band's first tile starts at its pixel (top, left).
typedef struct {
    GLOBAL const STORED(INPUT)* data;
    Planes planes;
    long top, left;
    bool turns;  // For a data gradient, whose taps are turned about, and are no terms where they lead outside.
} Slid;

FUNCTION bool has_pixel(const Slid* slid, long row, long column) {
    return (ulong)row < slid->planes.height && (ulong)column < slid->planes.width;
}

// The 6 x 6 pixels from (top, left) on, with zeros outside. Returns whether all are inside.
FUNCTION bool read_square(REAL square[36], const Slid* slid, long top, long left) {
    const bool is_inside = has_pixel(slid, top, left) && has_pixel(slid, top + 5, left + 5);
    NO_UNROLL for (int i = 0; i < 6; i++) {
        const long row = (top + i) * slid->planes.row + left * slid->planes.column;
        if (is_inside) {
            UNROLL for (int j = 0; j < 6; j++) square[6 * i + j] = WIDEN(INPUT, slid->data[row + j * slid->planes.column]);
        } else {
            UNROLL for (int j = 0; j < 6; j++) {
                square[6 * i + j] = has_pixel(slid, top + i, left + j) ? WIDEN(INPUT, slid->data[row + j * slid->planes.column]) : 0;
            }
        }
    }
    return is_inside;
}

// Adds one channel's terms, or with `of_sizes` their sizes, to the tile at pixel `start` of `band`. With `is_first` it starts the
// sums. Returns the least of them.
OUT_OF_LINE Vector sum_tile(const Band* band, uint start, const Slid* slid, LOCAL const REAL* taps, bool of_sizes, bool is_first) {
    const uint y = start / band->columns, x = start % band->columns;
    const long top = slid->top + y, left = slid->left + x;
    REAL square[36];
    const bool has_absent_terms = !read_square(square, slid, top, left) && slid->turns;
    if (of_sizes) {
        for (int i = 0; i < 36; i++) square[i] = as_float(as_uint(square[i]) & 0x7fffffff);
    }
    Vector sums[16];
    UNROLL for (int p = 0; p < 16; p++) sums[p] = 0;
    NO_UNROLL for (int tap = 0; tap < 9; tap++) {
        const int r = tap / 3, s = tap % 3;
        const Vector given = pixel_at(taps, slid->turns ? 8 - tap : tap), weight = of_sizes ? size_of(given) : given;
        const REAL* pixels = square + 6 * r + s;
        if (has_absent_terms && any_lane(!(size_of(weight) < INFINITY))) {
            UNROLL for (int p = 0; p < 16; p++) {
                if (has_pixel(slid, top + r + p / 4, left + s + p % 4)) sums[p] = weight * pixels[p / 4 * 6 + p % 4] + sums[p];
            }
        } else {
            UNROLL for (int p = 0; p < 16; p++) sums[p] = weight * pixels[p / 4 * 6 + p % 4] + sums[p];
        }
    }
    Vector least = INFINITY;
    UNROLL for (uint p = 0; p < 16; p++) {
        if (y + p / 4 >= band->rows || x + p % 4 >= band->columns) continue;
        const size_t pixel = start + p / 4 * band->columns + p % 4;
        const Vector total = is_first ? sums[p] : pixel_at(band->pixels, pixel) + sums[p];
        set_pixel(band->pixels, pixel, total);
        least = lesser(total, least);
    }
    return least;
}

// An item has `bands` bands of `band_tiles` rows of tiles. A launch takes those from `first_band` on, `bands_at_once`
// to a work-group, and the first of its tiles has the first spectrum.
#define TILING_PARAMETERS                                                                                          \
    uint channels, uint tiles_down, uint tiles_across, uint bands, uint band_tiles, long first_band,               \
        uint band_count, uint bands_at_once, long position_stride, long strip

FUNCTION long first_tile_row(long band, uint bands, uint band_tiles, uint tiles_down) {
    return band / bands * tiles_down + band % bands * band_tiles;
}

#define FOR_EACH_BAND(number)                                                                              \
    const uint blocks = vectors_for(channels);                                                             \
    const Range all_channels = {0, channels}, all_bands = {0, band_count}, all_tiles = {0, tiles_down};    \
    const Range mine = stretch_of(all_channels, group_id() % blocks * LANES, LANES);                       \
    const Range my_bands = stretch_of(all_bands, group_id() / blocks * bands_at_once, bands_at_once);      \
    NO_UNROLL for (long number = first_band + my_bands.first; number < first_band + my_bands.first + my_bands.count; number++)

#define SPECTRA_OF(number)                                                                                         \
    (spectra + spectra_offset + mine.first / LANES * strip +                                                       \
     (first_tile_row(number, bands, band_tiles, tiles_down) - first_tile_row(first_band, bands, band_tiles, tiles_down)) * \
         tiles_across * LANES)

// A tile's square of pixels starts `top` rows and `left` columns from the tile. With `turns`, filters are turned about.
// The tiles are those of an image of `height` x `width`.
KERNEL(1) winograd_spread(TILING_PARAMETERS, long top, long left, uint turns, uint side, uint height, uint width,
                          GLOBAL const STORED(INPUT)* image,
                          PLANES_PARAMETERS(image), GLOBAL REAL* spectra, long spectra_offset, LOCAL REAL* pixels) {
    FOR_EACH_BAND(number) {
        const Range tiles = stretch_of(all_tiles, number % bands * band_tiles, band_tiles);
        const long start = 4L * tiles.first + top, first = clamp(start, 0L, (long)image_height);
        const uint rows = (uint)(clamp(start + 4 * (tiles.count - 1) + side, 0L, (long)image_height) - first);
        const Rows shape = {image_channel, image_row, image_column, mine.count, rows, image_width};
        gather_input(pixels, image + image_offset + number / bands * image_item + mine.first * image_channel + first * image_row, &shape);
        const Band band = {pixels, start - first, left, rows, image_width, tiles.count, tiles_across,
                           height - 4 * tiles.first, width, position_stride};
        spread(side, &band, SPECTRA_OF(number), turns);
    }
}

// The items of `w` are the channels of `slid`.
KERNEL(1) winograd_collect(TILING_PARAMETERS, long top, long left, uint turns, uint slid_channels, REAL weight, REAL alpha,
                           REAL beta, GLOBAL STORED(OUTPUT)* image, PLANES_PARAMETERS(image),
                           GLOBAL const STORED(INPUT)* slid, PLANES_PARAMETERS(slid), GLOBAL const STORED(INPUT)* w,
                           PLANES_PARAMETERS(w), GLOBAL const REAL* spectra, long spectra_offset, LOCAL REAL* pixels,
                           LOCAL REAL* spare, LOCAL REAL* doubts, LOCAL REAL* taps ENDING_PARAMETERS) {
    const Ending ending = ENDING;
    FOR_EACH_BAND(number) {
        const Range tiles = stretch_of(all_tiles, number % bands * band_tiles, band_tiles);
        const uint first = 4 * tiles.first, rows = SMALLER(4 * tiles.count, image_height - first);
        const Band band = {pixels, 0, 0, rows, image_width, tiles.count, tiles_across, rows, image_width, position_stride};
        const Band sizes = {spare, 0, 0, rows, image_width};
        uint count = collect(&band, SPECTRA_OF(number), weight, doubts);

        // First the sizes of some terms, which may clear a tile of doubt. Then all the terms of those that are left.
        const Rows filter = {w_channel, w_row, w_column, mine.count, 3, 3};
        NO_UNROLL for (int of_sizes = 1; of_sizes >= 0; of_sizes--) {
            Slid channel = {slid + slid_offset + number / bands * slid_item, PLANES(slid), first + top, left, turns};
            const uint end = of_sizes ? WITNESSES(slid_channels) : slid_channels;
            NO_UNROLL for (uint c = 0; count > 0 && c < end; c++, channel.data += slid_channel) {
                gather_input(taps, w + w_offset + c * w_item + mine.first * w_channel, &filter);
                NO_UNROLL for (uint i = count; i-- > 0;) {
                    const Vector least = sum_tile(of_sizes ? &sizes : &band, (uint)START_OF(i), &channel, taps, of_sizes, c == 0);
                    if (!of_sizes || any_lane(!IS_ACCURATE(pixel_at(doubts, NOISE_OF(i)), least))) continue;
                    count--;
                    set_pixel(doubts, NOISE_OF(i), pixel_at(doubts, NOISE_OF(count)));
                    START_OF(i) = START_OF(count);
                }
            }
        }

        const Rows shape = {image_channel, image_row, image_column, mine.count, rows, image_width};
        store_rows(image + image_offset + number / bands * image_item + mine.first * image_channel + first * image_row, pixels, spare,
                   &shape, &ending, mine.first, 1);
    }
}
