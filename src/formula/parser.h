/* Tokens to trees. Terms and arithmetic share one grammar, and are told apart afterwards. */
#pragma once

#include "formula/lexer.h"

/* Reads one expression, which must be followed by a token of the kind `closer`. */
taut_status parse_until(Lexer *lexer, TokenKind closer, Expression **expression);

/* Checks that a tree, which lies `depth` below its root, computes a number from each row. */
taut_status check_arithmetic(const Lexer *lexer, const Expression *expression, int depth);

taut_status check_depth(const Lexer *lexer, const Expression *expression, int depth);
