/* A cell's value as a field of CSV. */
#include "workbook_sheet.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

enum { NUMBER_BYTES = 64 };

static taut_status add(const Archive *archive, Heap *line, const char *text) {
    return heap_add(archive, line, text, strlen(text));
}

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
taut_status line_add_text(const Archive *archive, Heap *line, const char *text) {
    CHECK(add(archive, line, "\""));
    while (*text) {
        size_t plain = strcspn(text, "\"_\r\n");
        CHECK(heap_add(archive, line, text, plain));
        text += plain;
        char special[2] = {*text ? take_character(&text) : '\0'};
        if (*special != '\r')
            CHECK(add(archive, line, *special == '"' ? "\"\"" : *special == '\n' ? " " : special));
    }
    return add(archive, line, "\"");
}

/* Serial 25569 is 1970-01-01. Excel takes 1900 for a leap year, so those before 60 are a day off.
 */
static void print_date(const Workbook *workbook, Display display, double serial,
                       char out[NUMBER_BYTES]) {
    enum { DAY = 86400 };
    bool time_only = display == AS_TIME && serial < 1;
    serial += workbook->counts_from_1904 ? 1462 : serial > 0 && serial < 60;
    double milliseconds = round((serial - 25569) * DAY * 1000);
    time_t seconds = (time_t)floor(milliseconds / 1000);
    int fraction = (int)(milliseconds - (double)seconds * 1000);
    struct tm time = {0};
    gmtime_r(&seconds, &time);
    const char *format = seconds % DAY || fraction ? "%Y-%m-%d %H:%M:%S" : "%Y-%m-%d";
    size_t length = strftime(out, NUMBER_BYTES, time_only ? "%H:%M:%S" : format, &time);
    if (fraction)
        snprintf(out + length, NUMBER_BYTES - length, ".%03d", fraction);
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
        snprintf(out, NUMBER_BYTES, "%.17g", value * 100);
    memcpy(out + strlen(out), "%", 2);
}

/* Whether `stored` is only digits, and no shorter decimal could be the same double: that would
 * differ from it by about 1 in the 16th digit, at most. */
static bool is_tidy(const char *stored) {
    int digits = 0;
    char sixteenth = '5';
    for (; (*stored >= '0' && *stored <= '9') || *stored == '-' || *stored == '.'; stored++)
        if (*stored >= (digits ? '0' : '1') && ++digits == DBL_DIG + 1)
            sixteenth = *stored;
    return !*stored && sixteenth > '1' && sixteenth < '8';
}

taut_status line_add_number(const Workbook *workbook, Heap *line, const char *stored,
                            Display display, char mark) {
    const double year_1000 = -328716;
    const double year_9995 = 2956640;
    const Archive *archive = &workbook->archive;
    if (display == AS_NUMBER && mark == '.' && is_tidy(stored))
        return add(archive, line, stored);
    char *end = NULL;
    double value = strtod(stored, &end);
    if (*end || strpbrk(stored, "\r\n") || end - stored >= NUMBER_BYTES)
        return line_add_text(archive, line, stored);
    char text[NUMBER_BYTES];
    if ((display == AS_DATE || display == AS_TIME) && value > year_1000 && value < year_9995)
        print_date(workbook, display, value, text);
    else if (display == AS_PERCENTAGE)
        print_percentage(value, text);
    else if (!print_as_typed(value, 0, text))
        memcpy(text, stored, (size_t)(end - stored) + 1);
    char *point = mark == '.' ? NULL : strchr(text, '.');
    if (point)
        *point = mark;
    return point ? line_add_text(archive, line, text) : add(archive, line, text);
}
