#include "model/estimator.h"

#include "model/job.h"
#include "model/units.h"

const StdErrorKind NO_STD_ERRORS = {.name = "none"};

const Estimator *estimator_named(Text name) {
    const Estimator *const *estimator = ESTIMATORS;
    while (*estimator && !text_equal(name, text_of((*estimator)->name)))
        estimator++;
    return *estimator;
}

const StdErrorKind *std_errors_named(const Estimator *estimator, Text name) {
    for (const StdErrorKind *kind = estimator->std_errors; kind->name; kind++)
        if (text_equal(name, text_of(kind->name)))
            return kind;
    return text_equal(name, text_of(NO_STD_ERRORS.name)) ? &NO_STD_ERRORS : NULL;
}

taut_status fit_groups(Job *job, FitGroup *groups, size_t count, Scan *scan) {
    for (FitGroup *group = groups; group < groups + count; group++)
        TRY(group_fitter(group)->plan(job, group, scan));
    TRY(executor_run(&job->executor, scan, job->scratch));
    for (FitGroup *group = groups; group < groups + count; group++)
        TRY(group_fitter(group)->fit(job, group));
    return units_learn(job, groups, count);
}
