/* Test rows whose features have moved to where the fit had few rows or none, by enough to matter to
 * its predictions. Of a backtest it looks at the last window. A random split or cross-validation
 * has no drift to find. Numbers are scaled as the fit's are. */
#include "checks/case.h"

#include "numeric/distributions.h"

/* A season alone moves a mean by at most the root of 2. */
static const double MEAN_SHIFT = 2;       /* in the training rows' standard deviations */
static const double OUTSIDE_SHARE = 0.05; /* of the test rows */
static const double LEAST_EFFECT = 0.5;   /* on the predictions, in training RMSEs */

/* The chance of any false alarm, which the features share equally. */
static const double FALSE_ALARMS = 0.01;

enum { MOST_NAMED = 4 };

/* Functions of the time alone, such as a trend or the month, differ by definition. */
static bool follows_time(const Design *design, Slot slot) {
    return design->spec.key.kind == KEY_TIME && slot_reads_only(design, slot, is_time_of_split);
}

/* A number can be a value twice, as in x + x:g. */
static bool is_watched(const Design *design, size_t value) {
    for (size_t earlier = 0; earlier < value; earlier++)
        if (design->values[earlier].slot == design->values[value].slot)
            return false;
    return value != design->dense_count && !follows_time(design, design->values[value].slot);
}

/* Enough to tell whether the target has seasons. */
static size_t month_stride(const Study *study) {
    enum { SAMPLE_ROWS = 2000 };
    size_t rows = (size_t)study->job->executor.source->row_estimate;
    return study->split.summary.dated ? rows / SAMPLE_ROWS + 1 : 0;
}

taut_status plan_profile(Case *subject) {
    const Study *study = subject->study;
    const Split *split = &study->split;
    if (split->summary.kind == SPLIT_RANDOM ||
        (split->fold_count > 1 && !split_is_ordered(&split->summary)))
        return TAUT_OK;
    const Design *design = study->groups[subject->model].design;
    const Fit *fit = study_fold_fit(study, subject->model, split->fold_count - 1);
    bool *watched = NEW(study->job->scratch, bool, design->value_count);
    TRY(arena_check(study->job->scratch, study->job->error));
    for (size_t v = 0; v < design->value_count; v++)
        watched[v] = is_watched(design, v);
    subject->profile_request = (ProfileRequest){split->folds[split->fold_count - 1].test, watched,
                                                fit->predictor.linear.layout.ranges,
                                                design->value_count, month_stride(study)};
    subject->profile = (Pass){&profile_pass, &subject->profile_request,
                              .view = study_view(study, subject->model, fit, ROLE_TEST)};
    return TAUT_OK;
}

typedef struct {
    const Design *design;
    const Fit *fit;
    const Layout *layout;
    const Profile *test;
    double train_rows, test_rows;
    double least_effect;
    double significance; /* for each test of each feature */
    Listing findings;
    const Spline *last_named;
} Contrast;

/* 0 for a reference level. */
static double cell_coefficient(const Contrast *contrast, size_t block, size_t cell) {
    int32_t column = layout_column_of(&contrast->layout->blocks[block], (int32_t)cell);
    return column < 0 ? 0 : contrast->fit->predictor.linear.coefficients[column].high;
}

/* ---- Numbers -------------------------------------------------------------------------------- */

/* The most that a prediction moves for each unit of a value, at any level of the factors. */
static double steepest_slope(const Contrast *contrast, size_t value) {
    const Design *design = contrast->design;
    const Dd *coefficients = contrast->fit->predictor.linear.coefficients;
    double shared =
        value < design->dense_count ? coefficients[contrast->layout->dense_columns[value]].high : 0;
    double steepest = fabs(shared);
    for (size_t b = 0; b < design->block_count; b++) {
        int entry = design->blocks[b].value;
        if (entry == NO_INDEX || design->values[entry].slot != design->values[value].slot)
            continue;
        for (size_t cell = 0; cell < contrast->layout->blocks[b].cell_count; cell++)
            steepest = fmax(steepest, fabs(shared + cell_coefficient(contrast, b, cell)));
    }
    return steepest;
}

/* Empty unless the value is a column of its own. */
static Moments training_moments(const Contrast *contrast, size_t value) {
    const Fit *fit = contrast->fit;
    if (value >= contrast->design->dense_count)
        return (Moments){0};
    size_t column = (size_t)contrast->layout->dense_columns[value];
    return (Moments){fit->weight, fit->features.means[value], fit->spreads[column]};
}

/* Student's test. */
static bool mean_has_moved(const Contrast *contrast, Moments train, Moments test, double slope) {
    double shift = fabs(test.mean - train.mean);
    double sd = sqrt(train.squares / train.weight);
    double std_error = sd * sqrt(1 / contrast->train_rows + 1 / contrast->test_rows);
    return shift > MEAN_SHIFT * sd && shift * slope > contrast->least_effect &&
           t_two_sided(shift / std_error, contrast->train_rows - 1) < contrast->significance;
}

/* If rows are alike, the chance that any k given places in their order all go to test rows is below
 * share^k, and k places can be divided between the two ends in k + 1 ways. */
static bool range_has_grown(const Contrast *contrast, const ValueProfile *test, double slope) {
    double outside = (double)test->outside;
    double share = contrast->test_rows / (contrast->train_rows + contrast->test_rows);
    return outside >= OUTSIDE_SHARE * contrast->test_rows &&
           sqrt(test->excess / contrast->test_rows) * slope > contrast->least_effect &&
           (outside + 1) * pow(share, outside) < contrast->significance;
}

static void name_ranges(Contrast *contrast, const char *label, ValueRange test, ValueRange train,
                        double scale) {
    listing_add(&contrast->findings, "%s runs from %s to %s, against %s to %s in training", label,
                three_digits(test.least / scale).text, three_digits(test.greatest / scale).text,
                three_digits(train.least / scale).text, three_digits(train.greatest / scale).text);
}

/* A spline's columns mean nothing to a reader, so its argument is named for them, once. */
static void name_argument(Contrast *contrast, size_t index) {
    const Spline *spline = &contrast->design->program.splines[index];
    const double *knots = contrast->layout->learnt->knots + spline->first_knot;
    ValueRange test = contrast->test->arguments[index];
    if (spline != contrast->last_named && test.least <= test.greatest)
        name_ranges(contrast, spline->argument.label, test,
                    (ValueRange){knots[0], knots[spline->df]}, 1);
    contrast->last_named = spline;
}

static void contrast_value(Contrast *contrast, size_t index) {
    const Value *value = &contrast->design->values[index];
    const Step *step = &contrast->design->program.steps[value->slot];
    const ValueProfile *test = &contrast->test->values[index];
    Moments train = training_moments(contrast, index);
    double slope = steepest_slope(contrast, index);
    double scale = value_scale(contrast->layout->scales, index);
    bool moved = mean_has_moved(contrast, train, test->moments, slope);
    if (!moved && !range_has_grown(contrast, test, slope))
        return;
    if (step->operation == OP_SPLINE)
        name_argument(contrast, step->index);
    else if (moved)
        listing_add(&contrast->findings, "%s averages %s, against %s in training", value->label,
                    three_digits(test->moments.mean / scale).text,
                    three_digits(train.mean / scale).text);
    else
        name_ranges(contrast, value->label, (ValueRange){test->least, test->greatest},
                    contrast->layout->ranges[index], scale);
}

/* ---- Factors -------------------------------------------------------------------------------- */

/* The shares of the rows that are in one cell of a grouping. */
typedef struct {
    double train, test;
} Shares;

static Shares shares_in(const Contrast *contrast, size_t grouping, size_t cell) {
    const FeatureSummary *train = &contrast->fit->features;
    const CellCounts *test = &contrast->test->groupings[grouping];
    return (Shares){cell < train->cell_counts[grouping]
                        ? (double)train->cell_rows[grouping][cell] / contrast->train_rows
                        : 0,
                    cell < test->count ? (double)test->rows[cell] / contrast->test_rows : 0};
}

/* What being in a cell adds to a prediction, apart from any slopes. */
static double cell_effect(const Contrast *contrast, size_t grouping, size_t cell) {
    double effect = 0;
    for (size_t b = 0; b < contrast->design->block_count; b++) {
        const Block *block = &contrast->design->blocks[b];
        if (block->grouping == grouping && block->value == NO_INDEX)
            effect += cell_coefficient(contrast, b, cell);
    }
    return effect;
}

/* A factor is judged as the number that it adds to the prediction. Unseen levels have none. */
static bool effect_has_moved(const Contrast *contrast, size_t grouping) {
    Moments train = {0};
    Moments test = {0};
    for (size_t cell = 0; cell < contrast->test->groupings[grouping].count; cell++) {
        Shares shares = shares_in(contrast, grouping, cell);
        double effect = cell_effect(contrast, grouping, cell);
        moments_merge(&train, (Moments){shares.train, effect, 0});
        moments_merge(&test, (Moments){shares.train > 0 ? shares.test : 0, effect, 0});
    }
    return test.weight > 0 && mean_has_moved(contrast, train, test, 1);
}

/* It names the level that has gained most. Codes depend on the threads, so labels break ties. */
static void contrast_grouping(Contrast *contrast, size_t index) {
    const Grouping *grouping = &contrast->design->groupings[index];
    if (!effect_has_moved(contrast, index))
        return;
    Text example = {0};
    Shares most = {INFINITY, 0};
    for (size_t cell = 0; cell < contrast->test->groupings[index].count; cell++) {
        Shares shares = shares_in(contrast, index, cell);
        Text label = levels_label(grouping->cells, (int32_t)cell);
        double lead = (shares.test - shares.train) - (most.test - most.train);
        if (lead > 0 || (lead == 0 && text_compare(label, example) < 0)) {
            most = shares;
            example = label;
        }
    }
    listing_add(&contrast->findings, "%s is \"%.*s\" in %s of them, against %s in training",
                grouping->label, TEXT_ARGS(example), percent(most.test).text,
                percent(most.train).text);
}

static bool is_watched_grouping(const Design *design, const Grouping *grouping) {
    const Factor *factor = &design->factors[grouping->factors[0]];
    return grouping->factor_count == 1 &&
           (factor_is_of_column(factor) || !follows_time(design, factor->slot));
}

static void note_drift(const Case *subject, Contrast *contrast) {
    const Profile *test = contrast->test;
    listing_end(&contrast->findings, "more");
    Buffer *text = &contrast->findings.text;
    if (test->outside > 0)
        buffer_print(text, ". %s of the %s rows %s a value outside the training range",
                     grouped(test->outside).text, grouped(test->rows).text,
                     plural(test->outside, "has", "have"));
    notes_add(&subject->result->notes, NOTE_DRIFT,
              "The %s differ from the training rows by enough to move the predictions: %s.",
              subject->study->split.fold_count > 1 ? "last window's rows" : "test rows",
              buffer_string(text));
}

void check_drift(Case *subject) {
    const Study *study = subject->study;
    const Profile *test = subject->profile.state;
    const Fit *fit = study_fold_fit(study, subject->model, study->split.fold_count - 1);
    if (!test || test->rows == 0 || !fit->features.means)
        return;
    const Design *design = subject->profile.view.design;
    double tests = (double)(2 * (design->value_count - 1) + design->grouping_count);
    const Units *units = &fit->predictor.linear.units;
    Contrast contrast = {
        .design = design,
        .fit = fit,
        .layout = &fit->predictor.linear.layout,
        .test = test,
        .train_rows = (double)fit->row_count,
        .test_rows = (double)test->rows,
        .least_effect = LEAST_EFFECT * (units->undone ? units->left_side_rmse
                                                      : subject->result->scores.train.rmse *
                                                            predictor_scale(&fit->predictor)),
        .significance = FALSE_ALARMS / tests,
        .findings = {.text.arena = study->job->scratch, .separator = "; ", .most = MOST_NAMED},
    };
    for (size_t v = 0; v < design->value_count; v++)
        if (subject->profile_request.watched[v])
            contrast_value(&contrast, v);
    for (size_t g = 0; g < design->grouping_count; g++)
        if (is_watched_grouping(design, &design->groupings[g]))
            contrast_grouping(&contrast, g);
    if (contrast.findings.count > 0)
        note_drift(subject, &contrast);
}
