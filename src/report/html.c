/* A document set as a page, or as a fragment for a notebook. Neither has scripts or links. */
#include "evaluate/sketch.h"
#include "report/escape.h"
#include "report/gallery.h"
#include "report/render.h"
#include "report/svg.h"

enum { PAGE_WIDTH = 880, COLUMN_WIDTH = 420 };

/* These take their colours from the page around them, which in a notebook may be dark. */
static const char table_styles[] =
    ".taut .scroll{overflow-x:auto}\n"
    ".taut table{border-collapse:collapse;font-variant-numeric:tabular-nums;margin:.5em 0}\n"
    ".taut th,.taut td{padding:.3em 0 .3em 1.8em;text-align:right;white-space:nowrap;"
    "vertical-align:baseline;border-bottom:1px solid #8883}\n"
    ".taut th{font-weight:600;border-bottom-color:#888}\n"
    ".taut :is(th,td):first-child{padding-left:0}\n"
    ".taut .words{text-align:left}\n"
    ".taut .long{white-space:normal;overflow-wrap:anywhere;min-width:11em}\n"
    ".taut .verdict p:first-child{font-weight:600}\n";

static const char page_styles[] =
    "body{margin:0 auto;padding:40px 16px;max-width:880px;color:" TEXT_COLOUR ";background:#fff;"
    "font:16px/1.5 system-ui,Helvetica,Arial,sans-serif;overflow-wrap:break-word}\n"
    "h1{font-size:1.6em;line-height:1.25;margin:0}\n"
    "h2{font-size:1.1em;line-height:1.3;margin:2.2em 0 .3em;break-after:avoid}\n"
    "p{margin:.4em 0}\n"
    "table{font-size:.94em}\n"
    "header p,figcaption p,section p,footer{color:" QUIET_COLOUR "}\n"
    "figcaption p,section p,footer{font-size:.9em}\n"
    "footer{margin-top:3em}\n"
    ".verdict,.notes{margin:1.3em 0;padding:.7em 1.1em;border-left:4px solid #0072b2;"
    "background:#eef6fb;break-inside:avoid}\n"
    ".verdict p:first-child{font-size:1.2em;line-height:1.4}\n"
    ".notes{border-color:#e0a010;background:#fdf7e7;font-size:.94em}\n"
    ".notes ul{margin:0;padding-left:1.1em}\n"
    ".notes li{margin:.3em 0}\n"
    ".notes summary{color:" QUIET_COLOUR ";cursor:pointer}\n"
    ".lead{display:flex;flex-wrap:wrap;column-gap:4.5%}\n"
    ".lead section{flex:1 1 auto;max-width:100%;min-width:36%}\n"
    ".lead section:not(:has(table)){flex-basis:0}\n"
    ".charts{display:grid;grid-template-columns:1fr 1fr;column-gap:4.5%}\n"
    "figure{margin:0;min-width:0;display:grid;grid-row:span 2;grid-template-rows:subgrid;"
    "break-inside:avoid}\n"
    "figure.wide{grid-column:1/-1}\n"
    "figcaption{margin-bottom:.4em}\n"
    "svg{display:block;width:100%;height:auto;overflow:visible}\n"
    "svg+svg{display:none}\n"
    "tr{break-inside:avoid}\n"
    /* A shadow at the edge of a table that scrolls, which its end covers. */
    ".scroll{background:linear-gradient(to left,#fff 40%,#fff0) right/40px 100% no-repeat local,"
    "linear-gradient(to left,#0003,#0000) right/12px 100% no-repeat}\n"
    "@media screen and (max-width:700px){\n"
    "body{padding-top:24px;max-width:480px}\n"
    "h1{font-size:1.3em}\n"
    ".verdict p:first-child{font-size:1.06em}\n"
    "table{font-size:.82em}\n"
    ".taut th,.taut td{padding:.3em 0 .3em .9em!important}\n"
    ".taut th{white-space:normal}\n"
    ".taut :is(th,td):first-child{padding-left:0!important}\n"
    ".taut .long{min-width:7em}\n"
    ".lead,.charts,figure{display:block}\n"
    ".wide svg{display:none}\n"
    ".wide svg+svg{display:block}}\n"
    "@media print{\n"
    "body{padding:0 12px;font-size:10pt}\n"
    ".taut .scroll{overflow:visible}\n"
    "::details-content{content-visibility:visible}}\n";

static void add_element(Buffer *out, const char *tag, const char *text) {
    buffer_print(out, "<%s>", tag);
    add_escaped(out, text, FOR_MARKUP);
    buffer_print(out, "</%s>\n", tag);
}

static void add_paragraphs(Buffer *out, const Strings *sentences) {
    for (size_t i = 0; i < sentences->count; i++)
        add_element(out, "p", sentences->items[i]);
}

/* ---- Tables --------------------------------------------------------------------------------- */

/* Digits are all 1ch wide, so padding lines the decimal points up. A point is about half that. */
static void add_table_cell(Buffer *out, const SetColumn *column, SetCell cell) {
    enum { LONG_CELL = 24 };
    double padding = (double)column->after - (double)cell.after - (cell.after == 0 ? 0.5 : 0);
    if (column->heading.alignment == ALIGN_LEFT)
        buffer_print(out, "<td class=\"words%s\">", cell.after > LONG_CELL ? " long" : "");
    else if (column->heading.alignment == ALIGN_POINT && padding > 0)
        buffer_print(out, "<td style=\"padding-right:%gch\">", padding);
    else
        buffer_add(out, "<td>");
    add_escaped(out, cell.text, FOR_MARKUP);
    buffer_add(out, "</td>");
}

static void add_table(Buffer *out, const Section *section) {
    TableShape shape = table_shape(section);
    const SetColumn *end = shape.columns + shape.column_count;
    buffer_add(out, "<div class=\"scroll\"><table>\n");
    if (shape.has_header) {
        buffer_add(out, "<thead><tr>");
        for (const SetColumn *column = shape.columns; column < end; column++) {
            buffer_add(out,
                       column->heading.alignment == ALIGN_LEFT ? "<th class=\"words\">" : "<th>");
            add_escaped(out, column->heading.text, FOR_MARKUP);
            buffer_add(out, "</th>");
        }
        buffer_add(out, "</tr></thead>\n");
    }
    for (size_t row = 0; row < shape.row_count; row++) {
        buffer_add(out, "<tr>");
        for (const SetColumn *column = shape.columns; column < end; column++)
            add_table_cell(out, column, table_cell(section, column, row));
        buffer_add(out, "</tr>\n");
    }
    buffer_add(out, "</table></div>\n");
}

static void add_section_element(Buffer *out, const Section *section, bool titled) {
    if (section->cells.count == 0 && section->remarks.count == 0)
        return;
    buffer_add(out, "<section>\n");
    if (titled)
        add_element(out, "h2", section->title);
    if (section->cells.count > 0)
        add_table(out, section);
    add_paragraphs(out, &section->remarks);
    buffer_add(out, "</section>\n");
}

/* ---- Wholes --------------------------------------------------------------------------------- */

/* A long run of like notes is folded away, lest it bury the others. Returns how many it took. */
static size_t add_notes_of_a_kind(Buffer *out, const taut_note *notes, size_t most) {
    enum { LONGEST_OPEN_RUN = 3 };
    size_t run = 1;
    while (run < most && strcmp(notes[run].code, notes[0].code) == 0)
        run++;
    buffer_add(out, "<li>");
    add_escaped(out, notes[0].message, FOR_MARKUP);
    if (run <= LONGEST_OPEN_RUN) {
        buffer_add(out, "</li>\n");
        return 1;
    }
    buffer_print(out, "<details><summary>%zu more like it</summary><ul>\n", run - 1);
    for (size_t i = 1; i < run; i++)
        add_element(out, "li", notes[i].message);
    buffer_add(out, "</ul></details></li>\n");
    return run;
}

static void add_verdict_and_notes(Buffer *out, const Document *document, const Notes *notes) {
    if (document->verdict.count > 0) {
        buffer_add(out, "<div class=\"verdict\">\n");
        add_paragraphs(out, &document->verdict);
        buffer_add(out, "</div>\n");
    }
    if (notes->count == 0)
        return;
    buffer_add(out, "<div class=\"notes\"><b>Notes</b><ul>\n");
    for (size_t i = 0; i < notes->count;)
        i += add_notes_of_a_kind(out, notes->items + i, notes->count - i);
    buffer_add(out, "</ul></div>\n");
}

/* Shrinking a wide chart for a phone would shrink its text, so it is drawn narrow as well. */
static void add_exhibit(Buffer *out, Exhibit exhibit, bool wide) {
    Arena scratch = {0};
    Buffer drawings = {.arena = &scratch};
    if (wide)
        exhibit_draw(exhibit, &(Chart){.out = &drawings, .width = PAGE_WIDTH});
    Chart chart = {.out = &drawings, .width = COLUMN_WIDTH};
    exhibit_draw(exhibit, &chart);

    buffer_print(out, "<figure id=\"%s\"%s><figcaption>\n", exhibit.kind->name,
                 wide ? " class=\"wide\"" : "");
    if (!scratch.failed) { /* or the chart may not have got as far as its words */
        add_element(out, "h2", chart.title);
        add_element(out, "p", chart.caption);
    }
    buffer_add(out, "</figcaption>\n");
    buffer_append(out, drawings.bytes, drawings.length);
    buffer_add(out, "</figure>\n");
    out->arena->failed |= scratch.failed;
    arena_free(&scratch);
}

/* Those from `first`, up to `end` or the last. */
static void add_charts(Buffer *out, const taut_result *result, size_t first, size_t end) {
    const Sketch *sketch = NULL;
    buffer_add(out, "<div class=\"charts\">\n");
    Exhibit exhibit;
    bool half_full = false;
    for (size_t i = first; i < end && (exhibit = gallery_exhibit(result, i)).kind; i++) {
        /* A narrow chart with no partner takes the whole row. */
        const ChartKind *next = i + 1 < end ? gallery_exhibit(result, i + 1).kind : NULL;
        bool wide = exhibit.kind->wide || (!half_full && (!next || next->wide));
        half_full = !wide && !half_full;
        add_exhibit(out, exhibit, wide);
        if (!exhibit.subject->forecast)
            sketch = exhibit.subject->sketch;
    }
    buffer_add(out, "</div>\n");
    if (sketch && sketch->sampled)
        buffer_print(
            out,
            "<section><p>The charts draw on %s rows: a random sample, and the most extreme. "
            "Every figure in the text and the tables comes from all the rows.</p></section>\n",
            grouped((int64_t)sketch->count).text);
}

typedef enum { BEFORE_CHARTS, AFTER_CHARTS, AT_THE_END } Placing;

static Placing placing_of(const Section *section) {
    enum { LONG_TABLE = 20 };
    if (section->leads)
        return BEFORE_CHARTS;
    return section->cells.count > LONG_TABLE * section->column_count ? AT_THE_END : AFTER_CHARTS;
}

static void add_sections(Buffer *out, const Document *document, Placing placing) {
    for (size_t i = 0; i < document->section_count; i++)
        if (placing_of(&document->sections[i]) == placing)
            add_section_element(out, &document->sections[i], true);
}

void render_page(const Document *document, const taut_result *result, Buffer *out) {
    buffer_add(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                    "style-src 'unsafe-inline'; img-src data:\">\n"
                    "<link rel=\"icon\" href=\"data:,\">\n");
    add_element(out, "title", document->title);
    buffer_print(out, "<style>\n%s%s</style>\n<body class=\"taut\">\n<header>\n", table_styles,
                 page_styles);
    add_element(out, "h1", document->title);
    add_element(out, "p", document->subtitle);
    if (result->file)
        add_element(out, "p", phrase(out->arena, "Data: %s", result->file));
    buffer_add(out, "</header>\n");
    add_verdict_and_notes(out, document, &result->notes);
    size_t opening = 0;
    while (forecast_chart(result, opening))
        opening++;
    if (opening > 0)
        add_charts(out, result, 0, opening);
    buffer_add(out, "<div class=\"lead\">\n");
    add_sections(out, document, BEFORE_CHARTS);
    buffer_add(out, "</div>\n");
    add_charts(out, result, opening, SIZE_MAX);
    add_sections(out, document, AFTER_CHARTS);
    add_sections(out, document, AT_THE_END);
    buffer_add(out, "<footer>Made with Taut " TAUT_VERSION ".</footer>\n</body>\n</html>\n");
}

/* The two other classes stop a notebook from reading "$5 to $10" as mathematics. */
void render_fragment(const Document *document, const taut_result *result, Buffer *out) {
    buffer_print(out,
                 "<div class=\"taut tex2jax_ignore mathjax_ignore\">\n<style>\n%s</style>\n<p>",
                 table_styles);
    add_element(out, "b", document->title);
    add_escaped(out, document->subtitle, FOR_MARKUP);
    buffer_add(out, "</p>\n");
    for (size_t i = 0; i < document->section_count; i++)
        add_section_element(out, &document->sections[i], false);
    add_verdict_and_notes(out, document, &result->notes);
    buffer_add(out, "</div>\n");
}
