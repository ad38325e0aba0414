/* In nearly every piece all rows have the same number of fields and the same line end, and then
 * the list of separators is a block as it stands: a CRLF merely adds one entry to the stride. Any
 * other piece is walked record by record, and its bounds are copied into line. */
#include "csv/rows.h"

#include "csv/cell.h"

RowReader row_reader(const taut_source *source, const Grid *grid, Arena *arena) {
    return (RowReader){
        .source = source,
        .grid = grid,
        .next = grid->start,
        .stop = grid->end,
        .piece = grid_piece(grid, arena),
        .multiline = grid->multiline,
    };
}

size_t record_width(const Record *record) {
    size_t width = record->fields;
    while (width > 0 && field_content(record_field(record, width - 1)).length == 0)
        width--;
    return width;
}

/* The stride, or 0 if the piece is not regular. If each row ends where it should and there are no
 * other breaks, every other separator is a delimiter. */
static size_t regular_stride(const Piece *piece, size_t fields) {
    if (piece->found.quoted_breaks || piece->found.count < fields)
        return 0;
    const uint32_t *ends = piece->bounds + fields;
    bool crlf = piece->bytes[ends[0]] == '\r';
    size_t stride = fields + crlf;
    size_t rows = piece->found.count / stride;
    if (rows == 0 || piece->found.breaks != rows << crlf)
        return 0;
    const uint16_t expected = crlf ? '\r' | '\n' << 8 : '\n';
    uint16_t differing = 0;
    for (size_t row = 0; row < rows; row++) {
        uint16_t pair = 0;
        memcpy(&pair, piece->bytes + ends[row * stride], sizeof pair);
        differing |= pair ^ expected;
    }
    return (differing & (crlf ? UINT16_MAX : UINT8_MAX)) ? 0 : stride;
}

static void take_regular_rows(RowReader *reader, size_t stride, RowBlock *block) {
    const Piece *piece = &reader->piece;
    size_t rows = piece->found.count / stride;
    while (piece_offset(piece, (rows - 1) * stride) >= reader->stop)
        rows--;
    *block = (RowBlock){piece->bytes, piece->bounds, stride, rows, reader->next.line, NULL};
    reader->next.offset = piece_offset(piece, rows * stride);
    reader->next.line += (int64_t)rows;
}

/* An opening quote without a partner would swallow rows, up to the next quote in the file. */
static taut_status check_quotes(const Record *record, taut_error *error) {
    for (size_t i = 0; i < record->fields; i++) {
        Text field = record_field(record, i);
        bool suspect = (field.bytes[0] == '"' || field.bytes[0] == ' ') && !cell_of(field).quoted;
        if (suspect &&
            (memchr(field.bytes, '\n', field.length) || memchr(field.bytes, '\r', field.length)))
            return FAIL(error, TAUT_BAD_DATA,
                        "a quote opens in field %zu, and closes on a later line in the middle of a "
                        "field\n"
                        "close the quote; one that is part of a quoted cell is written twice",
                        i + 1);
    }
    return TAUT_OK;
}

static taut_status check_record(const RowReader *reader, const Record *record, taut_error *error) {
    const Grid *grid = reader->grid;
    if (record->lines > 1 && reader->piece.found.loose_quotes)
        TRY(check_quotes(record, error));
    if (record->fields == grid->fields || record->fields == grid->columns)
        return TAUT_OK;
    bool more = record->fields > grid->columns;
    if (more && (grid->spare_fields || record->fields < grid->fields) &&
        record_width(record) <= grid->columns)
        return TAUT_OK;
    return FAIL(error, TAUT_BAD_DATA, "this row has %zu %s, but the table has %zu %s\n%s",
                record->fields, plural((int64_t)record->fields, "field", "fields"), grid->columns,
                plural((int64_t)grid->columns, "column", "columns"),
                more ? "put quotes around a cell that holds the delimiter, or check --delimiter "
                       "and --skip"
                     : "complete the row or delete it; a missing cell still needs its delimiter");
}

static taut_status align_record(RowReader *reader, const Record *record, size_t row,
                                taut_error *error) {
    Arena *arena = reader->piece.arena;
    size_t stride = reader->grid->columns + 1;
    if (!RESERVE(arena, reader->aligned, reader->aligned_capacity, (row + 1) * stride) ||
        !RESERVE(arena, reader->lines, reader->lines_capacity, row + 1))
        return FAIL_MEMORY(error);
    memcpy(reader->aligned + row * stride, record->bounds, stride * sizeof *record->bounds);
    reader->lines[row] = reader->next.line;
    reader->multiline |= record->lines > 1;
    return TAUT_OK;
}

static taut_status take_irregular_rows(RowReader *reader, RowBlock *block, taut_error *error) {
    const Grid *grid = reader->grid;
    size_t rows = 0;
    Record record;
    while (reader->next.offset < reader->stop && piece_take_record(&reader->piece, &record)) {
        /* In a table of one column, a blank line is how a missing cell is written. */
        bool blank = record.fields != grid->fields && grid->columns > 1 && !record_width(&record);
        if (!blank) {
            /* The rows before a bad one go first, in case they hold an earlier fault. */
            if (check_record(reader, &record, error) != TAUT_OK) {
                if (rows > 0)
                    break;
                return error->status;
            }
            TRY(align_record(reader, &record, rows++, error));
        }
        reader->next.offset = piece_offset(&reader->piece, reader->piece.taken);
        reader->next.line += record.lines;
    }
    *block =
        (RowBlock){reader->piece.bytes, reader->aligned, grid->columns + 1, rows, 0, reader->lines};
    return TAUT_OK;
}

static taut_status read_block(RowReader *reader, RowBlock *block, taut_error *error) {
    const Grid *grid = reader->grid;
    /* The last row before the stop runs on past it. */
    uint64_t left = reader->stop - reader->next.offset + 2 * grid->row_bytes + SCAN_BLOCK;
    size_t length =
        left < grid->piece_bytes + grid->piece_bytes / 8 ? (size_t)left : grid->piece_bytes;
    TRY(piece_read_record(&reader->piece, reader->next.offset, length, error));
    size_t stride = regular_stride(&reader->piece, grid->fields);
    if (stride == 0)
        return take_irregular_rows(reader, block, error);
    take_regular_rows(reader, stride, block);
    return TAUT_OK;
}

/* The first gap that ends after `offset`, or NULL. */
static const Gap *find_gap(const Grid *grid, uint64_t offset) {
    size_t low = 0;
    for (size_t high = grid->gap_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (grid->gaps[middle].end <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low < grid->gap_count ? &grid->gaps[low] : NULL;
}

/* Reads no further than the next gap. In a gap, it only moves past that. */
static taut_status read_up_to_gap(RowReader *reader, RowBlock *block, taut_error *error) {
    const Gap *gap = find_gap(reader->grid, reader->next.offset);
    if (gap && gap->offset <= reader->next.offset) {
        reader->next.offset = gap->end;
        reader->next.line += gap->lines;
        return TAUT_OK;
    }
    uint64_t stop = reader->stop;
    reader->stop = gap && gap->offset < stop ? gap->offset : stop;
    taut_status status = read_block(reader, block, error);
    reader->stop = stop;
    return status;
}

taut_status row_reader_next(RowReader *reader, RowBlock *block, taut_error *error) {
    *block = (RowBlock){0};
    while (block->rows == 0 && reader->next.offset < reader->stop) {
        taut_status status = read_up_to_gap(reader, block, error);
        if (status == TAUT_NO_MEMORY)
            return status;
        if (status != TAUT_OK)
            return source_locate(reader->source, status == TAUT_BAD_DATA ? reader->next.line : 0, 0,
                                 error);
    }
    reader->next.row += (int64_t)block->rows;
    return TAUT_OK;
}

/* ---- Guessing where a row starts ------------------------------------------------------------ */

/* Whether `text` starts inside quotes. A lone quote with a separator on one side only must open or
 * close a field, and the number of quotes before it tells the rest. */
static bool starts_inside_quotes(Text text, char delimiter) {
    bool odd = text.bytes[0] == '"';
    for (size_t i = 1; i + 1 < text.length; i++) {
        if (text.bytes[i] != '"')
            continue;
        char before = text.bytes[i - 1];
        char after = text.bytes[i + 1];
        bool opens = before == delimiter || is_line_break(before);
        bool closes = after == delimiter || is_line_break(after);
        if (opens != closes && before != '"' && after != '"')
            return closes != odd;
        odd = !odd;
    }
    return false;
}

/* The index after the first line end outside quotes, or 0. */
static size_t find_line_end(Text text, bool heed_quotes, char delimiter) {
    bool inside = heed_quotes && starts_inside_quotes(text, delimiter);
    for (size_t i = 0; i + 1 < text.length; i++) {
        char byte = text.bytes[i];
        inside ^= heed_quotes && byte == '"';
        if (!inside && (byte == '\n' || (byte == '\r' && text.bytes[i + 1] != '\n')))
            return i + 1;
    }
    return 0;
}

taut_status row_reader_guess(RowReader *reader, uint64_t offset, taut_error *error) {
    const Grid *grid = reader->grid;
    Piece *piece = &reader->piece;
    reader->next = (Position){.offset = offset};
    if (offset == grid->start.offset)
        return TAUT_OK;
    uint64_t from = offset - 1;
    reader->next.offset = grid->end;
    for (size_t length = 4 * grid->row_bytes + 256; length / 4 < MOST_ROW_BYTES; length *= 4) {
        if (piece_read(piece, from, length, error) != TAUT_OK)
            return source_locate(reader->source, 0, 0, error);
        size_t first = piece->bounds[0] + 1;
        Text text = {piece->bytes + first, piece->length - first};
        size_t after = find_line_end(text, reader->multiline, grid->delimiter);
        if (after)
            reader->next.offset = from + after;
        if (after || length >= grid->end - from)
            break;
    }
    return TAUT_OK;
}
