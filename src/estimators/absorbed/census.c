#include "estimators/absorbed/census.h"

#include "base/long_array.h"

typedef struct {
    const Cells *cells;
    Census *census;
} Counting;

static void count_cells(const void *context, size_t f, size_t worker) {
    (void)worker;
    const Cells cells = *((const Counting *)context)->cells;
    const Census *census = ((const Counting *)context)->census;
    FactorCensus factor = census->factors[f];
    uint32_t first = (uint32_t)census->numbering.firsts[f];
    uint32_t *counts = &census->cell_counts[first];
    for (size_t cell = 0; cell < cells.count; cell++) {
        uint32_t code = cell_codes(&cells, cell)[f];
        factor.order[factor.count] = first + code;
        factor.count += counts[code]++ == 0;
    }
    factor.informative = factor.count;
    census->factors[f] = factor;
}

/* The cells of a level that are left. If there is one, the exclusive or of them all names it. */
typedef struct {
    uint32_t count, mixed;
} CellsLeft;

typedef struct {
    const Cells *cells;
    Census *census;
    CellsLeft *left;   /* for each level */
    uint32_t *waiting; /* levels that have come down to one cell */
    size_t waiting_count;
} Peeling;

static void set_cell_aside(Peeling *peeling, uint32_t cell) {
    Census *census = peeling->census;
    census->singletons++;
    for (size_t f = 0; f < peeling->cells->factor_count; f++) {
        size_t level = census->numbering.firsts[f] + cell_codes(peeling->cells, cell)[f];
        CellsLeft *left = &peeling->left[level];
        left->mixed ^= cell;
        if (--left->count == 1)
            peeling->waiting[peeling->waiting_count++] = (uint32_t)level;
        census->set_aside[level] = left->count == 0;
        census->factors[f].informative -= left->count == 0;
    }
}

static void peel(Peeling *peeling) {
    const Cells *cells = peeling->cells;
    const Census *census = peeling->census;
    for (size_t cell = 0; cell < cells->count; cell++)
        for (size_t f = 0; f < cells->factor_count; f++)
            peeling->left[census->numbering.firsts[f] + cell_codes(cells, cell)[f]].mixed ^=
                (uint32_t)cell;
    for (size_t level = 0; level < numbering_end(census->numbering); level++)
        if ((peeling->left[level].count = census->cell_counts[level]) == 1)
            peeling->waiting[peeling->waiting_count++] = (uint32_t)level;
    while (peeling->waiting_count > 0) {
        CellsLeft left = peeling->left[peeling->waiting[--peeling->waiting_count]];
        if (left.count == 1 && !cell_is_repeated(cells, left.mixed))
            set_cell_aside(peeling, left.mixed);
    }
}

static taut_status find_singletons(Arena *arena, const Cells *cells, Census *census,
                                   taut_error *error) {
    size_t levels = numbering_end(census->numbering);
    census->set_aside = NEW(arena, bool, levels);
    TRY(arena_check(arena, error));
    Arena scratch = {0};
    Peeling peeling = {cells, census, NEW(&scratch, CellsLeft, levels),
                       NEW_RAW(&scratch, uint32_t, levels), 0};
    taut_status status = arena_check(&scratch, error);
    if (status == TAUT_OK)
        peel(&peeling);
    arena_free(&scratch);
    if (census->singletons == 0)
        census->set_aside = NULL;
    return status;
}

taut_status census_take(Arena *arena, Team *team, const Design *design, const Cells *cells,
                        Census *census, taut_error *error) {
    size_t factors = design->absorbed_count;
    size_t *firsts = NEW(arena, size_t, factors + 1);
    *census = (Census){{factors, firsts, 0}, .factors = NEW(arena, FactorCensus, factors)};
    TRY(arena_check(arena, error));
    for (size_t f = 0; f < factors; f++) {
        size_t codes = levels_count(design_absorbed(design, f)->cells);
        firsts[f + 1] = firsts[f] + codes;
        census->factors[f].order = NEW_LONG(arena, uint32_t, codes + 1);
        if (firsts[f + 1] >= INT32_MAX)
            return FAIL_MEMORY(error);
    }
    census->cell_counts = NEW(arena, uint32_t, firsts[factors]);
    TRY(arena_check(arena, error));
    team_run(team,
             cell_tasks(team, cells->count, count_cells, &(Counting){cells, census}, factors));
    TRY(team_check(team, error));
    for (size_t f = 0; f < factors; f++)
        census->numbering.seen += census->factors[f].count;
    bool any_single = false;
    for (size_t level = 0; level < firsts[factors]; level++)
        any_single |= census->cell_counts[level] == 1;
    return any_single ? find_singletons(arena, cells, census, error) : TAUT_OK;
}
