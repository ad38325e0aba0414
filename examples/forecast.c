/* Evaluates a model of ice-cream sales, then predicts three days from a weather forecast.
 *
 *     cc forecast.c $(pkg-config --cflags --libs taut) -o forecast
 *     ./forecast ice-cream.csv
 */
#include <errno.h>
#include <stdio.h>
#include <taut.h>

static int write_to_stream(void *stream, const char *bytes, size_t length) {
    return fwrite(bytes, 1, length, stream) == length ? 0 : errno;
}

static taut_status evaluate(const char *path, taut_result **result, taut_error *error) {
    taut_options options = {.time = "Date", .test = "20%"};
    taut_source *sales = NULL;
    taut_status status = taut_source_open(path, &options, &sales, error);
    if (status == TAUT_OK)
        status = taut_evaluate(sales, "Sales ~ Temperature + Rainfall", &options, result, error);
    taut_source_free(sales);
    return status;
}

static void describe(const taut_result *result) {
    size_t count = 0;
    const taut_coefficient *coefficients = taut_result_coefficients(result, &count);
    for (size_t i = 0; i < count; i++)
        printf("%-12s %8.2f +- %.2f\n", coefficients[i].name, coefficients[i].estimate,
               coefficients[i].std_error);
    printf("Test RMSE: %.2f\n\n", taut_result_metrics(result, TAUT_TEST)->rmse);
}

static taut_status predict(const taut_model *model, taut_error *error) {
    enum { DAYS = 3 };
    const double temperature[DAYS] = {18, 24.5, 29};
    const double rainfall[DAYS] = {6, 0, 0};
    const taut_array columns[] = {
        {.name = "Temperature", .data = temperature, .element = TAUT_FLOAT64},
        {.name = "Rainfall", .data = rainfall, .element = TAUT_FLOAT64},
    };
    taut_options options = {.interval = true};
    taut_destination screen = {TAUT_AS_CSV, {write_to_stream, stdout}};

    taut_source *weather = NULL;
    taut_result *counts = NULL;
    taut_status status = taut_source_from_arrays(columns, 2, DAYS, &weather, error);
    if (status == TAUT_OK)
        status = taut_predict(model, weather, &options, screen, &counts, error);
    taut_result_free(counts);
    taut_source_free(weather);
    return status;
}

int main(int count, char **arguments) {
    taut_error error;
    taut_result *result = NULL;
    taut_status status = evaluate(count > 1 ? arguments[1] : "ice-cream.csv", &result, &error);
    if (status == TAUT_OK) {
        describe(result);
        status = predict(taut_result_model(result), &error);
    }
    if (status != TAUT_OK)
        fprintf(stderr, "%s\n%s\n", error.message, error.hint);
    taut_result_free(result);
    return status != TAUT_OK;
}
