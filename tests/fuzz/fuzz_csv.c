/* The CSV reader, through inspect and a fit. The first line of the input sets an option, as in
 * "decimal=,". Read in tiny units, the table must give the same predictions as when read whole. */
#include "csv/csv.h"
#include "fuzzing.h"

static taut_options take_option(Arena *arena, Text *input) {
    static const char *const reading[] = {"delimiter", "decimal",  "na",       "date_format",
                                          "skip",      "encoding", "no_header"};
    Text line = text_of(take_until(arena, input, '\n'));
    const char *name = take_until(arena, &line, '=');
    taut_options options = {0};
    for (size_t i = 0; i < COUNT_OF(reading); i++)
        if (strcmp(name, reading[i]) == 0)
            taut_options_set(&options, name, line.length ? line.bytes : NULL, &(taut_error){0});
    return options;
}

static void check_units(Arena *arena, const taut_model *model, taut_source *source, size_t bytes) {
    taut_options options = {.keep = "all", .threads = 1};
    Text whole = predictions_of(arena, model, source, options);
    csv_divide((CsvSource *)source, bytes, bytes / 2);
    options.threads = 2;
    REQUIRE(text_equal(whole, predictions_of(arena, model, source, options)));
}

static void check_fit(Arena *arena, taut_source *source, size_t size) {
    enum { MOST_FITTED_COLUMNS = 12 }; /* more would only slow the search */
    const char *formula = arena_print(arena, "`%s` ~ %s", source->schema.columns[0].name,
                                      source->schema.count <= MOST_FITTED_COLUMNS ? "." : "1");
    taut_result *result = NULL;
    taut_error error;
    if (!succeeded(taut_fit(source, formula, NULL, &result, &error), &error))
        return;
    check_rendering(arena, result);
    check_saving(arena, taut_result_model(result), source);
    check_units(arena, taut_result_model(result), source, 16 + size % 64);
    taut_result_free(result);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Text input = {(const char *)data, size};
    taut_options options = take_option(&arena, &input);
    taut_source *source = open_text(input, &options);
    if (source) {
        check_inspection(&arena, source);
        check_fit(&arena, source, size);
    }
    taut_source_free(source);
    arena_free(&arena);
    return 0;
}
