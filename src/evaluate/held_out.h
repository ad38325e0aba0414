/* Writing a line for each held-out row. It shares the study's scoring scan. */
#pragma once

#include "evaluate/study.h"

/* Writes the header to the options' `held_out`. The lines follow during study_score. */
taut_status held_out_plan(Study *study);

extern const PassKind held_out_pass;
