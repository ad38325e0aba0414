/* Borrowed text, and printing that ignores the locale. */
#pragma once

#include "base/error.h"
#include "base/sizes.h"

#include <stdarg.h>
#include <string.h>

/* Bytes that belong to someone else, with no terminator. */
typedef struct {
    const char *bytes;
    size_t length;
} Text;

/* The arguments of "%.*s". */
#define TEXT_ARGS(text) (int)(text).length, (text).bytes

static inline Text text_of(const char *string) {
    return (Text){string, strlen(string)};
}

static inline bool text_equal(Text a, Text b) {
    return a.length == b.length && (a.length == 0 || memcmp(a.bytes, b.bytes, a.length) == 0);
}

static inline Text text_after(Text text, size_t count) {
    return (Text){text.bytes + count, text.length - count};
}

/* Whether a byte of UTF-8 is other than the first of its character. */
static inline bool continues_character(char byte) {
    return ((unsigned char)byte & 0xC0) == 0x80;
}

/* Orders by code point. */
int text_compare(Text a, Text b);

/* At most `most` bytes of `text`, ending on a whole character. */
Text text_clip(Text text, size_t most);

/* Takes the next item, without spaces around it, off the front of a list. False at the end. */
bool text_split(Text *rest, char separator, Text *item);

/* snprintf in the C locale, whatever locale the program has set. */
int print_to(char *out, size_t capacity, const char *format, ...) PRINTF_LIKE(3);
int vprint_to(char *out, size_t capacity, const char *format, va_list arguments);

/* "1,234,567", for messages: print_to(..., "%s rows", grouped(rows).text). */
typedef struct {
    char text[28];
} Grouped;

Grouped grouped(int64_t count);

static inline const char *plural(int64_t count, const char *one, const char *many) {
    return count == 1 ? one : many;
}
