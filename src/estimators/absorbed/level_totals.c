#include "estimators/absorbed/level_totals.h"

#include "base/long_array.h"
#include "kernels/kernels.h"

typedef struct WaitingRows {
    struct WaitingRows *next;
    LevelRows rows;
    Quad *values; /* a run for each panel */
} WaitingRows;

static taut_status make_table(LevelTotals *totals, taut_error *error) {
    size_t count = totals->panel_count * totals->level_count;
    if (totals->sums)
        return TAUT_OK;
    totals->sums = NEW_LONG(totals->arena, Quad, count);
    TRY(arena_check(totals->arena, error));
    memset(totals->sums, 0, count * sizeof *totals->sums);
    return TAUT_OK;
}

static void weigh_panel(const Matrix *columns, size_t panel, const double *weights, size_t count,
                        Quad *out) {
    kernels()->absorbed->weigh_rows(matrix_row(columns, QUAD_LANES * panel).high, columns->stride,
                                    weights, count, out);
}

static taut_status add_at_once(LevelTotals *totals, LevelRows rows, const Matrix *columns,
                               const double *weights, taut_error *error) {
    Quad values[BATCH_ROWS];
    TRY(make_table(totals, error));
    for (size_t panel = 0; panel < totals->panel_count; panel++) {
        weigh_panel(columns, panel, weights, rows.count, values);
        kernels()->absorbed->add_to_levels(&rows, values,
                                           &totals->sums[panel * totals->level_count]);
    }
    return TAUT_OK;
}

taut_status level_totals_add(LevelTotals *totals, LevelRows rows, const Matrix *columns,
                             const double *weights, taut_error *error) {
    if (rows.count > totals->room)
        return add_at_once(totals, rows, columns, weights, error);
    totals->room -= rows.count;
    WaitingRows *waiting = NEW(totals->arena, WaitingRows, 1);
    Quad *values = NEW_RAW(totals->arena, Quad, totals->panel_count * rows.count);
    rows.levels = NEW_COPY(totals->arena, uint32_t, rows.levels, rows.factor_count * rows.stride);
    TRY(arena_check(totals->arena, error));
    for (size_t panel = 0; panel < totals->panel_count; panel++)
        weigh_panel(columns, panel, weights, rows.count, &values[panel * rows.count]);
    *waiting = (WaitingRows){NULL, rows, values};
    *(totals->last ? &totals->last->next : &totals->first) = waiting;
    totals->last = waiting;
    return TAUT_OK;
}

taut_status level_totals_merge(LevelTotals *total, const LevelTotals *part, taut_error *error) {
    size_t count = total->panel_count * total->level_count;
    TRY(make_table(total, error));
    for (size_t i = 0; part->sums && i < count; i++)
        total->sums[i] += part->sums[i];
    for (size_t panel = 0; panel < total->panel_count; panel++)
        for (const WaitingRows *waiting = part->first; waiting; waiting = waiting->next)
            kernels()->absorbed->add_to_levels(&waiting->rows,
                                               &waiting->values[panel * waiting->rows.count],
                                               &total->sums[panel * total->level_count]);
    return TAUT_OK;
}

void level_totals_transfer(Wire *wire, LevelTotals *totals) {
    WIRE(wire, totals->level_count);
    WIRE(wire, totals->panel_count);
    WIRE_ARRAY(wire, totals->sums, totals->panel_count * totals->level_count);
}
