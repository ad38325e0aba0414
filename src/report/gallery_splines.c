/* A chart for each spline that is a term: its fitted curve, among the partial residuals. */
#include "evaluate/sketch.h"
#include "formula/grammar.h"
#include "numeric/distributions.h"
#include "report/cloud.h"
#include "report/document.h"
#include "report/gallery.h"
#include "report/wording.h"
#include "table/date.h"

enum { CURVE_POINTS = 121 };

typedef struct {
    const taut_model *model;
    size_t index;        /* among the program's splines */
    const size_t *parts; /* its values; NULL if there is no such curve */
    bool interacts;
    SplineBasis basis;
} SplineCurve;

static bool is_in_interaction(const Terms *terms, size_t variable) {
    for (const Term *term = terms->terms; term < terms->terms + terms->count; term++)
        for (size_t i = 0; term->count > 1 && i < term->count; i++)
            if (term->variables[i] == variable)
                return true;
    return false;
}

/* With --each there is a curve for every level, and none is drawn. */
static SplineCurve find_curve(const taut_result *result, size_t rank) {
    const Design *design = result->model && result->sketch ? result->model->design : NULL;
    for (size_t t = 0; design && design->each.count == 0 && t < design->terms.count; t++) {
        const Term *term = &design->terms.terms[t];
        size_t variable = term->variables[0];
        if (term->count > 1 ||
            design->terms.variables[variable].expression->operation != OP_SPLINE || rank-- > 0)
            continue;
        return (SplineCurve){.model = result->model,
                             .index =
                                 design->program.steps[design->variables[variable].slots[0]].index,
                             .parts = design->bound_terms[t].parts,
                             .interacts = is_in_interaction(&design->terms, variable)};
    }
    return (SplineCurve){0};
}

/* What the spline adds to the left side at x, less what it adds on average. */
static double effect_at(const SplineCurve *curve, double x, double *std_error) {
    const Layout *layout = model_layout(curve->model);
    const Inference *inference = &curve->model->inference;
    const size_t *parts = curve->parts;
    double entries[MOST_DEGREE];
    spline_basis_at(&curve->basis, &x, 1, entries, 1);
    double effect = 0;
    bool banded = std_error && inference->covariance.high;
    double variance = banded ? 0 : NAN;
    for (size_t i = 0; i < curve->basis.df; i++) {
        size_t column = (size_t)layout->dense_columns[parts[i]];
        entries[i] = entries[i] * value_scale(layout->scales, parts[i]) - layout->centres[parts[i]];
        effect += entries[i] * curve->model->predictor.linear.coefficients[column].high;
        for (size_t j = 0; banded && j <= i; j++)
            variance +=
                (j < i ? 2 : 1) * entries[i] * entries[j] *
                matrix_get(&inference->covariance, column, (size_t)layout->dense_columns[parts[j]])
                    .high;
    }
    if (std_error)
        *std_error = sqrt(variance * inference->variance) / layout_target_scale(layout);
    return effect / layout_target_scale(layout);
}

/* In an interaction, few rows have this curve for their own. */
static void place_dots(const SplineCurve *curve, const Sketch *sketch, double unit, Chart *chart,
                       Cloud *cloud) {
    *cloud = cloud_new(chart, sketch->count);
    for (size_t i = 0; !curve->interacts && i < sketch->count; i++) {
        const Dot *dot = &sketch->dots[i];
        double x = dot->spline_arguments[curve->index];
        cloud_add(chart, cloud, dot->role,
                  (Point){x * unit, effect_at(curve, x, NULL) + dot->left_residual});
    }
    cloud_explain(chart, cloud);
}

static void name_chart(const SplineCurve *curve, Chart *chart) {
    Arena *arena = chart->out->arena;
    const Design *design = curve->model->design;
    const Spline *spline = &design->program.splines[curve->index];
    const char *target = design_target(design)->label;
    chart->title = phrase(arena, "The curve of %s%s", spline->label,
                          curve->interacts ? ", without its interactions" : "");
    chart->caption =
        curve->interacts
            ? phrase(arena,
                     "How %s changes with %s at the reference level of each factor that it "
                     "is crossed with, and where each such number is 0. Dashes mark the knots.",
                     target, spline->argument.label)
            : phrase(arena,
                     "How %s changes with %s, other things being equal. Each dot is the "
                     "curve plus a row's residual. Dashes mark the knots; beyond the outer "
                     "two, the curve is straight.",
                     target, spline->argument.label);
    chart->x =
        (Scale){.kind = design_has_date_column(design, spline->argument.label) ? SCALE_DATES
                                                                               : SCALE_NUMBERS,
                .title = spline->argument.label};
    chart->y.title = phrase(arena, "effect on %s", target);
}

static void draw_spline(const taut_result *result, Chart *chart) {
    const taut_model *model = result->model;
    SplineCurve curve = find_curve(result, chart->rank);
    const Spline *spline = &model->design->program.splines[curve.index];
    const double *knots = model_layout(model)->learnt->knots + spline->first_knot;
    name_chart(&curve, chart);
    if (spline_basis_init(chart->out->arena, knots, spline->df, &curve.basis, &(taut_error){0}))
        return;
    double unit = chart->x.kind == SCALE_DATES ? SECONDS_PER_DAY : 1;
    scale_include(&chart->x, knots[0] * unit);
    scale_include(&chart->x, knots[spline->df] * unit);
    Cloud cloud;
    place_dots(&curve, result->sketch, unit, chart, &cloud);

    Point line[CURVE_POINTS];
    Point band[2 * CURVE_POINTS];
    double reach = t_quantile((1 + model->level) / 2, model->inference.degrees);
    double first = chart->x.least;
    double step = (chart->x.greatest - first) / (CURVE_POINTS - 1);
    for (size_t i = 0; i < CURVE_POINTS; i++) {
        double x = first + step * (double)i;
        double std_error = NAN;
        line[i] = (Point){x, effect_at(&curve, x / unit, &std_error)};
        band[i] = (Point){x, line[i].y + reach * std_error};
        band[2 * CURVE_POINTS - 1 - i] = (Point){x, line[i].y - reach * std_error};
        chart_include(chart, line[i]);
        chart_include(chart, band[i]);
        chart_include(chart, band[2 * CURVE_POINTS - 1 - i]);
    }
    chart_explain(chart, MARK_LINE, INK_MODEL, "fit");
    if (!isnan(band[0].y))
        chart_explain(
            chart, MARK_BAND, INK_MODEL,
            phrase(chart->out->arena, "%s for the curve", level_words(model->level).text));
    chart_open(chart);
    for (size_t k = 0; k <= spline->df; k++)
        chart_rule_at_x(chart, knots[k] * unit, NULL);
    chart_path(chart, band, COUNT_OF(band), MARK_BAND, INK_MODEL);
    cloud_draw(chart, &cloud);
    chart_path(chart, line, CURVE_POINTS, MARK_LINE, INK_MODEL);
    chart_close(chart);
}

const ChartKind *spline_chart(const taut_result *result, size_t rank) {
    static const ChartKind kinds[] = {
        {"spline", true, NULL, draw_spline},   {"spline-2", true, NULL, draw_spline},
        {"spline-3", true, NULL, draw_spline}, {"spline-4", true, NULL, draw_spline},
        {"spline-5", true, NULL, draw_spline}, {"spline-6", true, NULL, draw_spline},
    };
    return rank < COUNT_OF(kinds) && find_curve(result, rank).parts ? &kinds[rank] : NULL;
}
