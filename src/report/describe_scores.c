/* The split, and the errors: overall, by fold, by level, by training size and by model. */
#include "report/describe.h"

/* ---- The split ------------------------------------------------------------------------------ */

static const char *keys_words(Arena *arena, const SplitSummary *split, KeyRange keys) {
    if (!split_is_ordered(split) || !isfinite(keys.first) || !isfinite(keys.last))
        return "";
    bool numbered = split->kind == SPLIT_LAST;
    Figure first = key_words(split, keys.first + numbered);
    if (keys.first == keys.last)
        return phrase(arena, "%s%s", numbered ? "row " : "", first.text);
    return phrase(arena, "%s%s to %s", numbered ? "rows " : "", first.text,
                  key_words(split, keys.last + numbered).text);
}

static const char *split_words(Arena *arena, const SplitSummary *split) {
    const char *seed =
        split->seed ? phrase(arena, " (seed %llu)", (unsigned long long)split->seed) : "";
    switch (split->kind) {
    case SPLIT_TIME:
        return phrase(arena, "by %s", split->column);
    case SPLIT_RANDOM:
        return phrase(arena, "at random%s", seed);
    case SPLIT_GROUP:
        return phrase(arena, "by %s, in whole groups%s", split->column, seed);
    case SPLIT_LAST:
        return "in file order";
    default:
        return "by file";
    }
}

static const char *count_words(Arena *arena, int64_t rows) {
    return phrase(arena, "%s %s", grouped(rows).text, plural(rows, "row ", "rows"));
}

static void add_part(Section *table, const char *name, int64_t rows, const char *extent) {
    add_cell(table, name);
    add_cell(table, count_words(table->arena, rows));
    add_cell(table, extent);
}

static void remark_on_resampling(Section *section, const taut_result *result) {
    const SplitSummary *split = &result->split;
    const char *how = split_words(section->arena, split);
    if (result->model && result->model->given)
        add_remark(section, "Split %s: the given coefficients are scored on each fold.", how);
    else if (split->leave_one_out)
        add_remark(section, "Each row is predicted by a fit on all the others.");
    else if (split_is_ordered(split))
        add_remark(section,
                   "Backtest %s: each of %zu windows is predicted by a fit on the rows before it.",
                   how, result->fold_count);
    else
        add_remark(section, "Split %s: each of %zu folds is predicted by a fit on the others.", how,
                   result->fold_count);
    if (split->gap > 0)
        add_remark(section, "A gap of %s%s lies before each window.",
                   figure_key(split->gap, false).text,
                   split->dated ? plural(split->gap == 1, " day", " days") : "");
}

void describe_split(const taut_result *result, Document *document) {
    if (result->kind != RESULT_EVALUATION)
        return;
    Arena *arena = document->arena;
    const SplitSummary *split = &result->split;
    const Scores *scores = &result->scores;
    Section *table = add_section(document, "The split");
    table->leads = true;
    if (result->fold_count > 0 || split->leave_one_out) {
        remark_on_resampling(table, result);
        return;
    }
    table->title = phrase(arena, "Split %s", split_words(arena, split));
    table->stubbed = true;
    add_column(table, "", ALIGN_LEFT);
    add_column(table, "", ALIGN_RIGHT);
    add_column(table, "", ALIGN_LEFT);
    add_part(table, "train", scores->train.rows, keys_words(arena, split, scores->train_keys));
    if (split->gap_rows > 0)
        add_part(table, "gap", split->gap_rows, "left out");
    add_part(table, "test", scores->test.rows + scores->test.unscored,
             split->test_file ? split->test_file : keys_words(arena, split, scores->test_keys));
}

/* ---- Errors --------------------------------------------------------------------------------- */

/* How a table's errors are rounded: one place for those that are squared, one for the others. */
typedef struct {
    FigureRange squared, plain;
} Rounding;

static void rounding_include(Rounding *rounding, const taut_metrics *metrics) {
    spread_include(&rounding->squared, metrics->mse);
    spread_include(&rounding->plain, metrics->rmse);
    spread_include(&rounding->plain, metrics->mae);
}

static void add_error(Section *table, double error, FigureRange spread) {
    add_figure(table, spread_figure(spread, error));
}

static const char *naive_words(Arena *arena, const Backtest *backtest, Naive naive) {
    if (naive == NAIVE_SEASONAL && backtest->season)
        return phrase(arena, "naive (%s before)", span_words(backtest->season, 1).text);
    static const char *const names[NAIVE_COUNT] = {"last value", "seasonal", "recent mean",
                                                   "series' mean"};
    return phrase(arena, "naive (%s)", names[naive]);
}

bool naive_is_baseline(const taut_result *result, Naive naive) {
    return naive == NAIVE_MEAN && result->backtest->series_count == 1 &&
           isnan(result->loss.quantile);
}

/* Without a season, the seasonal forecast is the last value again. */
static bool naive_is_shown(const taut_result *result, Naive naive) {
    return !naive_is_baseline(result, naive) &&
           (naive != NAIVE_SEASONAL || result->backtest->season);
}

void describe_errors(const taut_result *result, Document *document) {
    const Scores *scores = &result->scores;
    const taut_metrics *parts[3 + NAIVE_COUNT] = {&scores->train, &scores->test, &scores->baseline};
    const char *names[COUNT_OF(parts)] = {
        "train", "test", phrase(document->arena, "baseline (%s)", centre_words(result->loss).text)};
    size_t first = result->kind == RESULT_SCORE ? TAUT_TEST : TAUT_TRAIN;
    size_t last = result->kind == RESULT_FIT ? TAUT_TRAIN : TAUT_BASELINE;
    for (Naive naive = 0; result->backtest && naive < NAIVE_COUNT; naive++) {
        if (!naive_is_shown(result, naive))
            continue;
        parts[++last] = &result->backtest->naive[naive];
        names[last] = naive_words(document->arena, result->backtest, naive);
    }
    Rounding rounding = {0};
    FigureRange checks = {0};
    for (size_t i = first; i <= last; i++) {
        rounding_include(&rounding, parts[i]);
        spread_include(&checks, parts[i]->check);
    }

    Section *table = add_section(document, "Errors");
    table->leads = true;
    add_column(table, "", ALIGN_LEFT);
    ADD_NUMBER_COLUMNS(table, "MSE", "RMSE", "MAE", "check loss", "R²");
    for (size_t i = first; i <= last; i++) {
        add_cell(table, names[i]);
        add_error(table, parts[i]->mse, rounding.squared);
        add_error(table, parts[i]->rmse, rounding.plain);
        add_error(table, parts[i]->mae, rounding.plain);
        add_error(table, loss_has_chosen_quantile(result->loss) ? parts[i]->check : NAN, checks);
        add_figure(table, figure_ratio(parts[i]->r2));
    }
}

static void add_measure_column(Section *table, const char *part, const Measure *measure) {
    add_column(table, phrase(table->arena, "%s %s", part, measure->heading), ALIGN_POINT);
}

void describe_folds(const taut_result *result, Document *document) {
    if (result->fold_count == 0)
        return;
    const Measure *measure = result->loss.estimator->measure;
    FigureRange spread = {0};
    for (size_t i = 0; i < result->fold_count; i++)
        spread_include(&spread, measure_in(measure, &result->folds[i].test));

    Section *table = add_section(document, "Each fold");
    add_column(table, "fold", ALIGN_LEFT);
    add_column(table, "tested on", ALIGN_LEFT);
    ADD_NUMBER_COLUMNS(table, "train rows", "test rows");
    add_measure_column(table, "train", measure);
    add_measure_column(table, "test", measure);
    add_column(table, "baseline", ALIGN_POINT);
    for (size_t i = 0; i < result->fold_count; i++) {
        const Scores *fold = &result->folds[i];
        add_count(table, (int64_t)i + 1);
        add_cell(table, keys_words(document->arena, &result->split, fold->test_keys));
        add_count(table, fold->train.rows);
        add_count(table, fold->test.rows);
        add_error(table, measure_in(measure, &fold->train), spread);
        add_error(table, measure_in(measure, &fold->test), spread);
        add_error(table, measure_in(measure, &fold->baseline), spread);
    }
}

void describe_levels(const taut_result *result, Document *document) {
    enum { MOST_SHOWN = 40 };
    if (result->by_level_count == 0)
        return;
    size_t shown = size_min(result->by_level_count, MOST_SHOWN);
    Rounding rounding = {0};
    for (size_t i = 0; i < shown; i++)
        rounding_include(&rounding, &result->by_levels[i].test);

    Section *table = add_section(document, phrase(document->arena, "Test error by %s", result->by));
    add_column(table, result->by, ALIGN_LEFT);
    ADD_NUMBER_COLUMNS(table, "test rows", "unscored", "RMSE", "MAE", "check loss", "bias",
                       "in interval", "at or below");
    for (const LevelScore *level = result->by_levels; level < result->by_levels + shown; level++) {
        add_cell(table, level->level && *level->level ? level->level : "(missing)");
        add_count(table, level->test.rows);
        add_cell(table, level->test.unscored ? grouped(level->test.unscored).text : "");
        add_error(table, level->test.rmse, rounding.plain);
        add_error(table, level->test.mae, rounding.plain);
        add_error(table, loss_has_chosen_quantile(result->loss) ? level->test.check : NAN,
                  rounding.plain);
        add_figure(table, figure_at(level->test.bias, spread_place(rounding.plain)));
        add_figure(table, figure_percent(level->test.coverage));
        add_figure(table, figure_percent(loss_has_chosen_quantile(result->loss) ? level->test.below
                                                                                : NAN));
    }
    if (shown < result->by_level_count)
        add_remark(table, "These are the worst %zu of %s levels; the JSON has them all.", shown,
                   grouped((int64_t)result->by_level_count).text);
    add_remark(table, "A positive bias means that %s is higher than predicted.", result->target);
}

void describe_curve(const taut_result *result, Document *document) {
    if (result->curve_count == 0)
        return;
    const Measure *measure = result->loss.estimator->measure;
    FigureRange spread = {0};
    for (size_t i = 0; i < result->curve_count; i++)
        spread_include(&spread, measure_in(measure, &result->curve[i].test));

    Section *table = add_section(document, "As the training set grows");
    add_column(table, "train rows", ALIGN_POINT);
    add_measure_column(table, "train", measure);
    add_measure_column(table, "test", measure);
    add_column(table, "unscored", ALIGN_POINT);
    for (const CurvePoint *point = result->curve; point < result->curve + result->curve_count;
         point++) {
        add_count(table, point->train.rows);
        add_error(table, measure_in(measure, &point->train), spread);
        add_error(table, measure_in(measure, &point->test), spread);
        add_cell(table, point->test.unscored ? grouped(point->test.unscored).text : "");
    }
    add_remark(table, "More rows would help only if the test error is still falling at the end.");
}

/* Paired differences are known more finely than the errors themselves. */
static int difference_place(const Standing *standing, int error_place) {
    double width = standing->high - standing->low;
    int place = width > 0 ? place_of(width, 2) : error_place;
    return place < error_place ? place : error_place;
}

static void add_rival(Section *table, const char *name, const taut_metrics *metrics,
                      const Measure *measure, FigureRange spread) {
    add_cell(table, "");
    add_cell(table, name);
    add_error(table, measure_in(measure, metrics), spread);
    add_cell(table, "");
    add_cell(table, "");
    add_figure(table, figure_ratio(metrics->r2));
}

void describe_ranking(const taut_result *result, Document *document) {
    const Measure *measure = result->ranked[0].standing.measure;
    const taut_result *best = &result->ranked[0];
    FigureRange spread = {0};
    for (size_t i = 0; i < result->ranked_count; i++)
        spread_include(&spread, result->ranked[i].standing.value);
    int place = spread_place(spread);

    Section *table = add_section(document, "Ranking");
    table->leads = true;
    add_column(table, "", ALIGN_RIGHT);
    add_column(table, "model", ALIGN_LEFT);
    add_measure_column(table, "test", measure);
    add_column(table, "worse by", ALIGN_POINT);
    add_column(table, phrase(document->arena, "%s interval", level_words(best->level).text),
               ALIGN_RANGE);
    add_column(table, "R²", ALIGN_POINT);
    for (size_t i = 0; i < result->ranked_count; i++) {
        const Standing *standing = &result->ranked[i].standing;
        int fine = difference_place(standing, place);
        add_count(table, (int64_t)i + 1);
        add_cell(table, model_words(document->arena, result, i));
        add_figure(table, spread_figure(spread, standing->value));
        add_figure(table, figure_at(i > 0 ? standing->difference : NAN, fine));
        add_range(table, figure_at(standing->low, fine), figure_at(standing->high, fine));
        add_figure(table, figure_ratio(result->ranked[i].scores.test.r2));
    }
    const Backtest *backtest = best->backtest;
    if (backtest && !naive_is_baseline(best, backtest->best))
        add_rival(table, naive_words(document->arena, backtest, backtest->best),
                  &backtest->naive[backtest->best], measure, spread);
    add_rival(table, phrase(document->arena, "baseline (%s)", centre_words(best->loss).text),
              &best->scores.baseline, measure, spread);
}
