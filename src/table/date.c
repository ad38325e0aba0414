#include "table/date.h"

#include "base/ascii.h"

enum { THURSDAY = 3 }; /* 1970-01-01 */

const char *const MONTH_NAMES[12] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                     "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};

static int64_t floor_divide(int64_t a, int64_t b) {
    return a / b - (a % b < 0);
}

/* Keeps the year within an int, whatever a table in memory holds. */
static int64_t whole_seconds(double seconds) {
    const double limit = 6e16;
    if (!(fabs(seconds) < limit))
        return (int64_t)copysign(limit, seconds);
    int64_t whole = (int64_t)seconds;
    return whole - ((double)whole > seconds);
}

int date_weekday(int64_t days) {
    return (int)(days + THURSDAY - 7 * floor_divide(days + THURSDAY, 7));
}

CivilTime date_to_civil(double seconds) {
    int64_t whole = whole_seconds(seconds);
    int64_t days = floor_divide(whole, SECONDS_PER_DAY);
    int64_t era = floor_divide(days + DAYS_BEFORE_1970, DAYS_PER_ERA);
    int day_of_era = (int)(days + DAYS_BEFORE_1970 - era * DAYS_PER_ERA);
    int leap_days = day_of_era / 1460 - day_of_era / 36524 + day_of_era / (DAYS_PER_ERA - 1);
    int year_of_era = (day_of_era - leap_days) / 365;
    int day_of_year = day_of_era - (365 * year_of_era + year_of_era / 4 - year_of_era / 100);
    int from_march = (5 * day_of_year + 2) / 153;
    return (CivilTime){
        .year = (int)(era * 400) + year_of_era + (from_march >= 10),
        .month = (from_march + 2) % 12 + 1,
        .day = day_of_year - (153 * from_march + 2) / 5 + 1,
        .weekday = date_weekday(days),
        .hour = (int)((whole - days * SECONDS_PER_DAY) / 3600),
    };
}

/* The first week holds 4 January, and a week belongs to the year of its Thursday. */
bool date_count_iso_week(int year, int week, int weekday, int64_t *days) {
    int64_t fourth = 0;
    if (weekday < 0 || weekday > 6 || !date_count_days(year, 1, 4, &fourth))
        return false;
    int64_t monday = fourth - date_weekday(fourth) + 7 * (int64_t)(week - 1);
    *days = monday + weekday;
    return date_to_civil((double)((monday + THURSDAY) * SECONDS_PER_DAY)).year == year;
}

bool date_swap_day_and_month(Dd *seconds) {
    CivilTime civil = date_to_civil(seconds->high);
    int64_t from = floor_divide(whole_seconds(seconds->high), SECONDS_PER_DAY);
    int64_t to = 0;
    if (!date_count_days(civil.year, civil.day, civil.month, &to))
        return false;
    *seconds = dd_add(*seconds, dd((double)((to - from) * SECONDS_PER_DAY)));
    return true;
}

/* Each take_ function moves past what it matches at the start of `rest`. */

static inline bool take_word(Text *rest, const char *word) {
    bool found = starts_with_word(*rest, word);
    if (found)
        *rest = text_after(*rest, strlen(word));
    return found;
}

static size_t count_digits(Text text) {
    size_t count = 0;
    while (count < text.length && is_digit(text.bytes[count]))
        count++;
    return count;
}

static inline bool take_digits(Text *rest, size_t count, int *value) {
    *value = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == rest->length || !is_digit(rest->bytes[i]))
            return false;
        *value = *value * 10 + (rest->bytes[i] - '0');
    }
    *rest = text_after(*rest, count);
    return true;
}

static Dd take_fraction(Text *rest) {
    enum { MOST_PLACES = 15 };
    size_t count = count_digits(*rest);
    double digits = 0;
    double scale = 1;
    for (size_t i = 0; i < count && i < MOST_PLACES; i++) {
        digits = digits * 10 + (rest->bytes[i] - '0');
        scale *= 10;
    }
    *rest = text_after(*rest, count);
    /* Both are exact, and so is the remainder. */
    double high = digits / scale;
    return (Dd){high, fma(-high, scale, digits) / scale};
}

/* Applies AM or PM, if either is there. Newer systems put a narrow no-break space before them. */
static bool take_half_of_day(Text *rest, int *hour) {
    (void)(take_word(rest, " ") || take_word(rest, "\u202F") || take_word(rest, "\u00A0"));
    bool morning = take_word(rest, "am") || take_word(rest, "a.m.");
    if (!morning && !take_word(rest, "pm") && !take_word(rest, "p.m."))
        return true;
    bool valid = *hour <= 12;
    *hour = *hour % 12 + (morning ? 0 : 12);
    take_word(rest, " ");
    return valid;
}

static bool take_offset(Text *rest, int *seconds) {
    *seconds = 0;
    (void)(take_word(rest, "z") || take_word(rest, "utc") || take_word(rest, "gmt"));
    bool west = take_word(rest, "-");
    if (!west && !take_word(rest, "+"))
        return true;
    int hours = 0;
    int minutes = 0;
    if (!take_digits(rest, count_digits(*rest) == 1 ? 1 : 2, &hours))
        return false;
    if ((take_word(rest, ":") || rest->length) && !take_digits(rest, 2, &minutes))
        return false;
    *seconds = (west ? -60 : 60) * (hours * 60 + minutes);
    return hours < 24 && minutes < 60;
}

bool date_read_offset(Text text, int *offset) {
    return take_offset(&text, offset) && text.length == 0;
}

bool date_read_clock(Text text, Dd *seconds, int *offset) {
    int hour = 0;
    int minute = 0;
    int second = 0;
    *offset = 0;
    Dd fraction = dd(0);
    if (!take_digits(&text, count_digits(text) == 1 ? 1 : 2, &hour))
        return false;
    bool colons = take_word(&text, ":");
    if ((colons || count_digits(text)) && !take_digits(&text, 2, &minute))
        return false;
    if (colons ? take_word(&text, ":") : count_digits(text)) {
        if (!take_digits(&text, 2, &second))
            return false;
        if (take_word(&text, ".") || take_word(&text, ","))
            fraction = take_fraction(&text);
    }
    bool ended = text.length == 0 || (text.length == 1 && take_word(&text, "z"));
    if (!ended && !(take_half_of_day(&text, &hour) && take_offset(&text, offset)))
        return false;
    /* ISO 8601 allows 24:00 and a leap second. */
    int clock = (hour * 60 + minute) * 60 + second;
    *seconds = fraction.high == 0 ? dd(clock - *offset) : dd_add(dd(clock - *offset), fraction);
    return text.length == 0 && minute < 60 && second <= 60 && clock <= SECONDS_PER_DAY;
}

bool date_read_iso_with_offset(Text text, Dd *seconds, int *offset) {
    int year = 0;
    int month = 0;
    int day = 0;
    int64_t days = 0;
    if (!(take_digits(&text, 4, &year) && take_word(&text, "-") && take_digits(&text, 2, &month) &&
          take_word(&text, "-") && take_digits(&text, 2, &day) &&
          date_count_days(year, month, day, &days)))
        return false;
    Dd clock = dd(0);
    *offset = 0;
    if (text.length && !((take_word(&text, "t") || take_word(&text, " ")) &&
                         date_read_clock(text, &clock, offset)))
        return false;
    *seconds = dd_add(dd((double)(days * SECONDS_PER_DAY)), clock);
    return true;
}

/* Writes the fewest decimal places, up to nine, that read back as `seconds`. */
static int write_fraction(double seconds, char *out, size_t capacity) {
    enum { MOST_PLACES = 9 };
    double whole = floor(seconds);
    double scale = 10;
    for (int places = 1;; places++, scale *= 10) {
        double digits = fmin(round((seconds - whole) * scale), scale - 1);
        if (places == MOST_PLACES ||
            dd_add(dd(whole), dd_divide(dd(digits), dd(scale))).high == seconds)
            return print_to(out, capacity, ".%0*.0f", places, digits);
    }
}

Text date_write_iso(double seconds, char out[DATE_CAPACITY]) {
    CivilTime civil = date_to_civil(seconds);
    int64_t whole = whole_seconds(seconds);
    int clock = (int)(whole - floor_divide(whole, SECONDS_PER_DAY) * SECONDS_PER_DAY);
    bool fraction = seconds > floor(seconds);
    int length = print_to(out, DATE_CAPACITY, "%04d-%02d-%02d", civil.year, civil.month, civil.day);
    if (clock || fraction)
        length += print_to(out + length, (size_t)(DATE_CAPACITY - length), "T%02d:%02d:%02d",
                           civil.hour, clock / 60 % 60, clock % 60);
    if (fraction)
        length += write_fraction(seconds, out + length, (size_t)(DATE_CAPACITY - length));
    return (Text){out, (size_t)length};
}

double date_add_months(double seconds, int months) {
    CivilTime time = date_to_civil(seconds);
    bool last = date_to_civil(seconds + SECONDS_PER_DAY).day == 1;
    int month = 12 * time.year + time.month - 1 + months;
    int64_t days = 0;
    for (int day = last ? 31 : time.day; day > 0; day--)
        if (date_count_days(month / 12, month % 12 + 1, day, &days))
            return seconds + ((double)days - floor(seconds / SECONDS_PER_DAY)) * SECONDS_PER_DAY;
    return months < 0 ? -INFINITY : INFINITY;
}
