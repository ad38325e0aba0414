#include "estimators/absorbed/reduced.h"

#include "base/long_array.h"

static Tasks shared_work(const Reduced *reduced, const Team *team, Tasks tasks) {
    enum { PRODUCTS_PER_CELL = 64 };
    tasks.workers = team_workers(team, (double)reduced_cell_count(reduced) * PRODUCTS_PER_CELL);
    return tasks;
}

/* ---- Building ------------------------------------------------------------------------------- */

typedef struct {
    Reduced *reduced;
    const Cells *cells;
    const Census *census;
    size_t *factors;  /* by falling count of levels */
    uint32_t *places; /* for each level: its unknown, or where its group's next cell goes */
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

static void sort_cells(const Builder *builder) {
    const Reduced *reduced = builder->reduced;
    const Cells *cells = builder->cells;
    const size_t *firsts = builder->census->numbering.firsts;
    const size_t *factors = builder->factors;
    size_t width = reduced->width;
    for (size_t cell = 0; cell < cells->count; cell++) {
        const uint32_t *from = cell_record(cells, cell);
        size_t place = builder->places[firsts[factors[0]] + from[factors[0]]]++;
        uint32_t *to = &reduced->records[place * (width + 1)];
        for (size_t f = 0; f < width; f++)
            to[f] = builder->places[firsts[factors[f + 1]] + from[factors[f + 1]]];
        to[width] = from[width + 1];
        if (cells->weights)
            reduced->weights[place] = cells->weights[cell];
    }
}

static uint32_t find_root(uint32_t *parents, uint32_t unknown) {
    while (parents[unknown] != unknown)
        unknown = parents[unknown] = parents[parents[unknown]];
    return unknown;
}

static void join(uint32_t *parents, uint32_t a, uint32_t b) {
    a = find_root(parents, a);
    b = find_root(parents, b);
    parents[a < b ? b : a] = a < b ? a : b;
}

static void weigh_groups(const Reduced *reduced) {
    for (size_t group = 0; group < reduced->group_count; group++) {
        double weight = 0;
        for (size_t cell = reduced->starts[group]; cell < reduced->starts[group + 1]; cell++)
            weight += reduced_weight(reduced, cell);
        reduced->group_weights[group] = weight;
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
    uint32_t *parents = reduced->components;
    for (size_t i = reduced->firsts[factor]; i < reduced->firsts[factor + 1]; i++)
        parents[i] = (uint32_t)i;
    for (size_t group = 0; group < reduced->group_count; group++) {
        uint32_t first = reduced_cell(reduced, reduced->starts[group])[factor];
        for (size_t cell = reduced->starts[group]; cell < reduced->starts[group + 1]; cell++) {
            uint32_t unknown = reduced_cell(reduced, cell)[factor];
            reduced->level_weights[unknown] += reduced_weight(reduced, cell);
            if (parents[unknown] != parents[first])
                join(parents, unknown, first);
        }
    }
    /* A parent comes before its children, and the first's share is the total until the end. */
    for (size_t i = reduced->firsts[factor]; i < reduced->firsts[factor + 1]; i++) {
        parents[i] = parents[parents[i]];
        reduced->shares[parents[i]] += reduced->level_weights[i];
    }
    for (size_t i = reduced->firsts[factor + 1]; i-- > reduced->firsts[factor];)
        reduced->shares[i] = reduced->level_weights[i] / reduced->shares[parents[i]];
}

/* A part must have enough cells to pay for clearing and adding its own sums. */
static size_t count_parts(size_t cells, size_t unknowns) {
    enum { MOST_PARTS = 32, CELLS_PER_UNKNOWN = 16, FEWEST_CELLS = 1 << 15 };
    size_t least = size_max(CELLS_PER_UNKNOWN * unknowns, FEWEST_CELLS);
    size_t parts = cells >= 2 * (size_t)FEWEST_CELLS ? 2 : 1;
    while (parts < MOST_PARTS && 2 * parts * least <= cells)
        parts *= 2;
    return parts;
}

taut_status reduced_build(Arena *arena, Team *team, const Cells *cells, const Census *census,
                          Reduced *reduced, taut_error *error) {
    size_t factors = cells->factor_count;
    Builder builder = {reduced, cells, census, NEW(arena, size_t, factors),
                       NEW_RAW(arena, uint32_t, numbering_end(census->numbering))};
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
        .starts = NEW_RAW(arena, uint32_t, groups->count + 1),
        .group_weights = NEW_RAW(arena, double, groups->count),
        .width = factors - 1,
        .firsts = NEW(arena, size_t, factors),
        .size = size,
        .levels = NEW_RAW(arena, uint32_t, size),
        .level_weights = NEW(arena, double, size),
        .shares = NEW(arena, double, size),
        .components = NEW_RAW(arena, uint32_t, size),
        .records = long_array(arena, cells->count, factors * sizeof(uint32_t)),
        .weights = cells->weights ? NEW_LONG(arena, double, cells->count) : NULL,
        .cell_counts = census->cell_counts,
        .part_count = parts,
        .parts = NEW_RAW(arena, Quad, parts * size),
    };
    TRY(arena_check(arena, error));
    number_levels(&builder);
    sort_cells(&builder);
    team_run(team, shared_work(reduced, team, (Tasks){weigh_and_connect, reduced, factors, 0}));
    return team_check(team, error);
}

/* ---- Sweeps over the cells ------------------------------------------------------------------ */

typedef struct {
    const Reduced *reduced;
    const Quad *unknowns, *sums;
    Quad *effects;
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

#define SWEEP_INLINE static inline __attribute__((always_inline))

/* These take the width apart, so that it can be a constant. It is at least 1. */
SWEEP_INLINE Quad cell_height(const uint32_t *record, size_t width, const Quad *unknowns) {
    Quad height = unknowns[record[0]];
    for (size_t f = 1; f < width; f++)
        height = quad_add(height, unknowns[record[f]]);
    return height;
}

SWEEP_INLINE Quad group_total(const Reduced *reduced, size_t width, size_t group,
                              const Quad *unknowns) {
    Quad total = {0};
    for (size_t cell = reduced->starts[group]; cell < reduced->starts[group + 1]; cell++) {
        const uint32_t *record = &reduced->records[cell * (width + 1)];
        double weight = reduced->weights ? reduced->weights[cell] : record[width];
        quad_accumulate(&total, weight, cell_height(record, width, unknowns));
    }
    return total;
}

SWEEP_INLINE void multiply_groups(Reduced reduced, size_t width, size_t part, const Quad *in,
                                  Quad *out) {
    size_t end = first_group(&reduced, part + 1);
    for (size_t group = first_group(&reduced, part); group < end; group++) {
        Quad mean =
            quad_scale(1 / reduced.group_weights[group], group_total(&reduced, width, group, in));
        for (size_t cell = reduced.starts[group]; cell < reduced.starts[group + 1]; cell++) {
            const uint32_t *record = &reduced.records[cell * (width + 1)];
            double weight = reduced.weights ? reduced.weights[cell] : record[width];
            Quad pull = quad_scale(weight, quad_subtract(cell_height(record, width, in), mean));
            for (size_t f = 0; f < width; f++)
                out[record[f]] = quad_add(out[record[f]], pull);
        }
    }
}

static Quad *cleared_part(const Reduced *reduced, size_t part) {
    return memset(&reduced->parts[part * reduced->size], 0, reduced->size * sizeof(Quad));
}

static void multiply_part(const void *context, size_t part, size_t worker) {
    (void)worker;
    const Sweep *sweep = context;
    Quad *out = cleared_part(sweep->reduced, part);
    if (sweep->reduced->width == 1)
        multiply_groups(*sweep->reduced, 1, part, sweep->unknowns, out);
    else if (sweep->reduced->width == 2)
        multiply_groups(*sweep->reduced, 2, part, sweep->unknowns, out);
    else
        multiply_groups(*sweep->reduced, sweep->reduced->width, part, sweep->unknowns, out);
}

static void run_sweep(Team *team, TaskFunction *task, const Sweep *sweep) {
    const Reduced *reduced = sweep->reduced;
    team_run(team, shared_work(reduced, team, (Tasks){task, sweep, reduced->part_count, 0}));
}

static void add_parts(const Reduced *reduced, Quad *out) {
    memcpy(out, reduced->parts, reduced->size * sizeof *out);
    for (size_t part = 1; part < reduced->part_count; part++)
        for (size_t i = 0; i < reduced->size; i++)
            out[i] = quad_add(out[i], reduced->parts[part * reduced->size + i]);
}

void reduced_multiply(const Reduced *reduced, Team *team, const Quad *in, Quad *out) {
    run_sweep(team, multiply_part, &(Sweep){reduced, .unknowns = in});
    add_parts(reduced, out);
}

static void spread_group_means(const void *context, size_t part, size_t worker) {
    (void)worker;
    const Sweep *sweep = context;
    const Reduced reduced = *sweep->reduced;
    Quad *out = cleared_part(&reduced, part);
    size_t end = first_group(&reduced, part + 1);
    for (size_t group = first_group(&reduced, part); group < end; group++) {
        Quad mean =
            quad_scale(1 / reduced.group_weights[group], sweep->sums[reduced.group_levels[group]]);
        for (size_t cell = reduced.starts[group]; cell < reduced.starts[group + 1]; cell++) {
            Quad share = quad_scale(reduced_weight(&reduced, cell), mean);
            const uint32_t *record = reduced_cell(&reduced, cell);
            for (size_t f = 0; f < reduced.width; f++)
                out[record[f]] = quad_add(out[record[f]], share);
        }
    }
}

/* Over a component b adds up to 0, but for rounding, which no solution could account for. */
static void balance_components(const Reduced *reduced, Quad *side) {
    Quad *excess = cleared_part(reduced, 0);
    for (size_t i = 0; i < reduced->size; i++)
        excess[reduced->components[i]] = quad_add(excess[reduced->components[i]], side[i]);
    for (size_t i = 0; i < reduced->size; i++)
        quad_accumulate(&side[i], -reduced->shares[i], excess[reduced->components[i]]);
}

Quad reduced_right_side(const Reduced *reduced, Team *team, const Quad *sums, Quad *out) {
    if (reduced->size > 0) {
        run_sweep(team, spread_group_means, &(Sweep){reduced, .sums = sums});
        add_parts(reduced, out);
        for (size_t i = 0; i < reduced->size; i++)
            out[i] = quad_subtract(sums[reduced->levels[i]], out[i]);
        balance_components(reduced, out);
    }
    Quad explained = {0};
    for (size_t group = 0; group < reduced->group_count; group++) {
        Quad sum = sums[reduced->group_levels[group]];
        Quad mean = quad_scale(1 / reduced->group_weights[group], sum);
        explained = quad_add(explained, quad_multiply(sum, mean));
    }
    return explained;
}

static void add_group_effects(const void *context, size_t part, size_t worker) {
    (void)worker;
    const Sweep *sweep = context;
    const Reduced reduced = *sweep->reduced;
    size_t end = first_group(&reduced, part + 1);
    for (size_t group = first_group(&reduced, part); group < end; group++) {
        uint32_t level = reduced.group_levels[group];
        Quad left = sweep->sums[level];
        if (reduced.width > 0)
            left =
                quad_subtract(left, group_total(&reduced, reduced.width, group, sweep->unknowns));
        quad_accumulate(&sweep->effects[level], 1 / reduced.group_weights[group], left);
    }
}

void reduced_add_solution(const Reduced *reduced, Team *team, const Quad *sums,
                          const Quad *unknowns, Quad *effects) {
    run_sweep(team, add_group_effects, &(Sweep){reduced, unknowns, sums, effects});
    for (size_t i = 0; i < reduced->size; i++)
        effects[reduced->levels[i]] = quad_add(effects[reduced->levels[i]], unknowns[i]);
}
