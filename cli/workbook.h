/* Excel's .xlsx files. A sheet is written to a temporary CSV file, one line for each of its rows,
 * and read like any other. */
#pragma once

#include "taut.h"

/* Whether `path` is a zip archive, as every workbook is. It reads nothing from a pipe. */
bool workbook_is(const char *path);

/* `sheet` is a name, a number from 1, or NULL for the first visible sheet that holds a table. */
taut_status workbook_open(const char *path, const char *sheet, const taut_options *options,
                          taut_source **source, taut_error *error);
