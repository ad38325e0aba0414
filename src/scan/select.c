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
    SelectRequest request = {selection->selected, selection->rows, &everything, 1};
    SelectState state;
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
    SelectState state = {0};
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
        SelectRequest request = {selection.selected, selection.rows, ranges, count};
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
    SelectRequest request = {selection->selected, selection->rows, sides, COUNT_OF(sides)};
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
    Bin *ranges = NEW_RAW(scratch, Bin, count);
    size_t *unsettled = NEW_RAW(scratch, size_t, count); /* the value that each range is for */
    TRY(arena_check(scratch, selection.executor->error));
    SelectRequest request = {selection.selected, selection.rows, ranges, 0};
    for (size_t i = 0; i < count; i++) {
        Division division = histogram_divide(selection.overview, values[i]);
        unsettled[request.count] = i;
        ranges[request.count] = (Bin){division.across.least, nextafter(values[i], -INFINITY), 0};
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
