/* What the playground asks of the library: one line through its points, and that line's errors. */
#include "taut.h"

#include <math.h>

typedef struct {
    double x, y;
} Point;

/* All doubles, so that engine.js can read it as an array. */
typedef struct {
    double intercept, slope;
    double train_mse, train_mae;
    double test_mse, test_mae;
    double above, on, below, unique; /* for the absolute loss */
} Line;

/* Fits the first `training` of `count` points. Returns NULL, or a message that lasts until the next
 * call. */
const char *fit_line(const Point *points, size_t training, size_t count, bool absolute, Line *line);

typedef struct {
    taut_array columns[2];
} Table;

static Table table_of(const Point *points) {
    return (Table){{
        {.name = "x", .data = &points->x, .element = TAUT_FLOAT64, .stride = sizeof(Point)},
        {.name = "y", .data = &points->y, .element = TAUT_FLOAT64, .stride = sizeof(Point)},
    }};
}

static taut_status score(const taut_result *fit, const Point *points, size_t count,
                         taut_metrics *metrics, taut_error *error) {
    *metrics = (taut_metrics){.mse = NAN, .mae = NAN};
    if (count == 0)
        return TAUT_OK;
    Table table = table_of(points);
    taut_source *source = NULL;
    taut_result *result = NULL;
    taut_status status = taut_source_from_arrays(table.columns, 2, count, &source, error);
    if (status == TAUT_OK)
        status = taut_score(taut_result_model(fit), source, NULL, &result, error);
    if (status == TAUT_OK)
        *metrics = *taut_result_metrics(result, TAUT_TEST);
    taut_result_free(result);
    taut_source_free(source);
    return status;
}

static Line line_of(const taut_result *fit, const taut_metrics *train, const taut_metrics *test) {
    size_t count = 0;
    const taut_coefficient *coefficients = taut_result_coefficients(fit, &count);
    const taut_certificate *given = taut_result_certificate(fit);
    taut_certificate proof = given ? *given : (taut_certificate){0};
    return (Line){
        .intercept = coefficients[0].estimate,
        .slope = coefficients[1].estimate,
        .train_mse = train->mse,
        .train_mae = train->mae,
        .test_mse = test->mse,
        .test_mae = test->mae,
        .above = (double)proof.above,
        .on = (double)proof.on,
        .below = (double)proof.below,
        .unique = proof.unique,
    };
}

const char *fit_line(const Point *points, size_t training, size_t count, bool absolute,
                     Line *line) {
    static taut_error error;
    Table table = table_of(points);
    taut_problem problem = {.columns = table.columns, .column_count = 2, .rows = training};
    taut_options options = {.loss = absolute ? "absolute" : "squared", .se = "none"};
    taut_result *fit = NULL;
    taut_metrics train;
    taut_metrics test;
    bool failed = taut_fit_arrays(&problem, &options, &fit, &error) ||
                  score(fit, points, training, &train, &error) ||
                  score(fit, points + training, count - training, &test, &error);
    if (!failed)
        *line = line_of(fit, &train, &test);
    taut_result_free(fit);
    return failed ? error.message : NULL;
}
