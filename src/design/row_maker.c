/* Applying a design to a batch. Whole columns are checked at once, and rows are looked at one by
 * one only in a column that has something missing. */
#include "design/rows.h"

#include "design/cells.h"
#include "kernels/kernels.h"

typedef enum { USABLE, EXCLUDED, DROPPED, WEIGHTLESS } Fate;

struct RowMaker {
    RowRecipe recipe;
    Machine machine;
    CellFinder finder;
    Numbers *values;
    NumbersOut *scaled; /* for each value whose scale is not 1 */
    double *keys, *second_keys;

    /* The batch in hand */
    const Batch *batch;
    Tally *tally;
    taut_error *error;
    bool all_usable;
    bool *has_infinity; /* for each request */
    uint8_t fates[BATCH_ROWS];
};

taut_status row_maker_new(const RowRecipe *recipe, Arena *arena, RowMaker **maker,
                          taut_error *error) {
    const Design *design = recipe->view.design;
    RowMaker made = {
        .recipe = *recipe,
        .values = NEW(arena, Numbers, design->value_count),
        .scaled = NEW(arena, NumbersOut, design->value_count),
        .keys = NEW_RAW(arena, double, BATCH_ROWS),
        .second_keys = NEW_RAW(arena, double, design->spec.second_key.kind ? BATCH_ROWS : 0),
        .has_infinity = NEW(arena, bool, design->program.request_count),
    };
    TRY(arena_check(arena, error));
    for (size_t v = 0; v < design->value_count; v++)
        if (value_scale(recipe->view.scales, v) != 1)
            made.scaled[v] = (NumbersOut){NEW(arena, double, BATCH_ROWS),
                                          recipe->precise ? NEW(arena, double, BATCH_ROWS) : NULL};
    size_t steps =
        recipe->stage == STAGE_KEYS ? design->key_step_count : design->program.step_count;
    made.machine = (Machine){.program = &design->program,
                             .step_count = steps,
                             .precise = recipe->precise,
                             .learnt = recipe->view.learnt};
    TRY(machine_init(&made.machine, arena, error));
    TRY(cell_finder_init(&made.finder, design, arena, error));
    *maker = NEW_COPY(arena, RowMaker, &made, 1);
    return arena_check(arena, error);
}

/* A row keeps its first fate. Whether it has one is unpredictable, so there is no branch. */
static inline void set_fate(RowMaker *maker, size_t row, Fate fate) {
    bool first = maker->fates[row] == USABLE;
    maker->fates[row] |= (uint8_t)(first * fate);
    maker->all_usable = false;
    maker->tally->excluded += first & (fate == EXCLUDED);
    maker->tally->dropped += first & (fate == DROPPED);
    maker->tally->zero_weight += first & (fate == WEIGHTLESS);
}

static taut_status locate(const RowMaker *maker, size_t row, const ColumnRequest *request) {
    return source_locate(maker->recipe.source, batch_line(maker->batch, row),
                         request ? request->column + 1 : 0, maker->error);
}

static size_t list_not_finite(const double *numbers, size_t rows, RowIndex listed[BATCH_ROWS]) {
    const AlgebraKernels *algebra = kernels()->algebra;
    return algebra->all_finite(numbers, rows) ? 0 : algebra->list_not_finite(numbers, rows, listed);
}

/* Lists the rows whose cells are missing or infinite. */
static size_t list_odd(const Column *column, ColumnForm form, size_t rows,
                       RowIndex listed[BATCH_ROWS]) {
    if (form == FORM_NUMBERS)
        return list_not_finite(column->numbers.high, rows, listed);
    if (form == FORM_CODES && !has_missing_code(column->codes, rows))
        return 0;
    size_t count = 0;
    for (size_t row = 0; row < rows; row++) {
        listed[count] = (RowIndex)row;
        count += form == FORM_CODES ? column->codes[row] < 0 : column->texts[row].length == 0;
    }
    return count;
}

/* This comes first, while every row is still usable. */
static void apply_condition(RowMaker *maker) {
    const double *holds = maker->machine.slots[maker->recipe.view.design->where].high;
    int64_t excluded = 0;
    int64_t dropped = 0;
    for (size_t row = 0, rows = maker->batch->rows; row < rows; row++) {
        bool fails = holds[row] == 0;
        bool unknown = isnan(holds[row]);
        maker->fates[row] = (uint8_t)(fails * EXCLUDED + unknown * DROPPED);
        excluded += fails;
        dropped += unknown;
    }
    maker->tally->excluded += excluded;
    maker->tally->dropped += dropped;
    maker->all_usable = excluded + dropped == 0;
}

static void set_future_aside(RowMaker *maker) {
    for (size_t row = 0; row < maker->batch->rows; row++) {
        if (!maker->batch->to_come[row])
            continue;
        maker->tally->read--;
        maker->tally->excluded -= maker->fates[row] == EXCLUDED;
        maker->tally->dropped -= maker->fates[row] == DROPPED;
        maker->fates[row] = EXCLUDED;
        maker->all_usable = false;
    }
}

static taut_status drop_incomplete(RowMaker *maker, size_t index, bool required) {
    const ColumnRequest *request = &maker->recipe.requests[index];
    const Column *column = &maker->batch->columns[index];
    RowIndex odd[BATCH_ROWS];
    size_t count = list_odd(column, request->form, maker->batch->rows, odd);
    for (size_t i = 0; i < count; i++) {
        size_t row = odd[i];
        bool infinite = request->form == FORM_NUMBERS && isinf(column->numbers.high[row]);
        maker->has_infinity[index] |= infinite;
        if (infinite || maker->fates[row] == EXCLUDED)
            continue;
        if (required && maker->recipe.view.design->spec.refuse_missing) {
            error_set(maker->error, TAUT_BAD_DATA,
                      "%s is missing (NaN)\nremove or fill such rows; a formula fit drops them",
                      request->name);
            return locate(maker, row, request);
        }
        if (required)
            set_fate(maker, row, DROPPED);
        maker->tally->missing[index] += maker->fates[row] == DROPPED;
    }
    return TAUT_OK;
}

/* It comes after all that can make a row unusable. */
static void count_imputed(RowMaker *maker, size_t index) {
    const Column *column = &maker->batch->columns[index];
    ColumnForm form = maker->recipe.requests[index].form;
    RowIndex odd[BATCH_ROWS];
    size_t count = list_odd(column, form, maker->batch->rows, odd);
    for (size_t i = 0; i < count; i++) {
        bool infinite = form == FORM_NUMBERS && isinf(column->numbers.high[odd[i]]);
        maker->has_infinity[index] |= infinite;
        if (maker->tally->imputed)
            maker->tally->imputed[index] += !infinite && maker->fates[odd[i]] == USABLE;
    }
}

static bool takes_log_of_zero(const RowMaker *maker, size_t row) {
    const Machine *machine = &maker->machine;
    for (Slot slot = 0; slot < machine->step_count; slot++) {
        const Step *step = &machine->program->steps[slot];
        if (step->operation == OP_LOG && machine->slots[step->left].high[row] == 0)
            return true;
    }
    return false;
}

/* Such rows are not dropped: leaving out the days with no sales would flatter the score. */
static taut_status require_finite(RowMaker *maker, const double *numbers, const char *label,
                                  const ColumnRequest *request) {
    RowIndex odd[BATCH_ROWS];
    size_t count = list_not_finite(numbers, maker->batch->rows, odd);
    for (size_t i = 0; i < count; i++) {
        size_t row = odd[i];
        if (maker->fates[row] != USABLE || (request && isnan(numbers[row])))
            continue;
        if (maker->recipe.view.design->spec.predicting) {
            set_fate(maker, row, DROPPED);
            continue;
        }
        if (request)
            error_set(maker->error, TAUT_BAD_DATA,
                      "column \"%s\" is infinite here\n"
                      "%s--where leaves rows out",
                      label,
                      maker->recipe.source->fact_count ? "--na inf treats such cells as missing; "
                                                       : "");
        else
            error_set(maker->error, TAUT_BAD_DATA, "%s is %s here\n%s--where leaves rows out",
                      label, isnan(numbers[row]) ? "undefined" : "infinite",
                      takes_log_of_zero(maker, row) ? "log1p(x) is log(1 + x), which allows zeros; "
                                                    : "");
        return locate(maker, row, request);
    }
    return TAUT_OK;
}

static taut_status check_weights(RowMaker *maker) {
    const Design *design = maker->recipe.view.design;
    const double *weights = maker->machine.slots[design->weights].high;
    for (size_t row = 0; row < maker->batch->rows; row++) {
        if (weights[row] > 0 || maker->fates[row] != USABLE)
            continue;
        if (weights[row] < 0) {
            error_set(maker->error, TAUT_BAD_DATA,
                      "the weight in column \"%s\" is negative (%g)\n"
                      "weights must be 0 or more; --where leaves rows out",
                      design->spec.weights, weights[row]);
            return locate(maker, row,
                          &maker->recipe.requests[design->program.steps[design->weights].left]);
        }
        set_fate(maker, row, WEIGHTLESS);
    }
    return TAUT_OK;
}

static taut_status check_cells(RowMaker *maker) {
    const Design *design = maker->recipe.view.design;
    bool keys_only = maker->recipe.stage == STAGE_KEYS;
    size_t count = keys_only ? design->key_request_count : design->program.request_count;
    unsigned required = keys_only ? USE_SPLIT : USE_SPLIT | USE_FIT;
    for (size_t r = 0; r < count; r++) {
        maker->has_infinity[r] = false;
        if (design->program.uses[r] & ~(unsigned)(USE_OUTPUT | USE_FILLED | USE_IMPUTED))
            TRY(drop_incomplete(maker, r, design->program.uses[r] & required));
    }
    if (!keys_only && design->weights != NO_INDEX)
        TRY(check_weights(maker));
    for (size_t r = 0; r < count; r++) {
        const ColumnRequest *request = &maker->recipe.requests[r];
        bool imputed = !keys_only && design->program.uses[r] & USE_IMPUTED;
        if (imputed)
            count_imputed(maker, r);
        if (maker->has_infinity[r] && request->form == FORM_NUMBERS &&
            (imputed || design->program.uses[r] & required))
            TRY(require_finite(maker, maker->batch->columns[r].numbers.high, request->name,
                               request));
    }
    return TAUT_OK;
}

static taut_status make_value(RowMaker *maker, size_t index) {
    const Design *design = maker->recipe.view.design;
    const Value *value = &design->values[index];
    Numbers numbers = maker->machine.slots[value->slot];
    NumbersOut scaled = maker->scaled[index];
    if (scaled.high) {
        double scale = maker->recipe.view.scales[index];
        for (size_t row = 0; row < maker->batch->rows; row++) {
            scaled.high[row] = numbers.high[row] * scale;
            if (scaled.low)
                scaled.low[row] = numbers.low[row] * scale;
        }
        numbers = numbers_of(scaled);
    }
    maker->values[index] = numbers;
    const Step *step = &design->program.steps[value->slot];
    if (step->operation == OP_IMPUTE)
        step = &design->program.steps[step->left];
    bool checked = step->operation == OP_COLUMN && !scaled.high;
    return checked ? TAUT_OK : require_finite(maker, numbers.high, value->label, NULL);
}

/* A missing cell has a level of its own, if its row is still usable. */
static taut_status check_levels(RowMaker *maker, const Factor *factor) {
    const double *numbers = maker->machine.slots[factor->slot].high;
    double present[BATCH_ROWS];
    if (!maker->recipe.view.design->spec.impute)
        return require_finite(maker, numbers, factor->label, NULL);
    for (size_t row = 0; row < maker->batch->rows; row++)
        present[row] = machine_lacks_cell(&maker->machine, factor->slot, row) ? 0 : numbers[row];
    return require_finite(maker, present, factor->label, NULL);
}

static taut_status make_features(RowMaker *maker) {
    const Design *design = maker->recipe.view.design;
    for (size_t v = 0; v < design->value_count; v++)
        if (v != design->dense_count)
            TRY(make_value(maker, v));
    for (size_t f = 0; f < design->factor_count; f++)
        if (design->factors[f].kind == FACTOR_NUMBER)
            TRY(check_levels(maker, &design->factors[f]));
    return TAUT_OK;
}

static void hash_groups(const RowMaker *maker, uint64_t seed, BoundKey key, double *keys) {
    for (size_t row = 0; row < maker->batch->rows; row++) {
        Text group = key.is_date ? (Text){(const char *)&maker->machine.slots[key.input].high[row],
                                          sizeof(double)}
                                 : maker->batch->columns[key.input].texts[row];
        keys[row] = hash_to_unit(hash_text(seed, group));
    }
}

static void fill_undated(const double *times, size_t rows, double *keys) {
    for (size_t row = 0; row < rows; row++)
        keys[row] = isfinite(times[row]) ? times[row] : UNDATED;
}

/* They are in `room`, unless a column has them already. */
static const double *find_keys(const RowMaker *maker, KeySpec spec, BoundKey key, double *room) {
    static const double zeros[BATCH_ROWS];
    size_t rows = maker->batch->rows;
    if (spec.kind == KEY_NONE)
        return zeros;
    if (spec.kind == KEY_GROUP)
        hash_groups(maker, spec.seed, key, room);
    else if (key_is_of_row_numbers(spec))
        keys_of_row_numbers(spec, maker->batch->first_row, rows, room);
    else if (spec.optional)
        fill_undated(maker->machine.slots[key.input].high, rows, room);
    else if (spec.origin.high == 0)
        return maker->machine.slots[key.input].high;
    else
        for (size_t row = 0; row < rows; row++)
            room[row] =
                dd_subtract(numbers_at(maker->machine.slots[key.input], row), spec.origin).high;
    return room;
}

static const double *make_keys(const RowMaker *maker) {
    static const double nan_unless_usable[] = {[USABLE] = 1, NAN, NAN, NAN};
    const Design *design = maker->recipe.view.design;
    const double *keys = find_keys(maker, design->spec.key, design->key, maker->keys);
    if (maker->all_usable)
        return keys;
    for (size_t row = 0, rows = maker->batch->rows; row < rows; row++)
        maker->keys[row] = keys[row] * nan_unless_usable[maker->fates[row]];
    return maker->keys;
}

taut_status rows_make(RowMaker *maker, const Batch *batch, Rows *rows, Tally *tally,
                      taut_error *error) {
    const Design *design = maker->recipe.view.design;
    bool whole = maker->recipe.stage == STAGE_ALL;
    maker->batch = batch;
    maker->tally = tally;
    maker->error = error;
    maker->all_usable = true;
    memset(maker->fates, USABLE, batch->rows);

    machine_run(&maker->machine, batch);
    if (design->where != NO_INDEX)
        apply_condition(maker);
    if (batch->to_come)
        set_future_aside(maker);
    TRY(check_cells(maker));
    TRY(make_value(maker, design->dense_count));
    if (whole)
        TRY(make_features(maker));
    *rows = (Rows){
        .design = design,
        .batch = batch,
        .machine = &maker->machine,
        .count = batch->rows,
        .all_usable = maker->all_usable,
        .keys = make_keys(maker),
        .values = maker->values,
        .cells = maker->finder.cells,
    };
    if (design->spec.second_key.kind != KEY_NONE)
        rows->second_keys =
            find_keys(maker, design->spec.second_key, design->second_key, maker->second_keys);
    if (!whole)
        return TAUT_OK;
    if (design->weights != NO_INDEX)
        rows->weights = maker->machine.slots[design->weights];
    return cells_find(&maker->finder, rows, error);
}
