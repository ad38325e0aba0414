#include "model/model.h"

#include "estimators/squares/normal.h"
#include "numeric/distributions.h"

static double std_error_of(const taut_model *model, size_t column) {
    const Fit *fit = &model->fit;
    double variance = fit->variances[column];
    double working = sqrt(variance < 0 ? 0 : variance) * sqrt(fit->variance);
    return linear_in_user_units(&fit->linear, model->design, column, dd(working)).high;
}

static void add_inference(const taut_model *model, size_t column, double reach,
                          taut_coefficient *out) {
    out->std_error = std_error_of(model, column);
    out->low = out->estimate - reach * out->std_error;
    out->high = out->estimate + reach * out->std_error;
    if (out->std_error > 0) {
        out->statistic = out->estimate / out->std_error;
        out->p_value = t_two_sided(out->statistic, model->fit.test_degrees);
    }
}

static taut_status tabulate(const taut_model *model, Dd *estimates, taut_error *error) {
    const Fit *fit = &model->fit;
    const Layout *layout = &fit->linear.layout;
    linear_to_user(&fit->linear, model->design, estimates);
    double reach = fit->variances ? t_quantile((1 + model->level) / 2, fit->test_degrees) : NAN;
    double target_size = sqrt(normal_spread(fit, layout->count).high);
    for (size_t j = 0; j < layout->count; j++) {
        taut_coefficient *out = &model->coefficients[j];
        *out = (taut_coefficient){layout->names[j], NAN, NAN, NAN, NAN, NAN, NAN, NAN};
        if (!fit->given && fit->squares.aliased[j])
            continue;
        out->estimate = estimates[j].high + 0.0; /* never -0 */
        if (!isfinite(out->estimate) ||
            (out->estimate == 0 && j >= layout->intercept && fit->linear.coefficients[j].high != 0))
            return FAIL(error, TAUT_BAD_DATA,
                        "the coefficient of %s is beyond the range of a double\n"
                        "change the units of that column or of the target",
                        out->name);
        if (fit->variances)
            add_inference(model, j, reach, out);
        if (j >= layout->intercept && target_size > 0)
            out->standardized =
                fit->linear.coefficients[j].high * sqrt(normal_spread(fit, j).high) / target_size;
    }
    return TAUT_OK;
}

/* The F test compares the fit with the mean or, without an intercept, with 0. */
static void summarise_squares(taut_model *model) {
    const Fit *fit = &model->fit;
    const Layout *layout = &fit->linear.layout;
    double degrees = (double)fit->df_residual;
    Dd residual = fit->squares.residual_sum;
    Dd spread = normal_spread(fit, layout->count);
    Dd total = layout->intercept ? spread : normal_product(fit, layout->count, layout->count);

    model->residual_sd = sqrt(residual.high / degrees) / design_target(model->design)->scale;
    if (spread.high > 0)
        model->adjusted_r2 =
            1 - residual.high / spread.high * ((double)(fit->row_count - 1) / degrees);
    model->f_degrees = (int64_t)fit->squares.rank - layout->intercept;
    if (model->f_degrees > 0 && residual.high > 0) {
        double explained = fmax(dd_subtract(total, residual).high, 0);
        model->f_statistic = explained / (double)model->f_degrees / (residual.high / degrees);
        model->f_p_value = f_upper_tail(model->f_statistic, (double)model->f_degrees, degrees);
    }
}

taut_status model_new(Job *job, const Fit *fit, taut_model **model) {
    size_t count = fit->linear.layout.count;
    Dd *estimates = NEW(job->arena, Dd, count);
    taut_model made = {
        .arena = job->arena,
        .design = job->design,
        .fit = *fit,
        .level = job->settings.level,
        .coefficients = NEW(job->arena, taut_coefficient, count),
        .residual_sd = NAN,
        .adjusted_r2 = NAN,
        .f_statistic = NAN,
        .f_p_value = NAN,
    };
    TRY(arena_check(job->arena, job->error));
    TRY(tabulate(&made, estimates, job->error));
    if (fit->loss.kind == LOSS_SQUARED && !fit->given && fit->df_residual > 0)
        summarise_squares(&made);
    *model = NEW_COPY(job->arena, taut_model, &made, 1);
    return arena_check(job->arena, job->error);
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
            joint->columns[joint->count++] = fitted->columns[c];
    /* Another spelling of a model's column is that column, and must not bring a type of its own. */
    const Schema own = *joint;
    bool options_name_columns = spec->where || spec->weights || spec->by;
    for (size_t c = 0; options_name_columns && c < given->count; c++) {
        size_t same = 0;
        taut_error absent;
        if (schema_find(&own, given->columns[c].name, &same, &absent) != TAUT_OK)
            joint->columns[joint->count++] = given->columns[c];
    }
    return TAUT_OK;
}

taut_status model_apply(Job *job, const taut_model *model, DesignSpec spec) {
    spec.formulas = model->design->spec.formulas;
    spec.dot = model->design->spec.dot;
    spec.formulas_in_utc = model->design->spec.formulas_in_utc;
    spec.where = job->options.where;
    TRY(joint_schema(job, model, &spec));
    TRY(design_build(job->arena, &spec, NULL, &job->design, job->error));
    return design_adopt(job->design, model->design, job->error);
}

const taut_coefficient *taut_model_coefficients(const taut_model *model, size_t *count) {
    *count = model->fit.linear.layout.count;
    return model->coefficients;
}

void taut_model_free(taut_model *model) {
    if (model)
        arena_free(model->arena);
}
