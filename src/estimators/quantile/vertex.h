/* The plane through a full basis. These use the basis's scratch arrays and its `edge`. */
#pragma once

#include "estimators/quantile/basis.h"

/* Fits the tilt to the members' jitter. Returns false if the inverse has lost its accuracy. */
bool vertex_fit_tilt(Basis *basis, double *tilt);

/* Moves the plane onto the members, in double-double. A member with `settled` set is on the plane
 * already and keeps its residual, lest its rounding error be magnified. */
void vertex_fit_plane(Basis *basis, const bool *settled, TiltedPlane *plane);
