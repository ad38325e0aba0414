/* The pass that keeps each test row's error, by its place in its series. */
#include "design/reported.h"
#include "forecast/backtest.h"

typedef struct {
    const Backtester *backtester;
    size_t model;
} Request;

static PassNeeds needs(const Design *design, const void *opaque) {
    const Study *study = ((const Request *)opaque)->backtester->study;
    return (PassNeeds){.precise = scoring_pass.needs(design, &study->requests[ROLE_TEST]).precise,
                       .numbered = true};
}

static void keep_fold(const Request *request, size_t fold, const Rows *rows) {
    const Backtester *backtester = request->backtester;
    const Study *study = backtester->study;
    RowIndex selected[BATCH_ROWS];
    size_t count = rows_select(rows, study->split.folds[fold].test, selected);
    if (count == 0)
        return;
    const Predictor *predictor = &study_fold_fit(study, request->model, fold)->predictor;
    double left_side[BATCH_ROWS];
    double reported[BATCH_ROWS];
    linear_residuals(&predictor->linear, rows->design, rows, left_side);
    memcpy(reported, left_side, rows->count * sizeof *reported);
    residuals_to_reported(&predictor->linear, rows, reported);
    Outcomes outcomes = backtester->outcomes[request->model];
    double unscale = 1 / predictor_scale(predictor);
    double rescale = study_scale(study) * unscale;
    for (size_t i = 0; i < count; i++) {
        size_t row = selected[i];
        size_t end = end_index_of_row(&backtester->lags.history, &backtester->lags.ends,
                                      (size_t)rows->batch->first_row + row);
        if (end == NO_POSITION)
            continue;
        outcomes.reported[end] = reported[row] * rescale;
        if (outcomes.left_side)
            outcomes.left_side[end] = left_side[row] * unscale;
        if (backtester->weights && request->model == 0)
            backtester->weights[end] = row_weight(rows, row);
    }
}

static taut_status add(const PassContext *context, void *state, const Rows *rows) {
    (void)state;
    const Request *request = context->request;
    for (size_t fold = 0; fold < request->backtester->study->split.fold_count; fold++)
        keep_fold(request, fold, &rows[fold]);
    return TAUT_OK;
}

static const PassKind outcomes_pass = {.name = "outcomes", .needs = needs, .add = add};

taut_status outcomes_plan(Backtester *backtester) {
    Study *study = backtester->study;
    const History *history = &backtester->lags.history;
    const Job *job = study->job;
    size_t rows = backtester->lags.ends.count;
    Request *requests = NEW(job->scratch, Request, study->model_count);
    Pass *passes = NEW(job->scratch, Pass, study->model_count);
    backtester->outcomes = NEW(job->scratch, Outcomes, study->model_count);
    backtester->weights = job->options.weights ? history_blanks(history, rows) : NULL;
    TRY(arena_check(job->scratch, job->error));
    for (size_t model = 0; model < study->model_count; model++) {
        backtester->outcomes[model] =
            (Outcomes){history_blanks(history, rows),
                       backtester->of_forecast ? history_blanks(history, rows) : NULL};
        requests[model] = (Request){backtester, model};
        passes[model] = (Pass){.kind = &outcomes_pass, .request = &requests[model]};
        TRY(study_view_folds(study, model, ROLE_TEST, &passes[model]));
        scan_add(study_scan(study, ROLE_TEST), &passes[model]);
    }
    return arena_check(job->scratch, job->error);
}
