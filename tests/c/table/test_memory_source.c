/* Sources in memory, seen through a cursor. The Python tests bring tables from real Arrow
 * libraries. */
#include "table/source.h"
#include "taut_arrow.h"

#include "testing.h"

#include <errno.h>

typedef struct {
    taut_source *source;
    ColumnRequest items[8];
    ColumnRequests requests;
    Cursor *cursor;
    taut_error error;
} Reading;

/* Opens a cursor on every column, in the source's own arena. */
static void start_reading(Reading *reading, ColumnForm form) {
    taut_source *source = reading->source;
    for (size_t c = 0; c < source->schema.count; c++) {
        const ColumnInfo *info = &source->schema.columns[c];
        reading->items[c] = (ColumnRequest){.name = info->name,
                                            .column = c,
                                            .type = info->type,
                                            .form = form,
                                            .levels = levels_new(&source->arena, info->name, 10)};
    }
    reading->requests = (ColumnRequests){reading->items, source->schema.count, true};
    assert_int_equal(source->kind->open_cursor(source, &reading->requests, &source->arena,
                                               &reading->cursor, &reading->error),
                     TAUT_OK);
    assert_int_equal(source->kind->seek(reading->cursor, 0, NULL, &reading->error), TAUT_OK);
}

static void read_arrays(Reading *reading, const taut_array *columns, size_t count, size_t rows,
                        ColumnForm form) {
    assert_int_equal(
        taut_source_from_arrays(columns, count, rows, &reading->source, &reading->error), TAUT_OK);
    start_reading(reading, form);
}

static Batch next_batch(Reading *reading) {
    Batch batch;
    assert_int_equal(reading->source->kind->next(reading->cursor, &batch, &reading->error),
                     TAUT_OK);
    return batch;
}

static void contiguous_doubles_are_handed_out_in_place(void **state) {
    (void)state;
    static const double values[BATCH_ROWS + 1] = {1};
    Reading reading;
    read_arrays(&reading, &(taut_array){.data = values}, 1, COUNT_OF(values), FORM_NUMBERS);
    assert_ptr_equal(next_batch(&reading).columns->numbers.high, values);
    assert_ptr_equal(next_batch(&reading).columns->numbers.high, values + BATCH_ROWS);
    assert_int_equal(next_batch(&reading).rows, 0);
    taut_source_free(reading.source);
}

static void units_cover_a_row_major_matrix_once(void **state) {
    (void)state;
    enum { ROWS = 60001, WIDTH = 7, USED = 5 };
    static double matrix[ROWS][WIDTH];
    for (size_t row = 0; row < ROWS; row++)
        for (size_t c = 0; c < WIDTH; c++)
            matrix[row][c] = (double)(row * WIDTH + c);
    const size_t order[USED] = {6, 1, 2, 3, 0};
    taut_array columns[USED];
    for (size_t c = 0; c < USED; c++)
        columns[c] = (taut_array){.data = &matrix[0][order[c]], .stride = sizeof *matrix};
    Reading reading;
    read_arrays(&reading, columns, USED, ROWS, FORM_NUMBERS);
    assert_true(reading.source->unit_count > 1);

    size_t row = 0;
    for (size_t unit = 0; unit < reading.source->unit_count; unit++) {
        assert_int_equal(reading.source->kind->seek(reading.cursor, unit, NULL, &reading.error), 0);
        assert_int_equal(row, unit * reading.source->unit_rows);
        for (Batch batch = next_batch(&reading); batch.rows; batch = next_batch(&reading)) {
            for (size_t i = 0; i < batch.rows * USED; i++)
                assert_true(batch.columns[i % USED].numbers.high[i / USED] ==
                            matrix[row + i / USED][order[i % USED]]);
            row += batch.rows;
        }
    }
    assert_int_equal(row, ROWS);
    taut_source_free(reading.source);
}

static void long_integers_and_ticks_keep_their_low_words(void **state) {
    (void)state;
    const int64_t values[] = {1700000000000000001, INT64_MIN};
    const taut_array columns[] = {
        {.data = values, .element = TAUT_INT64},
        {.data = values, .element = TAUT_INT64, .ticks_per_day = 86400e9},
    };
    Reading reading;
    read_arrays(&reading, columns, 2, 2, FORM_NUMBERS);
    const Column *read = next_batch(&reading).columns;
    assert_true(read[0].numbers.high[0] == 17e17 && read[0].numbers.low[0] == 1);
    assert_true(read[0].numbers.high[1] == -0x1p63);
    assert_true(read[1].numbers.high[0] == 17e8);
    assert_close(read[1].numbers.low[0], 1e-9, 1e-15);
    assert_true(isnan(read[1].numbers.high[1]));
    taut_source_free(reading.source);
}

static void only_labels_in_use_become_levels(void **state) {
    (void)state;
    const char *const labels[] = {"unused", " b", "b"};
    const int8_t codes[] = {1, -1, 2, 0};
    const uint8_t missing[] = {0, 0, 0, 1};
    taut_array column = {.data = codes,
                         .element = TAUT_INT8,
                         .missing = missing,
                         .labels = labels,
                         .label_count = COUNT_OF(labels)};
    Reading reading;
    read_arrays(&reading, &column, 1, COUNT_OF(codes), FORM_CODES);
    const int32_t expected[] = {0, LEVEL_MISSING, 0, LEVEL_MISSING};
    assert_memory_equal(next_batch(&reading).columns->codes, expected, sizeof expected);
    assert_int_equal(levels_count(reading.items->levels), 1);
    taut_source_free(reading.source);

    column.label_count = 2;
    read_arrays(&reading, &column, 1, COUNT_OF(codes), FORM_CODES);
    Batch batch;
    assert_int_equal(reading.source->kind->next(reading.cursor, &batch, &reading.error),
                     TAUT_BAD_DATA);
    assert_contains(reading.error.message, "row 3: ");
    taut_source_free(reading.source);
}

/* ---- Arrow ---------------------------------------------------------------------------------- */

/* A stream of one int32 column, in batches of two rows, that counts what has not been released. */
typedef struct {
    int batches_left, unreleased;
    bool fails_at_end;
    const void *buffers[2];
    struct ArrowArray child, *children[1];
    struct ArrowSchema field, *fields[1];
} Producer;

static void release_schema(struct ArrowSchema *schema) {
    ((Producer *)schema->private_data)->unreleased--;
    schema->release = NULL;
}

static void release_array(struct ArrowArray *array) {
    ((Producer *)array->private_data)->unreleased--;
    array->release = NULL;
}

static void release_stream(struct ArrowArrayStream *stream) {
    ((Producer *)stream->private_data)->unreleased--;
    stream->release = NULL;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    Producer *producer = stream->private_data;
    producer->unreleased++;
    producer->field = (struct ArrowSchema){.format = "i", .name = "n"};
    producer->fields[0] = &producer->field;
    *out = (struct ArrowSchema){.format = "+s",
                                .n_children = 1,
                                .children = producer->fields,
                                .release = release_schema,
                                .private_data = producer};
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    static const int32_t values[] = {10, 11, 12, 13, 14};
    static const uint8_t all_but_the_last = 0x0F;
    Producer *producer = stream->private_data;
    *out = (struct ArrowArray){0};
    if (producer->batches_left-- == 0)
        return producer->fails_at_end ? EIO : 0;
    producer->unreleased++;
    producer->buffers[0] = &all_but_the_last;
    producer->buffers[1] = values;
    producer->child = (struct ArrowArray){
        .length = 4, .null_count = -1, .offset = 1, .buffers = producer->buffers};
    producer->children[0] = &producer->child;
    *out = (struct ArrowArray){.length = 2,
                               .offset = 2,
                               .n_children = 1,
                               .children = producer->children,
                               .release = release_array,
                               .private_data = producer};
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    (void)stream;
    return "the disk is gone";
}

static taut_status open_stream(Producer *producer, Reading *reading) {
    producer->unreleased++;
    struct ArrowArrayStream stream = {get_schema, get_next, get_last_error, release_stream,
                                      producer};
    return taut_source_from_arrow(&stream, &reading->source, &reading->error);
}

static void a_batch_and_its_column_both_have_offsets(void **state) {
    (void)state;
    Producer producer = {.batches_left = 3};
    Reading reading;
    assert_int_equal(open_stream(&producer, &reading), TAUT_OK);
    assert_int_equal(producer.unreleased, 3);
    start_reading(&reading, FORM_NUMBERS);
    for (int64_t i = 0; i < 3; i++) {
        Batch batch = next_batch(&reading);
        assert_int_equal(batch.first_row, 2 * i);
        assert_true(batch.columns->numbers.high[0] == 13 && isnan(batch.columns->numbers.high[1]));
    }
    assert_int_equal(next_batch(&reading).rows, 0);
    taut_source_free(reading.source);
    assert_int_equal(producer.unreleased, 0);
}

static void a_stream_that_fails_is_released_whole(void **state) {
    (void)state;
    Producer producer = {.batches_left = 2, .fails_at_end = true};
    Reading reading;
    assert_int_equal(open_stream(&producer, &reading), TAUT_IO_ERROR);
    assert_contains(reading.error.message, "the disk is gone");
    assert_null(reading.source);
    assert_int_equal(producer.unreleased, 0);
}

static int read_part(void *producers, size_t part, const taut_part_column *columns, size_t count,
                     struct ArrowArrayStream *batches) {
    assert_true(count == 1 && columns->index == 0);
    Producer *producer = &((Producer *)producers)[part];
    producer->unreleased++;
    *batches =
        (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, producer};
    return 0;
}

static void parts_are_held_a_batch_at_a_time(void **state) {
    (void)state;
    Producer producers[] = {{.batches_left = 3}, {.batches_left = 1}};
    Reading sample;
    read_arrays(&sample, &(taut_array){.name = "n", .data = &(double){0.5}}, 1, 1, FORM_NUMBERS);
    taut_parts table = {.name = "both",
                        .sample = sample.source,
                        .parts = (taut_table_part[]){{"whole", 6}, {"short", 4}},
                        .part_count = 2,
                        .read = read_part,
                        .context = producers};
    Reading reading;
    assert_int_equal(taut_source_from_parts(&table, &reading.source, &reading.error), TAUT_OK);
    taut_source_free(sample.source);
    start_reading(&reading, FORM_NUMBERS);
    for (int64_t i = 0; i < 3; i++) {
        Batch batch = next_batch(&reading);
        assert_true(batch.first_line == 2 * i + 1 && batch.columns->numbers.high[0] == 13);
        assert_int_equal(producers[0].unreleased, 2);
    }
    assert_int_equal(next_batch(&reading).rows, 0);
    assert_int_equal(producers[0].unreleased, 0);

    const SourceKind *kind = reading.source->kind;
    assert_int_equal(kind->seek(reading.cursor, 1, NULL, &reading.error), TAUT_OK);
    Batch batch = next_batch(&reading);
    assert_int_equal(kind->next(reading.cursor, &batch, &reading.error), TAUT_BAD_DATA);
    assert_contains(reading.error.message, "short: a part does not have the rows");
    taut_source_free(reading.source);
    assert_int_equal(producers[1].unreleased, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(contiguous_doubles_are_handed_out_in_place),
        cmocka_unit_test(units_cover_a_row_major_matrix_once),
        cmocka_unit_test(long_integers_and_ticks_keep_their_low_words),
        cmocka_unit_test(only_labels_in_use_become_levels),
        cmocka_unit_test(a_batch_and_its_column_both_have_offsets),
        cmocka_unit_test(a_stream_that_fails_is_released_whole),
        cmocka_unit_test(parts_are_held_a_batch_at_a_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
