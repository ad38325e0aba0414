#include "formula/grammar.h"

#include "base/buffer.h"

/* Binary operators. An operation's first entry is how it prints. */
static const Operator OPERATORS[] = {
    {"+", OP_ADD, BINDS_SUM, true},
    {"-", OP_SUBTRACT, BINDS_SUM, true},
    {"*", OP_MULTIPLY, BINDS_PRODUCT, true},
    {"/", OP_DIVIDE, BINDS_PRODUCT, false},
    {":", OP_INTERACT, BINDS_INTERACTION, false},
    {"^", OP_POWER, BINDS_POWER, false},
    {"**", OP_POWER, BINDS_POWER, false},
    {"<", OP_LESS, BINDS_COMPARISON, true},
    {"<=", OP_LESS_EQUAL, BINDS_COMPARISON, true},
    {">", OP_GREATER, BINDS_COMPARISON, true},
    {">=", OP_GREATER_EQUAL, BINDS_COMPARISON, true},
    {"==", OP_EQUAL, BINDS_COMPARISON, true},
    {"!=", OP_NOT_EQUAL, BINDS_COMPARISON, true},
    {"&", OP_AND, BINDS_AND, true},
    {"&&", OP_AND, BINDS_AND, true},
    {"|", OP_OR, BINDS_OR, true},
    {"||", OP_OR, BINDS_OR, true},
};

static const Function FUNCTIONS[] = {
    {"I", OP_IDENTITY, "I(a * b)", ONE_ARGUMENT},
    {"log", OP_LOG, "log(x), log2(x) or log10(x), or I(log(x)/log(3)) for another base",
     ONE_ARGUMENT},
    {"log1p", OP_LOG1P, "log1p(x)", ONE_ARGUMENT},
    {"log2", OP_LOG2, "log2(x)", ONE_ARGUMENT},
    {"log10", OP_LOG10, "log10(x)", ONE_ARGUMENT},
    {"exp", OP_EXP, "exp(x)", ONE_ARGUMENT},
    {"sqrt", OP_SQRT, "sqrt(x)", ONE_ARGUMENT},
    {"abs", OP_ABS, "abs(x)", ONE_ARGUMENT},
    {"sin", OP_SIN, "sin(x)", ONE_ARGUMENT},
    {"cos", OP_COS, "cos(x)", ONE_ARGUMENT},
    {"pmin", OP_PMIN, "pmin(x, 30)", AND_NUMBERS},
    {"pmax", OP_PMAX, "pmax(x, 0)", AND_NUMBERS},
    {"fill", OP_FILL, "fill(x, 0)", AND_NUMBERS},
    {"lag", OP_LAG, "lag(x, 7d), with a span in h, d, w or m (months), or a count of steps",
     AND_SPAN},
    {"moving_mean", OP_MOVING_MEAN,
     "moving_mean(x, 28d), with a span in h, d, w or m (months), or a count of steps", AND_SPAN},
    {"fourier", OP_FOURIER, "fourier(Date, 2) for a year, or fourier(Date, 2, 7d)", AND_PAIRS},
    {"ns", OP_SPLINE, "ns(x, 4), a natural cubic spline with 4 columns", AND_DF},
    {"poly", OP_POLY, "poly(x, 2), which gives the raw powers x and x^2", AND_DEGREE},
    {"factor", OP_FACTOR, "factor(x) or factor(x, ref=\"level\")", AND_REFERENCE},
    {"year", OP_YEAR, "year(Date)", ONE_ARGUMENT},
    {"quarter", OP_QUARTER, "quarter(Date)", ONE_ARGUMENT},
    {"month", OP_MONTH, "month(Date)", ONE_ARGUMENT},
    {"week", OP_WEEK, "week(Date)", ONE_ARGUMENT},
    {"day", OP_DAY, "day(Date)", ONE_ARGUMENT},
    {"weekday", OP_WEEKDAY, "weekday(Date)", ONE_ARGUMENT},
    {"hour", OP_HOUR, "hour(Date)", ONE_ARGUMENT},
};

const Operator *operator_starting(const char *text) {
    const Operator *longest = NULL;
    for (size_t i = 0; i < COUNT_OF(OPERATORS); i++) {
        const char *symbol = OPERATORS[i].symbol;
        if (symbol[0] == text[0] && (symbol[1] ? symbol[1] == text[1] : !longest))
            longest = &OPERATORS[i];
    }
    return longest;
}

const Operator *operator_for(Operation operation) {
    for (size_t i = 0; i < COUNT_OF(OPERATORS); i++)
        if (OPERATORS[i].operation == operation)
            return &OPERATORS[i];
    return NULL;
}

const Function *function_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++)
        if (strcmp(FUNCTIONS[i].name, name) == 0)
            return &FUNCTIONS[i];
    return NULL;
}

const Function *function_for(Operation operation) {
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++)
        if (FUNCTIONS[i].operation == operation)
            return &FUNCTIONS[i];
    return NULL;
}

const char *function_names(Arena *arena) {
    Buffer names = {.arena = arena};
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++)
        buffer_print(&names, "%s%s", i ? ", " : "", FUNCTIONS[i].name);
    return buffer_string(&names);
}
