/* A function's call, and the arguments that each function takes. */
#include "formula/parser.h"
#include "formula/spellings.h"

static taut_status refuse_arguments(const Lexer *lexer, const Function *function) {
    return FAIL_AT(lexer, lexer->token.source.bytes, "%s() does not take these arguments\nwrite %s",
                   function->name, function->example);
}

static taut_status expect(Lexer *lexer, const Function *function, bool found) {
    return found ? lexer_advance(lexer) : refuse_arguments(lexer, function);
}

/* Passes `name =`. */
static taut_status expect_keyword(Lexer *lexer, const Function *function, const char *name) {
    TRY(expect(lexer, function, token_is_word(lexer->token, name)));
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
    return expect(lexer, poly,
                  token_is_word(lexer->token, "TRUE") || token_is_word(lexer->token, "T") ||
                      token_is_word(lexer->token, "True"));
}

/* `, 4` or `, df = 4` */
static taut_status parse_df(Lexer *lexer, const Function *ns, Expression *call) {
    TRY(expect(lexer, ns, lexer->token.kind == TOKEN_COMMA));
    if (lexer->token.kind == TOKEN_NAME)
        TRY(expect_keyword(lexer, ns, "df"));
    return parse_count(lexer, ns, "count of columns", call);
}

/* `"level"` or `-1` */
static taut_status parse_level(Lexer *lexer, const Function *factor, Expression *call) {
    if (lexer->token.kind == TOKEN_STRING) {
        call->text = lexer->token.text;
        return lexer_advance(lexer);
    }
    bool negative = token_is_operator(lexer->token, OP_SUBTRACT);
    if (negative)
        TRY(lexer_advance(lexer));
    call->text =
        arena_print(lexer->arena, "%s%.*s", negative ? "-" : "", TEXT_ARGS(lexer->token.source));
    TRY(arena_check(lexer->arena, lexer->error));
    return expect(lexer, factor, lexer->token.kind == TOKEN_NUMBER);
}

/* `, ref = "level"` */
static taut_status parse_reference(Lexer *lexer, const Function *factor, Expression *call) {
    TRY(lexer_advance(lexer));
    TRY(expect_keyword(lexer, factor, "ref"));
    return parse_level(lexer, factor, call);
}

/* patsy's `, Treatment`, `, Treatment("level")` or `, Treatment(reference = "level")`. */
static taut_status parse_treatment(Lexer *lexer, const Function *factor, Expression *call) {
    TRY(lexer_advance(lexer));
    TRY(expect(lexer, factor, token_is_word(lexer->token, "Treatment")));
    if (lexer->token.kind != TOKEN_OPEN)
        return TAUT_OK;
    TRY(lexer_advance(lexer));
    if (lexer->token.kind == TOKEN_NAME)
        TRY(expect_keyword(lexer, factor, "reference"));
    if (lexer->token.kind != TOKEN_CLOSE)
        TRY(parse_level(lexer, factor, call));
    return expect(lexer, factor, lexer->token.kind == TOKEN_CLOSE);
}

/* R's `, "level"` or `, ref = "level"`. A number there would be a level's position. */
static taut_status parse_first_level(Lexer *lexer, const Function *relevel, Expression *call) {
    TRY(expect(lexer, relevel, lexer->token.kind == TOKEN_COMMA));
    if (lexer->token.kind == TOKEN_NAME)
        TRY(expect_keyword(lexer, relevel, "ref"));
    call->text = lexer->token.text;
    return expect(lexer, relevel, lexer->token.kind == TOKEN_STRING);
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
    case AND_DF:
        return parse_df(lexer, function, call);
    case AND_PAIRS:
        return parse_pairs(lexer, function, call);
    case AND_REFERENCE:
        return lexer->token.kind == TOKEN_COMMA ? parse_reference(lexer, function, call) : TAUT_OK;
    case AND_TREATMENT:
        return lexer->token.kind == TOKEN_COMMA ? parse_treatment(lexer, function, call) : TAUT_OK;
    case AND_FIRST_LEVEL:
        return parse_first_level(lexer, function, call);
    default:
        return TAUT_OK;
    }
}

/* Q("a b") is the column itself, and relevel(factor(g), "b") is one factor. */
static taut_status unwrap(const Lexer *lexer, const Function *function, Expression *call) {
    const Expression *inner = call->left;
    if (call->operation == OP_COLUMN && inner->operation != OP_STRING)
        return refuse_arguments(lexer, function);
    if (call->operation == OP_COLUMN ||
        (call->operation == OP_FACTOR && inner->operation == OP_FACTOR)) {
        call->left = inner->left;
        call->text = call->text ? call->text : inner->text;
    }
    return TAUT_OK;
}

taut_status parse_call(Lexer *lexer, Token name, Expression **expression) {
    const Function *function = function_meant(name.text);
    if (!function)
        return FAIL_AT(lexer, name.source.bytes, "there is no function %.*s()\n%s",
                       EXCERPT(name.source), hint_for_function(lexer->arena, name.text));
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
    TRY(unwrap(lexer, function, &call));
    TRY(lexer_advance(lexer));
    return make_node(lexer, call, name.source.bytes, expression);
}
