/* A chart's frame, from the top: title, legend, the y scale's title, the plot, the x scale. */
#include "report/chart.h"

#include "report/escape.h"
#include "report/svg.h"

enum {
    TITLE_HEIGHT = 30,
    TITLE_SIZE = 16,
    LABEL_GAP = 8,
    SWATCH_WIDTH = 18,
    LEGEND_GAP = 12,
    FOOT_HEIGHT = 46,
    ROW_HEIGHT = 22,
    Y_TICK_SPACING = 38,
    X_TICK_SPACING = 56,
    LONE_MARGIN = 16,
};

/* From the middle of a line of text to its baseline. */
static const double baseline_drop = 0.35 * FONT_SIZE;

void chart_include(Chart *chart, Point point) {
    scale_include(&chart->x, point.x);
    scale_include(&chart->y, point.y);
}

void chart_explain(Chart *chart, Mark mark, Ink ink, const char *label) {
    if (chart->legend_count < MOST_LEGEND_ENTRIES)
        chart->legend[chart->legend_count++] = (LegendEntry){mark, ink, label};
}

/* ---- The legend ----------------------------------------------------------------------------- */

static void draw_swatch(Buffer *out, const LegendEntry *entry, Point left) {
    const double half_height = 6;
    double right = left.x + SWATCH_WIDTH;
    svg_open_path(out, (Style){entry->mark, entry->ink, entry->mark == MARK_DOTS ? 8 : 2, 1});
    if (entry->mark == MARK_DOTS) {
        svg_add_dot(out, (Point){right - half_height, left.y});
    } else if (entry->mark == MARK_BAND || entry->mark == MARK_WASH) {
        svg_add_vertex(out, (Point){left.x, left.y - half_height}, true);
        buffer_print(out, "h%dv%gh-%dz", SWATCH_WIDTH, 2 * half_height, SWATCH_WIDTH);
    } else {
        svg_add_vertex(out, (Point){left.x + 1, left.y}, true);
        svg_add_vertex(out, (Point){right, left.y}, false);
    }
    svg_close_path(out);
}

/* Returns where the legend ends. */
static double draw_legend(const Chart *chart, Buffer *out, double top) {
    Point next = {0, top + LINE_HEIGHT / 2.0};
    for (const LegendEntry *entry = chart->legend; entry < chart->legend + chart->legend_count;
         entry++) {
        double width = SWATCH_WIDTH + 5 + svg_text_width(entry->label);
        if (next.x > 0 && next.x + width > chart->width)
            next = (Point){0, next.y + LINE_HEIGHT};
        if (entry->mark == MARK_DOTS)
            next.x -= 8;
        draw_swatch(out, entry, next);
        svg_text(out, (Point){next.x + SWATCH_WIDTH + 5, next.y + baseline_drop}, entry->label,
                 (Lettering){ANCHOR_START, TEXT_COLOUR, chart->width});
        next.x += width + LEGEND_GAP;
    }
    return chart->legend_count ? next.y + LINE_HEIGHT / 2.0 + 4 : top;
}

/* ---- The scales ----------------------------------------------------------------------------- */

static double widest_label(const Scale *scale) {
    double widest = 0;
    for (size_t i = 0; i < scale->tick_count; i++)
        widest = fmax(widest, svg_text_width(scale->ticks[i].label.text));
    return widest;
}

static void draw_y_scale(Chart *chart, Buffer *out, double top) {
    Scale *y = &chart->y;
    svg_text(out, (Point){0, top + LINE_HEIGHT / 2.0 + baseline_drop}, y->title,
             (Lettering){ANCHOR_START, QUIET_COLOUR, chart->width});
    y->to = top + LINE_HEIGHT + LABEL_GAP;
    y->from = y->to + fmin(fmax(0.42 * chart->width, 240), 320);
    scale_pad(y);
    scale_choose_ticks(y, (size_t)((y->from - y->to) / Y_TICK_SPACING));
    chart->x.from = widest_label(y) + LABEL_GAP;
    for (const Tick *tick = y->ticks; tick < y->ticks + y->tick_count; tick++) {
        double level = scale_pixel(y, tick->value);
        svg_rule(out, (Point){chart->x.from, level}, (Point){chart->x.to, level}, RULE_COLOUR);
        svg_text(out, (Point){chart->x.from - LABEL_GAP, level + baseline_drop}, tick->label.text,
                 (Lettering){ANCHOR_END, QUIET_COLOUR, INFINITY});
    }
}

/* Names stand beside their rows if they fit in the left part of the chart, and otherwise above. */
static void draw_rows(Chart *chart, Buffer *out, double top) {
    double widest = 0;
    for (size_t i = 0; i < chart->row_count; i++)
        widest = fmax(widest, svg_text_width(chart->rows[i]));
    bool beside = widest <= 0.5 * chart->width;
    double pitch = beside ? ROW_HEIGHT + (chart->row_count < 10) * 8 : ROW_HEIGHT + LINE_HEIGHT;
    chart->names_above = !beside;
    double above = beside ? 0.5 : 0.7;
    chart->x.from = beside ? widest + LABEL_GAP : 0;
    chart->y = (Scale){.least = -above,
                       .greatest = (double)chart->row_count - above,
                       .from = top,
                       .to = top + pitch * (double)chart->row_count};
    for (size_t i = 0; i < chart->row_count; i++) {
        double level = scale_pixel(&chart->y, (double)i);
        svg_rule(out, (Point){chart->x.from, level}, (Point){chart->x.to, level}, RULE_COLOUR);
        if (beside)
            svg_text(out, (Point){widest, level + baseline_drop}, chart->rows[i],
                     (Lettering){ANCHOR_END, TEXT_COLOUR, INFINITY});
        else
            svg_text(out, (Point){0, level - 10}, chart->rows[i],
                     (Lettering){ANCHOR_START, TEXT_COLOUR, chart->width});
    }
}

/* A label at either end moves inwards to stay on the chart. */
static double label_middle(const Chart *chart, const Tick *tick) {
    double half = svg_text_width(tick->label.text) / 2;
    return fmin(fmax(scale_pixel(&chart->x, tick->value), half), chart->width - half);
}

static bool labels_collide(const Chart *chart) {
    const Tick *ticks = chart->x.ticks;
    for (size_t i = 1; i < chart->x.tick_count; i++) {
        double widths =
            svg_text_width(ticks[i - 1].label.text) + svg_text_width(ticks[i].label.text);
        if (label_middle(chart, &ticks[i]) - label_middle(chart, &ticks[i - 1]) <
            widths / 2 + LABEL_GAP)
            return true;
    }
    return false;
}

static void draw_x_scale(Chart *chart, Buffer *out, double foot) {
    Scale *x = &chart->x;
    scale_pad(x);
    size_t most = (size_t)fmin((x->to - x->from) / X_TICK_SPACING + 1, 11);
    do
        scale_choose_ticks(x, most);
    while (labels_collide(chart) && --most > 0);
    svg_rule(out, (Point){x->from, foot}, (Point){x->to, foot}, QUIET_COLOUR);
    for (const Tick *tick = x->ticks; tick < x->ticks + x->tick_count; tick++) {
        double place = scale_pixel(x, tick->value);
        svg_rule(out, (Point){place, foot}, (Point){place, foot + 4}, QUIET_COLOUR);
        svg_text(out, (Point){label_middle(chart, tick), foot + 19}, tick->label.text,
                 (Lettering){ANCHOR_MIDDLE, QUIET_COLOUR, INFINITY});
    }
    double half = fmin(svg_text_width(x->title), chart->width) / 2;
    svg_text(out, (Point){fmin((x->from + x->to) / 2, chart->width - half), foot + 40}, x->title,
             (Lettering){ANCHOR_MIDDLE, QUIET_COLOUR, chart->width});
}

/* ---- The frame ------------------------------------------------------------------------------ */

/* A chart that stands alone brings its own paper, since the page behind it may be dark. */
static void open_svg(const Chart *chart, double height) {
    Buffer *out = chart->out;
    double margin = chart->titled ? LONE_MARGIN : 0;
    double outer_width = chart->width + 2 * margin;
    double outer_height = ceil(height) + 2 * margin;
    buffer_print(out,
                 "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%g\" height=\"%g\" "
                 "viewBox=\"%g %g %g %g\" "
                 "font-family=\"system-ui, Helvetica, Arial, sans-serif\" font-size=\"%d\" "
                 "role=\"img\" aria-label=\"",
                 outer_width, outer_height, 0 - margin, 0 - margin, outer_width, outer_height,
                 FONT_SIZE);
    add_escaped(out, chart->title, FOR_MARKUP);
    buffer_add(out, "\">\n");
    if (!chart->titled)
        return;
    buffer_print(out,
                 "<rect x=\"%g\" y=\"%g\" width=\"%g\" height=\"%g\" fill=\"#fff\"/>\n"
                 "<g font-size=\"%d\" font-weight=\"600\">",
                 -margin, -margin, outer_width, outer_height, TITLE_SIZE);
    svg_text(out, (Point){0, TITLE_SIZE}, chart->title,
             (Lettering){ANCHOR_START, TEXT_COLOUR, 0.75 * chart->width});
    buffer_add(out, "</g>\n");
}

void chart_open(Chart *chart) {
    Buffer frame = {.arena = chart->out->arena};
    double top = draw_legend(chart, &frame, chart->titled ? TITLE_HEIGHT : 0);
    chart->x.to = chart->width - 4;
    if (chart->rows)
        draw_rows(chart, &frame, top);
    else
        draw_y_scale(chart, &frame, top);
    double foot = fmax(chart->y.from, chart->y.to);
    draw_x_scale(chart, &frame, foot);
    open_svg(chart, foot + FOOT_HEIGHT);
    buffer_append(chart->out, frame.bytes, frame.length);
}

void chart_close(Chart *chart) {
    buffer_add(chart->out, "</svg>\n");
}
