/* Jobs, their reports and their models, short of memory. */
#include "csv/reading.h"
#include "faults/attempts.h"

#include <stdlib.h>
#include <unistd.h>

enum { ROWS = 60, UNITS = 2 };

/* ---- Jobs and their output ------------------------------------------------------------------ */

static taut_status run_job(void *bench, Digest *digest, taut_error *error) {
    return bench_digest(bench, digest, error);
}

static void reopen(void *bench) {
    bench_reopen(bench);
}

static void job_survives(void **state) {
    Bench bench = bench_new(*state, ROWS, UNITS);
    fail_each_allocation((Action){run_job, .reset = reopen, .context = &bench});
    bench_free(&bench);
}

typedef struct {
    const taut_result *result;
    taut_format format;
} Rendering;

static taut_status render(void *context, Digest *digest, taut_error *error) {
    const Rendering *rendering = context;
    return taut_result_write(rendering->result, rendering->format, digest_writer(digest), error);
}

static taut_status draw_first_chart(void *result, Digest *digest, taut_error *error) {
    return taut_result_chart(result, 0, digest_writer(digest), error);
}

static void rendering_survives(void **state) {
    Bench bench = bench_new(*state, ROWS, 1);
    if (bench.example->command != PREDICT) {
        taut_result *result = NULL;
        taut_error error;
        assert_ok(bench_run(&bench, digest_writer(&(Digest){0}), &result, &error), error);
        fail_each_allocation((Action){render, .context = &(Rendering){result, TAUT_TEXT}});
        fail_each_allocation((Action){render, .context = &(Rendering){result, TAUT_HTML}});
        if (taut_result_chart_name(result, 0))
            fail_each_allocation((Action){draw_first_chart, .context = result});
        taut_result_free(result);
    }
    bench_free(&bench);
}

/* ---- Saved models --------------------------------------------------------------------------- */

typedef struct {
    Bench bench;
    char folder[32], path[48];
} Saved;

static int save_a_model(void **state) {
    static Saved saved;
    saved = (Saved){bench_new(*state, ROWS, 1), "/tmp/taut-test-XXXXXX", ""};
    assert_non_null(mkdtemp(saved.folder));
    print_to(saved.path, sizeof saved.path, "%s/model.json", saved.folder);
    *state = &saved;
    return (int)taut_model_save(taut_result_model(saved.bench.fitted), saved.path,
                                &(taut_error){0});
}

/* This fails if anything else was left in the folder. */
static int remove_the_model(void **state) {
    Saved *saved = *state;
    bench_free(&saved->bench);
    return unlink(saved->path) || rmdir(saved->folder);
}

static Digest digest_of_file(const char *path) {
    static char bytes[1 << 16];
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    Digest digest = 0;
    taut_writer writer = digest_writer(&digest);
    writer.write(writer.context, bytes, fread(bytes, 1, sizeof bytes, file));
    fclose(file);
    return digest;
}

static taut_status save_again(void *context, Digest *digest, taut_error *error) {
    const Saved *saved = context;
    *digest = digest_of_file(saved->path);
    taut_status status =
        taut_model_save(taut_result_model(saved->bench.fitted), saved->path, error);
    assert_int_equal(digest_of_file(saved->path), *digest);
    return status;
}

static void saving_keeps_a_whole_model(void **state) {
    fail_each_allocation((Action){save_again, .context = *state});
}

static taut_status load(void *saved, Digest *digest, taut_error *error) {
    taut_model *model = NULL;
    TRY(taut_model_load(((Saved *)saved)->path, &model, error));
    taut_status status = taut_model_write(model, digest_writer(digest), error);
    taut_model_free(model);
    return status;
}

/* Jansson 2.14 drops a character if its token buffer cannot grow and memory then comes back. */
static void loading_survives(void **state) {
    fail_each_allocation((Action){load, .context = *state, .lasting = true});
}

/* Between them they fill the fields of a model file. */
static const Example models[] = {
    {"", SCORE, {"y ~ x + I(k > 1):g + I(2 * x) + day"}, {.se = "hc1"}},
    {"",
     SCORE,
     {"log(y) ~ lag(x, 1)"},
     {.time = "t", .series = "s", .each = "s", .original = true}},
    {"", SCORE, {"y ~ ns(x, 2) + g"}, {.impute = true, .penalty = "lasso", .lambda = "0.1"}},
    {"", SCORE, {"y ~ x | g + k:s"}, {0}},
};

#define ON_MODEL(test, model)                                                                      \
    cmocka_unit_test_prestate_setup_teardown(test, save_a_model, remove_the_model, (void *)(model))

int main(void) {
    struct CMUnitTest tests[2 * COUNT_OF(models)];
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        tests[2 * i] = (struct CMUnitTest)ON_MODEL(saving_keeps_a_whole_model, &models[i]);
        tests[2 * i + 1] = (struct CMUnitTest)ON_MODEL(loading_survives, &models[i]);
    }
    return cmocka_run_group_tests(tests, NULL, NULL) + test_each_example("jobs", job_survives) +
           test_each_example("rendering", rendering_survives);
}
