/* Precedence climbing over the tables in grammar.c. */
#include "formula/parser.h"

static taut_status parse_binding(Lexer *lexer, Binding loosest, Expression **expression);

/* A node that runs from `start` to the last token used. */
static taut_status make_node(Lexer *lexer, Expression node, const char *start, Expression **made) {
    node.source = source_between(start, source_end(lexer->previous.source));
    *made = NEW_COPY(lexer->arena, Expression, &node, 1);
    return *made ? TAUT_OK : FAIL_MEMORY(lexer->error);
}

static bool is_word(Token token, const char *word) {
    return token.kind == TOKEN_NAME && text_equal(token.source, text_of(word));
}

static bool is_operator(Token token, Operation operation) {
    return token.kind == TOKEN_OPERATOR && token.binary->operation == operation;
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

/* Explains the token that stands where an operator, or `closer`, should. */
static taut_status refuse_leftover(Lexer *lexer, TokenKind closer) {
    Token token = lexer->token;
    const char *at = token.source.bytes;
    if (is_word(token, "and") || is_word(token, "or") || is_word(token, "AND") ||
        is_word(token, "OR") || is_word(lexer->previous, "not"))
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

static taut_status refuse_arguments(const Lexer *lexer, const Function *function) {
    return FAIL_AT(lexer, lexer->token.source.bytes, "%s() does not take these arguments\nwrite %s",
                   function->name, function->example);
}

static taut_status expect(Lexer *lexer, const Function *function, bool found) {
    return found ? lexer_advance(lexer) : refuse_arguments(lexer, function);
}

/* Passes `name =`. */
static taut_status expect_keyword(Lexer *lexer, const Function *function, const char *name) {
    TRY(expect(lexer, function, is_word(lexer->token, name)));
    return expect(lexer, function, lexer->token.kind == TOKEN_ASSIGN);
}

static taut_status parse_count(Lexer *lexer, const Function *function, const char *noun,
                               Expression *call) {
    call->number = lexer->token.number;
    double count = call->number.high;
    if (count < 1 || count > MOST_DEGREE || count != floor(count))
        return FAIL_AT(lexer, lexer->token.source.bytes,
                       "%s() needs a whole %s from 1 to %d\nwrite %s", function->name, noun,
                       MOST_DEGREE, function->example);
    return lexer_advance(lexer);
}

/* `, 7d` */
static taut_status parse_span(Lexer *lexer, const Function *function, Expression *call) {
    TRY(expect(lexer, function, lexer->token.kind == TOKEN_COMMA));
    Token token = lexer->token;
    call->text = arena_text(lexer->arena, token.source);
    TRY(arena_check(lexer->arena, lexer->error));
    /* A lag counts whole steps, but a wave's period may be 52.18. */
    if (function->operation == OP_FOURIER && token.kind == TOKEN_NUMBER) {
        call->span = (TimeSpan){IN_STEPS, token.number.high};
        return expect(lexer, function, call->span.length > 0);
    }
    return expect(lexer, function,
                  (token.kind == TOKEN_SPAN || token.kind == TOKEN_NUMBER) &&
                      span_read(token.source, &call->span));
}

/* `, 2` or `, 2, 7d` */
static taut_status parse_pairs(Lexer *lexer, const Function *fourier, Expression *call) {
    TRY(expect(lexer, fourier, lexer->token.kind == TOKEN_COMMA));
    TRY(parse_count(lexer, fourier, "count of pairs", call));
    return lexer->token.kind == TOKEN_COMMA ? parse_span(lexer, fourier, call) : TAUT_OK;
}

/* `, 2`, or as R users write it, `, degree = 2, raw = TRUE`. */
static taut_status parse_degree(Lexer *lexer, const Function *poly, Expression *call) {
    TRY(expect(lexer, poly, lexer->token.kind == TOKEN_COMMA));
    if (lexer->token.kind == TOKEN_NAME)
        TRY(expect_keyword(lexer, poly, "degree"));
    TRY(parse_count(lexer, poly, "degree", call));
    if (lexer->token.kind != TOKEN_COMMA)
        return TAUT_OK;
    TRY(lexer_advance(lexer));
    TRY(expect_keyword(lexer, poly, "raw"));
    return expect(lexer, poly, is_word(lexer->token, "TRUE") || is_word(lexer->token, "T"));
}

/* `, ref = "level"` or `, ref = -1`. */
static taut_status parse_reference(Lexer *lexer, const Function *factor, Expression *call) {
    TRY(lexer_advance(lexer));
    TRY(expect_keyword(lexer, factor, "ref"));
    if (lexer->token.kind == TOKEN_STRING) {
        call->text = lexer->token.text;
        return lexer_advance(lexer);
    }
    bool negative = is_operator(lexer->token, OP_SUBTRACT);
    if (negative)
        TRY(lexer_advance(lexer));
    call->text =
        arena_print(lexer->arena, "%s%.*s", negative ? "-" : "", TEXT_ARGS(lexer->token.source));
    TRY(arena_check(lexer->arena, lexer->error));
    return expect(lexer, factor, lexer->token.kind == TOKEN_NUMBER);
}

static taut_status parse_more_arguments(Lexer *lexer, const Function *function, Expression *call) {
    switch (function->arguments) {
    case AND_NUMBERS:
        TRY(expect(lexer, function, lexer->token.kind == TOKEN_COMMA));
        return parse_binding(lexer, BINDS_OR, &call->right);
    case AND_SPAN:
        return parse_span(lexer, function, call);
    case AND_DEGREE:
        return parse_degree(lexer, function, call);
    case AND_PAIRS:
        return parse_pairs(lexer, function, call);
    case AND_REFERENCE:
        return lexer->token.kind == TOKEN_COMMA ? parse_reference(lexer, function, call) : TAUT_OK;
    default:
        return TAUT_OK;
    }
}

static taut_status parse_call(Lexer *lexer, Token name, Expression **expression) {
    const Function *function = function_named(name.text);
    if (!function)
        return FAIL_AT(lexer, name.source.bytes,
                       "there is no function %.*s()\nthe functions are %s; a column with ( in its "
                       "name needs backticks: `Price (USD)`",
                       EXCERPT(name.source), function_names(lexer->arena));
    TRY(lexer_advance(lexer));
    if (lexer->token.kind == TOKEN_CLOSE)
        return refuse_arguments(lexer, function);
    Expression call = {.operation = function->operation};
    TRY(parse_binding(lexer, BINDS_OR, &call.left));
    /* A name here is the second word of a column's, which is a better thing to report. */
    if (lexer->token.kind != TOKEN_NAME)
        TRY(parse_more_arguments(lexer, function, &call));
    if (lexer->token.kind == TOKEN_COMMA)
        return refuse_arguments(lexer, function);
    if (lexer->token.kind != TOKEN_CLOSE)
        return refuse_leftover(lexer, TOKEN_CLOSE);
    TRY(lexer_advance(lexer));
    return make_node(lexer, call, name.source.bytes, expression);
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
    if (is_operator(prefix, OP_ADD))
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
        if (token.kind == TOKEN_NOT || is_operator(token, OP_ADD) ||
            is_operator(token, OP_SUBTRACT))
            return parse_prefixed(lexer, token, expression);
        return refuse_operand(lexer, token);
    }
    return make_node(lexer, leaf, token.source.bytes, expression);
}

static bool binds_at_least(Token token, Binding binding) {
    return token.kind == TOKEN_OPERATOR && token.binary->binding >= binding;
}

/* Reads operands joined by operators that bind at least as tightly as `loosest`. */
static taut_status parse_binding(Lexer *lexer, Binding loosest, Expression **expression) {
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
