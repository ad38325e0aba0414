/* Expected terms and codings are those of R 4.5's terms() and model.matrix(). */
#include "base/buffer.h"
#include "formula/formula.h"
#include "testing.h"

static const char *const DOT[] = {"a", "b", "x"};

static taut_status expand(Arena *arena, const char *text, Terms *terms, taut_error *error) {
    Formula formula;
    TRY(formula_parse(arena, text, &formula, error));
    return formula_expand(arena, &formula, DOT, COUNT_OF(DOT), terms, error);
}

/* Lists the terms. Capitals are factors, and a * marks one that has a column for every level. */
static const char *describe(Arena *arena, const Terms *terms) {
    bool *is_factor = NEW(arena, bool, terms->variable_count);
    for (size_t i = 0; i < terms->variable_count; i++)
        is_factor[i] = strchr("ABC", terms->variables[i].label[0]) != NULL;
    Buffer out = {.arena = arena};
    buffer_add(&out, terms->intercept ? "1" : "0");
    for (size_t t = 0; t < terms->count; t++)
        for (size_t i = 0; i < terms->terms[t].count; i++) {
            size_t variable = terms->terms[t].variables[i];
            bool full = is_factor[variable] && terms_code_fully(terms, is_factor, t, i);
            buffer_print(&out, "%s%s%s", i ? ":" : " ", terms->variables[variable].label,
                         full ? "*" : "");
        }
    return buffer_string(&out);
}

static void assert_terms(const char *text, const char *expected) {
    Arena arena = {0};
    Terms terms = {0};
    taut_error error;
    if (expand(&arena, text, &terms, &error))
        fail_msg("%s", error.message);
    assert_string_equal(describe(&arena, &terms), expected);
    arena_free(&arena);
}

static void assert_error_says(taut_status status, const taut_error *error, const char *cause,
                              const char *hint) {
    assert_int_equal(status, TAUT_BAD_FORMULA);
    assert_contains(error->message, cause);
    assert_contains(error->hint, hint);
}

static void assert_refused(const char *text, const char *cause, const char *hint) {
    Arena arena = {0};
    Terms terms;
    taut_error error = {0};
    assert_error_says(expand(&arena, text, &terms, &error), &error, cause, hint);
    arena_free(&arena);
}

static void assert_condition_refused(const char *text, const char *cause, const char *hint) {
    Arena arena = {0};
    Expression *condition = NULL;
    taut_error error = {0};
    assert_error_says(expression_parse(&arena, "--where", text, &condition, &error), &error, cause,
                      hint);
    arena_free(&arena);
}

static void terms_come_in_the_order_of_r(void **state) {
    (void)state;
    assert_terms("y ~ a * b * x", "1 a b x a:b a:x b:x a:b:x");
    assert_terms("y ~ b:a + x + a + a:b", "1 x a b:a");
    assert_terms("y ~ (a + b + x)^2 - a:b", "1 a b x a:x b:x");
    assert_terms("y ~ (a + b):(x + z)", "1 a:x a:z b:x b:z");
    assert_terms("y ~ x + . - a + log(a)", "1 x b log(a)");
    assert_terms("y ~ .^1000000", "1 a b x a:b a:x b:x a:b:x");
    assert_terms("y ~ a - a + b - x + x", "1 b x");
    assert_terms("y ~ a + (b - a)", "1 a b");
    assert_terms("y ~ . - y", "1 a b x");
}

static void the_last_word_on_the_intercept_holds(void **state) {
    (void)state;
    assert_terms("y ~ 1", "1");
    assert_terms("y ~ -1 + x", "0 x");
    assert_terms("y ~ x + 0", "0 x");
    assert_terms("y ~ 0 + x + 1", "1 x");
    assert_terms("y ~ x - 1 - 0", "1 x");
    assert_terms("y ~ 0 + x - (z - 1)", "1 x");
}

static void a_factor_drops_a_level_when_its_margin_is_present(void **state) {
    (void)state;
    assert_terms("y ~ A * B", "1 A B A:B");
    assert_terms("y ~ A + A:B", "1 A A*:B");
    assert_terms("y ~ A:B", "1 A*:B*");
    assert_terms("y ~ x:A", "1 x:A*");
    assert_terms("y ~ x:A + x:B", "1 x:A* x:B");
    assert_terms("y ~ 0 + x + A + B", "0 x A* B");
    assert_terms("y ~ 0 + z + A:x + B:z", "0 z A*:x z:B");
    assert_terms("y ~ 0 + z + B:z + A:x", "0 z z:B* A*:x");
}

static void labels_are_spaced_as_r_prints_them(void **state) {
    (void)state;
    assert_terms("y~I(a*(b+1)/x**-2)+I(a * (b + 1) / x ^ -2)", "1 I(a * (b + 1)/x^-2)");
    assert_terms("y ~ `a b` + log(`a b`) + log(`a`) + (x)", "1 a b log(`a b`) log(a) x");
    assert_terms("y ~ I(g=='it\\'s'|!x>=( 1e3 ))", "1 I(g == \"it's\" | !x >= (1e3))");
    assert_terms("y ~ poly(x, degree=2, raw=TRUE) + factor(g, ref='b')", "1 poly(x, 2) factor(g)");
    assert_terms("y ~ température\u00a0+ 温度 + sepal.width + .x_1",
                 "1 température 温度 sepal.width .x_1");
    assert_terms("y ~ log(x) + `log(x)`", "1 log(x) log(x)");
}

static void operators_bind_as_in_r(void **state) {
    (void)state;
    Arena arena = {0};
    Expression *root = NULL;
    taut_error error;
    assert_int_equal(
        expression_parse(&arena, "--where", "a | !-b^2^0.1 < c - d - e & f", &root, &error), 0);
    assert_int_equal(root->operation, OP_OR);
    assert_int_equal(root->right->operation, OP_AND);
    assert_int_equal(root->right->left->operation, OP_NOT);
    const Expression *less = root->right->left->left;
    assert_string_equal(less->right->right->text, "e");
    assert_int_equal(less->left->operation, OP_NEGATE);
    Dd tenth = less->left->left->right->right->number;
    assert_true(tenth.high == 0.1);
    assert_close(tenth.low, -5.551115123125783e-18, 1e-12);
    arena_free(&arena);
}

static void a_reference_level_applies_to_every_mention(void **state) {
    (void)state;
    Arena arena = {0};
    Terms terms = {0};
    taut_error error;
    assert_int_equal(expand(&arena, "y ~ factor(g) + x:factor(g, ref=-1)", &terms, &error), 0);
    assert_string_equal(terms.count ? terms.variables[0].expression->text : "", "-1");
    arena_free(&arena);
    assert_refused("y ~ factor(g, ref='a') + factor(g, ref='b')", "two reference levels", "");
}

static void mistakes_get_a_place_and_a_way_out(void **state) {
    (void)state;
    assert_refused("é ~ z + x^2", "character 9", "I(x^2)");
    assert_refused("y ~ (a + b)/x", "does not divide", "I((a + b)/x)");
    assert_refused("y ~ 2 * x", "not numbers", "I(2 * x)");
    assert_refused("y ~ x > 3", "condition", "I(x > 3)");
    assert_refused("y ~ (a + b)^1.5", "whole number", "I(");
    assert_refused("y ~ tan(x)", "no function tan()", "log1p");
    assert_refused("y ~ log(x, 2)", "arguments", "log10(x)");
    assert_refused("y ~ poly(x, 2, raw=FALSE)", "arguments", "raw powers");
    assert_refused("y ~ poly(x, 0)", "degree", "poly(x, 2)");
    assert_refused("y ~ log(poly(x, 2))", "only be a term", "");
    assert_refused("factor(y) ~ x", "only be a term", "");
    assert_refused("y ~ log(.)", "only be a term", "");
    assert_refused("Gr Liv Area ~ x", "no operator", "`Gr Liv Area`");
    assert_refused("y ~ \"unit price\"", "is text", "`unit price`");
    assert_refused("y ~ 1stFloor", "neither", "`1stFloor`");
    assert_refused("y ~ 2020", "only numbers", "`2020`");
    assert_refused("y ~ I(2)", "no column", "");
    assert_refused("y = x", "~ is missing", "y ~");
    assert_refused("~ x", "target is missing", "");
    assert_refused("y ~ x +", "missing at the end", "");
    assert_refused("y ~ (x", "never closed", ")");
    assert_refused("y ~ `x", "never closed", "`");
    assert_refused("y ~ \xff", "not UTF-8", "");
    assert_refused("log(y) ~ x:log(y)", "both sides", "right side");
}

static void conditions_that_would_mislead_are_refused(void **state) {
    (void)state;
    assert_condition_refused("day = 'Sat'", "not a comparison", "==");
    assert_condition_refused("day == “Sat”", "no meaning", "straight quotes");
    assert_condition_refused("'day' == 'Sat'", "is text", "`day`");
    assert_condition_refused("Date > 2025-06-02", "looks like a date", "quotes");
    assert_condition_refused("Date > 2/6/2025", "looks like a date", "quotes");
    assert_condition_refused("1 < x < 3", "chained", "&");
    assert_condition_refused("x > 1 and z > 1", "word", "&");
    assert_condition_refused("x <> 1", "character 3: <> is not", "!=");
    assert_condition_refused("size == 2 | 3", "3 is a value", "repeat the comparison");
    assert_condition_refused("x > 0 & !(k == 1 | -1 | k == 2)", "-1 is a value", "repeat");
    assert_condition_refused("day == 'Sat' | 'Sun'", "'Sun' is a value", "repeat");
}

static bool leaks(const char *text) {
    Arena arena = {0};
    Terms terms = {0};
    taut_error error;
    assert_int_equal(expand(&arena, text, &terms, &error), TAUT_OK);
    bool refused = terms_refuse_leak(&terms, &error) != TAUT_OK;
    arena_free(&arena);
    return refused;
}

static void a_feature_computed_from_the_target_is_a_leak(void **state) {
    (void)state;
    assert_true(leaks("price ~ area + I(price/area)"));
    assert_true(leaks("log(y) ~ x:y"));
    assert_true(leaks("I(2 * y + y^2) ~ factor(y > 0)"));
    assert_false(leaks("y ~ x + log(y) - log(y)"));
    assert_false(leaks("I(tip/bill) ~ bill"));
    assert_false(leaks("I(a - b) ~ I(a + b)"));
}

static void assert_idle_removal(const char *text, const char *expected) {
    Arena arena = {0};
    Terms terms = {0};
    taut_error error;
    assert_int_equal(expand(&arena, text, &terms, &error), TAUT_OK);
    assert_string_equal(terms.idle_removal ? terms.idle_removal : "", expected);
    arena_free(&arena);
}

static void a_minus_that_removes_nothing_is_noticed(void **state) {
    (void)state;
    assert_idle_removal("profit ~ revenue - cost", "cost");
    assert_idle_removal("y ~ -log(x)", "log(x)");
    assert_idle_removal("y ~ a * b - a - 1", "");
    assert_idle_removal("y ~ . - id", "");
}

/* "y ~ ", `start`, then `count` pieces that may each print their own number, then `end`. */
static const char *repeated(Arena *arena, const char *start, const char *piece, int count,
                            const char *end) {
    Buffer text = {.arena = arena};
    buffer_print(&text, "y ~ %s", start);
    for (int i = 0; i < count; i++)
        buffer_print(&text, piece, i);
    buffer_add(&text, end);
    return buffer_string(&text);
}

static void thousands_of_terms_keep_their_order(void **state) {
    (void)state;
    Arena arena = {0};
    Terms terms = {0};
    taut_error error;
    assert_int_equal(expand(&arena, repeated(&arena, "1", " + x%d", 9000, ""), &terms, &error), 0);
    assert_int_equal(terms.count, 9000);
    for (size_t i = 0; i < terms.count; i++)
        assert_string_equal(terms.variables[terms.terms[i].variables[0]].label,
                            arena_print(&arena, "x%zu", i));
    assert_terms(repeated(&arena, "x7 + z", " - x%d", 9000, ""), "1 z");
    arena_free(&arena);
}

static void formulas_past_the_limits_are_refused(void **state) {
    (void)state;
    Arena arena = {0};
    assert_refused(repeated(&arena, "", "(", 100000, "x"), "nested", "");
    assert_refused(repeated(&arena, "", "-", 100000, "x"), "nested", "");
    assert_refused(repeated(&arena, "I(x", " + x", 10000, ")"), "chained", "parentheses");
    assert_refused(repeated(&arena, "z", " * x%d", 40, ""), "10,000 terms", "fewer");
    assert_refused(repeated(&arena, "(z", " + x%d", 5000, ")^5000"), "10,000 terms", "fewer");
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(terms_come_in_the_order_of_r),
        cmocka_unit_test(the_last_word_on_the_intercept_holds),
        cmocka_unit_test(a_factor_drops_a_level_when_its_margin_is_present),
        cmocka_unit_test(labels_are_spaced_as_r_prints_them),
        cmocka_unit_test(operators_bind_as_in_r),
        cmocka_unit_test(a_reference_level_applies_to_every_mention),
        cmocka_unit_test(mistakes_get_a_place_and_a_way_out),
        cmocka_unit_test(conditions_that_would_mislead_are_refused),
        cmocka_unit_test(a_feature_computed_from_the_target_is_a_leak),
        cmocka_unit_test(a_minus_that_removes_nothing_is_noticed),
        cmocka_unit_test(thousands_of_terms_keep_their_order),
        cmocka_unit_test(formulas_past_the_limits_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
