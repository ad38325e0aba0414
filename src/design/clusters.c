#include "design/clusters.h"

#include <stdlib.h>

taut_status clusters_resolve(Binder *binder, bool *reserved) {
    Design *design = binder->design;
    const Schema *schema = &design->spec.schema;
    const char *list = design->spec.cluster;
    if (!list)
        return TAUT_OK;
    /* One column may have a comma in its name. */
    taut_error absent;
    bool single = !strchr(list, ',') || !schema_find(schema, list, design->clusters, &absent);
    Buffer spelt = {.arena = binder->arena};
    Text rest = text_of(list);
    for (Text item; text_split(&rest, single ? '\0' : ',', &item);) {
        if (design->cluster_count == COUNT_OF(design->clusters))
            return FAIL(binder->error, TAUT_BAD_USAGE,
                        "--se cluster takes one column or two, not \"%s\"", list);
        const char *name = single ? list : arena_text(binder->arena, item);
        TRY(arena_check(binder->arena, binder->error));
        size_t *column = &design->clusters[design->cluster_count++];
        TRY(schema_find(schema, name, column, binder->error));
        reserved[*column] = true;
        buffer_print(&spelt, "%s%s", spelt.length ? "," : "", schema->columns[*column].name);
    }
    design->spec.cluster = buffer_string(&spelt);
    if (design->cluster_count == 2 && design->clusters[0] == design->clusters[1])
        return FAIL(binder->error, TAUT_BAD_USAGE, "--se cluster names %s twice\nname it once",
                    schema->columns[design->clusters[0]].name);
    return arena_check(binder->arena, binder->error);
}

static bool has_codes(const Program *program, size_t column) {
    for (const ColumnRequest *request = program->requests;
         request < program->requests + program->request_count; request++)
        if (request->column == column && request->form == FORM_CODES && !request->looks_back)
            return true;
    return false;
}

/* Clusters may be millions, too many for a dictionary, so they come as labels unless a factor has
 * codes for them already. Dates are told apart by their text. */
taut_status clusters_bind(Binder *binder) {
    Design *design = binder->design;
    Program *program = &design->program;
    bool timed = design->spec.clusters_are_times;
    Use use = program->use;
    program->use = design->spec.applied ? USE_OUTPUT : use;
    for (size_t *at = design->clusters; at < design->clusters + design->cluster_count; at++) {
        const ColumnInfo *column = &design->spec.schema.columns[*at];
        if (timed && column->type == COLUMN_TEXT)
            return FAIL(binder->error, TAUT_BAD_DATA,
                        "column \"%s\" holds text, so it cannot put the rows in order of time\n"
                        "--date-format describes unusual dates",
                        column->name);
        ColumnForm form = timed ? FORM_NUMBERS : has_codes(program, *at) ? FORM_CODES : FORM_LABELS;
        *at = program_request(program, *at, form);
        if (form == FORM_LABELS && program->requests[*at].type == COLUMN_DATE)
            program->requests[*at].type = COLUMN_TEXT;
    }
    program->use = use;
    return TAUT_OK;
}

static void keys_of_column(const Rows *rows, size_t request, const RowIndex *selected, size_t count,
                           uint64_t *keys) {
    const Column column = rows->batch->columns[request];
    ColumnForm form = rows->design->program.requests[request].form;
    for (size_t i = 0; i < count; i++)
        keys[i] = form == FORM_CODES     ? (uint64_t)column.codes[selected[i]]
                  : form == FORM_NUMBERS ? key_of_time(column.numbers.high[selected[i]])
                                         : hash_text(0, column.texts[selected[i]]);
}

void cluster_keys(const Rows *rows, size_t way, const RowIndex *selected, size_t count,
                  uint64_t *keys) {
    const size_t *requests = rows->design->clusters;
    keys_of_column(rows, requests[way == BY_BOTH ? 0 : way], selected, count, keys);
    if (way != BY_BOTH)
        return;
    uint64_t second[BATCH_ROWS];
    keys_of_column(rows, requests[1], selected, count, second);
    for (size_t i = 0; i < count; i++)
        keys[i] = cluster_key_of_both(keys[i], second[i]);
}

double row_fitted_weight(const Rows *rows, size_t row) {
    const Design *design = rows->design;
    for (size_t i = 0; i < design->cluster_count; i++) {
        const Column *column = &rows->batch->columns[design->clusters[i]];
        ColumnForm form = design->program.requests[design->clusters[i]].form;
        if (form == FORM_CODES     ? column->codes[row] < 0
            : form == FORM_NUMBERS ? isnan(column->numbers.high[row])
                                   : column->texts[row].length == 0)
            return 0;
    }
    return row_weight(rows, row);
}

typedef struct {
    uint64_t key;
    size_t row;
} TimedRow;

static int compare_times(const void *a, const void *b) {
    uint64_t first = ((const TimedRow *)a)->key;
    uint64_t second = ((const TimedRow *)b)->key;
    return (first > second) - (first < second);
}

size_t *rows_by_time(Arena *arena, const KeyedSums *table) {
    size_t *order = NEW_RAW(arena, size_t, table->count);
    bool sorted = true; /* as most tables are */
    for (size_t row = 0; order && row < table->count; row++) {
        order[row] = row;
        sorted &= row == 0 || table->rows[row - 1].key < table->rows[row].key;
    }
    if (sorted)
        return order;
    TimedRow *timed = NEW_RAW(arena, TimedRow, table->count);
    if (!timed)
        return NULL;
    for (size_t row = 0; row < table->count; row++)
        timed[row] = (TimedRow){table->rows[row].key, row};
    qsort(timed, table->count, sizeof *timed, compare_times);
    for (size_t i = 0; i < table->count; i++)
        order[i] = timed[i].row;
    return order;
}
