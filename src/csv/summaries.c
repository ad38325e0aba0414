/* Gives a table's rows to the audit, and makes gaps of the summaries that it finds. A long table is
 * read through only if its first or last rows give cause, so that others pay nothing for this. */
#include "csv/audit.h"
#include "csv/field_key.h"
#include "csv/prescan.h"
#include "csv/shape.h"

enum { MOST_LABEL_COLUMNS = 8, EDGE_ROWS = 6 };

typedef struct {
    const CsvSource *csv;
    const char *where;
    size_t numbers[MOST_AUDITED], number_count; /* columns */
    size_t labels[MOST_LABEL_COLUMNS], label_count;
    RowReader reader;
    Audit *audit;
} Auditor;

/* What is kept of each row, end to end. */
typedef struct {
    RowFacts facts;
    double values[];
} KeptRow;

static size_t kept_size(const Auditor *auditor) {
    return sizeof(KeptRow) + auditor->number_count * sizeof(double);
}

static KeptRow *kept_row(const Auditor *auditor, char *rows, size_t index) {
    return (KeptRow *)(void *)(rows + index * kept_size(auditor));
}

static void choose_columns(Auditor *auditor) {
    const Schema *schema = &auditor->csv->source.schema;
    for (size_t i = 0; i < schema->count; i++) {
        const ColumnInfo *column = &schema->columns[i];
        bool measures = column->type == COLUMN_NUMBER && (i > 0 || *column->name) &&
                        !column->counts_rows && !column->holds_codes && !column->holds_years;
        if (measures && auditor->number_count < MOST_AUDITED)
            auditor->numbers[auditor->number_count++] = i;
        else if (!measures && column->type != COLUMN_EMPTY &&
                 auditor->label_count < MOST_LABEL_COLUMNS)
            auditor->labels[auditor->label_count++] = i;
    }
}

static bool is_in_filter(const Auditor *auditor, Text label) {
    for (const char *at = auditor->where; at && (at = strpbrk(at, "\"'")); at++)
        if (strncmp(at + 1, label.bytes, label.length) == 0 &&
            strnlen(at + 1, label.length) == label.length && at[label.length + 1] == *at)
            return true;
    return false;
}

/* Of two labels, the earlier Statistic counts: a level such as N may stand beside Total. */
static void take_label(const Auditor *auditor, Text text, RowFacts *facts) {
    Statistic statistic = statistic_of_label(text);
    if (statistic && (!facts->statistic || statistic < facts->statistic)) {
        facts->statistic = statistic;
        facts->in_filter = is_in_filter(auditor, text);
    }
}

/* NaN if it is not a number. Often only the sums are large enough to have a separator, so where
 * the mark is not known, 1.234 is taken to have one. */
static double read_value(const CsvSource *csv, size_t column, Text text) {
    char mark = csv->notations[column].mark;
    if (!mark) {
        MarkEvidence evidence = number_examine(text, &(unsigned){0});
        mark = evidence == NEEDS_COMMA || evidence == UNCLEAR_POINT ? ',' : '.';
    }
    const Convention *convention = &csv->source.schema.columns[column].convention;
    Dd number;
    bool read =
        number_read(text, mark, &number) || quantity_read(text, mark, convention, &number, &text);
    return read ? number.high : NAN;
}

static void sift_numbers(const Auditor *auditor, const RowBlock *block, size_t index, char *rows) {
    const CsvSource *csv = auditor->csv;
    size_t column = auditor->numbers[index];
    NumberShape shape = BARE_NUMBERS;
    expect_notation(&shape, &csv->notations[column]);
    for (size_t first = 0; first < block->rows; first += TILE_FIELDS) {
        Fields fields = block_tile(block, column, first);
        double values[TILE_FIELDS + 8];
        for (uint64_t left = shape_convert(&shape, &fields, values, NULL); left; left &= left - 1) {
            size_t i = (size_t)__builtin_ctzll(left);
            Text text = field_content(fields_at(&fields, i));
            values[i] = read_value(csv, column, text);
            if (isnan(values[i]))
                take_label(auditor, text, &kept_row(auditor, rows, first + i)->facts);
        }
        for (size_t i = 0; i < fields.count; i++)
            kept_row(auditor, rows, first + i)->values[index] =
                missing_tokens_have_value(&csv->missing, values[i]) ? NAN : values[i];
    }
}

static void sift_labels(const Auditor *auditor, const RowBlock *block, size_t column, char *rows) {
    const ColumnInfo *info = &auditor->csv->source.schema.columns[column];
    LevelKey ordinary[64] = {0}; /* some cells that have proved to be no label */
    for (size_t row = 0; row < block->rows; row++) {
        Text text = block_field(block, row, column);
        if (text.length > 0 && is_digit(text.bytes[0]) && is_digit(text.bytes[text.length - 1]))
            continue;
        LevelKey key = field_key(text);
        LevelKey *slot = &ordinary[(key.first ^ key.second) * 0x9E3779B97F4A7C15U >> 58];
        if (text.length > 0 && slot->first == key.first && slot->second == key.second)
            continue;
        RowFacts *facts = &kept_row(auditor, rows, row)->facts;
        text = field_content(text);
        facts->blank |= text.length == 0 && !info->mostly_empty;
        take_label(auditor, text, facts);
        if (text.length > 0 && !facts->statistic)
            *slot = key;
    }
}

static void sift_block(const void *context, const RowReader *reader, const RowBlock *block,
                       Buffer *kept) {
    const Auditor *auditor = context;
    char *rows = buffer_room(kept, block->rows * kept_size(auditor));
    if (!rows)
        return;
    kept->length += block->rows * kept_size(auditor);
    Position next = reader->next;
    for (size_t row = block->rows; row-- > 0;) {
        Position at = {.offset = row_offset(reader, block, row), .line = block_line(block, row)};
        kept_row(auditor, rows, row)->facts =
            (RowFacts){.gap = {at.offset, next.offset, next.line - at.line}, .line = at.line};
        next = at;
    }
    for (size_t i = 0; i < auditor->label_count; i++)
        sift_labels(auditor, block, auditor->labels[i], rows);
    for (size_t i = 0; i < auditor->number_count; i++)
        sift_numbers(auditor, block, i, rows);
}

/* Their lines may have been counted from a guess, so they are shifted to end at the reader's. */
static taut_status audit_rows(void *context, const Buffer *kept, bool *enough, taut_error *error) {
    (void)enough;
    (void)error;
    const Auditor *auditor = context;
    size_t count = kept->length / kept_size(auditor);
    const RowFacts *last = count ? &kept_row(auditor, kept->bytes, count - 1)->facts : NULL;
    int64_t shift = last ? auditor->reader.next.line - last->line - last->gap.lines : 0;
    for (size_t i = 0; i < count; i++) {
        KeptRow *row = kept_row(auditor, kept->bytes, i);
        row->facts.line += shift;
        audit_add(auditor->audit, &row->facts, row->values);
    }
    return TAUT_OK;
}

/* ---- Whether to read a long table through --------------------------------------------------- */

/* Adds the rows that start in a stretch. Their faults are left for a pass to report. */
static void sift_stretch(Auditor *auditor, uint64_t from, uint64_t stop, Buffer *kept) {
    RowReader *reader = &auditor->reader;
    taut_error unreported;
    RowBlock block;
    reader->stop = stop;
    if (from > reader->next.offset && row_reader_guess(reader, from, &unreported) != TAUT_OK)
        return;
    while (row_reader_next(reader, &block, &unreported) == TAUT_OK && block.rows > 0)
        sift_block(auditor, reader, &block, kept);
}

/* A row at either edge has a rare label, or a number far larger than any between the edges. */
static bool has_odd_edge(const Auditor *auditor, const Buffer *kept) {
    size_t count = kept->length / kept_size(auditor);
    size_t labelled[STATISTICS] = {0};
    double largest[MOST_AUDITED] = {0};
    for (size_t r = EDGE_ROWS; r + EDGE_ROWS < count; r++) {
        const KeptRow *row = kept_row(auditor, kept->bytes, r);
        labelled[row->facts.statistic]++;
        for (size_t i = 0; i < auditor->number_count; i++)
            largest[i] = fabs(row->values[i]) > largest[i] ? fabs(row->values[i]) : largest[i];
    }
    bool odd = false;
    for (size_t edge = 0; edge < 2 * EDGE_ROWS && edge < count; edge++) {
        const KeptRow *row =
            kept_row(auditor, kept->bytes, edge % 2 ? count - 1 - edge / 2 : edge / 2);
        odd |= row->facts.statistic && labelled[row->facts.statistic] == 0;
        for (size_t i = 0; i < auditor->number_count; i++)
            odd |= largest[i] > 0 && fabs(row->values[i]) > 4 * largest[i];
    }
    return odd;
}

static taut_status start_audit(Auditor *auditor, Arena *scratch, taut_error *error) {
    auditor->reader = row_reader(&auditor->csv->source, &auditor->csv->grid, scratch);
    auditor->audit = audit_new(scratch, auditor->number_count);
    return arena_check(scratch, error);
}

static taut_status audit_table(Auditor *auditor, Arena *scratch, Verdict *verdict,
                               taut_error *error) {
    enum { FIRST_ROWS = 1000, MOST_FIRST_BYTES = 128 << 10, LAST_ROWS = 4 * EDGE_ROWS };
    const CsvSource *csv = auditor->csv;
    const Grid *grid = &csv->grid;
    uint64_t first_bytes = size_min(FIRST_ROWS * grid->row_bytes, MOST_FIRST_BYTES);
    uint64_t last_bytes = (uint64_t)LAST_ROWS * grid->row_bytes;
    bool is_short = grid->end - grid->start.offset <= first_bytes + 2 * last_bytes;
    Buffer kept = {.arena = scratch};
    TRY(start_audit(auditor, scratch, error));
    sift_stretch(auditor, 0,
                 is_short ? grid->end : grid->start.offset + first_bytes / 4 + last_bytes / 2,
                 &kept);
    audit_rows(auditor, &kept, NULL, error);
    *verdict = audit_end(auditor->audit);
    if (auditor->reader.next.offset >= grid->end)
        return arena_check(scratch, error);

    sift_stretch(auditor, grid->end - size_min(last_bytes, grid->end), grid->end, &kept);
    bool cause = verdict->count > 0 || has_odd_edge(auditor, &kept);
    *verdict = (Verdict){0};
    if (!cause)
        return arena_check(scratch, error);
    TRY(start_audit(auditor, scratch, error));
    TRY(prescan_rows(&(Prescan){auditor, sift_block, audit_rows, csv->team}, &auditor->reader,
                     error));
    *verdict = audit_end(auditor->audit);
    return arena_check(scratch, error);
}

/* ---- What follows --------------------------------------------------------------------------- */

typedef struct {
    const char *text;
    const ColumnInfo *column; /* NULL if the row has no label */
} Label;

static Label read_label(Auditor *auditor, const RowFacts *facts, Arena *arena) {
    const Schema *schema = &auditor->csv->source.schema;
    RowReader *reader = &auditor->reader;
    RowBlock block = {0};
    taut_error unreported;
    reader->next.offset = facts->gap.offset;
    reader->stop = facts->gap.offset + 1;
    row_reader_next(reader, &block, &unreported);
    for (size_t i = 0; facts->statistic && block.rows > 0 && i < schema->count; i++) {
        Text text = field_content(block_field(&block, 0, i));
        if (statistic_of_label(text) == facts->statistic &&
            label_normalise(arena, text, &text, &unreported) == TAUT_OK)
            return (Label){arena_text(arena, text), &schema->columns[i]};
    }
    return (Label){"", NULL};
}

static taut_status fail_wrong_total(Auditor *auditor, const Verdict *verdict, Arena *scratch,
                                    taut_error *error) {
    const taut_source *source = &auditor->csv->source;
    size_t column = auditor->numbers[verdict->column];
    const char *name = source->schema.columns[column].name;
    Label label = read_label(auditor, &verdict->wrong, scratch);
    const char *filter = "";
    if (label.column && label.column->type == COLUMN_TEXT && *label.column->name) {
        const char *tick = quote_unless_plain(text_of(label.column->name), "`");
        filter = arena_print(scratch, " or add --where '%s%s%s != \"%s\"'", tick,
                             label.column->name, tick, label.text ? label.text : "");
    }
    TRY(arena_check(scratch, error));
    error_set(
        error, TAUT_BAD_DATA,
        "this row is labelled \"%s\", but its \"%s\" is %.15g and the other rows add up to %.15g\n"
        "if it is a summary, delete it%s; if it is data, move it among the others",
        label.text, name, verdict->stated, verdict->sum, filter);
    return source_locate(source, verdict->wrong.line, column + 1, error);
}

taut_status csv_find_summaries(CsvSource *csv, const char *where, Arena *scratch,
                               taut_error *error) {
    Arena *arena = &csv->source.arena;
    Auditor auditor = {.csv = csv, .where = where};
    choose_columns(&auditor);
    if (auditor.number_count == 0)
        return TAUT_OK;
    Verdict verdict = {0};
    TRY(audit_table(&auditor, scratch, &verdict, error));
    if (verdict.wrong.line && !verdict.wrong.in_filter)
        return fail_wrong_total(&auditor, &verdict, scratch, error);
    Gap *gaps = NEW_RAW(arena, Gap, verdict.count);
    for (size_t i = 0; gaps && i < verdict.count; i++) {
        const RowFacts *row = &verdict.summaries[i];
        if (row->in_filter)
            continue;
        if (csv->summary_count == 0)
            csv->summary_label = read_label(&auditor, row, arena).text;
        if (csv->summary_count < LISTED_SUMMARIES)
            csv->summary_lines[csv->summary_count] = row->line;
        gaps[csv->summary_count++] = row->gap;
    }
    Grid *grid = &csv->grid;
    grid->gaps = gaps;
    grid->gap_count = (size_t)csv->summary_count;
    while (grid->gap_count > 0 && gaps[grid->gap_count - 1].end >= grid->end) {
        grid->end = gaps[--grid->gap_count].offset;
        TRY(csv_trim_blank_rows(csv, error));
    }
    return arena_check(arena, error);
}
