/* Numbers to and from decimal text, in any locale. */
#pragma once

#include "base/dd.h"
#include "base/text.h"

/* Reads all of `text` as [sign] digits [. digits] [e [sign] digits], or as inf or infinity. The
 * high word is correctly rounded, and the low word holds what that rounding lost. */
bool decimal_read(Text text, Dd *value);

enum { DECIMAL_CAPACITY = 48 };

/* Writes the fewest digits that read back as `value`, with a terminator, and returns their length.
 * It uses an exponent below 1e-5 and from 1e21 up. `out` holds DECIMAL_CAPACITY bytes. */
size_t decimal_write(double value, char *out);
