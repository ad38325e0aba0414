#include "csv/csv.h"

enum {
    UNIT_BYTES = 1 << 20,
    PIECE_BYTES = 256 << 10,
    /* However long rows are, a piece should hold enough of them to fill vectors. */
    PIECE_ROWS = 64,
    LARGEST_PIECE = 2 << 20,
};

static taut_status check_unchanged(taut_source *source, const ColumnRequests *requests,
                                   taut_error *error) {
    (void)requests;
    if (input_check_unchanged(&((CsvSource *)source)->grid.input, error) != TAUT_OK)
        return source_locate(source, 0, 0, error);
    return TAUT_OK;
}

static taut_status conclude(taut_source *source, const ColumnRequests *requests,
                            taut_error *error) {
    CsvSource *csv = (CsvSource *)source;
    TRY(check_unchanged(source, requests, error));
    if (!csv->findings->fresh)
        return TAUT_OK;
    csv->findings->fresh = false;
    return csv_describe(csv, error);
}

const SourceKind csv_kind = {
    .prepare = check_unchanged,
    .open_cursor = csv_open_cursor,
    .seek = csv_seek,
    .next = csv_next,
    .conclude = conclude,
    .add_notes = csv_add_notes,
};

void csv_divide(CsvSource *csv, size_t unit_bytes, size_t piece_bytes) {
    Grid *grid = &csv->grid;
    uint64_t size = grid->end - grid->start.offset;
    grid->piece_bytes = piece_bytes;
    csv->unit_bytes = unit_bytes;
    csv->source.unit_count = size > unit_bytes ? (size_t)((size - 1) / unit_bytes + 1) : 1;
    csv->source.row_estimate = (int64_t)(size / grid->row_bytes);
}

static void divide_by_default(CsvSource *csv) {
    size_t piece_bytes =
        size_max(size_min(PIECE_ROWS * csv->grid.row_bytes, LARGEST_PIECE), PIECE_BYTES);
    csv_divide(csv, UNIT_BYTES / PIECE_BYTES * piece_bytes, piece_bytes);
}

static void close_findings(void *findings) {
    monitor_destroy(&((Findings *)findings)->monitor);
    arena_free(&((Findings *)findings)->arena);
}

static taut_status start_findings(CsvSource *csv, taut_error *error) {
    Arena *arena = &csv->source.arena;
    csv->findings = arena_zeroed(
        arena, 1, sizeof(Findings) + csv->grid.columns * sizeof *csv->findings->columns);
    if (!csv->findings)
        return FAIL_MEMORY(error);
    monitor_init(&csv->findings->monitor);
    return arena_defer(arena, close_findings, csv->findings) ? TAUT_OK : FAIL_MEMORY(error);
}

static taut_status take_options(CsvSource *csv, const taut_options *options, taut_error *error) {
    const char *mark = options->decimal;
    if (mark && strcmp(mark, ".") != 0 && strcmp(mark, ",") != 0)
        return FAIL(error, TAUT_BAD_USAGE, "--decimal \"%s\" is not a decimal mark\ngive . or ,",
                    mark);
    if (mark)
        csv->mark = *mark;
    csv->mark_shown = mark;
    csv->delimiter_given = options->delimiter;
    csv->date_format = arena_string(&csv->source.arena, options->date_format);
    if (csv->date_format)
        TRY(date_format_check(csv->date_format, error));
    return missing_tokens_add(&csv->missing, options->na, TAUT_MOST_NA_TOKENS, &csv->source.arena,
                              error);
}

static taut_status unpack_input(CsvSource *csv, const char *encoding, taut_error *error) {
    encoding = arena_string(&csv->source.arena, encoding);
    TRY(arena_check(&csv->source.arena, error));
    if (unpack(&csv->grid.input, encoding, csv->team, &csv->packing, error))
        return source_locate(&csv->source, 0, 0, error);
    return TAUT_OK;
}

static taut_status find_table(CsvSource *csv, const taut_options *options, Arena *scratch,
                              taut_error *error) {
    TRY(csv_read_head(csv, options, scratch, error));
    arena_reset(scratch);
    if (!csv->tidy)
        TRY(csv_read_tail(csv, scratch, error));
    divide_by_default(csv);
    TRY(csv_find_types(csv, scratch, error));
    arena_reset(scratch);
    if (!csv->tidy)
        TRY(csv_find_summaries(csv, options->where, scratch, error));
    if (csv->summary_count) {
        divide_by_default(csv);
        TRY(csv_find_types(csv, scratch, error));
    }
    TRY(start_findings(csv, error));
    return csv_describe(csv, error);
}

taut_status csv_open(CsvSource *csv, Input input, const taut_options *options, taut_error *error) {
    static const taut_options defaults = {0};
    options = options ? options : &defaults;
    csv->grid.input = input;
    if (!input_close_later(&csv->grid.input, &csv->source.arena))
        return FAIL_MEMORY(error);
    TRY(take_options(csv, options, error));
    Team team = {.options = options};
    Arena scratch = {0};
    csv->team = &team;
    taut_status status = csv->tidy ? TAUT_OK : unpack_input(csv, options->encoding, error);
    if (status == TAUT_OK)
        status = find_table(csv, options, &scratch, error);
    csv->team = NULL;
    arena_free(&scratch);
    return status;
}
