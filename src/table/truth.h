/* A data frame's booleans are the numbers 1 and 0. In a file they are words, spelt as the program
 * that saved them likes, and so levels. A model fitted on either must read the other. */
#pragma once

#include "base/ascii.h"

typedef enum { NO_TRUTH = -1, IS_FALSE, IS_TRUE } Truth;

/* True, TRUE, true and so on. */
static inline Truth truth_of_word(Text text) {
    if (is_word(text, "true"))
        return IS_TRUE;
    return is_word(text, "false") ? IS_FALSE : NO_TRUTH;
}

/* Those words, or the label of a boolean. */
static inline Truth truth_of_label(Text label) {
    if (is_word(label, "1"))
        return IS_TRUE;
    return is_word(label, "0") ? IS_FALSE : truth_of_word(label);
}
