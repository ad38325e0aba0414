#include "csv/dates.h"

#include "table/date.h"

#include <locale.h>
#include <time.h>

enum { LONGEST_DATE = 80 };

/* A number or a month's name. */
typedef struct {
    int value;
    size_t digits; /* 0 for a name */
} DatePart;

static Text leading_letters(Text text) {
    size_t length = 0;
    while (length < text.length && is_letter(text.bytes[length]))
        length++;
    return (Text){text.bytes, length};
}

/* Which of `names` the word is, or abbreviates to three letters or more, from 1; or 0. */
static int find_name(Text word, const char *const *names, int count) {
    for (int i = 0; i < count && word.length >= 3; i++) {
        size_t same = 0;
        while (same < word.length && (word.bytes[same] | ' ') == names[i][same])
            same++;
        if (same == word.length)
            return i + 1;
    }
    return 0;
}

/* Returns the first of the characters that it took, or 0. */
static char take_punctuation(Text *rest) {
    size_t length = 0;
    while (length < rest->length && length < 3 && is_one_of(rest->bytes[length], "-/., "))
        length++;
    char first = length ? rest->bytes[0] : '\0';
    *rest = text_after(*rest, length);
    return first;
}

static void take_weekday(Text *rest) {
    static const char *const names[] = {"monday", "tuesday",  "wednesday", "thursday",
                                        "friday", "saturday", "sunday"};
    Text word = leading_letters(*rest);
    if (find_name(word, names, COUNT_OF(names))) {
        *rest = text_after(*rest, word.length);
        take_punctuation(rest);
    }
}

static bool take_part(Text *rest, DatePart *part) {
    static const char *const names[] = {"january",   "february", "march",    "april",
                                        "may",       "june",     "july",     "august",
                                        "september", "october",  "november", "december"};
    *part = (DatePart){0};
    for (; part->digits < 5 && rest->length && is_digit(rest->bytes[0]); part->digits++) {
        part->value = part->value * 10 + (rest->bytes[0] - '0');
        *rest = text_after(*rest, 1);
    }
    Text word = leading_letters(*rest);
    if (part->digits == 0)
        part->value = find_name(word, names, COUNT_OF(names));
    bool ordinal =
        is_word(word, "st") || is_word(word, "nd") || is_word(word, "rd") || is_word(word, "th");
    if (part->digits == 0 || ordinal)
        *rest = text_after(*rest, word.length);
    return part->digits > 0 || part->value > 0;
}

static bool read_clock(Text rest, Dd *clock, int *offset) {
    *clock = dd(0);
    if (rest.length == 0)
        return true;
    if (rest.bytes[0] == 'T')
        rest = text_after(rest, 1);
    else if (!take_punctuation(&rest))
        return false;
    /* Without a colon, this is as likely to be a serial number as a time. */
    return rest.length > 0 && memchr(rest.bytes, ':', rest.length) &&
           date_read_clock(rest, clock, offset);
}

/* Two-digit years run from 1969 to 2068, as in POSIX. */
static bool combine(DatePart year, DatePart month, DatePart day, Dd clock, Dd *seconds) {
    if ((year.digits != 2 && year.digits != 4) || month.digits > 2 || day.digits == 0 ||
        day.digits > 2)
        return false;
    int century = year.value < 69 ? 2000 : 1900;
    int64_t days = 0;
    if (!date_count_days(year.value + (year.digits == 2 ? century : 0), month.value, day.value,
                         &days))
        return false;
    *seconds = dd_add(dd((double)(days * SECONDS_PER_DAY)), clock);
    return true;
}

static WrittenDate arrange_numbers(const DatePart parts[3], Dd clock) {
    WrittenDate date = {.style = NOT_A_DATE};
    bool day_first = combine(parts[2], parts[1], parts[0], clock, &date.seconds);
    bool month_first = combine(parts[2], parts[0], parts[1], clock, &date.month_first_seconds);
    if (day_first) {
        date.style = month_first ? EITHER_FIRST : DAY_FIRST;
    } else if (month_first) {
        date.style = MONTH_FIRST;
        date.seconds = date.month_first_seconds;
    }
    if (day_first && parts[2].digits == 2 &&
        combine(parts[0], parts[1], parts[2], clock, &(Dd){0})) {
        date.first = parts[0].value;
        date.last = parts[2].value;
    }
    return date;
}

/* Other years would take in codes such as 1001-01, and other gaps numbers such as 2025.01. */
static WrittenDate arrange_month(const DatePart parts[2], char gap) {
    WrittenDate date = {.style = NOT_A_DATE};
    bool year_last = parts[0].digits != 4;
    DatePart year = parts[year_last];
    DatePart month = parts[!year_last];
    bool named = month.digits == 0;
    bool short_year = named && year.digits == 2 && gap == '-';
    bool marked = named || (year_last ? gap == '/' : month.digits == 2 && gap == '-');
    if (marked && (short_year || (year.value >= 1900 && year.value < 2100)) &&
        combine(year, month, (DatePart){1, 1}, dd(0), &date.seconds)) {
        date.style = WHOLE_MONTH;
        date.season = !named && !year_last && month.value == (year.value + 1) % 100;
        if (short_year && year.value >= 1 && year.value <= 31) {
            date.first = month.value;
            date.last = year.value;
        }
    }
    return date;
}

static WrittenDate examine_parts(Text text, int *offset) {
    WrittenDate date = {.style = NOT_A_DATE};
    DatePart parts[3];
    char gaps[2];
    Dd clock;
    take_weekday(&text);
    for (size_t i = 0; i < 3; i++) {
        if (!take_part(&text, &parts[i]))
            return date;
        if (i == 1 && text.length == 0)
            return arrange_month(parts, gaps[0]);
        if (i < 2)
            gaps[i] = take_punctuation(&text);
    }
    if (!read_clock(text, &clock, offset))
        return date;

    bool named = parts[0].digits == 0 || parts[1].digits == 0;
    if (!named && (gaps[0] != gaps[1] || gaps[0] == ' ' || gaps[0] == ','))
        return date;
    if (parts[0].digits == 4) {
        if (combine(parts[0], parts[1], parts[2], clock, &date.seconds))
            date.style = named ? MONTH_NAMED : YEAR_FIRST;
    } else if (named) {
        size_t month = parts[0].digits == 0 ? 0 : 1;
        if (combine(parts[2], parts[month], parts[1 - month], clock, &date.seconds))
            date.style = MONTH_NAMED;
    } else {
        date = arrange_numbers(parts, clock);
    }
    return date;
}

static bool read_formatted(Text text, const char *format, Dd *seconds, int *offset) {
    char terminated[LONGEST_DATE + 1] = {0};
    memcpy(terminated, text.bytes, text.length);
    struct tm time = {.tm_year = 70, .tm_mday = 1};
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t previous = uselocale(plain);
    const char *end = strptime(terminated, format, &time);
    uselocale(previous);
    if (plain)
        freelocale(plain);

    int64_t days = 0;
    if (end != terminated + text.length ||
        !date_count_days(time.tm_year + 1900, time.tm_mon + 1, time.tm_mday, &days))
        return false;
    int64_t clock = (time.tm_hour * 60 + time.tm_min) * 60 + time.tm_sec - time.tm_gmtoff;
    *seconds = dd((double)(days * SECONDS_PER_DAY + clock));
    *offset = (int)time.tm_gmtoff;
    return true;
}

WrittenDate date_examine(Text text, const char *format) {
    WrittenDate date = {.style = NOT_A_DATE};
    if (text.length == 0 || text.length > LONGEST_DATE)
        return date;
    int offset = 0;
    if (format && read_formatted(text, format, &date.seconds, &offset))
        date.style = AS_FORMATTED;
    else if (date_read_iso_with_offset(text, &date.seconds, &offset))
        date.style = ISO_DATE;
    else
        date = examine_parts(text, &offset);
    date.offset = offset;
    if (format && date_needs_order(date.style))
        date.style = NOT_A_DATE;
    return date;
}

const char *date_style_name(DateStyle style) {
    static const char *const names[DATE_STYLES] = {
        [YEAR_FIRST] = "year first",         [MONTH_NAMED] = "month names",
        [WHOLE_MONTH] = "whole months",      [DAY_FIRST] = "day first",
        [MONTH_FIRST] = "month first",       [EITHER_FIRST] = "day or month first",
        [AS_FORMATTED] = "by --date-format",
    };
    return names[style];
}
