#include "faults/stream.h"

#include "base/hash.h"
#include "taut_arrow.h"

enum { ROWS = STREAM_PARTS * STREAM_PART_ROWS, COLUMNS = 4, MOST_OPEN = 16 };

static int32_t days[ROWS], note_offsets[ROWS + 1];
static int8_t series[ROWS];
static char notes[ROWS];
static double targets[ROWS];
static const uint8_t present[ROWS / 8] = {0xF7, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF};

static void fill_columns(void) {
    for (size_t row = 0; row < ROWS; row++) {
        days[row] = 20000 + (int32_t)row / 2;
        series[row] = (int8_t)(row % 2);
        notes[row] = "abc"[row % 3];
        note_offsets[row + 1] = (int32_t)row + 1;
        targets[row] = 10 * hash_to_unit(hash_number(0, row));
    }
}

static struct ArrowSchema label_field = {.format = "u"};
static struct ArrowSchema fields[COLUMNS] = {
    {.format = "tdD", .name = "t"},
    {.format = "c",
     .name = "s",
     .flags = ARROW_FLAG_DICTIONARY_ORDERED,
     .dictionary = &label_field},
    {.format = "u", .name = "note"},
    {.format = "g", .name = "y", .flags = ARROW_FLAG_NULLABLE},
};

static struct ArrowArray labels = {
    .length = 2, .n_buffers = 3, .buffers = (const void *[]){NULL, (int32_t[]){0, 1, 2}, "qp"}};
static struct ArrowArray cells[COLUMNS] = {
    {.length = ROWS, .n_buffers = 2, .buffers = (const void *[]){NULL, days}},
    {.length = ROWS,
     .n_buffers = 2,
     .buffers = (const void *[]){NULL, series},
     .dictionary = &labels},
    {.length = ROWS, .n_buffers = 3, .buffers = (const void *[]){NULL, note_offsets, notes}},
    {.length = ROWS,
     .null_count = 1,
     .n_buffers = 2,
     .buffers = (const void *[]){present, targets}},
};

typedef struct {
    size_t part, end;
    int64_t width;
    struct ArrowSchema *fields[2 * COLUMNS]; /* a job may ask for a column in two ways */
    struct ArrowArray *cells[2 * COLUMNS];
} Stream;

static int unreleased;

int stream_unreleased(void) {
    return unreleased;
}

static void release_schema(struct ArrowSchema *schema) {
    schema->release = NULL;
    unreleased--;
}

static void release_batch(struct ArrowArray *batch) {
    batch->release = NULL;
    unreleased--;
}

static void release_stream(struct ArrowArrayStream *stream) {
    stream->release = NULL;
    unreleased--;
}

static int get_schema(struct ArrowArrayStream *batches, struct ArrowSchema *schema) {
    Stream *stream = batches->private_data;
    *schema = (struct ArrowSchema){.format = "+s",
                                   .n_children = stream->width,
                                   .children = stream->fields,
                                   .release = release_schema};
    unreleased++;
    return 0;
}

static int get_next(struct ArrowArrayStream *batches, struct ArrowArray *batch) {
    Stream *stream = batches->private_data;
    *batch = (struct ArrowArray){.length = STREAM_PART_ROWS,
                                 .offset = (int64_t)stream->part * STREAM_PART_ROWS,
                                 .n_children = stream->width,
                                 .children = stream->cells};
    if (stream->part++ < stream->end) {
        batch->release = release_batch;
        unreleased++;
    }
    return 0;
}

int stream_read(void *context, size_t part, const taut_part_column *columns, size_t count,
                struct ArrowArrayStream *batches) {
    (void)context;
    static Stream ring[MOST_OPEN];
    static size_t opened;
    Stream *stream = &ring[opened++ % MOST_OPEN];
    *stream = (Stream){.part = part, .end = part + 1, .width = (int64_t)count};
    for (size_t i = 0; i < count; i++) {
        stream->fields[i] = &fields[columns[i].index];
        stream->cells[i] = &cells[columns[i].index];
    }
    *batches = (struct ArrowArrayStream){.get_schema = get_schema,
                                         .get_next = get_next,
                                         .release = release_stream,
                                         .private_data = stream};
    unreleased++;
    return 0;
}

taut_status stream_open(size_t first, size_t end, taut_source **source, taut_error *error) {
    static const taut_part_column all[COLUMNS] = {{0, false}, {1, false}, {2, false}, {3, false}};
    struct ArrowArrayStream batches;
    fill_columns();
    stream_read(NULL, first, all, COLUMNS, &batches);
    ((Stream *)batches.private_data)->end = end;
    return taut_source_from_arrow(&batches, source, error);
}
