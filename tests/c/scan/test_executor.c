/* The executor against a made-up source, whose guesses of where a unit starts are often wrong. */
#include "scan/executor.h"
#include "testing.h"

enum { UNITS = 300, UNIT_ROWS = 7, ROWS = UNITS * UNIT_ROWS, FIRST_LINE = 2 };

typedef struct {
    taut_source base;
    int64_t bad_row; /* fails to read; or -1 */
} Counter;

typedef struct {
    Cursor base;
    const Counter *counter;
    uint64_t end;
    double value;
    Column column;
} CounterCursor;

static taut_status open_cursor(const taut_source *source, const ColumnRequests *requests,
                               Arena *arena, Cursor **cursor, taut_error *error) {
    (void)requests;
    CounterCursor *made = NEW(arena, CounterCursor, 1);
    if (!made)
        return FAIL_MEMORY(error);
    made->counter = (const Counter *)source;
    made->column.numbers.high = &made->value;
    *cursor = &made->base;
    return TAUT_OK;
}

static taut_status seek(Cursor *cursor, size_t unit, const Position *start, taut_error *error) {
    (void)error;
    uint64_t miss = unit % 3 == 1 ? 2 : 0;
    Position guess = {unit * UNIT_ROWS + miss, 0, unit ? 0 : FIRST_LINE};
    cursor->position = start ? *start : guess;
    ((CounterCursor *)cursor)->end = (unit + 1) * UNIT_ROWS;
    return TAUT_OK;
}

/* One row a batch, holding its own offset. */
static taut_status next(Cursor *base, Batch *batch, taut_error *error) {
    CounterCursor *cursor = (CounterCursor *)base;
    Position at = base->position;
    *batch = (Batch){.rows = at.offset < cursor->end,
                     .columns = &cursor->column,
                     .first_row = at.row,
                     .first_line = at.line};
    if (batch->rows == 0)
        return TAUT_OK;
    if ((int64_t)at.offset >= cursor->counter->bad_row && cursor->counter->bad_row >= 0) {
        error_set(error, TAUT_BAD_DATA, "bad row");
        return source_locate(&cursor->counter->base, at.line, 0, error);
    }
    cursor->value = (double)at.offset;
    base->position = (Position){at.offset + 1, at.row + 1, at.line + 1};
    return TAUT_OK;
}

static const SourceKind counter_kind = {.open_cursor = open_cursor, .seek = seek, .next = next};

typedef struct {
    int64_t rows, first, out_of_order, misnumbered;
} Trace;

static taut_status add(const PassContext *context, void *state, const Rows *rows) {
    (void)context;
    Trace *trace = state;
    int64_t row = (int64_t)rows->batch->columns[0].numbers.high[0];
    trace->first = trace->rows ? trace->first : row;
    trace->out_of_order += row != trace->first + trace->rows++;
    trace->misnumbered += rows->batch->first_row != row;
    trace->misnumbered += batch_line(rows->batch, 0) != row + FIRST_LINE;
    return TAUT_OK;
}

static taut_status merge(const PassContext *context, void *opaque_total, const void *opaque_part) {
    (void)context;
    Trace *total = opaque_total;
    const Trace *part = opaque_part;
    total->out_of_order += part->out_of_order + (part->first != total->rows);
    total->misnumbered += part->misnumbered;
    total->rows += part->rows;
    return TAUT_OK;
}

static PassNeeds needs(const Design *design, const void *numbered) {
    (void)design;
    return (PassNeeds){.numbered = *(const bool *)numbered};
}

static const PassKind trace_pass = {
    .needs = needs, .state_size = sizeof(Trace), .add = add, .merge = merge};

static taut_status trace_rows(taut_options options, int64_t bad_row, bool numbered, Trace *trace,
                              taut_error *error) {
    Counter counter = {{.kind = &counter_kind, .name = "counter", .unit_count = UNITS}, bad_row};
    Arena arena = {0};
    Executor executor = {
        .source = &counter.base, .options = &options, .arena = &arena, .error = error};
    Pass pass = {.kind = &trace_pass, .request = &numbered};
    taut_status status = executor_run_pass(&executor, &pass, &arena);
    if (status == TAUT_OK)
        *trace = *(Trace *)pass.state;
    arena_free(&arena);
    return status;
}

static void every_row_is_merged_once_and_in_order(void **state) {
    (void)state;
    for (int threads = 1; threads <= 9; threads++) {
        taut_error error;
        Trace trace = {0};
        assert_int_equal(trace_rows((taut_options){.threads = threads}, -1, false, &trace, &error),
                         TAUT_OK);
        assert_int_equal(trace.rows, ROWS);
        assert_int_equal(trace.out_of_order, 0);
    }
}

static void a_numbered_scan_knows_rows_and_lines(void **state) {
    (void)state;
    taut_error error;
    Trace trace = {0};
    assert_int_equal(trace_rows((taut_options){.threads = 5}, -1, true, &trace, &error), TAUT_OK);
    assert_int_equal(trace.rows, ROWS);
    assert_int_equal(trace.misnumbered, 0);
}

static void the_first_error_is_reported_with_its_true_line(void **state) {
    (void)state;
    for (int64_t bad_row = 0; bad_row < ROWS; bad_row += 97) {
        taut_error error;
        Trace trace;
        assert_int_equal(trace_rows((taut_options){.threads = 6}, bad_row, false, &trace, &error),
                         TAUT_BAD_DATA);
        assert_int_equal(error.line, bad_row + FIRST_LINE);
    }
}

static bool stop_half_way(void *furthest, int pass, double share) {
    (void)pass;
    *(double *)furthest = share;
    return share < 0.5;
}

static void progress_can_cancel(void **state) {
    (void)state;
    double furthest = 0;
    taut_options options = {.threads = 1, .progress = stop_half_way, .progress_context = &furthest};
    taut_error error;
    Trace trace;
    assert_int_equal(trace_rows(options, -1, false, &trace, &error), TAUT_CANCELLED);
    assert_close(furthest, 0.5, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_is_merged_once_and_in_order),
        cmocka_unit_test(a_numbered_scan_knows_rows_and_lines),
        cmocka_unit_test(the_first_error_is_reported_with_its_true_line),
        cmocka_unit_test(progress_can_cancel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
