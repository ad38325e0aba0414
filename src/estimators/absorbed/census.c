#include "estimators/absorbed/census.h"

/* Returns whether any level has a single cell. */
static bool count_cells(const Cells *cells, Census *census) {
    const size_t *firsts = census->numbering.firsts;
    uint32_t *counts = census->cell_counts;
    for (size_t cell = 0; cell < cells->count; cell++) {
        const uint32_t *record = cell_record(cells, cell);
        for (size_t f = 0; f < cells->factor_count; f++) {
            size_t level = firsts[f] + record[f];
            if (counts[level]++ == 0)
                census->factors[f].order[census->factors[f].count++] = (uint32_t)level;
        }
    }
    bool any_single = false;
    for (size_t level = 0; level < numbering_end(census->numbering); level++)
        any_single |= counts[level] == 1;
    return any_single;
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
        size_t level = census->numbering.firsts[f] + cell_record(peeling->cells, cell)[f];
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
            peeling->left[census->numbering.firsts[f] + cell_record(cells, cell)[f]].mixed ^=
                (uint32_t)cell;
    for (size_t level = 0; level < numbering_end(census->numbering); level++)
        if ((peeling->left[level].count = census->cell_counts[level]) == 1)
            peeling->waiting[peeling->waiting_count++] = (uint32_t)level;
    while (peeling->waiting_count > 0) {
        CellsLeft left = peeling->left[peeling->waiting[--peeling->waiting_count]];
        if (left.count == 1 && cell_rows(cells, left.mixed) == 1)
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

taut_status census_take(Arena *arena, const Design *design, const Cells *cells, Census *census,
                        taut_error *error) {
    size_t factors = design->absorbed_count;
    size_t *firsts = NEW(arena, size_t, factors + 1);
    *census = (Census){{factors, firsts}, .factors = NEW(arena, FactorCensus, factors)};
    TRY(arena_check(arena, error));
    for (size_t f = 0; f < factors; f++) {
        size_t codes = levels_count(design_absorbed(design, f)->cells);
        firsts[f + 1] = firsts[f] + codes;
        census->factors[f].order = NEW_RAW(arena, uint32_t, codes);
        if (firsts[f + 1] >= INT32_MAX)
            return FAIL_MEMORY(error);
    }
    census->cell_counts = NEW(arena, uint32_t, firsts[factors]);
    TRY(arena_check(arena, error));
    bool any_single = count_cells(cells, census);
    for (size_t f = 0; f < factors; f++)
        census->factors[f].informative = census->factors[f].count;
    return any_single ? find_singletons(arena, cells, census, error) : TAUT_OK;
}
