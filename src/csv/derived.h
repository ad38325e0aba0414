/* A source whose CSV text Taut made itself, from a sheet or from several files. All the rules for
 * reading CSV then apply to it, and it adds what was learnt while the text was made. */
#pragma once

#include "base/buffer.h"
#include "csv/csv.h"

typedef struct {
    CsvSource csv;
    SourceKind kind;
    SourceFact origin; /* replaces the facts about bytes and delimiters */
    Notes notes;
    const taut_error **faults; /* for each column: why no job may use it, or NULL */
} DerivedSource;

/* A zeroed source of `size` bytes that starts with the struct above, or NULL. */
DerivedSource *derived_new(const char *name, size_t size);

/* As csv_open. Set `origin` first. */
taut_status derived_open(DerivedSource *derived, Input text, const taut_options *options,
                         taut_error *error);

/* Keeps a column's first fault. A failure to allocate stays with the source's arena. */
void derived_refuse_column(DerivedSource *derived, size_t column, const taut_error *fault);

/* That fault or NULL, for any source. */
const taut_error *derived_fault(const taut_source *source, size_t column);

/* A failure to allocate stays with the notes' arena. */
void notes_add_copy(Notes *notes, taut_note note);

/* Turns 1.234,5 into 1,234.5 and back, in what the text has gained since `start`. */
void swap_decimal_marks(Buffer *text, size_t start);
