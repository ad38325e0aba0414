/* The chart layer: a frame with two scales and a legend, and marks to put in it, as SVG.
 *
 * Describe the chart, call chart_open, draw its marks in data units, and call chart_close. The SVG
 * has no styles or identifiers, so it looks the same alone and inside any page. */
#pragma once

#include "base/buffer.h"
#include "report/scale.h"

typedef struct {
    double x, y;
} Point;

/* Training and test rows differ in lightness and in shape as well as in hue. */
typedef enum { INK_TRAIN, INK_TEST, INK_MODEL, INK_QUIET } Ink;

typedef enum { MARK_DOTS, MARK_LINE, MARK_DASHES, MARK_BAND, MARK_WASH } Mark;

typedef struct {
    Mark mark;
    Ink ink;
    const char *label;
} LegendEntry;

enum { MOST_LEGEND_ENTRIES = 6 };

typedef struct {
    Buffer *out;
    double width;
    bool titled; /* the title is drawn, as when the chart stands alone */
    size_t rank; /* among charts of one kind */

    const char *title;
    const char *caption; /* how to read it */
    Scale x, y;
    LegendEntry legend[MOST_LEGEND_ENTRIES];
    size_t legend_count;

    /* Instead of a y scale: named rows, at y = 0, 1, ... from the top. */
    const char *const *rows;
    size_t row_count;
    bool names_above; /* chart_open decides */
} Chart;

void chart_include(Chart *chart, Point point);
void chart_explain(Chart *chart, Mark mark, Ink ink, const char *label);

void chart_open(Chart *chart);
void chart_close(Chart *chart);

/* Draws about `share` of the points, and any other that would stand apart from those. */
void chart_scatter(Chart *chart, const Point *points, size_t count, double share, Ink ink);

/* A few points that each matter. */
void chart_points(Chart *chart, const Point *points, size_t count, Ink ink);

/* A line or dashes through the points, or a band or a wash inside them. */
void chart_path(Chart *chart, const Point *points, size_t count, Mark mark, Ink ink);

/* Dashes across the whole frame. The label may be NULL. */
void chart_rule_at_x(Chart *chart, double x, const char *label);
void chart_rule_at_y(Chart *chart, double y);
