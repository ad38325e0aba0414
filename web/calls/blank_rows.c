#include "calls.h"
#include "port/host.h"

#include <math.h>
#include <string.h>

static int find_blanks(void *context, const char *bytes, size_t length) {
    BlankRows *blanks = context;
    for (size_t at = 0; at < length && blanks->count < MOST_BLANK_ROWS; at += sizeof(double)) {
        double value = 0;
        memcpy(&value, bytes + at, sizeof value);
        blanks->seen++;
        if (isnan(value))
            blanks->rows[blanks->count++] = blanks->seen;
    }
    return 0;
}

taut_writer blank_rows_finder(BlankRows *blanks) {
    return (taut_writer){find_blanks, blanks};
}

/* The library writes RFC 4180, with line feeds. */
static void pick_from(BlankRows *blanks, char byte) {
    bool picked = blanks->row == blanks->rows[blanks->next];
    bool ends_row = byte == '\n' && !blanks->in_quotes;
    bool ends_cell = byte == ',' && !blanks->in_quotes;
    bool is_text = byte != '"' || (blanks->after_quote && !blanks->in_quotes);
    if ((picked || blanks->row == 0) && is_text)
        host_output(picked ? "blanks" : "headings", ends_row || ends_cell ? "" : &byte, 1);
    blanks->after_quote = byte == '"';
    blanks->in_quotes ^= blanks->after_quote;
    blanks->row += ends_row;
    blanks->next += ends_row && picked;
}

static int pick_blanks(void *context, const char *bytes, size_t length) {
    BlankRows *blanks = context;
    host_output("predictions", bytes, length);
    for (size_t at = 0; at < length && blanks->next < blanks->count; at++)
        pick_from(blanks, bytes[at]);
    return 0;
}

taut_writer blank_rows_picker(BlankRows *blanks) {
    return (taut_writer){pick_blanks, blanks};
}
