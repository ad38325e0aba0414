/* Threads format their own rows, and merging a state is writing it out. Other machines have no
 * writer, so there the lines pile up until they reach the driver. */
#include "evaluate/held_out.h"

#include "csv/write.h"
#include "design/reported.h"
#include "model/explain.h"
#include "model/kept.h"

typedef struct {
    ScoringRequest *scoring;
    taut_writer writer;
    const taut_source *files; /* the source, if it has several */
    bool verbatim;
    ColumnRequests kept; /* the series, the split's column, and those asked for */
} Request;

typedef struct {
    Buffer text;

    /* Scratch */
    CsvColumn *columns;
    Text (*kept)[BATCH_ROWS];
} State;

/* The columns of a batch's lines. Each starts with an entry for every row of the batch, and then
 * closes up on those that are held out. */
typedef struct {
    Text files[BATCH_ROWS];
    double lines[BATCH_ROWS];
    Text (*kept)[BATCH_ROWS];
    double folds[BATCH_ROWS]; /* from 1; 0 for a row that is not held out */
    double actuals[BATCH_ROWS];
    double predictions[BATCH_ROWS];
    double residuals[BATCH_ROWS];
} Outcomes;

static void predict_fold(const PassContext *context, const Rows *rows, size_t fold,
                         Outcomes *outcomes) {
    const ScoringRequest *scoring = ((const Request *)context->request)->scoring;
    const Predictor *predictor = &scoring->fits[fold].predictor;
    RowIndex selected[BATCH_ROWS];
    size_t count = rows_select(rows, scoring->folds[fold].test, selected);
    if (count == 0)
        return;
    double predictions[BATCH_ROWS];
    double residuals[BATCH_ROWS];
    double left_out[BATCH_ROWS];
    const LinearPredictor *linear = &predictor->linear;
    reported_predictions(linear, rows, predictions);
    linear_residuals(linear, context->design, rows, residuals);
    if (scoring->leave_one_out) {
        residuals_left_out(predictor, rows, residuals, left_out);
        left_out_to_reported(linear, rows, residuals, scoring->fits[fold].total_weight, left_out);
    }
    residuals_to_reported(linear, rows, residuals);
    double scale = predictor_scale(predictor);
    for (size_t i = 0; i < count; i++) {
        size_t row = selected[i];
        double residual = scoring->leave_one_out ? left_out[row] : residuals[row];
        outcomes->folds[row] = (double)(fold + 1);
        outcomes->predictions[row] = predictions[row] - (residual - residuals[row]) / scale;
        outcomes->residuals[row] = residual / scale;
    }
}

static size_t close_up(const PassContext *context, const Rows *rows, Outcomes *outcomes) {
    const Request *request = context->request;
    const Predictor *predictor = &request->scoring->fits->predictor;
    double scale = predictor_scale(predictor);
    double room[BATCH_ROWS];
    const double *targets = reported_targets(&predictor->linear, rows, room);
    const taut_source *files = request->files;
    RowIndex held[BATCH_ROWS];
    size_t count = rows_select(&(Rows){.keys = outcomes->folds, .count = rows->count},
                               subset_between(1, INFINITY), held);
    for (size_t i = 0; i < count; i++) {
        size_t row = held[i];
        outcomes->lines[i] = (double)batch_line(rows->batch, row);
        if (files) {
            Place place = source_place(files, batch_line(rows->batch, row));
            outcomes->files[i] = text_of(place.name);
            outcomes->lines[i] = (double)place.line;
        }
        for (size_t k = 0; k < request->kept.count; k++)
            outcomes->kept[k][i] = context->columns[k].texts[row];
        outcomes->folds[i] = outcomes->folds[row];
        outcomes->actuals[i] = targets[row] / scale;
        outcomes->predictions[i] = outcomes->predictions[row];
        outcomes->residuals[i] = outcomes->residuals[row];
    }
    return count;
}

static PassNeeds needs(const Design *design, const void *opaque) {
    const Request *request = opaque;
    return (PassNeeds){.precise = scoring_pass.needs(design, request->scoring).precise,
                       .numbered = true,
                       .state_grows = true,
                       .columns = request->kept};
}

static taut_status start(const PassContext *context, void *opaque) {
    State *state = opaque;
    size_t kept = ((const Request *)context->request)->kept.count;
    state->text.arena = context->arena;
    state->columns = NEW(context->arena, CsvColumn, 1 + kept + MOST_NUMBER_COLUMNS);
    state->kept = arena_raw(context->arena, kept, sizeof *state->kept);
    return arena_check(context->arena, context->error);
}

static taut_status add(const PassContext *context, void *opaque, const Rows *rows) {
    const Request *request = context->request;
    State *state = opaque;
    Outcomes outcomes;
    outcomes.kept = state->kept;
    memset(outcomes.folds, 0, sizeof outcomes.folds);
    for (size_t fold = 0; fold < request->scoring->fold_count; fold++)
        predict_fold(context, &rows[fold], fold, &outcomes);

    CsvColumn *columns = state->columns;
    size_t count = 0;
    if (request->files)
        columns[count++].texts = outcomes.files;
    columns[count++].numbers = outcomes.lines;
    for (size_t k = 0; k < request->kept.count; k++)
        columns[count++].texts = outcomes.kept[k];
    if (request->scoring->fold_count > 1)
        columns[count++].numbers = outcomes.folds;
    columns[count++].numbers = outcomes.actuals;
    columns[count++].numbers = outcomes.predictions;
    columns[count++].numbers = outcomes.residuals;
    csv_add_lines(&state->text, &(CsvLines){columns, count, close_up(context, rows, &outcomes),
                                            request->verbatim});
    return arena_check(context->arena, context->error);
}

static taut_status merge(const PassContext *context, void *total, const void *part) {
    taut_writer writer = ((const Request *)context->request)->writer;
    const Buffer *text = &((const State *)part)->text;
    if (writer.write)
        return writer_write(writer, text->bytes, text->length, context->error);
    buffer_append(&((State *)total)->text, text->bytes, text->length);
    return arena_check(context->arena, context->error);
}

static void transfer_request(Wire *wire, void *opaque) {
    Request *request = opaque;
    if (WIRE_NEW(wire, request->scoring, 1))
        scoring_pass.transfer_request(wire, request->scoring);
    WIRE(wire, request->verbatim);
    WIRE(wire, request->kept.count);
    if (!WIRE_NEW(wire, request->kept.items, request->kept.count))
        return;
    for (size_t k = 0; k < request->kept.count; k++) {
        ColumnRequest *column = (ColumnRequest *)&request->kept.items[k];
        wire_string(wire, &column->name);
        WIRE(wire, column->type);
        WIRE(wire, column->form);
    }
}

static void transfer_state(Wire *wire, const PassContext *context, void *state) {
    (void)context;
    Buffer *text = &((State *)state)->text;
    WIRE(wire, text->length);
    WIRE_ARRAY(wire, text->bytes, text->length);
}

const PassKind held_out_pass = {
    .name = "held_out",
    .request_size = sizeof(Request),
    .state_size = sizeof(State),
    .needs = needs,
    .start = start,
    .add = add,
    .merge = merge,
    .transfer_request = transfer_request,
    .transfer_state = transfer_state,
};

static taut_status write_header(const Study *study, const Request *request, const Kept *kept) {
    static const char *const taken[] = {"file",       "line",     "fold", "actual",
                                        "prediction", "residual", NULL};
    const Job *job = study->job;
    Buffer header = {.arena = job->scratch};
    buffer_add(&header, request->files ? "file,line," : "line,");
    kept_write_names(job, kept, taken, &header);
    buffer_add(&header, study->split.fold_count > 1 ? "fold," : "");
    buffer_add(&header, "actual,prediction,residual\n");
    TRY(arena_check(job->scratch, job->error));
    return writer_write(job->options.held_out, header.bytes, header.length, job->error);
}

/* The header belongs to no one file, so this asks about a line past the end. */
static bool has_many_files(const taut_source *source) {
    return file_among_many(source, INT32_MAX) != NULL;
}

taut_status held_out_plan(Study *study) {
    const Job *job = study->job;
    const taut_source *source = study->executors[ROLE_TEST]->source;
    Kept kept;
    TRY(kept_start(job, source, &kept));
    TRY(kept_add_list(job, &kept, job->options.series));
    TRY(kept_add(job, &kept, study->split.summary.column));
    TRY(kept_add_asked(job, &kept));
    Request *request = NEW(job->scratch, Request, 1);
    Pass *pass = NEW(job->scratch, Pass, 1);
    TRY(arena_check(job->scratch, job->error));
    *request = (Request){&study->requests[ROLE_TEST], job->options.held_out,
                         has_many_files(source) ? source : NULL, job->options.verbatim,
                         kept_requests(&kept)};
    *pass = (Pass){.kind = &held_out_pass, .request = request};
    TRY(study_view_folds(study, 0, ROLE_TEST, pass));
    scan_add(study_scan(study, ROLE_TEST), pass);
    return write_header(study, request, &kept);
}
