#include "checks/case.h"

#include "numeric/distributions.h"

bool slot_reads_only(const Design *design, Slot slot, ColumnTest *passes) {
    const Step *step = &design->program.steps[slot];
    if (step->operation == OP_NUMBER || step->on_labels)
        return step->operation == OP_NUMBER;
    if (step->operation == OP_COLUMN)
        return passes(design, &design->program.requests[step->left]);
    return slot_reads_only(design, step->left, passes) &&
           (!step_has_two_operands(step) || slot_reads_only(design, step->right, passes));
}

bool is_time_of_split(const Design *design, const ColumnRequest *column) {
    return design->spec.key.kind == KEY_TIME && strcmp(column->name, design->spec.key.column) == 0;
}

Estimate log_test_error(const Study *study, size_t model) {
    Loss loss = study->groups[model].loss;
    Scores scores = study_scores(study, model);
    Estimate estimate = draws_log_mean(draws_for_notes(study), series_of(model, SERIES_OWN));
    estimate.value = log(measure_in(loss.estimator->measure, &scores.test));
    estimate.std_error /= loss.estimator->measure->is_root ? 2 : 1;
    return estimate;
}

bool is_only_rounding(Loss loss, const Scores *scores) {
    return measure_in(loss.estimator->measure, &scores->test) <
           1e-9 * measure_in(loss.estimator->measure, &scores->baseline);
}

double inflation_by_fit(const Case *subject) {
    const Scores *scores = &subject->result->scores;
    const Split *split = &subject->study->split;
    bool apart = split->fold_count == 1 && !split->summary.leave_one_out && scores->train.rows > 0;
    return apart ? 1 + (double)scores->test.rows / (double)scores->train.rows : 1;
}

/* How many rows say as much as one independent row would: Kish's design effect. */
static double design_effect(const Case *subject) {
    Share missed = {series_of(subject->model, SERIES_MISSED), 1};
    Estimate alike = draws_estimate(draws_for_notes(subject->study), missed, (Share){0});
    Estimate independent = draws_estimate(&subject->study->rows, missed, (Share){0});
    return fmax(pow(alike.std_error / independent.std_error, 2), 1);
}

/* The binomial tail is one of the F distribution, which also takes counts that are not whole. */
double chance_of_so_many(const Case *subject, int64_t count, int64_t rows, double probability) {
    double effect = design_effect(subject) * inflation_by_fit(subject);
    double some = (double)count / effect;
    double rest = (double)(rows - count) / effect + 1;
    return f_upper_tail(some * (1 - probability) / (rest * probability), 2 * rest, 2 * some);
}

Grouped three_digits(double value) {
    if (fabs(value) >= 999.5 && fabs(value) < 1e15)
        return grouped(llround(value));
    Grouped out;
    print_to(out.text, sizeof out.text, "%.3g", value);
    return out;
}

Grouped percent(double share) {
    double nearest_end = 100 * fmin(share, 1 - share);
    int decimals = nearest_end > 0 && nearest_end < 1 ? (int)ceil(-log10(nearest_end)) : 0;
    Grouped out;
    print_to(out.text, sizeof out.text, "%.*f%%", decimals, 100 * share);
    return out;
}
