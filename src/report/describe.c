#include "report/describe.h"

#include "report/describe_each.h"

static const char *rows_words(Arena *arena, RowCounts rows) {
    const char *noun = plural(rows.read, "row", "rows");
    if (rows.used == rows.read)
        return phrase(arena, "%s %s", grouped(rows.read).text, noun);
    return phrase(arena, "%s of %s %s", grouped(rows.used).text, grouped(rows.read).text, noun);
}

static void describe_title(const taut_result *result, Document *document) {
    Arena *arena = document->arena;
    const char *rows = rows_words(arena, result->rows);
    if (result->kind == RESULT_PREDICTION) {
        document->title = "Predictions";
        document->subtitle = rows;
        return;
    }
    if (result->kind == RESULT_COMPARISON) {
        document->title = phrase(arena, "%zu %s of %s", result->ranked_count,
                                 plural((int64_t)result->ranked_count, "model", "models"),
                                 result->ranked[0].target);
        document->subtitle = rows;
        return;
    }
    bool given = result->model && result->model->given;
    document->title = result->formula;
    document->subtitle = phrase(
        arena, "%s%s%s, %s", given ? "given coefficients" : loss_words(result->loss).text,
        result->weights ? ", weighted by " : "", result->weights ? result->weights : "", rows);
}

/* The forecasts come first on a page, and last on a screen, which shows the end of what it is sent.
 */
static void describe_forecast(const taut_result *result, Document *document) {
    const taut_result *backtest = result->forecast->evaluation;
    bool is_page = document->is_page;
    if (is_page)
        describe_forecasts(result, document);
    describe_coefficients(result, document);
    if (backtest) {
        describe_errors(backtest, document);
        describe_split(backtest, document);
    }
    if (backtest && is_page) {
        describe_folds(backtest, document);
        describe_steps(backtest, document);
    }
    if (!is_page)
        describe_forecasts(result, document);
}

void describe_result(const taut_result *result, Document *document) {
    if (result->kind == RESULT_INSPECTION) {
        describe_inspection(result, document);
        return;
    }
    describe_title(result, document);
    if (result->kind == RESULT_PREDICTION)
        return;
    if (result->kind == RESULT_COMPARISON) {
        describe_split(&result->ranked[0], document);
        describe_ranking(result, document);
    } else if (result->kind == RESULT_FORECAST) {
        describe_forecast(result, document);
    } else {
        describe_split(result, document);
        describe_coefficients(result, document);
        describe_tests(result, document);
        /* Its counts are of the fitted rows, so they must not stand under test errors. */
        if (result->kind != RESULT_FIT)
            describe_method(result, document);
        describe_folds(result, document);
        describe_errors(result, document);
        if (result->kind == RESULT_FIT)
            describe_method(result, document);
        describe_steps(result, document);
        describe_each_errors(result, document);
        describe_levels(result, document);
        describe_curve(result, document);
        describe_diagnostics(result, document);
    }
    describe_verdict(result, document);
}
