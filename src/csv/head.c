#include "csv/head.h"

#include <inttypes.h>
#include <stdlib.h>

/* In order of preference: decimal commas can make any file look comma-separated. */
static const char delimiters[] = "\t;|,";

typedef struct {
    CsvSource *csv;
    Arena *scratch;
    taut_error *error;
    Position from; /* where the head starts */
} HeadSearch;

static taut_status locate(const HeadSearch *search, int64_t line) {
    return source_locate(&search->csv->source, line, 0, search->error);
}

static size_t count_records_with(const Head *head, size_t fields) {
    size_t count = 0;
    for (size_t i = 0; i < head->count; i++)
        count += head->records[i].record.fields == fields && head->records[i].width > 0;
    return count;
}

/* Each record votes with its number of fields, so that a short table outvotes a long title. One
 * record alone wins only if no two agree. */
static void count_fields(Head *head) {
    size_t filled = 0;
    size_t most_votes = 0;
    size_t matching = 0;
    size_t above = 0; /* records before the first that matches */
    head->fields = 1;
    for (size_t i = head_skip_blanks(head, 0); i < head->count;
         i = head_skip_blanks(head, i + 1), filled++) {
        size_t fields = head->records[i].record.fields;
        if (fields == head->fields || fields == 1)
            continue;
        size_t count = count_records_with(head, fields);
        size_t votes = count > 1 ? count * fields : 1;
        if (votes > most_votes) {
            most_votes = votes;
            matching = count;
            above = filled;
            head->fields = fields;
        }
    }
    /* A few delimiters among many lines without any do not make columns. */
    if (above > 0 && 2 * matching < filled - above) {
        head->fields = 1;
        matching = 0;
    }
    head->agreement = matching ? (double)matching / (double)filled : 0;
}

static taut_status read_head(const HeadSearch *search, char delimiter, Head *head) {
    enum {
        FIRST_BYTES = 4 << 10,
        ENOUGH_RECORDS = 100,
        FEWEST_RECORDS = 12,
        AMPLE_BYTES = 64 << 10
    };
    const Grid *grid = &search->csv->grid;
    Piece *piece = &head->piece;
    piece->delimiter = delimiter;
    for (size_t length = FIRST_BYTES;; length *= 4) {
        TRY(piece_read_record(piece, search->from.offset, length, search->error));
        HeadRecord *next = head->records;
        *next = (HeadRecord){.offset = search->from.offset, .line = search->from.line};
        for (; next < head->records + HEAD_RECORDS && piece_take_record(piece, &next->record);
             next++) {
            next->width = record_width(&next->record);
            next[1] = (HeadRecord){.offset = piece_offset(piece, piece->taken),
                                   .line = next->line + next->record.lines};
        }
        head->count = (size_t)(next - head->records);
        if (head->count >= (length < AMPLE_BYTES ? ENOUGH_RECORDS : FEWEST_RECORDS) ||
            length >= grid->end - search->from.offset || length >= MOST_ROW_BYTES)
            break;
    }
    count_fields(head);
    return TAUT_OK;
}

/* Keeps the head under the delimiter that gives most records the same number of fields. */
static taut_status try_delimiters(const HeadSearch *search, Head *head) {
    TRY(read_head(search, ',', head));
    Text text = {head->piece.bytes, head->piece.length};
    bool present[sizeof delimiters] = {0};
    for (size_t i = 0; delimiters[i] != ','; i++)
        present[i] = memchr(text.bytes, delimiters[i], text.length) != NULL;

    /* One column of decimal commas has no other delimiter to show. */
    bool one_column = search->csv->mark == ',' && head->records[0].record.fields == 1;
    char best = one_column ? ';' : ',';
    double best_agreement = one_column ? 0 : head->agreement;
    for (size_t i = strlen(delimiters); i-- > 0;) {
        if (!present[i] || read_head(search, delimiters[i], head) != TAUT_OK)
            continue;
        if (head->agreement > 0 && head->agreement >= best_agreement) {
            best = delimiters[i];
            best_agreement = head->agreement;
        }
    }
    return best == head->piece.delimiter ? TAUT_OK : read_head(search, best, head);
}

static taut_status read_delimiter_option(const char *given, char *delimiter, taut_error *error) {
    if (!given)
        return TAUT_OK;
    *delimiter = strcmp(given, "tab") == 0 || strcmp(given, "\\t") == 0 ? '\t' : given[0];
    bool one_byte = *delimiter == '\t' || strlen(given) == 1;
    if (!one_byte || (uint8_t)*delimiter >= 0x80 || *delimiter == '"' ||
        is_line_break(*delimiter) || is_digit(*delimiter) || is_letter(*delimiter) ||
        strchr("+-.", *delimiter))
        return FAIL(error, TAUT_BAD_USAGE,
                    "--delimiter \"%s\" is not a character that can separate fields\n"
                    "give one such as , ; | or the word tab",
                    given);
    return TAUT_OK;
}

/* Skips lines whatever they hold, even a stray quote. */
static taut_status skip_lines(HeadSearch *search, const char *given) {
    char *end = NULL;
    long long count = strtoll(given, &end, 10);
    if (!is_digit(*given) || *end)
        return FAIL(search->error, TAUT_BAD_USAGE, "--skip \"%s\" is not a count of lines", given);
    const Input *input = &search->csv->grid.input;
    Position *at = &search->from;
    char bytes[4096];
    while (at->line <= count && at->offset < input->size) {
        size_t length = input->size - at->offset < sizeof bytes ? (size_t)(input->size - at->offset)
                                                                : sizeof bytes;
        if (input_read(input, at->offset, bytes, length, search->error) != TAUT_OK)
            return locate(search, 0);
        /* The last byte of a full buffer is only looked at, as what follows a CR. */
        for (size_t i = 0; i < length - (length == sizeof bytes) && at->line <= count;
             i++, at->offset++)
            at->line +=
                bytes[i] == '\n' || (bytes[i] == '\r' && (i + 1 == length || bytes[i + 1] != '\n'));
    }
    return TAUT_OK;
}

/* Excel's way to name the delimiter is a first line such as sep=; */
static taut_status take_sep_line(HeadSearch *search, char *delimiter) {
    const Input *input = &search->csv->grid.input;
    char bytes[16] = {0};
    uint64_t left = input->size - search->from.offset;
    size_t length = left < sizeof bytes - 1 ? (size_t)left : sizeof bytes - 1;
    if (input_read(input, search->from.offset, bytes, length, search->error) != TAUT_OK)
        return locate(search, 0);
    Text line = field_content((Text){bytes, strcspn(bytes, "\r\n")});
    if (line.length == 4 && line.bytes[4] == '\t')
        line.length++;
    if (line.length != 5 || !starts_with_word(line, "sep=") ||
        !is_one_of(line.bytes[4], delimiters))
        return TAUT_OK;
    if (!*delimiter)
        *delimiter = line.bytes[4];
    return skip_lines(search, "1");
}

/* ---- Columns -------------------------------------------------------------------------------- */

/* R's write.table gives each row a quoted name, and the header no field for it. */
static bool has_row_names(const Head *head, size_t header, size_t first) {
    const Record *names = &head->records[header].record;
    bool named = names->fields + 1 == head->fields && cell_of(record_field(names, 0)).quoted;
    bool last_filled = false;
    for (size_t i = first; i < head->count && named; i++) {
        named = head->records[i].width == 0 ||
                cell_of(record_field(&head->records[i].record, 0)).quoted;
        last_filled |= head->records[i].width == head->fields;
    }
    return named && last_filled;
}

/* Trailing delimiters make no columns: those end with the last name, or the last cell below. */
static void measure_grid(const Head *head, size_t first, size_t names, size_t name_fields,
                         Grid *grid) {
    size_t widest = 0;
    size_t narrowest = SIZE_MAX;
    for (size_t i = head_skip_blanks(head, first); i < head->count;
         i = head_skip_blanks(head, i + 1)) {
        const HeadRecord *record = &head->records[i];
        grid->multiline |= record->record.lines > 1;
        if (record->width > widest && record->width <= name_fields)
            widest = record->width;
        narrowest = size_min(record->width, narrowest);
    }
    grid->columns = size_max(names, widest);
    bool trailing =
        head->fields > grid->columns && (head->fields == name_fields || narrowest <= grid->columns);
    for (size_t i = first; i < head->count && trailing; i++)
        trailing = head->records[i].record.fields != head->fields ||
                   head->records[i].width <= grid->columns;
    grid->fields = trailing ? head->fields : grid->columns;
    /* Where the last cell can be empty, an extra empty field may be a row that has slipped. */
    grid->spare_fields = narrowest >= grid->columns;

    const HeadRecord *end = &head->records[head->count];
    grid->start =
        (Position){.offset = head->records[first].offset, .line = head->records[first].line};
    grid->row_bytes = first < head->count
                          ? (size_t)(end->offset - grid->start.offset) / (head->count - first)
                          : 1;
}

static taut_status lay_out_without_header(const HeadSearch *search, const Head *head) {
    size_t first = head_skip_blanks(head, 0);
    measure_grid(head, first, 1, head->records[first].record.fields, &search->csv->grid);
    Grid *grid = &search->csv->grid;
    grid->columns = grid->fields = head->records[first].record.fields;
    return csv_name_columns(search->csv, NULL, search->scratch, search->error);
}

static taut_status lay_out(const HeadSearch *search, const Head *head, bool header_is_first) {
    CsvSource *csv = search->csv;
    size_t index = header_is_first ? head_skip_blanks(head, 0) : head_find_header(head);
    const HeadRecord *header = &head->records[index];
    if (!header_is_first && head_looks_like_data(head, index)) {
        error_set(search->error, TAUT_BAD_DATA,
                  "the first row holds numbers, not the names of columns\n"
                  "--no-header calls the columns V1, V2 and so on; --skip %" PRId64
                  " takes the numbers as names",
                  header->line - 1);
        return locate(search, header->line);
    }
    csv->header_line = header->line;
    csv->quoted_header = cell_of(record_field(&header->record, header->width - 1)).quoted;
    if (index > head_skip_blanks(head, 0))
        csv->title_lines = header->line - search->from.line;

    size_t first = index + 1 + (csv->tidy ? 0 : head_count_extra_headers(head, index));
    csv->extra_header_lines = (int64_t)(first - index - 1);
    size_t row_names = !csv->tidy && has_row_names(head, index, first);
    measure_grid(head, first, header->width + row_names, header->record.fields + row_names,
                 &csv->grid);
    Header rows = {header - head_has_groups(head, index), header, head->records + first, row_names};
    return csv_name_columns(csv, &rows, search->scratch, search->error);
}

taut_status csv_read_head(CsvSource *csv, const taut_options *options, Arena *scratch,
                          taut_error *error) {
    Grid *grid = &csv->grid;
    HeadSearch search = {csv, scratch, error, {.offset = csv->packing.text_start, .line = 1}};
    grid->end = grid->input.size;
    TRY(read_delimiter_option(options->delimiter, &grid->delimiter, error));
    TRY(take_sep_line(&search, &grid->delimiter));
    if (options->skip && !csv->tidy)
        TRY(skip_lines(&search, options->skip));

    Head *head = NEW_RAW(scratch, Head, 1);
    if (!head)
        return FAIL_MEMORY(error);
    head->piece = grid_piece(grid, scratch);
    head->count = 0;
    if (search.from.offset < grid->end &&
        (grid->delimiter ? read_head(&search, grid->delimiter, head)
                         : try_delimiters(&search, head)))
        return locate(&search, search.from.line);
    TRY(arena_check(scratch, error));
    if (head_skip_blanks(head, 0) == head->count) {
        if (head->count == HEAD_RECORDS)
            error_set(error, TAUT_BAD_DATA, "the first %d lines are blank\n--skip passes over them",
                      HEAD_RECORDS);
        else
            error_set(error, TAUT_BAD_DATA,
                      options->skip ? "nothing is left after --skip" : "the file is empty");
        return locate(&search, 0);
    }
    bool delimited = grid->delimiter || (head->agreement > 0.5 &&
                                         head->records[head_find_header(head)].record.fields > 1);
    size_t gap = delimited ? 0 : head_find_alignment(head, scratch);
    TRY(arena_check(scratch, error));
    if (gap) {
        if (input_split_at_spaces(&grid->input, gap, csv->team, error))
            return locate(&search, 0);
        csv->aligned = true;
        grid->delimiter = '\t';
        return csv_read_head(csv, options, scratch, error);
    }
    grid->delimiter = head->piece.delimiter;
    return options->no_header && !csv->tidy ? lay_out_without_header(&search, head)
                                            : lay_out(&search, head, options->skip || csv->tidy);
}
