/* Users' text, made to stay text wherever it is written. Bytes that are not UTF-8 become U+FFFD. */
#pragma once

#include "base/buffer.h"

typedef enum {
    FOR_JSON,     /* Jansson does the rest */
    FOR_TERMINAL, /* characters that control a terminal, or reorder a line, become spaces */
    FOR_MARKUP,   /* the same, and those that mean something to HTML or XML become references */
} Escaping;

void add_escaped(Buffer *out, const char *text, Escaping escaping);

/* The columns that `text` takes in a terminal: two for a Chinese character, none for an accent. */
size_t text_width(Text text);

/* The longest start, or end, of `text` that is at most `width` columns wide. */
Text text_start(Text text, size_t width);
Text text_end(Text text, size_t width);
