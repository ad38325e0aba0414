/* The notes on aliased and collinear columns. */
#pragma once

#include "estimators/squares/normal.h"

void explain_dependence(const Job *job, const SquaresFit *fit);
