/* The coefficients that minimise b'Gb / 2 + lasso * sum |b| + ridge * sum b² / 2, at each of a
 * falling sequence of penalties. See training.h for G. */
#pragma once

#include "base/workspaces.h"
#include "estimators/penalized/training.h"

enum { PATH_STEPS = 100 };

typedef struct {
    double lasso, ridge;
} Strength;

typedef struct {
    const TrainingSet *training;
    const Strength *strengths;
    Matrix coefficients; /* the outcome, with a row for each strength */
} Path;

/* For any penalty. */
taut_status path_by_active_sets(const Path *path, Workspace *space);

/* For penalties without a lasso. */
taut_status path_by_lanczos(const Path *path, Workspace *space);
