/* Tests of ASCII text. Those of <ctype.h> depend on the locale. */
#pragma once

#include "base/text.h"

static inline bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static inline bool is_letter(char byte) {
    return (byte | ' ') >= 'a' && (byte | ' ') <= 'z';
}

static inline bool is_one_of(char byte, const char *set) {
    return byte && strchr(set, byte);
}

/* `word` is in lower case, and its letters match either. */
static inline bool starts_with_word(Text text, const char *word) {
    for (size_t i = 0; word[i]; i++)
        if (i == text.length || (text.bytes[i] | (is_letter(word[i]) ? ' ' : 0)) != word[i])
            return false;
    return true;
}

static inline bool is_word(Text text, const char *word) {
    return text.length == strlen(word) && starts_with_word(text, word);
}
