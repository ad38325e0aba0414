#include "table/schema.h"

#include "testing.h"

static taut_status find(const char *name, size_t *index, taut_error *error) {
    ColumnInfo columns[] = {
        {.name = "total_bill"},
        {.name = "Stra\u00DFe"},
        {.name = "rain"},
        {.name = "Rain"},
        {.name = "twin"},
        {.name = "twin"},
        {.name = "Temperature (C)"},
    };
    Schema schema = {.columns = columns, .count = COUNT_OF(columns)};
    size_t unindexed = *index;
    taut_status status = schema_find(&schema, name, &unindexed, error);
    Arena arena = {0};
    assert_int_equal(schema_index(&arena, &schema, error), TAUT_OK);
    assert_int_equal(schema_find(&schema, name, index, error), status);
    assert_int_equal(*index, unindexed);
    arena_free(&arena);
    return status;
}

static void an_exact_name_wins_over_another_case(void **state) {
    (void)state;
    const char *const names[] = {"TOTAL_BILL", "STRASSE", "rain", "Rain"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        size_t index = SIZE_MAX;
        taut_error error;
        assert_int_equal(find(names[i], &index, &error), TAUT_OK);
        assert_int_equal(index, i);
    }
}

static void an_ambiguous_name_is_refused(void **state) {
    (void)state;
    size_t index = 0;
    taut_error error;
    assert_int_equal(find("RAIN", &index, &error), TAUT_BAD_FORMULA);
    assert_contains(error.message, "\"rain\" or the column \"Rain\"");
    assert_int_equal(find("twin", &index, &error), TAUT_BAD_DATA);
    assert_contains(error.message, "columns 5 and 6");
}

static void an_unknown_name_gets_a_suggestion(void **state) {
    (void)state;
    const char *const hints[][2] = {
        {"totalbil", "did you mean \"total_bill\""},
        {"temp", "did you mean \"Temperature (C)\""},
        {"q", "the columns are \"total_bill\", "},
    };
    for (size_t i = 0; i < COUNT_OF(hints); i++) {
        size_t index = 0;
        taut_error error;
        assert_int_equal(find(hints[i][0], &index, &error), TAUT_BAD_FORMULA);
        assert_contains(error.hint, hints[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_exact_name_wins_over_another_case),
        cmocka_unit_test(an_ambiguous_name_is_refused),
        cmocka_unit_test(an_unknown_name_gets_a_suggestion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
