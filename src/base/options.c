/* Options from text. The jobs check what depends on the data or on other options. */
#include "base/arena.h"
#include "base/ascii.h"
#include "base/decimal.h"
#include "base/threads.h"

typedef enum {
    OPTION_FLAG,    /* bool */
    OPTION_TEXT,    /* const char * */
    OPTION_TOKENS,  /* an array of those, which each use adds to */
    OPTION_SHARE,   /* double, strictly between 0 and 1 */
    OPTION_AMOUNT,  /* double, not negative */
    OPTION_SEED,    /* uint64_t */
    OPTION_THREADS, /* int */
} OptionType;

typedef struct {
    const char *name;
    size_t offset;
    OptionType type;
} OptionField;

#define FIELD(name, type)                                                                          \
    { #name, offsetof(taut_options, name), OPTION_##type }

static const OptionField fields[] = {
    FIELD(loss, TEXT),     FIELD(quantile, SHARE),   FIELD(weights, TEXT),
    FIELD(solver, TEXT),   FIELD(coef, TEXT),        FIELD(se, TEXT),
    FIELD(level, SHARE),   FIELD(diagnostics, FLAG), FIELD(time, TEXT),
    FIELD(group, TEXT),    FIELD(random, FLAG),      FIELD(last, FLAG),
    FIELD(test, TEXT),     FIELD(test_from, TEXT),   FIELD(gap, AMOUNT),
    FIELD(folds, TEXT),    FIELD(seed, SEED),        FIELD(curve, FLAG),
    FIELD(by, TEXT),       FIELD(metric, TEXT),      FIELD(refit, FLAG),
    FIELD(charts, FLAG),   FIELD(interval, FLAG),    FIELD(keep, TEXT),
    FIELD(verbatim, FLAG), FIELD(where, TEXT),       FIELD(delimiter, TEXT),
    FIELD(decimal, TEXT),  FIELD(na, TOKENS),        FIELD(date_format, TEXT),
    FIELD(encoding, TEXT), FIELD(skip, TEXT),        FIELD(no_header, FLAG),
    FIELD(sheet, TEXT),    FIELD(threads, THREADS),
};

static const OptionField *find_field(const char *name) {
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const char *known = fields[i].name;
        size_t at = 0;
        while (known[at] && known[at] == (name[at] == '-' ? '_' : name[at]))
            at++;
        if (!known[at] && !name[at])
            return &fields[i];
    }
    return NULL;
}

static bool read_whole_number(const char *text, uint64_t *number) {
    *number = 0;
    for (const char *digit = text; *digit; digit++)
        if (!is_digit(*digit) || __builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, *digit - '0', number))
            return false;
    return *text != '\0';
}

/* NaN if it is none. */
static double read_number(Text text) {
    Dd number;
    return decimal_read(text, &number) && isfinite(number.high) ? number.high : NAN;
}

static double read_share(Text text) {
    if (text.length == 0 || text.bytes[text.length - 1] != '%')
        return read_number(text);
    return read_number((Text){text.bytes, text.length - 1}) / 100;
}

/* Stores `value`, or else says what was wanted. A zero that would mean the default is refused. */
static const char *store_number(OptionType type, const char *value, void *place) {
    if (type == OPTION_SHARE || type == OPTION_AMOUNT) {
        double number = (type == OPTION_SHARE ? read_share : read_number)(text_of(value));
        if (type == OPTION_SHARE && !(number > 0 && number < 1))
            return "a number between 0 and 1, such as 0.9";
        if (!(number >= 0))
            return "a number that is 0 or more, such as 7";
        *(double *)place = number;
        return NULL;
    }
    uint64_t count = 0;
    if (!read_whole_number(value, &count) || (type == OPTION_THREADS && count == 0))
        return type == OPTION_SEED ? "a whole number from 0 up" : "a whole number from 1 up";
    if (type == OPTION_SEED)
        *(uint64_t *)place = count;
    else
        *(int *)place = count < MOST_THREADS ? (int)count : MOST_THREADS;
    return NULL;
}

static bool add_token(const char **tokens, const char *token) {
    for (size_t i = 0; i < TAUT_MOST_NA_TOKENS; i++) {
        if (!tokens[i]) {
            tokens[i] = token;
            return true;
        }
    }
    return false;
}

taut_status taut_options_set(taut_options *options, const char *name, const char *value,
                             taut_error *error) {
    const OptionField *field = find_field(name);
    if (!field)
        return FAIL(error, TAUT_BAD_USAGE, "there is no option \"%s\"", name);
    void *place = (char *)options + field->offset;
    if (field->type == OPTION_FLAG) {
        if (value)
            return FAIL(error, TAUT_BAD_USAGE, "--%s takes no value", name);
        *(bool *)place = true;
    } else if (!value) {
        return FAIL(error, TAUT_BAD_USAGE, "--%s needs a value", name);
    } else if (field->type == OPTION_TEXT) {
        *(const char **)place = value;
    } else if (field->type == OPTION_TOKENS) {
        if (!add_token((const char **)place, value))
            return FAIL(error, TAUT_BAD_USAGE, "--%s can be given at most %d times", name,
                        TAUT_MOST_NA_TOKENS);
    } else {
        const char *wanted = store_number(field->type, value, place);
        if (wanted)
            return FAIL(error, TAUT_BAD_USAGE, "--%s needs %s, not \"%s\"", name, wanted, value);
    }
    return TAUT_OK;
}
