#pragma once

#include "evaluate/result.h"
#include "report/document.h"

/* In place of the usual table of coefficients. */
Section *describe_penalized_coefficients(const taut_result *result, Document *document);

void remark_on_penalty(Section *section, const taut_model *model);
