/* The first records of a file, from which its delimiter and its header are worked out. */
#pragma once

#include "csv/piece.h"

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

/* Whether the record at `index`, which follows the header, gives units or other words where later
 * records have numbers. */
bool head_has_units(const Head *head, size_t index);

/* Whether a record holds only numbers, and some that no column would be named. */
bool head_looks_like_data(const Record *record);

/* The first record from `index` that is not blank, or the count. */
size_t head_skip_blanks(const Head *head, size_t index);
