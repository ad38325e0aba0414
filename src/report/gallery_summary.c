/* Charts of a result's own figures, which need no rows. */
#include "report/document.h"
#include "report/gallery.h"
#include "report/wording.h"

#include <stdlib.h>

/* ---- Estimates with intervals, one to a row ------------------------------------------------- */

typedef struct {
    const char *name;
    double value, low, high;
} Estimate;

enum { FEW_ESTIMATES = 12, MOST_ESTIMATES = 30 };

static void draw_estimates(Chart *chart, const Estimate *estimates, size_t count, Ink ink) {
    const char *names[MOST_ESTIMATES];
    chart->row_count = size_min(count, MOST_ESTIMATES);
    scale_include(&chart->x, 0);
    for (size_t i = 0; i < chart->row_count; i++) {
        names[i] = estimates[i].name;
        scale_include(&chart->x, estimates[i].value);
        scale_include(&chart->x, estimates[i].low);
        scale_include(&chart->x, estimates[i].high);
    }
    /* Keeps the line at zero clear of the names. */
    scale_include(&chart->x, -0.001 * chart->x.greatest);
    chart->rows = names;
    chart_open(chart);
    chart->rows = NULL;
    chart_rule_at_x(chart, 0, NULL);
    for (size_t i = 0; i < chart->row_count; i++) {
        double y = (double)i;
        chart_path(chart, (Point[]){{estimates[i].low, y}, {estimates[i].high, y}}, 2, MARK_LINE,
                   ink);
        chart_points(chart, &(Point){estimates[i].value, y}, 1, ink);
    }
    chart_close(chart);
}

static bool is_standardized(const taut_model *model, size_t column) {
    bool intercept = column == 0 && model_layout(model)->intercept;
    return !intercept && isfinite(model->coefficients[column].standardized);
}

static size_t count_standardized(const taut_model *model) {
    size_t count = 0;
    for (size_t i = 0; model && i < model_layout(model)->count; i++)
        count += is_standardized(model, i);
    return count;
}

static bool has_many_coefficients(const taut_result *result) {
    return count_standardized(result->model) > FEW_ESTIMATES;
}

static bool has_few_coefficients(const taut_result *result) {
    return count_standardized(result->model) > 0 && !has_many_coefficients(result);
}

static int largest_first(const void *left, const void *right) {
    const Estimate *a = left;
    const Estimate *b = right;
    if (fabs(a->value) == fabs(b->value))
        return strcmp(a->name, b->name);
    return fabs(a->value) > fabs(b->value) ? -1 : 1;
}

static void draw_coefficients(const taut_result *result, Chart *chart) {
    Arena *arena = chart->out->arena;
    const taut_model *model = result->model;
    Estimate *estimates = NEW(arena, Estimate, model_layout(model)->count);
    size_t count = 0;
    for (size_t i = 0; estimates && i < model_layout(model)->count; i++) {
        const taut_coefficient *c = &model->coefficients[i];
        if (is_standardized(model, i))
            estimates[count++] =
                (Estimate){c->name, c->standardized, c->low / c->estimate * c->standardized,
                           c->high / c->estimate * c->standardized};
    }
    if (count > 0)
        qsort(estimates, count, sizeof *estimates, largest_first);
    chart->title = "Standardised coefficients";
    if (count > MOST_ESTIMATES)
        chart->title = phrase(arena, "Standardised coefficients: the largest %d of %s",
                              MOST_ESTIMATES, grouped((int64_t)count).text);
    chart->caption = phrase(
        arena,
        "How far %s moves when a feature rises by one standard deviation and the others stay put.",
        design_target(model->design)->label);
    if (model->inference.variances)
        chart->caption =
            phrase(arena, "%s Where a %s interval crosses zero, even the direction is in doubt.",
                   chart->caption, level_words(model->level).text);
    chart->x.title =
        phrase(arena, "standard deviations of %s", design_target(model->design)->label);
    draw_estimates(chart, estimates, count, INK_TRAIN);
}

const ChartKind few_coefficients_chart = {"coefficients", false, has_few_coefficients,
                                          draw_coefficients};
const ChartKind many_coefficients_chart = {"coefficients", true, has_many_coefficients,
                                           draw_coefficients};

static bool has_ranking(const taut_result *result) {
    return result->ranked_count > 1;
}

static void draw_ranking(const taut_result *result, Chart *chart) {
    Arena *arena = chart->out->arena;
    Estimate estimates[MOST_ESTIMATES] = {0};
    for (size_t i = 0; i < result->ranked_count && i < MOST_ESTIMATES; i++) {
        const Standing *standing = &result->ranked[i].standing;
        estimates[i] = (Estimate){model_words(arena, result, i), standing->difference,
                                  standing->low, standing->high};
    }
    chart->title = "How far each model is behind the best";
    chart->caption = phrase(arena,
                            "Where a %s interval reaches zero, that model may be as good. The "
                            "other charts show the best model.",
                            level_words(result->ranked[0].level).text);
    chart->x.title =
        phrase(arena, "test %s above the best", result->ranked[0].standing.measure->heading);
    draw_estimates(chart, estimates, result->ranked_count, INK_TEST);
}

const ChartKind ranking_chart = {"comparison", true, has_ranking, draw_ranking};

/* ---- Errors along a sequence ---------------------------------------------------------------- */

typedef struct {
    const char *label;
    Ink ink;
    Point *points;
} Series;

/* Returns false if memory runs out. */
static bool allocate_series(Chart *chart, Series *series, size_t series_count, size_t length) {
    for (size_t s = 0; s < series_count; s++)
        series[s].points = NEW(chart->out->arena, Point, length);
    return !chart->out->arena->failed;
}

static void draw_series(Chart *chart, const Series *series, size_t series_count, size_t length,
                        bool joined) {
    scale_include(&chart->y, 0);
    for (size_t s = 0; s < series_count; s++) {
        chart_explain(chart, MARK_DOTS, series[s].ink, series[s].label);
        for (size_t i = 0; i < length; i++)
            chart_include(chart, series[s].points[i]);
    }
    chart_open(chart);
    for (size_t s = 0; s < series_count; s++) {
        if (joined)
            chart_path(chart, series[s].points, length, MARK_LINE, series[s].ink);
        chart_points(chart, series[s].points, length, series[s].ink);
    }
    chart_close(chart);
}

static bool has_folds(const taut_result *result) {
    return result->fold_count > 1;
}

static void draw_folds(const taut_result *result, Chart *chart) {
    const Measure *measure = result->loss.estimator->measure;
    chart->title = "Error by fold";
    chart->caption = "The more the test errors differ, the less a single split can be trusted.";
    chart->x = (Scale){.kind = SCALE_COUNTS, .title = "fold"};
    chart->y.title = measure->heading;
    Series series[] = {
        {"training", INK_TRAIN, NULL}, {"test", INK_TEST, NULL}, {"baseline", INK_QUIET, NULL}};
    if (!allocate_series(chart, series, COUNT_OF(series), result->fold_count))
        return;
    for (size_t i = 0; i < result->fold_count; i++) {
        const Scores *fold = &result->folds[i];
        series[0].points[i] = (Point){(double)i + 1, measure_in(measure, &fold->train)};
        series[1].points[i] = (Point){(double)i + 1, measure_in(measure, &fold->test)};
        series[2].points[i] = (Point){(double)i + 1, measure_in(measure, &fold->baseline)};
    }
    draw_series(chart, series, COUNT_OF(series), result->fold_count,
                split_is_ordered(&result->split));
}

const ChartKind fold_chart = {"folds", false, has_folds, draw_folds};

static bool has_steps(const taut_result *result) {
    return result->backtest && result->backtest->step_count > 1;
}

static void draw_steps(const taut_result *result, Chart *chart) {
    const Measure *measure = result->loss.estimator->measure;
    const Backtest *backtest = result->backtest;
    chart->title = "Error by distance ahead";
    chart->caption = "With few test windows, it also shows which times were hard to predict.";
    chart->x = (Scale){.kind = SCALE_COUNTS,
                       .title = phrase(chart->out->arena, "steps of %s ahead",
                                       span_words(backtest->step, 1).text)};
    chart->y.title = measure->heading;
    Series series = {"test", INK_TEST, NULL};
    if (!allocate_series(chart, &series, 1, backtest->step_count))
        return;
    for (size_t i = 0; i < backtest->step_count; i++)
        series.points[i] =
            (Point){(double)backtest->steps[i].step, measure_in(measure, &backtest->steps[i].test)};
    draw_series(chart, &series, 1, backtest->step_count, true);
}

const ChartKind step_chart = {"distance-ahead", false, has_steps, draw_steps};

static bool has_curve(const taut_result *result) {
    return result->curve_count > 0;
}

static void draw_curve(const taut_result *result, Chart *chart) {
    const Measure *measure = result->loss.estimator->measure;
    chart->title = "Would more rows help?";
    chart->caption = "Only if the test error is still falling at the right-hand end.";
    chart->x = (Scale){.kind = SCALE_COUNTS, .title = "training rows"};
    chart->y.title = measure->heading;
    Series series[] = {{"training", INK_TRAIN, NULL}, {"test", INK_TEST, NULL}};
    if (!allocate_series(chart, series, COUNT_OF(series), result->curve_count))
        return;
    for (size_t i = 0; i < result->curve_count; i++) {
        const CurvePoint *point = &result->curve[i];
        series[0].points[i] =
            (Point){(double)point->train.rows, measure_in(measure, &point->train)};
        series[1].points[i] = (Point){(double)point->train.rows, measure_in(measure, &point->test)};
    }
    draw_series(chart, series, COUNT_OF(series), result->curve_count, true);
}

const ChartKind curve_chart = {"learning-curve", false, has_curve, draw_curve};

static bool has_descent(const taut_result *result) {
    return result->model && result->model->loss_history_count > 1;
}

static void draw_descent(const taut_result *result, Chart *chart) {
    /* Steps are drawn ever more sparsely, because the loss falls ever more slowly. */
    enum { THINNING = 25 };
    const taut_model *model = result->model;
    size_t last = model->loss_history_count - 1;
    bool steep = model->loss_history[0] > 1000 * model->loss_history[last];
    chart->title = "Gradient descent's loss";
    chart->caption = "It levels off at the exact fit's error.";
    chart->x = (Scale){.kind = SCALE_COUNTS, .title = "step"};
    chart->y = (Scale){.kind = steep ? SCALE_POWERS : SCALE_NUMBERS, .title = "training MSE"};
    Point *points = NEW_RAW(chart->out->arena, Point, model->loss_history_count);
    if (!points)
        return;
    size_t count = 0;
    for (size_t step = 0; step < last; step += 1 + step / THINNING)
        points[count++] = (Point){(double)step, model->loss_history[step]};
    points[count++] = (Point){(double)last, model->loss_history[last]};
    scale_include(&chart->y, 0);
    for (size_t i = 0; i < count; i++)
        chart_include(chart, points[i]);
    chart_open(chart);
    chart_path(chart, points, count, MARK_LINE, INK_TRAIN);
    chart_close(chart);
}

const ChartKind descent_chart = {"gradient-descent", false, has_descent, draw_descent};
