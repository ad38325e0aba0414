/* The fitted model: its coefficients, how it was found, and the checks on its residuals. */
#include "design/term_columns.h"
#include "report/describe.h"
#include "report/describe_each.h"
#include "report/describe_penalty.h"

/* An estimate is worth showing as far as its standard error's second digit. */
enum { STD_ERROR_DIGITS = 2, MOST_ESTIMATE_DIGITS = 7, BARE_DIGITS = 6 };

static int estimate_place(const taut_coefficient *coefficient) {
    int finest = place_of(coefficient->estimate, MOST_ESTIMATE_DIGITS);
    int place = place_of(coefficient->std_error, STD_ERROR_DIGITS);
    return coefficient->estimate != 0 && place < finest ? finest : place;
}

void add_estimate_columns(Section *table, const char *heading, double level) {
    add_column(table, heading, ALIGN_LEFT);
    ADD_NUMBER_COLUMNS(table, "estimate", "std error");
    add_column(table, phrase(table->arena, "%s interval", level_words(level).text), ALIGN_RANGE);
}

void add_estimate(Section *table, const taut_coefficient *coefficient, const char *undefined) {
    int place = estimate_place(coefficient);
    if (isnan(coefficient->estimate))
        add_cell(table, undefined);
    else if (coefficient->std_error > 0)
        add_figure(table, figure_at(coefficient->estimate, place));
    else
        add_figure(table, figure_trimmed(coefficient->estimate, BARE_DIGITS));
    add_figure(table, figure(coefficient->std_error, STD_ERROR_DIGITS));
    if (coefficient->std_error > 0)
        add_range(table, figure_at(coefficient->low, place), figure_at(coefficient->high, place));
    else
        add_cell(table, "");
}

static void add_coefficient(Section *table, const taut_coefficient *coefficient) {
    add_cell(table, coefficient->arbitrary ? phrase(table->arena, "%s *", coefficient->name)
                                           : coefficient->name);
    add_estimate(table, coefficient, "aliased");
    add_figure(table, figure_p_value(coefficient->p_value));
}

static void remark_on_std_errors(Section *table, const Inference *inference) {
    const char *remark = inference->remark ? inference->remark : inference->kind->remark;
    if (remark)
        add_remark(table, "%s", remark);
}

ColumnRun column_run(const taut_result *result, const Document *document, size_t first) {
    enum { LONGEST_OPEN_RUN = 12 };
    const Design *design = result->model->design;
    const Layout *layout = model_layout(result->model);
    bool folds =
        !document->is_page && !result->all_levels && layout->origins[first].block != DENSE_BLOCK;
    for (size_t t = 0; folds && t < design->terms.count; t++) {
        size_t end = first;
        while (end < layout->count &&
               term_has_column(&design->bound_terms[t], layout->origins[end]))
            end++;
        if (end - first > LONGEST_OPEN_RUN)
            return (ColumnRun){end - first, term_label(document->arena, &design->terms, t)};
    }
    return (ColumnRun){1, NULL};
}

void add_folded_row(Section *table, ColumnRun run) {
    add_cell(table, phrase(table->arena, "%s[...]", run.folded));
    for (size_t i = 1; i < table->column_count; i++)
        add_cell(table, "");
}

static void remark_on_folded(Section *table, const taut_model *model, size_t first, ColumnRun run) {
    double least = NAN;
    double greatest = NAN;
    for (size_t i = first; i < first + run.count; i++) {
        least = fmin(least, model->coefficients[i].estimate);
        greatest = fmax(greatest, model->coefficients[i].estimate);
    }
    const char *extent = isnan(least) ? "all aliased"
                                      : phrase(table->arena, "from %s to %s", figure(least, 3).text,
                                               figure(greatest, 3).text);
    add_remark(table, "%s has %s coefficients, %s; --all-levels lists them.", run.folded,
               grouped((int64_t)run.count).text, extent);
}

/* Returns whether any that it lists is arbitrary. */
static bool add_coefficients(Section *table, const taut_result *result, const Document *document) {
    const taut_model *model = result->model;
    const double *inflation = result->diagnostics ? result->diagnostics->inflation : NULL;
    bool any_arbitrary = false;
    ColumnRun run;
    for (size_t i = 0; i < model_layout(model)->count; i += run.count) {
        run = column_run(result, document, i);
        if (run.folded) {
            add_folded_row(table, run);
            remark_on_folded(table, model, i, run);
            continue;
        }
        any_arbitrary |= model->coefficients[i].arbitrary;
        add_coefficient(table, &model->coefficients[i]);
        add_figure(table, figure(inflation ? inflation[i] : NAN, 3));
    }
    return any_arbitrary;
}

static void remark_on_absorbed(Section *table, const taut_model *model) {
    const Effects *effects = &model->predictor.linear.effects;
    Buffer names = {.arena = table->arena};
    for (size_t f = 0; f < effects->factor_count; f++) {
        int64_t levels = (int64_t)effects_level_count(effects, f);
        buffer_print(&names, "%s%s (%s %s)",
                     f == 0                          ? ""
                     : f + 1 < effects->factor_count ? ", "
                                                     : " and ",
                     design_absorbed(model->design, f)->label, grouped(levels).text,
                     plural(levels, "level", "levels"));
    }
    if (effects->factor_count > 0)
        add_remark(table, "The fit also has an effect for each %s.", buffer_string(&names));
}

static Section *describe_estimates(const taut_result *result, Document *document) {
    const taut_model *model = result->model;
    Section *table = add_section(document, "Coefficients");
    add_estimate_columns(table, "", model->level);
    add_column(table, "p", ALIGN_RIGHT);
    add_column(table, "VIF", ALIGN_POINT);
    remark_on_slopes(table, model);
    if (add_coefficients(table, result, document))
        add_remark(table, "* These estimates are arbitrary: they also stand for an aliased column, "
                          "and change with the order of the terms.");
    if (result->diagnostics && result->diagnostics->inflation)
        add_remark(table, "A VIF (variance inflation factor) above 10 marks a column that the "
                          "others nearly determine.");
    remark_on_absorbed(table, model);
    if (model->inference.variances)
        remark_on_std_errors(table, &model->inference);
    return table;
}

void describe_coefficients(const taut_result *result, Document *document) {
    const taut_model *model = result->model;
    if (!model)
        return;
    if (model_each(model)) {
        describe_each_coefficients(result, document);
        if (model->loss.estimator->penalty)
            remark_on_penalty(add_section(document, "The penalty"), model);
        return;
    }
    Section *table = model->loss.estimator->penalty
                         ? describe_penalized_coefficients(result, document)
                         : describe_estimates(result, document);
    if (result->refitted && !model->given)
        add_remark(table,
                   "These coefficients are fitted on all %s rows; the test errors come from fits "
                   "that never saw their test rows.",
                   grouped(model->row_count).text);
}

/* ---- How the fit was found ------------------------------------------------------------------ */

static void remark_on_certificate(Section *section, const taut_result *result) {
    const taut_model *model = result->model;
    const taut_certificate *proof = &model->certificate;
    add_remark(section, "Proved optimal: %s %s%s above the fit, %s below it and %s on it.",
               grouped(proof->above).text, result->kind == RESULT_FIT ? "" : "fitted ",
               plural(proof->above, "row lies", "rows lie"), grouped(proof->below).text,
               grouped(proof->on).text);
    double quantile = model->loss.quantile;
    if (!loss_has_chosen_quantile(model->loss))
        add_remark(
            section,
            "Their pulls balance, so no shift or tilt lowers the total absolute error of %s.",
            figure_trimmed(proof->objective, 4).text);
    else
        add_remark(section,
                   "With a pull of %s for each row above and %s for each below they balance, so no "
                   "shift or tilt lowers the loss.",
                   figure_trimmed(quantile, BARE_DIGITS).text,
                   figure_trimmed(1 - quantile, BARE_DIGITS).text);
}

static void remark_on_least_squares(Section *section, const taut_model *model, bool with_criteria) {
    double residual_sd = taut_model_statistic(model, "residual_sd");
    double adjusted_r2 = taut_model_statistic(model, "adjusted_r2");
    double f_statistic = taut_model_statistic(model, "f_statistic");
    double f_p_value = taut_model_statistic(model, "f_p_value");
    if (isnan(residual_sd))
        return;
    Buffer line = {.arena = section->arena};
    if (model->predictor.linear.units.undone)
        buffer_print(&line, "For %s: ", design_target(model->design)->label);
    buffer_print(&line, "%s sd %s on %s %s of freedom", line.length ? "residual" : "Residual",
                 figure(residual_sd, 3).text, grouped(model->predictor.df_residual).text,
                 plural(model->predictor.df_residual, "degree", "degrees"));
    if (isfinite(adjusted_r2))
        buffer_print(&line, "; adjusted R² %s", figure_ratio(adjusted_r2).text);
    if (isfinite(taut_model_statistic(model, "within_r2")))
        buffer_print(&line, "; within R² %s",
                     figure_ratio(taut_model_statistic(model, "within_r2")).text);
    if (isfinite(f_statistic) && isfinite(f_p_value))
        buffer_print(&line, "; F %s, p %s", figure(f_statistic, 3).text,
                     figure_p_value(f_p_value).text);
    add_remark(section, "%s.", buffer_string(&line));
    double aic = taut_model_statistic(model, "aic");
    if (with_criteria && isfinite(aic))
        add_remark(section, "AIC %s; BIC %s.", figure_at(aic, -1).text,
                   figure_at(taut_model_statistic(model, "bic"), -1).text);
}

void describe_method(const taut_result *result, Document *document) {
    if (!result->model || result->model->given)
        return;
    const taut_model *model = result->model;
    Section *section = add_section(document, "The fit");
    if (model->certificate.optimal)
        remark_on_certificate(section, result);
    if (result->kind == RESULT_FIT)
        remark_on_least_squares(section, model, result->anova || result->diagnostics);
    int64_t steps = (int64_t)model->loss_history_count - 1;
    if (steps > 0)
        add_remark(section, "Gradient descent converged in %s %s, taking the MSE from %s to %s.",
                   grouped(steps).text, plural(steps, "step", "steps"),
                   figure(model->loss_history[0], 3).text,
                   figure(model->loss_history[steps], 3).text);
}

/* ---- Diagnostics ---------------------------------------------------------------------------- */

static void add_check(Section *table, const char *name, double value, const char *reading) {
    if (isnan(value))
        return;
    add_cell(table, name);
    add_figure(table, figure_at(value, fabs(value) < 100 ? -2 : 0));
    add_cell(table, reading);
}

/* The thresholds are rules of thumb, listed in docs/results.md. */
static const char *read_scale(double value, double low, double high, const char *const words[3]) {
    return words[(value >= low) + (value > high)];
}

static const char *read_spread(double p_value, const StdErrorKind *std_errors) {
    if (!(p_value < 0.05))
        return "little sign of unequal spread";
    return std_errors->assumes_equal_spread ? "the spread is unequal, which --se hc3 allows for"
                                            : "the spread is unequal";
}

static const char *read_order(Arena *arena, const Diagnostics *checks, const taut_model *model) {
    const char *neighbours =
        checks->time ? phrase(arena, "neighbours in %s", checks->time) : "neighbouring rows";
    if (checks->durbin_watson > 2.5)
        return phrase(arena, "%s err in opposite directions", neighbours);
    if (checks->durbin_watson >= 1.5)
        return phrase(arena, "little sign that %s err alike", neighbours);
    return phrase(arena, "%s err alike%s", neighbours,
                  model->design->cluster_count ? "" : ", so the intervals are too narrow");
}

static void describe_residual_checks(const taut_result *result, Document *document) {
    const Diagnostics *checks = result->diagnostics;
    static const char *const skew[] = {"a long tail below the fit", "roughly symmetric",
                                       "a long tail above the fit"};
    static const char *const tails[] = {"fewer large errors than a bell curve has",
                                        "tails like a bell curve's",
                                        "more large errors than a bell curve has"};
    Section *table = add_section(document, "Checks of the residuals");
    add_column(table, "residuals", ALIGN_LEFT);
    add_column(table, "value", ALIGN_POINT);
    add_column(table, "reading", ALIGN_LEFT);
    add_check(table, "Breusch-Pagan", checks->breusch_pagan,
              phrase(document->arena, "%s (p %s)",
                     read_spread(checks->breusch_pagan_p_value, result->model->inference.kind),
                     figure_p_value(checks->breusch_pagan_p_value).text));
    add_check(table, "Durbin-Watson", checks->durbin_watson,
              read_order(document->arena, checks, result->model));
    add_check(table, "skew", checks->skew, read_scale(checks->skew, -0.5, 0.5, skew));
    add_check(table, "excess kurtosis", checks->excess_kurtosis,
              read_scale(checks->excess_kurtosis, -1, 1, tails));
}

void describe_diagnostics(const taut_result *result, Document *document) {
    const Diagnostics *checks = result->diagnostics;
    if (!checks)
        return;
    describe_residual_checks(result, document);
    Section *table = add_section(document, "The most influential rows");
    add_column(table, "most influential", ALIGN_LEFT);
    ADD_NUMBER_COLUMNS(table, "Cook's distance", "leverage", "residual");
    for (size_t i = 0; i < checks->influential_count; i++) {
        const InfluentialRow *row = &checks->influential[i];
        add_cell(table, phrase(document->arena, "%s %s%s%s", checks->in_file ? "line" : "row",
                               figure_key((double)row->line, false).text, row->file ? " of " : "",
                               row->file ? row->file : ""));
        add_figure(table, figure(row->cooks_distance, 2));
        add_figure(table, figure(row->leverage, 2));
        add_figure(table, figure(row->residual, 3));
    }
}
