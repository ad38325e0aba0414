/* The first records of a file, from which its delimiter and its header are worked out. */
#pragma once

#include "csv/csv.h"

enum { HEAD_RECORDS = 200 };

typedef struct {
    Record record;
    uint64_t offset;
    int64_t line;
    size_t width; /* fields up to the last that holds anything; 0 for a blank record */
} HeadRecord;

typedef struct {
    Piece piece;
    HeadRecord records[HEAD_RECORDS + 1]; /* the one after the last has only its place */
    size_t count;
    size_t fields;    /* in most records */
    double agreement; /* the share of records with that many, or 0 if that is one */
} Head;

/* The index of the header, below any title. The head has a record that is not blank. */
size_t head_find_header(const Head *head);

/* How many records after the header give units or more names, where later ones have numbers. */
size_t head_count_extra_headers(const Head *head, size_t header);

/* Whether the record before the header names groups of its columns. */
bool head_has_groups(const Head *head, size_t header);

/* Whether the record that would be the header is rather the first row. */
bool head_looks_like_data(const Head *head, size_t index);

/* Whether a record could name columns: it has two words or more, and no values but years. */
bool record_is_header(const Record *record);

static inline Text record_line(const Record *record) {
    return (Text){record->bytes + record->bounds[0] + 1,
                  record->bounds[record->fields] - record->bounds[0] - 1};
}

/* If spaces line up the columns, the fewest that part two cells; otherwise 0. A failure to allocate
 * stays with the arena. */
size_t head_find_alignment(const Head *head, Arena *scratch);
taut_status input_split_at_spaces(Input *input, size_t gap, Team *team, taut_error *error);

/* The first record from `index` that is not blank, or the count. */
size_t head_skip_blanks(const Head *head, size_t index);

/* The records that name the columns. Their names start at the column `first_named`. */
typedef struct {
    const HeadRecord *first, *main, *end;
    size_t first_named;
} Header;

/* `header` is NULL if there is none. */
taut_status csv_name_columns(CsvSource *csv, const Header *header, Arena *scratch,
                             taut_error *error);
