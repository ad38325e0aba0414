#include "table/roles.h"

#include "table/written_date.h"

void tally_add(NumberTally *tally, double value) {
    enum { SERIAL_OF_1927 = 10000, FIRST_FEW = 16 };
    bool first = tally->count == 0;
    tally->rises += !first && value > tally->latest;
    tally->steps += !first && value == tally->latest + 1;
    tally->least = first || value < tally->least ? value : tally->least;
    tally->greatest = first || value > tally->greatest ? value : tally->greatest;
    tally->latest = value;
    tally->fractions = tally->fractions || value != floor(value);
    /* A numbering that fits few of the first values is not worth trying on the rest. */
    for (int i = NUMBERED_DAYS; i <= NUMBERED_SECONDS && value >= SERIAL_OF_1927; i++)
        if (tally->count < FIRST_FEW || 4 * tally->dates[i] > tally->count)
            tally->dates[i] += date_of_number(dd(value), (DateNumbering)i, &(Dd){0});
    tally->count++;
}

/* ---- Names ---------------------------------------------------------------------------------- */

/* A name's words in lower case, each between spaces: " order date " for OrderDate. */
typedef struct {
    char text[128];
} NameWords;

static NameWords words_of(const char *name) {
    NameWords words = {" "};
    size_t length = 1;
    for (const char *at = name; *at && length + 4 < sizeof words.text; at++) {
        bool kept = is_letter(*at) || is_digit(*at) || *at == '#' || (uint8_t)*at >= 0x80;
        bool capital = at > name && *at >= 'A' && *at <= 'Z' && at[-1] >= 'a' && at[-1] <= 'z';
        if ((!kept || capital) && words.text[length - 1] != ' ')
            words.text[length++] = ' ';
        if (kept)
            words.text[length++] = is_letter(*at) ? (char)(*at | ' ') : *at;
    }
    if (words.text[length - 1] != ' ')
        words.text[length] = ' ';
    return words;
}

typedef enum { ANYWHERE, AT_END, ALONE } Where;

/* Whether the name has one of a list of phrases, which have bars between them. */
static bool has(const NameWords *words, Where where, const char *phrases) {
    Text phrase;
    for (Text rest = text_of(phrases); text_split(&rest, '|', &phrase);) {
        for (const char *at = words->text; at; at = where == ALONE ? NULL : strchr(at + 1, ' ')) {
            const char *word = at + 1;
            if (strncmp(word, phrase.bytes, phrase.length) == 0 && word[phrase.length] == ' ' &&
                (where == ANYWHERE || !word[phrase.length + 1]))
                return true;
        }
    }
    return false;
}

static bool names_identifier(const NameWords *words) {
    return has(words, AT_END, "id|code|no|nr|#|zip|zipcode|postcode|plz|fips|sku|pid");
}

/* ---- Roles ---------------------------------------------------------------------------------- */

static DateNumbering find_numbering(const NumberTally *tally, const char *name) {
    enum { BEYOND_CHANCE = 10, SERIAL_OF_1970 = 25569 };
    int half = tally->count / 2;
    const int *dates = tally->dates;
    if (dates[NUMBERED_DAYS] <= half && dates[NUMBERED_DIGITS] <= half &&
        dates[NUMBERED_SECONDS] <= half)
        return NOT_NUMBERED;
    NameWords words = words_of(name);
    if (has(&words, ANYWHERE, "to date|since|per|days"))
        return NOT_NUMBERED;
    bool dated =
        has(&words, ANYWHERE, "date|dates|datetime|timestamp|time stamp|datum|fecha|日期|日付") ||
        has(&words, ALONE, "day|week|month|period|dt|ds|orderdate");
    bool timed =
        dated || has(&words, ANYWHERE, "time|yyyymm|yyyymmdd|ym|ymd|yearmonth|year month|datekey");
    /* Few numbers of eight digits are dates, so many of them need no name. */
    bool plainly = dates[NUMBERED_DIGITS] == tally->count && tally->count >= BEYOND_CHANCE &&
                   tally->least > 1e7 && tally->greatest < 1e8 &&
                   tally->greatest - tally->least > 100 && !names_identifier(&words);
    if (plainly || (timed && 10 * dates[NUMBERED_DIGITS] >= 9 * tally->count))
        return NUMBERED_DIGITS;
    if (dates[NUMBERED_SECONDS] > half && (dated || has(&words, ANYWHERE, "unix|epoch|unixtime")))
        return NUMBERED_SECONDS;
    if (dated && dates[NUMBERED_DIGITS] > half)
        return NUMBERED_DIGITS;
    return dated && dates[NUMBERED_DAYS] > half && tally->greatest >= SERIAL_OF_1970 ? NUMBERED_DAYS
                                                                                     : NOT_NUMBERED;
}

static bool counts_rows(const NameWords *words, const NumberTally *tally) {
    /* What is left of a frame's index stays a counter when the rows are shuffled. */
    if (has(words, ALONE, "unnamed 0|unnamed 0 1|level 0|index level 0|rownames|row names"))
        return true;
    if (tally->count < 3 || tally->rises + 1 < tally->count)
        return false;
    bool consecutive = tally->steps == tally->rises && tally->least <= 1;
    return has(words, AT_END, "id|no|nr|#") ||
           has(words, ALONE,
               "index|idx|row|rowid|rownum|row num|row number|record|serial|serial "
               "number|obs|observation|sno") ||
           (consecutive && has(words, ALONE, "order|instant|number|num|case|entry|seq"));
}

static bool holds_codes(const NameWords *words, const NumberTally *tally) {
    static const char things[] =
        "store|shop|branch|outlet|dept|department|region|district|county|state|country|city|site|"
        "plant|station|school|firm|company|customer|product|item|brand|category|subject|patient";
    NameWords thing = *words;
    if (has(words, AT_END, "number|num|nbr")) {
        thing.text[strlen(thing.text) - 1] = '\0';
        strrchr(thing.text, ' ')[1] = '\0';
    }
    /* With two values, a slope and a factor are the same. */
    return tally->least >= 0 && tally->greatest - tally->least > 1 &&
           (names_identifier(words) || has(&thing, ALONE, things)) &&
           strcmp(words->text, " no ") != 0; /* which may be nitric oxide */
}

static bool holds_years(const NameWords *words, const NumberTally *tally) {
    return tally->least >= 1500 && tally->greatest <= 2200 &&
           has(words, ANYWHERE, "year|yr|yyyy|fy|season|jahr|año|ano|anno|année|annee|jaar|年") &&
           !has(words, ANYWHERE,
                "built|blt|birth|born|remod|renovated|founded|established|model|per");
}

void column_find_role(ColumnInfo *column, const NumberTally *tally) {
    Convention *convention = &column->convention;
    if (tally->count == 0 || *convention->unit || convention->abbreviated)
        return;
    double largest = fmax(tally->greatest, -tally->least);
    convention->small = largest > 0 && largest <= 2;
    convention->numbering = find_numbering(tally, column->name);
    if (convention->numbering)
        column->type = COLUMN_DATE;
    if (convention->numbering || tally->fractions)
        return;
    NameWords words = words_of(column->name);
    column->holds_years = holds_years(&words, tally);
    column->counts_rows = !column->holds_years && counts_rows(&words, tally);
    column->holds_codes =
        !column->holds_years && !column->counts_rows && holds_codes(&words, tally);
}
