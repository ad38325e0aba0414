#include "report/escape.h"

#include "base/printable.h"

#include <utf8proc.h>

static const char *substitute(int32_t character, Escaping escaping) {
    if (character == NO_CHARACTER)
        return "\xEF\xBF\xBD";
    if (escaping != FOR_JSON && is_control(character))
        return " ";
    switch (escaping == FOR_MARKUP ? character : 0) {
    case '&':
        return "&amp;";
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '"':
        return "&quot;";
    default:
        return NULL;
    }
}

void add_escaped(Buffer *out, const char *text, Escaping escaping) {
    for (Text rest = text_of(text); rest.length > 0;) {
        const char *start = rest.bytes;
        const char *other = substitute(take_character(&rest), escaping);
        if (other)
            buffer_add(out, other);
        else
            buffer_append(out, start, (size_t)(rest.bytes - start));
    }
}

static size_t take_width(Text *text) {
    int32_t character = take_character(text);
    return character < 0x7F || is_control(character) ? 1 : (size_t)utf8proc_charwidth(character);
}

size_t text_width(Text text) {
    size_t width = 0;
    while (text.length > 0)
        width += take_width(&text);
    return width;
}

Text text_start(Text text, size_t width) {
    Text start = {text.bytes, 0};
    for (size_t used = 0; text.length > 0 && (used += take_width(&text)) <= width;)
        start.length = (size_t)(text.bytes - start.bytes);
    return start;
}

Text text_end(Text text, size_t width) {
    for (size_t left = text_width(text); left > width;)
        left -= take_width(&text);
    return text;
}
