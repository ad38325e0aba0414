/* The language's operators and functions, and its limits. */
#pragma once

#include "formula/expression.h"

enum {
    MOST_NESTING = 100, /* parentheses and calls inside one another */
    MOST_DEPTH = 500,   /* operations on the way from a tree's root to a leaf */
    MOST_DEGREE = 50,   /* of poly(), columns of ns(), and pairs of fourier() */
};

/* How tightly operators bind, as in R. */
typedef enum {
    BINDS_OR,
    BINDS_AND,
    BINDS_NOT,
    BINDS_COMPARISON,
    BINDS_SUM,
    BINDS_PRODUCT,
    BINDS_INTERACTION,
    BINDS_SIGN,
    BINDS_POWER,
} Binding;

typedef struct {
    const char *symbol;
    Operation operation;
    Binding binding;
    bool spaced; /* R prints a + b, but a/b */
} Operator;

typedef struct {
    const char *name;
    Operation operation;
    const char *example;
    enum {
        ONE_ARGUMENT,
        AND_NUMBERS,
        AND_SPAN,
        AND_DEGREE,
        AND_DF,
        AND_PAIRS,
        AND_REFERENCE,
        AND_TREATMENT,
        AND_FIRST_LEVEL
    } arguments;
} Function;

/* Each of these gives NULL if there is none. */
const Operator *operator_starting(const char *text);
const Operator *operator_for(Operation operation);
const Function *function_named(const char *name);
const Function *function_for(Operation operation);

/* "I, log, ...", for messages. */
const char *function_names(Arena *arena);
