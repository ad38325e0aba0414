#include "design/program.h"

/* A column can be requested in each form, and as local dates. */
enum { LOCAL_DATES = FORM_CELLS + 1, REQUESTS_PER_COLUMN, MOST_STEPS = 40000 };

taut_status program_init(Program *program, Arena *arena, const Schema *schema, taut_error *error) {
    size_t most_requests = schema->count * REQUESTS_PER_COLUMN;
    *program = (Program){
        .arena = arena,
        .schema = schema,
        .requests = NEW_RAW(arena, ColumnRequest, most_requests),
        .uses = NEW(arena, unsigned, most_requests),
        .requests_by_column = NEW(arena, uint32_t, most_requests),
        .steps = NEW_RAW(arena, Step, schema->count),
        .step_capacity = schema->count,
    };
    return arena_check(arena, error);
}

static void note_use(Program *program, size_t request) {
    program->uses[request] |= program->in_fill ? USE_FILLED : program->use;
}

static size_t find_request(Program *program, size_t column, ColumnForm form, bool local) {
    size_t kind = local ? LOCAL_DATES : (size_t)form;
    uint32_t *known = &program->requests_by_column[column * REQUESTS_PER_COLUMN + kind];
    if (!*known) {
        const ColumnInfo *info = &program->schema->columns[column];
        program->requests[program->request_count++] = (ColumnRequest){
            .name = info->name,
            .column = column,
            .type = info->type == COLUMN_EMPTY ? COLUMN_NUMBER : info->type,
            .form = form,
            .local = local,
            .trained = column < program->trained_columns ? &info->convention : NULL,
        };
        *known = (uint32_t)program->request_count;
    }
    note_use(program, *known - 1);
    return *known - 1;
}

size_t program_request(Program *program, size_t column, ColumnForm form) {
    return find_request(program, column, form, false);
}

static bool same_step(const Step *a, const Step *b) {
    return a->left == b->left && a->operation == b->operation && a->right == b->right &&
           a->constant.high == b->constant.high && a->constant.low == b->constant.low &&
           a->index == b->index && !a->on_labels && !b->on_labels;
}

taut_status program_add(Program *program, Step step, Slot *slot, taut_error *error) {
    for (*slot = 0; *slot < program->step_count; ++*slot)
        if (same_step(&program->steps[*slot], &step))
            return TAUT_OK;
    if (*slot == MOST_STEPS)
        return FAIL(error, TAUT_BAD_FORMULA,
                    "the formula takes more than %s operations a row, which is the limit",
                    grouped(MOST_STEPS).text);
    if (!RESERVE(program->arena, program->steps, program->step_capacity, *slot + 1))
        return FAIL_MEMORY(error);
    program->steps[program->step_count++] = step;
    program->always_precise |= step.operation == OP_ADD || step.operation == OP_SUBTRACT;
    return TAUT_OK;
}

taut_status program_load(Program *program, size_t column, Slot *slot, taut_error *error) {
    const ColumnInfo *info = &program->schema->columns[column];
    if (info->type == COLUMN_TEXT)
        return FAIL(error, TAUT_BAD_DATA,
                    "column \"%s\" holds text, but numbers are needed here\n"
                    "inspect shows how it reads; a comparison such as I(`%s` == \"yes\") is 0 or 1",
                    info->name, info->name);
    Step step = {.operation = OP_COLUMN, .left = program_request(program, column, FORM_NUMBERS)};
    return program_add(program, step, slot, error);
}

/* Most programs have none, and small ones should not pay for the room. */
static bool make_room_for_lags(Program *program) {
    size_t room = program->schema->count * REQUESTS_PER_COLUMN + MOST_LAGS;
    ColumnRequest *requests = NEW_RAW(program->arena, ColumnRequest, room);
    unsigned *uses = NEW(program->arena, unsigned, room);
    program->lags = NEW_RAW(program->arena, const Expression *, MOST_LAGS);
    if (program->arena->failed)
        return false;
    program->requests =
        memcpy(requests, program->requests, program->request_count * sizeof *requests);
    program->uses = memcpy(uses, program->uses, program->request_count * sizeof *uses);
    return true;
}

taut_status program_load_lag(Program *program, const Expression *call, Slot *slot,
                             taut_error *error) {
    const char *label = expression_label(program->arena, call);
    if (!label || (!program->lags && !make_room_for_lags(program)))
        return FAIL_MEMORY(error);
    if (!(program->use & (USE_FIT | USE_IMPUTED)))
        return FAIL(error, TAUT_BAD_FORMULA,
                    "%s looks at other rows, so it can stand only on the right of ~", label);
    size_t request = 0;
    while (request < program->request_count &&
           !(program->requests[request].looks_back &&
             strcmp(program->requests[request].name, label) == 0))
        request++;
    if (request == program->request_count) {
        if (program->lag_count == MOST_LAGS)
            return FAIL(error, TAUT_BAD_FORMULA,
                        "the formula has more than %d lags, which is the limit", MOST_LAGS);
        program->requests[program->request_count++] =
            (ColumnRequest){.name = label,
                            .column = program->schema->count + program->lag_count,
                            .type = COLUMN_NUMBER,
                            .form = FORM_NUMBERS,
                            .looks_back = true,
                            .variant = program->variant};
        program->lags[program->lag_count++] = call;
    }
    note_use(program, request);
    return program_add(program, (Step){.operation = OP_COLUMN, .left = request}, slot, error);
}

taut_status program_load_local(Program *program, size_t column, Slot *slot, taut_error *error) {
    size_t request = find_request(program, column, FORM_NUMBERS, !program->in_utc);
    return program_add(program, (Step){.operation = OP_COLUMN, .left = request}, slot, error);
}

taut_status program_impute(Program *program, Value number, Slot *slot, taut_error *error) {
    size_t index = 0;
    while (index < program->imputed_count && program->imputed[index].slot != number.slot)
        index++;
    if (!RESERVE(program->arena, program->imputed, program->imputed_capacity, index + 1))
        return FAIL_MEMORY(error);
    if (index == program->imputed_count)
        program->imputed[program->imputed_count++] = number;
    Step step = {.operation = OP_IMPUTE, .left = number.slot, .index = index};
    return program_add(program, step, slot, error);
}

taut_status program_add_spline(Program *program, Spline spline, Slot argument, Slot *slots,
                               taut_error *error) {
    size_t index = program->spline_count;
    if (!RESERVE(program->arena, program->splines, program->spline_capacity, index + 1))
        return FAIL_MEMORY(error);
    spline.first_knot = program->knot_count;
    program->knot_count += spline.df + 1;
    program->splines[program->spline_count++] = spline;
    for (size_t k = 0; k < spline.df; k++) {
        Step step = {
            .operation = OP_SPLINE, .left = argument, .constant = dd((double)k), .index = index};
        TRY(program_add(program, step, &slots[k], error));
    }
    return TAUT_OK;
}
