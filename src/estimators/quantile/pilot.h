/* A small uniform sample of the rows, which shares the scan of least squares. From it a quantile
 * fit chooses its first plane, plans its first survey and brackets its baseline, at the cost of no
 * scan. The frame is not known yet, so the rows are kept as they come. */
#pragma once

#include "estimators/quantile/frame.h"
#include "scan/pass.h"

typedef struct {
    size_t stride; /* about one row in so many is kept */
    size_t limit;
} PilotRequest;

/* A zeroed one is empty. */
typedef struct Pilot {
    double *records; /* for each row: its key, weight, cells, values, and any low words */
    size_t count, width, capacity;
    bool precise;
    Arena *arena; /* of the records alone */

    uint64_t drawn;
    size_t skip; /* rows before the next that is kept */
} Pilot;

extern const PassKind quantile_pilot_pass;

/* Returns false if the rows are so few that a fit will hold all of them anyway. */
bool pilot_request(const Design *design, int64_t row_estimate, PilotRequest *request);

/* The pilot's rows that are in a frame, seen from a plane. */
typedef struct {
    Points points; /* with the solver's fields only */
    double *residuals;
    double *targets; /* as the design gives them */
} Preview;

taut_status pilot_preview(const Pilot *pilot, const Design *design, const Frame *frame,
                          const double *coefficients, Preview *preview, Arena *arena,
                          taut_error *error);
