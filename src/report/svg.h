/* The few SVG elements that charts are made of, in pixels. */
#pragma once

#include "report/chart.h"

enum { FONT_SIZE = 13, LINE_HEIGHT = 20 };

#define TEXT_COLOUR "#1c2530"
#define QUIET_COLOUR "#59636e"
#define RULE_COLOUR "#dfe3e8"

typedef enum { ANCHOR_START, ANCHOR_MIDDLE, ANCHOR_END } Anchor;

/* Fonts vary, so this is an estimate that errs on the wide side. */
double svg_text_width(const char *text);

typedef struct {
    Anchor anchor;
    const char *colour;
    double room; /* wider text loses its middle, and shows whole on hovering */
} Lettering;

void svg_text(Buffer *out, Point at, const char *text, Lettering lettering);

void svg_rule(Buffer *out, Point from, Point to, const char *colour);

/* A path is opened in some style, given its points, and closed. Dots are `size` across, and lines
 * that thick. */
typedef struct {
    Mark mark;
    Ink ink;
    double size;
    double opacity; /* of dots */
} Style;

void svg_open_path(Buffer *out, Style style);
void svg_add_dot(Buffer *out, Point at);
void svg_add_vertex(Buffer *out, Point at, bool first);
void svg_close_path(Buffer *out);
