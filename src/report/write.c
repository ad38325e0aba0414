/* The public calls that write a result. Each builds all of its output before it writes any. */
#include "report/describe.h"
#include "report/render.h"

static taut_status deliver(Buffer *out, taut_writer writer, taut_error *error) {
    taut_status status = arena_check(out->arena, error);
    if (status == TAUT_OK)
        status = writer_write(writer, out->bytes, out->length, error);
    arena_free(out->arena);
    return status;
}

static void render(const taut_result *result, taut_format format, Buffer *out) {
    if (format == TAUT_JSON) {
        render_json(result, out);
        return;
    }
    Document document = {.arena = out->arena};
    describe_result(result, &document);
    if (!out->arena->failed)
        render_text(&document, format == TAUT_COLOURED_TEXT, out);
}

taut_status taut_result_write(const taut_result *result, taut_format format, taut_writer writer,
                              taut_error *error) {
    Arena arena = {0};
    Buffer out = {.arena = &arena};
    render(result, format, &out);
    return deliver(&out, writer, error);
}

const char *taut_result_chart_name(const taut_result *result, size_t index) {
    (void)result;
    (void)index;
    return NULL;
}

taut_status taut_result_chart(const taut_result *result, size_t index, taut_writer writer,
                              taut_error *error) {
    (void)result;
    (void)writer;
    return FAIL(error, TAUT_BAD_USAGE, "the result has no chart %zu", index);
}
