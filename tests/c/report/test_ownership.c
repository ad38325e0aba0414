/* What taut.h promises about lifetimes and threads. Sanitizer builds make these tests strict. */
#include "testing.h"

#include "base/buffer.h"
#include "base/system.h"

#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 40, WORKERS = 4 };

static int append(void *buffer, const char *bytes, size_t length) {
    buffer_append(buffer, bytes, length);
    return 0;
}

/* The file is closed by the time that the source is used. */
static taut_source *open_table(const char *name) {
    FILE *file = tmpfile();
    assert_non_null(file);
    fputs("day,shop,w,x,y\n", file);
    for (int i = 0; i < ROWS; i++)
        fprintf(file, "%d,s%d,%d,%d,%d\n", i, i % 3, 1 + i % 2, i * i % 11, i * 7 % 13);
    assert_int_equal(fseek(file, 0, SEEK_SET), 0);
    taut_source *source = NULL;
    taut_error error;
    assert_int_equal(taut_source_open_fd(fileno(file), name, NULL, &source, &error), TAUT_OK);
    fclose(file);
    return source;
}

static const char *written(const taut_result *result, Arena *arena) {
    Buffer out = {.arena = arena};
    taut_writer writer = {append, &out};
    taut_error error;
    assert_int_equal(taut_result_write(result, TAUT_JSON, writer, &error), TAUT_OK);
    assert_int_equal(taut_result_write(result, TAUT_HTML, writer, &error), TAUT_OK);
    return buffer_string(&out);
}

static void a_result_outlives_all_that_it_was_made_from(void **state) {
    (void)state;
    struct {
        char name[8], formula[16], time[8], by[8], weights[8], se[16], where[8];
    } words = {"d.csv", "y ~ x + shop", "day", "shop", "w", "cluster:shop", "x < 9"};
    taut_options options = {.time = words.time,
                            .by = words.by,
                            .weights = words.weights,
                            .se = words.se,
                            .where = words.where,
                            .charts = true};
    taut_source *source = open_table(words.name);
    enum { FIT, EVALUATION, COMPARISON, SCORE, INSPECTION, COUNT };
    taut_result *results[COUNT] = {0};
    taut_result *lender = NULL;
    taut_error error;
    const char *formulas[] = {words.formula, "y ~ x", NULL};
    assert_false(taut_fit(source, words.formula, &options, &results[FIT], &error));
    assert_false(taut_evaluate(source, words.formula, &options, &results[EVALUATION], &error));
    assert_false(taut_fit(source, words.formula, &options, &lender, &error));
    assert_false(taut_score(taut_result_model(lender), source, &options, &results[SCORE], &error));
    assert_false(taut_inspect(source, words.weights, NULL, &results[INSPECTION], &error));
    options.by = NULL;
    assert_false(taut_compare(source, formulas, &options, &results[COMPARISON], &error));

    Arena arena = {0};
    const char *before[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        before[i] = written(results[i], &arena);
    taut_source_free(source);
    taut_result_free(lender);
    memset(&words, 0, sizeof words);
    for (size_t i = 0; i < COUNT; i++) {
        assert_string_equal(written(results[i], &arena), before[i]);
        taut_result_free(results[i]);
    }
    arena_free(&arena);
}

typedef struct {
    const taut_model *model;
    taut_source *source;
    Arena arena;
    Buffer out;
    taut_status status;
} Predictor;

static void predict(void *predictors, size_t worker) {
    Predictor *own = &((Predictor *)predictors)[worker];
    own->out.arena = &own->arena;
    taut_destination destination = {TAUT_AS_CSV, {append, &own->out}};
    taut_result *result = NULL;
    taut_error error;
    own->status = taut_predict(own->model, own->source, &(taut_options){.interval = true},
                               destination, &result, &error);
    taut_result_free(result);
}

static void threads_can_share_a_model(void **state) {
    (void)state;
    Predictor predictors[WORKERS] = {0};
    for (size_t i = 0; i < WORKERS; i++)
        predictors[i].source = open_table("d.csv");
    taut_result *fit = NULL;
    taut_error error;
    assert_false(taut_fit(predictors->source, "y ~ x * shop", NULL, &fit, &error));
    for (size_t i = 0; i < WORKERS; i++)
        predictors[i].model = taut_result_model(fit);

    run_workers(WORKERS, predict, predictors);
    for (size_t i = WORKERS; i-- > 0;) {
        assert_int_equal(predictors[i].status, TAUT_OK);
        assert_contains(buffer_string(&predictors[i].out), "prediction,low,high\n");
        assert_string_equal(buffer_string(&predictors[i].out), buffer_string(&predictors->out));
        taut_source_free(predictors[i].source);
        arena_free(&predictors[i].arena);
    }
    taut_result_free(fit);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_result_outlives_all_that_it_was_made_from),
        cmocka_unit_test(threads_can_share_a_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
