/* Threads format their own rows, and merging a state is writing it out. An array needs no
 * order, so each thread fills its own part of one. */
#include "model/predict.h"

#include "csv/write.h"
#include "design/reported.h"
#include "kernels/kernels.h"
#include "model/explain.h"
#include "model/extrapolation.h"
#include "model/kept.h"
#include "model/row_measures.h"
#include "model/units.h"

typedef struct {
    const LinearPredictor *linear;
    Destination destination;
    bool interval;
    RowQuantity quantity;
    Predictor predictor; /* the model's, ready for intervals or leverages if they are asked for */
    ColumnRequests kept;
    bool verbatim;
} Request;

/* What a row gets: its prediction and, with an interval, the two ends. */
enum { PREDICTION, LOW, HIGH, MOST_OUTPUTS };

/* Rows that the fit cannot predict as they are, and what is wrong with the first. */
typedef struct {
    int64_t count;
    Obstacle first;
} Obstructed;

static void obstructed_merge(Obstructed *total, Obstructed part) {
    if (total->count == 0)
        total->first = part.first;
    total->count += part.count;
}

typedef struct {
    Buffer output;
    CsvColumn *columns; /* scratch */

    Obstructed unscored;
    Obstructed averaged; /* their new levels got the average effect */
} State;

static PassNeeds needs(const Design *design, const void *opaque) {
    (void)design;
    const Request *request = opaque;
    return (PassNeeds){.precise = request->linear->precise,
                       .numbered = request->destination.array != NULL,
                       .state_grows = true,
                       .columns = request->kept};
}

static taut_status start(const PassContext *context, void *opaque) {
    const Request *request = context->request;
    State *state = opaque;
    state->output.arena = context->arena;
    state->columns = NEW(context->arena, CsvColumn, request->kept.count + MOST_OUTPUTS);
    return arena_check(context->arena, context->error);
}

static void count_averaged(const LinearPredictor *linear, const Rows *rows,
                           const double *predictions, State *state) {
    bool averaged[BATCH_ROWS];
    linear_mark_averaged(linear, rows, averaged);
    for (size_t row = 0; row < rows->count; row++)
        if (averaged[row] && !isnan(rows->keys[row]) && isfinite(predictions[row]) &&
            state->averaged.count++ == 0)
            state->averaged.first = linear_unseen(linear, rows->design, rows, row);
}

static void predict_batch(const PassContext *context, State *state, const Rows *rows, double *out) {
    const Request *request = context->request;
    const LinearPredictor *linear = request->linear;
    row_quantity_find(request->quantity, &request->predictor, rows, out);
    if (rows->design->spec.impute)
        count_averaged(linear, rows, out, state);
    if (rows->all_usable && kernels()->algebra->all_finite(out, rows->count))
        return;
    for (size_t row = 0; row < rows->count; row++) {
        bool usable = !isnan(rows->keys[row]);
        if (usable && isfinite(out[row]))
            continue;
        if (usable && state->unscored.count++ == 0)
            state->unscored.first = linear_unseen(linear, context->design, rows, row);
        out[row] = NAN;
    }
}

/* A new row's ends are quantiles, so only those for the mean are smeared. */
static void find_intervals(const PassContext *context, const Rows *rows,
                           double outputs[MOST_OUTPUTS][BATCH_ROWS]) {
    const Request *request = context->request;
    const LinearPredictor *linear = request->linear;
    double half_widths[BATCH_ROWS];
    double centres[BATCH_ROWS];
    predictor_half_widths(&request->predictor, context->design, rows, half_widths);
    if (linear->units.undone)
        linear_predictions(linear, context->design, rows, centres);
    double scale = predictor_scale(&request->predictor);
    for (size_t row = 0; row < rows->count; row++) {
        double half_width = half_widths[row] / scale;
        double prediction = outputs[PREDICTION][row];
        double centre = linear->units.undone && !isnan(prediction) ? centres[row] : prediction;
        outputs[LOW][row] = centre - half_width;
        outputs[HIGH][row] = centre + half_width;
    }
    for (size_t end = LOW; end <= HIGH; end++) {
        if (request->predictor.for_mean)
            units_apply(&linear->units, rows, outputs[end]);
        else
            transform_undo(linear->units.undone, outputs[end], rows->count);
    }
}

static void add_lines(const PassContext *context, State *state, const Rows *rows,
                      double outputs[MOST_OUTPUTS][BATCH_ROWS]) {
    const Request *request = context->request;
    CsvLines lines = {state->columns, 0, rows->count, request->verbatim};
    for (size_t k = 0; k < request->kept.count; k++)
        state->columns[lines.column_count++].texts = context->columns[k].texts;
    for (size_t k = 0; k < (request->interval ? MOST_OUTPUTS : 1); k++)
        state->columns[lines.column_count++].numbers = outputs[k];
    csv_add_lines(&state->output, &lines);
}

static void interleave(double outputs[MOST_OUTPUTS][BATCH_ROWS], size_t count, double *out) {
    for (size_t row = 0; row < count; row++)
        for (size_t k = 0; k < MOST_OUTPUTS; k++)
            out[row * MOST_OUTPUTS + k] = outputs[k][row];
}

static double *room_for_doubles(const Request *request, State *state, const Rows *rows) {
    size_t width = request->interval ? MOST_OUTPUTS : 1;
    if (request->destination.array)
        return request->destination.array + (size_t)rows->batch->first_row * width;
    size_t bytes = rows->count * width * sizeof(double);
    void *room = buffer_room(&state->output, bytes);
    state->output.length += room ? bytes : 0;
    return room;
}

static taut_status add(const PassContext *context, void *opaque, const Rows *rows) {
    const Request *request = context->request;
    State *state = opaque;
    bool csv = request->destination.stream.encoding == TAUT_AS_CSV;
    double outputs[MOST_OUTPUTS][BATCH_ROWS];
    double *doubles = csv ? NULL : room_for_doubles(request, state, rows);
    TRY(arena_check(context->arena, context->error));
    predict_batch(context, state, rows, csv || request->interval ? outputs[PREDICTION] : doubles);
    if (request->interval)
        find_intervals(context, rows, outputs);
    if (csv)
        add_lines(context, state, rows, outputs);
    else if (request->interval)
        interleave(outputs, rows->count, doubles);
    return arena_check(context->arena, context->error);
}

static taut_status merge(const PassContext *context, void *opaque_total, const void *opaque_part) {
    const Request *request = context->request;
    State *total = opaque_total;
    const State *part = opaque_part;
    obstructed_merge(&total->unscored, part->unscored);
    obstructed_merge(&total->averaged, part->averaged);
    if (request->destination.array)
        return TAUT_OK;
    return writer_write(request->destination.stream.writer, part->output.bytes, part->output.length,
                        context->error);
}

/* It has no transfer functions: on a cluster, each partition is predicted where it lies. */
static const PassKind predicting_pass = {
    .name = "predict",
    .request_size = sizeof(Request),
    .state_size = sizeof(State),
    .needs = needs,
    .start = start,
    .add = add,
    .merge = merge,
};

static taut_status start_csv(const Job *job, Request *request) {
    const char *const plain[] = {ROW_QUANTITY_NAMES[request->quantity], NULL};
    static const char *const with_interval[] = {"prediction", "low", "high", NULL};
    Kept kept;
    TRY(kept_start(job, job->executor.source, &kept));
    TRY(kept_add_asked(job, &kept));
    request->kept = kept_requests(&kept);
    Buffer header = {.arena = job->scratch};
    kept_write_names(job, &kept, request->interval ? with_interval : plain, &header);
    buffer_print(&header, "%s%s\n", *plain, request->interval ? ",low,high" : "");
    TRY(arena_check(job->scratch, job->error));
    return writer_write(request->destination.stream.writer, header.bytes, header.length,
                        job->error);
}

taut_status predict_rows(Job *job, const taut_model *model, Destination destination,
                         Predicted *predicted) {
    const taut_options *options = &job->options;
    Request request = {.linear = &model->predictor.linear,
                       .destination = destination,
                       .interval = options->interval,
                       .quantity = predicted->quantity,
                       .predictor = model->predictor,
                       .verbatim = options->verbatim};
    if (options->interval || request.quantity == GIVE_LEVERAGE)
        TRY(row_measures_plan(job, model, &request.predictor));
    const Design *design = predicted->design;
    View view = layout_view(model_layout(model), design);
    if (options->keep && destination.stream.encoding != TAUT_AS_CSV)
        return FAIL(job->error, TAUT_BAD_USAGE,
                    "keep copies text, so it needs CSV output\nuse TAUT_AS_CSV");
    if (destination.stream.encoding == TAUT_AS_CSV)
        TRY(start_csv(job, &request));
    Pass pass = {&predicting_pass, &request, .view = view};
    Scan scan = {0};
    RangeCheck ranges;
    scan_add(&scan, &pass);
    TRY(range_check_plan(&ranges, model_layout(model), view, &scan, job->scratch, job->error));
    TRY(executor_run(&job->executor, &scan, job->scratch));
    units_note_transformed(job, model->design, &request.linear->units);
    range_check_report(&ranges, job->scratch, job->notes);
    const State *state = pass.state;
    if (state->averaged.count > 0)
        notes_add(job->notes, NOTE_IMPUTED, "%s of %s rows got the average effect, for %s.",
                  grouped(state->averaged.count).text, grouped(pass.tally.read).text,
                  explain_unseen(job->scratch, design, state->averaged.first));
    *predicted = (Predicted){design, request.quantity, pass.tally, state->unscored.count,
                             state->unscored.first};
    return TAUT_OK;
}
