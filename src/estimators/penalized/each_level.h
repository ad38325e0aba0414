/* With --each, every level has its own scales, folds and lambda, as if it were fitted alone. */
#pragma once

#include "estimators/each/method.h"

extern const LevelMethod LEVEL_PENALIZED;
