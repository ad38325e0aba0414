/* Reading columns, and arithmetic on them, into arrays that have an entry for each row. */
#include "forecast/history.h"

#include "base/long_array.h"
#include "design/machine.h"

typedef struct {
    Reading reading;
    size_t first_row; /* of the part */
} Request;

static PassNeeds needs(const Design *design, const void *request) {
    (void)design;
    return (PassNeeds){.numbered = true, .columns = ((const Request *)request)->reading.columns};
}

static taut_status add(const PassContext *context, void *state, const Rows *rows) {
    const Request *request = context->request;
    const Program *program = request->reading.program;
    Machine *machine = state;
    if (program && !machine->program) {
        *machine = (Machine){program, program->step_count, .precise = program->always_precise};
        TRY(machine_init(machine, context->arena, context->error));
    }
    if (program)
        machine_run(machine, &(Batch){.rows = rows->count, .columns = context->columns});
    size_t first = request->first_row + (size_t)rows->batch->first_row;
    request->reading.take(request->reading.context,
                          &(RowsRead){first, rows->count, context->columns, machine->slots});
    return TAUT_OK;
}

static const PassKind reading_pass = {
    .name = "history",
    .state_size = sizeof(Machine),
    .needs = needs,
    .add = add,
};

/* The future's columns are read as the history's were written. */
static taut_status read_as_history(const History *history, ColumnRequests *columns) {
    const Job *job = history->job;
    const Schema *schema = &history->parts[0]->source->schema;
    const taut_source *future = history->parts[1]->source;
    ColumnRequest *items = NEW_COPY(job->scratch, ColumnRequest, columns->items, columns->count);
    TRY(arena_check(job->scratch, job->error));
    for (ColumnRequest *item = items; item < items + columns->count; item++) {
        if (item->looks_back)
            continue;
        item->trained = &schema->columns[item->column].convention;
        if (schema_find(&future->schema, item->name, &item->column, job->error) ||
            (item->form == FORM_NUMBERS &&
             column_check_scale(&future->schema.columns[item->column], item->trained, job->error)))
            return source_locate(future, 0, 0, job->error);
    }
    columns->items = items;
    return TAUT_OK;
}

taut_status history_read_part(const History *history, size_t part, Reading reading) {
    if (reading.program)
        reading.columns = (ColumnRequests){.items = reading.program->requests,
                                           .count = reading.program->request_count,
                                           .precise = reading.program->always_precise};
    if (part > 0)
        TRY(read_as_history(history, &reading.columns));
    Request request = {reading, history->part_starts[part]};
    return executor_run_pass(history->parts[part], &(Pass){&reading_pass, .request = &request},
                             history->job->scratch);
}

taut_status history_read(const History *history, Reading reading) {
    for (size_t part = 0; part < MOST_PARTS && history->parts[part]; part++)
        TRY(history_read_part(history, part, reading));
    return TAUT_OK;
}

taut_status history_program(const History *history, Program *program) {
    const DesignSpec *spec = &history->design->spec;
    TRY(program_init(program, history->job->scratch, &spec->schema, history->job->error));
    program->use = USE_FIT;
    program->trained_columns = spec->trained_columns;
    return TAUT_OK;
}

taut_status history_condition(const History *history, Program *program, int *slot) {
    const Job *job = history->job;
    const char *where = history->design->spec.where;
    Expression *condition = NULL;
    Slot holds = 0;
    *slot = NO_INDEX;
    if (!where)
        return TAUT_OK;
    TRY(expression_parse(job->scratch, "--where", where, &condition, job->error));
    TRY(program_compile(program, condition, &holds, job->error));
    *slot = (int)holds;
    return TAUT_OK;
}

ColumnRequest history_local_request(const Design *design) {
    const ColumnInfo *column = &design->spec.schema.columns[design->time];
    return (ColumnRequest){.name = column->name,
                           .column = design->time,
                           .type = column->type,
                           .form = FORM_NUMBERS,
                           .local = column->type == COLUMN_DATE};
}

typedef struct {
    const History *history;
    float *offsets;
} Offsets;

static void take_offsets(const void *context, const RowsRead *rows) {
    const Offsets *taken = context;
    for (size_t row = 0; row < rows->count; row++) {
        size_t position = taken->history->positions[rows->first_row + row];
        if (position != NO_POSITION)
            taken->offsets[position] =
                (float)(rows->columns->numbers.high[row] - taken->history->keys[position]);
    }
}

taut_status history_read_offsets(const History *history, float **offsets) {
    ColumnRequest local = history_local_request(history->design);
    *offsets = NEW_LONG(history->job->scratch, float, history->count);
    TRY(arena_check(history->job->scratch, history->job->error));
    Reading reading = {{.items = &local, .count = 1},
                       .take = take_offsets,
                       .context = &(Offsets){history, *offsets}};
    return history_read(history, reading);
}
