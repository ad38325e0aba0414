#include "xlsx/field.h"

#include "base/ascii.h"
#include "base/decimal.h"
#include "table/date.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { NUMBER_BYTES = 64 };

/* A character that XML cannot hold is written _x000D_, and so is the underscore of a look-alike. */
static char take_character(const char **text) {
    const char *at = (*text)++;
    if (strncmp(at, "_x00", 4) != 0 || strspn(at + 4, "0123456789ABCDEFabcdef") != 2 ||
        at[4] > '7' || at[6] != '_')
        return *at;
    *text = at + 7;
    return (char)strtol(at + 4, NULL, 16);
}

/* Line breaks become spaces, so that a line's number stays that of its row. */
void field_add_text(Buffer *line, const char *text) {
    buffer_add(line, "\"");
    while (*text) {
        size_t plain = strcspn(text, "\"_\r\n");
        buffer_append(line, text, plain);
        text += plain;
        char special[2] = {*text ? take_character(&text) : '\0'};
        if (*special != '\r')
            buffer_add(line, *special == '"' ? "\"\"" : *special == '\n' ? " " : special);
    }
    buffer_add(line, "\"");
}

/* Serial 25569 is 1970-01-01. Excel takes 1900 for a leap year, so earlier days are one off. */
static bool print_date(const Book *book, double serial, char out[NUMBER_BYTES]) {
    const double year_1000 = -328716;
    const double year_10000 = 2958466;
    serial += book->counts_from_1904 ? 1462 : serial > 0 && serial < 60;
    if (!(serial > year_1000 && serial < year_10000))
        return false;
    double milliseconds = round((serial - 25569) * SECONDS_PER_DAY * 1000);
    date_write_iso(milliseconds / 1000, out);
    char *clock = strchr(out, 'T');
    if (clock)
        *clock = ' ';
    return true;
}

/* Excel stores 2.3 as 2.2999999999999998. If a decimal of up to 15 digits reads as `value`, this
 * prints it with its point `shift` places further right. */
static bool print_as_typed(double value, int shift, char out[NUMBER_BYTES]) {
    enum { EXACT_TENS = 22 };
    int places = 0;
    double scale = 1;
    for (; places < EXACT_TENS && fabs(value) * scale < 1e14; places++)
        scale *= 10;
    double whole = rint(fabs(value) * scale);
    if (places < shift || !(whole < 1e15) || whole / scale != fabs(value))
        return false;
    uint64_t digits = (uint64_t)whole;
    for (places -= shift; places > 0 && digits % 10 == 0; places--)
        digits /= 10;
    char text[NUMBER_BYTES];
    char *first = text + sizeof text;
    *--first = '\0';
    for (int written = 0; digits > 0 || written <= places; written++, digits /= 10) {
        if (written == places && places > 0)
            *--first = '.';
        *--first = (char)('0' + digits % 10);
    }
    if (value < 0)
        *--first = '-';
    memcpy(out, first, (size_t)(text + sizeof text - first));
    return true;
}

static void print_percentage(double value, char out[NUMBER_BYTES]) {
    if (!print_as_typed(value, 2, out))
        decimal_write(value * 100, out);
    memcpy(out + strlen(out), "%", 2);
}

/* Whether `stored` can be copied as it is. Only a 16th digit of 0, 1, 8 or 9 can be the noise on a
 * shorter decimal, as in 2.2999999999999998. */
static bool is_tidy(const char *stored) {
    int digits = 0;
    char sixteenth = '5';
    for (; is_digit(*stored) || *stored == '-' || *stored == '.'; stored++)
        if (*stored >= (digits ? '0' : '1') && ++digits == DBL_DIG + 1)
            sixteenth = *stored;
    return !*stored && sixteenth > '1' && sixteenth < '8';
}

/* A clock's format suits a length of time or a time of day, which are numbers of days. It can also
 * hide the date of a whole timestamp. */
static bool is_date(Display display, double serial) {
    enum { LONGEST_DURATION = 3653 };
    return display == AS_DATE || (display == AS_TIME && serial > LONGEST_DURATION);
}

void field_add_number(Buffer *line, const Book *book, const char *stored, Display display) {
    Dd number;
    char text[NUMBER_BYTES];
    if (display == AS_NUMBER && is_tidy(stored)) {
        buffer_add(line, stored);
    } else if (!decimal_read(text_of(stored), &number)) {
        field_add_text(line, stored);
    } else if (display == AS_PERCENTAGE) {
        print_percentage(number.high, text);
        buffer_add(line, text);
    } else {
        bool printed = (is_date(display, number.high) && print_date(book, number.high, text)) ||
                       print_as_typed(number.high, 0, text);
        buffer_add(line, printed ? text : stored);
    }
}
