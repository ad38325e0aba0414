/* A model with a fit for each level, as a C program reads it. */
#include "base/buffer.h"
#include "csv/reading.h"

/* In the rows of each pair, y is 1 + slope * x. The last pair has too few to fit. */
static const char table[] = "shop,aisle,x,y\n"
                            "b,10,0,1\nb,10,1,5\nb,10,2,9\n"
                            "b,9,0,1\nb,9,1,4\nb,9,2,7\n"
                            "a,9,0,1\na,9,1,3\na,9,2,5\n"
                            "c,9,1,1\n";

static const struct {
    const char *shop, *aisle;
    double slope;
} levels[] = {{"a", "9", 2}, {"b", "9", 3}, {"b", "10", 4}, {"c", "9", NAN}};

static void assert_levels(const taut_model *model, size_t count) {
    for (size_t i = 0; i < count; i++) {
        assert_string_equal(taut_model_each_label(model, i, 0), levels[i].shop);
        assert_string_equal(taut_model_each_label(model, i, 1), levels[i].aisle);
        assert_null(taut_model_each_label(model, i, 2));
        taut_coefficient coefficients[2];
        taut_model_each_coefficients(model, i, coefficients);
        assert_string_equal(coefficients[1].name, "x");
        if (isnan(levels[i].slope)) {
            assert_true(isnan(coefficients[1].estimate));
            continue;
        }
        assert_close(coefficients[0].estimate, 1, 1e-12);
        assert_close(coefficients[1].estimate, levels[i].slope, 1e-12);
    }
    assert_null(taut_model_each_label(model, count, 0));
}

static taut_result *fit(const char *each) {
    taut_source *source = NULL;
    taut_result *result = NULL;
    taut_error error;
    assert_ok(open_text(text_of(table), NULL, &source, &error), error);
    assert_ok(taut_fit(source, "y ~ x", &(taut_options){.each = each}, &result, &error), error);
    taut_source_free(source);
    return result;
}

static int append(void *buffer, const char *bytes, size_t length) {
    buffer_append(buffer, bytes, length);
    return 0;
}

static void levels_come_in_order_before_and_after_saving(void **state) {
    (void)state;
    taut_result *result = fit("shop,aisle");
    assert_levels(taut_result_model(result), COUNT_OF(levels));

    Arena arena = {0};
    Buffer saved = {.arena = &arena};
    taut_model *model = NULL;
    taut_error error;
    assert_ok(taut_model_write(taut_result_model(result), (taut_writer){append, &saved}, &error),
              error);
    assert_ok(taut_model_read(saved.bytes, saved.length, &model, &error), error);
    assert_levels(model, COUNT_OF(levels) - 1); /* a file holds only those that have fits */
    taut_model_free(model);
    taut_result_free(result);
    arena_free(&arena);
}

static void a_single_fit_has_no_levels(void **state) {
    (void)state;
    taut_result *result = fit(NULL);
    assert_null(taut_model_each_label(taut_result_model(result), 0, 0));
    taut_result_free(result);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(levels_come_in_order_before_and_after_saving),
        cmocka_unit_test(a_single_fit_has_no_levels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
