/* The shape of a partitioned table: its columns, and the length of each partition. */
#pragma once

#include "table/source.h"

/* What some partitions have shown of one column. */
typedef struct {
    int64_t evidence; /* the rows, up to SAMPLE_VALUES, of the partition that gave its type */
    LevelKey *sample; /* the first values, if it is text */
    size_t sample_count;
} ColumnSurvey;

/* Of consecutive partitions. A zeroed one has none. */
typedef struct {
    int64_t *partition_rows;
    size_t partition_count, partition_capacity;
    Schema schema;
    ColumnSurvey *columns;
} Outline;

taut_status outline_partition(taut_source *partition, const taut_options *options, Arena *arena,
                              Outline *outline, taut_error *error);

/* `part` follows `total`, and may be kept by it: both live in `arena`. */
taut_status outline_merge(Outline *total, const Outline *part, Arena *arena, taut_error *error);

/* Decides which text columns identify rows, as a source of the whole table would. */
taut_status outline_conclude(Outline *outline, Arena *arena, taut_error *error);

void outline_transfer(Wire *wire, Outline *outline);
