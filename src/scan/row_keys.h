/* Keys that come from row numbers can be made without reading the table, once it has been counted.
 */
#pragma once

#include "scan/executor.h"
#include "scan/select_pass.h"

/* Those of a table in which every row counts. */
typedef struct {
    KeySpec key;
    int64_t rows;
} RowKeys;

/* Gives the state that a scan with select_pass would, in `arena`. */
taut_status row_keys_select(const Executor *executor, RowKeys keys, const SelectRequest *request,
                            Arena *arena, SelectState *state);
