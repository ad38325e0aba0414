/* Carrying out a request: open the inputs and outputs, run the job, write what it found. */
#pragma once

#include "arguments.h"
#include "command.h"

taut_status run_request(const Request *request, const SourceOpener *opener, taut_error *error);
