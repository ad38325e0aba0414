#include "csv/value.h"
#include "table/date.h"

static taut_status fail_not_a_date(const ValueReader *reader, Text text) {
    TRY(value_prepare_refusal(reader, &text));
    const char *quote = quote_unless_plain(text, "'");
    return FAIL(reader->error, TAUT_BAD_DATA,
                "column \"%s\" holds dates, but this cell is \"%.*s\"\n"
                "--na%c%s%.*s%s treats it as missing; --date-format says how dates are written",
                reader->request->name, TEXT_ARGS(text), starts_with_word(text, "-") ? '=' : ' ',
                quote, TEXT_ARGS(text), quote);
}

/* Suggests the two formats that `text` may be in. */
static taut_status fail_unclear_order(const ValueReader *reader, Text text) {
    char gap = text.bytes[is_digit(text.bytes[1]) ? 2 : 1];
    size_t digits = 0;
    size_t longest = 0;
    size_t colons = 0;
    for (size_t i = 0; i < text.length; i++) {
        digits = is_digit(text.bytes[i]) ? digits + 1 : 0;
        longest = digits > longest && colons == 0 ? digits : longest;
        colons += text.bytes[i] == ':';
    }
    const char *clocks[] = {"", " %H:%M", " %H:%M:%S"};
    const char *clock = clocks[colons < 2 ? colons : 2];
    char year = longest == 4 ? 'Y' : 'y';
    bool year_unclear = reader->notation.year_unclear;
    return FAIL(
        reader->error, TAUT_BAD_DATA,
        "in column \"%s\", \"%.*s\" may start with the day or the %s, and no cell shows which\n"
        "say which: --date-format '%%d%c%%m%c%%%c%s' or --date-format '%%%c%c%%%c%c%%%c%s'",
        reader->request->name, TEXT_ARGS(text), year_unclear ? "year" : "month", gap, gap, year,
        clock, year_unclear ? year : 'm', gap, year_unclear ? 'm' : 'd', gap,
        year_unclear ? 'd' : year, clock);
}

static taut_status put_in_order(ValueReader *reader, Text text, const WrittenDate *date,
                                Dd *seconds) {
    DateStyle *order = &reader->notation.order;
    if (reader->notation.year_unclear)
        return fail_unclear_order(reader, text);
    if (date->style == EITHER_FIRST && date->seconds.high == date->month_first_seconds.high)
        return TAUT_OK;
    if (*order == EITHER_FIRST)
        TRY(csv_seek_order(reader->csv, reader->request->column, order, reader->error));
    if (*order == EITHER_FIRST && reader->convention.order)
        *order = style_of_order(reader->convention.order);
    if (*order == EITHER_FIRST)
        return fail_unclear_order(reader, text);
    if (date->style != EITHER_FIRST && date->style != *order)
        return FAIL(reader->error, TAUT_BAD_DATA,
                    "column \"%s\" has its dates %s, but this cell is \"%.*s\"\n"
                    "write all of its dates one way, best as 2025-01-31",
                    reader->request->name, date_style_name(*order), TEXT_ARGS(text));
    if (*order == MONTH_FIRST)
        *seconds = date->month_first_seconds;
    return TAUT_OK;
}

static taut_status swap_back(const ValueReader *reader, Text text, Dd *seconds) {
    Findings *findings = reader->csv->findings;
    monitor_enter(&findings->monitor);
    findings->columns[reader->request->column].swapped = true;
    monitor_leave(&findings->monitor);
    if (date_swap_day_and_month(seconds))
        return TAUT_OK;
    return FAIL(reader->error, TAUT_BAD_DATA,
                "column \"%s\" seems to have day and month swapped in its ISO dates, but not in "
                "\"%.*s\"\nwrite all of its dates one way, best as 2025-01-31",
                reader->request->name, TEXT_ARGS(text));
}

/* Refuses a date whose year or zone is open to doubt. */
static taut_status check_doubts(const ValueReader *reader, Text text, const WrittenDate *date) {
    enum { MOST_YEARS = 97 };
    const Notation *notation = &reader->notation;
    if (date->short_year && notation->short_years.last - notation->short_years.first > MOST_YEARS)
        return FAIL(reader->error, TAUT_BAD_DATA,
                    "the years in column \"%s\" fill a century, so that of \"%.*s\" is not known\n"
                    "write the years with four digits",
                    reader->request->name, TEXT_ARGS(text));
    if (date->zone_unknown)
        return FAIL(
            reader->error, TAUT_BAD_DATA,
            "in column \"%s\", the zone of \"%.*s\" is not UTC or an offset such as +02:00\n"
            "to take the times as they stand, put the zone's name itself in --date-format",
            reader->request->name, TEXT_ARGS(text));
    if (date->style == WHOLE_MONTH && notation->year_unclear)
        return FAIL(reader->error, TAUT_BAD_DATA,
                    "in column \"%s\", \"%.*s\" may end in a year or a day\n"
                    "say which: --date-format '%%b-%%y' or --date-format '%%b-%%d'",
                    reader->request->name, TEXT_ARGS(text));
    return TAUT_OK;
}

taut_status value_read_date(ValueReader *reader, Text field, Dd *seconds) {
    Text text = field_content(field);
    *seconds = dd(NAN);
    if (is_missing(reader->missing, text))
        return TAUT_OK;
    Dd number;
    char mark = reader->notation.mark == ',' ? ',' : '.';
    if (reader->convention.numbering && number_read(text, mark, &number)) {
        bool missing = missing_tokens_have_value(reader->missing, number.high);
        return missing || date_of_number(number, reader->convention.numbering, seconds)
                   ? TAUT_OK
                   : fail_not_a_date(reader, text);
    }
    WrittenDate date = date_examine_as(text, &reader->convention);
    if (date.style == NOT_A_DATE || (date.style == WHOLE_MONTH && reader->notation.has_days))
        return fail_not_a_date(reader, text);
    TRY(check_doubts(reader, text, &date));
    *seconds = date.seconds;
    if (date.style == ISO_DATE && reader->notation.swapped)
        TRY(swap_back(reader, text, seconds));
    if (date_needs_order(date.style))
        TRY(put_in_order(reader, text, &date, seconds));
    if (reader->request->local)
        *seconds = date_to_local(*seconds, date.offset);
    return TAUT_OK;
}
