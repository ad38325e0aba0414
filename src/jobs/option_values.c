/* Setting an option by its name, from the text that a user typed. */
#include "base/ascii.h"
#include "base/decimal.h"
#include "base/error.h"
#include "base/system.h"

#include <strings.h>

static bool is_called(const taut_option *option, const char *name) {
    const char *known = option->name;
    for (; *known && *known == (*name == '_' ? '-' : *name); known++)
        name++;
    return !*known && !*name;
}

static const taut_option *find_settable(const char *name) {
    const taut_option *option = NULL;
    for (size_t i = 0; (option = taut_option_at(i)); i++)
        if (is_called(option, name) && option->size > 0 && option->type < TAUT_OPTION_INPUT)
            return option;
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
static const char *store_number(taut_option_type type, const char *value, void *place) {
    if (type == TAUT_OPTION_SHARE || type == TAUT_OPTION_AMOUNT) {
        double number = (type == TAUT_OPTION_SHARE ? read_share : read_number)(text_of(value));
        if (type == TAUT_OPTION_SHARE && !(number > 0 && number < 1))
            return "a number between 0 and 1, such as 0.9";
        if (!(number >= 0))
            return "a number that is 0 or more, such as 7";
        *(double *)place = number;
        return NULL;
    }
    uint64_t count = 0;
    if (!read_whole_number(value, &count) || (type == TAUT_OPTION_THREADS && count == 0))
        return type == TAUT_OPTION_SEED ? "a whole number from 0 up" : "a whole number from 1 up";
    if (type == TAUT_OPTION_SEED)
        *(uint64_t *)place = count;
    else
        *(int *)place = count < MOST_THREADS ? (int)count : MOST_THREADS;
    return NULL;
}

/* In scikit-learn, alpha is the strength. */
static const char ALPHA_HINT[] = "a penalty's strength is --lambda; 0 is ridge, and 1 is lasso";

static taut_status add_repeated(const taut_option *option, const char *value, const char **values,
                                taut_error *error) {
    size_t most = option->size / sizeof *values;
    for (size_t i = 0; i < most; i++) {
        if (!values[i]) {
            values[i] = value;
            return TAUT_OK;
        }
    }
    return FAIL(error, TAUT_BAD_USAGE, "--%s can be given at most %zu times", option->name, most);
}

static taut_status set_switch(const taut_option *option, const char *value, int *place,
                              taut_error *error) {
    *place = 1;
    for (const char *choice = option->choices; *choice; ++*place) {
        size_t length = strcspn(choice, " ");
        if (!value || (strlen(value) == length && strncasecmp(value, choice, length) == 0))
            return TAUT_OK;
        choice += length + (choice[length] == ' ');
    }
    *place = 0;
    return FAIL(error, TAUT_BAD_USAGE, "--%s cannot be \"%s\"\nit is one of: %s", option->name,
                value, option->choices);
}

taut_status taut_options_set(taut_options *options, const char *name, const char *value,
                             taut_error *error) {
    const taut_option *option = find_settable(name);
    if (!option)
        return FAIL(error, TAUT_BAD_USAGE, "there is no option \"%s\"", name);
    void *place = (char *)options + option->offset;
    if (option->type == TAUT_OPTION_SWITCH)
        return set_switch(option, value, place, error);
    if (option->type == TAUT_OPTION_FLAG && value)
        return FAIL(error, TAUT_BAD_USAGE, "--%s takes no value", option->name);
    if (option->type != TAUT_OPTION_FLAG && !value)
        return FAIL(error, TAUT_BAD_USAGE, "--%s needs a value", option->name);
    const char *wanted = NULL;
    switch (option->type) {
    case TAUT_OPTION_FLAG:
        *(bool *)place = true;
        return TAUT_OK;
    case TAUT_OPTION_REPEATED:
        return add_repeated(option, value, (const char **)place, error);
    case TAUT_OPTION_SHARE:
    case TAUT_OPTION_AMOUNT:
    case TAUT_OPTION_SEED:
    case TAUT_OPTION_THREADS:
        wanted = store_number(option->type, value, place);
        return wanted ? FAIL(error, TAUT_BAD_USAGE, "--%s needs %s, not \"%s\"\n%s", option->name,
                             wanted, value, place == &options->alpha ? ALPHA_HINT : "")
                      : TAUT_OK;
    default:
        *(const char **)place = value;
        return TAUT_OK;
    }
}
