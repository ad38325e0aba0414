#include "base/printable.h"

#include <utf8proc.h>

int32_t take_character(Text *text) {
    int32_t character = 0;
    utf8proc_ssize_t length =
        utf8proc_iterate((const uint8_t *)text->bytes, (utf8proc_ssize_t)text->length, &character);
    *text = text_after(*text, length > 0 ? (size_t)length : 1);
    return length > 0 ? character : NO_CHARACTER;
}

bool is_control(int32_t character) {
    static const int32_t ranges[][2] = {
        {0x0000, 0x001F}, {0x007F, 0x009F}, /* C0, delete and C1 */
        {0x061C, 0x061C}, {0x200E, 0x200F}, /* marks of direction */
        {0x2028, 0x202E}, {0x2066, 0x206F}, /* separators, embeddings, overrides and isolates */
        {0xFFFE, 0xFFFF},
    };
    for (size_t i = 0; i < COUNT_OF(ranges) && character >= ranges[i][0]; i++)
        if (character <= ranges[i][1])
            return true;
    return false;
}

size_t taut_make_printable(char *text, size_t length) {
    size_t kept = 0;
    for (Text rest = {text, length}; rest.length > 0;) {
        const char *start = rest.bytes;
        int32_t character = take_character(&rest);
        if (character == NO_CHARACTER || is_control(character))
            text[kept++] = character == NO_CHARACTER ? '?' : ' ';
        else
            while (start < rest.bytes)
                text[kept++] = *start++;
    }
    return kept;
}
