/* How a penalty was tuned, and what each strength does to the coefficients. */
#include "report/document.h"
#include "report/gallery.h"

static bool was_tuned(const taut_result *result) {
    return result->model && result->model->penalty.step_count > 0;
}

static void open_over_lambda(Chart *chart, const taut_penalty *penalty) {
    chart->x = (Scale){.kind = SCALE_POWERS, .title = "λ, the penalty's strength"};
    scale_include(&chart->x, penalty->path[0].lambda);
    scale_include(&chart->x, penalty->path[penalty->step_count - 1].lambda);
    chart_open(chart);
}

static void draw_tuning(const taut_result *result, Chart *chart) {
    const taut_penalty *penalty = &result->model->penalty;
    size_t count = penalty->step_count;
    chart->title = "Tuning the penalty";
    chart->caption =
        "The error in folds of the fitted rows. Too weak a penalty fits noise, and too "
        "strong a one misses real effects. The lowest point was picked for being low, "
        "so it is no test error.";
    chart->y.title =
        phrase(chart->out->arena, "RMSE of %s", design_target(result->model->design)->label);
    Point *line = NEW_RAW(chart->out->arena, Point, 3 * count);
    if (!line)
        return;
    Point *band = line + count;
    for (size_t i = 0; i < count; i++) {
        const taut_penalty_step *step = &penalty->path[i];
        line[i] = (Point){step->lambda, step->rmse};
        band[i] = (Point){step->lambda, step->rmse + step->rmse_se};
        band[2 * count - 1 - i] = (Point){step->lambda, step->rmse - step->rmse_se};
        scale_include(&chart->y, step->rmse + step->rmse_se);
        scale_include(&chart->y, step->rmse - step->rmse_se);
    }
    chart_explain(chart, MARK_LINE, INK_TRAIN, "error");
    chart_explain(chart, MARK_BAND, INK_TRAIN, "one standard error");
    open_over_lambda(chart, penalty);
    chart_path(chart, band, 2 * count, MARK_BAND, INK_TRAIN);
    chart_path(chart, line, count, MARK_LINE, INK_TRAIN);
    chart_rule_at_x(chart, penalty->lambda, "chosen");
    chart_close(chart);
}

const ChartKind tuning_chart = {"tuning", false, was_tuned, draw_tuning};

static bool has_traces(const taut_result *result) {
    return was_tuned(result) && result->model->traces.count > 0;
}

static void draw_path(const taut_result *result, Chart *chart) {
    static const Ink named[] = {INK_TRAIN, INK_TEST, INK_MODEL};
    Arena *arena = chart->out->arena;
    const taut_model *model = result->model;
    const PenaltyTraces *traces = &model->traces;
    size_t steps = model->penalty.step_count;
    chart->title = "The coefficients' paths";
    chart->caption = phrase(
        arena, "How far %s moves with a standard deviation of each of %s, as the penalty grows.",
        design_target(model->design)->label,
        traces->count == MOST_TRACES ? phrase(arena, "the %d weightiest columns", MOST_TRACES)
                                     : "the columns");
    chart->y.title = "effect of a standard deviation";
    Point *points = NEW_RAW(arena, Point, steps);
    if (!points)
        return;
    scale_include(&chart->y, 0);
    for (size_t i = 0; i < traces->count * steps; i++)
        scale_include(&chart->y, traces->values[i]);
    for (size_t t = 0; t < size_min(traces->count, COUNT_OF(named)); t++)
        chart_explain(chart, MARK_LINE, named[t], model->coefficients[traces->columns[t]].name);
    open_over_lambda(chart, &model->penalty);
    for (size_t t = traces->count; t-- > 0;) {
        for (size_t i = 0; i < steps; i++)
            points[i] = (Point){model->penalty.path[i].lambda, traces->values[t * steps + i]};
        chart_path(chart, points, steps, MARK_LINE, t < COUNT_OF(named) ? named[t] : INK_QUIET);
    }
    chart_rule_at_x(chart, model->penalty.lambda, "chosen");
    chart_close(chart);
}

const ChartKind path_chart = {"path", false, has_traces, draw_path};
