#include "design/cluster_sums.h"

ClusterSums cluster_sums_new(Arena *arena, const Layout *layout, bool precise) {
    return (ClusterSums){
        .dense = {.arena = arena, .width = 1 + layout->dense_count, .precise = precise},
        .sparse = {.arena = arena, .width = 1, .precise = precise},
    };
}

static uint64_t cluster_of(const ClusterInput *input, size_t row) {
    return input->clusters ? (uint64_t)input->clusters[row] : 0;
}

enum { COLUMN_BITS = 32 };

static void add_product(NumbersOut sums, size_t at, Dd value, double multiplier) {
    if (!sums.low) {
        sums.high[at] += value.high * multiplier;
        return;
    }
    Dd sum = dd_add_product(numbers_at(numbers_of(sums), at), value, dd(multiplier));
    sums.high[at] = sum.high;
    sums.low[at] = sum.low;
}

static void add_dense_row(NumbersOut sums, const Layout *layout, const Numbers *values, size_t row,
                          double multiplier) {
    const double *centres = layout->centres;
    size_t count = layout->dense_count;
    add_product(sums, 0, dd(1), multiplier);
    if (!sums.low) {
        for (size_t v = 0; v < count; v++)
            sums.high[v + 1] += (values[v].high[row] - centres[v]) * multiplier;
        return;
    }
    for (size_t v = 0; v < count; v++)
        add_product(sums, v + 1, dd_add(numbers_at(values[v], row), dd(-centres[v])), multiplier);
}

static bool add_dense(KeyedSums *table, const Layout *layout, const ClusterInput *input) {
    size_t places[BATCH_ROWS];
    for (size_t i = 0; i < input->count; i++)
        if (!keyed_sums_find(table, cluster_of(input, input->selected[i]), &places[i]))
            return false;
    for (size_t i = 0; i < input->count; i++) {
        size_t row = input->selected[i];
        add_dense_row(keyed_sums_row(table, places[i]), layout, input->rows->values, row,
                      input->multipliers[row]);
    }
    return true;
}

static bool add_block(KeyedSums *table, const Block *block, const BlockColumns *columns,
                      const ClusterInput *input) {
    const Rows *rows = input->rows;
    for (size_t i = 0; i < input->count; i++) {
        size_t row = input->selected[i];
        int32_t column = layout_column_of(columns, rows->cells[block->grouping][row]);
        if (column < 0)
            continue;
        size_t place = 0;
        if (!keyed_sums_find(table, cluster_of(input, row) << COLUMN_BITS | (uint64_t)column,
                             &place))
            return false;
        Dd value = block->value == NO_INDEX ? dd(1) : numbers_at(rows->values[block->value], row);
        add_product(keyed_sums_row(table, place), 0, value, input->multipliers[row]);
    }
    return true;
}

taut_status cluster_sums_add(ClusterSums *sums, const Layout *layout, const Design *design,
                             const ClusterInput *input, taut_error *error) {
    bool added = add_dense(&sums->dense, layout, input);
    for (size_t b = 0; added && b < layout->block_count; b++)
        if (layout->blocks[b].columns)
            added = add_block(&sums->sparse, &design->blocks[b], &layout->blocks[b], input);
    return added ? TAUT_OK : FAIL_MEMORY(error);
}

taut_status cluster_sums_merge(ClusterSums *total, const ClusterSums *part, taut_error *error) {
    TRY(keyed_sums_merge(&total->dense, &part->dense, error));
    return keyed_sums_merge(&total->sparse, &part->sparse, error);
}

void cluster_sums_transfer(Wire *wire, ClusterSums *sums) {
    keyed_sums_transfer(wire, &sums->dense);
    keyed_sums_transfer(wire, &sums->sparse);
}

taut_status cluster_reader_init(ClusterReader *reader, ClusterSums *sums, const Layout *layout,
                                Arena *arena, taut_error *error) {
    *reader = (ClusterReader){
        .sums = sums,
        .layout = layout,
        .count = sums->dense.count,
        .first = NEW(arena, uint32_t, sums->dense.count),
        .next = NEW(arena, uint32_t, sums->sparse.count),
        .entries = NEW(arena, Entry, layout->count),
    };
    TRY(arena_check(arena, error));
    for (size_t i = 0; i < sums->sparse.count; i++) {
        size_t cluster = 0;
        if (!keyed_sums_find(&sums->dense, sums->sparse.rows[i].key >> COLUMN_BITS, &cluster))
            return FAIL_MEMORY(error);
        reader->next[i] = reader->first[cluster];
        reader->first[cluster] = (uint32_t)i + 1;
    }
    return TAUT_OK;
}

size_t cluster_read(const ClusterReader *reader, size_t cluster) {
    const Layout *layout = reader->layout;
    const KeyedSums *sparse = &reader->sums->sparse;
    Numbers dense = numbers_of(keyed_sums_row(&reader->sums->dense, cluster));
    Entry *next = reader->entries;
    if (layout->intercept)
        *next++ = (Entry){0, numbers_at(dense, 0)};
    for (size_t v = 0; v < layout->dense_count; v++)
        if (layout->dense_columns[v] != NO_INDEX)
            *next++ = (Entry){(size_t)layout->dense_columns[v], numbers_at(dense, v + 1)};
    for (uint32_t link = reader->first[cluster]; link; link = reader->next[link - 1])
        *next++ = (Entry){(uint32_t)sparse->rows[link - 1].key,
                          numbers_at(numbers_of(keyed_sums_row(sparse, link - 1)), 0)};
    return (size_t)(next - reader->entries);
}
