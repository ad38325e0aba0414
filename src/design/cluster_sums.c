#include "design/cluster_sums.h"

ClusterSums cluster_sums_new(Arena *arena, const Layout *layout, bool precise) {
    return (ClusterSums){
        .dense = {.arena = arena, .width = 1 + layout->dense_count, .precise = precise},
        .sparse = {.arena = arena, .columns = layout->count, .precise = precise},
    };
}

/* A batch on its way into the sums. */
typedef struct {
    ClusterSums *sums;
    const Layout *layout;
    const ClusterInput *input;
    uint32_t clusters[BATCH_ROWS]; /* of each selected row */
} Addition;

static void add_dense_row(const Addition *addition, size_t i) {
    const KeyedSums *table = &addition->sums->dense;
    NumbersOut sums = keyed_sums_row(table, addition->clusters[i]);
    size_t row = addition->input->selected[i];
    const Numbers *values = addition->input->rows->values;
    const double *centres = addition->layout->centres;
    size_t count = addition->layout->dense_count;
    double multiplier = addition->input->multipliers[row];
    if (!table->precise) {
        sums.high[0] += multiplier;
        for (size_t v = 0; v < count; v++)
            sums.high[v + 1] += (values[v].high[row] - centres[v]) * multiplier;
        return;
    }
    for (size_t at = 0; at <= count; at++) {
        Dd value = at ? dd_add(numbers_at(values[at - 1], row), dd(-centres[at - 1])) : dd(1);
        Dd sum = dd_add_product(numbers_at(numbers_of(sums), at), value, dd(multiplier));
        sums.high[at] = sum.high;
        sums.low[at] = sum.low;
    }
}

static void add_factor_terms(const Addition *addition, const Block *block,
                             const BlockColumns *columns) {
    const ClusterInput *input = addition->input;
    const int32_t *cells = input->rows->cells[block->grouping];
    PairList *sums = &addition->sums->sparse;
    size_t count = sums->count;
    for (size_t i = 0; i < input->count; i++) {
        size_t row = input->selected[i];
        int32_t column = layout_column_of(columns, cells[row]);
        Dd term = dd(input->multipliers[row]);
        if (block->value != NO_INDEX) {
            Dd value = numbers_at(input->rows->values[block->value], row);
            term = sums->precise ? dd_multiply(value, term) : dd(value.high * term.high);
        }
        sums->terms[count] = (PairTerm){addition->clusters[i], (uint32_t)column, term};
        count += column >= 0; /* the reference level has none */
    }
    sums->count = count;
}

taut_status cluster_sums_add(ClusterSums *sums, const Layout *layout, const Design *design,
                             const ClusterInput *input, taut_error *error) {
    Addition addition = {.sums = sums, .layout = layout, .input = input};
    static const uint64_t same[BATCH_ROWS];
    const uint64_t *keys = input->keys ? input->keys : same;
    size_t count = input->count;
    if (count == 0)
        return TAUT_OK;
    TRY(keyed_sums_find(&sums->dense, keys, count, addition.clusters, error));
    for (size_t i = 0; i < count; i++)
        add_dense_row(&addition, i);
    for (size_t b = 0; b < layout->block_count; b++) {
        TRY(pair_list_reserve(&sums->sparse, count, sums->dense.count, error));
        add_factor_terms(&addition, &design->blocks[b], &layout->blocks[b]);
    }
    return TAUT_OK;
}

taut_status cluster_sums_finish(ClusterSums *sums, taut_error *error) {
    return pair_list_settle(&sums->sparse, sums->dense.count, error);
}

/* `clusters` receives the total's row for each of the part's. */
static taut_status merge_tables(ClusterSums *total, const ClusterSums *part, uint32_t *clusters,
                                taut_error *error) {
    for (size_t first = 0; first < part->dense.count; first += BATCH_ROWS) {
        size_t count = size_min(part->dense.count - first, BATCH_ROWS);
        uint64_t keys[BATCH_ROWS];
        for (size_t i = 0; i < count; i++)
            keys[i] = part->dense.rows[first + i].key;
        TRY(keyed_sums_find(&total->dense, keys, count, clusters + first, error));
        keyed_sums_add(&total->dense, clusters + first, &part->dense, first, count);
    }
    TRY(pair_list_reserve(&total->sparse, part->sparse.count, total->dense.count, error));
    for (size_t i = 0; i < part->sparse.count; i++) {
        PairTerm term = part->sparse.terms[i];
        term.row = clusters[term.row];
        total->sparse.terms[total->sparse.count++] = term;
    }
    return TAUT_OK;
}

taut_status cluster_sums_merge(ClusterSums *total, const ClusterSums *part, taut_error *error) {
    Arena scratch = {0};
    uint32_t *clusters = NEW_RAW(&scratch, uint32_t, part->dense.count);
    taut_status status = clusters ? merge_tables(total, part, clusters, error) : FAIL_MEMORY(error);
    arena_free(&scratch);
    return status;
}

void cluster_sums_transfer(Wire *wire, ClusterSums *sums) {
    keyed_sums_transfer(wire, &sums->dense);
    pair_list_transfer(wire, &sums->sparse);
}

taut_status cluster_reader_init(ClusterReader *reader, ClusterSums *sums, const Layout *layout,
                                Arena *arena, taut_error *error) {
    *reader = (ClusterReader){
        .sums = sums,
        .layout = layout,
        .count = sums->dense.count,
        .last = sparse_row_new(arena, layout ? layout->count : sums->dense.width),
    };
    TRY(arena_check(arena, error));
    if (sums->sparse.count == 0)
        return TAUT_OK;
    TRY(cluster_sums_finish(sums, error));
    reader->starts = NEW(arena, size_t, reader->count + 1);
    TRY(arena_check(arena, error));
    for (size_t i = 0; i < sums->sparse.count; i++)
        reader->starts[sums->sparse.terms[i].row + 1]++;
    for (size_t cluster = 0; cluster < reader->count; cluster++)
        reader->starts[cluster + 1] += reader->starts[cluster];
    return TAUT_OK;
}

const SparseRow *cluster_read(ClusterReader *reader, size_t cluster) {
    const Layout *layout = reader->layout;
    Numbers dense = numbers_of(keyed_sums_row(&reader->sums->dense, cluster));
    SparseRow *sums = &reader->last;
    sums->count = 0;
    for (size_t at = layout && !layout->intercept; at < reader->sums->dense.width; at++)
        sparse_row_append(sums, layout && at ? (size_t)layout->dense_columns[at - 1] : at,
                          numbers_at(dense, at));
    if (!reader->starts)
        return sums;
    const PairTerm *terms = reader->sums->sparse.terms;
    for (size_t i = reader->starts[cluster]; i < reader->starts[cluster + 1]; i++)
        sparse_row_append(sums, terms[i].column, terms[i].value);
    return sums;
}
