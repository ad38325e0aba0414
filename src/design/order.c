#include "design/order.h"

#include <stdlib.h>

Text label_in_cell(Levels *cells, int32_t cell, size_t position) {
    Text rest = levels_label(cells, cell);
    Text label = {0};
    for (size_t i = 0; i <= position; i++)
        text_split(&rest, *CELL_SEPARATOR, &label);
    return label;
}

int32_t level_in_cell(const Design *design, const Grouping *grouping, int32_t cell,
                      size_t position) {
    if (grouping->factor_count == 1)
        return cell;
    return levels_find(design->factors[grouping->factors[position]].levels,
                       label_in_cell(grouping->cells, cell, position));
}

typedef enum { AS_REFERENCE, AS_NUMBER, AS_WORD, AS_MISSING } Precedence;

typedef struct {
    Precedence precedence;
    Dd value;
    Text label;
    int32_t code;
} Level;

static int compare_levels(const void *first, const void *second) {
    const Level *a = first;
    const Level *b = second;
    if (a->precedence != b->precedence)
        return a->precedence < b->precedence ? -1 : 1;
    int order = dd_less(b->value, a->value) - dd_less(a->value, b->value);
    return order ? order : text_compare(a->label, b->label);
}

/* `place` is among the factor's categories, from 1, or else 0. */
static Level describe_level(const Factor *factor, int32_t code, size_t place) {
    Level level = {AS_WORD, dd(0), levels_label(factor->levels, code), code};
    Dd value = dd(place ? (double)place : code);
    if (factor->reference && text_equal(level.label, text_of(factor->reference)))
        level.precedence = AS_REFERENCE;
    else if (level.label.length == 0)
        level.precedence = AS_MISSING;
    else if (place || factor->calendar || (factor->by_value && decimal_read(level.label, &value)))
        level = (Level){AS_NUMBER, value, level.label, code};
    return level;
}

/* Every grouping that has the factor saw the same rows, and so the same levels of it. */
static void mark_seen(const Design *design, size_t factor, const CellsSeen *seen, int32_t *marks) {
    for (size_t g = 0; g < design->grouping_count; g++) {
        const Grouping *grouping = &design->groupings[g];
        for (size_t position = 0; position < grouping->factor_count; position++) {
            if (grouping->factors[position] != factor)
                continue;
            for (size_t cell = 0; cell < seen[g].count; cell++)
                if (seen[g].seen[cell])
                    marks[level_in_cell(design, grouping, (int32_t)cell, position)] = 1;
        }
    }
}

taut_status order_levels(Arena *arena, const Design *design, size_t factor, const CellsSeen *seen,
                         LevelOrder *order, taut_error *error) {
    const Factor *info = &design->factors[factor];
    size_t codes = levels_count(info->levels);
    Level *levels = NEW(arena, Level, codes);
    size_t *places = NEW(arena, size_t, codes);
    *order = (LevelOrder){.labels = NEW(arena, Text, codes), .ranks = NEW(arena, int32_t, codes)};
    TRY(arena_check(arena, error));
    for (size_t place = info->categories.count; place > 0; place--) {
        int32_t code = levels_find(info->levels, text_of(info->categories.items[place - 1]));
        if (code != LEVEL_MISSING)
            places[code] = place;
    }
    mark_seen(design, factor, seen, order->ranks);
    for (size_t code = 0; code < codes; code++)
        if (order->ranks[code])
            levels[order->count++] = describe_level(info, (int32_t)code, places[code]);
    qsort(levels, order->count, sizeof *levels, compare_levels);
    for (size_t rank = 0; rank < order->count; rank++) {
        order->labels[rank] = levels[rank].label;
        order->ranks[levels[rank].code] = (int32_t)rank;
    }
    if (order->count == 0)
        return FAIL(error, TAUT_BAD_DATA, "%s has no levels", info->label);
    if (info->reference && levels[0].precedence != AS_REFERENCE)
        return FAIL(error, TAUT_BAD_DATA,
                    "the reference level \"%s\" of %s is in none of the fitted rows\n"
                    "its levels run from \"%.*s\" to \"%.*s\"",
                    info->reference, info->label, TEXT_ARGS(order->labels[0]),
                    TEXT_ARGS(order->labels[order->count - 1]));
    return TAUT_OK;
}
