/* Threads format their own rows, and merging a state is writing it out. */
#include "evaluate/held_out.h"

#include "base/csv_cell.h"
#include "design/leverage.h"

typedef struct {
    const ScoringRequest *scoring;
    taut_writer writer;
    bool verbatim;
    bool has_key; /* the batch's last column, to be copied */
} Request;

typedef struct {
    size_t folds[BATCH_ROWS]; /* from 1; 0 for a row that is not held out */
    double predictions[BATCH_ROWS];
    double residuals[BATCH_ROWS]; /* in scaled units */
} Outcomes;

static void predict_fold(const PassContext *context, const Rows *rows, size_t fold,
                         Outcomes *outcomes) {
    const ScoringRequest *scoring = ((const Request *)context->request)->scoring;
    const Plane *plane = &scoring->predictors[fold].plane;
    RowIndex selected[BATCH_ROWS];
    size_t count = rows_select(rows, scoring->folds[fold].test, selected);
    if (count == 0)
        return;
    double predictions[BATCH_ROWS];
    double residuals[BATCH_ROWS];
    plane_predictions(plane, context->design, rows, predictions);
    plane_residuals(plane, context->design, rows, residuals);
    for (size_t i = 0; i < count; i++) {
        outcomes->folds[selected[i]] = fold + 1;
        outcomes->predictions[selected[i]] = predictions[selected[i]];
        outcomes->residuals[selected[i]] = residuals[selected[i]];
    }
}

static void leave_each_out(const PassContext *context, const Rows *rows, Outcomes *outcomes) {
    const Predictor *predictor = ((const Request *)context->request)->scoring->predictors;
    double scale = design_target(context->design)->scale;
    double leverages[BATCH_ROWS];
    leverage_of_rows(&predictor->plane, &predictor->inverse, context->design, rows, leverages);
    for (size_t row = 0; row < rows->count; row++) {
        if (!outcomes->folds[row])
            continue;
        double weight = row_weight(rows, row);
        double left_out = residual_left_out(outcomes->residuals[row], weight * leverages[row]);
        outcomes->predictions[row] -= (left_out - outcomes->residuals[row]) / scale;
        outcomes->residuals[row] = left_out;
    }
}

static void add_field(Buffer *out, double value, const char *end) {
    csv_add_number(out, value);
    buffer_append(out, end, 1);
}

static taut_status add(const PassContext *context, void *state, const Rows *rows) {
    const Request *request = context->request;
    const Design *design = context->design;
    Outcomes outcomes = {0};
    for (size_t fold = 0; fold < request->scoring->fold_count; fold++)
        predict_fold(context, rows, fold, &outcomes);
    if (request->scoring->leave_one_out)
        leave_each_out(context, rows, &outcomes);

    Buffer *out = state;
    out->arena = context->arena;
    double scale = design_target(design)->scale;
    for (size_t row = 0; row < rows->count; row++) {
        if (!outcomes.folds[row])
            continue;
        add_field(out, (double)batch_line(rows->batch, row), ",");
        if (request->has_key) {
            csv_add_text(out, rows->batch->columns[design->program.want_count].texts[row],
                         request->verbatim);
            buffer_append(out, ",", 1);
        }
        if (request->scoring->fold_count > 1)
            add_field(out, (double)outcomes.folds[row], ",");
        add_field(out, rows->values[design->dense_count].high[row] / scale, ",");
        add_field(out, outcomes.predictions[row], ",");
        add_field(out, outcomes.residuals[row] / scale, "\n");
    }
    return arena_check(context->arena, context->error);
}

static taut_status merge(const PassContext *context, void *total, const void *part) {
    (void)total;
    const Buffer *text = part;
    return writer_write(((const Request *)context->request)->writer, text->bytes, text->length,
                        context->error);
}

/* It has no transfer functions: a writer cannot leave its process. */
static const PassKind writing_pass = {
    .name = "held_out",
    .request_size = sizeof(Request),
    .state_size = sizeof(Buffer),
    .add = add,
    .merge = merge,
};

static taut_status write_header(const Job *job, const Request *request, const char *key) {
    Buffer header = {.arena = job->arena};
    buffer_add(&header, "line,");
    if (key) {
        csv_add_text(&header, text_of(key), request->verbatim);
        buffer_add(&header, ",");
    }
    buffer_add(&header, request->scoring->fold_count > 1 ? "fold," : "");
    buffer_add(&header, "actual,prediction,residual\n");
    TRY(arena_check(job->arena, job->error));
    return writer_write(request->writer, header.bytes, header.length, job->error);
}

taut_status held_out_write(const Study *study) {
    Job *job = study->tester;
    const Schema *schema = &job->executor.source->schema;
    Want key = {.name = study->split.summary.column, .form = FORM_CELLS};
    if (key.name) {
        TRY(schema_find(schema, key.name, &key.column, job->error));
        key.type = schema->columns[key.column].type;
    }
    Request request = {&study->requests[ROLE_TEST], job->options.held_out, job->options.verbatim,
                       key.name != NULL};
    TRY(write_header(job, &request, key.name));
    Scan scan = {
        .design = job->design,
        .wants = {&key, request.has_key, false},
        .precise = scoring_needs_precision(request.scoring),
        .numbered = true,
        .short_tasks = true,
        .passes = &(Pass){&writing_pass, &request, NULL},
        .pass_count = 1,
    };
    return executor_run(&job->executor, &scan, job->arena);
}
