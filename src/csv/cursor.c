/* Turns blocks of rows into batches. Numbers, codes and labels outlive their block, so a batch may
 * gather several; cells point into their block, so a batch with cells ends where the block does. */
#include "csv/convert.h"

typedef struct {
    Cursor head;
    const CsvSource *csv;
    RowReader reader;
    RowBlock block;
    size_t taken; /* of the block's rows */

    Converter *converters;
    Column *columns;
    size_t count;
    size_t batch_rows;
    bool has_cells;
    int64_t *lines;
    Arena scratch; /* for one batch */
    taut_error error;
} CsvCursor;

/* So that a wide batch is still in the cache when it is used. It does not depend on the
 * requests, because a column store replays batches to other scans. */
static size_t rows_for_batch(size_t columns) {
    enum { BATCH_BYTES = 512 << 10 };
    size_t rows = BATCH_ROWS;
    while (rows > TILE_FIELDS && rows * columns * sizeof(double) > BATCH_BYTES)
        rows /= 2;
    return rows;
}

taut_status csv_open_cursor(const taut_source *source, const ColumnRequests *requests, Arena *arena,
                            Cursor **cursor, taut_error *error) {
    const CsvSource *csv = (const CsvSource *)source;
    CsvCursor *self = NEW(arena, CsvCursor, 1);
    if (!self || !arena_adopt(arena, &self->scratch))
        return FAIL_MEMORY(error);
    self->csv = csv;
    self->reader = row_reader(source, &csv->grid, arena);
    self->count = requests->count;
    self->batch_rows = rows_for_batch(source->schema.count);
    self->converters = NEW(arena, Converter, requests->count);
    self->columns = NEW(arena, Column, requests->count);
    self->lines = NEW_RAW(arena, int64_t, self->batch_rows);
    TRY(arena_check(arena, error));

    for (size_t i = 0; i < requests->count; i++) {
        const ColumnRequest *request = &requests->items[i];
        ValueReader *reader = &self->converters[i].reader;
        *reader = (ValueReader){
            .csv = csv, .request = request, .scratch = &self->scratch, .error = &self->error};
        TRY(value_reader_start(reader, arena, error));
        self->columns[i] =
            converter_start(&self->converters[i], self->batch_rows, requests->precise, arena);
        self->has_cells |= request->form == FORM_CELLS;
    }
    *cursor = &self->head;
    return arena_check(arena, error);
}

taut_status csv_seek(Cursor *cursor, size_t unit, const Position *start, taut_error *error) {
    CsvCursor *self = (CsvCursor *)cursor;
    const Grid *grid = &self->csv->grid;
    uint64_t from = grid->start.offset + (uint64_t)unit * self->csv->unit_bytes;
    bool last = unit + 1 >= self->csv->source.unit_count;
    self->reader.stop = last ? grid->end : from + self->csv->unit_bytes;
    self->block.rows = self->taken = 0;
    if (start || unit == 0)
        self->reader.next = start ? *start : grid->start;
    else
        TRY(row_reader_guess(&self->reader, from, error));
    cursor->position = self->reader.next;
    return TAUT_OK;
}

/* After a fault, later columns convert only the rows before it: the first in the file is named. */
static taut_status convert_tile(CsvCursor *self, size_t rows, size_t batch_row, taut_error *error) {
    taut_status status = TAUT_OK;
    for (size_t i = 0; i < self->count && rows > 0; i++) {
        size_t column = self->converters[i].reader.request->column;
        Fields fields = block_column(&self->block, column, self->taken, rows);
        size_t failed = 0;
        if (converter_run(&self->converters[i], &fields, batch_row, &failed) == TAUT_OK)
            continue;
        *error = self->error;
        if (error->status != TAUT_BAD_DATA)
            return error->status;
        status = source_locate(&self->csv->source, block_line(&self->block, self->taken + failed),
                               column + 1, error);
        rows = failed;
    }
    return status;
}

/* Lists lines only from the moment that they stop following on. */
static void add_lines(CsvCursor *self, Batch *batch, size_t rows) {
    const RowBlock *block = &self->block;
    if (batch->rows == 0)
        batch->first_line = block_line(block, self->taken);
    if (!batch->lines) {
        if (block_line(block, self->taken + rows - 1) ==
            batch->first_line + (int64_t)(batch->rows + rows - 1))
            return;
        for (size_t i = 0; i < batch->rows; i++)
            self->lines[i] = batch->first_line + (int64_t)i;
        batch->lines = self->lines;
    }
    for (size_t i = 0; i < rows; i++)
        self->lines[batch->rows + i] = block_line(block, self->taken + i);
}

taut_status csv_next(Cursor *cursor, Batch *batch, taut_error *error) {
    CsvCursor *self = (CsvCursor *)cursor;
    *batch = (Batch){.columns = self->columns, .first_row = cursor->position.row};
    arena_reset(&self->scratch);
    while (batch->rows < self->batch_rows) {
        if (self->taken == self->block.rows) {
            if (self->has_cells && batch->rows > 0)
                break;
            self->taken = 0;
            TRY(row_reader_next(&self->reader, &self->block, error));
            if (self->block.rows == 0)
                break;
        }
        size_t room = size_min(self->batch_rows - batch->rows, TILE_FIELDS);
        size_t rows = size_min(self->block.rows - self->taken, room);
        TRY(convert_tile(self, rows, batch->rows, error));
        add_lines(self, batch, rows);
        self->taken += rows;
        batch->rows += rows;
    }
    cursor->position.row += (int64_t)batch->rows;
    if (self->taken == self->block.rows)
        cursor->position = self->reader.next;
    return TAUT_OK;
}
