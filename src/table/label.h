/* Text as a level: the one spelling under which every source gives it. */
#pragma once

#include "base/buffer.h"
#include "base/decimal.h"

/* Ordering a run of combining marks takes the square of its length, so longer text is left alone.
 */
enum { LONGEST_NORMALISED = 4096 };

/* Trims `text`, makes its spaces plain and puts it in Unicode's form NFC. `label` points into
 * `text` or, if that had to change, to a copy in `arena`. Text that is not UTF-8 is an error, which
 * the caller locates. */
taut_status label_normalise(Arena *arena, Text text, Text *label, taut_error *error);

/* How many of the first texts label_normalise would plainly leave as they are. */
size_t count_normal_labels(const Text *texts, size_t count);

/* Without the spaces, tabs and no-break spaces at its ends. */
Text trim_blanks(Text text);

/* What goes around a word to pass it through a shell, or a name through a formula. */
const char *quote_unless_plain(Text text, const char *quote);

/* The label of a number, or of a date's seconds. */
Text value_label(Dd value, bool date, char out[DECIMAL_CAPACITY]);

/* Whether it is UTF-8 with no NUL, as the strings of a model file must be. */
bool text_can_be_saved(Text text);
