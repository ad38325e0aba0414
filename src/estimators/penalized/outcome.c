#include "estimators/penalized/outcome.h"

#include "numeric/ranking.h"

/* In the target's scaled units, for a standard deviation of the column. */
static double effect_at(const Tuned *tuned, size_t step, size_t column) {
    const TrainingSet *training = &tuned->training;
    return matrix_get(&tuned->path, step, column).high * training->factors[column] *
           sqrt(training->spreads[column] / training->weight);
}

/* The usable columns by their effects at the chosen step, or else at the last. */
static const Ranked *rank_columns(Arena *arena, const Tuned *tuned) {
    const TrainingSet *training = &tuned->training;
    Ranked *ranked = NEW_RAW(arena, Ranked, training->usable_count);
    for (size_t i = 0; ranked && i < training->usable_count; i++) {
        size_t j = training->usable[i];
        double last = effect_at(tuned, tuned->path.rows - 1, j);
        ranked[i] = (Ranked){-fabs(effect_at(tuned, tuned->step, j)) - 1e-6 * fabs(last), 1, j};
    }
    if (ranked)
        rank_all(ranked, training->usable_count);
    return ranked;
}

static void keep_traces(Arena *arena, const Tuned *tuned, const Ranked *ranked, double target_scale,
                        PenaltyTraces *traces) {
    size_t count = size_min(MOST_TRACES, tuned->training.usable_count);
    *traces = (PenaltyTraces){count, NEW_RAW(arena, uint32_t, count),
                              NEW_RAW(arena, double, count *PATH_STEPS)};
    for (size_t i = 0; !arena->failed && i < count; i++) {
        traces->columns[i] = (uint32_t)ranked[i].row;
        for (size_t step = 0; step < PATH_STEPS; step++)
            traces->values[i * PATH_STEPS + step] =
                effect_at(tuned, step, ranked[i].row) / target_scale;
    }
}

static void find_suspects(const Tuned *tuned, const Ranked *ranked, Suspects *suspects) {
    const TrainingSet *training = &tuned->training;
    uint32_t columns[MOST_SUSPECTS + 1];
    size_t count = 0;
    for (; count < size_min(MOST_SUSPECTS, tuned->nonzero); count++)
        suspects->columns[count] = columns[count] = (uint32_t)ranked[count].row;
    columns[suspects->count = count] = (uint32_t)training->count;
    double entries[MOST_SUSPECTS + 1][MOST_SUSPECTS + 1];
    ColumnList all = {columns, count + 1};
    training_entries(training, all, all,
                     &(Matrix){all.count, all.count, COUNT_OF(entries), &entries[0][0], NULL});
    /* They stay in the units of the penalty, which change no ratio that the check takes. */
    double means[MOST_SUSPECTS + 1];
    for (size_t i = 0; i <= count; i++) {
        bool centred = training->free_column != NO_INDEX;
        means[i] = centred ? 0 : training->means[columns[i]] * training->factors[columns[i]];
        for (size_t j = 0; j <= i; j++)
            suspects->products[i][j] = dd(entries[i][j] - means[i] * means[j]);
    }
}

static taut_status keep_outcome(const Job *job, Loss loss, const Tuned *tuned, Fit *fit) {
    Arena *arena = job->scratch;
    Outcome *outcome = fit->work = NEW(arena, Outcome, 1);
    const Ranked *ranked = rank_columns(arena, tuned);
    TRY(arena_check(arena, job->error));
    outcome->residual_sum = tuned->residual_sum;
    outcome->penalty = (taut_penalty){.kind = loss.estimator->penalty,
                                      .alpha = loss.penalty.alpha,
                                      .lambda = tuned->lambda,
                                      .nonzero = tuned->nonzero};
    find_suspects(tuned, ranked, &outcome->suspects);
    fit->suspects = &outcome->suspects;
    if (!tuned->steps)
        return TAUT_OK;
    outcome->penalty.folds = tuned->fold_count;
    outcome->penalty.step_count = PATH_STEPS;
    outcome->penalty.path = NEW_COPY(arena, taut_penalty_step, tuned->steps, PATH_STEPS);
    keep_traces(arena, tuned, ranked, predictor_scale(&fit->predictor), &outcome->traces);
    return arena_check(arena, job->error);
}

taut_status outcome_publish(const Job *job, Loss loss, const Segments *segments, const Tuned *tuned,
                            Fit *fit) {
    const TrainingSet *training = &tuned->training;
    const Layout *layout = &segments->layout;
    size_t count = layout->count;
    Dd *coefficients = NEW_RAW(job->scratch, Dd, count);
    double *means = NEW_RAW(job->scratch, double, layout->dense_count);
    Dd mean = dd_sum(layout->centres[layout->dense_count], training->means[count]);
    *fit = (Fit){
        .rows = fit->rows,
        .predictor = {.linear = {.layout = *layout, .coefficients = coefficients},
                      .baseline = mean},
        .row_count = segments->rows,
        .weight = training->weight,
        .rank = tuned->nonzero + (training->free_column != NO_INDEX),
        .aliased = NEW(job->scratch, bool, count),
        .spreads = NEW_COPY(job->scratch, double, training->spreads, count + 1),
        .features = {means, segments->cell_rows, segments->cell_counts},
    };
    TRY(arena_check(job->scratch, job->error));
    for (size_t j = 0; j < count; j++)
        coefficients[j] = dd(tuned->coefficients[j]);
    for (size_t v = 0; v < layout->dense_count; v++)
        means[v] = layout->centres[v] + training->means[layout->dense_columns[v]];
    return keep_outcome(job, loss, tuned, fit);
}
