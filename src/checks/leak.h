/* Noticing features that give the target away. It reads no rows: the fit's sums are enough. */
#pragma once

#include "estimators/squares/normal.h"

/* Adds a note if a few of the fit's columns reproduce its target almost exactly. */
void leak_check(const Job *job, const SquaresFit *fit);
