/* What follows from aliased and collinear columns. */
#pragma once

#include "estimators/squares/normal.h"

/* Sets the dependency of a solved fit's layout, if it has one. */
taut_status find_dependency(const Job *job, SquaresFit *fit);

/* Adds the notes. */
void explain_dependence(const Job *job, const SquaresFit *fit);
