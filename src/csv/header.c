/* Tells a header from the titles above it and the units below it, by what their cells hold. */
#include "csv/head.h"

typedef enum { HOLDS_NOTHING, HOLDS_WORD, HOLDS_MISSING, HOLDS_VALUE } Holding;

static Holding holding(const Record *record, size_t field) {
    Text text = field < record->fields ? field_content(record_field(record, field)) : (Text){0};
    if (text.length == 0)
        return HOLDS_NOTHING;
    if (number_examine(text, &(unsigned){0}) != NOT_A_NUMBER ||
        date_examine(text, NULL).style != NOT_A_DATE)
        return HOLDS_VALUE;
    return is_missing_word(text) ? HOLDS_MISSING : HOLDS_WORD;
}

static int year_in(Text text) {
    int year = 0;
    for (size_t i = 0; i < text.length && text.length == 4; i++)
        year = is_digit(text.bytes[i]) ? year * 10 + (text.bytes[i] - '0') : -1000;
    return year >= 1500 && year <= 2200 ? year : 0;
}

typedef struct {
    size_t filled, words;
    bool values; /* other than a run of years, which may name columns */
} Contents;

static Contents contents_of(const HeadRecord *head_record) {
    const Record *record = &head_record->record;
    Contents contents = {0};
    size_t years = 0;
    int last_year = 0;
    for (size_t i = 0; i < head_record->width; i++) {
        Holding held = holding(record, i);
        contents.filled += held != HOLDS_NOTHING;
        contents.words += held == HOLDS_WORD;
        contents.values |= held == HOLDS_MISSING;
        if (held == HOLDS_VALUE) {
            int year = year_in(field_content(record_field(record, i)));
            contents.values |= year <= last_year;
            last_year = year;
            years++;
        }
    }
    contents.values |= years == 1 || contents.words == 0;
    return contents;
}

bool record_is_header(const Record *record) {
    Contents contents =
        contents_of(&(HeadRecord){.record = *record, .width = record_width(record)});
    return !contents.values && contents.filled > 1;
}

size_t head_skip_blanks(const Head *head, size_t index) {
    while (index < head->count && head->records[index].width == 0)
        index++;
    return index;
}

/* Rows may have a trailing delimiter or a row name that the header lacks, and the other way. */
static bool fits(const Head *head, size_t index) {
    const HeadRecord *record = &head->records[index];
    return record->record.fields + 1 >= head->fields && record->width <= head->fields;
}

static bool is_comment(const HeadRecord *record) {
    Text text = field_content(record_field(&record->record, 0));
    return starts_with_word(text, "#") || starts_with_word(text, "```");
}

/* The first row of data after `index`, or the count. Metadata has values too, but is narrower than
 * the table, so data cannot start before some record has spanned it. */
static size_t find_data(const Head *head, size_t index) {
    size_t widest = 0;
    for (size_t i = index; i < head->count; i++)
        if (head->records[i].record.fields == head->fields && head->records[i].width > widest)
            widest = head->records[i].width;
    bool spanned = head->records[index].width >= widest;
    for (index++; index < head->count; index++) {
        const HeadRecord *record = &head->records[index];
        spanned |= record->width >= widest;
        if (spanned && record->record.fields == head->fields && 2 * record->width > widest &&
            !is_comment(record) && contents_of(record).values)
            break;
    }
    return index;
}

/* Whether some cell is the same as one of the few before it. */
static bool has_repeats(const HeadRecord *record) {
    enum { REACH = 16 };
    for (size_t i = 1; i < record->width; i++)
        for (size_t j = i > REACH ? i - REACH : 0; j < i; j++)
            if (record_field(&record->record, i).length > 0 &&
                text_equal(record_field(&record->record, i), record_field(&record->record, j)))
                return true;
    return false;
}

/* In a table of words alone, a first row is hard to tell from a header. There, only a record that
 * is clearly a title gives way. */
static bool is_better_header(const Head *head, size_t index, size_t best, bool before_data) {
    const HeadRecord *record = &head->records[index];
    const HeadRecord *rival = &head->records[best];
    Contents contents = contents_of(record);
    if (!fits(head, index) || contents.values)
        return false;
    size_t rival_filled = contents_of(rival).filled;
    if (!fits(head, best))
        return before_data || rival_filled == 1;
    if (!before_data)
        return rival_filled == 1 && contents.filled > 2;
    bool set_apart = is_comment(rival) || head->records[index - 1].width == 0 ||
                     (has_repeats(rival) && !has_repeats(record)); /* as groups' names have */
    return contents.filled > rival_filled || (contents.filled == rival_filled && set_apart);
}

/* Over one column, a title shows only by a mark or, above numbers, by a blank line after it. */
static size_t find_lone_header(const Head *head, size_t best, size_t data) {
    for (size_t next = 0; (next = head_skip_blanks(head, best + 1)) < data; best = next)
        if (!is_comment(&head->records[best]) && (next == best + 1 || data == head->count))
            break;
    return best;
}

size_t head_find_header(const Head *head) {
    size_t best = head_skip_blanks(head, 0);
    size_t data = find_data(head, best);
    if (head->fields == 1)
        return find_lone_header(head, best, data);
    for (size_t i = best + 1; i < data; i++)
        if (head->records[i].width > 0 && is_better_header(head, i, best, data < head->count))
            best = i;
    /* Below a title, a header may look like data: its names may be dates. */
    bool title = head->records[best].record.fields == 1 && head->fields > 2;
    if (title && data < head->count && head_skip_blanks(head, best + 1) == data &&
        contents_of(&head->records[data]).words > 0)
        return data;
    return best;
}

static bool holds_values_below(const Head *head, size_t index, size_t field) {
    enum { ROWS_TO_ASK = 10 };
    int lead = 0;
    for (size_t i = index + 1; i < head->count && i <= index + ROWS_TO_ASK; i++) {
        Holding held = holding(&head->records[i].record, field);
        lead += (held == HOLDS_VALUE) - (held == HOLDS_WORD);
    }
    return lead > 0;
}

static bool has_units(const Head *head, size_t index) {
    if (index >= head->count || head->fields == 1)
        return false;
    const Record *record = &head->records[index].record;
    size_t units = 0;
    size_t levels = 0;
    for (size_t i = 0; i < record->fields; i++) {
        Holding held = holding(record, i);
        if (held == HOLDS_VALUE)
            return false;
        if (held == HOLDS_WORD && holds_values_below(head, index, i))
            units++;
        else if (held == HOLDS_WORD)
            levels += !is_one_of(field_content(record_field(record, i)).bytes[0], "-([");
    }
    /* One word in a row that is otherwise like the rest is a stray word, and an error. */
    return units > 1 || (units == 1 && levels == 0);
}

/* Below several rows of names, pandas gives the names of the index a row of their own. Above them
 * is nothing, or the name of each of those rows. */
static bool names_index(const Head *head, size_t header, size_t index) {
    const HeadRecord *record = &head->records[index];
    bool several = index > header + 1 || head_has_groups(head, header);
    bool unnamed = true;
    for (size_t i = 0; i < record->width; i++)
        unnamed &= holding(&head->records[header].record, i) == HOLDS_NOTHING;
    bool levels_named = index > header + 1 && record->width == 1 &&
                        contents_of(record - 1).words == head->records[header].width;
    return several && (unnamed || levels_named) && record->width > 0 &&
           contents_of(record).words == record->width;
}

size_t head_count_extra_headers(const Head *head, size_t header) {
    enum { MOST_EXTRA = 3 };
    size_t index = header + 1;
    while (index < head->count && index <= header + MOST_EXTRA &&
           (has_units(head, index) || names_index(head, header, index)))
        index++;
    return index - header - 1;
}

bool head_has_groups(const Head *head, size_t header) {
    if (header == 0)
        return false;
    const HeadRecord *above = &head->records[header - 1];
    Contents contents = contents_of(above);
    return above->record.fields == above[1].record.fields && above->width > 1 &&
           !is_comment(above) && (!contents.values || contents.words == 0);
}

static bool recurs_below(const Head *head, size_t index, size_t field) {
    Text text = field_content(record_field(&head->records[index].record, field));
    for (size_t i = index + 1; i < head->count; i++) {
        const Record *record = &head->records[i].record;
        if (field < record->fields && text_equal(text, field_content(record_field(record, field))))
            return true;
    }
    return false;
}

static bool holds_date(const Head *head, size_t index, size_t field) {
    const Record *record = &head->records[index].record;
    return index < head->count && field < record->fields &&
           date_examine(field_content(record_field(record, field)), NULL).style != NOT_A_DATE;
}

/* Numbers do name columns, as years, doses and positions do, but then they make a series. */
static bool has_stray_numbers(const Record *record, bool labelled) {
    size_t count = 0;
    size_t years = 0;
    bool rising = true;
    bool fractions = false;
    double last = -1;
    for (size_t i = 0; i < record->fields; i++) {
        Text text = field_content(record_field(record, i));
        Dd value;
        if (!number_read(text, '.', &value) && !number_read(text, ',', &value))
            continue;
        count++;
        years += year_in(text) != 0;
        rising &= value.high > last;
        fractions |= number_examine(text, &(unsigned){0}) != NEEDS_NO_MARK;
        last = value.high;
    }
    bool series = fractions ? labelled && count > 2 : count > 1 || !labelled || last == 0;
    return years < count && !(rising && series);
}

/* A word above numbers is a name, and so is the empty corner above row names. A word that comes
 * again in its column is a level. */
bool head_looks_like_data(const Head *head, size_t index) {
    const Record *record = &head->records[index].record;
    bool words = false;
    bool values = false;
    bool recurs = false;
    for (size_t i = 0; i < record->fields; i++) {
        Holding held = holding(record, i);
        if (held == HOLDS_WORD ? index + 1 == head->count || holds_values_below(head, index, i)
                               : held == HOLDS_NOTHING && i == 0)
            return false;
        words |= held == HOLDS_WORD;
        values |= held == HOLDS_VALUE;
        recurs |= held == HOLDS_WORD ? recurs_below(head, index, i)
                                     : holds_date(head, index, i) && holds_date(head, index + 1, i);
    }
    return values && (recurs || has_stray_numbers(record, words));
}
