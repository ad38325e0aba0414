#include "model/model.h"

#include "model/explain.h"
#include "numeric/distributions.h"

void coefficient_set_std_error(taut_coefficient *out, double std_error, double reach,
                               double degrees) {
    out->std_error = std_error;
    out->low = out->estimate - reach * std_error;
    out->high = out->estimate + reach * std_error;
    if (std_error > 0) {
        out->statistic = out->estimate / std_error;
        out->p_value = t_two_sided(out->statistic, degrees);
    }
}

static void add_inference(const taut_model *model, size_t column, double reach,
                          taut_coefficient *out) {
    const Inference *inference = &model->inference;
    double variance = inference->variances[column];
    double working = sqrt(variance < 0 ? 0 : variance) * sqrt(inference->variance);
    double std_error =
        linear_in_user_units(&model->predictor.linear, model->design, column, dd(working)).high;
    coefficient_set_std_error(out, std_error, reach, inference->degrees);
}

static taut_status tabulate(const Job *job, const Fit *fit, taut_model *model) {
    const LinearPredictor *linear = &fit->predictor.linear;
    const Layout *layout = &linear->layout;
    const Inference *inference = &model->inference;
    Dd *estimates = NEW(job->scratch, Dd, layout->count);
    TRY(arena_check(job->scratch, job->error));
    linear_to_user(linear, model->design, estimates);
    double reach =
        inference->variances ? t_quantile((1 + model->level) / 2, inference->degrees) : NAN;
    double target_size = sqrt(fit->spreads[layout->count]);
    for (size_t j = 0; j < layout->count; j++) {
        taut_coefficient *out = &model->coefficients[j];
        const char *name = arena_string(job->arena, layout->names[j]);
        *out = (taut_coefficient){name, NAN, NAN, NAN, NAN, NAN, NAN, NAN, false};
        if (linear->each || (fit->aliased && fit->aliased[j]))
            continue;
        out->arbitrary = layout->dependency && layout->dependency[j].high != 0;
        out->estimate = estimates[j].high + 0.0; /* never -0 */
        if (!isfinite(out->estimate) ||
            (out->estimate == 0 && j >= layout->intercept && linear->coefficients[j].high != 0))
            return FAIL(job->error, TAUT_BAD_DATA,
                        "the coefficient of %s is beyond the range of a double\n"
                        "change the units of that column or of the target",
                        layout->names[j]);
        if (inference->variances)
            add_inference(model, j, reach, out);
        if (j >= layout->intercept && target_size > 0)
            out->standardized = linear->coefficients[j].high * sqrt(fit->spreads[j]) / target_size;
    }
    return TAUT_OK;
}

/* Moves what the model points to out of the job's scratch memory. */
static taut_status keep(const Job *job, taut_model *model) {
    Wire wire = wire_copying(job->arena);
    Inference *inference = &model->inference;
    Matrix *inverse = &model->predictor.inverse.kept;
    bool shared = inference->covariance.high && inference->covariance.high == inverse->high;
    predictor_transfer(&wire, &model->predictor);
    if (shared)
        inference->covariance = *inverse;
    else
        matrix_transfer(&wire, &inference->covariance);
    matrix_transfer(&wire, &inference->meat);
    WIRE_ARRAY(&wire, inference->variances, model_layout(model)->count);
    wire_string(&wire, &inference->remark);
    WIRE_ARRAY(&wire, model->loss_history, model->loss_history_count);
    return arena_check(job->arena, job->error);
}

/* They are taken after the fit, since a late cell may have settled how a column reads. */
static ColumnInfo *learn_conventions(const Job *job, const Design *design) {
    const Schema *schema = &design->spec.schema;
    ColumnInfo *columns = NEW_COPY(job->arena, ColumnInfo, schema->columns, schema->count);
    for (size_t c = 0; columns && c < schema->count; c++)
        columns[c].convention =
            convention_copy(job->arena, &job->executor.source->schema.columns[c].convention);
    return columns;
}

size_t estimator_statistic_count(const Estimator *estimator) {
    size_t count = 0;
    while (estimator->statistics && estimator->statistics[count])
        count++;
    return count;
}

taut_status model_new(Job *job, const FitGroup *group, const Fit *fit, const taut_model **model) {
    const Estimator *estimator = group->loss.estimator;
    size_t statistics = estimator_statistic_count(estimator);
    taut_model made = {
        .arena = job->arena,
        .design = group->design,
        .knows_conventions = true,
        .step = job->step,
        .loss = group->loss,
        .predictor = fit->predictor,
        .given = !fit->aliased,
        .row_count = fit->row_count,
        .level = job->settings.level,
        .coefficients = NEW(job->arena, taut_coefficient, fit->predictor.linear.layout.count),
        .inference = {.kind = &NO_STD_ERRORS,
                      .degrees = (double)fit->predictor.df_residual,
                      .saved_however_wide = job->options.covariance},
        .statistics = NEW_RAW(job->arena, double, statistics),
    };
    TRY(arena_check(job->arena, job->error));
    for (size_t i = 0; i < statistics; i++)
        made.statistics[i] = NAN;
    made.columns = learn_conventions(job, group->design);
    explain_levels(job, group->design, &fit->predictor.linear.layout);
    if (!made.given) {
        made.inference.kind = settings_std_errors(&job->settings, group->loss);
        TRY(group_fitter(group)->infer(job, fit, &made));
    }
    TRY(tabulate(job, fit, &made));
    TRY(keep(job, &made));
    *model = NEW_COPY(job->arena, taut_model, &made, 1);
    return arena_check(job->arena, job->error);
}

double taut_model_statistic(const taut_model *model, const char *name) {
    const Estimator *estimator = model->loss.estimator;
    for (size_t i = 0; i < estimator_statistic_count(estimator); i++)
        if (strcmp(estimator->statistics[i], name) == 0)
            return model->statistics[i];
    return NAN;
}

const bool *model_needed_columns(Arena *arena, const taut_model *model) {
    const DesignSpec *spec = &model->design->spec;
    size_t count = spec->schema.count;
    bool *needed = NEW_COPY(arena, bool, model->design->mentioned, count);
    /* "." lists columns in the table's order, so each search starts where the last one ended. */
    for (size_t i = 0, c = 0; needed && i < spec->dot.count; i++) {
        for (size_t tried = 0; tried < count; tried++, c = (c + 1) % count) {
            if (strcmp(spec->dot.items[i], spec->schema.columns[c].name) == 0) {
                needed[c] = true;
                break;
            }
        }
    }
    return needed;
}

/* The model's own columns with the types that it knows, then the source's others, for options. */
static taut_status joint_schema(const Job *job, const taut_model *model, DesignSpec *spec) {
    Schema *joint = &spec->schema;
    const Schema *fitted = &model->design->spec.schema;
    const Schema *given = &job->executor.source->schema;
    const bool *needed = model_needed_columns(job->arena, model);
    *joint = (Schema){.columns = NEW(job->arena, ColumnInfo, fitted->count + given->count)};
    TRY(arena_check(job->arena, job->error));
    for (size_t c = 0; c < fitted->count; c++)
        if (needed[c])
            joint->columns[joint->count++] = model->columns[c];
    spec->trained_columns = model->knows_conventions ? joint->count : 0;
    /* Another spelling of a model's column is that column, and must not bring a type of its own. */
    const Schema own = *joint;
    bool options_name_columns =
        spec->where || spec->weights || spec->by || spec->time || spec->series;
    for (size_t c = 0; options_name_columns && c < given->count; c++) {
        size_t same = 0;
        taut_error absent;
        if (schema_find(&own, given->columns[c].name, &same, &absent) != TAUT_OK)
            joint->columns[joint->count++] = given->columns[c];
    }
    return TAUT_OK;
}

taut_status model_apply(Job *job, const taut_model *model, DesignSpec spec, const Design **design) {
    spec.where = job->options.where;
    job->step = model->design->program.lag_count > 0 ? model->step : job->step;
    spec.time = job->options.time;
    spec.series = job->options.series;
    TRY(joint_schema(job, model, &spec));
    return design_apply(job->arena, model->design, spec, design, job->error);
}

const taut_coefficient *taut_model_coefficients(const taut_model *model, size_t *count) {
    *count = model_layout(model)->count;
    return model->coefficients;
}

void taut_model_free(taut_model *model) {
    if (model)
        arena_free(model->arena);
}
