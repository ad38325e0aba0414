/* Jobs on the small table. The first three bytes choose the job and two formulas, and each line
 * after them sets an option, as in "folds=3". */
#include "fuzzing.h"

static const char *const formulas[] = {
    "y ~ x",
    "y ~ 1",
    "y ~ 0 + z",
    "y ~ x * g",
    "y ~ day + h",
    "y ~ .",
    "y ~ x + I(2 * x)",
    "y ~ factor(z)",
    "k ~ factor(w)",
    "w ~ g:h",
    "I(y * 1e300) ~ z",
    "I(x * 0) ~ k",
    "y ~ 0",
    "x ~ I(-x)",
    "I(y * 1e-300) ~ 0 + g",
    "y ~ poly(z, 9)",
    "y ~ ns(z, 3) + g",
    "y ~ x | g + h",
    "log(y) ~ z | k:h",
    "y ~ lag(y, 1)",
    "sqrt(y) ~ h + fill(lag(moving_mean(y, 2), 1), 3)",
};

static taut_options read_options(Arena *arena, Text lines) {
    taut_options options = {0};
    while (lines.length) {
        Text line = text_of(take_until(arena, &lines, '\n'));
        const char *name = take_until(arena, &line, '=');
        taut_options_set(&options, name, line.length ? line.bytes : NULL, &(taut_error){0});
    }
    options.threads = 1;
    return options;
}

static taut_status run_job(const uint8_t *choices, const taut_options *options,
                           taut_result **result, taut_error *error) {
    const char *chosen[] = {formulas[choices[1] % COUNT_OF(formulas)],
                            formulas[choices[2] % COUNT_OF(formulas)], NULL};
    switch (choices[0] % 4) {
    case 0:
        return taut_fit(small_table(), chosen[0], options, result, error);
    case 1:
        return taut_evaluate(small_table(), chosen[0], options, result, error);
    case 2:
        return taut_forecast(small_table(), chosen[0], options, result, error);
    default:
        return taut_compare(small_table(), chosen, options, result, error);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    enum { CHOICES = 3 };
    if (size < CHOICES)
        return 0;
    Arena arena = {0};
    Buffer held_out = {.arena = &arena};
    taut_options options =
        read_options(&arena, (Text){(const char *)data + CHOICES, size - CHOICES});
    if (options.verbatim) /* stands for -o, which is no option of the library */
        options.held_out = writer_to(&held_out);
    taut_result *result = NULL;
    taut_error error;
    if (succeeded(run_job(data, &options, &result, &error), &error)) {
        check_rendering(&arena, result);
        if (taut_result_model(result))
            check_saving(&arena, taut_result_model(result), small_table());
    }
    taut_result_free(result);
    arena_free(&arena);
    return 0;
}
