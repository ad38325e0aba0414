/* Numbers as people write them, and the words that stand for a missing one. */
#pragma once

#include "base/arena.h"
#include "base/ascii.h"
#include "base/dd.h"

/* What a number's text shows besides digits. */
enum {
    SHOWS_THOUSANDS = 1,
    SHOWS_CURRENCY = 2,
    SHOWS_PERCENT = 4,
    SHOWS_ACCOUNTING = 8, /* (12) or 12- */
};

typedef enum {
    NOT_A_NUMBER,
    NEEDS_NO_MARK, /* 1234 */
    NEEDS_POINT,   /* 12.5 or 1,234,567 */
    NEEDS_COMMA,   /* 12,5 or 1.234.567 */
    UNCLEAR_POINT, /* 1.234 */
    UNCLEAR_COMMA, /* 1,234 */
} MarkEvidence;

/* What `text` says about the decimal mark. Adds what it shows to `shown`. */
MarkEvidence number_examine(Text text, unsigned *shown);

/* Reads 1234.5, 1,234.5, 1 234.5, $12, 12 €, 12%, (12), 12- and the like. `mark` is . or , */
bool number_read(Text text, char mark, Dd *value);

/* Part of how a number is written, terminated. */
typedef struct {
    char text[16];
} NumberSymbol;

/* The currency or percent sign of a number; or "". */
NumberSymbol number_symbol(Text text);

/* The space or apostrophe that separates a number's thousands; or "". */
NumberSymbol number_separator(Text text);

static inline bool symbol_is_percent(NumberSymbol symbol) {
    return symbol.text[0] == '%';
}

/* NA, N/A, NaN and null in any case, ?, one to three dots, and spreadsheets' errors. */
bool is_missing_word(Text text);

enum { MOST_MISSING_TOKENS = 2 * TAUT_MOST_NA_TOKENS }; /* the options' and a model's */

/* The user's own words for a missing value. */
typedef struct {
    Text words[MOST_MISSING_TOKENS];
    double values[MOST_MISSING_TOKENS]; /* of those that are numbers */
    size_t word_count, value_count;
    bool has_dates; /* some word may be a date */
} MissingTokens;

/* Adds copies of up to `count` words, or up to a NULL, as far as there is room. */
taut_status missing_tokens_add(MissingTokens *tokens, const char *const *words, size_t count,
                               Arena *arena, taut_error *error);

bool missing_tokens_have_word(const MissingTokens *tokens, Text text);

/* In a column of numbers or dates. */
static inline bool is_missing(const MissingTokens *tokens, Text text) {
    return text.length == 0 || is_missing_word(text) || missing_tokens_have_word(tokens, text);
}

static inline bool missing_tokens_have_value(const MissingTokens *tokens, double value) {
    bool found = false;
    for (size_t i = 0; i < tokens->value_count; i++)
        found |= value == tokens->values[i];
    return found;
}
