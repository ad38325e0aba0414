/* Tokens to trees. Terms and arithmetic share one grammar, and are told apart afterwards. */
#pragma once

#include "formula/lexer.h"

/* Reads one expression, which must be followed by a token of the kind `closer`. */
taut_status parse_until(Lexer *lexer, TokenKind closer, Expression **expression);

/* Reads operands joined by operators that bind at least as tightly as `loosest`. */
taut_status parse_binding(Lexer *lexer, Binding loosest, Expression **expression);

/* Reads from the ( after a function's name to its ). */
taut_status parse_call(Lexer *lexer, Token name, Expression **expression);

/* A node that runs from `start` to the last token used. */
taut_status make_node(Lexer *lexer, Expression node, const char *start, Expression **made);

/* Explains the token that stands where an operator, or `closer`, should. */
taut_status refuse_leftover(Lexer *lexer, TokenKind closer);

/* Checks that a tree, which lies `depth` below its root, computes a number from each row. */
taut_status check_arithmetic(const Lexer *lexer, const Expression *expression, int depth);

taut_status check_depth(const Lexer *lexer, const Expression *expression, int depth);
