/* Carrying out a request: open the inputs and outputs, run the job, write what it found. */
#pragma once

#include "arguments.h"

taut_status run_request(const Request *request, taut_error *error);
