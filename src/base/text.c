#include "base/text.h"

#include <inttypes.h>
#include <locale.h>
#include <stdio.h>

int text_compare(Text a, Text b) {
    size_t shared = size_min(a.length, b.length);
    int order = shared ? memcmp(a.bytes, b.bytes, shared) : 0;
    return order ? order : (a.length > b.length) - (a.length < b.length);
}

Text text_clip(Text text, size_t most) {
    if (text.length <= most)
        return text;
    while (most > 0 && continues_character(text.bytes[most]))
        most--;
    return (Text){text.bytes, most};
}

bool text_split(Text *rest, char separator, Text *item) {
    if (!rest->bytes)
        return false;
    const char *end = memchr(rest->bytes, separator, rest->length);
    *item = (Text){rest->bytes, end ? (size_t)(end - rest->bytes) : rest->length};
    *rest = end ? (Text){end + 1, rest->length - item->length - 1} : (Text){0};
    while (item->length && item->bytes[0] == ' ')
        *item = text_after(*item, 1);
    while (item->length && item->bytes[item->length - 1] == ' ')
        item->length--;
    return true;
}

int vprint_to(char *out, size_t capacity, const char *format, va_list arguments) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t previous = uselocale(plain);
    int length = vsnprintf(out, capacity, format, arguments);
    uselocale(previous);
    if (plain)
        freelocale(plain);
    return length;
}

int print_to(char *out, size_t capacity, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vprint_to(out, capacity, format, arguments);
    va_end(arguments);
    return length;
}

Grouped grouped(int64_t count) {
    char digits[24];
    int length = print_to(digits, sizeof digits, "%" PRId64, count);
    Grouped out = {{0}};
    char *next = out.text;
    for (int i = 0; i < length; i++) {
        if (i > (count < 0) && (length - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return out;
}
