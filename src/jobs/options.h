/* Which jobs take which options. The table itself is public: see taut_option. */
#pragma once

#include "taut.h"

/* Fails if `options`, which may be NULL, asks for something that `job` refuses. */
taut_status options_check(taut_job job, const taut_options *options, taut_error *error);
