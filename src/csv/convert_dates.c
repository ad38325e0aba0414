/* The fast paths for dates: the plainest go to a kernel, and the days of others are remembered. */
#include "csv/convert.h"
#include "csv/field_key.h"
#include "csv/shape.h"
#include "kernels/kernels.h"
#include "table/date.h"

static inline Dd join(int64_t day, Dd time) {
    double midnight = (double)(day * SECONDS_PER_DAY);
    /* Whole seconds add exactly. */
    bool whole = time.low == 0 && time.high == (double)(int32_t)time.high;
    return whole ? dd(midnight + time.high) : dd_add(dd(midnight), time);
}

/* Takes a time such as " 9:30" or "T09:30" off the end of `text`, if there is one. */
static Dd take_time(Text *text, bool local) {
    enum { SHORTEST = 11, FIRST_COLON = 8 }; /* 1/1/25 9:30 */
    const char *colon = text->length < SHORTEST
                            ? NULL
                            : memchr(text->bytes + FIRST_COLON, ':', text->length - FIRST_COLON);
    if (!colon)
        return dd(0);
    const char *gap = colon - 2 - is_digit(colon[-2]);
    size_t length = (size_t)(gap - text->bytes);
    Dd time;
    int offset = 0;
    if ((*gap != ' ' && (*gap != 'T' || !is_digit(gap[-1]))) ||
        !date_read_clock(text_after(*text, length + 1), &time, &offset))
        return dd(0);
    text->length = length;
    return date_to_local(time, local ? offset : 0);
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

/* Returns a bit for each field that it leaves. */
static uint64_t convert_numbered(Converter *converter, const Fields *fields, size_t row) {
    double high[TILE_FIELDS + 8];
    double low[TILE_FIELDS + 8];
    uint64_t left = shape_convert(&converter->shape, fields, high, low);
    for (size_t i = 0; i < fields->count; i++) {
        Dd seconds;
        if (left >> i & 1 || !date_of_number((Dd){high[i], low[i]},
                                             converter->reader.convention.numbering, &seconds))
            left |= UINT64_C(1) << i;
        else
            converter_store(converter, row + i, seconds);
    }
    return left;
}

taut_status converter_run_dates(Converter *converter, const Fields *fields, size_t row,
                                size_t *failed) {
    const ValueReader *reader = &converter->reader;
    /* A format, or a date that means missing such as 1900-01-01, applies to the whole cell. */
    bool divisible = !reader->convention.date_format && !reader->missing->has_dates;
    uint64_t left = every_field(fields);
    if (reader->convention.numbering && reader->missing->value_count == 0) {
        left = convert_numbered(converter, fields, row);
    } else if (divisible && converter->iso_dates && !reader->notation.swapped) {
        left = kernels()->scanning->convert_dates(fields, converter->shape.quoted,
                                                  converter->high + row);
        if (converter->low)
            memset(converter->low + row, 0, fields->count * sizeof *converter->low);
    }
    for (; left; left &= left - 1) {
        *failed = (size_t)__builtin_ctzll(left);
        Text field = fields_at(fields, *failed);
        Text text = field;
        if (text.bytes[0] == '"' && text.length > 1 && text.bytes[text.length - 1] == '"') {
            text = (Text){text.bytes + 1, text.length - 2};
            converter->shape.quoted = true;
        }
        converter->iso_dates |=
            text.length <= strlen("2025-01-31T14:30:05Z") && text.bytes[4] == '-';
        Dd time = divisible ? take_time(&text, converter->reader.request->local) : dd(0);
        Dd seconds;
        TRY(read_by_day(converter, field, text, time, &seconds));
        converter_store(converter, row + *failed, seconds);
    }
    return TAUT_OK;
}
