#include "remote/fingerprint.h"

/* As in Fletcher's checksum, a sum of the running sums weighs each cell by its place. */
static void add_hash(Fingerprint *fingerprint, uint64_t hash) {
    fingerprint->in_any_order += hash;
    fingerprint->in_order += fingerprint->in_any_order;
}

static Fingerprint with_texts(Fingerprint sums, uint64_t seed, const Text *texts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        add_hash(&sums, hash_text(seed, texts[i]));
        sums.missing += texts[i].length == 0;
    }
    return sums;
}

/* Every scan hashes every cell, so this has one multiplication where hash_mix has two. */
static Fingerprint with_numbers(Fingerprint sums, uint64_t seed, const double *values,
                                size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = UINT64_MAX; /* for any NaN, whose own bits are no data */
        if (__builtin_expect(isnan(values[i]), false))
            sums.missing++;
        else
            memcpy(&bits, &values[i], sizeof bits);
        unsigned __int128 product = (unsigned __int128)(bits ^ seed) * 0x9E3779B97F4A7C15U;
        add_hash(&sums, (uint64_t)product ^ (uint64_t)(product >> 64));
    }
    return sums;
}

static taut_status hash_column(taut_source *source, const ColumnRequest *request, Arena *scratch,
                               Fingerprint *fingerprint, taut_error *error) {
    const SourceKind *kind = source->kind;
    ColumnRequests requests = {.items = request, .count = 1};
    Cursor *cursor = NULL;
    if (kind->prepare)
        TRY(kind->prepare(source, &requests, error));
    TRY(kind->open_cursor(source, &requests, scratch, &cursor, error));
    uint64_t seed = hash_text(0, text_of(request->name));
    for (size_t unit = 0; unit < source->unit_count; unit++) {
        Position start = cursor->position;
        TRY(kind->seek(cursor, unit, unit ? &start : NULL, error));
        Batch batch;
        do {
            TRY(kind->next(cursor, &batch, error));
            if (batch.rows > 0)
                *fingerprint =
                    request->form == FORM_CELLS
                        ? with_texts(*fingerprint, seed, batch.columns->texts, batch.rows)
                        : with_numbers(*fingerprint, seed, batch.columns->numbers.high, batch.rows);
        } while (batch.rows > 0);
    }
    return TAUT_OK;
}

static taut_status hash_as(taut_source *source, size_t column, ColumnForm form,
                           Fingerprint *fingerprint, taut_error *error) {
    const ColumnInfo *info = &source->schema.columns[column];
    ColumnRequest request = {
        .name = info->name, .column = column, .type = info->type, .form = form};
    Arena scratch = {0};
    *fingerprint = (Fingerprint){0};
    taut_status status = hash_column(source, &request, &scratch, fingerprint, error);
    arena_free(&scratch);
    return status;
}

taut_status fingerprint_column(taut_source *partition, size_t column, Fingerprint *fingerprint,
                               taut_error *error) {
    /* A fault in a column is for the scan that reads it to report, if any does. */
    taut_status status = partition->schema.columns[column].type == COLUMN_TEXT
                             ? TAUT_BAD_DATA
                             : hash_as(partition, column, FORM_NUMBERS, fingerprint, error);
    if (status == TAUT_BAD_DATA)
        status = hash_as(partition, column, FORM_CELLS, fingerprint, error);
    return status == TAUT_BAD_DATA ? TAUT_OK : status;
}

void fingerprints_transfer(Wire *wire, Fingerprints *expected) {
    WIRE(wire, expected->order_matters);
    WIRE(wire, expected->partition_count);
    WIRE_ARRAY(wire, expected->partitions, expected->partition_count);
    WIRE(wire, expected->column_count);
    if (WIRE_NEW(wire, expected->columns, expected->column_count))
        for (size_t i = 0; i < expected->column_count; i++)
            wire_string(wire, &expected->columns[i]);
}

taut_status fail_changed(size_t index, const char *what, taut_error *error) {
    return FAIL(error, TAUT_BAD_DATA,
                "partition %zu has %s than when the table was first read\n"
                "a merge, a shuffle or a sample is computed afresh for each pass: compute it once, "
                "with table = table.persist(), or write it to files",
                index, what);
}

taut_status fingerprints_check(const Fingerprints *expected, taut_source *partition, size_t index,
                               taut_error *error) {
    if (index >= expected->partition_count)
        return fail_changed(index, "other rows", error);
    Fingerprint found = {0};
    for (size_t i = 0; i < expected->column_count; i++) {
        size_t column = 0;
        Fingerprint part;
        TRY(schema_find(&partition->schema, expected->columns[i], &column, error));
        TRY(fingerprint_column(partition, column, &part, error));
        fingerprint_add(&found, part);
    }
    const Fingerprint *was = &expected->partitions[index];
    bool same_rows = found.in_any_order == was->in_any_order;
    if (same_rows && (found.in_order == was->in_order || !expected->order_matters))
        return TAUT_OK;
    return fail_changed(index, same_rows ? "its rows in another order" : "other rows", error);
}
