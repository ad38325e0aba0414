#include "model/settings.h"

#include "model/conflicts.h"
#include "model/penalty.h"

static taut_status refuse_loss(Arena *arena, const char *text, taut_error *error) {
    Buffer names = {.arena = arena};
    for (const Estimator *const *estimator = ESTIMATORS; *estimator; estimator++)
        if ((*estimator)->quantile != 0)
            buffer_print(&names, "%s%s", names.length ? " or " : "", (*estimator)->name);
    return FAIL(error, TAUT_BAD_USAGE,
                "--loss is %s, not \"%s\"\n"
                "compare takes two: squared,absolute; --quantile Q fits a quantile",
                buffer_string(&names), text);
}

static taut_status parse_losses(Arena *arena, const taut_options *options, Settings *settings,
                                taut_error *error) {
    double quantile = options->quantile;
    if (!(quantile >= 0 && quantile < 1))
        return FAIL(error, TAUT_BAD_USAGE,
                    "--quantile must lie between 0 and 1, not %g\nthe ninth decile is 0.9",
                    quantile);
    const char *fallback = quantile > 0 ? "quantile" : ESTIMATORS[0]->name;
    Text rest = text_of(options->loss ? options->loss : fallback);
    bool quantile_used = false;
    for (Text name; text_split(&rest, ',', &name);) {
        const Estimator *estimator = estimator_named(name);
        if (!estimator || settings->loss_count == 2)
            return refuse_loss(arena, options->loss, error);
        Loss loss = {estimator,
                     .quantile = estimator->quantile == 0 ? quantile : estimator->quantile};
        if (loss.quantile == 0)
            return FAIL(error, TAUT_BAD_USAGE, "--loss %s needs --quantile Q", estimator->name);
        quantile_used |= loss.quantile == quantile;
        settings->losses[settings->loss_count++] = loss;
    }
    if (quantile > 0 && !quantile_used)
        return FAIL(error, TAUT_BAD_USAGE,
                    "--quantile is a loss of its own, so it cannot go with --loss %s\n"
                    "to compare the two, write --loss %s,quantile",
                    options->loss, settings->losses[0].estimator->name);
    return TAUT_OK;
}

static const char *list_std_errors(Arena *arena, const Estimator *estimator) {
    Buffer names = {.arena = arena};
    for (const StdErrorKind *kind = estimator->std_errors; kind->name; kind++)
        buffer_print(&names, "%s%s%s", kind->name,
                     kind->takes_column   ? ":COLUMN"
                     : kind->goes_by_time ? "[:LAGS]"
                                          : "",
                     kind[1].name ? ", " : " or ");
    buffer_add(&names, NO_STD_ERRORS.name);
    return buffer_string(&names);
}

static bool takes_std_errors(const Estimator *estimator, const Settings *settings) {
    const StdErrorKind *kind = std_errors_named(estimator, settings->std_errors);
    return kind && (kind->goes_by_time || kind->takes_column == (settings->cluster != NULL));
}

/* What follows the colon is then no column. */
static taut_status parse_lags(Settings *settings, taut_error *error) {
    const char *text = settings->cluster;
    Dd lags = dd(-1);
    if (text && !(decimal_read(text_of(text), &lags) && lags.high >= 0 && lags.high < 0x1p53 &&
                  lags.high == floor(lags.high)))
        return FAIL(error, TAUT_BAD_USAGE,
                    "--se hac takes a whole number of lags, as in hac:7, not \"%s\"\n"
                    "lags count the times in the data; --time COLUMN names their column",
                    text);
    settings->cluster = NULL;
    settings->by_time = true;
    settings->lags = (int64_t)lags.high;
    return TAUT_OK;
}

static taut_status parse_std_errors(Arena *arena, const char *text, Settings *settings,
                                    taut_error *error) {
    Text rest = text_of(text);
    text_split(&rest, ':', &settings->std_errors);
    settings->cluster = rest.length ? rest.bytes : NULL;
    for (size_t i = 0; i < settings->loss_count; i++)
        if (takes_std_errors(settings->losses[i].estimator, settings))
            return settings_std_errors(settings, settings->losses[i])->goes_by_time
                       ? parse_lags(settings, error)
                       : TAUT_OK;
    const Estimator *first = settings->losses[0].estimator;
    for (const Estimator *const *other = ESTIMATORS; *other; other++)
        if (takes_std_errors(*other, settings))
            return FAIL(error, TAUT_BAD_USAGE, "--se %s does not apply to the %s loss\nit takes %s",
                        text, first->name, list_std_errors(arena, first));
    return FAIL(error, TAUT_BAD_USAGE,
                "--se \"%s\" is not a kind of standard error\nthe %s loss takes %s", text,
                first->name, list_std_errors(arena, first));
}

static taut_status parse_coefficients(Arena *arena, const char *text, Settings *settings,
                                      taut_error *error) {
    Text rest = text_of(text);
    settings->given = NEW(arena, Dd, rest.length + 1);
    TRY(arena_check(arena, error));
    for (Text item; text_split(&rest, ',', &item);) {
        Dd *value = &settings->given[settings->given_count++];
        if (!decimal_read(item, value) || !isfinite(value->high))
            return FAIL(error, TAUT_BAD_USAGE,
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
        if (!settings->losses[i].estimator->takes_solver)
            return FAIL(error, TAUT_BAD_USAGE, "--solver gd is for the squared loss only");
    if (settings->gradient_descent && settings->given)
        return FAIL(error, TAUT_BAD_USAGE, "--coef fits nothing, so it cannot go with --solver gd");
    return TAUT_OK;
}

taut_status settings_parse(Arena *arena, const taut_options *options, Settings *settings,
                           taut_error *error) {
    if (!(options->level >= 0 && options->level < 1))
        return FAIL(error, TAUT_BAD_USAGE,
                    "--level must lie between 0 and 1, not %g\n95%% intervals are 0.95",
                    options->level);
    *settings =
        (Settings){.each = options->each, .level = options->level > 0 ? options->level : 0.95};
    TRY(parse_losses(arena, options, settings, error));
    if (options->se)
        TRY(parse_std_errors(arena, options->se, settings, error));
    if (options->coef)
        TRY(parse_coefficients(arena, options->coef, settings, error));
    if (options->solver)
        TRY(parse_solver(options->solver, settings, error));
    TRY(penalties_parse(options, settings, error));
    return options->each ? refuse_beside_each(options, settings, error) : TAUT_OK;
}

const StdErrorKind *settings_std_errors(const Settings *settings, Loss loss) {
    const StdErrorKind *chosen = std_errors_named(loss.estimator, settings->std_errors);
    return chosen ? chosen : loss.estimator->std_errors;
}

taut_status settings_single_loss(const Settings *settings, Loss *loss, taut_error *error) {
    *loss = settings->losses[0];
    bool penalized = false;
    for (size_t i = 0; i < settings->loss_count; i++)
        penalized |= settings->losses[i].estimator->penalty != NULL;
    if (settings->loss_count > 1)
        return FAIL(error, TAUT_BAD_USAGE, "%s, but only compare takes more than one",
                    penalized ? "--penalty names several" : "--loss names two losses");
    return TAUT_OK;
}
