/* Codes from an unlimited dictionary. A cache for each thread would be as large as the dictionary,
 * and would have to be filled again in each scan. So cells are looked up in the dictionary itself,
 * many at once so that their waits for memory overlap. */
#pragma once

#include "table/levels.h"

/* The levels that level_label_of_number names. NaN is missing. */
taut_status levels_of_numbers(Levels *levels, Numbers numbers, size_t count, int32_t *codes,
                              taut_error *error);

typedef struct {
    const Text *texts; /* as they are written */
    size_t count;
    /* Gives a cell's label, which is empty if it is missing. Equal texts must have equal labels. */
    taut_status (*read)(void *context, size_t cell, Text *label, taut_error *error);
    void *context;
} LevelCells;

/* One thread's memory of the labels that, written in a cell, read as themselves. Nearly all do, and
 * such a cell need not be read. Set `arena` and leave the rest zeroed. */
typedef struct {
    Arena *arena;
    uint64_t *bits; /* one for each code */
    size_t capacity;
} LevelReader;

taut_status levels_of_cells(Levels *levels, LevelReader *reader, const LevelCells *cells,
                            int32_t *codes, taut_error *error);
