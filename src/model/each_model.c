#include "model/each_model.h"

#include "model/explain.h"
#include "model/metrics.h"

EachTotals each_totals(const EachFits *fits) {
    EachTotals totals = {0};
    for (size_t i = 0; i < fits->present_count; i++) {
        const LevelSummary *level = &fits->summaries[fits->present[i]];
        if (level->outcome != LEVEL_FITTED)
            continue;
        totals.levels++;
        totals.rows += level->rows;
        totals.rank += level->rank;
        totals.precise |= level->precise;
        moments_merge(&totals.target, (Moments){level->errors.weight, level->mean, level->spread});
        error_sums_add(&totals.errors, level->errors);
    }
    return totals;
}

taut_metrics each_training_errors(EachTotals totals, Loss loss, double scale) {
    Errors errors = {.rows = totals.rows, .target = totals.target};
    taut_metrics metrics = metrics_of(&errors, totals.errors, loss.quantile, scale);
    if (isnan(loss.quantile))
        metrics.mae = NAN;
    return metrics;
}

taut_metrics level_training_errors(const taut_model *model, int32_t code) {
    const EachFits *fits = model_each(model);
    taut_metrics metrics = METRICS_UNDEFINED;
    if (level_outcome(fits, code) == LEVEL_ABSENT)
        return metrics;
    const LevelSummary *level = &fits->summaries[code];
    metrics.rows = level->rows;
    EachTotals own = {
        .rows = level->rows, .target.squares = level->spread, .errors = level->errors};
    const Units *units = &model->predictor.linear.units;
    if (units->levels) {
        own.errors = units->levels[code].errors;
        own.target.squares = units->levels[code].spread;
    }
    return level->outcome == LEVEL_FITTED
               ? each_training_errors(own, model->loss, predictor_scale(&model->predictor))
               : metrics;
}

/* ---- Coefficients --------------------------------------------------------------------------- */

void level_estimates(const taut_model *model, int32_t code, double *estimates) {
    LinearPredictor linear = model->predictor.linear;
    for (size_t j = 0; j < linear.layout.count; j++)
        estimates[j] = NAN;
    if (level_outcome(linear.each, code) != LEVEL_FITTED)
        return;
    LevelFit fit = level_fit(linear.each, &linear.layout, code);
    linear.layout.centres = fit.centres;
    linear.coefficients = fit.coefficients;
    Dd in_user_units[MOST_EACH_COLUMNS];
    linear_to_user(&linear, model->design, in_user_units);
    for (size_t j = 0; j < linear.layout.count; j++)
        if (!fit.aliased[j])
            estimates[j] = in_user_units[j].high + 0.0; /* never -0 */
}

/* The user's intercept is the height where every dense value is 0. */
static double unit_variance(const Layout *layout, const LevelFit *fit, size_t column) {
    Entry entries[MOST_EACH_COLUMNS];
    size_t count = 0;
    entries[count++] = (Entry){column, dd(1)};
    for (size_t v = 0; column < layout->intercept && v < layout->dense_count; v++)
        entries[count++] = (Entry){(size_t)layout->dense_columns[v], dd(-fit->centres[v])};
    return level_leverage(fit, layout->count, entries, count);
}

void level_coefficients(const taut_model *model, int32_t code, TQuantiles *quantiles,
                        taut_coefficient *coefficients) {
    const LinearPredictor *linear = &model->predictor.linear;
    const Layout *layout = &linear->layout;
    double estimates[MOST_EACH_COLUMNS];
    level_estimates(model, code, estimates);
    for (size_t j = 0; j < layout->count; j++) {
        coefficients[j] = model->coefficients[j];
        coefficients[j].estimate = estimates[j];
    }
    if (level_outcome(linear->each, code) != LEVEL_FITTED ||
        model->inference.kind == &NO_STD_ERRORS)
        return;
    LevelFit fit = level_fit(linear->each, layout, code);
    double degrees = (double)(fit.summary->rows - fit.summary->rank);
    if (degrees <= 0 || !fit.whitener)
        return;
    double reach = t_quantile_of(quantiles, (int64_t)degrees);
    for (size_t j = 0; j < layout->count; j++) {
        double variance = fit.summary->errors.squares / degrees;
        double working = sqrt(unit_variance(layout, &fit, j)) * sqrt(variance);
        if (!fit.aliased[j])
            coefficient_set_std_error(
                &coefficients[j], linear_in_user_units(linear, model->design, j, dd(working)).high,
                reach, degrees);
    }
}

static int32_t code_of_level(const taut_model *model, size_t level) {
    const EachFits *fits = model_each(model);
    return fits && level < fits->present_count ? fits->present[level] : LEVEL_MISSING;
}

const char *taut_model_each_label(const taut_model *model, size_t level, size_t column) {
    int32_t code = code_of_level(model, level);
    if (code == LEVEL_MISSING || column >= model->design->each.count)
        return NULL;
    /* The column's own dictionary has it terminated. */
    Levels *labels = each_column_levels(model->design, column);
    Text label = each_level_label(model->design, code, column);
    return levels_label(labels, levels_find(labels, label)).bytes;
}

void taut_model_each_coefficients(const taut_model *model, size_t level,
                                  taut_coefficient *coefficients) {
    TQuantiles quantiles = {.probability = (1 + model->level) / 2};
    int32_t code = code_of_level(model, level);
    if (code != LEVEL_MISSING)
        level_coefficients(model, code, &quantiles, coefficients);
}

/* ---- Notes ---------------------------------------------------------------------------------- */

enum { MOST_NAMED = 6 };

static Listing listing_of_levels(const Job *job) {
    return (Listing){.text.arena = job->scratch, .separator = "; ", .most = MOST_NAMED};
}

static void note_unfitted(const Job *job, const taut_model *model, LevelOutcome outcome,
                          const char *reason) {
    const EachFits *fits = model_each(model);
    Listing levels = listing_of_levels(job);
    for (const int32_t *code = fits->present; code < fits->present + fits->present_count; code++) {
        const LevelSummary *level = &fits->summaries[*code];
        if (level->outcome != outcome)
            continue;
        listing_add(&levels, "%s (%s %s)",
                    levels.count < MOST_NAMED ? each_level_name(job->scratch, model->design, *code)
                                              : "",
                    grouped(level->rows).text, plural(level->rows, "row", "rows"));
    }
    int64_t count = (int64_t)levels.count;
    if (count > 0)
        notes_add(job->notes, NOTE_UNFITTED_LEVELS,
                  "%s of the %s levels of %s %s %s, and so %s: %s.", grouped(count).text,
                  grouped((int64_t)fits->present_count).text, model->design->each.label,
                  plural(count, "has", "have"), reason,
                  fits->average ? "the average of the other fits" : "no fit and no predictions",
                  listing_end(&levels, "more"));
}

/* How many fitted levels have something in common, and the first of them. */
typedef struct {
    int64_t count;
    int32_t first;
} LevelTally;

static void tally_add(LevelTally *tally, bool counts, int32_t code) {
    if (counts && tally->count++ == 0)
        tally->first = code;
}

static const char *tally_words(const Job *job, const taut_model *model, LevelTally tally) {
    const char *first = each_level_words(job->scratch, model->design, tally.first);
    if (tally.count == 1)
        return first;
    return arena_print(job->scratch, "%s levels, such as %s", grouped(tally.count).text, first);
}

static void note_aliased(const Job *job, const taut_model *model) {
    const EachFits *fits = model_each(model);
    const Layout *layout = model_layout(model);
    Listing columns = listing_of_levels(job);
    for (size_t j = 0; j < layout->count; j++) {
        LevelTally aliased = {0};
        for (const int32_t *code = fits->present; code < fits->present + fits->present_count;
             code++)
            tally_add(&aliased,
                      level_outcome(fits, *code) == LEVEL_FITTED &&
                          level_fit(fits, layout, *code).aliased[j],
                      *code);
        if (aliased.count > 0)
            listing_add(&columns, "%s for %s", layout->names[j], tally_words(job, model, aliased));
    }
    if (columns.count > 0)
        notes_add(job->notes, NOTE_ALIASED,
                  "A column has no estimate where, in a level's own rows, it is constant or the "
                  "others determine it: %s.",
                  listing_end(&columns, "more columns"));
}

void each_explain(const Job *job, const taut_model *model) {
    const EachFits *fits = model_each(model);
    bool penalized = model->loss.estimator->penalty;
    note_unfitted(job, model, LEVEL_TOO_SMALL,
                  penalized ? "too few rows to tune a penalty"
                            : "fewer rows to fit than coefficients");
    note_unfitted(job, model, LEVEL_UNSTABLE,
                  "columns so nearly dependent, or so small, that no coefficient could be trusted");
    note_aliased(job, model);
    LevelTally recoded = {0};
    LevelTally saturated = {0};
    for (const int32_t *code = fits->present; code < fits->present + fits->present_count; code++) {
        const LevelSummary *level = &fits->summaries[*code];
        tally_add(&recoded, level->outcome == LEVEL_FITTED && level->own_reference, *code);
        tally_add(&saturated, level->outcome == LEVEL_FITTED && level->rows == level->rank, *code);
    }
    if (recoded.count > 0)
        notes_add(job->notes, NOTE_ALIASED,
                  "A factor's reference level is in none of the rows for %s. There its effects are "
                  "measured from the first level that is, which has no estimate.",
                  tally_words(job, model, recoded));
    if (saturated.count > 0 && !penalized)
        notes_add(job->notes, NOTE_NO_STD_ERRORS,
                  "There are as many coefficients as rows for %s. Such a fit passes through every "
                  "row, says nothing about its own error, and may predict wildly.",
                  tally_words(job, model, saturated));
}

taut_status each_explain_none(const Job *job, Loss loss, const Design *design, const Layout *layout,
                              const EachFits *fits) {
    int64_t most = 0;
    bool unstable = false;
    for (const LevelSummary *level = fits->summaries; level < fits->summaries + fits->count;
         level++) {
        most = level->rows > most ? level->rows : most;
        unstable |= level->outcome == LEVEL_UNSTABLE;
    }
    if (unstable)
        return FAIL_TABLE(
            &job->executor,
            "no level of %s can be fitted: the columns are so nearly dependent that no "
            "coefficient can be trusted\nfit one level by itself, with --where, to see which",
            design->each.label);
    if (loss.estimator->penalty)
        return FAIL_TABLE(
            &job->executor,
            "no level of %s has enough rows, times or groups to hold some out, so the "
            "penalty cannot be tuned\n"
            "give its strength with --lambda",
            design->each.label);
    return FAIL_TABLE(
        &job->executor,
        "no level of %s has enough rows for a fit of its own: the largest has %s, and "
        "the formula has %zu coefficients\nuse fewer terms, or a column of larger groups",
        design->each.label, grouped(most).text, layout->count);
}
