/* What a workbook's sheets have in common: their list, shared strings and cell styles. */
#pragma once

#include "xlsx/styles.h"

typedef struct {
    const char *name;
    const char *id;   /* of its relationship to the workbook */
    const char *part; /* NULL for a chart */
    bool hidden;
} Sheet;

typedef struct {
    Archive archive;
    Sheet *sheets;
    size_t sheet_count;
    bool counts_from_1904;
    bool awaits_calculation; /* its writer left the formulas for a spreadsheet to work out */
    Buffer strings;          /* each with its terminator */
    Buffer string_starts;    /* uint32_t */
    Buffer displays;         /* a byte for each cell style */
} Book;

/* Reads all but the sheets' cells, into a book that has only its archive's first fields set. */
taut_status book_read(Book *book, Arena *arena, taut_error *error);

/* A shared string, or NULL if there are not so many. */
const char *book_string(const Book *book, size_t index);

/* `name` is a name, a number from 1, or NULL for the first visible sheet that holds a table. In
 * that case `other` is another sheet that the user might have meant, if there is one. */
taut_status book_choose_sheet(const Book *book, const char *name, Arena *arena, const Sheet **sheet,
                              const Sheet **other, taut_error *error);
