/* A number is read in three steps: its characters are folded to ASCII, the signs and symbols around
 * its digits are taken off, and the digits are copied without their thousands separators. */
#include "table/written_number.h"

#include "base/decimal.h"
#include "table/label.h"

#include <utf8proc.h>

enum { LONGEST_NUMBER = 128 }; /* that is not plain */

/* Any currency sign becomes ¤, here the byte CURRENCY. Returns 0 for what no number holds. */
enum { CURRENCY = '\1' };

static char fold_character(int32_t character) {
    enum { FULL_WIDTH_FIRST = 0xFF01, FULL_WIDTH_LAST = 0xFF5E };
    if (character >= FULL_WIDTH_FIRST && character <= FULL_WIDTH_LAST)
        return (char)(character - FULL_WIDTH_FIRST + '!');
    if (character == U'−' || character == U'–')
        return '-';
    if (character == U'’')
        return '\'';
    if (character == U'£')
        return '$';
    if (utf8proc_category(character) == UTF8PROC_CATEGORY_SC)
        return CURRENCY;
    return utf8proc_category(character) == UTF8PROC_CATEGORY_ZS ? ' ' : '\0';
}

static bool fold_to_ascii(Text text, char out[LONGEST_NUMBER], Text *folded) {
    size_t length = 0;
    while (text.length > 0 && length < LONGEST_NUMBER) {
        int32_t character = (uint8_t)text.bytes[0];
        utf8proc_ssize_t size = 1;
        if (character >= 0x80) {
            size = utf8proc_iterate((const uint8_t *)text.bytes, (utf8proc_ssize_t)text.length,
                                    &character);
            character = size > 0 ? fold_character(character) : 0;
        } else if (character < ' ') {
            character = 0;
        }
        if (character == 0)
            return false;
        out[length++] = (char)character;
        text = text_after(text, (size_t)size);
    }
    *folded = (Text){out, length};
    return text.length == 0;
}

/* What stands before and after the digits. */
typedef struct {
    int signs, currencies, percents, brackets;
    bool negative;
    bool dollars;  /* or pounds, whose users write thousands with commas */
    Text currency; /* within the folded text */
    unsigned shown;
} Affixes;

static size_t currency_length(Text text) {
    static const char *const names[] = {"$",   "\1",  "US$", "R$",  "A$",  "C$",
                                        "CA$", "AU$", "NZ$", "HK$", "MX$", "USD",
                                        "EUR", "GBP", "CHF", "kr.", "kr"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        size_t length = strlen(names[i]);
        if (names[i][0] == text.bytes[0] && length <= text.length &&
            memcmp(text.bytes, names[i], length) == 0)
            return length;
    }
    return 0;
}

/* Stops at the first character that is no affix. */
static Text take_affixes(Text text, bool before, Affixes *affixes) {
    for (size_t length = 0; text.length > 0; text = text_after(text, length)) {
        char next = text.bytes[0];
        length = 1;
        if (next == (before ? '(' : ')')) {
            affixes->brackets += before ? 1 : -1;
            affixes->signs += before;
            affixes->negative = true;
            affixes->shown |= SHOWS_ACCOUNTING;
        } else if (next == '-' || (next == '+' && before)) {
            affixes->signs++;
            affixes->negative = next == '-';
            affixes->shown |= before ? 0 : SHOWS_ACCOUNTING;
        } else if (next == '%' && !before) {
            affixes->percents++;
            affixes->shown |= SHOWS_PERCENT;
        } else if (next != ' ') {
            length = is_digit(next) ? 0 : currency_length(text);
            if (length == 0)
                break;
            affixes->currencies++;
            affixes->currency = (Text){text.bytes, length};
            affixes->dollars = next == '$' && before;
            affixes->shown |= SHOWS_CURRENCY;
        }
    }
    return text;
}

/* A number's digits, in the form that decimal_read takes. */
typedef struct {
    char bytes[LONGEST_NUMBER];
    size_t length;
    Affixes affixes;
} Plain;

static size_t copy_digits(Text *rest, Plain *plain) {
    size_t count = 0;
    for (; count < rest->length && is_digit(rest->bytes[count]); count++)
        plain->bytes[plain->length++] = rest->bytes[count];
    *rest = text_after(*rest, count);
    return count;
}

/* Thousands come in threes, or as in India: 12,34,567. */
static bool copy_whole_part(Text *rest, char mark, Plain *plain) {
    size_t group = copy_digits(rest, plain);
    if (group == 0 || rest->length < 2)
        return true;
    char separator = rest->bytes[0];
    if (separator == mark || !is_one_of(separator, ",. '") || !is_digit(rest->bytes[1]))
        return true;
    if (group > 3 || plain->bytes[0] == '0')
        return false;
    plain->affixes.shown |= SHOWS_THOUSANDS;
    bool in_pairs = separator == ',' && group < 3;
    bool in_threes = true;
    for (bool last = false; !last;) {
        *rest = text_after(*rest, 1);
        group = copy_digits(rest, plain);
        last = rest->length < 2 || rest->bytes[0] != separator || !is_digit(rest->bytes[1]);
        in_pairs &= group == (last ? 3U : 2U);
        in_threes &= group == 3;
    }
    return in_pairs || in_threes;
}

static void copy_exponent(Text *rest, Plain *plain) {
    if (rest->length < 2 || (rest->bytes[0] | ' ') != 'e')
        return;
    size_t lead = rest->bytes[1] == '-' || rest->bytes[1] == '+' ? 2 : 1;
    if (lead == rest->length || !is_digit(rest->bytes[lead]))
        return;
    memcpy(plain->bytes + plain->length, rest->bytes, lead);
    plain->length += lead;
    *rest = text_after(*rest, lead);
    copy_digits(rest, plain);
}

static bool make_plain(Text folded, char mark, Plain *plain) {
    Affixes *affixes = &plain->affixes;
    *affixes = (Affixes){0};
    plain->length = 0;
    Text rest = take_affixes(folded, true, affixes);
    /* Accountants write zero as a currency sign and a dash. */
    if (rest.length == 0 && affixes->currencies && affixes->negative) {
        plain->bytes[plain->length++] = '0';
        affixes->negative = false;
    }
    if (!copy_whole_part(&rest, mark, plain))
        return false;
    size_t digits = plain->length;
    if (rest.length > 0 && rest.bytes[0] == mark) {
        plain->bytes[plain->length++] = '.';
        rest = text_after(rest, 1);
        digits += copy_digits(&rest, plain);
    }
    copy_exponent(&rest, plain);
    return digits > 0 && take_affixes(rest, false, affixes).length == 0 && affixes->signs <= 1 &&
           affixes->brackets == 0 && affixes->currencies + affixes->percents <= 1;
}

bool number_read(Text text, char mark, Dd *value) {
    if (text.length == 0)
        return false;
    if ((mark == '.' || !memchr(text.bytes, '.', text.length)) && decimal_read(text, value))
        return true;
    char bytes[LONGEST_NUMBER];
    Plain plain;
    if (!fold_to_ascii(text, bytes, &text) || !make_plain(text, mark, &plain) ||
        !decimal_read((Text){plain.bytes, plain.length}, value))
        return false;
    if (plain.affixes.negative)
        *value = (Dd){-value->high, 0 - value->low};
    return true;
}

/* Settles most cells at a glance: digits around at most one mark. */
static MarkEvidence examine_simple(Text text) {
    size_t first = text.length > 1 && text.bytes[0] == '-';
    size_t mark_at = first;
    while (mark_at < text.length && is_digit(text.bytes[mark_at]))
        mark_at++;
    if (mark_at == first)
        return NOT_A_NUMBER;
    if (mark_at == text.length)
        return NEEDS_NO_MARK;
    bool simple = text.bytes[mark_at] == '.' || text.bytes[mark_at] == ',';
    for (size_t at = mark_at + 1; at < text.length; at++)
        simple &= is_digit(text.bytes[at]);
    if (!simple)
        return NOT_A_NUMBER;
    bool unclear = text.length - mark_at == 4 && mark_at - first <= 3 && text.bytes[first] != '0';
    if (text.bytes[mark_at] == '.')
        return unclear ? UNCLEAR_POINT : NEEDS_POINT;
    return unclear ? UNCLEAR_COMMA : NEEDS_COMMA;
}

MarkEvidence number_examine(Text text, unsigned *shown) {
    MarkEvidence simple = examine_simple(text);
    if (simple != NOT_A_NUMBER)
        return simple;
    char bytes[LONGEST_NUMBER];
    Text folded;
    Plain pointed;
    Plain commaed;
    bool foldable = fold_to_ascii(text, bytes, &folded);
    bool point = foldable && make_plain(folded, '.', &pointed);
    bool comma = foldable && make_plain(folded, ',', &commaed);
    if (!point && !comma) {
        if (!decimal_read(text, &(Dd){0}))
            return NOT_A_NUMBER;
        return memchr(text.bytes, '.', text.length) ? NEEDS_POINT : NEEDS_NO_MARK;
    }
    *shown |= (point ? pointed.affixes.shown : ~0U) & (comma ? commaed.affixes.shown : ~0U);
    if (point != comma)
        return point ? NEEDS_POINT : NEEDS_COMMA;
    if (memchr(commaed.bytes, '.', commaed.length))
        return pointed.affixes.dollars ? NEEDS_POINT : UNCLEAR_COMMA;
    return memchr(pointed.bytes, '.', pointed.length) ? UNCLEAR_POINT : NEEDS_NO_MARK;
}

static Text skip_characters(Text text, size_t count) {
    for (; count > 0; count--)
        text = text_after(text, (size_t)utf8proc_utf8class[(uint8_t)text.bytes[0]]);
    return text;
}

NumberSymbol number_symbol(Text text) {
    NumberSymbol symbol = {0};
    char bytes[LONGEST_NUMBER];
    Text folded;
    Plain plain;
    if (examine_simple(text) != NOT_A_NUMBER || !fold_to_ascii(text, bytes, &folded) ||
        !(make_plain(folded, '.', &plain) || make_plain(folded, ',', &plain)))
        return symbol;
    if (plain.affixes.percents)
        return (NumberSymbol){"%"};
    if (plain.affixes.currencies) {
        /* Each folded byte stands for one character. */
        Text currency = plain.affixes.currency;
        Text from = skip_characters(text, (size_t)(currency.bytes - bytes));
        memcpy(symbol.text, from.bytes,
               from.length - skip_characters(from, currency.length).length);
    }
    return symbol;
}

NumberSymbol number_separator(Text text) {
    NumberSymbol separator = {0};
    while (text.length > 0 && !is_digit(text.bytes[0]))
        text = text_after(text, 1);
    while (text.length > 0 && is_digit(text.bytes[0]))
        text = text_after(text, 1);
    size_t length = 0;
    while (length < text.length && !is_digit(text.bytes[length]))
        length++;
    char bytes[LONGEST_NUMBER];
    Text folded;
    if (length < text.length && fold_to_ascii((Text){text.bytes, length}, bytes, &folded) &&
        folded.length == 1 && is_one_of(bytes[0], " '"))
        memcpy(separator.text, text.bytes, length);
    return separator;
}

/* ---- Missing values ------------------------------------------------------------------------- */

bool is_missing_word(Text text) {
    static const char *const words[] = {
        "na",     "n/a",     "nan",     "null",    "?",     "<na>",   "nat",
        "-nan",   "#n/a",    "#div/0!", "#value!", "#ref!", "#name?", "#num!",
        "#null!", "#spill!", "#calc!",  "#error!", ".",     "..",     "...",
    };
    if (text.length == 0 || is_digit(text.bytes[text.length - 1]))
        return false;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if ((words[i][0] | ' ') == (text.bytes[0] | ' ') && is_word(text, words[i]))
            return true;
    return false;
}

taut_status missing_tokens_add(MissingTokens *tokens, const char *const *words, size_t count,
                               Arena *arena, taut_error *error) {
    for (size_t i = 0; i < count && words[i] && tokens->word_count < MOST_MISSING_TOKENS; i++) {
        const char *copy = arena_string(arena, words[i]);
        if (!copy)
            return FAIL_MEMORY(error);
        Text *word = &tokens->words[tokens->word_count++];
        TRY(label_normalise(arena, text_of(copy), word, error));
        Dd value;
        if (number_read(*word, '.', &value) || number_read(*word, ',', &value))
            tokens->values[tokens->value_count++] = value.high;
        else
            tokens->has_dates |= strpbrk(copy, "0123456789") != NULL;
    }
    return TAUT_OK;
}

bool missing_tokens_have_word(const MissingTokens *tokens, Text text) {
    for (size_t i = 0; i < tokens->word_count; i++)
        if (text_equal(text, tokens->words[i]))
            return true;
    return false;
}
