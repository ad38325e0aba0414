/* A workbook's container: a zip archive of XML parts (ECMA-376, part 2). */
#pragma once

#include "base/team.h"
#include "csv/input.h"

/* Set the first two fields and leave the rest zeroed. As with an input, errors from this folder's
 * inner functions do not name the file. */
typedef struct {
    const Input *input;
    Team *team;
    uint64_t offset;     /* where minizip is in the input */
    void *zip;           /* minizip's */
    uint64_t most_bytes; /* that a part, or the table made from it, may expand to */
} Archive;

/* It is closed with `arena`. */
taut_status archive_open(Archive *archive, Arena *arena, taut_error *error);
bool archive_has(const Archive *archive, const char *part);

#define FAIL_DAMAGED(error, how)                                                                   \
    FAIL(error, TAUT_BAD_DATA,                                                                     \
         "the workbook is damaged: %s\nopen it in a spreadsheet, and save it again or as CSV",     \
         how)

#define FAIL_TOO_LARGE(error)                                                                      \
    FAIL(error, TAUT_BAD_DATA,                                                                     \
         "the workbook expands to far more than its size\n"                                        \
         "if that is intended, save the sheet as CSV")

/* A part, as it is decompressed. An archive has one open at a time. */
typedef struct Part Part;

enum { PART_CHUNK_BYTES = 128 << 10 };

/* It is closed with `arena`. */
taut_status part_open(const Archive *archive, const char *name, Arena *arena, Part **part,
                      taut_error *error);

/* As the archive states it, which may be false. */
uint64_t part_size(const Part *part);

/* Reads up to PART_CHUNK_BYTES. The count is 0 only at the end. */
taut_status part_read(Part *part, void *chunk, size_t *count, taut_error *error);
