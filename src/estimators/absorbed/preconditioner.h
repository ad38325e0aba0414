/* Approximate inverses of S, from the cheapest up. */
#pragma once

#include "estimators/absorbed/entries.h"
#include "estimators/absorbed/laplacian.h"

typedef enum {
    BY_WEIGHTS, /* divides by each level's weight */
    BY_FACTORS, /* solves each factor's own block of S */
    /* Adds, for each pair of factors, a solve of their equations without the groups. Two may be
     * poorly connected with each other although the groups connect each of them well. */
    BY_PAIRS,
} Strength;

/* Set `reduced` and leave the rest zeroed. */
typedef struct {
    const Reduced *reduced;
    Strength strength;
    EntryRow *entries; /* found on the way, if they pay */
    LaplacianFactor blocks;
    LaplacianFactor *pairs;
    Quad *room;
} Preconditioner;

static inline bool preconditioner_is_strongest(const Preconditioner *preconditioner) {
    return preconditioner->strength == (preconditioner->reduced->width > 1 ? BY_PAIRS : BY_FACTORS);
}

taut_status preconditioner_strengthen(Preconditioner *preconditioner, Arena *arena, Team *team,
                                      taut_error *error);

void preconditioner_apply(const Preconditioner *preconditioner, const Quad *in, Quad *out);
