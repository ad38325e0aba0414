/* Opens text as a CSV source, and draws random choices. */
#pragma once

#include "csv/csv.h"
#include "testing.h"

#include <stdio.h>

static inline taut_status open_text(Text text, const taut_options *options, taut_source **source,
                                    taut_error *error) {
    FILE *file = tmpfile();
    assert_non_null(file);
    assert_int_equal(fwrite(text.bytes, 1, text.length, file), text.length);
    assert_int_equal(fseek(file, 0, SEEK_SET), 0);
    taut_status status = taut_source_open_fd(fileno(file), "t.csv", options, source, error);
    fclose(file);
    return status;
}

#define assert_ok(call, error)                                                                     \
    do {                                                                                           \
        if ((call) != TAUT_OK)                                                                     \
            fail_msg("%s", (error).message);                                                       \
    } while (0)

static inline size_t draw(uint64_t *seed, size_t count) {
    return (size_t)(hash_number(0, ++*seed) % count);
}

#define DRAW_FROM(seed, array) (array)[draw(seed, COUNT_OF(array))]
