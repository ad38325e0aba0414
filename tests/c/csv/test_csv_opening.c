/* What opening a file finds out about its columns, and that it can be cancelled. */
#include "base/buffer.h"
#include "reading.h"

static ColumnInfo first_column(const char *name, bool sparse, int step, int rows) {
    Arena arena = {0};
    Buffer text = {.arena = &arena};
    buffer_print(&text, "%s,y\n", name);
    for (int i = 0; i < rows; i++) {
        int number = 2000 + (step ? step * i : i * 7 % 11);
        buffer_print(&text, sparse && i >= rows / 4 ? ",1\n" : "%d,1\n", number);
    }
    taut_source *source = NULL;
    taut_error error;
    assert_ok(open_text((Text){text.bytes, text.length}, NULL, &source, &error), error);
    ColumnInfo column = source->schema.columns[0];
    taut_source_free(source);
    arena_free(&arena);
    return column;
}

static void roles_need_both_a_name_and_values(void **state) {
    (void)state;
    const struct {
        const char *name;
        int step; /* 0 for values that recur */
        bool counts_rows, holds_codes, holds_years;
    } cases[] = {
        {"Id", 1, true, false, false},           {"order_no", 3, true, false, false},
        {"Unnamed: 0", 0, true, false, false},   {"StoreID", 0, false, true, false},
        {"Store Number", 0, false, true, false}, {"zip", 0, false, true, false},
        {"Yr Sold", 0, false, false, true},      {"Year Built", 0, false, false, false},
        {"NO", 0, false, false, false},          {"dose", 1, false, false, false},
        {"humid", 1, false, false, false},       {"Mach number", 0, false, false, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ColumnInfo column = first_column(cases[i].name, false, cases[i].step, 30);
        if (column.counts_rows != cases[i].counts_rows ||
            column.holds_codes != cases[i].holds_codes ||
            column.holds_years != cases[i].holds_years || column.mostly_empty)
            fail_msg("%s", cases[i].name);
    }
}

static void emptiness_is_judged_by_the_whole_column(void **state) {
    (void)state;
    assert_true(first_column("x", true, 0, 40).mostly_empty);
    assert_true(first_column("x", true, 0, 40000).mostly_empty);
    assert_false(first_column("x", false, 0, 40000).mostly_empty);
}

static void a_convention_comes_back_from_its_settings(void **state) {
    (void)state;
    Arena arena = {0};
    const Convention written = {.mark = ',',
                                .unit = "km/h",
                                .small = true,
                                .abbreviated = true,
                                .order = ORDER_MONTH_FIRST,
                                .numbering = NUMBERED_DAYS,
                                .first_year = 1925,
                                .date_format = "%d=%m",
                                .missing = (const char *[]){"-200", "na=x"},
                                .missing_count = 2};
    size_t count = 0;
    const char **settings = convention_write(&arena, &written, &count);
    Convention read = {0};
    for (size_t i = 0; i < count; i++)
        assert_true(convention_read(&arena, settings[i], &read));
    assert_true(read.mark == ',' && read.small && read.abbreviated && read.first_year == 1925);
    assert_true(read.order == ORDER_MONTH_FIRST && read.numbering == NUMBERED_DAYS);
    assert_string_equal(read.unit, "km/h");
    assert_string_equal(read.date_format, "%d=%m");
    assert_int_equal(read.missing_count, 2);
    assert_true(read.missing && strcmp(read.missing[1], "na=x") == 0);
    assert_false(convention_read(&arena, "decimal=;", &read));
    assert_false(convention_read(&arena, "colour=red", &read));
    arena_free(&arena);
}

static bool refuse(void *context, int pass, double share) {
    (void)context;
    (void)pass;
    (void)share;
    return false;
}

/* The empty column makes it search the whole file, and the encoding makes it recode that. */
static void opening_can_be_cancelled(void **state) {
    (void)state;
    Arena arena = {0};
    Buffer text = {.arena = &arena};
    buffer_add(&text, "x,y,late\n");
    while (text.length < 4 << 20)
        buffer_add(&text, "1.5,2.5,\n");
    const char *const encodings[] = {NULL, "latin1"};
    for (size_t i = 0; i < COUNT_OF(encodings); i++) {
        taut_options options = {.encoding = encodings[i], .threads = 1, .progress = refuse};
        taut_source *source = NULL;
        taut_error error;
        assert_int_equal(open_text((Text){text.bytes, text.length}, &options, &source, &error),
                         TAUT_CANCELLED);
        assert_null(source);
    }
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(roles_need_both_a_name_and_values),
        cmocka_unit_test(emptiness_is_judged_by_the_whole_column),
        cmocka_unit_test(a_convention_comes_back_from_its_settings),
        cmocka_unit_test(opening_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
