/* A dot for each row, in the ink of its role. */
#pragma once

#include "report/chart.h"
#include "scan/errors.h"

typedef struct {
    Point *points[ROLE_COUNT];
    size_t counts[ROLE_COUNT];
} Cloud;

/* With room for so many dots. A failure to allocate stays with the chart's arena. */
Cloud cloud_new(const Chart *chart, size_t room);

/* Widens the chart's scales. A place that is NaN leaves the dot out. */
void cloud_add(Chart *chart, Cloud *cloud, Role role, Point point);

/* Starts the chart's legend. */
void cloud_explain(Chart *chart, const Cloud *cloud);

void cloud_draw(Chart *chart, const Cloud *cloud);
