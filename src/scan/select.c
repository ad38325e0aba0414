#include "scan/select.h"

#include "scan/row_keys.h"

static bool keyed_by_row_number(const Selection *selection) {
    return selection->selected == SELECT_KEYS &&
           key_is_of_row_numbers(selection->view.design->spec.key) &&
           subset_is_whole(selection->rows);
}

/* When every row counts and keys come from row numbers, the table need not be read. */
static bool keys_are_known(const Selection *selection) {
    return keyed_by_row_number(selection) && selection->total == (double)selection->tally.read;
}

static taut_status run(Selection *selection, const SelectRequest *request, Arena *arena,
                       SelectState *state) {
    RowKeys keys = {selection->view.design->spec.key, selection->tally.read};
    if (keys_are_known(selection))
        return row_keys_select(selection->executor, keys, request, arena, state);
    Pass pass = {.kind = &select_pass, .request = request, .view = selection->view};
    TRY(executor_run_pass(selection->executor, &pass, arena));
    if (!selection->overview)
        selection->tally = pass.tally;
    *state = *(SelectState *)pass.state;
    return TAUT_OK;
}

/* Row numbers are not known until the table has been read, so the first scan does without keys. */
static taut_status count_rows(Selection *selection) {
    Design unkeyed = *selection->view.design;
    unkeyed.spec.key.kind = unkeyed.spec.second_key.kind = KEY_NONE;
    SelectRequest nothing = {.selected = SELECT_KEYS};
    Pass counting = {.kind = &select_pass, .request = &nothing, .view.design = &unkeyed};
    TRY(executor_run_pass(selection->executor, &counting, selection->arena));
    selection->tally = counting.tally;
    selection->total =
        (double)(counting.tally.read - counting.tally.excluded - counting.tally.dropped);
    return TAUT_OK;
}

taut_status selection_begin(Selection *selection) {
    if (keyed_by_row_number(selection))
        TRY(count_rows(selection));
    Probe everything = {selection->rows, -INFINITY, INFINITY, 0};
    SelectRequest request = {selection->selected, &everything, 1};
    SelectState state;
    TRY(run(selection, &request, selection->arena, &state));
    selection->overview = state.histograms;
    selection->total = state.histograms->whole.weight;
    selection->least = state.histograms->whole.least;
    selection->greatest = state.histograms->whole.greatest;
    return TAUT_OK;
}

/* Reads the histograms of `last`, and lists in `next` the probes for what is still open.
 * Neighbouring ranks are often in one bin, and then share a probe. */
static taut_status locate(const SelectRequest *last, Histogram *histograms, Sought *sought,
                          size_t count, SelectRequest *next, taut_error *error) {
    size_t narrowed = SIZE_MAX; /* the probe that the newest came from */
    for (Sought *one = sought; one < sought + count; one++) {
        if (one->found)
            continue;
        if (histograms[one->probe].count == 0)
            return FAIL(error, TAUT_BAD_DATA, "the rows changed while they were being read");
        Bin bin = histogram_locate(&histograms[one->probe], &one->rank);
        one->value = bin.least;
        one->found = bin.least == bin.greatest;
        if (one->found)
            continue;
        const Probe *wider = &last->probes[one->probe];
        if (one->probe != narrowed || next->probes[next->count - 1].least != bin.least)
            next->probes[next->count++] =
                (Probe){wider->rows, bin.least, bin.greatest, wider->spline};
        narrowed = one->probe;
        one->probe = next->count - 1;
    }
    return TAUT_OK;
}

taut_status selection_narrow(Selection selection, SelectRequest request, Sought *sought,
                             size_t count, Arena *scratch) {
    for (SelectState state = {selection.overview};;) {
        SelectRequest next = {request.selected, NEW(scratch, Probe, count), 0};
        TRY(arena_check(scratch, selection.executor->error));
        TRY(locate(&request, state.histograms, sought, count, &next, selection.executor->error));
        if (next.count == 0)
            return TAUT_OK;
        request = next;
        TRY(run(&selection, &request, scratch, &state));
    }
}

taut_status selection_find_counted(const Selection *selection, const double *ranks, size_t count,
                                   double *values, double *rows_below) {
    Arena scratch = {0};
    Sought *sought = NEW(&scratch, Sought, count);
    for (size_t r = 0; sought && r < count; r++)
        sought[r].rank = ranks[r];
    SelectRequest overview = {selection->selected, &(Probe){.rows = selection->rows}, 1};
    taut_status status = sought ? selection_narrow(*selection, overview, sought, count, &scratch)
                                : FAIL_MEMORY(selection->executor->error);
    for (size_t r = 0; status == TAUT_OK && r < count; r++) {
        if (rows_below)
            rows_below[r] = ranks[r] - sought[r].rank;
        values[r] = sought[r].value;
    }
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
    Probe sides[] = {{selection->rows, division.across.least, nextafter(value, -INFINITY), 0},
                     {selection->rows, value, division.across.greatest, 0}};
    SelectRequest request = {selection->selected, sides, COUNT_OF(sides)};
    Selection again = *selection;
    Arena scratch = {0};
    SelectState state;
    taut_status status = run(&again, &request, &scratch, &state);
    if (status == TAUT_OK)
        *neighbours =
            (Neighbours){state.histograms[0].whole.greatest, state.histograms[1].whole.least};
    arena_free(&scratch);
    return status;
}

static taut_status count_below(Selection selection, double *values, size_t count, Arena *scratch) {
    Probe *probes = NEW_RAW(scratch, Probe, count);
    size_t *unsettled = NEW_RAW(scratch, size_t, count); /* the value that each probe is for */
    TRY(arena_check(scratch, selection.executor->error));
    SelectRequest request = {selection.selected, probes, 0};
    for (size_t i = 0; i < count; i++) {
        Division division = histogram_divide(selection.overview, values[i]);
        unsettled[request.count] = i;
        probes[request.count] =
            (Probe){selection.rows, division.across.least, nextafter(values[i], -INFINITY), 0};
        request.count += division.across.weight > 0;
        values[i] = division.below.weight;
    }
    SelectState state = {0};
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
