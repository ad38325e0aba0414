/* What the browser does for the C code. host.js has the other side of each. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* ---- For the library ------------------------------------------------------------------------ */

/* These give descriptors. */
int host_scratch_file(void);
int host_copy_descriptor(int fd);

bool host_knows_encoding(const char *name);

/* Turns whole characters into UTF-8, as many as are valid and sure to fit. It changes the two sizes
 * to the bytes that it took and gave. */
void host_decode(const char *encoding, const char *in, size_t *in_size, char *out,
                 size_t *out_size);

/* Unicode's general category, numbered as utf8proc does. */
int host_category(int32_t character);

/* Text in form NFC or NFKC. Returns its length, and writes it only if that is within `room`. */
size_t host_normalise(const uint8_t *text, size_t length, bool compatible, bool fold_case,
                      uint8_t *out, size_t room);

/* ---- For the pages -------------------------------------------------------------------------- */

/* Adds bytes to the output of that name. */
void host_output(const char *name, const void *bytes, size_t length);

void host_progress(int pass, double share);
