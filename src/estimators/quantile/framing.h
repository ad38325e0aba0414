/* Choosing a quantile fit's frame from what least squares found, and converting back from it. */
#pragma once

#include "estimators/quantile/frame.h"
#include "estimators/quantile/solver.h"
#include "estimators/squares/normal.h"
#include "model/model.h"

/* Builds the frame in the job's scratch memory, and sets `start` to the least-squares plane in it.
 * For `thorough`, see stand_ins_find. */
taut_status frame_build(const Job *job, const SquaresFit *fit, bool thorough, Frame *frame,
                        TiltedPlane *start);

/* These give results in the working basis of the frame's own layout. */
taut_status frame_to_linear(const Job *job, const Frame *frame, const Dd *coefficients,
                            LinearPredictor *plane);
taut_status frame_to_variances(const Job *job, const Frame *frame, const Factored *in_frame,
                               Inference *inference, Arena *scratch);
