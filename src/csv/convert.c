#include "csv/convert.h"

#include "kernels/kernels.h"
#include "table/date.h"

/* Past this, as with identifiers that are only to be predicted, a cache stops growing. */
enum { MOST_CACHED = 1 << 18 };

/* A column mostly has one way to say missing, which the kernel can look out for. */
static void expect_missing_word(NumberShape *shape, Text word) {
    if (word.length == 0 || word.length > sizeof shape->missing_word || word.bytes[0] == '-' ||
        is_digit(word.bytes[word.length - 1]) || memchr(word.bytes, '"', word.length))
        return;
    shape->missing_word = 0;
    shape->missing_length = word.length;
    memcpy((char *)(&shape->missing_word + 1) - word.length, word.bytes, word.length);
}

Column converter_start(Converter *converter, size_t rows, bool precise, Arena *arena) {
    ValueReader *reader = &converter->reader;
    reader->notation = reader->csv->notations[reader->want->column];
    converter->shape = (NumberShape){.words = 1, .mark = reader->notation.mark};
    expect_missing_word(&converter->shape, text_of("NA"));
    converter->cache = (LevelCache){.arena = arena};

    /* The kernel's overrun also keeps columns from all falling in the same sets of the cache. */
    size_t room = rows + 8;
    if (reader->want->form == FORM_NUMBERS) {
        converter->high = NEW_RAW(arena, double, room);
        converter->low = precise ? NEW_RAW(arena, double, room) : NULL;
    } else if (reader->want->form == FORM_CODES) {
        converter->codes = NEW_RAW(arena, int32_t, rows);
    } else {
        converter->texts = NEW_RAW(arena, Text, rows);
    }
    return (Column){{converter->high, converter->low}, converter->codes, converter->texts};
}

static void store_number(const Converter *converter, size_t row, Dd value) {
    converter->high[row] = value.high;
    if (converter->low)
        converter->low[row] = value.low;
}

/* ---- Numbers -------------------------------------------------------------------------------- */

/* The narrowest shape that takes a field which the loosest has converted. */
static void widen_for(NumberShape *shape, Text field) {
    size_t sign = field.bytes[0] == '-';
    size_t words = (field.length - sign + 7) / 8;
    bool loose = words > MOST_NUMBER_WORDS;
    for (size_t i = sign; i < field.length; i++)
        loose |= !is_digit(field.bytes[i]) && field.bytes[i] != shape->mark;
    shape->loose |= loose;
    if (words > shape->words && !loose)
        shape->words = words;
}

/* Tries the fields in `left` again under the loosest shape, and returns those that still fail. That
 * is several times slower, so if many need it the column's shape widens. */
static uint64_t retry_loosely(Converter *converter, const Fields *fields, size_t row,
                              uint64_t left) {
    uint32_t bounds[2 * TILE_FIELDS];
    Fields again = {fields->bytes, bounds, 2, 0};
    for (uint64_t bits = left; bits; bits &= bits - 1)
        memcpy(&bounds[2 * again.count++],
               &fields->bounds[(size_t)__builtin_ctzll(bits) * fields->stride], 2 * sizeof *bounds);

    NumberShape loosest = converter->shape;
    loosest.loose = true;
    double high[TILE_FIELDS];
    double low[TILE_FIELDS];
    uint64_t failed = kernels()->scanning->convert(&again, &loosest, high, low);
    bool many = 8 * (again.count - (size_t)__builtin_popcountll(failed)) > fields->count;

    size_t k = 0;
    for (uint64_t bits = left; bits; bits &= bits - 1, k++) {
        if (failed >> k & 1)
            continue;
        store_number(converter, row + (size_t)__builtin_ctzll(bits), (Dd){high[k], low[k]});
        left &= ~(bits & -bits);
        if (many)
            widen_for(&converter->shape, fields_at(&again, k));
    }
    return left;
}

static void drop_missing_values(const Converter *converter, size_t row, size_t count) {
    const MissingTokens *tokens = &converter->reader.csv->missing;
    for (size_t i = row; i < row + count && tokens->value_count; i++)
        if (missing_tokens_have_value(tokens, converter->high[i]))
            store_number(converter, i, dd(NAN));
}

static taut_status convert_numbers(Converter *converter, const Fields *fields, size_t row,
                                   size_t *failed) {
    NumberShape *shape = &converter->shape;
    uint64_t left = kernels()->scanning->convert(fields, shape, converter->high + row,
                                                 converter->low ? converter->low + row : NULL);
    if (left && !shape->loose)
        left = retry_loosely(converter, fields, row, left);
    for (; left; left &= left - 1) {
        *failed = (size_t)__builtin_ctzll(left);
        Text field = fields_at(fields, *failed);
        Dd value;
        TRY(value_read_number(&converter->reader, field, &value));
        store_number(converter, row + *failed, value);
        shape->mark = converter->reader.notation.mark;
        if (isnan(value.high))
            expect_missing_word(shape, field_content(field));
    }
    drop_missing_values(converter, row, fields->count);
    return TAUT_OK;
}

/* ---- Levels --------------------------------------------------------------------------------- */

static inline uint64_t word_at(const char *bytes) {
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* level_key, for text that may be read past its end. */
static inline LevelKey field_key(Text field) {
    static const char masks[] = "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\0\0\0"
                                "\0\0\0\0\0\0\0\0\0\0\0\0";
    if (field.length > LEVEL_KEY_BYTES)
        return level_key(field);
    const char *mask = masks + LEVEL_KEY_BYTES - field.length;
    return (LevelKey){word_at(field.bytes) & word_at(mask),
                      (word_at(field.bytes + 8) & word_at(mask + 8)) | (uint64_t)field.length
                                                                           << 56};
}

static taut_status remember(Converter *converter, Text field, int32_t code) {
    if (converter->cache.count >= MOST_CACHED)
        return TAUT_OK;
    return level_cache_add(&converter->cache, field_key(field), code, converter->reader.error);
}

static taut_status learn_code(Converter *converter, Text field, int32_t *code) {
    ValueReader *reader = &converter->reader;
    Text label;
    TRY(value_read_label(reader, field, &label));
    *code = LEVEL_MISSING;
    if (label.length > 0)
        TRY(levels_intern(reader->want->levels, label, code, reader->error));
    return remember(converter, field, *code);
}

static taut_status convert_codes(Converter *converter, const Fields *fields, size_t row,
                                 size_t *failed) {
    int32_t *codes = converter->codes + row;
    const Fields tile = *fields;
    LevelCache cache = converter->cache;
    for (size_t i = 0; i < tile.count; i++) {
        Text field = fields_at(&tile, i);
        if (__builtin_expect(level_cache_find(&cache, field_key(field), &codes[i]), true))
            continue;
        *failed = i;
        TRY(learn_code(converter, field, &codes[i]));
        cache = converter->cache;
    }
    return TAUT_OK;
}

static taut_status convert_texts(Converter *converter, const Fields *fields, size_t row,
                                 size_t *failed) {
    ValueReader *reader = &converter->reader;
    for (size_t i = 0; i < fields->count; i++) {
        Text field = fields_at(fields, i);
        Text *text = &converter->texts[row + i];
        *failed = i;
        TRY(reader->want->form == FORM_LABELS
                ? value_read_label(reader, field, text)
                : cell_text(cell_of(field), reader->scratch, text, reader->error));
    }
    return TAUT_OK;
}

/* ---- Dates ---------------------------------------------------------------------------------- */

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

/* Reads exactly 2025-06-02, 2025-06-02 14:30:00, or that with a T or a Z. */
static inline bool read_plain_iso(Text text, double *seconds) {
    enum { DATE_BYTES = 10, TIME_BYTES = 19 };
    int date[3];
    int clock[3] = {0};
    int64_t days = 0;
    if (text.length != DATE_BYTES) {
        bool whole = text.length == TIME_BYTES ||
                     (text.length == TIME_BYTES + 1 && text.bytes[TIME_BYTES] == 'Z');
        if (!whole || (text.bytes[DATE_BYTES] != ' ' && text.bytes[DATE_BYTES] != 'T') ||
            !read_three_pairs(text.bytes + DATE_BYTES + 1, ':', clock) || clock[0] > 23 ||
            clock[1] > 59 || clock[2] > 59)
            return false;
    }
    int century = (text.bytes[0] - '0') * 10 + (text.bytes[1] - '0');
    if (!is_digit(text.bytes[0]) || !is_digit(text.bytes[1]) ||
        !read_three_pairs(text.bytes + 2, '-', date) ||
        !date_count_days(century * 100 + date[0], date[1], date[2], &days))
        return false;
    *seconds = (double)(days * SECONDS_PER_DAY + ((clock[0] * 60 + clock[1]) * 60 + clock[2]));
    return true;
}

/* A table has few distinct days, however they are written, so each is worked out once. */
static taut_status read_other_date(Converter *converter, Text field, Dd *seconds) {
    int32_t day = 0;
    if (level_cache_find(&converter->cache, field_key(field), &day)) {
        *seconds = dd(day == INT32_MIN ? NAN : (double)day * SECONDS_PER_DAY);
        return TAUT_OK;
    }
    TRY(value_read_date(&converter->reader, field, seconds));
    day = isnan(seconds->high) ? INT32_MIN : (int32_t)(seconds->high / SECONDS_PER_DAY);
    bool whole =
        day == INT32_MIN || ((double)day * SECONDS_PER_DAY == seconds->high && seconds->low == 0);
    return whole ? remember(converter, field, day) : TAUT_OK;
}

static taut_status convert_dates(Converter *converter, const Fields *fields, size_t row,
                                 size_t *failed) {
    const CsvSource *csv = converter->reader.csv;
    /* A format, or a date that means missing such as 1900-01-01, overrules the plain reading. */
    bool plain = !csv->date_format && csv->missing.word_count == csv->missing.value_count;
    for (size_t i = 0; i < fields->count; i++) {
        Text field = fields_at(fields, i);
        Text text = field;
        if (text.bytes[0] == '"' && text.length > 1 && text.bytes[text.length - 1] == '"')
            text = (Text){text.bytes + 1, text.length - 2};
        Dd seconds = {0};
        if (!plain || !read_plain_iso(text, &seconds.high)) {
            *failed = i;
            TRY(read_other_date(converter, field, &seconds));
        }
        store_number(converter, row + i, seconds);
    }
    return TAUT_OK;
}

taut_status converter_run(Converter *converter, const Fields *fields, size_t row, size_t *failed) {
    const Want *want = converter->reader.want;
    if (want->form == FORM_CODES)
        return convert_codes(converter, fields, row, failed);
    if (want->form != FORM_NUMBERS)
        return convert_texts(converter, fields, row, failed);
    return want->type == COLUMN_DATE ? convert_dates(converter, fields, row, failed)
                                     : convert_numbers(converter, fields, row, failed);
}
