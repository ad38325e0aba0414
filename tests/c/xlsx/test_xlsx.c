/* Workbooks through the library. tests/cli/test_workbooks.py tries many more kinds of sheet. */
#include "xlsx/workbook.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static taut_status open_workbook(const char *format, int rows, const taut_options *options,
                                 taut_source **source) {
    char path[] = "/tmp/taut-test-XXXXXX";
    close(mkstemp(path));
    write_workbook(path, format, rows);
    taut_error error;
    taut_status status = taut_source_open(path, options, source, &error);
    unlink(path);
    return status;
}

static double slope_of(const char *format, int rows, const taut_options *options) {
    taut_source *source = NULL;
    taut_result *result = NULL;
    taut_error error;
    assert_int_equal(open_workbook(format, rows, options, &source), TAUT_OK);
    if (taut_fit(source, "y ~ x", options, &result, &error) != TAUT_OK)
        fail_msg("%s", error.message);
    size_t count = 0;
    double slope = taut_result_coefficients(result, &count)[1].estimate;
    taut_result_free(result);
    taut_source_free(source);
    return slope;
}

/* The last byte of ¥ is that of % with its high bit set. Others of ä, ó and è pass for d, s and h.
 */
static void only_ascii_means_anything_in_a_number_format(void **state) {
    (void)state;
    const char *const plain[] = {"¥#,##0", "#,##0円", "0 €", "£0.00", "0 äóè", "[$¥-411]0", "0"};
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        assert_close(slope_of(plain[i], 20, NULL), 3, 1e-12);
    assert_close(slope_of("0.0%", 20, NULL), 300, 1e-12);
}

typedef struct {
    pthread_t caller;
    double share, cancel_at;
    bool in_order;
} Watcher;

static bool watch(void *context, int pass, double share) {
    Watcher *watcher = context;
    if (pass > 0)
        return true;
    watcher->in_order &= pthread_equal(pthread_self(), watcher->caller) && share >= watcher->share;
    watcher->share = share;
    return share < watcher->cancel_at;
}

static void opening_on_threads_shows_progress_and_can_be_cancelled(void **state) {
    (void)state;
    enum { ROWS = 60000 };
    for (int threads = 1; threads <= 3; threads += 2) {
        Watcher watcher = {pthread_self(), .cancel_at = 2, .in_order = true};
        taut_options options = {
            .threads = threads, .progress = watch, .progress_context = &watcher};
        assert_close(slope_of("0", ROWS, &options), 3, 1e-12);
        assert_true(watcher.in_order && watcher.share > 0.5);

        taut_source *source = NULL;
        watcher = (Watcher){pthread_self(), .cancel_at = 0.1};
        assert_int_equal(open_workbook("0", ROWS, &options, &source), TAUT_CANCELLED);
        assert_null(source);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_ascii_means_anything_in_a_number_format),
        cmocka_unit_test(opening_on_threads_shows_progress_and_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
