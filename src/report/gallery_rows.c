/* Charts with a dot for each row. */
#include "evaluate/sketch.h"
#include "numeric/distributions.h"
#include "report/cloud.h"
#include "report/document.h"
#include "report/gallery.h"
#include "report/wording.h"
#include "table/date.h"

#include <stdlib.h>

static bool has_dots(const taut_result *result) {
    return result->sketch && result->sketch->count > 0;
}

static Cloud gather(const Sketch *sketch, Point (*place)(const Dot *), Chart *chart) {
    Cloud cloud = cloud_new(chart, sketch->count);
    for (const Dot *dot = sketch->dots; dot < sketch->dots + sketch->count; dot++)
        cloud_add(chart, &cloud, dot->role, place(dot));
    cloud_explain(chart, &cloud);
    return cloud;
}

/* ---- The data and the fitted line ----------------------------------------------------------- */

enum { LINE_POINTS = 81 };

static bool has_line(const taut_result *result) {
    return has_dots(result) && result->sketch->feature && result->model;
}

static Point by_feature(const Dot *dot) {
    return (Point){dot->feature, dot->actual};
}

static Point by_date_feature(const Dot *dot) {
    return (Point){dot->feature * SECONDS_PER_DAY, dot->actual};
}

/* A band's outline runs along its top and back along its foot. */
typedef struct {
    Point line[LINE_POINTS];
    Point line_band[2 * LINE_POINTS], row_band[2 * LINE_POINTS];
} Trace;

static void trace_line(const taut_result *result, Chart *chart, Trace *trace) {
    double unit = result->sketch->feature_is_date ? SECONDS_PER_DAY : 1;
    double first = chart->x.least;
    double step = (chart->x.greatest - first) / (LINE_POINTS - 1);
    for (size_t i = 0; i < LINE_POINTS; i++) {
        double x = first + step * (double)i;
        LinePoint at = sketch_line_at(result->model, x / unit);
        size_t back = 2 * LINE_POINTS - 1 - i;
        trace->line[i] = (Point){x, at.height};
        trace->line_band[i] = (Point){x, at.line_high};
        trace->line_band[back] = (Point){x, at.line_low};
        trace->row_band[i] = (Point){x, at.row_high};
        trace->row_band[back] = (Point){x, at.row_low};
        scale_include(&chart->y, at.height);
    }
}

static void draw_line(const taut_result *result, Chart *chart) {
    Arena *arena = chart->out->arena;
    const Sketch *sketch = result->sketch;
    chart->title = phrase(arena, "%s against %s", result->target, sketch->feature);
    chart->caption = phrase(arena,
                            "The line is the fitted %s. A curve or a fan in the dots around it is "
                            "something that the model misses.",
                            centre_words(result->loss).text);
    chart->x = (Scale){.kind = sketch->feature_is_date ? SCALE_DATES : SCALE_NUMBERS,
                       .title = sketch->feature};
    chart->y.title = result->target;
    Cloud cloud = gather(sketch, sketch->feature_is_date ? by_date_feature : by_feature, chart);
    Trace trace;
    trace_line(result, chart, &trace);

    Figure level = level_words(result->model->level);
    chart_explain(chart, MARK_LINE, INK_MODEL, "fit");
    if (!isnan(trace.line_band[0].y))
        chart_explain(chart, MARK_BAND, INK_MODEL, phrase(arena, "%s for the line", level.text));
    if (!isnan(trace.row_band[0].y))
        chart_explain(chart, MARK_WASH, INK_MODEL, phrase(arena, "%s for a new row", level.text));
    chart_open(chart);
    chart_path(chart, trace.row_band, COUNT_OF(trace.row_band), MARK_WASH, INK_MODEL);
    chart_path(chart, trace.line_band, COUNT_OF(trace.line_band), MARK_BAND, INK_MODEL);
    cloud_draw(chart, &cloud);
    chart_path(chart, trace.line, LINE_POINTS, MARK_LINE, INK_MODEL);
    chart_close(chart);
}

const ChartKind line_chart = {"fitted-line", true, has_line, draw_line};

/* ---- Predictions and residuals -------------------------------------------------------------- */

static Point by_agreement(const Dot *dot) {
    return (Point){dot->actual, dot->predicted};
}

static void draw_agreement(const taut_result *result, Chart *chart) {
    chart->title = "Predicted against actual";
    chart->caption = "A perfect model would put every dot on the dashed line.";
    chart->x.title = phrase(chart->out->arena, "actual %s", result->target);
    chart->y.title = phrase(chart->out->arena, "predicted %s", result->target);
    Cloud cloud = gather(result->sketch, by_agreement, chart);
    double least = fmin(chart->x.least, chart->y.least);
    double greatest = fmax(chart->x.greatest, chart->y.greatest);
    Point diagonal[] = {{least, least}, {greatest, greatest}};
    chart_include(chart, diagonal[0]);
    chart_include(chart, diagonal[1]);
    chart_open(chart);
    cloud_draw(chart, &cloud);
    chart_path(chart, diagonal, 2, MARK_DASHES, INK_MODEL);
    chart_close(chart);
}

const ChartKind agreement_chart = {"predicted-actual", false, has_dots, draw_agreement};

static Point by_residual(const Dot *dot) {
    return (Point){dot->predicted, dot->actual - dot->predicted};
}

static void draw_residuals(const taut_result *result, Chart *chart) {
    chart->title = "Residuals against predictions";
    chart->caption = "An even band around zero is good. A curve means a missing term, and a fan "
                     "means errors of unequal size.";
    chart->x.title = phrase(chart->out->arena, "predicted %s", result->target);
    chart->y.title = "residual (actual less predicted)";
    Cloud cloud = gather(result->sketch, by_residual, chart);
    scale_include(&chart->y, 0);
    chart_open(chart);
    cloud_draw(chart, &cloud);
    chart_rule_at_y(chart, 0);
    chart_close(chart);
}

const ChartKind residual_chart = {"residuals", false, has_dots, draw_residuals};

/* ---- Normal quantiles ----------------------------------------------------------------------- */

static Point by_sampled_residual(const Dot *dot) {
    return (Point){0, dot->extreme ? NAN : dot->actual - dot->predicted};
}

static int lowest_first(const void *left, const void *right) {
    double a = ((const Point *)left)->y;
    double b = ((const Point *)right)->y;
    return (a > b) - (a < b);
}

static double normal_score(size_t rank, size_t count) {
    return normal_quantile(((double)rank + 0.5) / (double)count);
}

/* Gives sorted residuals their scores. It keeps all in the tails, and fewer where they crowd. */
static size_t score_residuals(Point *points, size_t count, Chart *chart) {
    enum { CROWDING = 40 };
    size_t kept = 0;
    for (size_t i = 0; i < count; i += 1 + (i < count - i ? i : count - i) / CROWDING) {
        points[kept] = (Point){normal_score(i, count), points[i].y};
        chart_include(chart, points[kept++]);
    }
    return kept;
}

static void draw_normal(const taut_result *result, Chart *chart) {
    chart->title = "Are the residuals bell-shaped?";
    chart->caption =
        "If so, the dots follow the dashed line. Ends that bend away from it mean that large "
        "errors are more common, or less, than prediction intervals assume.";
    chart->x.title = "normal quantile";
    chart->y.title = "residual";
    Cloud cloud = gather(result->sketch, by_sampled_residual, chart);
    Role larger = cloud.counts[ROLE_TEST] > cloud.counts[ROLE_TRAIN] ? ROLE_TEST : ROLE_TRAIN;
    size_t count = cloud.counts[larger];
    for (Role role = 0; count > 0 && role < ROLE_COUNT; role++)
        qsort(cloud.points[role], cloud.counts[role], sizeof(Point), lowest_first);

    /* As in R, the line passes through the quartiles. */
    Point line[] = {{NAN, NAN}, {NAN, NAN}};
    if (count > 1) {
        double lower = cloud.points[larger][count / 4].y;
        double upper = cloud.points[larger][count - 1 - count / 4].y;
        double reach =
            normal_score(0, count) / normal_score(count / 4, count) * (upper - lower) / 2;
        line[0] = (Point){normal_score(0, count), (lower + upper) / 2 - reach};
        line[1] = (Point){-line[0].x, (lower + upper) / 2 + reach};
    }
    chart_include(chart, line[0]);
    chart_include(chart, line[1]);
    for (Role role = 0; role < ROLE_COUNT; role++)
        cloud.counts[role] = score_residuals(cloud.points[role], cloud.counts[role], chart);
    chart_open(chart);
    cloud_draw(chart, &cloud);
    chart_path(chart, line, 2, MARK_DASHES, INK_MODEL);
    chart_close(chart);
}

const ChartKind normal_chart = {"normal-quantiles", false, has_dots, draw_normal};
