#include "table/convention.h"

#include "base/ascii.h"

#include <stdlib.h>

static Text plainest_spelling(Text unit) {
    static const char *const synonyms[][2] = {
        {"USD", "$"}, {"US$", "$"}, {"EUR", "€"}, {"GBP", "£"}, {"kr.", "kr"}, {"￥", "¥"},
    };
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (text_equal(unit, text_of(synonyms[i][0])))
            return text_of(synonyms[i][1]);
    /* A plural is the same unit. The s of ms and of Mbps stands for seconds. */
    unit.length -= unit.length > 2 && unit.bytes[unit.length - 1] == 's' &&
                   unit.bytes[unit.length - 2] != 'p' && is_letter(unit.bytes[unit.length - 2]);
    return unit;
}

bool units_agree(Text a, Text b) {
    a = plainest_spelling(a);
    b = plainest_spelling(b);
    if (a.length != b.length)
        return false;
    /* Case tells milli from mega, and bits from bytes. */
    bool cased = a.length > 0 && a.length <= 3 && is_one_of(a.bytes[0], "mM") &&
                 (a.length == 1 || is_one_of(a.bytes[1], "WJVAHbB"));
    for (size_t i = 0; i < a.length; i++) {
        bool folds = !cased && is_letter(a.bytes[i]) && (i != 1 || (a.bytes[i] | ' ') != 'b');
        if (a.bytes[i] != b.bytes[i] && !(folds && (a.bytes[i] ^ b.bytes[i]) == ' '))
            return false;
    }
    return true;
}

Convention convention_settle(const Convention *own, const Convention *trained) {
    Convention settled = *own;
    if (!trained)
        return settled;
    settled.mark = own->mark ? own->mark : trained->mark;
    /* Percentages and clocks are marked in every cell or in none. */
    if (!*own->unit && !is_clock_unit(trained->unit) && strcmp(trained->unit, "%") != 0)
        memcpy(settled.unit, trained->unit, sizeof settled.unit);
    settled.abbreviated |= trained->abbreviated;
    settled.order = own->order ? own->order : trained->order;
    settled.numbering = own->numbering ? own->numbering : trained->numbering;
    /* Dates such as 13/01/2025 show their own order. Those such as 24/01/05 need the model's. */
    if (!own->date_format && (!own->order || own->first_year))
        settled.date_format = trained->date_format;
    settled.first_year = trained->first_year ? trained->first_year : own->first_year;
    settled.missing = trained->missing;
    settled.missing_count = trained->missing_count;
    return settled;
}

Convention convention_copy(Arena *arena, const Convention *convention) {
    Convention copy = *convention;
    copy.date_format = arena_string(arena, copy.date_format);
    copy.missing = NEW(arena, const char *, copy.missing_count);
    copy.missing_count = copy.missing ? copy.missing_count : 0;
    for (size_t i = 0; i < copy.missing_count; i++)
        copy.missing[i] = arena_string(arena, convention->missing[i]);
    return copy;
}

void convention_transfer(Wire *wire, Convention *convention) {
    WIRE(wire, convention->mark);
    WIRE(wire, convention->unit);
    WIRE(wire, convention->small);
    WIRE(wire, convention->abbreviated);
    WIRE(wire, convention->order);
    WIRE(wire, convention->numbering);
    WIRE(wire, convention->first_year);
    wire_string(wire, &convention->date_format);
    WIRE(wire, convention->missing_count);
    if (WIRE_NEW(wire, convention->missing, convention->missing_count))
        for (size_t i = 0; i < convention->missing_count; i++)
            wire_string(wire, &convention->missing[i]);
}

/* ---- As text -------------------------------------------------------------------------------- */

static const char *const orders[] = {
    [ORDER_DAY_FIRST] = "order=day first",
    [ORDER_MONTH_FIRST] = "order=month first",
};
static const char *const numberings[] = {
    [NUMBERED_DAYS] = "dates=serial numbers",
    [NUMBERED_DIGITS] = "dates=digits",
    [NUMBERED_SECONDS] = "dates=unix time",
};
static const char small[] = "size=small";
static const char abbreviated[] = "size=abbreviated";

const char **convention_write(Arena *arena, const Convention *convention, size_t *count) {
    const Convention *c = convention;
    const char *all[] = {
        c->mark ? arena_print(arena, "decimal=%c", c->mark) : NULL,
        *c->unit ? arena_print(arena, "unit=%s", c->unit) : NULL,
        c->small ? small : NULL,
        c->abbreviated ? abbreviated : NULL,
        orders[c->order],
        numberings[c->numbering],
        c->first_year ? arena_print(arena, "first year=%d", c->first_year) : NULL,
        c->date_format ? arena_print(arena, "date format=%s", c->date_format) : NULL,
    };
    const char **settings = NEW(arena, const char *, COUNT_OF(all) + c->missing_count);
    *count = 0;
    for (size_t i = 0; settings && i < COUNT_OF(all) + c->missing_count; i++) {
        settings[*count] =
            i < COUNT_OF(all) ? all[i] : arena_print(arena, "na=%s", c->missing[i - COUNT_OF(all)]);
        *count += settings[*count] != NULL;
    }
    return settings;
}

/* What follows `key` in `setting`, or NULL. */
static const char *value_of(const char *setting, const char *key) {
    return strncmp(setting, key, strlen(key)) == 0 ? setting + strlen(key) : NULL;
}

/* The index of `setting` in a list that starts with NULL, or 0. */
static int find_setting(const char *setting, const char *const *list, int count) {
    while (--count > 0 && strcmp(setting, list[count]) != 0)
        continue;
    return count;
}

static bool add_missing_word(Arena *arena, const char *word, Convention *convention) {
    if (!convention->missing)
        convention->missing = NEW(arena, const char *, TAUT_MOST_NA_TOKENS);
    word = arena_string(arena, word);
    if (!word || !convention->missing || convention->missing_count == TAUT_MOST_NA_TOKENS)
        return false;
    convention->missing[convention->missing_count++] = word;
    return true;
}

bool convention_read(Arena *arena, const char *setting, Convention *convention) {
    int order = find_setting(setting, orders, COUNT_OF(orders));
    int numbering = find_setting(setting, numberings, COUNT_OF(numberings));
    const char *mark = value_of(setting, "decimal=");
    const char *unit = value_of(setting, "unit=");
    const char *year = value_of(setting, "first year=");
    const char *format = value_of(setting, "date format=");
    const char *missing = value_of(setting, "na=");
    if (order)
        convention->order = (DateOrder)order;
    else if (numbering)
        convention->numbering = (DateNumbering)numbering;
    else if (strcmp(setting, small) == 0)
        convention->small = true;
    else if (strcmp(setting, abbreviated) == 0)
        convention->abbreviated = true;
    else if (mark && is_one_of(*mark, ".,") && !mark[1])
        convention->mark = *mark;
    else if (unit && strlen(unit) < UNIT_CAPACITY)
        memcpy(convention->unit, unit, strlen(unit) + 1);
    else if (year && strlen(year) == 4 && strspn(year, "0123456789") == 4)
        convention->first_year = (int)strtol(year, NULL, 10);
    else if (format)
        convention->date_format = arena_string(arena, format);
    else
        return missing && add_missing_word(arena, missing, convention);
    return true;
}
