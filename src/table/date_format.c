/* Dates in the user's own format. strptime is given one directive at a time, and only those that
 * mean the same everywhere. Others it would drop (%G, %V, %Z) or read in the machine's zone (%s).
 */
#include "base/decimal.h"
#include "table/date.h"
#include "table/label.h"
#include "table/written_date.h"

#include <locale.h>
#include <time.h>

static const char known_directives[] = "%ABDFGHIMRSTUVWYZabcdefhjklmnprstuwxXyz";

static bool has_directive(const char *format, const char *letters) {
    for (const char *at = format; (at = strchr(at, '%')) && at[1]; at += 2)
        if (is_one_of(at[1], letters))
            return true;
    return false;
}

taut_status date_format_check(const char *format, taut_error *error) {
    /* A saved model holds it as JSON. */
    if (!text_can_be_saved(text_of(format)))
        return FAIL(error, TAUT_BAD_USAGE,
                    "--date-format is not UTF-8\nwrite it in UTF-8, whatever the file's encoding");
    for (const char *at = format; (at = strchr(at, '%')); at += 2)
        if (!is_one_of(at[1], known_directives))
            return FAIL(error, TAUT_BAD_USAGE,
                        "--date-format '%s' has a directive that is not known\n"
                        "the usual ones are %%Y %%y %%m %%b %%d %%H %%I %%p %%M %%S %%f %%z",
                        format);
    if (has_directive(format, "G") != has_directive(format, "V") ||
        (has_directive(format, "UW") && !has_directive(format, "Yy")))
        return FAIL(error, TAUT_BAD_USAGE,
                    "--date-format '%s' does not pair a week with its year\n"
                    "write %%G with %%V for ISO weeks, or %%Y with %%W or %%U",
                    format);
    return TAUT_OK;
}

typedef struct {
    const char *rest; /* NULL after a mismatch */
    struct tm time;
    int week, weekday, day_of_year; /* -1 unless given */
    char week_directive;
    bool short_year, zone_unknown, afternoon, has_half;
    Dd seconds; /* besides those of `time` */
    int offset;
} Parsing;

static Text take_span(Parsing *parsing, const char *set, size_t most) {
    Text span = {parsing->rest, size_min(strspn(parsing->rest, set), most)};
    parsing->rest = span.length ? parsing->rest + span.length : NULL;
    return span;
}

static int take_count(Parsing *parsing, size_t most_digits) {
    Text digits = take_span(parsing, "0123456789", most_digits);
    int count = 0;
    for (size_t i = 0; i < digits.length; i++)
        count = count * 10 + (digits.bytes[i] - '0');
    return count;
}

static void take_fraction(Parsing *parsing) {
    const char *start = parsing->rest;
    double digits = take_count(parsing, 9);
    if (parsing->rest)
        parsing->seconds = dd_add(
            parsing->seconds, dd_divide(dd(digits), dd(pow(10, (double)(parsing->rest - start)))));
}

static void take_from_library(Parsing *parsing, char letter) {
    parsing->rest = strptime(parsing->rest, (char[]){'%', letter, '\0'}, &parsing->time);
    parsing->short_year |= is_one_of(letter, "yDx");
    if (is_one_of(letter, "aAuw"))
        parsing->weekday = (parsing->time.tm_wday + 6) % 7;
}

static void take_directive(Parsing *parsing, char letter) {
    bool valid = true;
    if (is_one_of(letter, "UVW")) {
        parsing->week_directive = letter;
        parsing->week = take_count(parsing, 2);
    } else if (letter == 'j') {
        parsing->day_of_year = take_count(parsing, 3);
    } else if (letter == 'f') {
        take_fraction(parsing);
    } else if (letter == 's') {
        valid = decimal_read(take_span(parsing, "-0123456789", 12), &parsing->seconds);
    } else if (letter == 'z' || letter == 'Z') {
        Text zone = take_span(parsing, "+-:0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ", 9);
        parsing->zone_unknown = !date_read_offset(zone, &parsing->offset);
    } else if (letter == 'p') {
        Text half = take_span(parsing, "AaPpMm", 2);
        parsing->afternoon = is_word(half, "pm");
        valid = parsing->has_half = parsing->afternoon || is_word(half, "am");
    } else {
        take_from_library(parsing, letter == 'G' ? 'Y' : letter);
    }
    if (!valid)
        parsing->rest = NULL;
}

static void follow_format(Parsing *parsing, const char *format) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t previous = uselocale(plain);
    for (; *format && parsing->rest; format++) {
        if (*format == '%' && format[1])
            take_directive(parsing, *++format);
        else if (*format == ' ')
            parsing->rest += strspn(parsing->rest, " \t");
        else
            parsing->rest = *parsing->rest == *format ? parsing->rest + 1 : NULL;
    }
    uselocale(previous);
    if (plain)
        freelocale(plain);
}

/* A week without a weekday stands for its first day. */
static bool count_days(const Parsing *parsing, int year, int64_t *days) {
    int first_weekday = parsing->week_directive == 'U' ? 6 : 0;
    int weekday = parsing->weekday < 0 ? first_weekday : parsing->weekday;
    if (parsing->week_directive == 'V')
        return date_count_iso_week(year, parsing->week, weekday, days);
    if (parsing->week < 0 && parsing->day_of_year < 0)
        return date_count_days(year, parsing->time.tm_mon + 1, parsing->time.tm_mday, days);
    if (!date_count_days(year, 1, 1, days))
        return false;
    if (parsing->day_of_year >= 0) {
        *days += parsing->day_of_year - 1;
        return date_to_civil((double)(*days * SECONDS_PER_DAY)).year == year;
    }
    int to_first_week = (first_weekday + 7 - date_weekday(*days)) % 7;
    *days += to_first_week + 7 * (parsing->week - 1) + (weekday + 7 - first_weekday) % 7;
    return parsing->week <= 53;
}

WrittenDate date_format_read(const char *text, const Convention *convention) {
    Parsing parsing = {.rest = text,
                       .time = {.tm_year = 70, .tm_mday = 1},
                       .week = -1,
                       .weekday = -1,
                       .day_of_year = -1};
    follow_format(&parsing, convention->date_format);
    const struct tm *time = &parsing.time;
    int year = time->tm_year + 1900;
    int64_t days = 0;
    if (!parsing.rest || *parsing.rest ||
        !count_days(&parsing,
                    parsing.short_year ? year_of_two_digits(year % 100, convention) : year, &days))
        return (WrittenDate){.style = NOT_A_DATE};
    int hour = parsing.has_half ? time->tm_hour % 12 + 12 * parsing.afternoon : time->tm_hour;
    int clock = (hour * 60 + time->tm_min) * 60 + time->tm_sec;
    /* Seconds since 1970 are in UTC already. */
    clock -= has_directive(convention->date_format, "s") ? 0 : parsing.offset;
    return (WrittenDate){
        .style = AS_FORMATTED,
        .seconds = dd_add(dd((double)(days * SECONDS_PER_DAY + clock)), parsing.seconds),
        .offset = parsing.offset,
        .zone_unknown = parsing.zone_unknown,
        .short_year = parsing.short_year,
    };
}
