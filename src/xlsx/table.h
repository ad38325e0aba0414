/* From a sheet's draft to CSV text, with one line for each row of the sheet. */
#pragma once

#include "xlsx/draft.h"

/* How a column's text cells write their numbers. */
typedef enum {
    WITH_POINTS, /* or it is no column of numbers */
    WITH_COMMAS, /* 1,234 and 1.234 too, which could be either */
    WITH_EITHER, /* so cells such as those cannot be read */
} TextNumbers;

/* `mark` is the user's decimal mark, or 0. The result has an entry for each column from A on. */
TextNumbers *table_judge_marks(const Draft *draft, char mark, Arena *arena);

/* Drops the empty columns on the left, gives every row all the others, fills merged ranges, and
 * writes every number with a decimal point. */
taut_status table_write(const Draft *draft, const TextNumbers *marks, const Archive *archive,
                        Input *text, taut_error *error);
