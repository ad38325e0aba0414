#include "faults/jobs.h"

#include "csv/reading.h"

#define SERIES .time = "t", .series = "s"

static const Example examples[] = {
    {"fit", FIT, {"y ~ . - stamp - t - s"}, {.weights = "w", .diagnostics = true, .charts = true}},
    {"fit of crossed factors", FIT, {"y ~ poly(x, 2) + factor(k > 1):g + x:month(day)"}, {0}},
    {"fit with aliased columns",
     FIT,
     {"log(Y) ~ x + I(2 * x) + factor(g, ref = \"b\")"},
     {.where = "g != \"c\" & day > \"2024-01-03\"", .se = "hc3"}},
    {"fit of huge values", FIT, {"I(y * 1e200) ~ x"}, {.se = "cluster:k"}},
    {"fit of many levels", FIT, {"y ~ factor(x > 50) + factor(x) + g"}, {.se = "cluster:k"}},
    {"fit of nested levels", FIT, {"y ~ x + factor(k) + g"}, {.se = "cluster:k"}},
    {"fit with a lone reference", FIT, {"y ~ factor(g, ref = \"new\") + w"}, {.se = "hc1"}},
    {"robust test of slopes", FIT, {"y ~ x + w"}, {.se = "cluster:k"}},
    {"tests under hac",
     FIT,
     {"y ~ x * g + I(2 * x)"},
     {.se = "hac", .anova = true, .covariance = true, .hypothesis = {"g[b] = g[c] = 0"}}},
    {"tests of many levels",
     FIT,
     {"y ~ w + factor(x)"},
     {.se = "cluster:k,t", .hypothesis = {"w = 1"}}},
    {"fit by descent", FIT, {"y ~ x + g"}, {.solver = "gd", .charts = true}},
    {"given coefficients", FIT, {"y ~ x"}, {.coef = "20,2"}},
    {"median", FIT, {"y ~ x + g"}, {.loss = "absolute", .charts = true}},
    {"quantile with ties", FIT, {"k ~ g"}, {.quantile = 0.8, .weights = "w", .se = "bootstrap"}},
    {"time split", EVALUATE, {"y ~ x + g"}, {.by = "k", .refit = true, .charts = true}},
    {"split on the clock", EVALUATE, {"y ~ x"}, {.test_from = "2024-03-10", .se = "cluster:k"}},
    {"gap in file order", EVALUATE, {"y ~ x"}, {.last = true, .gap = 3, .where = "k > 0"}},
    {"split by long integers", EVALUATE, {"y ~ x + I(2 * x)"}, {.time = "stamp"}},
    {"random folds", EVALUATE, {"y ~ x + g"}, {.random = true, .folds = "3"}},
    {"leave one out", EVALUATE, {"y ~ x"}, {.random = true, .folds = "loo"}},
    {"group split", EVALUATE, {"y ~ x"}, {.group = "k", .curve = true}},
    {"backtest of a quantile", EVALUATE, {"y ~ x"}, {.last = true, .folds = "2", .quantile = 0.3}},
    {"compare", COMPARE, {"y ~ x", "y ~ x + g"}, {.loss = "squared,absolute", .charts = true}},
    {"fit of each level", FIT, {"log(y) ~ x + g"}, {.each = "s", .original = true}},
    {"medians of each level", EVALUATE, {"y ~ x"}, {.each = "s,w", .loss = "absolute"}},
    {"lasso", FIT, {"y ~ x * g + w"}, {.penalty = "lasso", .charts = true}},
    {"ridge of huge values", FIT, {"I(y * 1e200) ~ x"}, {.penalty = "ridge", .lambda = "1"}},
    {"wide lasso", FIT, {"y ~ factor(x):g"}, {.penalty = "lasso", .group = "w", .where = "t < 9"}},
    {"penalties", COMPARE, {"y ~ x"}, {.penalty = "none,elastic", .group = "k", .folds = "2"}},
    {"ridge for each level", FIT, {"y ~ x"}, {.each = "s", .penalty = "ridge", .group = "k"}},
    {"predict with a penalty", PREDICT, {"y ~ x + g"}, {.penalty = "lasso", .lambda = "1"}},
    {"imputed ridge", FIT, {"y ~ x + g"}, {.penalty = "ridge", .impute = true, .group = "w"}},
    {"imputed splines", EVALUATE, {"y ~ ns(x, 3) + g:x"}, {.impute = true, .random = true}},
    {"imputed median", FIT, {"y ~ x + ns(t, 2)"}, {.impute = true, .loss = "absolute"}},
    {"joint tests",
     FIT,
     {"y ~ x * g"},
     {.anova = true, .covariance = true, .hypothesis = {"x = 2", "x = 1, g[b] = g[c]"}}},
    {"two-way clusters", FIT, {"y ~ x + g"}, {.se = "cluster:k,t", .anova = true}},
    {"hac", FIT, {"y ~ x + g"}, {.se = "hac:2", .hypothesis = {"x = 2"}}},
    {"absorbed effects", FIT, {"y ~ x | g + k + s"}, {.se = "cluster:k", .anova = true}},
    {"absorbed cells", EVALUATE, {"y ~ x + g | k:s + w"}, {.random = true, .weights = "w"}},
    {"fit with lags", FIT, {"y ~ lag(x, 1) + moving_mean(x, 3)"}, {SERIES}},
    {"recursive backtest",
     COMPARE,
     {"y ~ fill(lag(y, 1), 9) + g", "log(y) ~ lag(moving_mean(y, 3), 2)"},
     {SERIES, .horizon = "2", .gap = 1, .weights = "w"}},
    {"forecast of new times",
     FORECAST,
     {"log(y) ~ s + lag(log(y), 1)"},
     {SERIES, .horizon = "2", .where = "s != \"q\"", .charts = true}},
    {"forecast of blank rows", FORECAST, {"y ~ x"}, {SERIES, .each = "s", .folds = "2"}},
    {"forecast of a future", FORECAST_OF_ROWS, {"y ~ x + lag(y, 3)"}, {SERIES}},
    {"filled folds",
     EVALUATE,
     {"y ~ ns(x, 3) + g * factor(w)"},
     {.impute = true, .random = true, .folds = "2", .charts = true}},
    {"filled forecast", FORECAST, {"y ~ x + lag(y, 1)"}, {SERIES, .impute = true}},
    {"filled predictions", PREDICT, {"y ~ ns(x, 2) + g"}, {.impute = true}},
    {"inspect", INSPECT, {"y"}, {0}},
    {"predict", PREDICT, {"y ~ x * g + day + I(2 * x)"}, {.interval = true, .keep = "all"}},
    {"predict with lags", PREDICT, {"y ~ lag(y, 1)"}, {SERIES, .each = "s", .interval = true}},
    {"predict with gaps", PREDICT, {"y ~ ns(x, 2) + g"}, {.impute = true, .interval = true}},
    {"predict absorbed effects", PREDICT, {"y ~ x | g + k"}, {0}},
    {"score", SCORE, {"y ~ x + g + day"}, {.by = "k"}},
};

int test_each_example(const char *group, CMUnitTestFunction test) {
    struct CMUnitTest tests[COUNT_OF(examples)];
    for (size_t i = 0; i < COUNT_OF(examples); i++)
        tests[i] = (struct CMUnitTest){
            .name = examples[i].name, .test_func = test, .initial_state = (void *)&examples[i]};
    return cmocka_run_group_tests_name(group, tests, NULL, NULL);
}

FILE *generate_table(int rows) {
    static const char *const levels[] = {"a", "b", "B", "c", "\"caf\xC3\xA9, with\na line end\""};
    FILE *table = tmpfile();
    assert_non_null(table);
    fputs("Generated for a test\nday,y,x,g,k,w,stamp,t,s\n", table);
    uint64_t seed = 0;
    for (int row = 0; row < rows; row++) {
        int day = row * 84 / rows;
        size_t x = draw(&seed, 100);
        size_t y = 20 + 2 * x + draw(&seed, 30);
        fprintf(table, "%02d/%02d/2024,", day % 28 + 1, day / 28 + 1);
        if (row < rows - 1)
            fprintf(table, "%zu.%zu", y, draw(&seed, 1000));
        fputc(',', table);
        if (row % 23 != 7)
            fprintf(table, "%zu", x);
        fprintf(table, ",%s", row == rows - 2 ? "new" : DRAW_FROM(&seed, levels));
        fprintf(table, ",%zu,%d,9000000000000%06d", draw(&seed, 5), 1 + row % 3, row);
        fprintf(table, ",%d,%c\n", row / 3, "pqr"[row % 3]);
    }
    assert_int_equal(fflush(table), 0);
    return table;
}

taut_status open_table(FILE *table, taut_source **source, taut_error *error) {
    rewind(table);
    return taut_source_open_fd(fileno(table), "t.csv", NULL, source, error);
}

void bench_reopen(Bench *bench) {
    taut_error error;
    taut_source_free(bench->source);
    assert_ok(open_table(bench->table, &bench->source, &error), error);
    CsvSource *csv = (CsvSource *)bench->source;
    size_t unit_bytes = csv->grid.end / bench->units;
    csv_divide(csv, unit_bytes, unit_bytes);
}

Bench bench_new(const Example *example, int rows, size_t units) {
    Bench bench = {example, example->options, generate_table(rows), .units = units};
    bench.options.threads = 1;
    bench_reopen(&bench);
    taut_error error;
    taut_options early = example->options;
    early.where = "day < \"2024-03-01\"";
    early.by = NULL;
    char future[32];
    print_to(future, sizeof future, "t,s,x\n%d,q,5\n", (rows + 1) / 3);
    if (example->command == FORECAST_OF_ROWS)
        assert_ok(open_text(text_of(future), NULL, &bench.future, &error), error);
    if (example->command == PREDICT || example->command == SCORE)
        assert_ok(taut_fit(bench.source, *example->formulas, &early, &bench.fitted, &error), error);
    bench.options.impute &= !bench.fitted;
    return bench;
}

void bench_free(Bench *bench) {
    taut_result_free(bench->fitted);
    taut_source_free(bench->future);
    taut_source_free(bench->source);
    fclose(bench->table);
}

taut_status bench_run(const Bench *bench, taut_writer out, taut_result **result,
                      taut_error *error) {
    const char *const *formulas = bench->example->formulas;
    taut_source *source = bench->source;
    taut_options options = bench->options;
    switch (bench->example->command) {
    case FIT:
        return taut_fit(source, *formulas, &options, result, error);
    case EVALUATE:
        options.held_out = out;
        return taut_evaluate(source, *formulas, &options, result, error);
    case COMPARE:
        return taut_compare(source, formulas, &options, result, error);
    case FORECAST:
    case FORECAST_OF_ROWS:
        options.held_out = out;
        options.future = bench->future;
        return taut_forecast(source, *formulas, &options, result, error);
    case INSPECT:
        return taut_inspect(source, *formulas, &options, result, error);
    case PREDICT:
        return taut_predict(taut_result_model(bench->fitted), source, &options,
                            (taut_destination){TAUT_AS_CSV, out}, result, error);
    default:
        return taut_score(taut_result_model(bench->fitted), source, &options, result, error);
    }
}

static int add_to_digest(void *context, const char *bytes, size_t length) {
    Digest *digest = context;
    for (size_t i = 0; i < length; i++)
        *digest = hash_mix(*digest + (unsigned char)bytes[i]);
    return 0;
}

taut_writer digest_writer(Digest *digest) {
    return (taut_writer){add_to_digest, digest};
}

taut_status digest_and_free(taut_status status, taut_result *result, Digest *digest,
                            taut_error *error) {
    assert_true((status == TAUT_OK) == (result != NULL));
    if (status == TAUT_OK)
        status = taut_result_write(result, TAUT_JSON, digest_writer(digest), error);
    taut_result_free(result);
    return status;
}

taut_status bench_digest(const Bench *bench, Digest *digest, taut_error *error) {
    taut_result *result = NULL;
    taut_status status = bench_run(bench, digest_writer(digest), &result, error);
    return digest_and_free(status, result, digest, error);
}

Digest bench_answer(const Bench *bench) {
    Digest digest = 0;
    taut_error error;
    assert_ok(bench_digest(bench, &digest, &error), error);
    return digest;
}
