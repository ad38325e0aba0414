#include "evaluate/sketch.h"

#include "design/reported.h"
#include "evaluate/sketch_pass.h"
#include "numeric/distributions.h"

/* A table is kept whole if it fits in a few megabytes. Of a larger one, the sample grows with the
 * cells, so that drawing it stays cheap beside reading them. */
static double rows_to_keep(const Design *design, double rows) {
    enum {
        MOST_ROWS = 25000,
        MOST_FIELDS = 600000,
        FEWEST_ROWS = 5000,
        FIELDS_READ_PER_ROW = 1500
    };
    double width = (double)kept_width(design);
    double most = fmin(MOST_ROWS, MOST_FIELDS / width);
    return rows <= most ? most : fmin(most, fmax(FEWEST_ROWS, rows * width / FIELDS_READ_PER_ROW));
}

/* The formula's one numeric term, such as x, log(x) or poly(x, 3), if it has nothing else. */
static const BoundTerm *sole_term(const Design *design) {
    bool sole = design->terms.count == 1 && design->terms.terms[0].count == 1 &&
                design->each.count == 0 && design->program.spline_count == 0 &&
                design->absorbed_count == 0;
    return sole && design->bound_terms[0].grouping == NO_INDEX ? &design->bound_terms[0] : NULL;
}

taut_status sketch_plan(Job *job, const taut_source *source, View view,
                        const LinearPredictor *pilot, Pass *pass) {
    const Design *design = view.design;
    SketchRequest *request = NEW(job->scratch, SketchRequest, 1);
    TRY(arena_check(job->scratch, job->error));
    double rows = fmax(1, (double)source->row_estimate);
    double wanted = rows_to_keep(design, rows);
    const BoundTerm *term = sole_term(design);
    *request = (SketchRequest){
        .rate = fmin(1, wanted / rows),
        .most_rows = (size_t)(1.5 * wanted),
        .feature = term ? (int)term->parts[0] : NO_INDEX,
        .has_pilot = pilot != NULL,
    };
    if (pilot)
        request->pilot = *pilot;
    *pass = (Pass){.kind = &sketch_pass, .request = request, .view = view};
    return TAUT_OK;
}

/* ---- From kept rows to dots ----------------------------------------------------------------- */

typedef struct {
    const Design *design;
    const BoundTerm *term;
    const Trial *trials;
    size_t trial_count;
    const double *kept_scales, *scales; /* of the rows as they were kept, and of the trials */

    /* A batch of kept rows, as columns again */
    Rows rows;
    double *numbers;
    int32_t *codes;
    double *arguments; /* room in the result, for those of the dots still to come */
} Sketcher;

static bool make_room(Sketcher *sketcher, Arena *arena) {
    const Design *design = sketcher->design;
    Numbers *values = NEW(arena, Numbers, design->value_count);
    const int32_t **cells = NEW(arena, const int32_t *, design_all_groupings(design));
    sketcher->numbers = NEW_RAW(arena, double, (1 + design->value_count) * BATCH_ROWS);
    sketcher->codes = NEW_RAW(arena, int32_t, (design_all_groupings(design) + 1) * BATCH_ROWS);
    if (arena->failed)
        return false;
    for (size_t v = 0; v < design->value_count; v++)
        values[v].high = sketcher->numbers + (1 + v) * BATCH_ROWS;
    for (size_t g = 0; g < design_all_groupings(design); g++)
        cells[g] = sketcher->codes + g * BATCH_ROWS;
    sketcher->rows = (Rows){.design = design,
                            .all_usable = true,
                            .keys = sketcher->numbers,
                            .values = values,
                            .cells = cells};
    if (design->each.count > 0)
        sketcher->rows.each = sketcher->codes + design_all_groupings(design) * BATCH_ROWS;
    return true;
}

static void load_batch(Sketcher *sketcher, const double *fields, size_t count) {
    const Design *design = sketcher->design;
    sketcher->rows.count = count;
    for (size_t row = 0; row < count; row++) {
        const double *field = fields + row * kept_width(design) + KEPT_KEY;
        sketcher->numbers[row] = *field++;
        for (size_t v = 0; v < design->value_count; v++)
            sketcher->numbers[(1 + v) * BATCH_ROWS + row] =
                *field++ / value_scale(sketcher->kept_scales, v) * value_scale(sketcher->scales, v);
        for (size_t g = 0; g < design_all_groupings(design) + (design->each.count > 0); g++)
            sketcher->codes[g * BATCH_ROWS + row] = (int32_t)*field++;
    }
}

static double user_value(const Sketcher *sketcher, size_t value, size_t row) {
    return sketcher->rows.values[value].high[row] / value_scale(sketcher->scales, value);
}

static void apply_trial(const Sketcher *sketcher, const Trial *trial, Dot *dots) {
    double predictions[BATCH_ROWS];
    reported_predictions(&trial->linear, &sketcher->rows, predictions);
    double residuals[BATCH_ROWS];
    bool has_splines = sketcher->design->program.spline_count > 0;
    if (has_splines)
        linear_residuals(&trial->linear, sketcher->design, &sketcher->rows, residuals);
    for (size_t row = 0; row < sketcher->rows.count; row++) {
        Dot *dot = &dots[row];
        if (interval_contains(trial->rows[ROLE_TEST].keys, dot->key))
            dot->role = ROLE_TEST;
        else if (dot->role == ROLE_COUNT &&
                 interval_contains(trial->rows[ROLE_TRAIN].keys, dot->key))
            dot->role = ROLE_TRAIN;
        else
            continue;
        dot->predicted = predictions[row];
        if (has_splines)
            dot->left_residual = residuals[row] / layout_target_scale(&trial->linear.layout);
    }
}

/* They end the kept row. */
static const double *keep_arguments(Sketcher *sketcher, const KeptRows *kept, size_t row) {
    size_t count = sketcher->design->program.spline_count;
    const double *end = kept->fields + (row + 1) * kept_width(sketcher->design);
    const double *copy = memcpy(sketcher->arguments, end - count, count * sizeof *end);
    sketcher->arguments += count;
    return copy;
}

/* The sketch has room. Rows in a gap, or with an unseen level, get no dot. */
static void add_dots(Sketcher *sketcher, const KeptRows *kept, bool extreme, Sketch *sketch) {
    for (size_t first = 0; first < kept->count; first += BATCH_ROWS) {
        size_t count = size_min(kept->count - first, BATCH_ROWS);
        load_batch(sketcher, kept->fields + first * kept_width(sketcher->design), count);
        Dot *dots = sketch->dots + sketch->count;
        for (size_t row = 0; row < count; row++)
            dots[row] = (Dot){
                .feature =
                    sketcher->term ? user_value(sketcher, sketcher->term->parts[0], row) : NAN,
                .key = sketcher->rows.keys[row],
                .actual = user_value(sketcher, sketcher->design->dense_count, row),
                .predicted = NAN,
                .spline_arguments = keep_arguments(sketcher, kept, first + row),
                .role = ROLE_COUNT,
                .extreme = extreme,
            };
        for (size_t row = 0; row < count; row++)
            transform_undo(sketcher->trials->linear.units.undone, &dots[row].actual, 1);
        for (size_t t = 0; t < sketcher->trial_count; t++)
            apply_trial(sketcher, &sketcher->trials[t], dots);
        for (size_t row = 0; row < count; row++)
            if (isfinite(dots[row].actual - dots[row].predicted))
                sketch->dots[sketch->count++] = dots[row];
    }
}

taut_status sketch_take(Job *job, const Pass *pass, const Trial *trials, size_t trial_count,
                        taut_result *result) {
    const Design *design = pass->view.design;
    const SketchState *state = pass->state;
    if (!result->sketch)
        result->sketch = NEW(job->arena, Sketch, 1);
    Sketch *sketch = result->sketch;
    size_t offered = state->sample.count;
    for (size_t end = 0; end < EXTREME_ENDS; end++)
        offered += state->extremes[end].count;
    double *arguments = NEW_RAW(job->arena, double, offered * design->program.spline_count);
    if (!sketch || !arguments ||
        !RESERVE(job->arena, sketch->dots, sketch->capacity, sketch->count + offered))
        return FAIL_MEMORY(job->error);

    Sketcher sketcher = {.design = design,
                         .term = sole_term(design),
                         .trials = trials,
                         .trial_count = trial_count,
                         .arguments = arguments,
                         .kept_scales = pass->view.scales,
                         .scales = trials->linear.layout.scales};
    sketch->feature = sketcher.term ? design->values[sketcher.term->parts[0]].label : NULL;
    sketch->feature_is_date = sketch->feature && design_has_date_column(design, sketch->feature);
    bool sampled = ((const SketchRequest *)pass->request)->rate < 1 || state->halvings > 0;
    sketch->sampled |= sampled;

    Arena scratch = {0};
    bool ready = make_room(&sketcher, &scratch);
    if (ready)
        add_dots(&sketcher, &state->sample, false, sketch);
    for (size_t end = 0; ready && sampled && end < EXTREME_ENDS; end++)
        add_dots(&sketcher, &state->extremes[end], true, sketch);
    arena_free(&scratch);
    return ready ? TAUT_OK : FAIL_MEMORY(job->error);
}

/* ---- The line ------------------------------------------------------------------------------- */

/* Column j of the row, in the working basis. After any intercept come the feature's powers. */
static Dd line_entry(const taut_model *model, double feature, size_t column) {
    const Layout *layout = model_layout(model);
    if (layout->intercept && column == 0)
        return dd(1);
    int32_t value = layout->origins[column].index;
    Dd power = dd(value_scale(layout->scales, (size_t)value));
    for (size_t k = layout->intercept; k <= column; k++)
        power = dd_multiply(power, dd(feature));
    return dd_subtract(power, dd(layout->centres[value]));
}

LinePoint sketch_line_at(const taut_model *model, double feature) {
    const Inference *inference = &model->inference;
    const Layout *layout = model_layout(model);
    Dd height = dd(layout->centres[layout->dense_count]);
    Dd spread = dd(inference->covariance.high ? 0 : NAN);
    for (size_t i = 0; i < layout->count; i++) {
        Dd entry = line_entry(model, feature, i);
        height = dd_add_product(height, entry, model->predictor.linear.coefficients[i]);
        for (size_t j = 0; inference->covariance.high && j < layout->count; j++)
            spread = dd_add_product(spread, dd_multiply(entry, line_entry(model, feature, j)),
                                    matrix_get(&inference->covariance, i, j));
    }
    double scale = layout_target_scale(layout);
    double reach = t_quantile((1 + model->level) / 2, inference->degrees);
    double line_sd = sqrt(inference->variance * spread.high) / scale;
    double row_sd = model->design->spec.weights
                        ? NAN
                        : hypot(line_sd, taut_model_statistic(model, "residual_sd"));
    double middle = height.high / scale;
    double line[] = {middle, middle - reach * line_sd, middle + reach * line_sd};
    double row[] = {middle - reach * row_sd, middle + reach * row_sd};
    const Units *units = &model->predictor.linear.units;
    units_apply(units, &(Rows){.count = COUNT_OF(line)}, line);
    transform_undo(units->undone, row, COUNT_OF(row));
    return (LinePoint){line[0], line[1], line[2], row[0], row[1]};
}
