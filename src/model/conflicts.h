/* The options that cannot go with a penalty, with --each or with absorbed effects, and why. */
#pragma once

#include "model/job.h"

/* `settings` still has the losses that --loss named. */
taut_status refuse_beside_penalty(const taut_options *options, const Settings *settings,
                                  taut_error *error);

taut_status refuse_beside_each(const taut_options *options, const Settings *settings,
                               taut_error *error);

/* If the design has absorbed effects, gives the loss the estimator for them, or refuses. */
taut_status loss_suit_design(const Job *job, const Design *design, Loss *loss);
