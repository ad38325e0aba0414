/* What only a program can do to a source of many files. See also tests/cli/test_many_files.py. */
#include "base/text.h"
#include "testing.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { FILES = 20 };

static char folder[] = "/tmp/taut-test-XXXXXX";

static const char *path_of(int file) {
    static char path[64];
    print_to(path, sizeof path, "%s/%d.csv", folder, file);
    return path;
}

static void add_row(int file, const char *header) {
    FILE *out = fopen(path_of(file), "a");
    assert_non_null(out);
    fprintf(out, "%s%d,%d\n", header, file, 2 * file);
    fclose(out);
}

static int make_files(void **state) {
    (void)state;
    assert_non_null(mkdtemp(folder));
    for (int file = 0; file < FILES; file++)
        add_row(file, "x,y\n");
    return 0;
}

static int remove_files(void **state) {
    (void)state;
    for (int file = 0; file < FILES; file++)
        unlink(path_of(file));
    return rmdir(folder);
}

static taut_status fit(taut_source *source, taut_error *error) {
    taut_result *result = NULL;
    taut_status status = taut_fit(source, "y ~ x", NULL, &result, error);
    taut_result_free(result);
    return status;
}

static void the_working_folder_may_change_but_a_file_may_not(void **state) {
    (void)state;
    taut_source *source = NULL;
    taut_error error;
    assert_int_equal(chdir(folder), 0);
    assert_int_equal(taut_source_open("*.csv", NULL, &source, &error), TAUT_OK);
    assert_int_equal(chdir("/"), 0);
    assert_int_equal(fit(source, &error), TAUT_OK);
    add_row(7, "");
    assert_int_equal(fit(source, &error), TAUT_IO_ERROR);
    assert_contains(error.message, "7.csv: the file changed");
    taut_source_free(source);
}

static bool refuse(void *context, int pass, double share) {
    (void)context, (void)pass, (void)share;
    return false;
}

static void opening_on_threads_can_be_cancelled(void **state) {
    (void)state;
    for (int threads = 1; threads <= 3; threads += 2) {
        taut_options options = {.threads = threads, .progress = refuse};
        taut_source *source = NULL;
        taut_error error;
        assert_int_equal(taut_source_open(folder, &options, &source, &error), TAUT_CANCELLED);
        assert_null(source);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_working_folder_may_change_but_a_file_may_not),
        cmocka_unit_test(opening_on_threads_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, make_files, remove_files);
}
