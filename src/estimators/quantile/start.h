/* Where a search starts. Nothing here can make a fit wrong: a poor start only costs rounds. The
 * preview's residuals are from the request's plane, and follow it as it moves. */
#pragma once

#include "estimators/quantile/pilot.h"
#include "estimators/quantile/survey.h"

/* Improves on the least-squares plane, as far as the preview shows it to be off. Sets `kept` if the
 * preview vouches for all of its slopes. */
taut_status start_from_squares(SurveyRequest *request, Preview *preview, Team *team, bool *kept,
                               Arena *arena, taut_error *error);

/* Raises the plane past `share` more of the weight. */
taut_status start_beside(SurveyRequest *request, double share, Preview *preview, Arena *arena,
                         taut_error *error);
