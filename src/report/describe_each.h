/* The sections on a model with a fit for each level. */
#pragma once

#include "evaluate/each_errors.h"
#include "model/each_model.h"
#include "report/document.h"

/* In place of describe_coefficients. */
void describe_each_coefficients(const taut_result *result, Document *document);

/* By their test errors or, for a fit, their training errors. Nothing without --each. */
void describe_each_errors(const taut_result *result, Document *document);
