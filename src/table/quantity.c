#include "table/quantity.h"

#include "base/decimal.h"
#include "table/date.h"
#include "table/label.h"

static bool is_number(Text text) {
    return number_examine(text, &(unsigned){0}) != NOT_A_NUMBER;
}

/* Its only digits are a power or a divisor, as in m2 and l/100km. */
static bool may_be_unit(Text text) {
    enum { LONGEST_UNIT = 16 };
    static const char *const others[] = {"st", "nd", "rd", "th", "am", "pm"};
    if (text.length == 0 || text.length > LONGEST_UNIT)
        return false;
    bool may = is_letter(text.bytes[0]) || (uint8_t)text.bytes[0] >= 0x80 ||
               is_one_of(text.bytes[0], "\"'") ||
               (text.length > 1 && text.bytes[0] == '/' && is_letter(text.bytes[1]));
    for (size_t i = 0; i < text.length && text.bytes[i] != '/'; i++)
        may &= !is_digit(text.bytes[i]) ||
               (i > 0 && i + 1 == text.length && is_one_of(text.bytes[i], "23") &&
                is_one_of(text.bytes[i - 1], "mtn^"));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        may &= !is_word(text, others[i]);
    return may && text_can_be_saved(text);
}

bool quantity_split(Text text, Quantity *quantity) {
    size_t end = 0;
    while (end < text.length && !is_digit(text.bytes[end]))
        end++;
    while (end < text.length &&
           (is_digit(text.bytes[end]) || (end + 1 < text.length && is_digit(text.bytes[end + 1]) &&
                                          is_one_of(text.bytes[end], "., '"))))
        end++;
    Text unit = trim_blanks(text_after(text, end));
    *quantity = (Quantity){{text.bytes, end}, unit, end + unit.length == text.length};
    return may_be_unit(unit) && is_number(quantity->number);
}

int unit_magnitude(Text unit) {
    if (is_word(unit, "k"))
        return 3;
    if (text_equal(unit, text_of("M")) || is_word(unit, "mn"))
        return 6;
    return text_equal(unit, text_of("B")) || is_word(unit, "bn") ? 9 : 0;
}

const char *duration_read(Text text, Dd *seconds) {
    enum { MOST_DIGITS = 4, LONGEST_REST = 16 };
    size_t digits = 0;
    int count = 0;
    for (; digits < text.length && digits < MOST_DIGITS && is_digit(text.bytes[digits]); digits++)
        count = count * 10 + (text.bytes[digits] - '0');
    Text rest = text_after(text, digits);
    if (digits == 0 || rest.length < 3 || rest.length > LONGEST_REST || rest.bytes[0] != ':' ||
        !is_digit(rest.bytes[rest.length - 1]))
        return NULL;
    /* The count, which may be beyond a clock's range, is replaced by zeros. */
    bool minutes = rest.length > 3 && rest.bytes[3] != ':';
    char clock[LONGEST_REST + 8] = "0:00";
    size_t zeros = minutes ? strlen("0:00") : 1;
    memcpy(clock + zeros, rest.bytes, rest.length);
    int offset = 0;
    if (!date_read_clock((Text){clock, zeros + rest.length}, seconds, &offset) ||
        strpbrk(clock, "+-"))
        return NULL;
    *seconds = dd_add(*seconds, dd(count * (minutes ? 60.0 : 3600.0)));
    return rest.length > 3 ? "h:mm:ss" : "h:mm";
}

bool quantity_read(Text text, char mark, const Convention *convention, Dd *value, Text *number) {
    if (is_clock_unit(convention->unit)) {
        *number = (Text){text.bytes, 0};
        const char *unit = duration_read(text, value);
        if (!unit || strcmp(unit, convention->unit) != 0)
            return false;
        *value = dd_divide(*value, dd(SECONDS_PER_DAY));
        return true;
    }
    Quantity quantity;
    if (!quantity_split(text, &quantity))
        return false;
    *number = quantity.number;
    int magnitude = convention->abbreviated ? unit_magnitude(quantity.unit) : 0;
    if (magnitude == 0)
        return units_agree(quantity.unit, text_of(convention->unit)) &&
               number_read(*number, mark, value);
    char scaled[64];
    return print_to(scaled, sizeof scaled, "%.*se%d", TEXT_ARGS(*number), magnitude) <
               (int)sizeof scaled &&
           number_read(text_of(scaled), mark, value);
}

bool is_bound(Text text) {
    static const char *const signs[] = {"<=", ">=", "<", ">", "~", "≤", "≥"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (starts_with_word(text, signs[i]))
            return is_number(trim_blanks(text_after(text, strlen(signs[i]))));
    return false;
}

bool is_placeholder(Text text) {
    size_t length = 0;
    while (length < text.length && is_one_of(text.bytes[length], "-.*:_/"))
        length++;
    return length == text.length || is_word(text, "–") || is_word(text, "—") || is_word(text, "…");
}
