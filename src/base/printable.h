/* Telling the characters that are text from those that command a terminal. */
#pragma once

#include "base/text.h"

enum { NO_CHARACTER = -1 };

/* Takes the first character off `text`, which is not empty: NO_CHARACTER for a byte that is not
 * UTF-8. */
int32_t take_character(Text *text);

/* Whether it controls a terminal, breaks or reorders a line, or is barred from XML. */
bool is_control(int32_t character);
