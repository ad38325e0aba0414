/* A stretch of a file, small enough to stay in a CPU's cache, with its separators found. */
#pragma once

#include "csv/input.h"
#include "kernels/scanning.h"

/* Set the first four fields and leave the rest zeroed. */
typedef struct {
    const Input *input;
    uint64_t end; /* nothing from here on is read, and a line ends here */
    char delimiter;
    Arena *arena;

    char *bytes;
    uint32_t *bounds; /* the byte before the text, then every separator */
    size_t capacity;
    Separators found; /* not counting that first bound */
    size_t length;    /* the text ends at bytes[length] */
    uint64_t offset;  /* of the text in the file */
    size_t taken;     /* bounds[taken] comes before the next record */
} Piece;

/* A line of fields, or several lines if a quoted field holds a break. */
typedef struct {
    const char *bytes;
    const uint32_t *bounds; /* one more than there are fields */
    size_t fields;
    int64_t lines;
} Record;

/* Reads up to `length` bytes from `offset`, where a record starts. */
taut_status piece_read(Piece *piece, uint64_t offset, size_t length, taut_error *error);

/* The same, but reads more if that is needed for one whole record. `offset` is before the end. */
taut_status piece_read_record(Piece *piece, uint64_t offset, size_t length, taut_error *error);

/* Yields false when no whole record is left. */
bool piece_take_record(Piece *piece, Record *record);

/* Where in the file the byte after bounds[index] is. */
static inline uint64_t piece_offset(const Piece *piece, size_t index) {
    uint64_t offset = piece->offset + (piece->bounds[index] - piece->bounds[0]);
    return offset < piece->end ? offset : piece->end;
}

static inline bool is_line_break(char byte) {
    return byte == '\n' || byte == '\r';
}

/* A field as it is written, with any quotes. */
static inline Text field_between(const char *bytes, const uint32_t *bounds) {
    return (Text){bytes + bounds[0] + 1, bounds[1] - bounds[0] - 1};
}

static inline Text record_field(const Record *record, size_t index) {
    return field_between(record->bytes, record->bounds + index);
}

static inline Text fields_at(const Fields *fields, size_t index) {
    return field_between(fields->bytes, fields->bounds + index * fields->stride);
}
