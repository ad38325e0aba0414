/* The fast paths for dates: ISO days are worked out directly, and others are remembered. */
#include "csv/convert.h"
#include "csv/field_key.h"
#include "table/date.h"

/* Reads eight bytes of the form 12:34:56, where `mark` stands for the colons. */
static inline bool read_three_pairs(const char *bytes, char mark, int pairs[3]) {
    const uint64_t marks = UINT64_C(0x0000FF0000FF0000);
    const uint64_t ones = UINT64_C(0x0101010101010101);
    uint64_t digits = word_at(bytes) ^ ((ones * '0' & ~marks) | (ones * (uint8_t)mark & marks));
    uint64_t sums = digits * 10 + (digits >> 8);
    pairs[0] = (uint8_t)sums;
    pairs[1] = (uint8_t)(sums >> 24);
    pairs[2] = (uint8_t)(sums >> 48);
    return (((digits | (digits + ones * (0x80 - 10))) & ones * 0x80) | (digits & marks)) == 0;
}

enum { ISO_DAY_BYTES = 10, PLAIN_CLOCK_BYTES = 8 };

static inline bool read_iso_day(const char *bytes, int64_t *day) {
    int pairs[3];
    int century = (bytes[0] - '0') * 10 + (bytes[1] - '0');
    return is_digit(bytes[0]) && is_digit(bytes[1]) && read_three_pairs(bytes + 2, '-', pairs) &&
           date_count_days(century * 100 + pairs[0], pairs[1], pairs[2], day);
}

static bool read_any_clock(Text text, bool local, Dd *seconds) {
    int offset = 0;
    if (!date_read_clock(text, seconds, &offset))
        return false;
    *seconds = date_to_local(*seconds, local ? offset : 0);
    return true;
}

/* Reads what follows a day: nothing, or a space or a T and then a time. */
static inline bool read_time(Text rest, bool local, Dd *seconds) {
    *seconds = dd(0);
    if (rest.length == 0)
        return true;
    if (rest.bytes[0] != ' ' && rest.bytes[0] != 'T')
        return false;
    int pairs[3];
    if (rest.length != 1 + PLAIN_CLOCK_BYTES || !read_three_pairs(rest.bytes + 1, ':', pairs) ||
        pairs[0] > 23 || pairs[1] > 59 || pairs[2] > 59)
        return read_any_clock(text_after(rest, 1), local, seconds);
    *seconds = dd((pairs[0] * 60 + pairs[1]) * 60 + pairs[2]);
    return true;
}

static inline Dd join(int64_t day, Dd time) {
    double midnight = (double)(day * SECONDS_PER_DAY);
    /* Whole seconds add exactly. */
    bool whole = time.low == 0 && time.high == (double)(int32_t)time.high;
    return whole ? dd(midnight + time.high) : dd_add(dd(midnight), time);
}

static inline bool read_iso(Text text, bool local, Dd *seconds) {
    int64_t day = 0;
    Dd time;
    if (text.length < ISO_DAY_BYTES || !read_iso_day(text.bytes, &day) ||
        !read_time(text_after(text, ISO_DAY_BYTES), local, &time))
        return false;
    *seconds = join(day, time);
    return true;
}

/* Takes a time such as " 9:30" off the end of `text`, if there is one. */
static Dd take_time(Text *text, bool local) {
    const char *colon = memchr(text->bytes, ':', text->length);
    size_t length = colon ? (size_t)(colon - text->bytes) : 0;
    while (length > 0 && text->bytes[length] != ' ')
        length--;
    Dd time;
    if (length == 0 || !read_time(text_after(*text, length), local, &time))
        return dd(0);
    text->length = length;
    return time;
}

/* A table has few distinct days, however they are written, so each is worked out once. */
static taut_status read_by_day(Converter *converter, Text field, Text day_text, Dd time,
                               Dd *seconds) {
    int32_t day = 0;
    if (level_cache_find(&converter->cache, field_key(day_text), &day)) {
        *seconds = join(day, time);
        return TAUT_OK;
    }
    TRY(value_read_date(&converter->reader, field, seconds));
    if (isnan(seconds->high))
        return TAUT_OK;
    day = (int32_t)rint((seconds->high - time.high) / SECONDS_PER_DAY);
    Dd joined = join(day, time);
    return joined.high == seconds->high && joined.low == seconds->low
               ? converter_remember(converter, day_text, day)
               : TAUT_OK;
}

taut_status converter_run_dates(Converter *converter, const Fields *fields, size_t row,
                                size_t *failed) {
    const CsvSource *csv = converter->reader.csv;
    /* A format, or a date that means missing such as 1900-01-01, applies to the whole cell. */
    bool divisible = !csv->date_format && !csv->missing.has_dates;
    bool local = converter->reader.want->local;
    for (size_t i = 0; i < fields->count; i++) {
        Text field = fields_at(fields, i);
        Text text = field;
        if (text.bytes[0] == '"' && text.length > 1 && text.bytes[text.length - 1] == '"')
            text = (Text){text.bytes + 1, text.length - 2};
        Dd seconds;
        if (!divisible || !read_iso(text, local, &seconds)) {
            Dd time = divisible ? take_time(&text, local) : dd(0);
            *failed = i;
            TRY(read_by_day(converter, field, text, time, &seconds));
        }
        converter_store(converter, row + i, seconds);
    }
    return TAUT_OK;
}
