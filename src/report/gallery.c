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
    &few_coefficients_chart,
    &many_coefficients_chart,
};

static const taut_result *subject_of(const taut_result *result, const ChartKind *kind) {
    if (result->ranked_count > 0 && kind != &ranking_chart)
        return &result->ranked[0];
    const taut_result *backtest = taut_result_evaluation(result);
    return backtest && !kind->applies(result) ? backtest : result;
}

Exhibit gallery_exhibit(const taut_result *result, size_t index) {
    const ChartKind *kind = NULL;
    for (size_t rank = 0; (kind = forecast_chart(result, rank)); rank++)
        if (index-- == 0)
            return (Exhibit){kind, result, rank};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const taut_result *subject = subject_of(result, kinds[i]);
        if (kinds[i]->applies(subject) && index-- == 0)
            return (Exhibit){kinds[i], subject, 0};
    }
    return (Exhibit){0};
}

void exhibit_draw(Exhibit exhibit, Chart *chart) {
    chart->rank = exhibit.rank;
    exhibit.kind->draw(exhibit.subject, chart);
}
