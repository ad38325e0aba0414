/* What people who know R, patsy or fixest type. A spelling that means exactly what one of ours does
 * is taken as that. Any other is refused, with a hint that gives ours. */
#pragma once

#include "formula/grammar.h"

/* Our function of that name, or the same under another tool's name; NULL if there is none. */
const Function *function_meant(const char *name);

/* For a function that there is not. */
const char *hint_for_function(Arena *arena, const char *name);

/* For text that starts with a character that the language lacks. */
const char *hint_for_symbol(const char *text);

/* For a name that no column has; NULL unless it is a word of another tool's, such as pi. */
const char *hint_for_name(const char *name);
