#include "report/svg.h"

#include "base/decimal.h"
#include "report/escape.h"

static const double character_width = 0.56 * FONT_SIZE;

/* Blue and vermilion are from Okabe and Ito's palette for colour-blind readers. */
static const char *const ink_colours[] = {[INK_TRAIN] = "#0072b2",
                                          [INK_TEST] = "#e0700a",
                                          [INK_MODEL] = TEXT_COLOUR,
                                          [INK_QUIET] = "#8b949e"};

double svg_text_width(const char *text) {
    return character_width * (double)text_width(text_of(text));
}

void svg_text(Buffer *out, Point at, const char *text, Lettering lettering) {
    static const char *const anchors[] = {"start", "middle", "end"};
    buffer_print(out, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\" fill=\"%s\">", at.x, at.y,
                 anchors[lettering.anchor], lettering.colour);
    if (svg_text_width(text) > lettering.room) {
        size_t half = (size_t)fmax(lettering.room / character_width - 1, 2) / 2;
        const char *short_text =
            arena_print(out->arena, "%.*s…%.*s", TEXT_ARGS(text_start(text_of(text), half)),
                        TEXT_ARGS(text_end(text_of(text), half)));
        buffer_add(out, "<title>");
        add_escaped(out, text, FOR_MARKUP);
        buffer_add(out, "</title>");
        text = short_text ? short_text : "";
    }
    add_escaped(out, text, FOR_MARKUP);
    buffer_add(out, "</text>\n");
}

void svg_rule(Buffer *out, Point from, Point to, const char *colour) {
    buffer_print(out, "<path stroke=\"%s\" shape-rendering=\"crispEdges\" d=\"", colour);
    svg_add_vertex(out, from, true);
    svg_add_vertex(out, to, false);
    svg_close_path(out);
}

void svg_open_path(Buffer *out, Style style) {
    const char *colour = ink_colours[style.ink];
    if (style.mark == MARK_BAND || style.mark == MARK_WASH) {
        buffer_print(out, "<path fill=\"%s\" opacity=\"%s\" d=\"", colour,
                     style.mark == MARK_BAND ? ".24" : ".07");
        return;
    }
    bool square = style.mark == MARK_DOTS && style.ink == INK_TEST;
    buffer_print(out,
                 "<path fill=\"none\" stroke=\"%s\" stroke-width=\"%.2g\" stroke-linecap=\"%s\" ",
                 colour, square ? 0.9 * style.size : style.size, square ? "square" : "round");
    if (style.mark == MARK_DOTS)
        buffer_print(out, "opacity=\"%.2g\" d=\"", style.opacity);
    else
        buffer_print(out, "%s d=\"",
                     style.mark == MARK_DASHES ? "stroke-dasharray=\"4 4\""
                                               : "stroke-linejoin=\"round\"");
}

/* There are thousands of these, which printf would take most of a report's time over. */
void svg_add_vertex(Buffer *out, Point at, bool first) {
    char *start = buffer_room(out, 2 + 2 * DECIMAL_CAPACITY);
    if (!start)
        return;
    char *next = start;
    *next++ = first ? 'M' : 'L';
    next += decimal_write(rint(10 * at.x) / 10, next);
    *next++ = ' ';
    next += decimal_write(rint(10 * at.y) / 10, next);
    out->length += (size_t)(next - start);
}

/* A dot is the cap of a line with next to no length. */
void svg_add_dot(Buffer *out, Point at) {
    svg_add_vertex(out, at, true);
    buffer_add(out, "h.01");
}

void svg_close_path(Buffer *out) {
    buffer_add(out, "\"/>\n");
}
