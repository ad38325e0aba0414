/* The column store against the source that it stands for, on random tables in tiny units. */
#include "base/buffer.h"
#include "csv/reading.h"
#include "table/store.h"

#include <stdatomic.h>

enum { COLUMNS = 6, LONGEST_TABLE_UNITS = 400, AMPLE = 64 << 20 };

static const char *const header = "short,long,whole,day,word,remark\n";
static const ColumnType types[COLUMNS] = {COLUMN_NUMBER, COLUMN_NUMBER, COLUMN_NUMBER,
                                          COLUMN_DATE,   COLUMN_TEXT,   COLUMN_TEXT};

static void add_row(Buffer *out, uint64_t *seed, bool regular) {
    static const char *const shorts[] = {"", "-0.00", "NA", "inf", "0.10000000000000001", "1e-9"};
    static const char *const remarks[] = {"", "é", "\"two\nlines\""};
    if (!regular && draw(seed, 50) == 0)
        buffer_add(out, DRAW_FROM(seed, shorts));
    else
        buffer_print(out, "%d.%02zu", (int)draw(seed, 2000) - 1000, draw(seed, 100));
    buffer_print(out, ",%.17g,%zu,2024-03-%02zu,w%zu,%s\n", (double)draw(seed, 1000) / 7,
                 draw(seed, 9), 1 + draw(seed, 28), draw(seed, 300),
                 remarks[draw(seed, regular || draw(seed, 10) ? 2 : 3)]);
    if (!regular && draw(seed, 100) == 0)
        buffer_add(out, "\n");
}

static atomic_size_t batches_converted;

static taut_status counting_next(Cursor *cursor, Batch *batch, taut_error *error) {
    batches_converted++;
    return csv_next(cursor, batch, error);
}

/* Of every three guesses, one is a unit early and one is in the middle of a row. */
static taut_status misguided_seek(Cursor *cursor, size_t unit, const Position *start,
                                  taut_error *error) {
    if (start || unit % 3 == 0)
        return csv_seek(cursor, unit, start, error);
    TRY(csv_seek(cursor, unit - 1, NULL, error));
    Position guess = {.offset = cursor->position.offset + (unit % 3 == 1 ? 0 : 9)};
    return csv_seek(cursor, unit, &guess, error);
}

/* `bad_row`, if any, comes two thirds of the way down. */
static taut_source *open_table(uint64_t seed, size_t rows, size_t unit_bytes, const char *bad_row) {
    Arena arena = {0};
    Buffer out = {.arena = &arena};
    buffer_add(&out, header);
    for (size_t row = 0; row < rows; row++) {
        add_row(&out, &seed, row < 300);
        if (bad_row && row == rows * 2 / 3)
            buffer_add(&out, bad_row);
    }
    taut_source *source = NULL;
    taut_error error;
    assert_ok(open_text((Text){out.bytes, out.length}, NULL, &source, &error), error);
    arena_free(&arena);
    csv_divide((CsvSource *)source, unit_bytes, unit_bytes / 3);
    assert_in_range(source->unit_count, 2, LONGEST_TABLE_UNITS);

    static SourceKind counting;
    counting = *source->kind;
    counting.next = counting_next;
    counting.seek = misguided_seek;
    source->kind = &counting;
    return source;
}

static ColumnRequest request_for(const taut_source *source, size_t column, ColumnForm form) {
    return (ColumnRequest){.name = source->schema.columns[column].name,
                           .column = column,
                           .type = types[column],
                           .form = form};
}

static taut_source *open_store(taut_source *source, size_t budget) {
    ColumnRequest kept[COLUMNS + 2] = {request_for(source, 2, FORM_CODES),
                                       request_for(source, 4, FORM_LABELS)};
    for (size_t c = 0; c < COLUMNS; c++)
        kept[2 + c] = request_for(source, c, types[c] == COLUMN_TEXT ? FORM_CODES : FORM_NUMBERS);
    taut_source *store = NULL;
    taut_error error;
    ColumnRequests requests = {.items = kept, .count = COUNT_OF(kept)};
    assert_ok(store_new(source, &requests, budget, &store, &error), error);
    assert_non_null(store);
    return store;
}

/* ---- Reading -------------------------------------------------------------------------------- */

static void mix(uint64_t *digest, const void *bytes, size_t length) {
    *digest = hash_text(*digest, (Text){bytes, length});
}

static void mix_cell(uint64_t *digest, const ColumnRequest *request, const Column *column,
                     size_t row) {
    if (request->form == FORM_NUMBERS) {
        mix(digest, &column->numbers.high[row], sizeof(double));
        if (column->numbers.low)
            mix(digest, &column->numbers.low[row], sizeof(double));
    } else if (request->form != FORM_CODES) {
        *digest = hash_text(*digest, column->texts[row]);
    } else if (column->codes[row] != LEVEL_MISSING) {
        *digest = hash_text(*digest, levels_label(request->levels, column->codes[row]));
    }
}

static taut_status mix_unit(const taut_source *source, const ColumnRequests *requests,
                            Cursor *cursor, uint64_t *digest, taut_error *error) {
    mix(digest, &cursor->position, sizeof(Position));
    for (Batch batch;;) {
        TRY(source->kind->next(cursor, &batch, error));
        if (batch.rows == 0)
            break;
        mix(digest, &batch.first_row, sizeof batch.first_row);
        for (size_t row = 0; row < batch.rows; row++) {
            mix(digest, &(int64_t){batch_line(&batch, row)}, sizeof(int64_t));
            for (size_t i = 0; i < requests->count; i++)
                mix_cell(digest, &requests->items[i], &batch.columns[i], row);
        }
    }
    mix(digest, &cursor->position, sizeof(Position));
    return TAUT_OK;
}

/* One scan. Its digests cover every cell, line, batch and error. */
typedef struct {
    const taut_source *source;
    ColumnRequests requests;
    bool guess_first;
    size_t unit_count; /* up to the first that fails */
    Position starts[LONGEST_TABLE_UNITS + 1];
    uint64_t digests[LONGEST_TABLE_UNITS];
    atomic_size_t next_unit, wrong_guesses;
    bool failed;
} Reading;

static taut_status read_unit(Reading *reading, Cursor *cursor, size_t unit, const Position *start) {
    taut_error error;
    uint64_t *digest = &reading->digests[unit];
    *digest = 0; /* a guess may differ between cursors, and does not count */
    taut_status status = reading->source->kind->seek(cursor, unit, start, &error);
    reading->wrong_guesses += unit > 0 && cursor->position.offset != reading->starts[unit].offset;
    if (status == TAUT_OK)
        status = mix_unit(reading->source, &reading->requests, cursor, digest, &error);
    if (status != TAUT_OK)
        *digest = hash_text(*digest, text_of(error.message));
    return status;
}

static Cursor *open_cursor(const Reading *reading, Arena *arena) {
    Cursor *cursor = NULL;
    taut_error error;
    reading->source->kind->open_cursor(reading->source, &reading->requests, arena, &cursor, &error);
    return cursor;
}

static void read_in_order(Reading *reading) {
    Arena arena = {0};
    Cursor *cursor = open_cursor(reading, &arena);
    reading->starts[0] = ((const CsvSource *)reading->source)->grid.start;
    while (reading->unit_count < reading->source->unit_count && !reading->failed) {
        size_t unit = reading->unit_count++;
        if (reading->guess_first)
            read_unit(reading, cursor, unit, NULL);
        reading->failed = read_unit(reading, cursor, unit, &reading->starts[unit]) != TAUT_OK;
        reading->starts[unit + 1] = cursor->position;
    }
    arena_free(&arena);
}

static void read_some(void *context, size_t worker) {
    (void)worker;
    Reading *reading = context;
    Arena arena = {0};
    Cursor *cursor = open_cursor(reading, &arena);
    for (size_t unit = 0; (unit = reading->next_unit++) < reading->unit_count;) {
        if (reading->guess_first)
            read_unit(reading, cursor, unit, NULL);
        read_unit(reading, cursor, unit, &reading->starts[unit]);
    }
    arena_free(&arena);
}

typedef struct {
    ColumnRequest items[COLUMNS];
    size_t count;
    bool precise, guess_first;
    size_t threads;
    size_t most_levels; /* or 0 */
} Trial;

typedef struct {
    bool failed;
    size_t wrong_guesses;
    double share_converted; /* by the store, of what the source converts alone */
} Outcome;

/* Each scan has dictionaries of its own. */
static Reading *new_reading(const taut_source *source, const Trial *trial, Arena *arena) {
    ColumnRequest *items = NEW_COPY(arena, ColumnRequest, trial->items, trial->count);
    for (size_t i = 0; i < trial->count; i++)
        items[i].levels =
            levels_new(arena, items[i].name, trial->most_levels ? trial->most_levels : SIZE_MAX);
    Reading *reading = NEW(arena, Reading, 1);
    reading->source = source;
    reading->requests = (ColumnRequests){items, trial->count, trial->precise};
    reading->guess_first = trial->guess_first;
    return reading;
}

static Outcome compare(taut_source *source, taut_source *store, Trial trial) {
    Arena arena = {0};
    Reading *expected = new_reading(source, &trial, &arena);
    batches_converted = 0;
    read_in_order(expected);
    size_t alone = atomic_exchange(&batches_converted, 0);

    Reading *got = new_reading(store, &trial, &arena);
    got->unit_count = expected->unit_count;
    memcpy(got->starts, expected->starts, sizeof got->starts);
    taut_error error;
    assert_ok(store->kind->prepare(store, &got->requests, &error), error);
    run_workers(size_max(trial.threads, 1), read_some, got);
    assert_memory_equal(got->digests, expected->digests, sizeof got->digests);
    Outcome outcome = {expected->failed, expected->wrong_guesses,
                       (double)batches_converted / (double)alone};
    arena_free(&arena);
    return outcome;
}

static Trial draw_trial(const taut_source *source, uint64_t *seed) {
    Trial trial = {.count = draw(seed, COLUMNS + 1),
                   .precise = draw(seed, 4) == 0,
                   .guess_first = draw(seed, 2),
                   .threads = 1 + draw(seed, 4)};
    for (size_t i = 0; i < trial.count; i++) {
        size_t column = draw(seed, COLUMNS);
        bool levels = types[column] == COLUMN_TEXT || draw(seed, column == 2 ? 2 : 30) == 0;
        ColumnForm form = !levels ? FORM_NUMBERS : draw(seed, 2) ? FORM_CODES : FORM_LABELS;
        trial.items[i] = request_for(source, column, draw(seed, 30) ? form : FORM_CELLS);
    }
    return trial;
}

static Trial one_column(const taut_source *source, size_t column, ColumnForm form) {
    return (Trial){.items = {request_for(source, column, form)}, .count = 1};
}

/* ---- Tests ---------------------------------------------------------------------------------- */

static void any_scans_get_what_the_source_gives(void **state) {
    (void)state;
    static const size_t budgets[] = {0, 3000, 30000, 200000, AMPLE, AMPLE};
    static const size_t unit_bytes[] = {1500, 9000, 70000};
    static const char *const bad_rows[] = {NULL, NULL, NULL, "1,x,3,2024-03-01,w1,\n", "1,2\n"};
    size_t wrong_guesses = 0;
    size_t failures = 0;
    for (uint64_t table = 0; table < 40; table++) {
        uint64_t seed = table << 32;
        const char *bad_row = DRAW_FROM(&seed, bad_rows);
        taut_source *source = open_table(seed, 4000, DRAW_FROM(&seed, unit_bytes), bad_row);
        taut_source *store = open_store(source, DRAW_FROM(&seed, budgets));
        for (int scan = 0; scan < 6; scan++) {
            Outcome outcome = compare(source, store, draw_trial(source, &seed));
            wrong_guesses += outcome.wrong_guesses;
            failures += outcome.failed;
        }
        taut_source_free(store);
        taut_source_free(source);
    }
    assert_true(wrong_guesses > 0 && failures > 0);
}

static void the_first_scan_converts_the_columns_of_the_rest(void **state) {
    (void)state;
    taut_source *source = open_table(1, 4000, 1500, NULL);
    taut_source *store = open_store(source, AMPLE);
    assert_true(compare(source, store, (Trial){.guess_first = true}).wrong_guesses > 0);
    Trial numbers = one_column(source, 0, FORM_NUMBERS);
    assert_true(compare(source, store, numbers).share_converted == 0);
    assert_true(compare(source, store, one_column(source, 4, FORM_CODES)).share_converted == 0);
    assert_true(compare(source, store, one_column(source, 5, FORM_LABELS)).share_converted == 0);
    assert_true(compare(source, store, one_column(source, 5, FORM_CELLS)).share_converted == 1);

    numbers.precise = true;
    assert_true(compare(source, store, numbers).share_converted == 1);
    assert_true(compare(source, store, numbers).share_converted == 0);
    taut_source_free(store);
    taut_source_free(source);
}

static void past_its_budget_it_keeps_what_it_has(void **state) {
    (void)state;
    taut_source *source = open_table(2, 20000, 30000, NULL);
    taut_source *store = open_store(source, 400000);
    Trial trial = one_column(source, 1, FORM_NUMBERS);
    compare(source, store, trial);
    double share = compare(source, store, trial).share_converted;
    assert_true(share > 0.2 && share < 0.8);
    taut_source_free(store);
    taut_source_free(source);
}

static void a_fault_waits_for_the_scan_that_would_meet_it(void **state) {
    (void)state;
    taut_source *source = open_table(3, 4000, 70000, "1,x,3,2024-03-01,w1,\n");
    taut_source *store = open_store(source, AMPLE);
    assert_false(compare(source, store, one_column(source, 0, FORM_NUMBERS)).failed);
    assert_true(compare(source, store, one_column(source, 1, FORM_NUMBERS)).failed);

    Trial too_many_levels = one_column(source, 4, FORM_CODES);
    too_many_levels.most_levels = 280;
    assert_true(compare(source, store, too_many_levels).failed);
    taut_source_free(store);
    taut_source_free(source);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_scans_get_what_the_source_gives),
        cmocka_unit_test(the_first_scan_converts_the_columns_of_the_rest),
        cmocka_unit_test(past_its_budget_it_keeps_what_it_has),
        cmocka_unit_test(a_fault_waits_for_the_scan_that_would_meet_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
