/* From a field, as it is written, to the cell that it holds. */
#pragma once

#include "base/arena.h"

typedef struct {
    Text text; /* inside the quotes if there are any; otherwise the whole field */
    bool quoted;
    bool escaped; /* quotes in the text are still doubled */
} Cell;

/* A field that goes on after its closing quote, like `"12" pizza`, counts as unquoted. */
Cell cell_of(Text field);

/* The cell's exact text, copied to `arena` only if it is escaped. */
taut_status cell_text(Cell cell, Arena *arena, Text *text, taut_error *error);

/* Without the spaces, tabs and no-break spaces at its ends. */
Text trim_blanks(Text text);

/* What is read as a number, a date or a missing value. */
static inline Text field_content(Text field) {
    return trim_blanks(cell_of(field).text);
}

/* Ignores the case of ASCII letters. `word` is in lower case. */
bool starts_with_word(Text text, const char *word);

static inline bool is_word(Text text, const char *word) {
    return text.length == strlen(word) && starts_with_word(text, word);
}

static inline bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static inline bool is_letter(char byte) {
    return (byte | ' ') >= 'a' && (byte | ' ') <= 'z';
}

static inline bool is_one_of(char byte, const char *set) {
    return byte && strchr(set, byte);
}

static inline Text text_after(Text text, size_t count) {
    return (Text){text.bytes + count, text.length - count};
}
