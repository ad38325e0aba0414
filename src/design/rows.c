/* What passes do with rows that have been made. row_maker.c makes them. */
#include "design/rows.h"

#include "kernels/kernels.h"

bool view_equal(View a, View b) {
    if (a.design != b.design || a.learnt != b.learnt)
        return false;
    for (size_t v = 0; a.scales != b.scales && v < a.design->value_count; v++)
        if (value_scale(a.scales, v) != value_scale(b.scales, v))
            return false;
    return true;
}

void keys_of_row_numbers(KeySpec key, int64_t first_row, size_t count, double *keys) {
    if (key.kind == KEY_RANDOM)
        kernels()->algebra->hash_rows(key.seed, first_row, count, keys);
    for (size_t i = 0; key.kind == KEY_ROW && i < count; i++)
        keys[i] = (double)first_row + (int)i;
}

/* The first keys, with NaN for the rows that the second leave out. */
static const double *keys_left(const Rows *rows, Interval except, double room[BATCH_ROWS]) {
    if (!rows->second_keys || interval_is_empty(except))
        return rows->keys;
    for (size_t row = 0; row < rows->count; row++)
        room[row] = interval_contains(except, rows->second_keys[row]) ? NAN : rows->keys[row];
    return room;
}

size_t rows_select(const Rows *rows, Subset subset, RowIndex selected[BATCH_ROWS]) {
    double room[BATCH_ROWS];
    return kernels()->algebra->select(keys_left(rows, subset.except, room), subset.keys,
                                      rows->count, selected);
}

void rows_weigh(const Rows *rows, Subset subset, double weights[BATCH_ROWS]) {
    double room[BATCH_ROWS];
    kernels()->algebra->weigh(keys_left(rows, subset.except, room), subset.keys, rows->weights.high,
                              rows->count, weights);
}

void tally_merge(Tally *total, const Tally *part, size_t request_count) {
    total->read += part->read;
    total->excluded += part->excluded;
    total->dropped += part->dropped;
    total->zero_weight += part->zero_weight;
    for (size_t r = 0; r < request_count; r++)
        total->missing[r] += part->missing[r];
    for (size_t r = 0; total->imputed && part->imputed && r < request_count; r++)
        total->imputed[r] += part->imputed[r];
}
