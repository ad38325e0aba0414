/* --anova, --hypothesis and --covariance, as JSON. */
#include "report/json.h"

static void put_f_test(JsonWriter *json, const taut_test *test) {
    write_count(json, "df", (int64_t)test->df);
    write_number(json, "df_denominator", test->df_denominator);
    write_number(json, "f", test->f);
    write_number(json, "p_value", test->p_value);
}

static void put_covariance(JsonWriter *json, const double *covariance, size_t count) {
    write_open(json, "covariance", '[', LINE_BY_LINE);
    for (size_t i = 0; i < count; i++) {
        write_open(json, NULL, '[', ON_ONE_LINE);
        for (size_t j = 0; j < count; j++)
            write_number(json, NULL, covariance[i * count + j]);
        write_close(json, ']');
    }
    write_close(json, ']');
}

void put_tests(JsonWriter *json, const taut_result *result) {
    if (result->anova)
        JSON_OBJECTS (json, "anova", i, result->anova_count) {
            put_text(json, "term", result->anova[i].name);
            put_f_test(json, &result->anova[i]);
        }
    if (result->hypotheses)
        JSON_OBJECTS (json, "hypotheses", i, result->hypothesis_count) {
            put_text(json, "text", result->hypotheses[i].name);
            write_number(json, "estimate", result->hypotheses[i].estimate);
            write_number(json, "std_error", result->hypotheses[i].std_error);
            put_f_test(json, &result->hypotheses[i]);
        }
    if (result->covariance)
        put_covariance(json, result->covariance, model_layout(result->model)->count);
}
