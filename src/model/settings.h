/* The options that concern a fit, checked and parsed. */
#pragma once

#include "model/estimator.h"

typedef struct {
    Loss losses[4]; /* two losses, or every penalty and none */
    size_t loss_count;
    Text std_errors; /* the kind's name; empty for the default */
    const char *cluster;
    bool by_time; /* the standard errors go by it */
    int64_t lags; /* that they allow for; negative for the default */
    const char *each;
    double level;
    bool gradient_descent;
    Dd *given; /* coefficients to judge, or NULL */
    size_t given_count;
} Settings;

taut_status settings_parse(Arena *arena, const taut_options *options, Settings *settings,
                           taut_error *error);

/* The kind that was asked for if the method has it, or else its default. */
const StdErrorKind *settings_std_errors(const Settings *settings, Loss loss);

/* Only a comparison may have several. */
taut_status settings_single_loss(const Settings *settings, Loss *loss, taut_error *error);
