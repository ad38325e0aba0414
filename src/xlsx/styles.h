/* A cell's style is all that tells a date or a percentage from any other number. */
#pragma once

#include "xlsx/xml.h"

typedef enum { AS_NUMBER, AS_PERCENTAGE, AS_DATE, AS_TIME, AS_DURATION } Display;

/* Adds a Display to `displays` for each cell style, as a byte. */
taut_status styles_read(const Archive *archive, const char *part, Buffer *displays,
                        taut_error *error);
