/* The shape of a partitioned table: its columns, and each partition's length and contents. */
#pragma once

#include "remote/fingerprint.h"

/* What some partitions have shown of one column. */
typedef struct {
    int64_t rows;     /* up to SAMPLE_VALUES, of the partition that gave its type */
    LevelKey *sample; /* the first values, if it is text */
    size_t sample_count;
} ColumnEvidence;

/* Of consecutive partitions. A zeroed one has none. */
typedef struct {
    int64_t *partition_rows;
    size_t partition_count, partition_capacity;
    Schema schema;
    ColumnEvidence *columns;
    Fingerprint *fingerprints; /* of each partition in turn, one for each column */
    size_t fingerprint_capacity;
} Outline;

taut_status outline_partition(taut_source *partition, const taut_options *options, Arena *arena,
                              Outline *outline, taut_error *error);

/* `part` follows `total`, and may be kept by it: both live in `arena`. */
taut_status outline_merge(Outline *total, const Outline *part, Arena *arena, taut_error *error);

/* Decides which columns identify rows or are mostly empty, as the whole table's source would. */
taut_status outline_conclude(Outline *outline, Arena *arena, taut_error *error);

/* What each partition held in `columns`, which end with NULL and are given the table's spelling. */
taut_status outline_fingerprints(const Outline *outline, const char **columns, Arena *arena,
                                 Fingerprints *expected, taut_error *error);

void outline_transfer(Wire *wire, Outline *outline);
