#include "base/json_writer.h"

#include "base/decimal.h"

#include <jansson.h>

static void flush(JsonWriter *json) {
    Buffer *pending = &json->pending;
    if (json->status == TAUT_OK)
        json->status = arena_check(pending->arena, json->error);
    if (json->status == TAUT_OK)
        json->status = writer_write(json->writer, pending->bytes, pending->length, json->error);
    pending->length = 0;
}

static void start_line(JsonWriter *json) {
    buffer_add(&json->pending, "\n");
    for (int i = 0; i < json->depth; i++)
        buffer_add(&json->pending, "  ");
}

static void start_item(JsonWriter *json, const char *key) {
    enum { PIECE = 64 << 10 };
    Buffer *pending = &json->pending;
    if (pending->length >= PIECE)
        flush(json);
    if (json->after_item)
        buffer_add(pending, json->inline_from ? ", " : ",");
    if (json->depth > 0 && !json->inline_from)
        start_line(json);
    if (key) {
        buffer_add(pending, "\"");
        buffer_add(pending, key);
        buffer_add(pending, "\": ");
    }
    json->after_item = true;
}

void write_open(JsonWriter *json, const char *key, char bracket, JsonLayout layout) {
    start_item(json, key);
    buffer_append(&json->pending, &bracket, 1);
    json->depth++;
    json->after_item = false;
    if (layout == ON_ONE_LINE && !json->inline_from)
        json->inline_from = json->depth;
}

void write_close(JsonWriter *json, char bracket) {
    json->depth--;
    if (json->after_item && !json->inline_from)
        start_line(json);
    if (json->inline_from > json->depth)
        json->inline_from = 0;
    buffer_append(&json->pending, &bracket, 1);
    json->after_item = true;
}

void write_null(JsonWriter *json, const char *key) {
    start_item(json, key);
    buffer_add(&json->pending, "null");
}

void write_number(JsonWriter *json, const char *key, double value) {
    if (!isfinite(value)) {
        write_null(json, key);
        return;
    }
    char digits[DECIMAL_CAPACITY];
    start_item(json, key);
    buffer_append(&json->pending, digits, decimal_write(value, digits));
    /* Readers would take it for an integer, which has no -0 and may overflow. */
    if (!strpbrk(digits, ".e"))
        buffer_add(&json->pending, ".0");
}

void write_count(JsonWriter *json, const char *key, int64_t count) {
    start_item(json, key);
    buffer_print(&json->pending, "%lld", (long long)count);
}

void write_flag(JsonWriter *json, const char *key, bool flag) {
    start_item(json, key);
    buffer_add(&json->pending, flag ? "true" : "false");
}

static int append_to(const char *bytes, size_t length, void *buffer) {
    buffer_append(buffer, bytes, length);
    return 0;
}

void write_text(JsonWriter *json, const char *key, Text text) {
    start_item(json, key);
    json_t *string = json_stringn(text.bytes, text.length);
    if (json_dump_callback(string, append_to, &json->pending, JSON_ENCODE_ANY) != 0)
        json->pending.arena->failed = true;
    json_decref(string);
}

taut_status write_finish(JsonWriter *json) {
    buffer_add(&json->pending, "\n");
    flush(json);
    return json->status;
}
