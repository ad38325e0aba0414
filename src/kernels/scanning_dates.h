/* Converts ISO dates and times to seconds, one field in each lane.
 *
 * Days are counted as in Meeus, "Astronomical Algorithms", chapter 7: January and February are the
 * thirteenth and fourteenth months of the year before, so that a leap day comes last. */
#pragma once

#include "kernels/scanning_affixes.h"

/* The words 2025-01-, 25-01-31 and 14:30:05 of each field. */
typedef struct {
    uint64_t years[TILE_FIELDS], days[TILE_FIELDS], clocks[TILE_FIELDS];
} DateTile;

KERNEL_INLINE void gather_dates(Fields fields, DateTile *tile) {
    enum { DAY_BYTES = 10, CLOCK_BYTES = 19 };
    for (size_t i = 0; i < fields.count; i++) {
        ByteRange span = field_span(&fields, i);
        ptrdiff_t length = span.end - span.start;
        bool timed =
            (length == CLOCK_BYTES || (length == CLOCK_BYTES + 1 && span.end[-1] == 'Z')) &&
            (span.start[DAY_BYTES] == ' ' || span.start[DAY_BYTES] == 'T');
        tile->years[i] = timed || length == DAY_BYTES ? word_at(span.start) : 0;
        tile->days[i] = word_at(span.start + 2);
        tile->clocks[i] = word_at(timed ? span.start + DAY_BYTES + 1 : "00:00:00");
    }
    for (size_t i = fields.count; i % LANES; i++)
        tile->years[i] = tile->days[i] = tile->clocks[i] = 0;
}

/* The digits of text that has the `pattern`, in which 0 stands for any. Otherwise it sets the top
 * bit of some byte of `faults`. */
KERNEL_INLINE Words match_digits(Words text, const char *pattern, Words *faults) {
    Words digits = text ^ word_at(pattern);
    Words others = ~words_find((Words){0} + word_at(pattern), '0');
    *faults |= not_digits(digits) | (digits + (others & EVERY_BYTE(0x7F)));
    return digits;
}

/* The number that two digits spell, from the byte `at`. */
KERNEL_INLINE Lanes pair_at(Words digits, int at) {
    return words_to_lanes((digits * 10 + (digits >> 8)) >> 8 * at & UINT8_MAX);
}

/* For multiples of 1/400, give or take rounding. */
KERNEL_INLINE Lanes whole_part(Lanes lanes) {
    return lanes_round(lanes - 0.499);
}

/* Returns a bit for each lane that it converted. The 29th of February is left to the caller. */
KERNEL_INLINE unsigned convert_date_lanes(const DateTile *tile, size_t i, double *seconds) {
    const double days_before_1970 = 719591;
    Words faults = {0};
    Words years = match_digits(words_load(&tile->years[i]), "0000-00-", &faults);
    Words days = match_digits(words_load(&tile->days[i]), "00-00-00", &faults);
    Words clocks = match_digits(words_load(&tile->clocks[i]), "00:00:00", &faults);
    LaneMask valid = (LaneMask)words_equal(faults & EVERY_BYTE(0x80), (Words){0});

    Lanes month = pair_at(days, 3);
    Lanes day = pair_at(days, 6);
    valid &= (month >= 1) & (month <= 12) & (day >= 1) & ((month != 2) | (day <= 28));
    Lanes early = lanes_keep(month <= 2, lanes_all(1));
    Lanes year = words_to_lanes(words_decimal(years << 32)) - early;
    month += 12 * early;
    day += whole_part(30.6 * (month + 1));
    valid &= day <= whole_part(30.6 * (month + 2));
    day += whole_part(365.25 * year) - whole_part(year * 0.01) + whole_part(year * 0.0025);

    Lanes hour = pair_at(clocks, 0);
    Lanes minute = pair_at(clocks, 3);
    Lanes second = pair_at(clocks, 6);
    valid &= (hour < 24) & (minute < 60) & (second < 60);
    lanes_store(seconds + i,
                (day - days_before_1970) * 86400 + (hour * 3600 + minute * 60 + second));
    return lanes_bits(valid);
}

static uint64_t convert_dates(const Fields *fields, bool quoted, double *seconds) {
    TileBounds bounds;
    _Alignas(Lanes) DateTile tile;
    gather_dates(quoted ? take_quotes(*fields, bounds) : *fields, &tile);
    uint64_t converted = 0;
    for (size_t i = 0; i < fields->count; i += LANES)
        converted |= (uint64_t)convert_date_lanes(&tile, i, seconds) << i;
    return ~converted & every_field(fields);
}
