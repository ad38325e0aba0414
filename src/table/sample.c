#include "table/sample.h"

#include "base/hash.h"
#include "table/date.h"

/* ---- Counting ------------------------------------------------------------------------------- */

static void count_distinct(Sample *sample, Text text, bool numeric, const SampleRules *rules) {
    if (!sample->hashes && !(sample->hashes = NEW(rules->arena, uint32_t, rules->hash_slots)))
        return;
    uint64_t hash = hash_text(0, text);
    uint32_t print = (uint32_t)(hash >> 32) | 1;
    size_t mask = rules->hash_slots - 1;
    size_t slot = hash & mask;
    while (sample->hashes[slot] && sample->hashes[slot] != print)
        slot = (slot + 1) & mask;
    sample->distinct += !sample->hashes[slot];
    sample->words += !sample->hashes[slot] && !numeric;
    sample->hashes[slot] = print;
}

/* With a format such as %Y%m%d or %s, dates look like numbers, and some numbers pass for dates. */
static bool is_likely_date(Dd seconds, Dd number) {
    const double year_1900 = -2208988800.0;
    const double year_2100 = 4102444800.0;
    return seconds.high >= year_1900 && seconds.high < year_2100 &&
           (seconds.high != number.high || number.high > 1e8);
}

static void follow_dates(DateTally *dates, const WrittenDate *date) {
    Dd seconds[2] = {date->seconds, date->seconds};
    dates->swappable += date->style == ISO_DATE && date_swap_day_and_month(&seconds[1]);
    for (size_t i = 0; i < 2; i++) {
        dates->distance[i] += dates->count ? fabs(seconds[i].high - dates->latest[i]) : 0;
        dates->latest[i] = seconds[i].high;
    }
}

static bool count_date(Sample *sample, Text text, const Dd *number, const SampleRules *rules) {
    WrittenDate date = date_examine(text, rules->date_format);
    if (date.style == NOT_A_DATE || (number && !is_likely_date(date.seconds, *number)) ||
        (!sample->dates && !(sample->dates = NEW(rules->arena, DateTally, 1))))
        return false;
    DateTally *dates = sample->dates;
    if (dates->swappable == dates->styles[ISO_DATE])
        follow_dates(dates, &date);
    dates->count++;
    dates->seasons += date.season;
    dates->styles[date.style]++;
    dates->firsts |= 1U << date.first;
    dates->lasts |= 1U << date.last;
    dates->has_short_years |= date.short_year;
    if (date.short_year)
        dates->short_years[date_to_civil(date.seconds.high + date.offset).year % 100] = true;
    return true;
}

static void count_notation(Sample *sample, Text number, MarkEvidence evidence) {
    sample->evidence[evidence]++;
    if ((sample->shown & SHOWS_CURRENCY) && !*sample->currency.text &&
        !symbol_is_percent(number_symbol(number)))
        sample->currency = number_symbol(number);
    if ((sample->shown & SHOWS_THOUSANDS) && !*sample->separator.text)
        sample->separator = number_separator(number);
}

static void count_number(Sample *sample, Text text, double value, const SampleRules *rules) {
    sample->numbers++;
    if (missing_tokens_have_value(rules->missing, value))
        return;
    tally_add(&sample->tally, value);
    bool percent = (sample->shown & SHOWS_PERCENT) && symbol_is_percent(number_symbol(text));
    *(percent ? &sample->percentages : &sample->amounts) += value != 0;
}

static void count_quantity(Sample *sample, const Quantity *quantity, Arena *arena) {
    if (!sample->quantities && !(sample->quantities = NEW(arena, QuantityTally, 1)))
        return;
    QuantityTally *tally = sample->quantities;
    Text unit = quantity->unit;
    unsigned shown = 0;
    MarkEvidence evidence = number_examine(quantity->number, &shown);
    sample->shown |= shown;
    count_notation(sample, quantity->number, evidence);
    tally->count++;
    tally->magnitudes += unit_magnitude(unit) > 0;
    tally->attached += quantity->attached;
    tally->code_like += quantity->attached && unit.length == 1;
    tally->priced += (shown & SHOWS_CURRENCY) != 0;
    tally->fractions |= evidence != NEEDS_NO_MARK;
    int kind = 0;
    while (kind < tally->kinds && kind < MOST_UNITS &&
           !units_agree(unit, text_of(tally->units[kind])))
        kind++;
    if (kind == tally->kinds && tally->kinds++ < MOST_UNITS)
        memcpy(tally->units[kind], unit.bytes, unit.length);
}

static void count_word(Sample *sample, Text text, Arena *arena) {
    enum { SLOT_SECONDS = 5 * 60 };
    Quantity quantity;
    Dd seconds;
    const char *clock_unit = duration_read(text, &seconds);
    if (clock_unit) {
        if (sample->durations++ == 0)
            sample->clock_unit = clock_unit;
        sample->odd_durations |=
            fmod(seconds.high, SLOT_SECONDS) != 0 || seconds.high > SECONDS_PER_DAY;
    } else if (quantity_split(text, &quantity)) {
        count_quantity(sample, &quantity, arena);
    } else {
        sample->bounds += is_bound(text);
    }
}

static bool has_digit(Text text) {
    while (text.length > 0 && !is_digit(text.bytes[0]))
        text = text_after(text, 1);
    return text.length > 0;
}

void sample_add(Sample *sample, Text text, const SampleRules *rules) {
    MarkEvidence evidence = number_examine(text, &sample->shown);
    Dd number;
    bool numeric =
        evidence != NOT_A_NUMBER && number_read(text, evidence == NEEDS_COMMA ? ',' : '.', &number);
    bool digits = numeric || has_digit(text);
    bool dated = (rules->date_format || (digits && !numeric)) &&
                 count_date(sample, text, numeric ? &number : NULL, rules);
    sample->values++;
    if (numeric) {
        count_notation(sample, text, evidence);
        count_number(sample, text, number.high, rules);
    } else if (!digits) {
        sample->placeholders += is_placeholder(text);
    } else if (!dated) {
        count_word(sample, text, rules->arena);
    }
    /* Text may have numbers among it, but a column of nothing else needs no set. */
    if (sample->hashes || (!numeric && !dated))
        count_distinct(sample, text, numeric, rules);
}

/* ---- Numbers -------------------------------------------------------------------------------- */

enum { MOST_LEVELS = 12, FEWEST_MEASURES = 4 };

static bool is_mostly_distinct(const Sample *sample) {
    return sample->words >= FEWEST_MEASURES && 2 * sample->distinct > sample->values;
}

/* Whether K, M and the like multiply. A column of nothing but K may hold temperatures. */
static bool is_abbreviated(const Sample *sample) {
    const QuantityTally *tally = sample->quantities;
    return tally && tally->magnitudes == tally->count &&
           (tally->kinds > 1 || tally->priced || (sample->amounts && tally->attached));
}

/* 36 months and 60 months may well be levels, 12A and 14C are seats, and 12 High St has too many
 * kinds of "unit". Otherwise these are numbers that were typed with their unit. */
static bool has_measurements(const Sample *sample) {
    const QuantityTally *tally = sample->quantities;
    if (!tally || tally->kinds > MOST_UNITS)
        return false;
    bool varied = sample->words > MOST_LEVELS || is_mostly_distinct(sample);
    if (is_abbreviated(sample))
        return varied || tally->fractions;
    bool codes = tally->code_like == tally->count && tally->kinds > 1 && !tally->fractions;
    return (tally->fractions && tally->attached < tally->count) ||
           (varied && !codes && sample->words >= 2 * tally->kinds);
}

static bool has_durations(const Sample *sample) {
    return 10 * sample->durations > 9 * (sample->values - sample->placeholders - sample->numbers) &&
           sample->durations > sample->numbers &&
           (is_mostly_distinct(sample) || (sample->odd_durations && sample->words > MOST_LEVELS));
}

/* Whatever stands in for a number must not outvote the numbers and make levels of them. */
static bool holds_numbers(const Sample *sample) {
    enum { MOST_STAND_INS = 2 };
    int numbers = sample->numbers + (has_measurements(sample) ? sample->quantities->count : 0);
    int distinct_numbers = sample->distinct - sample->words;
    bool measured = distinct_numbers > (sample->tally.fractions ? FEWEST_MEASURES : MOST_LEVELS);
    return has_durations(sample) ||
           (numbers > 0 &&
            2 * (numbers + sample->bounds) > sample->values - sample->placeholders) ||
           (measured && sample->words <= MOST_STAND_INS);
}

static const char *unit_of(const Sample *sample) {
    if (2 * sample->durations > sample->values - sample->placeholders)
        return sample->clock_unit;
    /* A unit that only a few cells have may be there because it differs from the others'. */
    const QuantityTally *tally = sample->quantities;
    if (tally && tally->count > sample->amounts && !is_abbreviated(sample))
        return tally->units[0];
    return sample->percentages > sample->amounts ? "%" : sample->currency.text;
}

/* ---- Dates ---------------------------------------------------------------------------------- */

/* Days vary more than years do, so a last part that varies more than the first is probably a day.
 */
bool sample_has_unclear_years(const Sample *sample) {
    const DateTally *dates = sample->dates;
    return dates && !(dates->firsts & 1) &&
           __builtin_popcount(dates->firsts) < __builtin_popcount(dates->lasts);
}

/* 2010-11 and 2011-12 are seasons, and MAR-10 and MAR-11 are codes. */
static int count_true_dates(const Sample *sample) {
    const DateTally *dates = sample->dates;
    if (!dates || dates->seasons == dates->count)
        return 0;
    bool codes = dates->styles[WHOLE_MONTH] == dates->count && sample_has_unclear_years(sample) &&
                 __builtin_popcount(dates->firsts) == 1;
    return codes ? 0 : dates->count;
}

/* A spreadsheet that swaps days and months rewrites as ISO just those dates whose day is up to 12.
 * Two files that were joined on the 13th look the same, but swapping their dates back would move
 * neighbouring rows further apart. */
bool sample_has_swapped_dates(const Sample *sample) {
    enum { BEYOND_CHANCE = 20 };
    const DateTally *dates = sample->dates;
    if (!dates || dates->swappable == 0 || dates->swappable < dates->styles[ISO_DATE] ||
        dates->styles[EITHER_FIRST] || !dates->styles[DAY_FIRST] == !dates->styles[MONTH_FIRST])
        return false;
    return dates->distance[1] < dates->distance[0] * (dates->swappable < BEYOND_CHANCE ? 1 : 1.5);
}

/* Two-digit years lie on a circle, and a table's run of them starts after the longest stretch that
 * it lacks. The run is put in the 1900s if it starts late in a century, or would then reach 1969.
 */
YearRun sample_short_years(const Sample *sample) {
    enum { LATE = 50 };
    if (!sample->dates || !sample->dates->has_short_years)
        return (YearRun){0};
    int start = 0;
    int longest = 0;
    for (int year = 0, stretch = 0; year < 200; year++) {
        bool seen = sample->dates->short_years[year % 100];
        if (seen && stretch > longest) {
            longest = stretch;
            start = year % 100;
        }
        stretch = seen ? 0 : stretch + 1;
    }
    int end = start + 99 - longest;
    int century = start >= LATE || 1900 + end >= USUAL_FIRST_YEAR ? 1900 : 2000;
    return (YearRun){century + start, century + end};
}

/* ---- The verdict ---------------------------------------------------------------------------- */

ColumnType sample_type(const Sample *sample) {
    if (sample->values == 0)
        return COLUMN_EMPTY;
    int dates = count_true_dates(sample);
    if (2 * sample->numbers > sample->values
            ? dates == sample->values
            : dates > 0 && 2 * dates > sample->values - sample->placeholders)
        return COLUMN_DATE;
    return holds_numbers(sample) ? COLUMN_NUMBER : COLUMN_TEXT;
}

void sample_decide(const Sample *sample, ColumnInfo *column) {
    Convention *convention = &column->convention;
    int day_first = sample_count_style(sample, DAY_FIRST);
    int month_first = sample_count_style(sample, MONTH_FIRST);
    if (day_first || month_first)
        convention->order = month_first > day_first ? ORDER_MONTH_FIRST : ORDER_DAY_FIRST;
    /* Years that the sample missed are put near the others. */
    YearRun years = sample_short_years(sample);
    if (years.first)
        convention->first_year =
            (int)fmin(USUAL_FIRST_YEAR, ceil((years.first + years.last - 99) / 2.0));
    print_to(convention->unit, UNIT_CAPACITY, "%s", unit_of(sample));
    convention->abbreviated = is_abbreviated(sample);

    column->type = sample_type(sample);
    column->identifies_rows =
        column->type == COLUMN_TEXT &&
        sample_identifies_rows((size_t)sample->values, (size_t)sample->distinct);
    if (column->type == COLUMN_NUMBER)
        column_find_role(column, &sample->tally);
}
