/* From the bytes of a file to UTF-8 text. */
#pragma once

#include "base/team.h"
#include "csv/input.h"

typedef struct {
    bool gzip;
    const char *encoding; /* as given, or as a byte-order mark says */
    uint64_t text_start;  /* after the byte-order mark */
} Packing;

/* Replaces `input` by its text, if it is compressed or not in UTF-8, and refuses a file that is
 * plainly not text. `encoding` may be NULL. */
taut_status unpack(Input *input, const char *encoding, Team *team, Packing *packing,
                   taut_error *error);
