/* The notes of a comparison. */
#pragma once

#include "evaluate/result.h"

/* The comparison gets its models' notes, each said once, and each model gets those that concern the
 * rows. */
taut_status exchange_notes(const Job *job, taut_result *comparison);
