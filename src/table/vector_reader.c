#include "table/vector_reader.h"

#include "kernels/kernels.h"
#include "table/cells.h"
#include "table/date.h"
#include "table/label.h"

enum { MOST_QUOTED_BYTES = 80 };

/* Buffers are made on first use, because most columns need one of them or none. */
#define HAVE_ROOM(reader, buffer)                                                                  \
    ((reader)->buffer || ((reader)->buffer = arena_raw((reader)->arena, (reader)->capacity,        \
                                                       sizeof *(reader)->buffer)))

/* ---- Stored numbers ------------------------------------------------------------------------- */

static taut_status load_numbers(VectorReader *reader, const Vector *vector, Span cells,
                                bool precise, Numbers *numbers, taut_error *error) {
    if (vector_is_plain(vector) && vector->stride == sizeof(double)) {
        *numbers = (Numbers){(const double *)(const void *)vector->data + cells.first, NULL};
        return TAUT_OK;
    }
    precise &= vector_needs_low_words(vector);
    if (!HAVE_ROOM(reader, high) || (precise && !HAVE_ROOM(reader, low)))
        return FAIL_MEMORY(error);
    double *low = precise ? reader->low : NULL;
    vector_numbers(vector, cells, reader->high, low);
    *numbers = (Numbers){reader->high, low};
    return TAUT_OK;
}

static taut_status load_local_dates(VectorReader *reader, const Vector *vector, Span cells,
                                    Numbers *numbers, taut_error *error) {
    TRY(load_numbers(reader, vector, cells, true, numbers, error));
    for (size_t i = 0; i < cells.count; i++) {
        Dd local = date_to_local(numbers_at(*numbers, i), vector->utc_offset);
        reader->high[i] = local.high;
        reader->low[i] = local.low;
    }
    numbers->low = reader->precise ? reader->low : NULL;
    return TAUT_OK;
}

static taut_status load_by_convention(VectorReader *reader, const Vector *vector, Span cells,
                                      Numbers *numbers, taut_error *error) {
    if (!HAVE_ROOM(reader, high) || !HAVE_ROOM(reader, low))
        return FAIL_MEMORY(error);
    memset(reader->low, 0, cells.count * sizeof *reader->low);
    vector_numbers(vector, cells, reader->high,
                   vector_needs_low_words(vector) ? reader->low : NULL);
    *numbers = (Numbers){reader->high, reader->low};
    reader->culprit = cells_apply_convention(reader->request, &reader->convention, reader->high,
                                             reader->low, cells.count);
    if (reader->culprit == cells.count)
        return TAUT_OK;
    return FAIL(error, TAUT_BAD_DATA,
                "column \"%s\" should hold dates, but it holds numbers such as %.15g\n"
                "convert the column to dates, or make that cell missing",
                reader->request->name, reader->high[reader->culprit]);
}

static taut_status label_of_value(VectorReader *reader, Dd value, bool date, Text *label,
                                  taut_error *error) {
    *label = text_of("");
    if (isnan(value.high))
        return TAUT_OK;
    char *room = NEW_RAW(reader->scratch, char, DECIMAL_CAPACITY);
    if (!room)
        return FAIL_MEMORY(error);
    *label = value_label(value, date, room);
    return TAUT_OK;
}

static taut_status code_of_label(VectorReader *reader, Text label, int32_t *code,
                                 taut_error *error) {
    *code = LEVEL_MISSING;
    return label.length ? levels_intern(reader->request->levels, label, code, error) : TAUT_OK;
}

static taut_status code_of_value(VectorReader *reader, Dd value, bool date, int32_t *code,
                                 taut_error *error) {
    LevelKey key;
    memcpy(&key, &value, sizeof key);
    if (level_cache_find(&reader->cache, key, code))
        return TAUT_OK;
    Text label;
    TRY(label_of_value(reader, value, date, &label, error));
    TRY(code_of_label(reader, label, code, error));
    return level_cache_add(&reader->cache, key, *code, error);
}

/* Low words would take as long again, and only integers beyond 2^53 have any. */
static taut_status code_many_numbers(VectorReader *reader, const Vector *vector, Span cells,
                                     taut_error *error) {
    Numbers numbers;
    ValueRange range = NO_RANGE;
    TRY(load_numbers(reader, vector, cells, false, &numbers, error));
    kernels()->algebra->widen_range(numbers.high, cells.count, &range, 0, NULL);
    if (fmax(-range.least, range.greatest) >= 0x1p53 || vector->ticks_per_unit != 0)
        TRY(load_numbers(reader, vector, cells, true, &numbers, error));
    return levels_of_numbers(reader->request->levels, numbers, cells.count, reader->codes, error);
}

static taut_status read_stored_numbers(VectorReader *reader, const Vector *vector, Span cells,
                                       Column *column, taut_error *error) {
    ColumnForm form = reader->request->form;
    if (reader->request->local && vector->utc_offset != 0)
        return load_local_dates(reader, vector, cells, &column->numbers, error);
    bool conventional =
        !vector->dates && form != FORM_CELLS && cells_need_convention(reader->request);
    bool dates = vector->dates || (conventional && reader->request->type == COLUMN_DATE);
    if (form == FORM_CODES && !dates && !conventional &&
        levels_are_unlimited(reader->request->levels))
        return code_many_numbers(reader, vector, cells, error);
    bool precise = reader->precise || form != FORM_NUMBERS;
    Numbers numbers;
    TRY(conventional ? load_by_convention(reader, vector, cells, &numbers, error)
                     : load_numbers(reader, vector, cells, precise, &numbers, error));
    if (form == FORM_NUMBERS) {
        column->numbers = (Numbers){numbers.high, precise ? numbers.low : NULL};
        return TAUT_OK;
    }
    for (size_t i = 0; i < cells.count; i++) {
        Dd value = numbers_at(numbers, i);
        reader->culprit = i;
        TRY(form == FORM_CODES ? code_of_value(reader, value, dates, &reader->codes[i], error)
                               : label_of_value(reader, value, dates, &reader->texts[i], error));
    }
    return TAUT_OK;
}

/* ---- Stored text ---------------------------------------------------------------------------- */

/* The commonest forms, which need neither trimming nor a convention. */
static bool parse_plain(const VectorReader *reader, Text text, Dd *value) {
    const Convention *convention = &reader->convention;
    if (convention->missing_count || convention->date_format || convention->mark == ',' ||
        *convention->unit)
        return false;
    if (reader->request->type != COLUMN_DATE)
        return decimal_read(text, value);
    int offset = 0;
    if (!date_read_iso_with_offset(text, value, &offset))
        return false;
    *value = date_to_local(*value, reader->request->local ? offset : 0);
    return true;
}

static taut_status label_of_text(VectorReader *reader, Text text, Text *label, taut_error *error) {
    TRY(label_normalise(reader->scratch, text, label, error));
    label->length = cell_is_missing(*label, &reader->convention) ? 0 : label->length;
    ColumnType type = reader->request->type;
    Dd value;
    if (type != COLUMN_TEXT && cell_read_text(*label, reader->request, &reader->convention, &value))
        return label_of_value(reader, value, type == COLUMN_DATE, label, error);
    return TAUT_OK;
}

static taut_status learn_code(VectorReader *reader, Text text, int32_t *code, taut_error *error) {
    Text label;
    TRY(label_of_text(reader, text, &label, error));
    TRY(code_of_label(reader, label, code, error));
    return level_cache_add(&reader->cache, level_key(text), *code, error);
}

static taut_status read_label(void *context, size_t cell, Text *label, taut_error *error) {
    VectorReader *reader = context;
    reader->culprit = cell;
    return label_of_text(reader, reader->texts[cell], label, error);
}

static taut_status code_texts(VectorReader *reader, size_t count, taut_error *error) {
    if (levels_are_unlimited(reader->request->levels)) {
        reader->many.arena = reader->arena;
        return levels_of_cells(reader->request->levels, &reader->many,
                               &(LevelCells){reader->texts, count, read_label, reader},
                               reader->codes, error);
    }
    const Text *texts = reader->texts;
    int32_t *codes = reader->codes;
    LevelCache cache = reader->cache;
    for (size_t i = 0; i < count; i++) {
        if (__builtin_expect(level_cache_find(&cache, level_key(texts[i]), &codes[i]), true))
            continue;
        reader->culprit = i;
        TRY(learn_code(reader, texts[i], &codes[i], error));
        cache = reader->cache;
    }
    return TAUT_OK;
}

static taut_status value_of_text(VectorReader *reader, Text text, Dd *value, taut_error *error) {
    const ColumnRequest *request = reader->request;
    if (parse_plain(reader, text, value))
        return TAUT_OK;
    TRY(label_normalise(reader->scratch, text, &text, error));
    if (cell_read_text(text, request, &reader->convention, value))
        return TAUT_OK;
    const char *type = column_type_name(request->type);
    return FAIL(error, TAUT_BAD_DATA,
                "column \"%s\" holds %ss, but this cell is \"%.*s\"\n"
                "convert the column to %ss, or to categories if that is what it holds",
                request->name, type, TEXT_ARGS(text_clip(text, MOST_QUOTED_BYTES)), type);
}

static taut_status label_texts(VectorReader *reader, size_t count, taut_error *error) {
    bool as_written = reader->request->type == COLUMN_TEXT && !reader->convention.missing_count;
    for (size_t i = 0; i < count; i++) {
        i += as_written ? count_normal_labels(reader->texts + i, count - i) : 0;
        reader->culprit = i;
        if (i < count)
            TRY(label_of_text(reader, reader->texts[i], &reader->texts[i], error));
    }
    return TAUT_OK;
}

/* Converts the reader's texts to the requested form. */
static taut_status convert_texts(VectorReader *reader, size_t count, Column *column,
                                 taut_error *error) {
    ColumnForm form = reader->request->form;
    if (form == FORM_CODES)
        return code_texts(reader, count, error);
    if (form != FORM_NUMBERS)
        return form == FORM_LABELS ? label_texts(reader, count, error) : TAUT_OK;
    if (!HAVE_ROOM(reader, high) || !HAVE_ROOM(reader, low))
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++) {
        reader->culprit = i;
        Dd value;
        TRY(value_of_text(reader, reader->texts[i], &value, error));
        reader->high[i] = value.high;
        reader->low[i] = value.low;
    }
    column->numbers = (Numbers){reader->high, reader->precise ? reader->low : NULL};
    return TAUT_OK;
}

/* ---- Dictionaries --------------------------------------------------------------------------- */

static taut_status look_up(const Vector *dictionary, double index, Text *text, taut_error *error) {
    *text = text_of("");
    if (index >= (double)dictionary->length)
        return FAIL(error, TAUT_BAD_DATA, "a cell has the code %.0f, but there are only %zu labels",
                    index, dictionary->length);
    if (index >= 0)
        vector_texts(dictionary, (Span){(size_t)index, 1}, text);
    return TAUT_OK;
}

static taut_status use_dictionary(VectorReader *reader, const Vector *dictionary,
                                  taut_error *error) {
    if (reader->dictionary == dictionary)
        return TAUT_OK;
    if (!RESERVE(reader->arena, reader->translations, reader->translation_capacity,
                 dictionary->length + 1))
        return FAIL_MEMORY(error);
    memset(reader->translations, 0, (dictionary->length + 1) * sizeof *reader->translations);
    reader->dictionary = dictionary;
    return TAUT_OK;
}

/* A label that had to be respelt lasts only for the batch, and so stays unknown. */
static taut_status translate_entry(VectorReader *reader, double index, Translation *translation,
                                   taut_error *error) {
    Text text;
    TRY(look_up(reader->dictionary, index, &text, error));
    TRY(label_of_text(reader, text, &translation->label, error));
    bool coding = reader->request->form == FORM_CODES;
    if (coding)
        TRY(code_of_label(reader, translation->label, &translation->code, error));
    translation->known = index >= 0 && (coding || translation->label.bytes == text.bytes);
    return TAUT_OK;
}

static taut_status translate(VectorReader *reader, const double *indices, size_t count,
                             taut_error *error) {
    Translation *translations = reader->translations;
    double length = (double)reader->dictionary->length;
    int32_t *codes = reader->codes;
    for (size_t i = 0; i < count; i++) {
        /* The entry past the last serves missing cells and bad indices. */
        bool listed = indices[i] >= 0 && indices[i] < length;
        Translation *translation = &translations[(ptrdiff_t)(listed ? indices[i] : length)];
        if (__builtin_expect(!translation->known, false)) {
            reader->culprit = i;
            TRY(translate_entry(reader, indices[i], translation, error));
        }
        if (codes)
            codes[i] = translation->code;
        else
            reader->texts[i] = translation->label;
    }
    return TAUT_OK;
}

static taut_status read_through_dictionary(VectorReader *reader, const Vector *vector, Span cells,
                                           Column *column, taut_error *error) {
    Numbers indices;
    TRY(load_numbers(reader, vector, cells, false, &indices, error));
    if (reader->request->form == FORM_CODES || reader->request->form == FORM_LABELS) {
        TRY(use_dictionary(reader, vector->dictionary, error));
        return translate(reader, indices.high, cells.count, error);
    }
    for (size_t i = 0; i < cells.count; i++) {
        reader->culprit = i;
        TRY(look_up(vector->dictionary, indices.high[i], &reader->texts[i], error));
    }
    return convert_texts(reader, cells.count, column, error);
}

taut_status vector_read(VectorReader *reader, const Vector *vector, Span cells, Column *column,
                        taut_error *error) {
    ColumnForm form = reader->request->form;
    bool from_text = vector_holds_text(vector);
    bool to_text = form == FORM_LABELS || form == FORM_CELLS;
    if (((from_text || to_text) && !HAVE_ROOM(reader, texts)) ||
        (form == FORM_CODES && !HAVE_ROOM(reader, codes)))
        return FAIL_MEMORY(error);
    *column = (Column){.codes = reader->codes, .texts = reader->texts};
    if (vector->dictionary)
        return read_through_dictionary(reader, vector, cells, column, error);
    if (!from_text)
        return read_stored_numbers(reader, vector, cells, column, error);
    vector_texts(vector, cells, reader->texts);
    return convert_texts(reader, cells.count, column, error);
}
