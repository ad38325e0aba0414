/* What a result comes to, in sentences for someone who is not a statistician. */
#include "report/describe.h"

static const char *setting_words(Arena *arena, const taut_result *result) {
    const SplitSummary *split = &result->split;
    if (result->backtest && result->backtest->horizon)
        return phrase(arena, "Up to %s ahead, expect",
                      span_words(result->backtest->horizon, 1).text);
    if (result->kind == RESULT_SCORE)
        return "On these rows, the model has";
    switch (split->kind) {
    case SPLIT_TIME:
    case SPLIT_LAST:
        return split->dated ? "On later dates, expect" : "On later rows, expect";
    case SPLIT_GROUP:
        return phrase(arena, "On a new %s, expect", split->column);
    case SPLIT_FILE:
        return "On the test rows, the model has";
    default:
        return "On new rows like these, expect";
    }
}

/* "a typical error (RMSE) in Sales of 42.4 (95%: 37.6 to 46.7)" */
static const char *error_words(Arena *arena, const taut_result *result, const Measure *measure,
                               const taut_metrics *metrics) {
    double error = measure_in(measure, metrics);
    if (!measure->is_root || !(metrics->rmse_low < metrics->rmse_high))
        return phrase(arena, "a %s in %s of %s", measure->meaning, result->target,
                      figure(error, 3).text);
    /* A narrow interval needs more digits, or its ends would read alike. */
    int place = place_of(error, 3);
    int finer = place_of(metrics->rmse_high - metrics->rmse_low, 1);
    if (finer < place && finer >= place - 3)
        place = finer;
    return phrase(arena, "a %s in %s of %s (%s: %s to %s)", measure->meaning, result->target,
                  figure_at(error, place).text, level_words(result->level).text,
                  figure_at(metrics->rmse_low, place).text,
                  figure_at(metrics->rmse_high, place).text);
}

static bool is_a_draw(double ratio) {
    return !(fabs(1 - ratio) >= 0.005);
}

/* "68% less than" */
static const char *gap_words(Arena *arena, double ratio) {
    if (is_a_draw(ratio))
        return "about the same as";
    if (isinf(ratio))
        return "more than";
    if (ratio >= 2)
        return phrase(arena, "%s times as much as", figure(ratio, 2).text);
    return phrase(arena, "%s %s than", figure_percent(fabs(1 - ratio)).text,
                  ratio < 1 ? "less" : "more");
}

static bool best_naive_is_baseline(const taut_result *result) {
    return result->backtest && result->backtest->best == NAIVE_MEAN &&
           naive_is_baseline(result, NAIVE_MEAN);
}

/* ", 68% less than predicting the mean", or than the best naive forecast. Where rows are series
 * that nobody has named, the mean is too weak a rival to boast of. */
static const char *rival_words(Arena *arena, const taut_result *result, const Measure *measure) {
    const Backtest *backtest = result->backtest;
    double error = measure_in(measure, &result->scores.test);
    double rival =
        measure_in(measure, backtest ? &backtest->naive[backtest->best] : &result->scores.baseline);
    if (isnan(error) || isnan(rival) || (result->likely_series && error < rival))
        return "";
    const char *gap = gap_words(arena, error / rival);
    if (backtest && error > rival && !is_a_draw(error / rival))
        return phrase(arena, ", %s the naive forecast's", gap);
    if (backtest && !best_naive_is_baseline(result))
        return phrase(arena, ", %s the best naive forecast: %s", gap, backtest->best_words);
    return phrase(arena, ", %s predicting the %s", gap, centre_words(result->loss).text);
}

static void add_defeat_verdict(const taut_result *result, const Measure *measure,
                               Document *document) {
    const Backtest *backtest = result->backtest;
    if (!backtest)
        return;
    double error = measure_in(measure, &result->scores.test);
    double naive = measure_in(measure, &backtest->naive[backtest->best]);
    if (error > naive && !is_a_draw(error / naive))
        add_verdict(document, "A naive forecast beats the model: %s, with %s %s.",
                    backtest->best_words, measure->heading, figure(naive, 3).text);
}

/* Rows that cannot be predicted are often the hardest, so leaving them out may flatter. */
static void add_unscored_verdict(const taut_result *result, const Measure *measure,
                                 Document *document) {
    const Scores *scores = &result->scores;
    int64_t unscored = scores->test.unscored;
    if (unscored == 0)
        return;
    add_verdict(document,
                "That leaves out %s of the test rows: %s that could not be predicted. With the %s "
                "as %s prediction, the %s is %s.",
                figure_percent((double)unscored / (double)scores->with_unscored.rows).text,
                grouped(unscored).text, centre_words(result->loss).text,
                plural(unscored, "its", "their"), measure->heading,
                figure(measure_in(measure, &scores->with_unscored), 3).text);
}

static void add_dropped_verdict(RowCounts rows, Document *document) {
    if (rows.dropped > rows.used)
        add_verdict(document,
                    "Most rows were left out for a missing cell, so this speaks only for the %s "
                    "of %s that are complete.",
                    grouped(rows.used).text, grouped(rows.used + rows.dropped).text);
}

static void add_error_verdict(const taut_result *result, const Measure *measure,
                              Document *document) {
    Arena *arena = document->arena;
    const taut_metrics *test = &result->scores.test;
    add_verdict(document, "%s %s%s.", setting_words(arena, result),
                error_words(arena, result, measure, test), rival_words(arena, result, measure));
    if (best_naive_is_baseline(result))
        add_verdict(document, "The mean is the best naive forecast here.");
    if (result->likely_series)
        add_verdict(document,
                    "Times repeat, so add --series %s to see whether that beats naive forecasts, "
                    "such as the last known value.",
                    result->likely_series);
    add_unscored_verdict(result, measure, document);
    if (isfinite(test->coverage))
        add_verdict(document, "The %s prediction intervals held %s of the test rows.",
                    level_words(result->level).text, figure_percent(test->coverage).text);
    if (loss_has_chosen_quantile(result->loss))
        add_verdict(document,
                    "%s of the test rows lay at or below their predictions, which aim at %s.",
                    figure_percent(test->below).text, level_words(result->loss.quantile).text);
}

static void add_test_verdict(const taut_result *result, Document *document) {
    add_defeat_verdict(result, result->loss.estimator->measure, document);
    add_error_verdict(result, result->loss.estimator->measure, document);
}

static void add_fit_verdict(const taut_result *result, Document *document) {
    const taut_metrics *train = &result->scores.train;
    const char *error =
        error_words(document->arena, result, result->loss.estimator->measure, train);
    if (result->loss.estimator->measure->is_root && train->r2 >= 0.005)
        add_verdict(document, "On these rows, the model has %s, and explains %s of its variation.",
                    error, figure_percent(train->r2).text);
    else
        add_verdict(document, "On these rows, the model has %s.", error);
    if (!(result->model && result->model->given))
        add_verdict(document, "Errors on new rows are usually larger; evaluate measures them.");
}

static void add_ranking_verdict(const taut_result *result, Document *document) {
    const char *best = model_words(document->arena, result, 0);
    const Measure *measure = result->ranked[0].standing.measure;
    add_defeat_verdict(&result->ranked[0], measure, document);
    int64_t rivals = 0;
    for (size_t i = 1; i < result->ranked_count; i++)
        rivals += !(result->ranked[i].standing.low > 0);
    if (rivals > 0)
        add_verdict(document, "The best is %s, but %s %s not clearly worse.", best,
                    grouped(rivals).text, plural(rivals, "other model is", "other models are"));
    else if (result->ranked_count > 1)
        add_verdict(document, "The best is clearly %s.", best);
    add_error_verdict(&result->ranked[0], measure, document);
}

static void add_forecast_verdict(const taut_result *result, Document *document) {
    const taut_result *backtest = result->forecast->evaluation;
    if (!backtest) {
        add_verdict(document, "There is too little history for a backtest, so these forecasts are "
                              "untested and have no intervals.");
        return;
    }
    add_test_verdict(backtest, document);
    double least = NAN;
    double greatest = NAN;
    for (size_t s = 0; s < result->forecast->series_count; s++) {
        least = fmin(least, result->forecast->series[s].error);
        greatest = fmax(greatest, result->forecast->series[s].error);
    }
    if (greatest > 2 * least)
        add_verdict(document, "That is over all series. Their own RMSEs run from %s to %s.",
                    figure(least, 3).text, figure(greatest, 3).text);
}

void describe_verdict(const taut_result *result, Document *document) {
    if (result->kind == RESULT_FIT)
        add_fit_verdict(result, document);
    else if (result->kind == RESULT_COMPARISON)
        add_ranking_verdict(result, document);
    else if (result->kind == RESULT_FORECAST)
        add_forecast_verdict(result, document);
    else
        add_test_verdict(result, document);
    add_dropped_verdict(result->rows, document);
}
