/* Converts the commonest numbers, such as -12.5, with AVX-512 alone. Its masks of bytes make this
 * up to twice as fast as the method of scanning_numbers.h.
 *
 *   classify  `width` bytes from each field's start, to a bit for each byte
 *   judge     those bits, many fields a step: where the field ends, and which bytes are its digits
 *   scale     the digits, packed to the left and summed to an integer, by a power of ten
 *
 * A field's end is found in its text, which is faster than fetching its second bound. */
#pragma once

#include "base/sizes.h"
#include "kernels/bytes.h"
#include "kernels/scanning.h"
#include "kernels/tens.h"

/* The two widths, and the digits of their integers. A sign counts as a leading zero. */
enum { NARROW = 16, NARROW_DIGITS = 15, WIDE = 32, WIDE_DIGITS = EXACT_TENS };

enum { PLAIN_VECTORS = TILE_FIELDS * WIDE / SCAN_BLOCK };

/* Each word of bits describes one vector of text. */
typedef struct {
    __m512i digits[PLAIN_VECTORS]; /* or, in bytes that are none, more than 9 */
    uint64_t ends[PLAIN_VECTORS];  /* but in a field's first byte, a decimal mark */
    uint64_t marks[PLAIN_VECTORS]; /* but in a field's first byte, a minus sign */
    uint64_t not_digits[PLAIN_VECTORS];
    /* The bytes that stay, and those that the next byte moves onto. */
    uint64_t whole[PLAIN_VECTORS], fraction[PLAIN_VECTORS];
    uint64_t places[PLAIN_VECTORS]; /* numbers, each as wide as a field's bits */
    uint8_t negative[TILE_FIELDS / LANES];
} PlainTile;

/* ---- A vector that holds `width` bits for each field ---------------------------------------- */

KERNEL_INLINE uint64_t in_each(size_t width, uint64_t number) {
    return number * (UINT64_MAX / ((UINT64_C(1) << width) - 1));
}

KERNEL_INLINE Words below_lowest(size_t width, Words bits) {
    __m512i less_one = width == NARROW ? _mm512_add_epi16((__m512i)bits, _mm512_set1_epi16(-1))
                                       : _mm512_add_epi32((__m512i)bits, _mm512_set1_epi32(-1));
    return (Words)less_one & ~bits;
}

KERNEL_INLINE Words count_each(size_t width, Words bits) {
    __m512i counts = _mm512_popcnt_epi16((__m512i)bits);
    return (Words)(width == NARROW ? counts : _mm512_madd_epi16(counts, _mm512_set1_epi16(1)));
}

KERNEL_INLINE uint32_t fields_with_any(size_t width, Words bits) {
    return width == NARROW ? _mm512_test_epi16_mask((__m512i)bits, (__m512i)bits)
                           : _mm512_test_epi32_mask((__m512i)bits, (__m512i)bits);
}

/* ---- The steps ------------------------------------------------------------------------------ */

/* The field `last` stands in for any after it. */
KERNEL_INLINE __m512i plain_text(size_t width, Fields fields, size_t first, size_t last) {
    const size_t count = SCAN_BLOCK / width;
    const void *starts[SCAN_BLOCK / NARROW];
    UNROLLED
    for (size_t i = 0; i < count; i++)
        starts[i] = fields.bytes + fields.bounds[size_min(first + i, last) * fields.stride] + 1;
    if (width == WIDE)
        return _mm512_inserti64x4(_mm512_castsi256_si512(_mm256_loadu_si256(starts[0])),
                                  _mm256_loadu_si256(starts[1]), 1);
    return gather_sixteens(starts, 1);
}

KERNEL_INLINE uint64_t find_in_fields(size_t width, __m512i text, char first, char later) {
    return _mm512_cmpeq_epi8_mask(
        text,
        _mm512_mask_mov_epi8(_mm512_set1_epi8(later), in_each(width, 1), _mm512_set1_epi8(first)));
}

KERNEL_INLINE void classify_plain(size_t width, __m512i text, char mark, char end, PlainTile *tile,
                                  size_t v) {
    tile->digits[v] = (__m512i)((Words)text ^ EVERY_BYTE('0'));
    tile->ends[v] = find_in_fields(width, text, mark, end);
    tile->marks[v] = find_in_fields(width, text, '-', mark);
    tile->not_digits[v] = _mm512_cmpgt_epu8_mask(tile->digits[v], _mm512_set1_epi8(9));
}

/* Judges the fields of LANES vectors from `v`, and returns a bit for each that is a number. */
KERNEL_INLINE uint32_t judge_plain(size_t width, bool fractions, PlainTile *tile, size_t v) {
    const uint64_t firsts = in_each(width, 1);
    const uint64_t room =
        in_each(width, (1U << (width == NARROW ? NARROW_DIGITS : WIDE_DIGITS)) - 1);
    Words ends = words_load(&tile->ends[v]);
    Words marks = words_load(&tile->marks[v]);
    Words minus = marks & firsts;
    Words inside = below_lowest(width, ends & ~firsts);
    marks = ((marks & ~firsts) | (ends & firsts)) & inside & -(uint64_t)fractions;
    Words before_mark = below_lowest(width, marks) & inside;
    Words first_mark = (before_mark << 1 | firsts) & marks;
    Words digits = inside & ~words_load(&tile->not_digits[v]);
    Words whole = digits & before_mark;
    Words fraction = (digits & ~before_mark) >> 1;

    words_store(&tile->whole[v], whole);
    words_store(&tile->fraction[v], fraction);
    words_store(&tile->places[v], count_each(width, ~before_mark & room));
    uint32_t negative = fields_with_any(width, minus);
    memcpy(&tile->negative[v * SCAN_BLOCK / width / LANES], &negative, SCAN_BLOCK / width);
    Words strange = inside & ~(digits | first_mark | minus);
    Words too_long = ((whole | fraction) & ~room) | (inside & firsts << (width - 1));
    return fields_with_any(width, digits) & ~fields_with_any(width, strange | too_long);
}

/* The digits of two vectors of text, summed in eights, and interleaved by pairs. */
KERNEL_INLINE __m512i plain_eights(const PlainTile *tile, size_t v) {
    const Words next = (Words){0, 1, 2, 3, 4, 5, 6, 7} * EVERY_BYTE(8) + 0x0807060504030201;
    __m512i fours[2];
    UNROLLED
    for (size_t k = 0; k < 2; k++) {
        __m512i whole = _mm512_maskz_mov_epi8(tile->whole[v + k], tile->digits[v + k]);
        fours[k] = digits_in_fours(_mm512_mask_permutexvar_epi8(
            whole, tile->fraction[v + k], (__m512i)next, tile->digits[v + k]));
    }
    return _mm512_madd_epi16(_mm512_packus_epi32(fours[0], fours[1]),
                             _mm512_set1_epi32(10000 | 1 << 16));
}

KERNEL_INLINE void store_signed(const PlainTile *tile, size_t i, Lanes value, double *high) {
    lanes_store(high + i,
                _mm512_mask_xor_pd(value, tile->negative[i / LANES], value, lanes_all(-0.0)));
}

/* The sixteenth digit is a spare zero. That makes the integer even, so one double holds it. */
KERNEL_INLINE void scale_narrow(const PlainTile *tile, size_t count, double *high) {
    for (size_t i = 0, v = 0; i < count; i += LANES, v += 2) {
        __m512i eights = plain_eights(tile, v);
        LaneMask mixed = (LaneMask)_mm512_mul_epu32(eights, _mm512_set1_epi64(100000000)) +
                         (LaneMask)((Words)eights >> 32);
        LaneMask integers = __builtin_shufflevector(mixed, mixed, 0, 2, 4, 6, 1, 3, 5, 7);
        __m512i places = _mm512_cvtepu16_epi64(_mm_loadu_si128((const void *)&tile->places[v]));
        Lanes power = _mm512_permutex2var_pd(lanes_load(tens + 1), places, lanes_load(tens + 9));
        store_signed(tile, i, __builtin_convertvector(integers, Lanes) / power, high);
    }
}

/* The third eight ends in two spare zeros, without which every divisor is exact. */
KERNEL_INLINE DdLanes wide_integers(const PlainTile *tile, size_t v) {
    LaneMask first = (LaneMask)plain_eights(tile, v);
    LaneMask second = (LaneMask)plain_eights(tile, v + 2);
    LaneMask upper = __builtin_shufflevector(first, second, 0, 4, 1, 5, 8, 12, 9, 13);
    LaneMask lower = __builtin_shufflevector(first, second, 2, 6, 3, 7, 10, 14, 11, 15);
    Lanes top = __builtin_convertvector(upper & UINT32_MAX, Lanes);
    Lanes rest = lanes_multiply_add(__builtin_convertvector(upper >> 32, Lanes), lanes_all(1e6),
                                    lanes_round(__builtin_convertvector(lower, Lanes) * 0.01));
    Lanes shifted = top * 1e14;
    return add_smaller(shifted, lanes_product_error(top, lanes_all(1e14), shifted) + rest);
}

/* Returns a bit for each field that lies clear of a tie. Two short loops overlap better than one.
 */
KERNEL_INLINE uint64_t scale_wide(const PlainTile *tile, size_t count, double *high) {
    DdLanes integers[TILE_FIELDS / LANES];
    for (size_t i = 0, v = 0; i < count; i += LANES, v += 4)
        integers[i / LANES] = wide_integers(tile, v);
    uint64_t rounded = 0;
    for (size_t i = 0, v = 0; i < count; i += LANES, v += 4) {
        uint64_t places[LANES];
        words_store(places, (Words)_mm512_cvtepu32_epi64(
                                _mm256_loadu_si256((const void *)&tile->places[v])));
        DdLanes value =
            divide_by_power(integers[i / LANES], (DdLanes){tens_at(places), {0}}, false);
        store_signed(tile, i, value.high, high);
        rounded |= (uint64_t)clear_of_ties(value) << i;
    }
    return rounded;
}

/* Returns a bit for each field that it converted. `end` is the separator that follows them. */
KERNEL_INLINE uint64_t convert_plain(size_t width, Fields fields, char mark, char end,
                                     double *high) {
    const size_t step = SCAN_BLOCK / width; /* fields in a vector of text */
    PlainTile tile;
    size_t v = 0;
    for (; v < fields.count / step; v++)
        classify_plain(width, plain_text(width, fields, v * step, SIZE_MAX), mark, end, &tile, v);
    for (; v * step < fields.count || v % LANES; v++)
        classify_plain(width, plain_text(width, fields, v * step, fields.count - 1), mark, end,
                       &tile, v);
    uint64_t numbers = 0;
    for (v = 0; v * step < fields.count; v += LANES)
        numbers |= (uint64_t)judge_plain(width, mark, &tile, v) << v * step;
    if (width == WIDE)
        return numbers & scale_wide(&tile, fields.count, high);
    scale_narrow(&tile, fields.count, high);
    return numbers;
}
