/* Each allocation in turn fails while a workbook, and a folder that holds one, are opened. */
#include "faults/failing.h"
#include "xlsx/workbook.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void assert_whole(taut_source *source, int64_t rows) {
    taut_result *result = NULL;
    taut_error error;
    if (taut_fit(source, "y ~ x", NULL, &result, &error) != TAUT_OK)
        fail_msg("%s", error.message);
    assert_int_equal(taut_result_metrics(result, TAUT_TRAIN)->rows, rows);
    assert_close(taut_result_coefficients(result, &(size_t){0})[1].estimate, 3, 1e-12);
    taut_result_free(result);
}

static void open_under_each_shortage(const char *path, int64_t rows, bool lasting) {
    bool refused = true;
    for (int64_t first = 0; refused; first++) {
        taut_source *source = NULL;
        taut_error error;
        shortage_begin((Shortage){ALLOCATION, first, lasting});
        taut_status status = taut_source_open(path, &(taut_options){.threads = 1}, &source, &error);
        refused = shortage_end();
        if (status == TAUT_OK)
            assert_whole(source, rows);
        else if (status != TAUT_NO_MEMORY || !refused || source)
            fail_msg("allocation %lld: %s", (long long)first, error.message);
        taut_source_free(source);
    }
}

static void a_source_is_whole_or_says_that_memory_ran_out(void **state) {
    (void)state;
    char folder[] = "/tmp/taut-test-XXXXXX";
    assert_non_null(mkdtemp(folder));
    assert_int_equal(chdir(folder), 0);
    write_file("a.csv", "Title\n\nx;y;z\n1,5;4,5;a\n2;6;b\n");
    write_workbook("b.xlsx", "0.0", 5);
    write_file("c.csv", "y,x\n7.5,2.5\n");
    for (int lasting = 0; lasting < 2; lasting++) {
        open_under_each_shortage("b.xlsx", 5, lasting);
        open_under_each_shortage(".", 8, lasting);
    }
    assert_int_equal(unlink("a.csv") | unlink("b.xlsx") | unlink("c.csv") | rmdir(folder), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_source_is_whole_or_says_that_memory_ran_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
