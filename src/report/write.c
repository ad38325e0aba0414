/* The public calls that write a result. */
#include "report/describe.h"
#include "report/gallery.h"
#include "report/render.h"

static taut_status deliver(Buffer *out, taut_writer writer, taut_error *error) {
    taut_status status = arena_check(out->arena, error);
    if (status == TAUT_OK)
        status = writer_write(writer, out->bytes, out->length, error);
    arena_free(out->arena);
    return status;
}

static void render(const taut_result *result, taut_format format, Buffer *out) {
    Document document = {.arena = out->arena, .is_page = format == TAUT_HTML};
    describe_result(result, &document);
    if (out->arena->failed)
        return;
    if (format == TAUT_HTML)
        render_page(&document, result, out);
    else if (format == TAUT_HTML_TABLES)
        render_fragment(&document, result, out);
    else
        render_text(&document, format == TAUT_COLOURED_TEXT, out);
}

taut_status taut_result_write(const taut_result *result, taut_format format, taut_writer writer,
                              taut_error *error) {
    if (format == TAUT_JSON)
        return render_json(result, writer, error);
    Arena arena = {0};
    Buffer out = {.arena = &arena};
    render(result, format, &out);
    return deliver(&out, writer, error);
}

const char *taut_result_chart_name(const taut_result *result, size_t index) {
    Exhibit exhibit = gallery_exhibit(result, index);
    return exhibit.kind ? exhibit.kind->name : NULL;
}

taut_status taut_result_chart(const taut_result *result, size_t index, taut_writer writer,
                              taut_error *error) {
    enum { WIDE = 760, NARROW = 520 };
    Exhibit exhibit = gallery_exhibit(result, index);
    if (!exhibit.kind)
        return FAIL(error, TAUT_BAD_USAGE, "the result has no chart %zu", index);
    Arena arena = {0};
    Buffer out = {.arena = &arena};
    Chart chart = {.out = &out, .width = exhibit.kind->wide ? WIDE : NARROW, .titled = true};
    exhibit_draw(exhibit, &chart);
    return deliver(&out, writer, error);
}
