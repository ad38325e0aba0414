/* Columns that are lined up with spaces are rewritten with tabs, line for line. */
#include "csv/filter.h"
#include "csv/head.h"

typedef struct {
    size_t gap;    /* the fewest spaces that part two cells */
    size_t spaces; /* since the last other byte */
    bool in_line, in_quotes;
} Splitter;

/* Yields how many bytes it wrote, which is at most one more than it has taken and not written. */
static size_t split_byte(Splitter *splitter, char byte, char *out) {
    if (!splitter->in_quotes && (byte == ' ' || byte == '\t')) {
        splitter->spaces += byte == ' ' ? 1 : splitter->gap;
        return 0;
    }
    size_t length = 0;
    bool starts_cell = !splitter->in_line || splitter->spaces >= splitter->gap;
    if (splitter->in_line && splitter->spaces > 0 && !is_line_break(byte))
        out[length++] = starts_cell ? '\t' : ' ';
    out[length++] = byte;
    splitter->in_line = !is_line_break(byte);
    splitter->in_quotes =
        splitter->in_line && (splitter->in_quotes ? byte != '"' : byte == '"' && starts_cell);
    splitter->spaces = 0;
    return length;
}

typedef struct {
    size_t cells, numbers;
    bool ends_in_number;
} LineShape;

static LineShape shape_of(Text line, size_t gap, char *room) {
    Splitter splitter = {.gap = gap};
    Text rest = {room, 0};
    for (size_t i = 0; i < line.length; i++)
        rest.length += split_byte(&splitter, line.bytes[i], room + rest.length);
    LineShape shape = {0};
    for (Text cell; text_split(&rest, '\t', &cell); shape.cells++) {
        shape.ends_in_number =
            number_examine(cell, &(unsigned){0}) != NOT_A_NUMBER || is_missing_word(cell);
        shape.numbers += shape.ends_in_number;
    }
    return shape;
}

/* Cells such as 74 bhp and 1 Jan 2025 have spaces too, so a row must have two numbers or end in
 * one. Nearly all rows must have as many cells as the last, and so must a header if there is one.
 */
static bool splits_evenly(const Head *head, size_t gap, char *room) {
    size_t cells = 0;
    size_t lines = 0;
    size_t rows = 0;
    size_t even_rows = 0;
    size_t headers = 0;
    for (size_t i = head->count; i-- > 0;) {
        if (head->records[i].width == 0)
            continue;
        Text line = trim_blanks(record_line(&head->records[i].record));
        LineShape shape = shape_of(line, gap, room);
        bool is_row = shape.cells > 1 && (shape.numbers > 1 || shape.ends_in_number) &&
                      date_examine(line, NULL).style == NOT_A_DATE;
        cells = cells == 0 && is_row ? shape.cells : cells;
        lines++;
        rows += is_row;
        even_rows += is_row && shape.cells == cells;
        /* R's tables have no name above their quoted row names. */
        headers += !is_row && (shape.cells == cells ||
                               (shape.cells + 1 == cells && cells > 2 && *line.bytes == '"'));
    }
    return 3 * rows > lines && 10 * even_rows > 9 * rows && (headers > 0 || rows == lines);
}

size_t head_find_alignment(const Head *head, Arena *scratch) {
    if (!memchr(head->piece.bytes, ' ', head->piece.length))
        return 0;
    char *room = NEW_RAW(scratch, char, head->piece.length);
    for (size_t gap = 1; gap <= 2 && room; gap++)
        if (splits_evenly(head, gap, room))
            return gap;
    return 0;
}

typedef struct {
    Filter filter;
    Splitter splitter;
} Aligner;

static taut_status split_some(Filter *filter, Room *room, taut_error *error) {
    size_t length = 0;
    TRY(filter_read(filter, &length, error));
    length = size_min(length, FILTER_BYTES - 1); /* a tab may be owed from the last step */
    char *start = room->next;
    for (size_t i = 0; i < length; i++)
        room->next += split_byte(&((Aligner *)filter)->splitter, filter->in[i], room->next);
    room->left -= (size_t)(room->next - start);
    filter->offset += length;
    filter->finished = filter->offset == filter->from->size;
    return TAUT_OK;
}

taut_status input_split_at_spaces(Input *input, size_t gap, Team *team, taut_error *error) {
    Aligner aligner = {.filter.step = split_some, .splitter.gap = gap};
    return filter_apply(&aligner.filter, input, team, error);
}
