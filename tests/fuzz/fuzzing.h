/* What the libFuzzer targets share. Beyond not crashing, every call must explain its failure, and
 * all that is written must be well formed. */
#pragma once

#include "base/buffer.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) require(condition, #condition)

static inline void require(bool holds, const char *claim) {
    if (holds)
        return;
    fprintf(stderr, "this does not hold: %s\n", claim);
    abort();
}

/* Inputs are too small to excuse a lack of memory. */
static inline bool succeeded(taut_status status, const taut_error *error) {
    REQUIRE(status != TAUT_NO_MEMORY);
    REQUIRE(status == TAUT_OK || (error->status == status && *error->message));
    return status == TAUT_OK;
}

static inline int append_to_buffer(void *buffer, const char *bytes, size_t length) {
    buffer_append(buffer, bytes, length);
    return 0;
}

static inline taut_writer writer_to(Buffer *buffer) {
    return (taut_writer){append_to_buffer, buffer};
}

static inline Text contents(const Buffer *buffer) {
    return (Text){buffer->bytes, buffer->length};
}

/* Takes the text before `separator` off the front of `rest`, as a string. */
static inline const char *take_until(Arena *arena, Text *rest, char separator) {
    const char *end = memchr(rest->bytes, separator, rest->length);
    Text taken = {rest->bytes, end ? (size_t)(end - rest->bytes) : rest->length};
    size_t used = taken.length + (end != NULL);
    *rest = (Text){rest->bytes + used, rest->length - used};
    return arena_text(arena, taken);
}

static inline int file_in_memory(Text text) {
    int fd = memfd_create("input", 0);
    REQUIRE(fd >= 0 && pwrite(fd, text.bytes, text.length, 0) == (ssize_t)text.length);
    return fd;
}

/* NULL if it is refused. */
static inline taut_source *open_text(Text text, const taut_options *options) {
    int fd = file_in_memory(text);
    taut_source *source = NULL;
    taut_error error;
    succeeded(taut_source_open_fd(fd, "input", options, &source, &error), &error);
    close(fd);
    return source;
}

/* The generated table that formulas and models are applied to. tests/fuzz/run writes it. */
static inline taut_source *small_table(void) {
    static taut_source *table;
    if (!table)
        REQUIRE(taut_source_open("table.csv", NULL, &table, &(taut_error){0}) == TAUT_OK);
    return table;
}

static inline void check_rendering(Arena *arena, const taut_result *result) {
    static const taut_format formats[] = {TAUT_JSON, TAUT_TEXT, TAUT_HTML};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        Buffer out = {.arena = arena};
        taut_error error;
        REQUIRE(taut_result_write(result, formats[i], writer_to(&out), &error) == TAUT_OK);
        json_t *parsed = formats[i] == TAUT_JSON
                             ? json_loadb(out.bytes, out.length, JSON_DECODE_INT_AS_REAL, NULL)
                             : json_string(buffer_string(&out));
        REQUIRE(parsed != NULL); /* as JSON, or as UTF-8 */
        json_decref(parsed);
    }
}

static inline void check_inspection(Arena *arena, taut_source *source) {
    taut_result *result = NULL;
    taut_error error;
    if (succeeded(taut_inspect(source, NULL, NULL, &result, &error), &error))
        check_rendering(arena, result);
    taut_result_free(result);
}

/* Empty if it is refused. */
static inline Text predictions_of(Arena *arena, const taut_model *model, taut_source *source,
                                  taut_options options) {
    Buffer out = {.arena = arena};
    taut_destination destination = {TAUT_AS_CSV, writer_to(&out)};
    taut_result *result = NULL;
    taut_error error;
    if (!succeeded(taut_predict(model, source, &options, destination, &result, &error), &error))
        return (Text){0};
    taut_result_free(result);
    return contents(&out);
}

/* Saved and loaded, a model must predict just as it did. */
static inline void check_saving(Arena *arena, const taut_model *model, taut_source *source) {
    Buffer saved = {.arena = arena};
    taut_model *loaded = NULL;
    taut_error error = {0};
    require(taut_model_write(model, writer_to(&saved), &error) == TAUT_OK, error.message);
    require(taut_model_read(saved.bytes, saved.length, &loaded, &error) == TAUT_OK, error.message);
    taut_options options = {.keep = "all", .threads = 1};
    REQUIRE(text_equal(predictions_of(arena, model, source, options),
                       predictions_of(arena, loaded, source, options)));
    taut_model_free(loaded);
}
