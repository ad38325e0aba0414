/* What a scan's passes need between them. Passes with equal views share their rows, and views that
 * make the same request of a column share its conversion. */
#pragma once

#include "scan/pass.h"

typedef struct {
    View view;
    Stage stage;
    size_t request_count; /* how many of the design's requests that stage reads */
    /* Set by scan_bind */
    ColumnRequest *requests; /* those, as the source numbers its columns */
    size_t *places;          /* of each among the scan's; NULL if they are its first */
} SharedView;

typedef struct {
    Pass *pass;
    PassNeeds needs;
    size_t *views; /* indices */
    size_t view_count;
    size_t first_column; /* of those that it asked for itself; set by scan_bind */
} CombinedPass;

typedef struct {
    CombinedPass *passes;
    size_t pass_count;
    SharedView *views;
    size_t view_count;
    PassNeeds needs; /* but for `keys_only` and `columns` */

    /* Set by scan_bind */
    const taut_source *source;
    ColumnRequests requests;
} CombinedScan;

taut_status scan_combine(const Scan *scan, Arena *arena, CombinedScan *combined, taut_error *error);

/* Finds the columns in `source` by name, so one design serves any table that has them. */
taut_status scan_bind(CombinedScan *scan, const taut_source *source, Arena *arena,
                      taut_error *error);

/* Every dictionary that the scan can add to, in a fixed order, and how many labels it has now. */
typedef struct {
    Levels *levels;
    size_t known;
} Dictionary;

typedef struct {
    Dictionary *items;
    size_t count, capacity;
} Dictionaries;

taut_status scan_dictionaries(const CombinedScan *scan, Arena *arena, Dictionaries *dictionaries,
                              taut_error *error);

/* How many labels they have gained since they were listed. */
size_t dictionaries_growth(const Dictionaries *dictionaries);
