#include "model/conflicts.h"

typedef struct {
    bool found;
    const char *option, *reason, *hint;
} Conflict;

static taut_status refuse_first(const char *subject, const Conflict *conflicts, size_t count,
                                taut_error *error) {
    for (const Conflict *conflict = conflicts; conflict < conflicts + count; conflict++)
        if (conflict->found)
            return FAIL(error, TAUT_BAD_USAGE, "%s cannot go with %s: %s\n%s", subject,
                        conflict->option, conflict->reason, conflict->hint);
    return TAUT_OK;
}

static bool option_is(const char *option, const char *word) {
    return option && word && strcmp(option, word) == 0;
}

static const char *other_loss(const taut_options *options) {
    return options->quantile > 0 ? "--quantile" : "--loss absolute";
}

taut_status refuse_beside_penalty(const taut_options *options, const Settings *settings,
                                  taut_error *error) {
    const char *biased = "a penalty biases the coefficients, so they have no valid standard errors "
                         "or tests";
    const char *plain = "for those, fit without --penalty";
    const char *either = "leave one of the two out";
    const Conflict conflicts[] = {
        {settings->loss_count > 1 || settings->losses->estimator != ESTIMATORS[0],
         other_loss(options), "it is added to the squared error only", either},
        {options->se && !option_is(options->se, "none"), "--se", biased, plain},
        {options->anova, "--anova", biased, plain},
        {options->hypothesis[0], "--hypothesis", biased, plain},
        {options->covariance, "--covariance", biased, plain},
        {options->diagnostics, "--diagnostics", "they are checks of least squares", plain},
        {options->coef, "--coef", "that fits nothing", either},
        {settings->gradient_descent, "--solver gd", "a penalized fit is solved exactly",
         "leave --solver out"},
        {option_is(options->folds, "loo"), "--folds loo", "each row would need a fit of its own",
         "use --folds 10"},
    };
    return refuse_first("--penalty", conflicts, COUNT_OF(conflicts), error);
}

taut_status refuse_beside_each(const taut_options *options, const Settings *settings,
                               taut_error *error) {
    const char *alone = "leave it out, or fit one level at a time with --where";
    const Conflict conflicts[] = {
        {options->se && !option_is(options->se, "classical") && !option_is(options->se, "none"),
         "that --se", "only least squares has standard errors for each level, the classical ones",
         alone},
        {options->diagnostics, "--diagnostics", "they are checks of a single fit", alone},
        {options->coef, "--coef", "that gives one set of coefficients", alone},
        {settings->gradient_descent, "--solver gd", "each level is solved exactly", alone},
        {option_is(options->folds, "loo"), "--folds loo", "that is worked out from a single fit",
         "use --folds 10"},
        {option_is(options->group, options->each), "--group of the same column",
         "a level that is held out whole has no fit", "split by time, or with --random"},
    };
    return refuse_first("--each", conflicts, COUNT_OF(conflicts), error);
}

taut_status loss_suit_design(const Job *job, const Design *design, Loss *loss) {
    if (design->absorbed_count == 0)
        return TAUT_OK;
    const taut_options *options = &job->options;
    const char *plain = "a factor of up to 8,000 levels can be a term instead: y ~ x + factor(id)";
    const char *leverages = "that needs every row's leverage";
    const Conflict conflicts[] = {
        {loss->estimator->penalty, "--penalty", "they are fitted without one", plain},
        {loss->estimator != ESTIMATORS[0], other_loss(options),
         "only least squares can leave a factor's effects out of its equations", plain},
        {options->each, "--each", "its levels would each need effects of their own",
         "for a slope in each level, write y ~ x:factor(g) | id; --where fits one level"},
        {options->impute, "--impute", "an effect cannot be guessed for a level that is new",
         "fill(x, 0) fills a feature's missing cells"},
        {options->coef, "--coef", "the effects would have to be given too", plain},
        {job->settings.gradient_descent, "--solver gd", "they have a solver of their own",
         "leave --solver out"},
        {text_equal(job->settings.std_errors, text_of("hc3")), "--se hc3", leverages,
         "use --se hc1, or --se cluster:COLUMN"},
        {options->diagnostics, "--diagnostics", leverages, plain},
        {option_is(options->folds, "loo"), "--folds loo", leverages, "use --folds 10"},
    };
    loss->estimator = &ABSORBED;
    return refuse_first("effects after |", conflicts, COUNT_OF(conflicts), job->error);
}
