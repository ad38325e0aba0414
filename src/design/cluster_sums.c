#include "design/cluster_sums.h"

#include "base/hash.h"

enum { RUN_COLUMNS = 4, RUN_BITS = 32 };

static uint64_t run_key(uint32_t cluster, uint32_t run) {
    return (uint64_t)cluster << RUN_BITS | run;
}

static uint32_t cluster_of_key(uint64_t key) {
    return (uint32_t)(key >> RUN_BITS);
}

static uint32_t run_of_key(uint64_t key) {
    return (uint32_t)key;
}

ClusterSums cluster_sums_new(Arena *arena, const Layout *layout, bool precise) {
    return (ClusterSums){
        .dense = {.arena = arena, .width = 1 + layout->dense_count, .precise = precise},
        .sparse = {.arena = arena, .width = RUN_COLUMNS, .precise = precise},
    };
}

static inline void add_product(const KeyedSums *table, size_t row, size_t at, Dd value,
                               double multiplier) {
    NumbersOut sums = keyed_sums_row(table, row);
    if (!table->precise) {
        sums.high[at] += value.high * multiplier;
        return;
    }
    Dd sum = dd_add_product((Dd){sums.high[at], sums.low[at]}, value, dd(multiplier));
    sums.high[at] = sum.high;
    sums.low[at] = sum.low;
}

static void add_dense_row(const KeyedSums *table, size_t cluster, const double *centres,
                          const ClusterInput *input, size_t row) {
    const Numbers *values = input->rows->values;
    double multiplier = input->multipliers[row];
    add_product(table, cluster, 0, dd(1), multiplier);
    for (size_t v = 0; v + 1 < table->width; v++) {
        Dd value = table->precise ? dd_add(numbers_at(values[v], row), dd(-centres[v]))
                                  : dd(values[v].high[row] - centres[v]);
        add_product(table, cluster, v + 1, value, multiplier);
    }
}

/* `clusters` has the cluster of each selected row. */
static taut_status add_block(KeyedSums *table, const Block *block, const BlockColumns *columns,
                             const ClusterInput *input, const uint32_t *clusters,
                             taut_error *error) {
    const Rows *rows = input->rows;
    const int32_t *cells = rows->cells[block->grouping];
    RowIndex entered[BATCH_ROWS]; /* the rows that are not at the reference level */
    uint64_t keys[BATCH_ROWS];
    uint32_t places[BATCH_ROWS];
    size_t count = 0;
    for (size_t i = 0; i < input->count; i++) {
        int32_t column = layout_column_of(columns, cells[input->selected[i]]);
        entered[count] = input->selected[i];
        keys[count] = run_key(clusters[i], (uint32_t)column / RUN_COLUMNS);
        count += column >= 0;
    }
    TRY(keyed_sums_find(table, keys, count, places, error));
    for (size_t i = 0; i < count; i++) {
        size_t row = entered[i];
        Dd value = block->value == NO_INDEX ? dd(1) : numbers_at(rows->values[block->value], row);
        add_product(table, places[i], (size_t)columns->columns[cells[row]] % RUN_COLUMNS, value,
                    input->multipliers[row]);
    }
    return TAUT_OK;
}

taut_status cluster_sums_add(ClusterSums *sums, const Layout *layout, const Design *design,
                             const ClusterInput *input, taut_error *error) {
    uint64_t keys[BATCH_ROWS];
    uint32_t clusters[BATCH_ROWS];
    size_t count = input->count;
    if (count == 0)
        return TAUT_OK;
    for (size_t i = 0; i < count; i++)
        keys[i] = input->clusters ? hash_text(0, input->clusters[input->selected[i]]) : 0;
    TRY(keyed_sums_find(&sums->dense, keys, count, clusters, error));
    for (size_t i = 0; i < count; i++)
        add_dense_row(&sums->dense, clusters[i], layout->centres, input, input->selected[i]);
    for (size_t b = 0; b < layout->block_count; b++)
        if (layout->blocks[b].columns)
            TRY(add_block(&sums->sparse, &design->blocks[b], &layout->blocks[b], input, clusters,
                          error));
    return TAUT_OK;
}

/* `places` receives the total's row for each of the part's. Keys of runs are restated with
 * `clusters`, the same list for the dense rows. */
static taut_status merge_table(KeyedSums *total, const KeyedSums *part, const uint32_t *clusters,
                               uint32_t *places, taut_error *error) {
    for (size_t first = 0; first < part->count; first += BATCH_ROWS) {
        size_t count = size_min(part->count - first, BATCH_ROWS);
        uint64_t keys[BATCH_ROWS];
        for (size_t i = 0; i < count; i++) {
            uint64_t key = part->rows[first + i].key;
            keys[i] = clusters ? run_key(clusters[cluster_of_key(key)], run_of_key(key)) : key;
        }
        TRY(keyed_sums_find(total, keys, count, places + first, error));
        keyed_sums_add(total, places + first, part, first, count);
    }
    return TAUT_OK;
}

static taut_status merge_tables(ClusterSums *total, const ClusterSums *part, Arena *scratch,
                                taut_error *error) {
    uint32_t *clusters = NEW_RAW(scratch, uint32_t, part->dense.count);
    uint32_t *runs = NEW_RAW(scratch, uint32_t, part->sparse.count);
    TRY(arena_check(scratch, error));
    TRY(merge_table(&total->dense, &part->dense, NULL, clusters, error));
    return merge_table(&total->sparse, &part->sparse, clusters, runs, error);
}

taut_status cluster_sums_merge(ClusterSums *total, const ClusterSums *part, taut_error *error) {
    Arena scratch = {0};
    taut_status status = merge_tables(total, part, &scratch, error);
    arena_free(&scratch);
    return status;
}

void cluster_sums_transfer(Wire *wire, ClusterSums *sums) {
    keyed_sums_transfer(wire, &sums->dense);
    keyed_sums_transfer(wire, &sums->sparse);
}

taut_status cluster_reader_init(ClusterReader *reader, const ClusterSums *sums,
                                const Layout *layout, Arena *arena, taut_error *error) {
    *reader = (ClusterReader){
        .sums = sums,
        .layout = layout,
        .count = sums->dense.count,
        .first = NEW(arena, uint32_t, sums->dense.count),
        .next = NEW(arena, uint32_t, sums->sparse.count),
        .last = sparse_row_new(arena, layout->count),
    };
    TRY(arena_check(arena, error));
    for (size_t i = 0; i < sums->sparse.count; i++) {
        uint32_t cluster = cluster_of_key(sums->sparse.rows[i].key);
        reader->next[i] = reader->first[cluster];
        reader->first[cluster] = (uint32_t)i + 1;
    }
    return TAUT_OK;
}

const SparseRow *cluster_read(ClusterReader *reader, size_t cluster) {
    const Layout *layout = reader->layout;
    const KeyedSums *sparse = &reader->sums->sparse;
    Numbers dense = numbers_of(keyed_sums_row(&reader->sums->dense, cluster));
    SparseRow *sums = &reader->last;
    sums->count = 0;
    if (layout->intercept)
        sparse_row_append(sums, 0, numbers_at(dense, 0));
    for (size_t v = 0; v < layout->dense_count; v++)
        if (layout->dense_columns[v] != NO_INDEX)
            sparse_row_append(sums, (size_t)layout->dense_columns[v], numbers_at(dense, v + 1));
    for (uint32_t link = reader->first[cluster]; link; link = reader->next[link - 1]) {
        Numbers run = numbers_of(keyed_sums_row(sparse, link - 1));
        size_t first = (size_t)run_of_key(sparse->rows[link - 1].key) * RUN_COLUMNS;
        for (size_t j = 0; j < RUN_COLUMNS; j++)
            if (run.high[j] != 0)
                sparse_row_append(sums, first + j, numbers_at(run, j));
    }
    return sums;
}
