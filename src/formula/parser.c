/* Precedence climbing over the tables in grammar.c. */
#include "formula/parser.h"

taut_status make_node(Lexer *lexer, Expression node, const char *start, Expression **made) {
    node.source = source_between(start, source_end(lexer->previous.source));
    *made = NEW_COPY(lexer->arena, Expression, &node, 1);
    return *made ? TAUT_OK : FAIL_MEMORY(lexer->error);
}

static bool could_be_in_name(Token token) {
    return token.kind == TOKEN_NUMBER || (token.kind == TOKEN_NAME && *token.source.bytes != '`');
}

static taut_status refuse_spaced_name(Lexer *lexer) {
    const char *start = lexer->previous.source.bytes;
    const char *at = lexer->token.source.bytes;
    const char *end = NULL;
    do {
        end = source_end(lexer->token.source);
    } while (lexer_advance(lexer) == TAUT_OK && could_be_in_name(lexer->token));
    return FAIL_AT(lexer, at,
                   "two words have no operator between them\n"
                   "join terms with +; a name with spaces needs backticks: `%.*s`",
                   EXCERPT(source_between(start, end)));
}

taut_status refuse_leftover(Lexer *lexer, TokenKind closer) {
    Token token = lexer->token;
    const char *at = token.source.bytes;
    if (token_is_word(token, "and") || token_is_word(token, "or") || token_is_word(token, "AND") ||
        token_is_word(token, "OR") || token_is_word(lexer->previous, "not"))
        return FAIL_AT(lexer, at,
                       "a word stands for an operator\n"
                       "write & for and, | for or, and ! for not; "
                       "a name with spaces needs backticks: `like this`");
    if (could_be_in_name(lexer->previous) && could_be_in_name(token))
        return refuse_spaced_name(lexer);
    if (closer == TOKEN_TILDE && (token.kind == TOKEN_END || token.kind == TOKEN_ASSIGN))
        return FAIL_AT(lexer, at,
                       "~ is missing\nwrite the target, ~, then the features: y ~ a + b");
    switch (token.kind) {
    case TOKEN_END:
        return FAIL_AT(lexer, at, "a ( is never closed\nadd )");
    case TOKEN_CLOSE:
        return FAIL_AT(lexer, at, "this ) has no ( before it");
    case TOKEN_ASSIGN:
        return FAIL_AT(lexer, at, "= is not a comparison\nwrite ==, !=, <= or >=");
    case TOKEN_TILDE:
        return FAIL_AT(lexer, at, "~ belongs only once in a formula, after the target");
    case TOKEN_COMMA:
        return FAIL_AT(lexer, at,
                       "a comma has no meaning here\njoin terms with + and conditions "
                       "with &; write numbers like 1234.5");
    default:
        return FAIL_AT(lexer, at, "an operator is missing before %.*s", EXCERPT(token.source));
    }
}

taut_status parse_until(Lexer *lexer, TokenKind closer, Expression **expression) {
    TRY(parse_binding(lexer, BINDS_OR, expression));
    return lexer->token.kind == closer ? lexer_advance(lexer) : refuse_leftover(lexer, closer);
}

static taut_status parse_group(Lexer *lexer, const char *start, Expression **expression) {
    TRY(parse_until(lexer, TOKEN_CLOSE, expression));
    (*expression)->source = source_between(start, source_end(lexer->previous.source));
    (*expression)->parentheses++;
    return TAUT_OK;
}

static taut_status parse_prefixed(Lexer *lexer, Token prefix, Expression **expression) {
    bool is_not = prefix.kind == TOKEN_NOT;
    TRY(parse_binding(lexer, is_not ? BINDS_NOT : BINDS_SIGN, expression));
    if (token_is_operator(prefix, OP_ADD))
        return TAUT_OK;
    Expression node = {.operation = is_not ? OP_NOT : OP_NEGATE, .left = *expression};
    return make_node(lexer, node, prefix.source.bytes, expression);
}

static taut_status refuse_operand(const Lexer *lexer, Token token) {
    const char *at = token.source.bytes;
    if (token.kind == TOKEN_END)
        return FAIL_AT(lexer, at, "a column or a number is missing at the end");
    if (*at == '>' && at > lexer->text && at[-1] == '<')
        return FAIL_AT(lexer, at - 1, "<> is not a comparison\nwrite !=");
    if (*at == ':' && at > lexer->text && at[-1] == ':')
        return FAIL_AT(lexer, at - 1,
                       ":: has no meaning here\nname a function without its package");
    if (token.kind == TOKEN_TILDE && strcmp(lexer->subject, "formula") != 0)
        return FAIL_AT(lexer, at, "~ has no meaning here\nwrite ! for not");
    if (token.kind == TOKEN_TILDE && at == lexer->text + strspn(lexer->text, " "))
        return FAIL_AT(lexer, at, "the target is missing\nname it before ~, as in y ~ x");
    return FAIL_AT(lexer, at, "a column or a number is missing before %.*s", EXCERPT(token.source));
}

static taut_status parse_operand(Lexer *lexer, Expression **expression) {
    Token token = lexer->token;
    Expression leaf = {.number = token.number, .text = token.text};
    TRY(lexer_advance(lexer));
    switch (token.kind) {
    case TOKEN_NUMBER:
        leaf.operation = OP_NUMBER;
        break;
    case TOKEN_STRING:
        leaf.operation = OP_STRING;
        break;
    case TOKEN_DOT:
        leaf.operation = OP_DOT;
        break;
    case TOKEN_NAME:
        if (lexer->token.kind == TOKEN_OPEN)
            return parse_call(lexer, token, expression);
        leaf.operation = OP_COLUMN;
        break;
    case TOKEN_OPEN:
        return parse_group(lexer, token.source.bytes, expression);
    default:
        if (token.kind == TOKEN_NOT || token_is_operator(token, OP_ADD) ||
            token_is_operator(token, OP_SUBTRACT))
            return parse_prefixed(lexer, token, expression);
        return refuse_operand(lexer, token);
    }
    return make_node(lexer, leaf, token.source.bytes, expression);
}

static bool binds_at_least(Token token, Binding binding) {
    return token.kind == TOKEN_OPERATOR && token.binary->binding >= binding;
}

taut_status parse_binding(Lexer *lexer, Binding loosest, Expression **expression) {
    const char *start = lexer->token.source.bytes;
    if (++lexer->nesting > MOST_NESTING)
        return FAIL_AT(lexer, start, "this is nested more than %d deep", MOST_NESTING);
    TRY(parse_operand(lexer, expression));
    while (binds_at_least(lexer->token, loosest)) {
        const Operator *binary = lexer->token.binary;
        Expression node = {.operation = binary->operation, .left = *expression};
        TRY(lexer_advance(lexer));
        /* Only ^ groups from the right. */
        Binding tighter = binary->binding == BINDS_POWER ? BINDS_POWER : binary->binding + 1;
        TRY(parse_binding(lexer, tighter, &node.right));
        if (binary->binding == BINDS_COMPARISON && binds_at_least(lexer->token, BINDS_COMPARISON))
            return FAIL_AT(lexer, lexer->token.source.bytes,
                           "comparisons cannot be chained\nwrite a < x & x < b");
        TRY(make_node(lexer, node, start, expression));
    }
    lexer->nesting--;
    return TAUT_OK;
}
