#include "estimators/absorbed/entries.h"

#include "base/long_array.h"

/* One thread's room. */
typedef struct {
    Arena *arena;
    double *sums;      /* for each unknown */
    uint32_t *stamps;  /* for each unknown: the last row that had it, plus 1 */
    uint32_t *touched; /* by the row in hand */
} RowRoom;

typedef struct {
    const Reduced *reduced;
    /* The factors from this one on have so few levels that their columns of S are best found as
     * products, in panels of four. */
    size_t first_narrow;
    Quad *narrow_columns;

    /* For each unknown of the others, the groups that are in it and in another level of its factor
     */
    size_t *starts, *ends;
    uint32_t *groups;

    size_t task_count;
    RowRoom *rooms;
    EntryRow *rows;
    size_t most_entries;
    atomic_size_t entries;
} Finder;

static bool is_affordable(const Reduced *reduced) {
    enum { MOST_VISITS_PER_CELL = 64 };
    double visits = 0;
    for (size_t group = 0; group < reduced->group_count; group++) {
        double cells = reduced->starts[group + 1] - reduced->starts[group];
        visits += cells * cells;
    }
    return visits <= MOST_VISITS_PER_CELL * (double)reduced_cell_count(reduced);
}

static void list_groups(const void *context, size_t factor, size_t worker) {
    const Finder *finder = context;
    const Reduced reduced = *finder->reduced;
    uint32_t *latest = finder->rooms[worker].stamps;
    for (size_t group = 0; group < reduced.group_count; group++) {
        if (!group_moves(&reduced, group, factor))
            continue;
        for (size_t cell = reduced.starts[group]; cell < reduced.starts[group + 1]; cell++) {
            uint32_t unknown = reduced_cell(&reduced, cell)[factor];
            finder->groups[finder->ends[unknown]] = (uint32_t)group;
            finder->ends[unknown] += latest[unknown] != group + 1;
            latest[unknown] = (uint32_t)group + 1;
        }
    }
    memset(latest, 0, reduced.size * sizeof *latest);
}

static taut_status find_narrow_columns(Finder *finder, Arena *scratch, Team *team,
                                       taut_error *error) {
    enum { MOST_NARROW_LEVELS = 48 };
    const Reduced *reduced = finder->reduced;
    size_t size = reduced->size;
    while (size - reduced->firsts[finder->first_narrow] > MOST_NARROW_LEVELS)
        finder->first_narrow++;
    size_t first = reduced->firsts[finder->first_narrow];
    Quad *units = NEW(scratch, Quad, size);
    Quad *panel = NEW_LONG(scratch, Quad, (size - first + QUAD_LANES - 1) / QUAD_LANES * size);
    TRY(arena_check(scratch, error));
    finder->narrow_columns = panel;
    for (size_t at = first; at < size; at += QUAD_LANES, panel += size) {
        memset(&units[first], 0, (size - first) * sizeof *units);
        for (size_t lane = 0; lane < QUAD_LANES && at + lane < size; lane++)
            units[at + lane][lane] = 1;
        reduced_multiply(reduced, team, units, panel);
    }
    return team_check(team, error);
}

/* The unknown's indicator less its mean in the group: in the cells without it, and with it. */
static void find_deviations(const Reduced *reduced, size_t group, size_t factor, uint32_t unknown,
                            double deviations[2]) {
    size_t first = reduced->starts[group];
    size_t end = reduced->starts[group + 1];
    double weights[2] = {0};
    size_t inside = 0;
    for (size_t cell = first; !reduced->weights && cell < end; cell++)
        inside += reduced_cell(reduced, cell)[factor] == unknown;
    for (size_t cell = first; reduced->weights && cell < end; cell++)
        weights[reduced_cell(reduced, cell)[factor] == unknown] += reduced->weights[cell];
    double share = 1 / reduced->group_weights[group];
    deviations[0] = -share * (reduced->weights ? weights[1] : (double)inside);
    deviations[1] = share * (reduced->weights ? weights[0] : (double)(end - first - inside));
}

/* Returns how many unknowns it has touched. */
static size_t sum_row(const Finder *finder, RowRoom room, size_t factor, uint32_t unknown) {
    enum { AHEAD = 6 };
    const Reduced reduced = *finder->reduced;
    const uint32_t *last = &finder->groups[finder->ends[unknown]];
    size_t count = 0;
    for (const uint32_t *group = &finder->groups[finder->starts[unknown]]; group < last; group++) {
        if (last - group > 2 * (ptrdiff_t)AHEAD) {
            __builtin_prefetch(&reduced.starts[group[2 * (ptrdiff_t)AHEAD]]);
            __builtin_prefetch(&reduced.group_weights[group[AHEAD]]);
            __builtin_prefetch(reduced_cell(&reduced, reduced.starts[group[AHEAD]]));
            __builtin_prefetch(reduced_cell(&reduced, reduced.starts[group[AHEAD] + 1] - 1));
        }
        double deviations[2];
        find_deviations(&reduced, *group, factor, unknown, deviations);
        for (size_t f = factor; f < finder->first_narrow; f++) {
            for (size_t cell = reduced.starts[*group], end = reduced.starts[*group + 1]; cell < end;
                 cell++) {
                const uint32_t *unknowns = reduced_cell(&reduced, cell);
                uint32_t other = unknowns[f];
                if (room.stamps[other] != unknown + 1) {
                    room.stamps[other] = unknown + 1;
                    room.touched[count++] = other;
                }
                room.sums[other] +=
                    reduced_weight(&reduced, cell) * deviations[unknowns[factor] == unknown];
            }
        }
    }
    return count;
}

static size_t find_row(const Finder *finder, RowRoom room, size_t factor, uint32_t unknown) {
    const Reduced *reduced = finder->reduced;
    size_t count = factor < finder->first_narrow ? sum_row(finder, room, factor, unknown) : 0;
    size_t first = reduced->firsts[finder->first_narrow];
    for (size_t other = size_max(first, reduced->firsts[factor]); other < reduced->size; other++) {
        const Quad *panel = &finder->narrow_columns[(other - first) / QUAD_LANES * reduced->size];
        room.sums[other] = panel[unknown][(other - first) % QUAD_LANES];
        room.touched[count++] = (uint32_t)other;
    }
    return count;
}

static bool make_row(Finder *finder, RowRoom room, size_t factor, uint32_t unknown) {
    size_t count = find_row(finder, room, factor, unknown);
    EntryRow row = {.columns = NEW_RAW(room.arena, uint32_t, count),
                    .values = NEW_RAW(room.arena, double, count)};
    if (room.arena->failed ||
        atomic_fetch_add(&finder->entries, count) + count > finder->most_entries)
        return false;
    size_t later = finder->reduced->firsts[factor + 1];
    for (int own = 1; own >= 0; own--) {
        row.own_count = row.count;
        for (size_t i = 0; i < count; i++) {
            uint32_t column = room.touched[i];
            if ((column < later) == own && column != unknown && room.sums[column] != 0) {
                row.columns[row.count] = column;
                row.values[row.count++] = own ? -room.sums[column] : room.sums[column];
            }
        }
    }
    for (size_t i = 0; i < count; i++)
        room.sums[room.touched[i]] = 0;
    finder->rows[unknown] = row;
    return true;
}

/* A task takes an equal share of each factor's unknowns. */
static void make_rows(const void *context, size_t task, size_t worker) {
    Finder *finder = (Finder *)context;
    const Reduced *reduced = finder->reduced;
    for (size_t f = 0; f < reduced->width; f++) {
        uint64_t count = reduced->firsts[f + 1] - reduced->firsts[f];
        for (uint64_t i = count * task / finder->task_count;
             i < count * (task + 1) / finder->task_count; i++)
            if (finder->entries > finder->most_entries ||
                !make_row(finder, finder->rooms[worker], f, (uint32_t)(reduced->firsts[f] + i)))
                return;
    }
}

static taut_status find_rows(Finder *finder, Arena *arena, Arena *scratch, Team *team,
                             taut_error *error) {
    enum { PRODUCTS_PER_CELL = 512, TASKS_PER_WORKER = 8 };
    const Reduced *reduced = finder->reduced;
    size_t size = reduced->size;
    size_t cells = reduced_cell_count(reduced);
    size_t workers = size_max(team_workers(team, (double)cells * PRODUCTS_PER_CELL), 1);
    TRY(find_narrow_columns(finder, scratch, team, error));
    finder->starts = NEW_RAW(scratch, size_t, size);
    finder->ends = NEW_RAW(scratch, size_t, size);
    finder->groups = NEW_LONG(scratch, uint32_t, cells * finder->first_narrow + size);
    finder->rooms = NEW(scratch, RowRoom, workers);
    for (size_t i = 0; finder->rooms && i < workers; i++)
        finder->rooms[i] =
            (RowRoom){arena_child(arena), NEW(scratch, double, size), NEW(scratch, uint32_t, size),
                      NEW_RAW(scratch, uint32_t, size)};
    finder->rows = NEW(arena, EntryRow, size);
    TRY(arena_check(scratch, error));
    TRY(arena_check(arena, error));
    /* Each list has a place to spare, to which a repeat is written. */
    for (size_t i = 0, next = 0; i < reduced->firsts[finder->first_narrow];
         next += reduced->cell_counts[reduced->levels[i++]] + 1)
        finder->starts[i] = finder->ends[i] = next;
    team_run(team, (Tasks){list_groups, finder, finder->first_narrow, workers});
    finder->task_count = TASKS_PER_WORKER * workers;
    team_run(team, (Tasks){make_rows, finder, finder->task_count, workers});
    for (size_t i = 0; i < workers; i++)
        TRY(arena_check(finder->rooms[i].arena, error));
    return team_check(team, error);
}

taut_status entries_find(Arena *arena, Team *team, const Reduced *reduced, EntryRow **rows,
                         taut_error *error) {
    *rows = NULL;
    if (!is_affordable(reduced))
        return TAUT_OK;
    Arena *own = arena_child(arena);
    if (!own)
        return FAIL_MEMORY(error);
    Finder finder = {.reduced = reduced, .most_entries = reduced_cell_count(reduced)};
    Arena scratch = {0};
    taut_status status = find_rows(&finder, own, &scratch, team, error);
    arena_free(&scratch);
    if (finder.entries <= finder.most_entries)
        *rows = finder.rows;
    else
        arena_free(own);
    return status;
}
