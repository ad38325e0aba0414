#include "scan/select.h"

typedef struct {
    Selected selected;
    Subset rows;
    Bin *ranges; /* a histogram is made of the numbers in each */
    size_t count;
} Request;

typedef struct {
    Histogram *histograms;
} State;

static bool is_overview(const Request *request) {
    return request->count > 0 && request->ranges[0].least == -INFINITY;
}

/* An overview's bins serve every rank. Later passes hope to keep all that is left, and end there.
 */
static size_t most_kept(const Request *request) {
    enum { IN_AN_OVERVIEW = 4096, IN_ALL = 1 << 16 };
    size_t share = is_overview(request) ? 0 : IN_ALL / request->count;
    return share > IN_AN_OVERVIEW ? share : IN_AN_OVERVIEW;
}

static PassNeeds needs(const Design *design, const void *opaque) {
    (void)design;
    const Request *request = opaque;
    return (PassNeeds){.keys_only = request->selected == SELECT_KEYS,
                       .state_bytes = request->count ? 256 << 10 : 0};
}

static taut_status start(const PassContext *context, void *state) {
    const Request *request = context->request;
    /* Keys often start at 0, whose neighbourhood would otherwise take nearly all the bins. */
    double offset = request->selected == SELECT_KEYS && is_overview(request) ? 1 : 0;
    Histogram *histograms = NEW(context->arena, Histogram, request->count);
    for (size_t r = 0; histograms && r < request->count; r++)
        histograms[r] =
            (Histogram){.arena = context->arena, .most_kept = most_kept(request), .offset = offset};
    ((State *)state)->histograms = histograms;
    return arena_check(context->arena, context->error);
}

static void add_numbers(const Request *request, State *state, const Rows *rows,
                        const double *numbers, const double *weights) {
    RowIndex selected[BATCH_ROWS];
    double picked[BATCH_ROWS];
    double picked_weights[BATCH_ROWS];
    for (size_t r = 0; r < request->count; r++) {
        Histogram *histogram = &state->histograms[r];
        Subset range = subset_between(request->ranges[r].least,
                                      nextafter(request->ranges[r].greatest, INFINITY));
        size_t in_range =
            rows_select(&(Rows){.keys = numbers, .count = rows->count}, range, selected);
        if (in_range == rows->count && request->selected == SELECT_KEYS &&
            subset_is_whole(request->rows)) {
            histogram_add(histogram, numbers, NULL, in_range);
            continue;
        }
        size_t count = 0;
        for (size_t i = 0; i < in_range; i++) {
            picked[count] = numbers[selected[i]];
            picked_weights[count] = weights ? weights[selected[i]] : 1;
            count += subset_has_row(request->rows, rows, selected[i]);
        }
        histogram_add(histogram, picked, picked_weights, count);
    }
}

static taut_status add(const PassContext *context, void *state, const Rows *rows) {
    const Request *request = context->request;
    if (request->selected == SELECT_TARGET)
        add_numbers(request, state, rows, rows->values[context->design->dense_count].high,
                    rows->weights.high);
    else
        add_numbers(request, state, rows, rows->keys, NULL);
    return arena_check(context->arena, context->error);
}

static taut_status merge(const PassContext *context, void *total, const void *part) {
    const Request *request = context->request;
    for (size_t r = 0; r < request->count; r++)
        histogram_merge(&((State *)total)->histograms[r], &((const State *)part)->histograms[r]);
    return arena_check(context->arena, context->error);
}

static void transfer_request(Wire *wire, void *opaque) {
    Request *request = opaque;
    WIRE(wire, request->selected);
    WIRE(wire, request->rows);
    WIRE(wire, request->count);
    WIRE_ARRAY(wire, request->ranges, request->count);
}

static void transfer_state(Wire *wire, const PassContext *context, void *opaque) {
    const Request *request = context->request;
    State *state = opaque;
    if (WIRE_NEW(wire, state->histograms, request->count))
        for (size_t r = 0; r < request->count; r++)
            histogram_transfer(wire, &state->histograms[r]);
}

const PassKind select_pass = {
    .name = "select",
    .request_size = sizeof(Request),
    .state_size = sizeof(State),
    .needs = needs,
    .start = start,
    .add = add,
    .merge = merge,
    .transfer_request = transfer_request,
    .transfer_state = transfer_state,
};

static bool keyed_by_row_number(const Selection *selection) {
    return selection->selected == SELECT_KEYS &&
           key_is_of_row_numbers(selection->view.design->spec.key) &&
           subset_is_whole(selection->rows);
}

/* When every row counts and keys come from row numbers, the table need not be read. */
static bool keys_are_known(const Selection *selection) {
    return keyed_by_row_number(selection) && selection->total == (double)selection->tally.read;
}

/* Lets through the hashes that may lie in a range, at one look-up each however many ranges there
 * are. */
enum { SIEVE_CELLS = 4096 };

static size_t sift(const bool sieve[SIEVE_CELLS], double *keys, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        keys[kept] = keys[i];
        kept += sieve[(int)(keys[i] * SIEVE_CELLS)];
    }
    return kept;
}

/* A long table's keys are made in so many parts, whatever the threads. */
enum { MOST_PARTS = 8, ROWS_FOR_PARTS = 1 << 19 };

typedef struct {
    const Selection *selection;
    const Request *request;
    bool sifting;
    bool sieve[SIEVE_CELLS];
    size_t part_count;
    Arena arenas[MOST_PARTS];
    State states[MOST_PARTS];
} KnownKeys;

static void add_part(const void *context, size_t part, size_t worker) {
    (void)worker;
    KnownKeys *known = (KnownKeys *)context;
    const Selection *selection = known->selection;
    int64_t length = selection->tally.read / (int64_t)known->part_count;
    int64_t end =
        part + 1 < known->part_count ? length * (int64_t)(part + 1) : selection->tally.read;
    double keys[BATCH_ROWS];
    for (int64_t row = length * (int64_t)part; row < end; row += BATCH_ROWS) {
        Rows rows = {.count = end - row < BATCH_ROWS ? (size_t)(end - row) : BATCH_ROWS,
                     .keys = keys};
        keys_of_row_numbers(selection->view.design->spec.key, row, rows.count, keys);
        rows.count = known->sifting ? sift(known->sieve, keys, rows.count) : rows.count;
        add_numbers(known->request, &known->states[part], &rows, keys, NULL);
    }
}

static taut_status gather_known_keys(KnownKeys *known, Arena *arena, State *state) {
    const Executor *executor = known->selection->executor;
    PassContext context = {.request = known->request, .arena = arena, .error = executor->error};
    TRY(start(&context, state));
    for (size_t part = 0; part < known->part_count; part++) {
        PassContext own = context;
        own.arena = &known->arenas[part];
        TRY(start(&own, &known->states[part]));
    }
    Team team = executor_team(executor);
    size_t workers = known->part_count > 1 ? team_size(&team) : 0;
    team_run(&team, (Tasks){add_part, known, known->part_count, workers});
    TRY(team_check(&team, executor->error));
    for (size_t part = 0; part < known->part_count; part++) {
        TRY(arena_check(&known->arenas[part], executor->error));
        TRY(merge(&context, state, &known->states[part]));
    }
    return TAUT_OK;
}

static taut_status add_known_keys(const Selection *selection, const Request *request, Arena *arena,
                                  State *state) {
    KnownKeys known = {
        .selection = selection,
        .request = request,
        .sifting = selection->view.design->spec.key.kind == KEY_RANDOM && !is_overview(request),
        .part_count = selection->tally.read < ROWS_FOR_PARTS ? 1 : MOST_PARTS,
    };
    for (size_t r = 0; known.sifting && r < request->count; r++) {
        Bin range = request->ranges[r];
        for (int cell = (int)(range.least * SIEVE_CELLS); cell <= range.greatest * SIEVE_CELLS;
             cell++)
            known.sieve[cell] = true;
    }
    taut_status status = gather_known_keys(&known, arena, state);
    for (size_t part = 0; part < known.part_count; part++)
        arena_free(&known.arenas[part]);
    return status;
}

static taut_status run(Selection *selection, const Request *request, Arena *arena, State *state) {
    if (keys_are_known(selection))
        return add_known_keys(selection, request, arena, state);
    Pass pass = {.kind = &select_pass, .request = request, .view = selection->view};
    TRY(executor_run_pass(selection->executor, &pass, arena));
    if (!selection->overview)
        selection->tally = pass.tally;
    *state = *(State *)pass.state;
    return TAUT_OK;
}

/* Row numbers are not known until the table has been read, so the first scan does without keys. */
static taut_status count_rows(Selection *selection) {
    Design unkeyed = *selection->view.design;
    unkeyed.spec.key.kind = unkeyed.spec.second_key.kind = KEY_NONE;
    Request nothing = {.selected = SELECT_KEYS};
    Pass census = {.kind = &select_pass, .request = &nothing, .view.design = &unkeyed};
    TRY(executor_run_pass(selection->executor, &census, selection->arena));
    selection->tally = census.tally;
    selection->total = (double)(census.tally.read - census.tally.excluded - census.tally.dropped);
    return TAUT_OK;
}

taut_status selection_begin(Selection *selection) {
    if (keyed_by_row_number(selection))
        TRY(count_rows(selection));
    Bin everything = {-INFINITY, INFINITY, 0};
    Request request = {selection->selected, selection->rows, &everything, 1};
    State state;
    TRY(run(selection, &request, selection->arena, &state));
    selection->overview = state.histograms;
    selection->total = state.histograms->whole.weight;
    selection->least = state.histograms->whole.least;
    selection->greatest = state.histograms->whole.greatest;
    return TAUT_OK;
}

/* `within` starts as the ranks, and ends as each one's rank among the rows of its own value. */
static taut_status narrow(Selection selection, double *within, size_t count, double *values,
                          Arena *scratch) {
    Bin *ranges = NEW(scratch, Bin, count);
    size_t *unsettled = NEW(scratch, size_t, count); /* the rank that each range is for */
    TRY(arena_check(scratch, selection.executor->error));
    for (size_t r = 0; r < count; r++)
        unsettled[r] = r;
    State state = {0};
    for (;;) {
        size_t left = 0;
        for (size_t r = 0; r < count; r++) {
            Histogram *histogram = state.histograms ? &state.histograms[r] : selection.overview;
            if (histogram->count == 0)
                return FAIL(selection.executor->error, TAUT_BAD_DATA,
                            "the rows changed while they were being read");
            ranges[left] = histogram_locate(histogram, &within[unsettled[r]]);
            values[unsettled[r]] = ranges[left].least;
            unsettled[left] = unsettled[r];
            left += ranges[left].least < ranges[left].greatest;
        }
        count = left;
        if (count == 0)
            return TAUT_OK;
        Request request = {selection.selected, selection.rows, ranges, count};
        TRY(run(&selection, &request, scratch, &state));
    }
}

taut_status selection_find_counted(const Selection *selection, const double *ranks, size_t count,
                                   double *values, double *rows_below) {
    Arena scratch = {0};
    double *within = NEW_COPY(&scratch, double, ranks, count);
    taut_status status = within ? narrow(*selection, within, count, values, &scratch)
                                : FAIL_MEMORY(selection->executor->error);
    for (size_t r = 0; status == TAUT_OK && rows_below && r < count; r++)
        rows_below[r] = ranks[r] - within[r];
    arena_free(&scratch);
    return status;
}

taut_status selection_find(const Selection *selection, const double *ranks, size_t count,
                           double *values) {
    return selection_find_counted(selection, ranks, count, values, NULL);
}

taut_status selection_neighbours(const Selection *selection, double value, Neighbours *neighbours) {
    Division division = histogram_divide(selection->overview, value);
    *neighbours = (Neighbours){division.below.greatest, division.rest.least};
    if (division.across.weight == 0)
        return TAUT_OK;
    Bin sides[] = {{division.across.least, nextafter(value, -INFINITY), 0},
                   {value, division.across.greatest, 0}};
    Request request = {selection->selected, selection->rows, sides, COUNT_OF(sides)};
    Selection again = *selection;
    Arena scratch = {0};
    State state;
    taut_status status = run(&again, &request, &scratch, &state);
    if (status == TAUT_OK)
        *neighbours =
            (Neighbours){state.histograms[0].whole.greatest, state.histograms[1].whole.least};
    arena_free(&scratch);
    return status;
}

static taut_status count_below(Selection selection, double *values, size_t count, Arena *scratch) {
    Bin *ranges = NEW_RAW(scratch, Bin, count);
    size_t *unsettled = NEW_RAW(scratch, size_t, count); /* the value that each range is for */
    TRY(arena_check(scratch, selection.executor->error));
    Request request = {selection.selected, selection.rows, ranges, 0};
    for (size_t i = 0; i < count; i++) {
        Division division = histogram_divide(selection.overview, values[i]);
        unsettled[request.count] = i;
        ranges[request.count] = (Bin){division.across.least, nextafter(values[i], -INFINITY), 0};
        request.count += division.across.weight > 0;
        values[i] = division.below.weight;
    }
    State state = {0};
    if (request.count > 0)
        TRY(run(&selection, &request, scratch, &state));
    for (size_t r = 0; r < request.count; r++)
        values[unsettled[r]] += state.histograms[r].whole.weight;
    return TAUT_OK;
}

taut_status selection_count_below(const Selection *selection, double *values, size_t count) {
    Arena scratch = {0};
    taut_status status = count_below(*selection, values, count, &scratch);
    arena_free(&scratch);
    return status;
}
