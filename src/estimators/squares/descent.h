/* Least squares by gradient descent: `--solver gd`. */
#pragma once

#include "model/fit.h"

/* Replaces the coefficients of a solved least-squares fit with those that descent finds, and
 * records the mean squared error before its first step and after each one. Fails if it does not
 * reach the exact fit. */
taut_status descend(Job *job, Fit *fit);
