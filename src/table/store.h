/* The column store: a source that stands in front of another for the length of one job, so that the
 * job's columns are converted only once.
 *
 * The first scan to read a unit converts all the kept columns, whichever it asked for, and later
 * scans are given them from memory. Scans get the same batches and the same errors as they would
 * from the other source. That one is still read for the units that did not fit in the budget, and
 * by any scan that asks for cells or for a column that is not kept. */
#pragma once

#include "table/source.h"

/* Of the 256 MiB that are promised, the rest is for the cursors of many threads. */
enum { STORE_BUDGET = 232 << 20 };

/* `kept` names the columns that scans will ask for, in any order and with any repeats. Codes and
 * labels are interchangeable, and dictionaries and `precise` are ignored.
 *
 * `store` is NULL if `inner` is a table in memory or elsewhere, which has nothing to gain.
 * Otherwise free it with taut_source_free, before `inner`. Its positions are those of `inner`, so
 * an executor may change from one to the other between scans. */
taut_status store_new(taut_source *inner, const ColumnRequests *kept, size_t budget,
                      taut_source **store, taut_error *error);
