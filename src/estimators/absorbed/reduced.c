#include "estimators/absorbed/reduced.h"

#include "base/long_array.h"
#include "kernels/kernels.h"

/* ---- Building ------------------------------------------------------------------------------- */

typedef struct {
    Reduced *reduced;
    const Cells *cells;
    const Census *census;
    size_t *factors;  /* by falling count of levels */
    uint32_t *places; /* for each level: its unknown, or where its group's next cell goes */
    size_t task_count;
} Builder;

static void order_factors(const Builder *builder) {
    const FactorCensus *census = builder->census->factors;
    for (size_t f = 0; f < builder->cells->factor_count; f++) {
        size_t at = f;
        for (; at > 0 && census[builder->factors[at - 1]].count < census[f].count; at--)
            builder->factors[at] = builder->factors[at - 1];
        builder->factors[at] = f;
    }
}

static void number_levels(const Builder *builder) {
    Reduced *reduced = builder->reduced;
    reduced->starts[0] = 0;
    for (size_t group = 0; group < reduced->group_count; group++) {
        uint32_t level = reduced->group_levels[group];
        builder->places[level] = reduced->starts[group];
        reduced->starts[group + 1] = reduced->starts[group] + builder->census->cell_counts[level];
    }
    for (size_t f = 0; f < reduced->width; f++) {
        const FactorCensus *factor = &builder->census->factors[builder->factors[f + 1]];
        reduced->firsts[f + 1] = reduced->firsts[f] + factor->count;
        for (size_t i = 0; i < factor->count; i++) {
            reduced->levels[reduced->firsts[f] + i] = factor->order[i];
            builder->places[factor->order[i]] = (uint32_t)(reduced->firsts[f] + i);
        }
    }
}

/* A task for each of a few shares of the groups. Each reads every cell, and moves only its own. */
static void sort_cells(const void *context, size_t task, size_t worker) {
    (void)worker;
    const Builder *builder = context;
    const Reduced reduced = *builder->reduced;
    const Cells cells = *builder->cells;
    const size_t *firsts = builder->census->numbering.firsts;
    const size_t *factors = builder->factors;
    uint32_t *places = &builder->places[firsts[factors[0]]];
    uint64_t codes = firsts[factors[0] + 1] - firsts[factors[0]];
    uint32_t least = (uint32_t)(codes * task / builder->task_count);
    uint32_t count = (uint32_t)(codes * (task + 1) / builder->task_count) - least;
    uint32_t to[BATCH_ROWS] = {0};
    uint32_t own[BATCH_ROWS] = {0};
    for (size_t cell = 0; cell < cells.count;) {
        size_t owned = 0;
        for (; cell < cells.count && owned < BATCH_ROWS; cell++) {
            own[owned] = (uint32_t)cell;
            owned += cell_codes(&cells, cell)[factors[0]] - least < count;
        }
        for (size_t i = 0; i < owned; i++)
            to[i] = places[cell_codes(&cells, own[i])[factors[0]]]++;
        for (size_t f = 0; f < reduced.width; f++) {
            size_t factor = factors[f + 1];
            const uint32_t *unknowns = &builder->places[firsts[factor]];
            for (size_t i = 0; i < owned; i++)
                reduced.unknowns[to[i] * reduced.width + f] =
                    unknowns[cell_codes(&cells, own[i])[factor]];
        }
        for (size_t i = 0; cells.weights && i < owned; i++)
            reduced.weights[to[i]] = cells.weights[own[i]];
    }
}

static uint32_t find_root(uint32_t *parents, uint32_t unknown) {
    while (parents[unknown] != unknown)
        unknown = parents[unknown] = parents[parents[unknown]];
    return unknown;
}

/* Returns whether they were apart. */
static bool join(uint32_t *parents, uint32_t a, uint32_t b) {
    a = find_root(parents, a);
    b = find_root(parents, b);
    parents[a < b ? b : a] = a < b ? a : b;
    return a != b;
}

static void weigh_groups(const Reduced *reduced) {
    for (size_t group = 0; group < reduced->group_count; group++) {
        size_t first = reduced->starts[group];
        size_t end = reduced->starts[group + 1];
        double weight = reduced->weights ? 0 : (double)(end - first);
        for (size_t cell = first; reduced->weights && cell < end; cell++)
            weight += reduced->weights[cell];
        reduced->group_weights[group] = weight;
    }
}

static void weigh_levels(const Reduced *reduced, size_t factor) {
    for (size_t i = reduced->firsts[factor]; i < reduced->firsts[factor + 1]; i++)
        reduced->level_weights[i] = reduced->weights ? 0 : reduced->cell_counts[reduced->levels[i]];
    for (size_t cell = 0; reduced->weights && cell < reduced_cell_count(reduced); cell++)
        reduced->level_weights[reduced_cell(reduced, cell)[factor]] += reduced->weights[cell];
}

static void connect_levels(const Reduced reduced, size_t factor) {
    uint32_t *parents = reduced.components;
    size_t apart = reduced.firsts[factor + 1] - reduced.firsts[factor];
    for (size_t i = reduced.firsts[factor]; i < reduced.firsts[factor + 1]; i++)
        parents[i] = (uint32_t)i;
    for (size_t group = 0; group < reduced.group_count && apart > 1; group++) {
        uint32_t first = reduced_cell(&reduced, reduced.starts[group])[factor];
        for (size_t cell = reduced.starts[group] + 1; cell < reduced.starts[group + 1]; cell++) {
            uint32_t unknown = reduced_cell(&reduced, cell)[factor];
            if (parents[unknown] != parents[first])
                apart -= join(parents, unknown, first);
        }
    }
}

/* A task for each factor, the groups' being last. */
static void weigh_and_connect(const void *context, size_t factor, size_t worker) {
    (void)worker;
    const Reduced *reduced = context;
    if (factor == reduced->width) {
        weigh_groups(reduced);
        return;
    }
    weigh_levels(reduced, factor);
    connect_levels(*reduced, factor);
    /* A parent comes before its children, and the first's share is the total until the end. */
    uint32_t *parents = reduced->components;
    for (size_t i = reduced->firsts[factor]; i < reduced->firsts[factor + 1]; i++) {
        parents[i] = parents[parents[i]];
        reduced->shares[parents[i]] += reduced->level_weights[i];
    }
    for (size_t i = reduced->firsts[factor + 1]; i-- > reduced->firsts[factor];)
        reduced->shares[i] = reduced->level_weights[i] / reduced->shares[parents[i]];
}

/* A part must have enough cells to pay for clearing and adding its own sums. */
static size_t count_parts(size_t cells, size_t unknowns) {
    enum { MOST_PARTS = 32, CELLS_PER_UNKNOWN = 32, FEWEST_CELLS = 1 << 15 };
    size_t least = size_max(CELLS_PER_UNKNOWN * unknowns, FEWEST_CELLS);
    size_t parts = cells >= 2 * (size_t)FEWEST_CELLS ? 2 : 1;
    while (parts < MOST_PARTS && 2 * parts * least <= cells)
        parts *= 2;
    return parts;
}

taut_status reduced_build(Arena *arena, Team *team, const Cells *cells, const Census *census,
                          Reduced *reduced, taut_error *error) {
    enum { MOST_SORTERS = 8 };
    size_t factors = cells->factor_count;
    Builder builder = {reduced,
                       cells,
                       census,
                       NEW(arena, size_t, factors),
                       NEW_LONG(arena, uint32_t, numbering_end(census->numbering)),
                       0};
    TRY(arena_check(arena, error));
    order_factors(&builder);
    const FactorCensus *groups = &census->factors[builder.factors[0]];
    size_t size = 0;
    for (size_t f = 1; f < factors; f++)
        size += census->factors[builder.factors[f]].count;
    size_t parts = count_parts(cells->count, size);
    *reduced = (Reduced){
        .group_count = groups->count,
        .group_levels = groups->order,
        .starts = NEW_LONG(arena, uint32_t, groups->count + 1),
        .group_weights = NEW_LONG(arena, double, groups->count),
        .width = factors - 1,
        .firsts = NEW(arena, size_t, factors),
        .size = size,
        .levels = NEW_RAW(arena, uint32_t, size),
        .level_weights = NEW(arena, double, size),
        .shares = NEW(arena, double, size),
        .components = NEW_RAW(arena, uint32_t, size),
        .unknowns = NEW_LONG(arena, uint32_t, cells->count * (factors - 1)),
        .weights = cells->weights ? NEW_LONG(arena, double, cells->count) : NULL,
        .cell_counts = census->cell_counts,
        .part_count = parts,
        .parts = NEW_LONG(arena, Quad, parts * size),
    };
    TRY(arena_check(arena, error));
    number_levels(&builder);
    Tasks sorting = cell_tasks(team, cells->count, sort_cells, &builder, 0);
    sorting.count = builder.task_count = size_max(size_min(sorting.workers, MOST_SORTERS), 1);
    team_run(team, sorting);
    team_run(team, cell_tasks(team, cells->count, weigh_and_connect, reduced, factors));
    return team_check(team, error);
}

/* ---- Sweeps over the cells ------------------------------------------------------------------ */

typedef struct {
    const Reduced *reduced;
    const Quad *in;
    Quad *sums, *effects;
} Sweep;

/* The first group of a part, or with `part_count` their end. Parts have equal shares of cells. */
static size_t first_group(const Reduced *reduced, size_t part) {
    uint64_t cell = (uint64_t)reduced_cell_count(reduced) * part / reduced->part_count;
    size_t low = 0;
    for (size_t high = reduced->group_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (reduced->starts[middle] < cell)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static Groups groups_of_part(const Reduced *reduced, size_t part) {
    return (Groups){first_group(reduced, part),
                    first_group(reduced, part + 1),
                    reduced->width,
                    reduced->starts,
                    reduced->unknowns,
                    reduced->group_levels,
                    reduced->weights,
                    reduced->group_weights};
}

static Quad *cleared_part(const Reduced *reduced, size_t part) {
    return memset(&reduced->parts[part * reduced->size], 0, reduced->size * sizeof(Quad));
}

static void multiply_part(const void *context, size_t part, size_t worker) {
    (void)worker;
    const Sweep *sweep = context;
    Groups groups = groups_of_part(sweep->reduced, part);
    kernels()->absorbed->multiply_groups(&groups, sweep->in, cleared_part(sweep->reduced, part));
}

static void spread_part(const void *context, size_t part, size_t worker) {
    (void)worker;
    const Sweep *sweep = context;
    Groups groups = groups_of_part(sweep->reduced, part);
    kernels()->absorbed->spread_means(&groups, sweep->in, cleared_part(sweep->reduced, part));
}

static void add_group_effects(const void *context, size_t part, size_t worker) {
    (void)worker;
    const Sweep *sweep = context;
    Groups groups = groups_of_part(sweep->reduced, part);
    if (groups.width > 0)
        kernels()->absorbed->subtract_unknowns(&groups, sweep->in, sweep->sums);
    for (size_t group = groups.first; group < groups.end; group++)
        sweep->effects[groups.levels[group]] +=
            1 / groups.group_weights[group] * sweep->sums[groups.levels[group]];
}

static void run_sweep(Team *team, TaskFunction *task, const Sweep *sweep) {
    const Reduced *reduced = sweep->reduced;
    team_run(team, cell_tasks(team, reduced_cell_count(reduced), task, sweep, reduced->part_count));
}

static void add_parts(const Reduced *reduced, Quad *out) {
    memcpy(out, reduced->parts, reduced->size * sizeof *out);
    for (size_t part = 1; part < reduced->part_count; part++)
        for (size_t i = 0; i < reduced->size; i++)
            out[i] += reduced->parts[part * reduced->size + i];
}

void reduced_multiply(const Reduced *reduced, Team *team, const Quad *in, Quad *out) {
    run_sweep(team, multiply_part, &(Sweep){reduced, .in = in});
    add_parts(reduced, out);
}

/* Over a component b adds up to 0, but for rounding, which no solution could account for. */
static void balance_components(const Reduced *reduced, Quad *side) {
    Quad *excess = cleared_part(reduced, 0);
    for (size_t i = 0; i < reduced->size; i++)
        excess[reduced->components[i]] += side[i];
    for (size_t i = 0; i < reduced->size; i++)
        side[i] -= reduced->shares[i] * excess[reduced->components[i]];
}

Quad reduced_right_side(const Reduced *reduced, Team *team, const Quad *sums, Quad *out) {
    if (reduced->size > 0) {
        run_sweep(team, spread_part, &(Sweep){reduced, .in = sums});
        add_parts(reduced, out);
        for (size_t i = 0; i < reduced->size; i++)
            out[i] = sums[reduced->levels[i]] - out[i];
        balance_components(reduced, out);
    }
    Quad explained = {0};
    for (size_t group = 0; group < reduced->group_count; group++) {
        Quad sum = sums[reduced->group_levels[group]];
        explained += 1 / reduced->group_weights[group] * sum * sum;
    }
    return explained;
}

void reduced_add_solution(const Reduced *reduced, Team *team, Quad *sums, const Quad *unknowns,
                          Quad *effects) {
    run_sweep(team, add_group_effects, &(Sweep){reduced, unknowns, sums, effects});
    for (size_t i = 0; i < reduced->size; i++)
        effects[reduced->levels[i]] += unknowns[i];
}
