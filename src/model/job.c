#include "model/job.h"

#include "kernels/kernels.h"

static const char *const loss_names[] = {
    [LOSS_SQUARED] = "squared", [LOSS_ABSOLUTE] = "absolute", [LOSS_QUANTILE] = "quantile"};

static const struct {
    const char *name;
    bool for_squares, for_quantiles;
} std_error_kinds[] = {
    [SE_NONE] = {"none", true, true},
    [SE_CLASSICAL] = {"classical", true, false},
    [SE_HC1] = {"hc1", true, false},
    [SE_HC3] = {"hc3", true, false},
    [SE_CLUSTER] = {"cluster", true, false},
    [SE_NID] = {"nid", false, true},
    [SE_BOOTSTRAP] = {"bootstrap", false, true},
};

const char *loss_name(Loss loss) {
    return loss_names[loss.kind];
}

const char *std_error_name(StdErrorKind kind) {
    return std_error_kinds[kind].name;
}

bool loss_from_name(Text name, LossKind *kind) {
    for (*kind = 0; *kind < COUNT_OF(loss_names); ++*kind)
        if (text_equal(name, text_of(loss_names[*kind])))
            return true;
    return false;
}

bool std_error_from_name(Text name, StdErrorKind *kind) {
    for (*kind = 0; *kind < COUNT_OF(std_error_kinds); ++*kind)
        if (text_equal(name, text_of(std_error_kinds[*kind].name)))
            return true;
    return false;
}

static bool suits(StdErrorKind kind, Loss loss) {
    return loss.kind == LOSS_SQUARED ? std_error_kinds[kind].for_squares
                                     : std_error_kinds[kind].for_quantiles;
}

StdErrorKind settings_std_errors(const Settings *settings, Loss loss) {
    if (settings->std_errors_chosen && suits(settings->std_errors, loss))
        return settings->std_errors;
    return loss.kind == LOSS_SQUARED ? SE_CLASSICAL : SE_NID;
}

static taut_status parse_losses(const taut_options *options, Settings *settings,
                                taut_error *error) {
    double quantile = options->quantile;
    if (!(quantile >= 0 && quantile < 1))
        return FAIL(error, TAUT_BAD_USAGE,
                    "--quantile must lie between 0 and 1, not %g\nthe ninth decile is 0.9",
                    quantile);
    const char *fallback = quantile > 0 ? "quantile" : "squared";
    Text rest = text_of(options->loss ? options->loss : fallback);
    bool quantile_used = false;
    for (Text name; text_split(&rest, ',', &name);) {
        LossKind kind = LOSS_SQUARED;
        if (!loss_from_name(name, &kind) || settings->loss_count == COUNT_OF(settings->losses))
            return FAIL(error, TAUT_BAD_USAGE,
                        "--loss is squared or absolute, not \"%s\"\n"
                        "compare takes both: squared,absolute; --quantile Q fits a quantile",
                        options->loss);
        if (kind == LOSS_QUANTILE && quantile == 0)
            return FAIL(error, TAUT_BAD_USAGE, "--loss quantile needs --quantile Q");
        quantile_used |= kind == LOSS_QUANTILE || (kind == LOSS_ABSOLUTE && quantile == 0.5);
        settings->losses[settings->loss_count++] =
            (Loss){kind, kind == LOSS_QUANTILE ? quantile : 0.5};
    }
    if (quantile > 0 && !quantile_used)
        return FAIL(error, TAUT_BAD_USAGE,
                    "--quantile is a loss of its own, so it cannot go with --loss %s\n"
                    "to compare the two, write --loss %s,quantile",
                    options->loss, loss_name(settings->losses[0]));
    return TAUT_OK;
}

static taut_status parse_std_errors(const char *text, Settings *settings, taut_error *error) {
    Text rest = text_of(text);
    Text name;
    text_split(&rest, ':', &name);
    if (!std_error_from_name(name, &settings->std_errors) ||
        (settings->std_errors == SE_CLUSTER) != (rest.length > 0))
        return FAIL(error, TAUT_BAD_USAGE,
                    "--se \"%s\" is not a kind of standard error\n"
                    "least squares takes classical, hc1, hc3, cluster:COLUMN or none; "
                    "the other losses take nid, bootstrap or none",
                    text);
    settings->std_errors_chosen = true;
    settings->cluster = rest.length ? rest.bytes : NULL;
    Loss first = settings->losses[0];
    Loss last = settings->losses[settings->loss_count - 1];
    if (!suits(settings->std_errors, first) && !suits(settings->std_errors, last))
        return FAIL(error, TAUT_BAD_USAGE, "--se %s does not apply to the %s loss\nit takes %s",
                    text, loss_name(first),
                    first.kind == LOSS_SQUARED ? "classical, hc1, hc3, cluster:COLUMN or none"
                                               : "nid, bootstrap or none");
    return TAUT_OK;
}

static taut_status parse_coefficients(Job *job) {
    Settings *settings = &job->settings;
    Text rest = text_of(job->options.coef);
    settings->given = NEW(job->arena, Dd, rest.length + 1);
    TRY(arena_check(job->arena, job->error));
    for (Text item; text_split(&rest, ',', &item);) {
        Dd *value = &settings->given[settings->given_count++];
        if (!decimal_read(item, value) || !isfinite(value->high))
            return FAIL(job->error, TAUT_BAD_USAGE,
                        "--coef holds \"%.*s\", which is not a number\n"
                        "list the coefficients with the intercept first: 20,20,-5",
                        TEXT_ARGS(item));
    }
    return TAUT_OK;
}

static taut_status parse_solver(const char *solver, Settings *settings, taut_error *error) {
    settings->gradient_descent = strcmp(solver, "gd") == 0;
    if (!settings->gradient_descent && strcmp(solver, "exact") != 0)
        return FAIL(error, TAUT_BAD_USAGE, "--solver is exact or gd, not \"%s\"", solver);
    for (size_t i = 0; settings->gradient_descent && i < settings->loss_count; i++)
        if (settings->losses[i].kind != LOSS_SQUARED)
            return FAIL(error, TAUT_BAD_USAGE, "--solver gd is for the squared loss only");
    if (settings->gradient_descent && settings->given)
        return FAIL(error, TAUT_BAD_USAGE, "--coef fits nothing, so it cannot go with --solver gd");
    return TAUT_OK;
}

taut_status job_init(Job *job, taut_source *source, const taut_options *options, Notes *notes,
                     taut_error *error) {
    *job = (Job){.arena = notes->arena, .notes = notes, .error = error};
    if (options)
        job->options = *options;
    options = &job->options;
    job->executor =
        (Executor){.source = source, .options = options, .arena = job->arena, .error = error};
    TRY(kernels_check(error));
    if (options->threads < 0)
        return FAIL(error, TAUT_BAD_USAGE, "--threads must be 1 or more");
    if (!(options->level >= 0 && options->level < 1))
        return FAIL(error, TAUT_BAD_USAGE,
                    "--level must lie between 0 and 1, not %g\n95%% intervals are 0.95",
                    options->level);
    job->settings.level = options->level > 0 ? options->level : 0.95;
    TRY(parse_losses(options, &job->settings, error));
    if (options->se)
        TRY(parse_std_errors(options->se, &job->settings, error));
    if (options->coef)
        TRY(parse_coefficients(job));
    if (options->solver)
        TRY(parse_solver(options->solver, &job->settings, error));
    return TAUT_OK;
}

taut_status job_build_design(Job *job, DesignSpec spec) {
    spec.schema = job->executor.source->schema;
    spec.where = job->options.where;
    spec.weights = job->options.weights;
    spec.cluster = job->settings.cluster;
    taut_status status = design_build(job->arena, &spec, job->notes, &job->design, job->error);
    return status == TAUT_BAD_DATA ? source_locate(job->executor.source, 0, 0, job->error) : status;
}

taut_status job_single_loss(const Job *job, Loss *loss) {
    *loss = job->settings.losses[0];
    if (job->settings.loss_count > 1)
        return FAIL(job->error, TAUT_BAD_USAGE,
                    "--loss names two losses, but only compare takes more than one");
    return TAUT_OK;
}
