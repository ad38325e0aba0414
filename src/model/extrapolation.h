/* Noticing that a model is applied to values far outside those that it was fitted on. */
#pragma once

#include "design/layout.h"
#include "scan/pass.h"

typedef struct {
    ValueRange *trained; /* for each value, and then for each spline's argument */
    size_t count;
} RangeRequest;

typedef struct {
    const Layout *layout;
    RangeRequest request;
    Pass pass;
} RangeCheck;

extern const PassKind range_pass;

/* Adds a pass to the scan that applies the layout through `view`. `check` must not be moved. */
taut_status range_check_plan(RangeCheck *check, const Layout *layout, View view, Scan *scan,
                             Arena *arena, taut_error *error);

/* Once that has run, adds the note if there is cause. */
void range_check_report(const RangeCheck *check, Arena *arena, Notes *notes);
