#include "model/estimator.h"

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
