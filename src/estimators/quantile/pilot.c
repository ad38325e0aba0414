#include "estimators/quantile/pilot.h"

#include "base/hash.h"
#include "estimators/quantile/solver.h"
#include "kernels/kernels.h"

enum { KEY, WEIGHT, FIRST_CELL };

static size_t record_width(const Design *design, bool precise) {
    return FIRST_CELL + design->grouping_count + design->value_count * (precise ? 2 : 1);
}

/* A quarter of a survey's usual size. */
bool pilot_request(const Design *design, int64_t row_estimate, PilotRequest *request) {
    const double few_rows = 2500;
    const double most_bytes = 8 << 20;
    double rows = (double)row_estimate;
    double size =
        sqrt((double)(design->value_count + design->block_count)) * pow(rows, 2.0 / 3) / 4;
    size = fmin(size + 200, most_bytes / (double)(record_width(design, false) * sizeof(double)));
    *request = (PilotRequest){(size_t)fmax(rows / size, 4), (size_t)(2 * size)};
    return rows > few_rows;
}

/* Random gaps keep a pattern in the rows from falling in step with the sample. */
static size_t list_sample(Pilot *pilot, size_t stride, const Rows *rows, RowIndex *listed) {
    size_t count = 0;
    while (pilot->skip < rows->count) {
        listed[count] = (RowIndex)pilot->skip;
        count += isnan(rows->keys[pilot->skip]) ? 0 : 1;
        double gap = hash_to_unit(hash_mix(++pilot->drawn)) * (double)(2 * stride - 1);
        pilot->skip += 1 + (size_t)gap;
    }
    pilot->skip -= rows->count;
    return count;
}

static taut_status pilot_start(const PassContext *context, void *state) {
    *(Pilot *)state = (Pilot){.width = record_width(context->design, context->has_low_words),
                              .precise = context->has_low_words,
                              .arena = arena_child(context->arena)};
    return arena_check(context->arena, context->error);
}

/* Returns room for `count` more records, or NULL if the pilot is full or memory has run out. */
static double *extend(const PassContext *context, Pilot *pilot, size_t count, size_t at_least) {
    size_t needed = size_max(pilot->count + count, at_least) * pilot->width;
    if (count == 0 || pilot->count >= ((const PilotRequest *)context->request)->limit ||
        !RESERVE(pilot->arena, pilot->records, pilot->capacity, needed))
        return NULL;
    pilot->count += count;
    return pilot->records + (pilot->count - count) * pilot->width;
}

static taut_status pilot_add(const PassContext *context, void *state, const Rows *rows) {
    const Design *design = context->design;
    Pilot *pilot = state;
    RowIndex listed[BATCH_ROWS];
    size_t stride = ((const PilotRequest *)context->request)->stride;
    size_t count = list_sample(pilot, stride, rows, listed);
    double *next = extend(context, pilot, count, 0);
    for (size_t i = 0; next && i < count; i++) {
        size_t row = listed[i];
        *next++ = rows->keys[row];
        *next++ = row_weight(rows, row);
        for (size_t g = 0; g < design->grouping_count; g++)
            *next++ = rows->cells[g][row];
        for (size_t v = 0; v < design->value_count; v++)
            *next++ = rows->values[v].high[row];
        for (size_t v = 0; pilot->precise && v < design->value_count; v++)
            *next++ = numbers_at(rows->values[v], row).low;
    }
    return arena_check(pilot->arena, context->error);
}

static taut_status pilot_merge(const PassContext *context, void *total, const void *part) {
    const Pilot *other = part;
    size_t limit = ((const PilotRequest *)context->request)->limit;
    double *room = extend(context, total, other->count, limit / 2 + limit / 16);
    if (room)
        memcpy(room, other->records, other->count * other->width * sizeof *room);
    return arena_check(((Pilot *)total)->arena, context->error);
}

static void transfer_request(Wire *wire, void *request) {
    WIRE(wire, *(PilotRequest *)request);
}

static void transfer_state(Wire *wire, const PassContext *context, void *state) {
    (void)context;
    Pilot *pilot = state;
    WIRE(wire, pilot->count);
    WIRE(wire, pilot->width);
    WIRE(wire, pilot->precise);
    WIRE_ARRAY(wire, pilot->records, pilot->count * pilot->width);
}

const PassKind quantile_pilot_pass = {
    .name = "quantile pilot",
    .request_size = sizeof(PilotRequest),
    .state_size = sizeof(Pilot),
    .start = pilot_start,
    .add = pilot_add,
    .merge = pilot_merge,
    .transfer_request = transfer_request,
    .transfer_state = transfer_state,
};

/* Room in which records become a batch of rows again. */
typedef struct {
    Matrix columns;
    Numbers *values;
    int32_t **cells;
} Replay;

static taut_status replay_new(const Pilot *pilot, const Design *design, Arena *arena,
                              Replay *replay, taut_error *error) {
    replay->values = NEW(arena, Numbers, design->value_count);
    replay->cells = NEW(arena, int32_t *, design->grouping_count);
    TRY(arena_check(arena, error));
    TRY(matrix_new_raw(arena, pilot->width, BATCH_ROWS, false, &replay->columns, error));
    for (size_t g = 0; g < design->grouping_count; g++)
        replay->cells[g] = NEW_RAW(arena, int32_t, BATCH_ROWS);
    for (size_t v = 0; v < design->value_count; v++) {
        size_t column = FIRST_CELL + design->grouping_count + v;
        replay->values[v].high = matrix_row(&replay->columns, column).high;
        if (pilot->precise)
            replay->values[v].low = matrix_row(&replay->columns, column + design->value_count).high;
    }
    return arena_check(arena, error);
}

static Rows replay_rows(const Replay *replay, const Pilot *pilot, const Design *design,
                        size_t first) {
    const Matrix *columns = &replay->columns;
    size_t count = size_min(pilot->count - first, BATCH_ROWS);
    kernels()->algebra->transpose(pilot->records + first * pilot->width, pilot->width, count,
                                  pilot->width, columns->high, columns->stride);
    for (size_t g = 0; g < design->grouping_count; g++)
        for (size_t i = 0; i < count; i++)
            replay->cells[g][i] = (int32_t)matrix_row(columns, FIRST_CELL + g).high[i];
    return (Rows){
        .count = count,
        .all_usable = true,
        .keys = matrix_row(columns, KEY).high,
        .values = replay->values,
        .cells = (const int32_t *const *)replay->cells,
        .weights = {matrix_row(columns, WEIGHT).high, NULL},
    };
}

taut_status pilot_preview(const Pilot *pilot, const Design *design, const Frame *frame,
                          const double *coefficients, Preview *preview, Arena *arena,
                          taut_error *error) {
    *preview = (Preview){{.shape = frame->shape},
                         .residuals = NEW_RAW(arena, double, pilot->count),
                         .targets = NEW_RAW(arena, double, pilot->count)};
    Points *points = &preview->points;
    TRY(points_reserve(points, pilot->count, arena, error));
    if (pilot->count == 0)
        return TAUT_OK;
    FrameReader *reader = NULL;
    Replay replay;
    TRY(frame_reader_new(frame, design, arena, &reader, error));
    TRY(replay_new(pilot, design, arena, &replay, error));
    QuantileProblem problem = {&reader->points, .floor = frame->floor};
    double sizes[BATCH_ROWS];
    for (size_t first = 0; first < pilot->count; first += BATCH_ROWS) {
        Rows rows = replay_rows(&replay, pilot, design, first);
        frame_read(reader, &rows);
        frame_measure(reader, &rows, coefficients, preview->residuals + points->count, sizes);
        quantile_settle(&problem, preview->residuals + points->count, sizes);
        const double *targets = rows.values[design->dense_count].high;
        double *jitter = frame_reader_field(reader, POINT_JITTER);
        for (size_t i = 0; i < reader->points.count; i++) {
            jitter[i] = 2 * hash_to_unit(hash_number(0, points->count + i)) - 1;
            preview->targets[points->count + i] = targets[frame_reader_row(reader, i)];
        }
        TRY(points_append(points, &reader->points, NULL, reader->points.count, arena, error));
    }
    return TAUT_OK;
}
