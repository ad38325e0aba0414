#include "testing.h"

#include "base/buffer.h"

#include <errno.h>

static int append(void *buffer, const char *bytes, size_t length) {
    buffer_append(buffer, bytes, length);
    return 0;
}

static int refuse(void *context, const char *bytes, size_t length) {
    (void)context;
    (void)bytes;
    (void)length;
    return ENOSPC;
}

/* A fit that was not asked to gather rows for charts. */
static int fit_example(void **state) {
    static const char *const groups[] = {"!", "!", "<script>", "<script>", "<script>"};
    static const double targets[] = {1, 2, 6, 7, 11};
    const taut_array columns[] = {{.name = "g", .data = groups, .element = TAUT_STRING},
                                  {.name = "y", .data = targets}};
    taut_error error;
    taut_source *source = NULL;
    taut_result *result = NULL;
    bool failed = taut_source_from_arrays(columns, 2, 5, &source, &error) ||
                  taut_fit(source, "y ~ g", NULL, &result, &error);
    taut_source_free(source);
    *state = result;
    return failed;
}

static int free_example(void **state) {
    taut_result_free(*state);
    return 0;
}

static void a_fragment_has_escaped_tables_and_no_page_around_them(void **state) {
    Arena arena = {0};
    Buffer out = {.arena = &arena};
    taut_error error;
    assert_int_equal(
        taut_result_write(*state, TAUT_HTML_TABLES, (taut_writer){append, &out}, &error), TAUT_OK);
    const char *html = buffer_string(&out);
    assert_contains(html, "g[&lt;script&gt;]</td>");
    assert_contains(html, ">6.5</td>");
    assert_null(strstr(html, "<script"));
    assert_null(strstr(html, "<body"));
    assert_null(strstr(html, "<svg"));
    arena_free(&arena);
}

static void without_rows_only_the_coefficients_are_charted(void **state) {
    taut_error error;
    assert_string_equal(taut_result_chart_name(*state, 0), "coefficients");
    assert_null(taut_result_chart_name(*state, 1));
    assert_int_equal(taut_result_chart(*state, 1, (taut_writer){refuse, NULL}, &error),
                     TAUT_BAD_USAGE);
}

static void a_writer_that_fails_fails_the_call(void **state) {
    taut_error error;
    for (taut_format format = TAUT_TEXT; format <= TAUT_HTML_TABLES; format++) {
        assert_int_equal(taut_result_write(*state, format, (taut_writer){refuse, NULL}, &error),
                         TAUT_IO_ERROR);
        assert_contains(error.message, strerror(ENOSPC));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fragment_has_escaped_tables_and_no_page_around_them),
        cmocka_unit_test(without_rows_only_the_coefficients_are_charted),
        cmocka_unit_test(a_writer_that_fails_fails_the_call),
    };
    return cmocka_run_group_tests(tests, fit_example, free_example);
}
