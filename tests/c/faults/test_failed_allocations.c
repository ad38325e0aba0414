/* Each allocation fails in turn, and every call must give its usual answer or TAUT_NO_MEMORY. Under
 * AddressSanitizer, a leak fails the test too. */
#include "csv/reading.h"
#include "faults/failing.h"
#include "faults/jobs.h"

#include <iconv.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <unistd.h>

enum { ROWS = 60, UNITS = 2 };

typedef struct {
    taut_status (*run)(void *context, Digest *digest, taut_error *error);
    void (*reset)(void *context); /* optional; runs before each attempt, undisturbed */
    void *context;
    bool lasting; /* later allocations fail too */
} Action;

static int lowest_free_descriptor(void) {
    int fd = dup(STDERR_FILENO);
    close(fd);
    return fd;
}

/* Returns whether the action got as far as the shortage. */
static bool attempt(Action action, Shortage shortage, Digest usual) {
    if (action.reset)
        action.reset(action.context);
    int descriptor = lowest_free_descriptor();
    Digest digest = 0;
    taut_error error = {0};
    shortage_begin(shortage);
    taut_status status = action.run(action.context, &digest, &error);
    bool reached = shortage_end();
    bool refused = reached && status == TAUT_NO_MEMORY && error.status == status;
    if (status ? !refused : digest != usual)
        fail_msg("without allocation %lld: %s", (long long)shortage.first,
                 status ? error.message : "the answer differs");
    assert_int_equal(lowest_free_descriptor(), descriptor);
    return reached;
}

/* A bootstrap makes the same allocations for each of its samples, so late ones are thinned out. */
static int64_t allocation_after(int64_t number) {
    enum { ALL_TRIED = 4000 };
    return number + (number < ALL_TRIED ? 1 : number / 16);
}

static void fail_each_allocation(Action action) {
    Digest usual = 0;
    taut_error error;
    assert_ok(action.run(action.context, &usual, &error), error);
    Shortage shortage = {ALLOCATION, 0, action.lasting};
    while (attempt(action, shortage, usual))
        shortage.first = allocation_after(shortage.first);
    assert_true(shortage.first > 0);
}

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

/* ---- Sources -------------------------------------------------------------------------------- */

static taut_status digest_and_free(taut_status status, taut_result *result, Digest *digest,
                                   taut_error *error) {
    if (status == TAUT_OK)
        status = taut_result_write(result, TAUT_JSON, digest_writer(digest), error);
    taut_result_free(result);
    return status;
}

static taut_status inspect_and_free(taut_source *source, Digest *digest, taut_error *error) {
    taut_result *result = NULL;
    taut_status status = taut_inspect(source, NULL, NULL, &result, error);
    taut_source_free(source);
    return digest_and_free(status, result, digest, error);
}

static taut_status inspect_file(void *table, Digest *digest, taut_error *error) {
    taut_source *source = NULL;
    TRY(open_table(table, &source, error));
    return inspect_and_free(source, digest, error);
}

static void opening_a_file_survives(void **state) {
    (void)state;
    FILE *table = generate_table(ROWS);
    fail_each_allocation((Action){inspect_file, .context = table});
    fclose(table);
}

static void opening_a_compressed_export_survives(void **state) {
    (void)state;
    /* A cross-compiler's C library comes without iconv's modules. */
    iconv_t probe = iconv_open("UTF-8", "UTF-16LE");
    if ((intptr_t)probe == -1)
        skip();
    iconv_close(probe);
    static const uint16_t text[] = u"\uFEFFsep=;\r\nShop;Sales;Share\r\n;(EUR);(%)\r\n"
                                   u"Cafe\u0301;1.200,50;12,5%\r\nBar;300,00;NA\r\nNA;9,50;3%\r\n"
                                   u"Total;1.510,00;\r\n\r\nSource: generated\r\n";
    uint8_t packed[1024];
    static struct isal_zstream stream;
    isal_deflate_stateless_init(&stream);
    stream.gzip_flag = IGZIP_GZIP;
    stream.next_in = (uint8_t *)text;
    stream.avail_in = sizeof text - sizeof *text;
    stream.next_out = packed;
    stream.avail_out = sizeof packed;
    assert_int_equal(isal_deflate_stateless(&stream), COMP_OK);
    FILE *table = tmpfile();
    assert_int_equal(write(fileno(table), packed, stream.total_out), stream.total_out);
    fail_each_allocation((Action){inspect_file, .context = table});
    fclose(table);
}

static const taut_array arrays[] = {
    {.name = "g", .data = (const char *[]){"a", "b", NULL, "a", "b"}, .element = TAUT_STRING},
    {.name = "day", .data = (int32_t[]){1, 2, 3, 4, 5}, .element = TAUT_INT32, .ticks_per_day = 1},
    {.name = "x", .data = (float[]){3, 1, 4, 1, 5}, .element = TAUT_FLOAT32},
    {.name = "y", .data = (double[]){2, 7, 1, 8, 3}},
};

static taut_status use_arrays(void *context, Digest *digest, taut_error *error) {
    (void)context;
    taut_source *source = NULL;
    TRY(taut_source_from_arrays(arrays, COUNT_OF(arrays), 5, &source, error));
    TRY(inspect_and_free(source, digest, error));
    taut_result *result = NULL;
    taut_problem problem = {.columns = arrays + 2, .column_count = 2, .rows = 5};
    taut_status status = taut_fit_arrays(&problem, NULL, &result, error);
    return digest_and_free(status, result, digest, error);
}

static void arrays_survive(void **state) {
    (void)state;
    fail_each_allocation((Action){.run = use_arrays});
}

/* ---- Saved models --------------------------------------------------------------------------- */

typedef struct {
    Bench bench;
    char folder[32], path[48];
} Saved;

static int save_a_model(void **state) {
    static const Example example = {"", SCORE, {"y ~ x + I(k > 1):g + I(2 * x) + day"}, {0}};
    static Saved saved;
    saved = (Saved){bench_new(&example, ROWS, 1), "/tmp/taut-test-XXXXXX", ""};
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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(opening_a_file_survives),
        cmocka_unit_test(opening_a_compressed_export_survives),
        cmocka_unit_test(arrays_survive),
        cmocka_unit_test_setup_teardown(saving_keeps_a_whole_model, save_a_model, remove_the_model),
        cmocka_unit_test_setup_teardown(loading_survives, save_a_model, remove_the_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + test_each_example("jobs", job_survives) +
           test_each_example("rendering", rendering_survives);
}
