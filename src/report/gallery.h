/* The charts that a result can have. */
#pragma once

#include "evaluate/result.h"
#include "report/chart.h"

typedef struct {
    const char *name; /* fit for a file */
    bool wide;        /* it wants a page's whole width */
    bool (*applies)(const taut_result *result);
    void (*draw)(const taut_result *result, Chart *chart);
} ChartKind;

extern const ChartKind line_chart, time_chart, agreement_chart, residual_chart, normal_chart;
extern const ChartKind ranking_chart, fold_chart, step_chart, curve_chart, descent_chart;
extern const ChartKind tuning_chart, path_chart;
extern const ChartKind few_coefficients_chart, many_coefficients_chart;

/* Of a forecast's series, worst first; NULL past the last. */
const ChartKind *forecast_chart(const taut_result *result, size_t rank);

/* Of a model's splines, in the formula's order; NULL past the last. */
const ChartKind *spline_chart(const taut_result *result, size_t rank);

typedef struct {
    const ChartKind *kind; /* NULL past the last */
    const taut_result *subject;
    size_t rank;
} Exhibit;

/* A comparison shows its ranking, and then its best model's charts. A forecast shows its series,
 * and then its backtest's charts. */
Exhibit gallery_exhibit(const taut_result *result, size_t index);

void exhibit_draw(Exhibit exhibit, Chart *chart);
