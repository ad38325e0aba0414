#include "design/layout.h"

#include "design/order.h"

typedef struct {
    Arena *arena;
    const Design *design;
    const CellsSeen *seen;
    Coding coding;
    bool *is_factor; /* for each variable */
    Layout *layout;
    taut_error *error;
} Builder;

/* A term's columns form a grid with an axis for each variable, the first varying fastest. */
typedef struct {
    const BoundVariable *variable;
    const LevelOrder *order; /* NULL if the variable is numeric */
    size_t skipped;          /* 1 if the reference level has no column */
    size_t size;
} Axis;

typedef struct {
    const BoundTerm *term;
    Axis *axes;
    size_t axis_count;
    size_t first, size; /* of its columns */
} Grid;

static taut_status make_grid(const Builder *builder, size_t index, Grid *grid) {
    const Design *design = builder->design;
    const Term *term = &design->terms.terms[index];
    *grid = (Grid){&design->bound_terms[index], NEW(builder->arena, Axis, term->count), term->count,
                   builder->layout->count, 1};
    TRY(arena_check(builder->arena, builder->error));
    for (size_t i = 0; i < term->count; i++) {
        size_t v = term->variables[i];
        Axis axis = {.variable = &design->variables[v], .size = design->variables[v].width};
        if (builder->is_factor[v]) {
            axis.order = &builder->layout->orders[v];
            axis.skipped = builder->coding == AGAINST_REFERENCE &&
                           !terms_code_fully(&design->terms, builder->is_factor, index, i);
            axis.size = axis.order->count - axis.skipped;
        }
        grid->axes[i] = axis;
        grid->size *= axis.size;
        if (grid->first + grid->size > MOST_DESIGN_COLUMNS)
            return FAIL(builder->error, TAUT_BAD_DATA,
                        "with %s the model has more than %s columns, which is the limit\n"
                        "use fewer interactions, or absorb a factor: y ~ x | firm",
                        design->terms.variables[v].label, grouped(MOST_DESIGN_COLUMNS).text);
    }
    builder->layout->count += grid->size;
    return TAUT_OK;
}

/* The column may have the word "missing" in it too. */
static Text level_name(const LevelOrder *order, size_t rank) {
    Text missing = text_of("missing");
    if (order->labels[rank].length > 0)
        return order->labels[rank];
    for (size_t other = 0; other < order->count; other++)
        if (text_equal(order->labels[other], missing))
            return text_of("(missing)");
    return missing;
}

static void name_column(const Builder *builder, const Grid *grid, size_t offset) {
    Buffer name = {.arena = builder->arena};
    size_t part = 0;
    size_t part_stride = 1;
    size_t rest = offset;
    for (size_t i = 0; i < grid->axis_count; i++) {
        const Axis *axis = &grid->axes[i];
        size_t along = rest % axis->size;
        rest /= axis->size;
        buffer_add(&name, i ? ":" : "");
        if (axis->order) {
            Text level = level_name(axis->order, along + axis->skipped);
            buffer_print(&name, "%s[%.*s]", builder->design->factors[axis->variable->factor].label,
                         TEXT_ARGS(level));
        } else {
            buffer_add(&name, axis->variable->labels[along]);
            part += along * part_stride;
            part_stride *= axis->size;
        }
    }
    int32_t index = (int32_t)grid->term->parts[part];
    if (grid->term->grouping == NO_INDEX)
        builder->layout->dense_columns[index] = (int32_t)(grid->first + offset);
    builder->layout->names[grid->first + offset] = buffer_string(&name);
    builder->layout->origins[grid->first + offset] = grid->term->grouping == NO_INDEX
                                                         ? (ColumnOrigin){DENSE_BLOCK, index}
                                                         : (ColumnOrigin){index, NO_CELL};
}

static int32_t column_of_cell(const Builder *builder, const Grid *grid, size_t part, int32_t cell) {
    const Grouping *grouping = &builder->design->groupings[grid->term->grouping];
    size_t column = grid->first;
    size_t stride = 1;
    size_t position = 0;
    for (size_t i = 0; i < grid->axis_count; i++) {
        const Axis *axis = &grid->axes[i];
        if (axis->order) {
            int32_t level = level_in_cell(builder->design, grouping, cell, position++);
            size_t rank = (size_t)axis->order->ranks[level];
            if (rank < axis->skipped)
                return CELL_IS_REFERENCE;
            column += (rank - axis->skipped) * stride;
        } else {
            column += part % axis->size * stride;
            part /= axis->size;
        }
        stride *= axis->size;
    }
    return (int32_t)column;
}

static taut_status map_cells(const Builder *builder, const Grid *grid, size_t part) {
    CellsSeen seen = builder->seen[grid->term->grouping];
    int32_t *columns = NEW(builder->arena, int32_t, seen.count);
    TRY(arena_check(builder->arena, builder->error));
    for (int32_t cell = 0; (size_t)cell < seen.count; cell++) {
        columns[cell] = seen.seen[cell] ? column_of_cell(builder, grid, part, cell) : CELL_UNSEEN;
        if (columns[cell] >= 0)
            builder->layout->origins[columns[cell]].index = cell;
    }
    builder->layout->blocks[grid->term->parts[part]] = (BlockColumns){columns, seen.count};
    return TAUT_OK;
}

static taut_status fill_columns(const Builder *builder, const Grid *grids) {
    Layout *layout = builder->layout;
    layout->origins = NEW(builder->arena, ColumnOrigin, layout->count);
    layout->names = NEW(builder->arena, const char *, layout->count);
    TRY(arena_check(builder->arena, builder->error));
    if (layout->intercept) {
        layout->origins[0] = (ColumnOrigin){DENSE_BLOCK, INTERCEPT};
        layout->names[0] = "(Intercept)";
    }
    for (size_t t = 0; t < builder->design->terms.count; t++) {
        const Grid *grid = &grids[t];
        for (size_t offset = 0; offset < grid->size; offset++)
            name_column(builder, grid, offset);
        for (size_t part = 0; grid->term->grouping != NO_INDEX && part < grid->term->part_count;
             part++)
            TRY(map_cells(builder, grid, part));
    }
    return arena_check(builder->arena, builder->error);
}

const CellsSeen *cells_seen(Arena *arena, int64_t *const *rows, const size_t *counts,
                            size_t groupings) {
    CellsSeen *seen = NEW(arena, CellsSeen, groupings);
    for (size_t g = 0; seen && g < groupings; g++) {
        bool *cells = NEW(arena, bool, counts[g]);
        for (size_t cell = 0; cells && cell < counts[g]; cell++)
            cells[cell] = rows[g][cell] > 0;
        seen[g] = (CellsSeen){cells, counts[g]};
    }
    return seen;
}

taut_status layout_build(Arena *arena, View view, const CellsSeen *seen, Coding coding,
                         Layout *layout, taut_error *error) {
    const Design *design = view.design;
    const Terms *terms = &design->terms;
    *layout = (Layout){
        .count = terms->intercept,
        .intercept = terms->intercept,
        .orders = NEW(arena, LevelOrder, terms->variable_count),
        .blocks = NEW(arena, BlockColumns, design->block_count),
        .block_count = design->block_count,
        .centres = NEW(arena, double, design->dense_count + 1),
        .dense_columns = NEW(arena, int32_t, design->dense_count),
        .dense_count = design->dense_count,
        .scales = view.scales,
        .learnt = view.learnt,
        .value_count = design->value_count,
    };
    Builder builder = {
        .arena = arena,
        .design = design,
        .seen = seen,
        .coding = coding,
        .is_factor = NEW(arena, bool, terms->variable_count),
        .layout = layout,
        .error = error,
    };
    Grid *grids = NEW(arena, Grid, terms->count);
    TRY(arena_check(arena, error));
    for (size_t v = 0; v < terms->variable_count; v++) {
        int factor = design->variables[v].factor;
        builder.is_factor[v] = factor != NO_INDEX;
        if (builder.is_factor[v])
            TRY(order_levels(arena, design, (size_t)factor, seen, &layout->orders[v], error));
    }
    for (size_t t = 0; t < terms->count; t++)
        TRY(make_grid(&builder, t, &grids[t]));
    return fill_columns(&builder, grids);
}

int layout_value(const Layout *layout, const Design *design, size_t column) {
    ColumnOrigin origin = layout->origins[column];
    return origin.block == DENSE_BLOCK ? origin.index : design->blocks[origin.block].value;
}

double layout_centre(const Layout *layout, size_t column) {
    ColumnOrigin origin = layout->origins[column];
    return origin.block == DENSE_BLOCK && origin.index >= 0 ? layout->centres[origin.index] : 0;
}

double layout_scale(const Layout *layout, const Design *design, size_t column) {
    int value = layout_value(layout, design, column);
    return value < 0 ? 1 : value_scale(layout->scales, (size_t)value);
}

bool layout_row(const Layout *layout, const Design *design, const Rows *rows, size_t row,
                Entry *entries, size_t *count) {
    Entry *next = entries;
    if (layout->intercept)
        *next++ = (Entry){0, dd(1)};
    for (size_t v = 0; v < layout->dense_count; v++) {
        Numbers numbers = rows->values[v];
        Dd value = numbers.low ? dd_add(numbers_at(numbers, row), dd(-layout->centres[v]))
                               : dd(numbers.high[row] - layout->centres[v]);
        *next++ = (Entry){(size_t)layout->dense_columns[v], value};
    }
    bool known = true;
    for (size_t b = 0; b < layout->block_count; b++) {
        const Block *block = &design->blocks[b];
        int32_t column = layout_column_of(&layout->blocks[b], rows->cells[block->grouping][row]);
        known &= column != CELL_UNSEEN;
        if (column >= 0)
            *next++ = (Entry){(size_t)column, block->value == NO_INDEX
                                                  ? dd(1)
                                                  : numbers_at(rows->values[block->value], row)};
    }
    *count = (size_t)(next - entries);
    return known;
}

void layout_transfer(Wire *wire, Layout *layout) {
    if (wire->copying) {
        layout->names = NULL;
        layout->orders = NULL;
    }
    WIRE(wire, layout->count);
    WIRE(wire, layout->intercept);
    WIRE(wire, layout->block_count);
    WIRE(wire, layout->dense_count);
    WIRE(wire, layout->value_count);
    WIRE_ARRAY(wire, layout->scales, layout->value_count);
    learnt_transfer(wire, &layout->learnt);
    WIRE_ARRAY(wire, layout->ranges, layout->value_count);
    WIRE_ARRAY(wire, layout->dependency, layout->count);
    WIRE_ARRAY(wire, layout->origins, layout->count);
    WIRE_ARRAY(wire, layout->dense_columns, layout->dense_count);
    WIRE_ARRAY(wire, layout->centres, layout->dense_count + 1);
    if (!WIRE_NEW(wire, layout->blocks, layout->block_count))
        return;
    for (size_t b = 0; b < layout->block_count; b++) {
        WIRE(wire, layout->blocks[b].cell_count);
        WIRE_ARRAY(wire, layout->blocks[b].columns, layout->blocks[b].cell_count);
    }
}
