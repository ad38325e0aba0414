#include "table/label.h"

#include "base/ascii.h"
#include "table/date.h"
#include "table/levels.h"

#include <stdlib.h>
#include <utf8proc.h>

/* What is trimmed. Fixed-width exports pad with NUL. */
static bool is_space(int32_t character) {
    enum { ZERO_WIDTH_SPACE = 0x200B, BYTE_ORDER_MARK = 0xFEFF };
    if (character < 0x80)
        return character == ' ' || character == '\0' || (character >= '\t' && character <= '\r');
    return character == ZERO_WIDTH_SPACE || character == BYTE_ORDER_MARK ||
           utf8proc_category(character) == UTF8PROC_CATEGORY_ZS;
}

/* The top bit is set in some byte if any is NUL or beyond ASCII. */
static uint32_t odd_bytes(uint32_t four) {
    return ((four - 0x01010101) | four) & 0x80808080;
}

/* Text with no such byte is in form NFC already. */
static inline bool is_plain(Text text) {
    if (text.length < 4)
        return !odd_bytes((uint32_t)text_word(text, 0) | 0x20202020U << 8 * text.length);
    uint32_t odd = 0;
    for (size_t at = 0; at < text.length; at += 16)
        for (size_t part = 0; part < 16; part += 4)
            odd |= odd_bytes(text_four_bytes(text, at + part));
    return !odd;
}

static Text trim_plain(Text text) {
    while (text.length > 0 && is_space(text.bytes[text.length - 1]))
        text.length--;
    while (text.length > 0 && is_space(text.bytes[0]))
        text = text_after(text, 1);
    return text;
}

static taut_status trim_unicode(Text text, Text *trimmed, taut_error *error) {
    *trimmed = (Text){text.bytes, 0};
    for (size_t at = 0; at < text.length;) {
        int32_t character = 0;
        utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)text.bytes + at,
                                                 (utf8proc_ssize_t)(text.length - at), &character);
        if (size < 0)
            return FAIL(error, TAUT_BAD_DATA,
                        "the text is not UTF-8\n"
                        "save it as UTF-8, or name its encoding: --encoding windows-1252");
        at += (size_t)size;
        if (!is_space(character))
            trimmed->length = (size_t)(text.bytes + at - trimmed->bytes);
        else if (trimmed->length == 0)
            trimmed->bytes = text.bytes + at;
    }
    if (memchr(trimmed->bytes, '\0', trimmed->length))
        return FAIL(error, TAUT_BAD_DATA, "the text holds a NUL character");
    return TAUT_OK;
}

/* A no-break space looks like any other, so it must not make a level of its own. */
static int32_t plain_space(int32_t character, void *context) {
    (void)context;
    return utf8proc_category(character) == UTF8PROC_CATEGORY_ZS ? ' ' : character;
}

taut_status label_normalise(Arena *arena, Text text, Text *label, taut_error *error) {
    if (is_plain(text)) {
        *label = trim_plain(text);
        return TAUT_OK;
    }
    TRY(trim_unicode(text, label, error));
    if (label->length > LONGEST_NORMALISED)
        return TAUT_OK;
    uint8_t *bytes = NULL;
    utf8proc_ssize_t length =
        utf8proc_map_custom((const uint8_t *)label->bytes, (utf8proc_ssize_t)label->length, &bytes,
                            UTF8PROC_STABLE | UTF8PROC_COMPOSE, plain_space, NULL);
    if (length < 0)
        return FAIL_MEMORY(error);
    Text composed = {(const char *)bytes, (size_t)length};
    if (!text_equal(composed, *label))
        *label = (Text){arena_text(arena, composed), composed.length};
    free(bytes);
    return label->bytes ? TAUT_OK : FAIL_MEMORY(error);
}

size_t count_normal_labels(const Text *texts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Text text = texts[i];
        if (text.length > 0 &&
            (!is_plain(text) || text.bytes[0] <= ' ' || text.bytes[text.length - 1] <= ' '))
            return i;
    }
    return count;
}

Text value_label(Dd value, bool date, char out[DECIMAL_CAPACITY]) {
    _Static_assert((int)DATE_CAPACITY <= (int)DECIMAL_CAPACITY, "one buffer serves both");
    return date ? date_write_iso(value.high, out) : level_label_of_number(value, out);
}

static bool is_no_break_space(const char *bytes) {
    return bytes[0] == '\xC2' && bytes[1] == '\xA0';
}

Text trim_blanks(Text text) {
    while (text.length > 0) {
        const char *end = text.bytes + text.length;
        if (text.bytes[0] == ' ' || text.bytes[0] == '\t')
            text = text_after(text, 1);
        else if (end[-1] == ' ' || end[-1] == '\t')
            text.length--;
        else if (text.length > 1 && is_no_break_space(text.bytes))
            text = text_after(text, 2);
        else if (text.length > 1 && is_no_break_space(end - 2))
            text.length -= 2;
        else
            break;
    }
    return text;
}

const char *quote_unless_plain(Text text, const char *quote) {
    for (size_t i = 0; i < text.length; i++)
        if (!is_letter(text.bytes[i]) &&
            (i == 0 || (!is_digit(text.bytes[i]) && text.bytes[i] != '_')))
            return quote;
    return "";
}

bool text_can_be_saved(Text text) {
    Text trimmed;
    return trim_unicode(text, &trimmed, &(taut_error){0}) == TAUT_OK;
}
