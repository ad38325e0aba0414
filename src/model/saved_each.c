#include "model/saved_each.h"

#include "model/each_model.h"
#include "model/loader.h"

/* One of the lists: `width` numbers for each level, `step` bytes apart within a level's `stride`.
 */
typedef struct {
    const char *name;
    void *first; /* of the level whose code is 0; NULL if the model has no such list */
    size_t width, step, stride;
} NumberList;

enum {
    RESIDUAL_SUMS,
    CENTRES,
    WORKING,
    LOW_WORDS,
    DEPENDENCIES,
    WHITENERS,
    SHIFTS,
    LIFTS,
    LIST_COUNT
};

static NumberList list_of_doubles(const char *name, double *first, size_t width) {
    return (NumberList){name, first, width, sizeof(double), width * sizeof(double)};
}

static void describe_lists(const LinearPredictor *linear, NumberList lists[LIST_COUNT]) {
    const EachFits *fits = linear->each;
    size_t columns = linear->layout.count;
    lists[RESIDUAL_SUMS] =
        (NumberList){"residual_sums", &fits->summaries->errors.squares, 1, 0, sizeof(LevelSummary)};
    lists[CENTRES] = list_of_doubles("centres", fits->centres, linear->layout.dense_count + 1);
    lists[WORKING] =
        (NumberList){"working", fits->coefficients, columns, sizeof(Dd), columns * sizeof(Dd)};
    lists[LOW_WORDS] = lists[WORKING];
    lists[LOW_WORDS].name = "low_words";
    lists[LOW_WORDS].first = linear->precise && columns ? &fits->coefficients->low : NULL;
    lists[DEPENDENCIES] = list_of_doubles("dependencies", fits->dependencies, columns);
    lists[WHITENERS] = list_of_doubles("whiteners", fits->whiteners, triangle(columns));
    Smearing *smearing = linear->units.levels ? &linear->units.levels->smearing : NULL;
    lists[SHIFTS] =
        (NumberList){"shifts", smearing ? &smearing->shift : NULL, 1, 0, sizeof(LevelUnits)};
    lists[LIFTS] =
        (NumberList){"lifts", smearing ? &smearing->lift : NULL, 1, 0, sizeof(LevelUnits)};
}

static double *number_in(const NumberList *list, size_t code, size_t i) {
    return (double *)((char *)list->first + code * list->stride + i * list->step);
}

/* ---- Writing -------------------------------------------------------------------------------- */

/* The codes of the fitted levels, in order. */
typedef struct {
    int32_t *codes;
    size_t count;
    size_t label_bytes;
    bool any_dependency;
} Saved;

static Saved list_fitted(Arena *arena, const taut_model *model) {
    const EachFits *fits = model_each(model);
    Saved saved = {.codes = NEW_RAW(arena, int32_t, fits->present_count)};
    for (size_t i = 0; saved.codes && i < fits->present_count; i++) {
        int32_t code = fits->present[i];
        if (level_outcome(fits, code) != LEVEL_FITTED)
            continue;
        saved.codes[saved.count++] = code;
        saved.label_bytes += levels_label(model->design->each.levels, code).length;
        saved.any_dependency |= fits->summaries[code].has_dependency;
    }
    return saved;
}

/* A model that could not be opened again must not pass for saved. */
static taut_status check_size(const Saved *saved, const NumberList *lists, taut_error *error) {
    const double longest_number = 26;
    double numbers = 3;
    for (const NumberList *list = lists; list < lists + LIST_COUNT; list++)
        numbers += list->first ? (double)list->width : 0;
    if ((double)saved->count * numbers * longest_number + 2 * (double)saved->label_bytes <
        LARGEST_MODEL_BYTES)
        return TAUT_OK;
    return FAIL(error, TAUT_BAD_USAGE,
                "the fits of %s levels could take more than the %d MiB that a saved model may\n"
                "use fewer terms, or fit and save the levels in parts, with --where",
                grouped((int64_t)saved->count).text, LARGEST_MODEL_BYTES >> 20);
}

static void write_levels(JsonWriter *json, const taut_model *model, const Saved *saved) {
    const LevelSummary *summaries = model_each(model)->summaries;
    write_open(json, "levels", '[', ON_ONE_LINE);
    for (size_t i = 0; i < saved->count; i++) {
        Text rest = levels_label(model->design->each.levels, saved->codes[i]);
        for (Text part; text_split(&rest, *CELL_SEPARATOR, &part);)
            write_text(json, NULL, part);
    }
    write_close(json, ']');
    write_open(json, "rows", '[', ON_ONE_LINE);
    for (size_t i = 0; i < saved->count; i++)
        write_count(json, NULL, summaries[saved->codes[i]].rows);
    write_close(json, ']');
    write_open(json, "precise", '[', ON_ONE_LINE);
    for (size_t i = 0; i < saved->count; i++)
        write_flag(json, NULL, summaries[saved->codes[i]].precise);
    write_close(json, ']');
}

/* Entries are null where `aliased`, which is optional, says. */
static void write_list(JsonWriter *json, const NumberList *list, const Saved *saved,
                       const bool *aliased) {
    write_open(json, list->name, '[', ON_ONE_LINE);
    for (size_t level = 0; level < saved->count; level++) {
        size_t code = (size_t)saved->codes[level];
        for (size_t i = 0; i < list->width; i++)
            write_number(json, NULL,
                         aliased && aliased[code * list->width + i] ? NAN
                                                                    : *number_in(list, code, i));
    }
    write_close(json, ']');
}

taut_status each_write(JsonWriter *json, const taut_model *model) {
    if (!model_each(model))
        return TAUT_OK;
    Saved saved = list_fitted(json->pending.arena, model);
    TRY(arena_check(json->pending.arena, json->error));
    NumberList lists[LIST_COUNT];
    describe_lists(&model->predictor.linear, lists);
    if (!saved.any_dependency)
        lists[DEPENDENCIES].first = NULL;
    TRY(check_size(&saved, lists, json->error));
    JSON_OBJECT (json, "each") {
        write_text(json, "columns", text_of(model->design->spec.each));
        write_levels(json, model, &saved);
        for (size_t i = 0; i < LIST_COUNT; i++)
            if (lists[i].first)
                write_list(json, &lists[i], &saved,
                           i == WORKING ? model_each(model)->aliased : NULL);
    }
    return TAUT_OK;
}

/* ---- Reading -------------------------------------------------------------------------------- */

const char *each_read_columns(const json_t *document) {
    return json_string_value(json_object_get(json_object_get(document, "each"), "columns"));
}

/* Lists them as present, in the file's order. */
static taut_status read_levels(Arena *arena, const json_t *labels, const Design *design,
                               size_t count, EachFits *fits, taut_error *error) {
    size_t parts = design->each.count;
    Buffer joined = {.arena = arena};
    int32_t code = 0;
    for (size_t level = 0; level < count; level++) {
        joined.length = 0;
        for (size_t i = 0; i < parts; i++) {
            Text label = read_text(json_array_get(labels, level * parts + i));
            if (!label.bytes || (label.length == 0 && !design->spec.impute))
                return TAUT_BAD_MODEL;
            TRY(levels_intern(each_column_levels(design, i), label, &code, error));
            buffer_add(&joined, i ? CELL_SEPARATOR : "");
            buffer_append(&joined, label.bytes, label.length);
        }
        TRY(arena_check(arena, error));
        if (parts > 1)
            TRY(levels_intern(design->each.levels, (Text){joined.bytes, joined.length}, &code,
                              error));
        if (level_outcome(fits, code) == LEVEL_FITTED)
            return TAUT_BAD_MODEL;
        fits->summaries[code].outcome = LEVEL_FITTED;
        fits->present[fits->present_count++] = code;
    }
    return TAUT_OK;
}

/* Nulls are marked in `aliased`, and are damage without it. */
static bool read_list(const json_t *each, const NumberList *list, const EachFits *fits,
                      bool *aliased) {
    const json_t *items = json_object_get(each, list->name);
    for (size_t at = 0; at < fits->present_count * list->width; at++) {
        const json_t *item = json_array_get(items, at);
        size_t code = (size_t)fits->present[at / list->width];
        if (aliased && json_is_null(item))
            aliased[code * list->width + at % list->width] = true;
        else if (!json_is_number(item))
            return false;
        *number_in(list, code, at % list->width) = json_number_value(item);
    }
    return json_array_size(items) == fits->present_count * list->width;
}

static bool read_summary(const json_t *each, const LinearPredictor *linear, size_t level) {
    LevelFit fit = level_fit(linear->each, &linear->layout, linear->each->present[level]);
    const json_t *precise = json_array_get(json_object_get(each, "precise"), level);
    LevelSummary *summary = fit.summary;
    summary->rows = json_integer_value(json_array_get(json_object_get(each, "rows"), level));
    summary->precise = json_is_true(precise);
    for (size_t j = 0; j < linear->layout.count; j++) {
        summary->rank += !fit.aliased[j];
        summary->has_dependency |= fit.dependency && fit.dependency[j] != 0;
    }
    return json_is_boolean(precise) && summary->rows > 0 &&
           (summary->rows >= summary->rank || !linear->each->whiteners) &&
           summary->errors.squares >= 0;
}

static taut_status make_room(Arena *arena, const json_t *each, size_t count, taut_model *model,
                             taut_error *error) {
    LinearPredictor *linear = &model->predictor.linear;
    size_t columns = linear->layout.count;
    bool whitened = model->loss.estimator->has_leverages;
    /* A short file must not be able to ask for a vast table. */
    if (!each_can_take(&linear->layout) || count == 0 || count > MOST_EACH_LEVELS ||
        json_array_size(json_object_get(each, "working")) != count * columns ||
        (whitened && json_array_size(json_object_get(each, "whiteners")) !=
                         (uint64_t)count * triangle(columns)))
        return TAUT_BAD_MODEL;
    /* A column that is also a factor has some codes already. */
    count += levels_count(model->design->each.levels);
    TRY(each_fits_new(arena, &linear->layout, count, &linear->each, error));
    if (json_object_get(each, "dependencies"))
        linear->each->dependencies = arena_zeroed(arena, count, columns * sizeof(double));
    if (linear->units.undone) {
        linear->units.levels = NEW(arena, LevelUnits, count);
        linear->units.level_count = count;
    }
    if (whitened)
        linear->each->whiteners = arena_zeroed(arena, count, triangle(columns) * sizeof(double));
    return arena_check(arena, error);
}

taut_status each_read(Arena *arena, const json_t *document, taut_model *model, taut_error *error) {
    const json_t *each = json_object_get(document, "each");
    const json_t *labels = json_object_get(each, "levels");
    const LinearPredictor *linear = &model->predictor.linear;
    size_t parts = model->design->each.count;
    if (parts == 0)
        return each ? TAUT_BAD_MODEL : TAUT_OK;
    size_t count = json_array_size(labels) / parts;
    TRY(make_room(arena, each, count, model, error));
    taut_status status = read_levels(arena, labels, model->design, count, linear->each, error);
    if (status)
        return status == TAUT_NO_MEMORY ? status : TAUT_BAD_MODEL;
    NumberList lists[LIST_COUNT];
    describe_lists(linear, lists);
    bool sound = true;
    for (size_t i = 0; sound && i < LIST_COUNT; i++)
        sound = !lists[i].first || read_list(each, &lists[i], linear->each,
                                             i == WORKING ? linear->each->aliased : NULL);
    for (size_t level = 0; sound && level < count; level++)
        sound = read_summary(each, linear, level);
    if (sound && model->design->spec.impute)
        TRY(each_fits_average(arena, &linear->layout, linear->each, error));
    return sound ? TAUT_OK : TAUT_BAD_MODEL;
}
