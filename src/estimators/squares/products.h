/* Reading a Gram state's sums as sparse rows. A level meets few levels of another factor, and none
 * of its own. */
#pragma once

#include "numeric/gram.h"
#include "numeric/sparse.h"

typedef struct {
    const Gram *gram;
    const GramColumn *columns; /* a row's entries are its products with these */
    bool *marks;               /* for each of them */
    SparseRow row;             /* the last that was read, with room for an entry in every column */
    uint64_t **occupied;       /* for each of the state's `by_block` tables */
} ProductReader;

/* Set the first two fields beforehand. For another thread, call it again on a copy. */
taut_status product_reader_init(Arena *arena, ProductReader *reader, size_t column_count,
                                taut_error *error);

/* Marks those of the first `end` columns whose product with any of `some` may be other than 0. */
void products_mark(const ProductReader *reader, const GramColumn *some, size_t count, size_t end);

/* Reads a column's products with the marked ones among the first `end`, into `reader->row`. */
void products_read(ProductReader *reader, GramColumn column, size_t end);
