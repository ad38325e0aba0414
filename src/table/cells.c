#include "table/cells.h"

#include "table/date.h"
#include "table/quantity.h"
#include "table/written_date.h"

Convention cells_convention(const Schema *schema, const ColumnRequest *request) {
    Convention convention =
        convention_settle(&schema->columns[request->column].convention, request->trained);
    /* A partition may have too few days to show what the whole table did. */
    if (request->type == COLUMN_DATE && !convention.numbering)
        convention.numbering = NUMBERED_DIGITS;
    return convention;
}

bool cell_is_missing(Text text, const Convention *convention) {
    bool missing = false;
    for (size_t i = 0; i < convention->missing_count; i++)
        missing |= text_equal(text, text_of(convention->missing[i]));
    return missing;
}

size_t cells_apply_convention(const ColumnRequest *request, const Convention *convention,
                              double *high, double *low, size_t count) {
    for (size_t k = 0; k < convention->missing_count; k++) {
        Text word = text_of(convention->missing[k]);
        Dd code;
        if (!number_read(word, '.', &code) && !number_read(word, ',', &code))
            continue;
        for (size_t i = 0; i < count; i++)
            high[i] = high[i] == code.high ? NAN : high[i];
    }
    for (size_t i = 0; i < count && request->type == COLUMN_DATE; i++) {
        Dd seconds = dd(NAN);
        if (!isnan(high[i]) &&
            !date_of_number((Dd){high[i], low[i]}, convention->numbering, &seconds))
            return i;
        high[i] = seconds.high;
        low[i] = seconds.low;
    }
    return count;
}

static bool read_date(Text text, const ColumnRequest *request, const Convention *convention,
                      Dd *seconds) {
    WrittenDate date = date_examine_as(text, convention);
    DateStyle order = style_of_order(convention->order);
    bool ordered = order != EITHER_FIRST && (date.style == EITHER_FIRST || date.style == order);
    *seconds = ordered && order == MONTH_FIRST ? date.month_first_seconds : date.seconds;
    *seconds = date_to_local(*seconds, request->local ? date.offset : 0);
    return date.style != NOT_A_DATE && !date.zone_unknown &&
           (ordered || !date_needs_order(date.style));
}

static bool read_number(Text text, const Convention *convention, Dd *value) {
    char mark = convention->mark == ',' ? ',' : '.';
    Text number = text;
    if (is_clock_unit(convention->unit) || !number_read(text, mark, value))
        return quantity_read(text, mark, convention, value, &number);
    NumberSymbol symbol = number_symbol(text);
    if (*symbol.text)
        return units_agree(text_of(symbol.text), text_of(convention->unit));
    return value->high == 0 || strcmp(convention->unit, "%") != 0;
}

bool cell_read_text(Text text, const ColumnRequest *request, const Convention *convention,
                    Dd *value) {
    if (text.length == 0 || is_missing_word(text) || cell_is_missing(text, convention)) {
        *value = dd(NAN);
        return true;
    }
    if (request->type == COLUMN_DATE && read_date(text, request, convention, value))
        return true;
    return read_number(text, convention, value) &&
           cells_apply_convention(request, convention, &value->high, &value->low, 1) == 1;
}
