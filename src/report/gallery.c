#include "report/gallery.h"

static const ChartKind *const kinds[] = {
    &ranking_chart,
    &line_chart,
    &time_chart,
    &agreement_chart,
    &residual_chart,
    &normal_chart,
    &fold_chart,
    &curve_chart,
    &descent_chart,
    &few_coefficients_chart,
    &many_coefficients_chart,
};

Exhibit gallery_exhibit(const taut_result *result, size_t index) {
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        bool of_best = result->ranked_count > 0 && kinds[i] != &ranking_chart;
        const taut_result *subject = of_best ? &result->ranked[0] : result;
        if (kinds[i]->applies(subject) && index-- == 0)
            return (Exhibit){kinds[i], subject};
    }
    return (Exhibit){0};
}
