#include "checks/autocorrelation.h"

#include "design/clusters.h"
#include "estimators/squares/squares.h"
#include "table/thinned.h"

enum { RESIDUAL_SUM, ROW_COUNT, SUMS };

static PassNeeds needs(const Design *design, const void *opaque) {
    (void)design;
    const TimeResidualsRequest *request = opaque;
    return (PassNeeds){.precise = request->linear.precise,
                       .columns = {.items = &request->time, .count = 1}};
}

static taut_status start(const PassContext *context, void *state) {
    *(KeyedSums *)state = (KeyedSums){.arena = context->arena, .width = SUMS};
    return TAUT_OK;
}

static taut_status add(const PassContext *context, void *state, const Rows *rows) {
    const TimeResidualsRequest *request = context->request;
    const double *times = context->columns->numbers.high;
    double residuals[BATCH_ROWS];
    uint64_t keys[BATCH_ROWS];
    uint32_t places[BATCH_ROWS];
    linear_residuals(&request->linear, context->design, rows, residuals);
    size_t count = 0;
    for (size_t row = 0; row < rows->count; row++) {
        if (isnan(rows->keys[row]) || isnan(times[row]) || isnan(residuals[row]))
            continue;
        keys[count] = key_of_time(times[row]);
        residuals[count++] = residuals[row] * sqrt(row_weight(rows, row)) * request->scale;
    }
    TRY(keyed_sums_find(state, keys, count, places, context->error));
    for (size_t i = 0; i < count; i++) {
        double *sums = keyed_sums_row(state, places[i]).high;
        sums[RESIDUAL_SUM] += residuals[i];
        sums[ROW_COUNT]++;
    }
    return TAUT_OK;
}

static taut_status merge(const PassContext *context, void *total, const void *opaque) {
    const KeyedSums *part = opaque;
    for (size_t row = 0; row < part->count; row++) {
        uint32_t place = 0;
        TRY(keyed_sums_find(total, &part->rows[row].key, 1, &place, context->error));
        keyed_sums_add(total, &place, part, row, 1);
    }
    return TAUT_OK;
}

static void transfer_request(Wire *wire, void *opaque) {
    TimeResidualsRequest *request = opaque;
    linear_transfer(wire, &request->linear);
    WIRE(wire, request->scale);
    time_request_transfer(wire, &request->time);
}

static void transfer_state(Wire *wire, const PassContext *context, void *state) {
    (void)context;
    keyed_sums_transfer(wire, state);
}

const PassKind time_residuals_pass = {
    .name = "residuals by time",
    .request_size = sizeof(TimeResidualsRequest),
    .state_size = sizeof(KeyedSums),
    .needs = needs,
    .start = start,
    .add = add,
    .merge = merge,
    .transfer_request = transfer_request,
    .transfer_state = transfer_state,
};

ColumnRequest time_request(const Design *design) {
    const ColumnInfo *column =
        design->spec.time ? &design->spec.schema.columns[design->time] : NULL;
    if (!column || (column->type != COLUMN_DATE && column->type != COLUMN_NUMBER))
        return (ColumnRequest){0};
    return (ColumnRequest){.name = column->name, .column = design->time, .type = column->type};
}

void time_request_transfer(Wire *wire, ColumnRequest *request) {
    wire_string(wire, &request->name);
    WIRE(wire, request->column);
    WIRE(wire, request->type);
}

/* Sums over the times in order, of their residuals e and those before them. */
typedef struct {
    double squares;         /* e² */
    double steps;           /* (e - before)² */
    double products;        /* e before */
    double product_squares; /* (e before)² */
} Neighbours;

/* `mean` is taken off each row. */
static taut_status sum_neighbours(Arena *arena, const KeyedSums *times, double mean,
                                  Neighbours *out, taut_error *error) {
    const size_t *order = rows_by_time(arena, times);
    TRY(arena_check(arena, error));
    *out = (Neighbours){0};
    double before = 0;
    for (size_t i = 0; i < times->count; i++) {
        const double *sums = keyed_sums_row(times, order[i]).high;
        double residual = (sums[RESIDUAL_SUM] - mean * sums[ROW_COUNT]) / sqrt(sums[ROW_COUNT]);
        out->squares += residual * residual;
        out->steps += i > 0 ? (residual - before) * (residual - before) : 0;
        out->products += residual * before;
        out->product_squares += (residual * before) * (residual * before);
        before = residual;
    }
    return TAUT_OK;
}

/* An effect for each time leaves only rounding in the sums. */
static bool has_residuals(const KeyedSums *times, Neighbours sums) {
    return times->count > 1 && sums.squares > 1e-12 * (double)times->count;
}

taut_status durbin_watson_by_time(Arena *arena, const void *state, double *statistic,
                                  taut_error *error) {
    Neighbours sums;
    TRY(sum_neighbours(arena, state, 0, &sums, error));
    *statistic = has_residuals(state, sums) ? sums.steps / sums.squares : NAN;
    return TAUT_OK;
}

typedef struct {
    double correlation; /* of a time's residual with the one before */
    /* The products over their own spread, which neither outliers nor a changing variance fool */
    double z;
    double rows, times;
} Evidence;

static taut_status weigh_evidence(const Job *job, const KeyedSums *times, Evidence *evidence) {
    double totals[SUMS] = {0};
    for (size_t row = 0; row < times->count; row++)
        for (size_t k = 0; k < SUMS; k++)
            totals[k] += keyed_sums_row(times, row).high[k];
    Neighbours sums;
    TRY(sum_neighbours(job->scratch, times, totals[RESIDUAL_SUM] / totals[ROW_COUNT], &sums,
                       job->error));
    if (has_residuals(times, sums))
        *evidence =
            (Evidence){sums.products / sums.squares, sums.products / sqrt(sums.product_squares),
                       totals[ROW_COUNT], (double)times->count};
    return TAUT_OK;
}

static taut_status examine_first_rows(const Job *job, Pass pass, size_t rows, Evidence *evidence) {
    ThinnedSource first_rows = source_head(job->executor.source, job->executor.starts, rows);
    taut_options quiet = {.threads = 1};
    Executor executor = {
        .source = &first_rows.head, .options = &quiet, .arena = job->scratch, .error = job->error};
    taut_status status = executor_run_pass(&executor, &pass, job->scratch);
    if (status == TAUT_OK)
        return weigh_evidence(job, pass.state, evidence);
    return status == TAUT_BAD_DATA ? TAUT_OK : status; /* the fit did not need those dates */
}

static bool is_plain(Evidence evidence) {
    return evidence.correlation > 0.3 && evidence.z > 3;
}

static bool assumes_independence(const taut_model *model) {
    return model->loss.estimator->std_errors == SQUARES_STD_ERRORS && model->inference.variances &&
           !model->predictor.linear.each && model->design->cluster_count == 0;
}

taut_status check_autocorrelation(Job *job, const taut_model *model) {
    enum { FIRST_LOOK = 2048, SECOND_LOOK = 32768 }; /* rows */
    const double suspicious_z = 1.5;
    const Predictor *predictor = &model->predictor;
    double residual_sd = taut_model_statistic(model, "residual_sd") * predictor_scale(predictor);
    TimeResidualsRequest request = {predictor->linear, 1 / residual_sd,
                                    time_request(model->design)};
    /* Rows on other machines cannot be read in part. */
    if (!assumes_independence(model) || !(residual_sd > 0) || !job->executor.starts ||
        job->executor.source->kind->run_scan || !request.time.name)
        return TAUT_OK;
    Pass pass = {&time_residuals_pass, &request,
                 .view = layout_view(model_layout(model), model->design)};
    Evidence evidence = {0};
    TRY(examine_first_rows(job, pass, FIRST_LOOK, &evidence));
    if (!is_plain(evidence) && evidence.z > suspicious_z &&
        evidence.rows < (double)model->row_count)
        TRY(examine_first_rows(job, pass, SECOND_LOOK, &evidence));
    if (is_plain(evidence))
        notes_add(job->notes, NOTE_AUTOCORRELATED,
                  "The errors are alike from one %s to the next (correlation %.2f), so the "
                  "standard errors and p-values are likely too small. --se hac allows for that%s.",
                  request.time.name, evidence.correlation,
                  evidence.rows >= 2 * evidence.times
                      ? ", and so does --se cluster:COLUMN if a column tells many series apart"
                      : "");
    return TAUT_OK;
}
