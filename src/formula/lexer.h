/* Cuts a formula or a condition into tokens, and points at the place of an error. */
#pragma once

#include "formula/grammar.h"

typedef enum {
    TOKEN_END,
    TOKEN_NUMBER,
    TOKEN_SPAN, /* 7d, after a comma */
    TOKEN_STRING,
    TOKEN_NAME,
    TOKEN_DOT,
    TOKEN_OPERATOR,
    TOKEN_NOT,
    TOKEN_OPEN,
    TOKEN_CLOSE,
    TOKEN_COMMA,
    TOKEN_TILDE,
    TOKEN_ASSIGN, /* = */
} TokenKind;

typedef struct {
    TokenKind kind;
    Text source;
    const char *text; /* of a name or a string, without its quotes */
    Dd number;
    const Operator *binary;
} Token;

static inline bool token_is_word(Token token, const char *word) {
    return token.kind == TOKEN_NAME && text_equal(token.source, text_of(word));
}

static inline bool token_is_operator(Token token, Operation operation) {
    return token.kind == TOKEN_OPERATOR && token.binary->operation == operation;
}

typedef struct {
    Arena *arena;
    taut_error *error;
    const char *subject; /* what messages call the text */
    const char *text;
    Token token; /* the next one to be used */
    Token previous;
    int nesting;
} Lexer;

/* Copies `text` into the arena and reads its first token. */
taut_status lexer_start(Lexer *lexer, Arena *arena, const char *subject, const char *text,
                        taut_error *error);
taut_status lexer_advance(Lexer *lexer);

/* Whether a column's name can be written without backticks. */
bool name_is_plain(const char *name);

/* FAIL, with the place `at` in the lexer's text put before the message. */
#define FAIL_AT(lexer, at, ...)                                                                    \
    (error_set((lexer)->error, TAUT_BAD_FORMULA, __VA_ARGS__), lexer_locate(lexer, at),            \
     TAUT_BAD_FORMULA)

void lexer_locate(const Lexer *lexer, const char *at);

/* The arguments of "%.*s" for quoting a piece of the text, which may be of any length. */
#define EXCERPT(text) TEXT_ARGS(text_clip(text, 120))

static inline const char *source_end(Text source) {
    return source.bytes + source.length;
}

static inline Text source_between(const char *start, const char *end) {
    return (Text){start, (size_t)(end - start)};
}
