#include "model/penalty.h"

#include "base/decimal.h"
#include "model/conflicts.h"

const char *const LAMBDA_RULES[] = {[LAMBDA_MIN] = "min", [LAMBDA_ONE_SE] = "1se"};

const Estimator *penalty_named(Text name) {
    const Estimator *const *estimator = PENALIZED;
    while (*estimator && !text_equal(name, text_of((*estimator)->penalty)))
        estimator++;
    return *estimator;
}

LambdaRule lambda_rule_named(const char *name) {
    LambdaRule rule = LAMBDA_MIN;
    while (rule < COUNT_OF(LAMBDA_RULES) && !(name && strcmp(name, LAMBDA_RULES[rule]) == 0))
        rule++;
    return rule < COUNT_OF(LAMBDA_RULES) ? rule : LAMBDA_GIVEN;
}

static taut_status parse_strength(const taut_options *options, Penalty *penalty,
                                  taut_error *error) {
    if (!(options->alpha >= 0 && options->alpha <= 1))
        return FAIL(error, TAUT_BAD_USAGE, "--alpha must lie between 0 and 1, not %g",
                    options->alpha);
    *penalty = (Penalty){.alpha = options->alpha > 0 ? options->alpha : 0.5,
                         .rule = options->lambda ? lambda_rule_named(options->lambda) : LAMBDA_MIN};
    Dd lambda = dd(0);
    if (penalty->rule == LAMBDA_GIVEN && !(decimal_read(text_of(options->lambda), &lambda) &&
                                           lambda.high >= 0 && isfinite(lambda.high)))
        return FAIL(error, TAUT_BAD_USAGE,
                    "--lambda is a number from 0 up, min or 1se, not \"%s\"\n"
                    "leave it out to have the best one found",
                    options->lambda);
    penalty->lambda = lambda.high;
    return TAUT_OK;
}

static taut_status list_penalties(const taut_options *options, Penalty penalty, Settings *listed,
                                  taut_error *error) {
    Loss plain = listed->losses[0];
    Text rest = text_of(options->penalty);
    listed->loss_count = 0;
    for (Text name; text_split(&rest, ',', &name);) {
        const Estimator *estimator = penalty_named(name);
        if ((!estimator && !text_equal(name, text_of("none"))) ||
            listed->loss_count == COUNT_OF(listed->losses))
            return FAIL(error, TAUT_BAD_USAGE,
                        "--penalty is ridge, lasso or elastic, not \"%s\"\n"
                        "compare takes a list: none,ridge,lasso",
                        options->penalty);
        Loss *loss = &listed->losses[listed->loss_count++];
        *loss = estimator ? (Loss){estimator, NAN, penalty} : plain;
        if (estimator && !isnan(estimator->alpha))
            loss->penalty.alpha = estimator->alpha;
    }
    return TAUT_OK;
}

taut_status penalties_parse(const taut_options *options, Settings *settings, taut_error *error) {
    Penalty penalty;
    Settings listed = *settings;
    TRY(parse_strength(options, &penalty, error));
    if (options->penalty)
        TRY(list_penalties(options, penalty, &listed, error));
    bool any = false;
    bool takes_alpha = false;
    for (const Loss *loss = listed.losses; loss < listed.losses + listed.loss_count; loss++) {
        any |= loss->estimator->penalty != NULL;
        takes_alpha |= isnan(loss->estimator->alpha);
    }
    if (options->alpha > 0 && !takes_alpha)
        return FAIL(error, TAUT_BAD_USAGE,
                    "--alpha is the lasso's share of an elastic penalty\n"
                    "add --penalty elastic; a penalty's strength is --lambda");
    if (options->lambda && !any)
        return FAIL(error, TAUT_BAD_USAGE,
                    "--lambda is the strength of a penalty\nadd --penalty ridge, lasso or elastic");
    if (!any)
        return TAUT_OK;
    TRY(refuse_beside_penalty(options, settings, error));
    *settings = listed;
    return TAUT_OK;
}

bool settings_tune(const Settings *settings) {
    bool any = false;
    for (size_t i = 0; i < settings->loss_count; i++)
        any |= settings->losses[i].penalty.rule != LAMBDA_GIVEN;
    return any;
}

KeySpec tuning_key(const Job *job) {
    const taut_options *options = &job->options;
    const char *time =
        options->time ? options->time : first_date_column(&job->executor.source->schema);
    if (options->group)
        return (KeySpec){KEY_GROUP, options->group, .seed = options->seed};
    if (options->last)
        return (KeySpec){.kind = KEY_ROW};
    return time && !options->random ? (KeySpec){KEY_TIME, .column = time, .optional = true}
                                    : (KeySpec){KEY_RANDOM, .seed = options->seed};
}
