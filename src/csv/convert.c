#include "csv/convert.h"

#include "csv/field_key.h"
#include "csv/shape.h"
#include "kernels/kernels.h"

/* Past this, as with identifiers that are only to be predicted, a cache stops growing. */
enum { MOST_CACHED = 1 << 18, MOST_CACHED_LABELS = 1 << 13, LONGEST_CACHED_LABEL = 128 };

Column converter_start(Converter *converter, size_t rows, bool precise, Arena *arena) {
    ValueReader *reader = &converter->reader;
    converter->shape = BARE_NUMBERS;
    expect_notation(&converter->shape, &reader->notation);
    converter->cache = (LevelCache){.arena = arena};
    converter->many = (LevelReader){.arena = arena};

    /* The kernel's overrun also keeps columns from all falling in the same sets of the cache. */
    size_t room = rows + 8;
    if (reader->request->form == FORM_NUMBERS) {
        converter->high = NEW_RAW(arena, double, room);
        converter->low = precise ? NEW_RAW(arena, double, room) : NULL;
    } else if (reader->request->form == FORM_CODES) {
        converter->codes = NEW_RAW(arena, int32_t, room);
    } else {
        converter->texts = NEW_RAW(arena, Text, rows);
    }
    return (Column){{converter->high, converter->low}, converter->codes, converter->texts};
}

/* ---- Numbers -------------------------------------------------------------------------------- */

static void drop_missing_values(const Converter *converter, size_t row, size_t count) {
    const MissingTokens *tokens = converter->reader.missing;
    for (size_t i = row; i < row + count && tokens->value_count; i++)
        if (missing_tokens_have_value(tokens, converter->high[i]))
            converter_store(converter, i, dd(NAN));
}

static taut_status convert_numbers(Converter *converter, const Fields *fields, size_t row,
                                   size_t *failed) {
    NumberShape *shape = &converter->shape;
    uint64_t left = shape_convert(shape, fields, converter->high + row,
                                  converter->low ? converter->low + row : NULL);
    for (uint64_t bits = left; bits; bits &= bits - 1) {
        *failed = (size_t)__builtin_ctzll(bits);
        Text field = fields_at(fields, *failed);
        Dd value;
        TRY(value_read_number(&converter->reader, field, &value));
        converter_store(converter, row + *failed, value);
        if (isnan(value.high))
            expect_missing_word(shape, field_content(field));
    }
    if (left)
        expect_notation(shape, &converter->reader.notation); /* which may have been completed */
    drop_missing_values(converter, row, fields->count);
    return TAUT_OK;
}

/* ---- Levels --------------------------------------------------------------------------------- */

taut_status converter_remember(Converter *converter, Text field, int32_t code) {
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
        TRY(levels_intern(reader->request->levels, label, code, reader->error));
    return converter_remember(converter, field, *code);
}

/* Returns false unless every field is a plain whole number, or missing. */
static bool read_whole_numbers(Converter *converter, const Fields *fields, double *numbers) {
    const ValueReader *reader = &converter->reader;
    if (reader->request->type != COLUMN_NUMBER || reader->missing->value_count > 0 ||
        shape_convert(&converter->shape, fields, numbers, NULL))
        return false;
    bool others = false;
    for (size_t i = 0; i < fields->count; i++)
        others |=
            (fabs(numbers[i]) >= 1e15) | (fabs(numbers[i] + 0x1.8p52 - 0x1.8p52 - numbers[i]) > 0);
    return !others;
}

typedef struct {
    ValueReader *reader;
    const Fields *fields;
    size_t *failed;
} Tile;

static taut_status read_tile_label(void *context, size_t index, Text *label, taut_error *error) {
    (void)error; /* the reader's own */
    const Tile *tile = context;
    *tile->failed = index;
    return value_read_label(tile->reader, fields_at(tile->fields, index), label);
}

/* Quotes around a field change nothing, unless it has more of them or is R's NA. */
static Text without_idle_quotes(Text field) {
    if (field.length < 2 || field.bytes[0] != '"' || field.bytes[field.length - 1] != '"')
        return field;
    Text inside = {field.bytes + 1, field.length - 2};
    return memchr(inside.bytes, '"', inside.length) || text_equal(inside, text_of("NA")) ? field
                                                                                         : inside;
}

static taut_status convert_many_codes(Converter *converter, const Fields *fields, size_t row,
                                      size_t *failed) {
    ValueReader *reader = &converter->reader;
    int32_t *codes = converter->codes + row;
    double numbers[TILE_FIELDS + 8];
    *failed = 0;
    if (read_whole_numbers(converter, fields, numbers))
        return levels_of_numbers(reader->request->levels, (Numbers){numbers, NULL}, fields->count,
                                 codes, reader->error);
    Text texts[TILE_FIELDS];
    for (size_t i = 0; i < fields->count; i++)
        texts[i] = without_idle_quotes(fields_at(fields, i));
    LevelCells cells = {texts, fields->count, read_tile_label, &(Tile){reader, fields, failed}};
    return levels_of_cells(reader->request->levels, &converter->many, &cells, codes, reader->error);
}

static taut_status convert_codes(Converter *converter, const Fields *fields, size_t row,
                                 size_t *failed) {
    int32_t *codes = converter->codes + row;
    const LevelCache *cache = &converter->cache;
    uint64_t left = every_field(fields);
    if (cache->slots)
        left = kernels()->scanning->find_codes(fields, cache->slots, cache->capacity, codes);
    for (; left; left &= left - 1) {
        *failed = (size_t)__builtin_ctzll(left);
        Text field = fields_at(fields, *failed);
        if (!level_cache_find(cache, field_key(field), &codes[*failed]))
            TRY(learn_code(converter, field, &codes[*failed]));
    }
    return TAUT_OK;
}

static taut_status learn_label(Converter *converter, Text field, Text *label) {
    ValueReader *reader = &converter->reader;
    TRY(value_read_label(reader, field, label));
    size_t count = converter->cache.count;
    if (count == MOST_CACHED_LABELS || label->length > LONGEST_CACHED_LABEL) {
        label->bytes = arena_text(reader->scratch, *label); /* a batch outlives its blocks */
        return arena_check(reader->scratch, reader->error);
    }
    Arena *arena = converter->cache.arena;
    Text kept = {arena_text(arena, *label), label->length};
    if (!kept.bytes || !RESERVE(arena, converter->labels, converter->label_capacity, count + 1))
        return FAIL_MEMORY(reader->error);
    *label = converter->labels[count] = kept;
    return converter_remember(converter, field, (int32_t)count);
}

static taut_status convert_texts(Converter *converter, const Fields *fields, size_t row,
                                 size_t *failed) {
    ValueReader *reader = &converter->reader;
    for (size_t i = 0; i < fields->count; i++) {
        Text field = fields_at(fields, i);
        Text *text = &converter->texts[row + i];
        int32_t index = 0;
        *failed = i;
        if (reader->request->form == FORM_CELLS && *field.bytes != '"' && *field.bytes != ' ')
            *text = field;
        else if (reader->request->form == FORM_CELLS)
            TRY(cell_text(cell_of(field), reader->scratch, text, reader->error));
        else if (level_cache_find(&converter->cache, field_key(field), &index))
            *text = converter->labels[index];
        else
            TRY(learn_label(converter, field, text));
    }
    return TAUT_OK;
}

taut_status converter_run(Converter *converter, const Fields *fields, size_t row, size_t *failed) {
    const ColumnRequest *request = converter->reader.request;
    if (request->form == FORM_CODES)
        return levels_are_unlimited(request->levels)
                   ? convert_many_codes(converter, fields, row, failed)
                   : convert_codes(converter, fields, row, failed);
    if (request->form != FORM_NUMBERS)
        return convert_texts(converter, fields, row, failed);
    return request->type == COLUMN_DATE ? converter_run_dates(converter, fields, row, failed)
                                        : convert_numbers(converter, fields, row, failed);
}
