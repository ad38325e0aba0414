/* The rows of a file, a block at a time, with every row's fields at the same stride. */
#pragma once

#include "csv/piece.h"
#include "table/source.h"

/* Rows inside the table that are no part of it. */
typedef struct {
    uint64_t offset, end;
    int64_t lines;
} Gap;

/* Where a file's table lies, and how its rows are written. */
typedef struct {
    Input input;
    char delimiter;
    size_t columns;
    size_t fields;     /* in most rows: the columns, and any left by trailing delimiters */
    bool spare_fields; /* a row may end in more empty fields than that */
    bool multiline;    /* some early row spans lines */
    Position start;    /* of the first row */
    uint64_t end;
    const Gap *gaps; /* in order */
    size_t gap_count;
    size_t row_bytes;   /* on average, at the start */
    size_t piece_bytes; /* to read at once */
} Grid;

static inline Piece grid_piece(const Grid *grid, Arena *arena) {
    return (Piece){
        .input = &grid->input, .end = grid->end, .delimiter = grid->delimiter, .arena = arena};
}

typedef struct {
    const char *bytes;
    const uint32_t *bounds; /* row r's start at bounds[r * stride] */
    size_t stride, rows;
    int64_t first_line;
    const int64_t *lines; /* of each row, or NULL if they follow on from first_line */
} RowBlock;

typedef struct {
    const taut_source *source; /* named in errors */
    const Grid *grid;
    Position next;
    uint64_t stop; /* rows that start here or later are left unread */

    Piece piece;
    bool multiline; /* some row that this reader met spans lines */
    /* For rows that differ in their fields or line ends. */
    uint32_t *aligned;
    int64_t *lines;
    size_t aligned_capacity, lines_capacity;
} RowReader;

/* A reader of all the rows. To read some, set `next` and `stop`. */
RowReader row_reader(const taut_source *source, const Grid *grid, Arena *arena);

/* Gives no rows only at the stop. The block is valid until the next call. */
taut_status row_reader_next(RowReader *reader, RowBlock *block, taut_error *error);

/* Moves to what is very likely the first row that starts at or after `offset`. Rows and lines are
 * counted from 0. */
taut_status row_reader_guess(RowReader *reader, uint64_t offset, taut_error *error);

/* One column of `count` rows from `first`. */
static inline Fields block_column(const RowBlock *block, size_t column, size_t first,
                                  size_t count) {
    return (Fields){block->bytes, block->bounds + first * block->stride + column, block->stride,
                    count};
}

/* The same, for as many rows as a kernel takes. */
static inline Fields block_tile(const RowBlock *block, size_t column, size_t first) {
    return block_column(block, column, first, size_min(block->rows - first, TILE_FIELDS));
}

static inline Text block_field(const RowBlock *block, size_t row, size_t column) {
    return field_between(block->bytes, block->bounds + row * block->stride + column);
}

/* Where in the file a row of the reader's latest block starts. */
static inline uint64_t row_offset(const RowReader *reader, const RowBlock *block, size_t row) {
    return reader->piece.offset + (block->bounds[row * block->stride] - reader->piece.bounds[0]);
}

static inline int64_t block_line(const RowBlock *block, size_t row) {
    return block->lines ? block->lines[row] : block->first_line + (int64_t)row;
}

/* How many fields there are up to the last that holds anything. */
size_t record_width(const Record *record);
