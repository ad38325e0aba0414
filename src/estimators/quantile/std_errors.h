/* Standard errors of a quantile fit. */
#pragma once

#include "estimators/quantile/search.h"
#include "model/model.h"

typedef enum { SE_NID, SE_BOOTSTRAP } QuantileStdErrors;

extern const StdErrorKind QUANTILE_STD_ERRORS[];

/* nid errors need fits at a quantile on each side of the model's own. */
enum { NEIGHBOURS = 2 };

/* Begins their searches beside that of the model, so that all three can share their scans. The
 * preview is of the model's starting plane, and is spoilt. */
taut_status neighbours_begin(const Job *job, const Search *search, Preview *preview,
                             Search neighbours[NEIGHBOURS], Arena *scratch);

/* As Estimator.infer. */
taut_status quantile_infer(Job *job, const Fit *fit, taut_model *model);
