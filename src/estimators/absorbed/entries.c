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
    /* For each unknown, the groups that are in it and in another level of its factor */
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

/* Returns how many unknowns it has touched. */
static size_t sum_row(const Finder *finder, RowRoom room, size_t factor, uint32_t unknown) {
    const Reduced reduced = *finder->reduced;
    size_t count = 0;
    for (size_t at = finder->starts[unknown]; at < finder->ends[unknown]; at++) {
        uint32_t group = finder->groups[at];
        size_t first = reduced.starts[group];
        size_t end = reduced.starts[group + 1];
        double inside = 0;
        double outside = 0;
        for (size_t cell = first; cell < end; cell++) {
            bool is_inside = reduced_cell(&reduced, cell)[factor] == unknown;
            inside += is_inside * reduced_weight(&reduced, cell);
            outside += !is_inside * reduced_weight(&reduced, cell);
        }
        /* The unknown's indicator less its mean in the group */
        const double deviations[] = {-inside / (inside + outside), outside / (inside + outside)};
        for (size_t cell = first; cell < end; cell++) {
            const uint32_t *record = reduced_cell(&reduced, cell);
            double term = reduced_weight(&reduced, cell) * deviations[record[factor] == unknown];
            for (size_t f = factor; f < reduced.width; f++) {
                if (room.stamps[record[f]] != unknown + 1) {
                    room.stamps[record[f]] = unknown + 1;
                    room.touched[count++] = record[f];
                }
                room.sums[record[f]] += term;
            }
        }
    }
    return count;
}

static bool make_row(Finder *finder, RowRoom room, size_t factor, uint32_t unknown) {
    size_t count = sum_row(finder, room, factor, unknown);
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
    finder->starts = NEW_RAW(scratch, size_t, size);
    finder->ends = NEW_RAW(scratch, size_t, size);
    finder->groups = NEW_LONG(scratch, uint32_t, cells * reduced->width + size);
    finder->rooms = NEW(scratch, RowRoom, workers);
    for (size_t i = 0; finder->rooms && i < workers; i++)
        finder->rooms[i] =
            (RowRoom){arena_child(arena), NEW(scratch, double, size), NEW(scratch, uint32_t, size),
                      NEW_RAW(scratch, uint32_t, size)};
    finder->rows = NEW(arena, EntryRow, size);
    TRY(arena_check(scratch, error));
    TRY(arena_check(arena, error));
    /* Each list has a place to spare, to which a repeat is written. */
    for (size_t i = 0, next = 0; i < size; next += reduced->cell_counts[reduced->levels[i++]] + 1)
        finder->starts[i] = finder->ends[i] = next;
    team_run(team, (Tasks){list_groups, finder, reduced->width, workers});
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

void entries_multiply(const EntryRow *rows, size_t size, const Quad *in, Quad *out) {
    memset(out, 0, size * sizeof *out);
    for (size_t i = 0; i < size; i++) {
        EntryRow row = rows[i];
        Quad own = in[i];
        Quad sum = out[i];
        for (size_t e = 0; e < row.own_count; e++)
            quad_accumulate(&sum, row.values[e], quad_subtract(own, in[row.columns[e]]));
        for (size_t e = row.own_count; e < row.count; e++) {
            quad_accumulate(&sum, row.values[e], in[row.columns[e]]);
            quad_accumulate(&out[row.columns[e]], row.values[e], own);
        }
        out[i] = sum;
    }
}
