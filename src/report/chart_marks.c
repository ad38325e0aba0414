/* What is drawn inside a chart's frame. */
#include "base/hash.h"
#include "report/svg.h"

static Point pixel_of(const Chart *chart, Point point) {
    return (Point){scale_pixel(&chart->x, point.x), scale_pixel(&chart->y, point.y)};
}

/* Which small squares of the plot already show a dot. */
enum { SQUARE_SIZE = 10, SQUARES_ACROSS = 160 };

typedef struct {
    bool taken[SQUARES_ACROSS][SQUARES_ACROSS];
} Cover;

static bool take_square(Cover *cover, Point pixel) {
    bool *taken = &cover->taken[(size_t)(pixel.y / SQUARE_SIZE) % SQUARES_ACROSS]
                               [(size_t)(pixel.x / SQUARE_SIZE) % SQUARES_ACROSS];
    bool was_free = !*taken;
    *taken = true;
    return was_free;
}

static size_t thin_out(const Chart *chart, const Point *points, size_t count, double share,
                       Point *pixels) {
    Cover cover = {0};
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (hash_to_unit(hash_mix(i)) < share) {
            pixels[kept] = pixel_of(chart, points[i]);
            take_square(&cover, pixels[kept++]);
        }
    }
    for (size_t i = 0; i < count && kept < count; i++) {
        pixels[kept] = pixel_of(chart, points[i]);
        kept += take_square(&cover, pixels[kept]);
    }
    return kept;
}

void chart_scatter(Chart *chart, const Point *points, size_t count, double share, Ink ink) {
    /* Dots in one path do not darken each other, so they are dealt into several. */
    enum { LAYERS = 12 };
    Point *pixels = NEW_RAW(chart->out->arena, Point, count);
    if (!pixels)
        return;
    size_t kept = thin_out(chart, points, count, fmin(share, 1), pixels);
    /* `share` is above 1 where there is room to spare, and then dots can be bolder. */
    double room = fmin(fmax(log10(share), 0), 2) / 2;
    Style style = {MARK_DOTS, ink, 3.8 + 3.6 * room, 0.42 + 0.4 * room};
    for (size_t layer = 0; layer < LAYERS && layer < kept; layer++) {
        svg_open_path(chart->out, style);
        for (size_t i = layer; i < kept; i += LAYERS)
            svg_add_dot(chart->out, pixels[i]);
        svg_close_path(chart->out);
    }
}

void chart_points(Chart *chart, const Point *points, size_t count, Ink ink) {
    enum { CROWDED = 40 };
    svg_open_path(chart->out, (Style){MARK_DOTS, ink, count > CROWDED ? 4 : 8, 1});
    for (size_t i = 0; i < count; i++)
        if (!isunordered(points[i].x, points[i].y))
            svg_add_dot(chart->out, pixel_of(chart, points[i]));
    svg_close_path(chart->out);
}

void chart_path(Chart *chart, const Point *points, size_t count, Mark mark, Ink ink) {
    const double roomy_step = 3;
    double span = count ? pixel_of(chart, points[count - 1]).x - pixel_of(chart, points[0]).x : 0;
    bool crowded = count > 2 && span < roomy_step * (double)count;
    svg_open_path(chart->out, (Style){mark, ink, mark == MARK_DASHES || crowded ? 1.2 : 2, 1});
    bool broken = true;
    for (size_t i = 0; i < count; i++) {
        bool defined = !isunordered(points[i].x, points[i].y);
        if (defined)
            svg_add_vertex(chart->out, pixel_of(chart, points[i]), broken);
        broken = !defined;
    }
    svg_close_path(chart->out);
}

void chart_rule_at_x(Chart *chart, double x, const char *label) {
    if (!chart->names_above)
        chart_path(chart, (Point[]){{x, -INFINITY}, {x, INFINITY}}, 2, MARK_DASHES, INK_MODEL);
    /* It must not strike the names through. */
    for (size_t i = 0; chart->names_above && i < chart->row_count; i++)
        chart_path(chart, (Point[]){{x, (double)i - 0.15}, {x, (double)i + 0.25}}, 2, MARK_DASHES,
                   INK_MODEL);
    if (!label)
        return;
    double half = svg_text_width(label) / 2;
    double middle = fmin(fmax(scale_pixel(&chart->x, x), half), chart->width - half);
    /* It shares a line with the y scale's title, and gives way to it. */
    if (middle - half > svg_text_width(chart->y.title))
        svg_text(chart->out, (Point){middle, chart->y.to - FONT_SIZE}, label,
                 (Lettering){ANCHOR_MIDDLE, TEXT_COLOUR, INFINITY});
}

void chart_rule_at_y(Chart *chart, double y) {
    chart_path(chart, (Point[]){{-INFINITY, y}, {INFINITY, y}}, 2, MARK_DASHES, INK_MODEL);
}
