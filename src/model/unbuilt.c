/* Refusals that let the command link until these features exist. */
#include "model/quantile.h"

__attribute__((weak)) taut_status quantile_fit(Job *job, Fit *fit) {
    return FAIL(job->error, TAUT_BAD_USAGE, "the %s loss is not built yet", loss_name(fit->loss));
}

__attribute__((weak)) taut_status quantile_infer(Job *job, Fit *fit) {
    return quantile_fit(job, fit);
}
