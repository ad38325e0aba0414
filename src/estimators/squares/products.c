#include "estimators/squares/products.h"

taut_status product_reader_init(Arena *arena, ProductReader *reader, size_t column_count,
                                taut_error *error) {
    const Gram *gram = reader->gram;
    size_t blocks = gram->shape->block_count;
    reader->marks = NEW_RAW(arena, bool, column_count);
    reader->row = sparse_row_new(arena, column_count);
    if (reader->occupied)
        return arena_check(arena, error);
    size_t tables = blocks * (blocks + 1) / 2;
    reader->occupied = NEW(arena, uint64_t *, tables);
    for (size_t t = 0; reader->occupied && t < tables; t++)
        reader->occupied[t] = pair_table_occupancy(arena, &gram->by_block[t]);
    return arena_check(arena, error);
}

/* Marks a run of columns of one block, which `of` is not in the grouping of. */
static void mark_crossed(const ProductReader *reader, GramColumn of, size_t first, size_t end) {
    const GramColumn *columns = reader->columns;
    size_t own = (size_t)of.block;
    size_t other = (size_t)columns[first].block;
    const PairTable *table = gram_pair(reader->gram, size_max(own, other), size_min(own, other));
    const uint64_t *bits = reader->occupied[table - reader->gram->by_block];
    size_t width = table->columns;
    bool *marks = reader->marks;
    for (size_t i = first; i < end; i++) {
        size_t cell = columns[i].index < 0 ? 0 : (size_t)columns[i].index;
        size_t row = own > other ? (size_t)of.index : cell;
        size_t column = own > other ? cell : (size_t)of.index;
        marks[i] |= pair_is_occupied(bits, width, row, column);
    }
}

static void mark_products(const ProductReader *reader, GramColumn of, size_t end) {
    const GramBlock *blocks = reader->gram->shape->blocks;
    const GramColumn *columns = reader->columns;
    for (size_t first = 0, last = 0; first < end; first = last) {
        int32_t block = columns[first].block;
        while (last < end && columns[last].block == block)
            last++;
        if (of.block < 0 || block < 0)
            memset(reader->marks + first, true, last - first);
        else if (blocks[of.block].grouping != blocks[block].grouping)
            mark_crossed(reader, of, first, last);
        else
            for (size_t i = first; i < last; i++)
                reader->marks[i] |= columns[i].index == of.index;
    }
}

void products_mark(const ProductReader *reader, const GramColumn *some, size_t count, size_t end) {
    memset(reader->marks, false, end);
    for (size_t i = 0; i < count; i++)
        if (some[i].index >= 0)
            mark_products(reader, some[i], end);
}

void products_read(ProductReader *reader, GramColumn column, size_t end) {
    SparseRow *row = &reader->row;
    int32_t *marked = row->columns;
    size_t count = 0;
    for (size_t i = 0; i < end; i++) {
        marked[count] = (int32_t)i;
        count += reader->marks[i];
    }
    for (row->count = 0; row->count < count;) {
        size_t i = (size_t)marked[row->count];
        sparse_row_append(row, i, gram_entry(reader->gram, column, reader->columns[i]));
    }
}
