#include "table/written_date.h"

#include "base/decimal.h"
#include "table/date.h"

enum { LONGEST_DATE = 80 };

/* A number or a month's name. */
typedef struct {
    int value;
    size_t digits; /* 0 for a name */
    int year;      /* that it would stand for */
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

static bool take_part(Text *rest, const Convention *convention, DatePart *part) {
    static const char *const names[] = {"january",   "february", "march",    "april",
                                        "may",       "june",     "july",     "august",
                                        "september", "october",  "november", "december"};
    *part = (DatePart){0};
    for (; part->digits < 5 && rest->length && is_digit(rest->bytes[0]); part->digits++) {
        part->value = part->value * 10 + (rest->bytes[0] - '0');
        *rest = text_after(*rest, 1);
    }
    part->year = part->digits == 2 ? year_of_two_digits(part->value, convention) : part->value;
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

static bool combine(DatePart year, DatePart month, DatePart day, Dd clock, Dd *seconds) {
    if ((year.digits != 2 && year.digits != 4) || month.digits > 2 || day.digits == 0 ||
        day.digits > 2)
        return false;
    int64_t days = 0;
    if (!date_count_days(year.year, month.value, day.value, &days))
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
        combine(year, month, (DatePart){.value = 1, .digits = 1}, dd(0), &date.seconds)) {
        date.style = WHOLE_MONTH;
        date.short_year = short_year;
        date.season = !named && !year_last && month.value == (year.value + 1) % 100;
        if (short_year && year.value >= 1 && year.value <= 31) {
            date.first = month.value;
            date.last = year.value;
        }
    }
    return date;
}

static WrittenDate examine_parts(Text text, const Convention *convention, int *offset) {
    WrittenDate date = {.style = NOT_A_DATE};
    DatePart parts[3];
    char gaps[2];
    Dd clock;
    take_weekday(&text);
    for (size_t i = 0; i < 3; i++) {
        if (!take_part(&text, convention, &parts[i]))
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
    date.short_year = parts[0].digits != 4 && parts[2].digits == 2;
    return date;
}

/* ---- Periods, and dates without punctuation ------------------------------------------------- */

/* Takes `fewest` to `most` digits. Returns -1 if there are too few. */
static int take_number(Text *rest, size_t fewest, size_t most) {
    int value = 0;
    size_t count = 0;
    for (; count < most && count < rest->length && is_digit(rest->bytes[count]); count++)
        value = value * 10 + (rest->bytes[count] - '0');
    *rest = text_after(*rest, count);
    return count < fewest ? -1 : value;
}

static bool is_recent(int year) {
    return year >= 1800 && year < 2100;
}

static bool read_period(Text text, Dd *seconds) {
    int year = is_digit(text.bytes[0]) ? take_number(&text, 4, 4) : 0;
    take_punctuation(&text);
    if (text.length < 2)
        return false;
    char kind = (char)(text.bytes[0] | ' ');
    text = text_after(text, 1);
    int number = take_number(&text, 1, kind == 'q' ? 1 : 2);
    bool apart = take_punctuation(&text);
    int weekday = year && kind == 'w' && text.length ? take_number(&text, 1, 1) : 1;
    if (year == 0 && apart)
        year = take_number(&text, 4, 4);
    int64_t days = 0;
    bool valid =
        text.length == 0 && is_recent(year) && number > 0 && is_one_of(kind, "qmw") &&
        (kind == 'w' ? date_count_iso_week(year, number, weekday - 1, &days)
                     : date_count_days(year, kind == 'q' ? 3 * number - 2 : number, 1, &days));
    *seconds = dd((double)(days * SECONDS_PER_DAY));
    return valid;
}

/* Without a time these are numbers, which only a whole column can show to be dates. */
static bool read_compact(Text text, Dd *seconds, int *offset) {
    Dd clock;
    if (!date_of_number(dd(take_number(&text, 8, 8)), NUMBERED_DIGITS, seconds) ||
        text.length < 5 || !is_one_of(text.bytes[0], "T _") ||
        !date_read_clock(text_after(text, 1), &clock, offset))
        return false;
    *seconds = dd_add(*seconds, clock);
    return true;
}

/* A year and a month, and then as many as there are of day, hour, minute and second. */
static bool read_digits(double number, Dd *seconds) {
    if (!(number >= 1e5 && number < 1e14) || number != floor(number))
        return false;
    int64_t digits = (int64_t)number;
    if (digits < 1000000)
        digits = digits * 100 + 1;
    while (digits < 10000000000000)
        digits *= 100;
    int day = (int)(digits / 1000000);
    int hour = (int)(digits / 10000 % 100);
    int minute = (int)(digits / 100 % 100);
    int second = (int)(digits % 100);
    int64_t days = 0;
    if (!(is_recent(day / 10000) || day == 99991231) || hour > 24 || minute > 59 || second > 59 ||
        !date_count_days(day / 10000, day / 100 % 100, day % 100, &days))
        return false;
    *seconds = dd((double)(((days * 24 + hour) * 60 + minute) * 60 + second));
    return true;
}

/* A double holds the time of day only roughly, so it is rounded to a millisecond. */
static bool read_serial(double number, Dd *seconds) {
    enum { MARCH_1900 = 61, YEAR_1970 = 25569, YEAR_2100 = 73051, LAST_DAY = 2958465 };
    *seconds = dd_divide(dd(rint((number - YEAR_1970) * SECONDS_PER_DAY * 1e3)), dd(1e3));
    return (number >= MARCH_1900 && number < YEAR_2100) || number == LAST_DAY;
}

/* From 1974 to 2099, the size of the number shows its unit. */
static bool read_unix_time(Dd number, Dd *seconds) {
    static const double units[] = {1, 1e3, 1e6, 1e9};
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (number.high >= 1.3e8 * units[i] && number.high < 4.1e9 * units[i]) {
            *seconds = i ? dd_divide(number, dd(units[i])) : number;
            return true;
        }
    }
    return false;
}

bool date_of_number(Dd number, DateNumbering numbering, Dd *seconds) {
    if (numbering == NUMBERED_DIGITS)
        return read_digits(number.high, seconds);
    if (numbering == NUMBERED_DAYS)
        return read_serial(number.high, seconds);
    return numbering == NUMBERED_SECONDS && read_unix_time(number, seconds);
}

/* ---- Any of them ---------------------------------------------------------------------------- */

static WrittenDate examine_unformatted(Text text, const Convention *convention) {
    WrittenDate date = {.style = ISO_DATE};
    if (date_read_iso_with_offset(text, &date.seconds, &date.offset))
        return date;
    int offset = 0;
    date = examine_parts(text, convention, &offset);
    if (date.style == NOT_A_DATE && read_period(text, &date.seconds))
        date.style = PERIOD;
    if (date.style == NOT_A_DATE && read_compact(text, &date.seconds, &offset))
        date.style = YEAR_FIRST;
    date.offset = offset;
    return date;
}

WrittenDate date_examine_as(Text text, const Convention *convention) {
    const WrittenDate none = {.style = NOT_A_DATE};
    if (text.length == 0 || text.length > LONGEST_DATE)
        return none;
    if (!convention->date_format)
        return examine_unformatted(text, convention);
    char terminated[LONGEST_DATE + 1] = {0};
    memcpy(terminated, text.bytes, text.length);
    WrittenDate date =
        strlen(terminated) == text.length ? date_format_read(terminated, convention) : none;
    if (date.style == NOT_A_DATE)
        date = examine_unformatted(text, convention);
    return date_needs_order(date.style) ? none : date;
}

WrittenDate date_examine(Text text, const char *format) {
    return date_examine_as(text, &(Convention){.date_format = format});
}

bool date_read_literal(Text text, Dd *seconds, bool *zoned) {
    *zoned = false;
    Dd number;
    if (decimal_read(text, &number))
        return read_digits(number.high, seconds);
    WrittenDate date = date_examine(text, NULL);
    *seconds = date.seconds;
    /* After a time's first colon or its T, only a zone has a sign or one of these letters. */
    bool timed = false;
    for (size_t i = 1; i < text.length; i++) {
        *zoned |= timed && is_one_of(text.bytes[i], "+-ZzUuGg");
        timed |= is_digit(text.bytes[i - 1]) && is_one_of(text.bytes[i], ":T");
    }
    return date.style != NOT_A_DATE && !date_needs_order(date.style) && !date.short_year;
}

const char *date_style_name(DateStyle style) {
    static const char *const names[DATE_STYLES] = {
        [YEAR_FIRST] = "year first",    [MONTH_NAMED] = "month names",
        [WHOLE_MONTH] = "whole months", [DAY_FIRST] = "day first",
        [MONTH_FIRST] = "month first",  [EITHER_FIRST] = "day or month first",
        [PERIOD] = "periods",           [AS_FORMATTED] = "by --date-format",
    };
    return names[style];
}
