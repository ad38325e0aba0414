#include "checks/drift.h"

#include "checks/checks.h"
#include "numeric/distributions.h"

/* How large a difference must be to matter. */
static const double MEAN_SHIFT = 0.5;     /* in the training rows' standard deviations */
static const double OUTSIDE_SHARE = 0.05; /* of the test rows */
static const double MOVED_SHARE = 0.2;    /* of the rows, between a factor's levels */

/* The chance of any false alarm, which the features share equally. */
static const double FALSE_ALARMS = 0.01;

enum { MOST_NAMED = 4 };

/* Functions of the time alone, such as a trend or the month, differ by definition. */
static bool follows_time(const Design *design, Slot slot) {
    if (design->spec.key.kind != KEY_TIME)
        return false;
    const Step *step = &design->program.steps[slot];
    if (step->operation == OP_NUMBER || step->on_labels)
        return step->operation == OP_NUMBER;
    if (step->operation == OP_COLUMN)
        return strcmp(design->program.requests[step->left].name, design->spec.key.column) == 0;
    bool binary = step->operation >= OP_ADD && step->operation <= OP_OR;
    return follows_time(design, step->left) && (!binary || follows_time(design, step->right));
}

/* A number can be a value twice, as in x + x:g. */
static bool is_watched(const Design *design, size_t value) {
    for (size_t earlier = 0; earlier < value; earlier++)
        if (design->values[earlier].slot == design->values[value].slot)
            return false;
    return value != design->dense_count && !follows_time(design, design->values[value].slot);
}

taut_status drift_watch_training(Drift *drift, Study *study, size_t model) {
    const Split *split = &study->split;
    const Design *design = study->groups[model].design;
    *drift = (Drift){0};
    if (split->summary.kind == SPLIT_RANDOM ||
        (split->fold_count > 1 && !split_is_ordered(&split->summary)))
        return TAUT_OK;
    bool *watched = NEW(study->job->scratch, bool, design->value_count);
    TRY(arena_check(study->job->scratch, study->job->error));
    for (size_t v = 0; v < design->value_count; v++)
        watched[v] = is_watched(design, v);
    ProfileRequest *request = &drift->requests[ROLE_TRAIN];
    *request = (ProfileRequest){split->folds[split->fold_count - 1].train, watched, NULL,
                                design->value_count};
    drift->passes[ROLE_TRAIN] = (Pass){&profile_pass, request, .view.design = design};
    scan_add(&study->fitting, &drift->passes[ROLE_TRAIN]);
    return TAUT_OK;
}

void drift_watch_test(Drift *drift, Study *study, size_t model) {
    if (!drift->passes[ROLE_TRAIN].kind)
        return;
    ProfileRequest *request = &drift->requests[ROLE_TEST];
    *request = drift->requests[ROLE_TRAIN];
    request->rows = study->split.folds[study->split.fold_count - 1].test;
    request->bounds = ((const Profile *)drift->passes[ROLE_TRAIN].state)->values;
    drift->passes[ROLE_TEST] =
        (Pass){&profile_pass, request, .view.design = study->models[model].designs[ROLE_TEST]};
    scan_add(study_scan(study, ROLE_TEST), &drift->passes[ROLE_TEST]);
}

typedef struct {
    const Design *design;
    const Profile *train, *test;
    double train_rows, test_rows;
    double significance; /* for each test of each feature */
    Listing findings;
} Contrast;

/* Student's test. */
static bool mean_has_moved(const Contrast *contrast, const ValueProfile *train,
                           const ValueProfile *test) {
    double shift = fabs(test->moments.mean - train->moments.mean);
    double degrees = contrast->train_rows + contrast->test_rows - 2;
    double std_error = sqrt((train->moments.squares + test->moments.squares) / degrees *
                            (1 / contrast->train_rows + 1 / contrast->test_rows));
    return shift > MEAN_SHIFT * sqrt(train->moments.squares / (contrast->train_rows - 1)) &&
           t_two_sided(shift / std_error, degrees) < contrast->significance;
}

/* If rows are alike, the chance that any k given places in their order all go to test rows is below
 * share^k, and k places can be divided between the two ends in k + 1 ways. */
static bool range_has_grown(const Contrast *contrast, const ValueProfile *test) {
    double outside = (double)test->outside;
    double share = contrast->test_rows / (contrast->train_rows + contrast->test_rows);
    return outside >= OUTSIDE_SHARE * contrast->test_rows &&
           (outside + 1) * pow(share, outside) < contrast->significance;
}

static void contrast_value(Contrast *contrast, size_t index) {
    const Value *value = &contrast->design->values[index];
    const ValueProfile *train = &contrast->train->values[index];
    const ValueProfile *test = &contrast->test->values[index];
    if (mean_has_moved(contrast, train, test))
        listing_add(&contrast->findings, "%s averages %s, against %s in training", value->label,
                    three_digits(test->moments.mean).text, three_digits(train->moments.mean).text);
    else if (range_has_grown(contrast, test))
        listing_add(&contrast->findings, "%s runs from %s to %s, against %s to %s in training",
                    value->label, three_digits(test->least).text, three_digits(test->greatest).text,
                    three_digits(train->least).text, three_digits(train->greatest).text);
}

static double share_in(const Profile *profile, size_t grouping, size_t cell) {
    const CellCounts *counts = &profile->groupings[grouping];
    return cell < counts->count ? (double)counts->rows[cell] / (double)profile->rows : 0;
}

/* Pearson's chi-squared test, and the share of rows that would have to change level. */
static void contrast_grouping(Contrast *contrast, size_t index) {
    const Grouping *grouping = &contrast->design->groupings[index];
    double chi_squared = 0;
    double moved = 0;
    double levels = 0;
    double largest = 0;
    size_t example = 0;
    for (size_t cell = 0; cell < levels_count(grouping->cells); cell++) {
        double train = share_in(contrast->train, index, cell);
        double test = share_in(contrast->test, index, cell);
        double change = fabs(test - train);
        if (train + test == 0)
            continue;
        levels++;
        moved += change / 2;
        chi_squared += change * change * contrast->train_rows * contrast->test_rows /
                       (train * contrast->train_rows + test * contrast->test_rows);
        bool tied =
            change == largest && text_compare(levels_label(grouping->cells, (int32_t)cell),
                                              levels_label(grouping->cells, (int32_t)example)) < 0;
        if (change > largest || tied) {
            largest = change;
            example = cell;
        }
    }
    if (moved >= MOVED_SHARE &&
        chi_squared_upper_tail(chi_squared, levels - 1) < contrast->significance)
        listing_add(&contrast->findings,
                    "%s is \"%.*s\" in %.0f%% of them, against %.0f%% in training", grouping->label,
                    TEXT_ARGS(levels_label(grouping->cells, (int32_t)example)),
                    100 * share_in(contrast->test, index, example),
                    100 * share_in(contrast->train, index, example));
}

static bool is_watched_grouping(const Design *design, const Grouping *grouping) {
    const Factor *factor = &design->factors[grouping->factors[0]];
    return grouping->factor_count == 1 &&
           (factor_is_of_column(factor) || !follows_time(design, factor->slot));
}

void drift_report(const Drift *drift, const Study *study, Notes *notes) {
    if (!drift->passes[ROLE_TEST].kind)
        return;
    const Design *design = drift->passes[ROLE_TEST].view.design;
    const Profile *train = drift->passes[ROLE_TRAIN].state;
    const Profile *test = drift->passes[ROLE_TEST].state;
    double tests = (double)(2 * (design->value_count - 1) + design->grouping_count);
    Contrast contrast = {
        .design = design,
        .train = train,
        .test = test,
        .train_rows = (double)train->rows,
        .test_rows = (double)test->rows,
        .significance = FALSE_ALARMS / tests,
        .findings = {.text.arena = study->job->scratch, .separator = "; ", .most = MOST_NAMED},
    };
    for (size_t v = 0; test->rows > 0 && v < design->value_count; v++)
        if (drift->requests[ROLE_TRAIN].watched[v])
            contrast_value(&contrast, v);
    for (size_t g = 0; test->rows > 0 && g < design->grouping_count; g++)
        if (is_watched_grouping(design, &design->groupings[g]))
            contrast_grouping(&contrast, g);
    if (contrast.findings.count == 0)
        return;
    listing_end(&contrast.findings, "more");
    Buffer *text = &contrast.findings.text;
    if (test->outside > 0)
        buffer_print(text, ". %s of the %s rows %s a value outside the training range",
                     grouped(test->outside).text, grouped(test->rows).text,
                     plural(test->outside, "has", "have"));
    else if (design->value_count > 1)
        buffer_add(text, ". None has a value outside the training range");
    notes_add(notes, NOTE_DRIFT, "The %s differ from the training rows: %s.",
              study->split.fold_count > 1 ? "last window's rows" : "test rows",
              buffer_string(text));
}
