/* One cell at a time: every form that a value may take, and what to say when it takes none. The
 * fast paths in convert.c come here with whatever they do not recognise. */
#pragma once

#include "csv/csv.h"

/* One thread's reader of one requested column. Its errors are for the caller to locate. */
typedef struct {
    const CsvSource *csv;
    const ColumnRequest *request;
    Notation notation; /* the column's, and what has since been found out */
    Convention convention;
    const MissingTokens *missing;
    Arena *scratch; /* for text that differs from the file's */
    taut_error *error;
} ValueReader;

/* Works out the notation, the convention and the missing words, with any model's. */
taut_status value_reader_start(ValueReader *reader, Arena *arena, taut_error *error);

/* These give NaN for a missing value. */
taut_status value_read_number(ValueReader *reader, Text field, Dd *value);
taut_status value_read_date(ValueReader *reader, Text field, Dd *seconds);

/* The cell as a level, which is empty for a missing value. */
taut_status value_read_label(ValueReader *reader, Text field, Text *label);

/* Makes a cell that cannot be read fit to quote. Fails if its fault is another, such as being a
 * second header. */
taut_status value_prepare_refusal(const ValueReader *reader, Text *text);
