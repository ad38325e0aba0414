#include "report/gallery.h"

static const ChartKind *const kinds[] = {
    &ranking_chart,
    &line_chart,
    &time_chart,
    &agreement_chart,
    &residual_chart,
    &normal_chart,
    &step_chart,
    &fold_chart,
    &curve_chart,
    &descent_chart,
    &tuning_chart,
    &path_chart,
    &few_coefficients_chart,
    &many_coefficients_chart,
};

/* NULL for a chart that is not to be drawn. */
static const taut_result *subject_of(const taut_result *result, const ChartKind *kind) {
    if (result->ranked_count > 0 && kind != &ranking_chart)
        return &result->ranked[0];
    if (!result->forecast || kind == &few_coefficients_chart || kind == &many_coefficients_chart ||
        kind == &tuning_chart || kind == &path_chart)
        return result;
    /* A forecast's intervals assume no bell curve. */
    return kind == &normal_chart ? NULL : result->forecast->evaluation;
}

Exhibit gallery_exhibit(const taut_result *result, size_t index) {
    const ChartKind *kind = NULL;
    for (size_t rank = 0; (kind = forecast_chart(result, rank)); rank++)
        if (index-- == 0)
            return (Exhibit){kind, result, rank};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const taut_result *subject = subject_of(result, kinds[i]);
        if (subject && kinds[i]->applies(subject) && index-- == 0)
            return (Exhibit){kinds[i], subject, 0};
        /* They take the place of the line, which only a model without splines has. */
        for (size_t rank = 0;
             subject && kinds[i] == &line_chart && (kind = spline_chart(subject, rank)); rank++)
            if (index-- == 0)
                return (Exhibit){kind, subject, rank};
    }
    return (Exhibit){0};
}

void exhibit_draw(Exhibit exhibit, Chart *chart) {
    chart->rank = exhibit.rank;
    exhibit.kind->draw(exhibit.subject, chart);
}
