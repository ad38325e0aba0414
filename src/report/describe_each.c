/* A model with a fit for each level. A few levels get a line each. Of many, the reader gets the
 * spread of each term's estimates, and the levels that are predicted worst. */
#include "report/describe_each.h"

#include "numeric/ranking.h"
#include "report/describe.h"

enum { FEW_LEVELS = 12, FEW_COLUMNS = 6, MOST_WORST = 5, ESTIMATE_DIGITS = 4 };

/* ---- Coefficients --------------------------------------------------------------------------- */

static void list_levels(const taut_model *model, Section *table) {
    const EachFits *fits = model_each(model);
    size_t columns = model_layout(model)->count;
    add_column(table, model->design->each.label, ALIGN_LEFT);
    add_column(table, "rows", ALIGN_RIGHT);
    for (size_t j = 0; j < columns; j++)
        add_column(table, model->coefficients[j].name, ALIGN_POINT);
    for (const int32_t *code = fits->present; code < fits->present + fits->present_count; code++) {
        double estimates[FEW_COLUMNS];
        level_estimates(model, *code, estimates);
        add_cell(table, each_level_name(table->arena, model->design, *code));
        add_count(table, fits->summaries[*code].rows);
        for (size_t j = 0; j < columns; j++)
            if (isnan(estimates[j]))
                add_cell(table, level_outcome(fits, *code) == LEVEL_FITTED ? "aliased" : "no fit");
            else
                add_figure(table, figure(estimates[j], ESTIMATE_DIGITS));
    }
}

/* The least estimate with this share of them at or below it. Each search leaves the lesser ones
 * before its own, so the next need look only from `from` up to `to`. */
static size_t place_of_share(Ranked *ranked, size_t count, double share, size_t from, size_t to) {
    size_t place = (size_t)ceil(share * (double)count) - 1;
    if (place >= from && place < to)
        rank_by_weight(ranked + from, to - from, (double)(place - from + 1));
    return place;
}

/* Of the estimates of one column, which are `stride` apart. */
static void add_spread(Section *table, const double *estimates, size_t stride, size_t levels,
                       Ranked *ranked) {
    size_t count = 0;
    double spread[] = {NAN, NAN, NAN, NAN, NAN};
    for (size_t i = 0; i < levels; i++) {
        double estimate = estimates[i * stride];
        if (isnan(estimate))
            continue;
        ranked[count++] = (Ranked){estimate, 1, i};
        spread[0] = spread[0] < estimate ? spread[0] : estimate;
        spread[4] = spread[4] > estimate ? spread[4] : estimate;
    }
    if (count > 0) {
        size_t middle = place_of_share(ranked, count, 0.5, 0, count);
        spread[1] = ranked[place_of_share(ranked, count, 0.25, 0, middle)].key;
        spread[2] = ranked[middle].key;
        spread[3] = ranked[place_of_share(ranked, count, 0.75, middle + 1, count)].key;
    }
    add_count(table, (int64_t)count);
    for (size_t i = 0; i < COUNT_OF(spread); i++)
        add_figure(table, figure(spread[i], ESTIMATE_DIGITS));
}

static void list_spreads(const taut_result *result, const Document *document, Section *table) {
    const taut_model *model = result->model;
    const EachFits *fits = model_each(model);
    size_t columns = model_layout(model)->count;
    double *estimates = arena_raw(table->arena, fits->present_count, columns * sizeof(double));
    Ranked *ranked = NEW_RAW(table->arena, Ranked, fits->present_count);
    if (!estimates || !ranked)
        return;
    for (size_t i = 0; i < fits->present_count; i++)
        level_estimates(model, fits->present[i], estimates + i * columns);
    add_column(table, "", ALIGN_LEFT);
    ADD_NUMBER_COLUMNS(table, "fits", "least", "25%", "median", "75%", "greatest");
    ColumnRun run;
    for (size_t j = 0; j < columns; j += run.count) {
        run = column_run(result, document, j);
        if (run.folded) {
            add_folded_row(table, run);
            add_remark(table, "%s has %s coefficients; --all-levels lists them.", run.folded,
                       grouped((int64_t)run.count).text);
            continue;
        }
        add_cell(table, model->coefficients[j].name);
        add_spread(table, estimates + j, columns, fits->present_count, ranked);
    }
}

void describe_each_coefficients(const taut_result *result, Document *document) {
    const taut_model *model = result->model;
    const EachFits *fits = model_each(model);
    const char *label = model->design->each.label;
    int64_t fitted = each_totals(fits).levels;
    Section *table =
        add_section(document, phrase(document->arena, "Coefficients for each %s", label));
    bool few = fits->present_count <= FEW_LEVELS && model_layout(model)->count <= FEW_COLUMNS;
    if (few)
        list_levels(model, table);
    else
        list_spreads(result, document, table);
    add_remark(table, "%s %s %s, one for each %s. The JSON has every estimate%s.",
               few ? "These are" : "This is how the estimates vary among", grouped(fitted).text,
               plural(fitted, "fit", "separate fits"), label,
               model->inference.kind == &NO_STD_ERRORS ? "" : ", with its standard error");
    if (result->refitted)
        add_remark(table, "They are fitted on all rows; the test errors come from fits that never "
                          "saw their test rows.");
}

/* ---- The worst levels ----------------------------------------------------------------------- */

typedef struct {
    int32_t code;
    int64_t rows;
    double error;
} Miss;

typedef struct {
    Miss worst[FEW_LEVELS]; /* worst first */
    size_t count, room;
    size_t offered;
} WorstLevels;

static void offer(WorstLevels *list, Miss miss) {
    if (isnan(miss.error))
        return;
    list->offered++;
    size_t at = list->count;
    list->count += list->count < list->room;
    for (; at > 0 && miss.error > list->worst[at - 1].error; at--)
        if (at < list->room)
            list->worst[at] = list->worst[at - 1];
    if (at < list->room)
        list->worst[at] = miss;
}

static WorstLevels find_worst(const taut_result *result) {
    const EachTests *tests = result->each;
    const Measure *measure = result->loss.estimator->measure;
    size_t levels = tests ? tests->count : model_each(result->model)->present_count;
    WorstLevels list = {.room = levels <= FEW_LEVELS ? FEW_LEVELS : MOST_WORST};
    for (size_t i = 0; i < levels; i++) {
        int32_t code = tests ? tests->codes[i] : model_each(result->model)->present[i];
        taut_metrics errors = tests ? tests->tests[i] : level_training_errors(result->model, code);
        offer(&list, (Miss){code, errors.rows, measure_in(measure, &errors)});
    }
    return list;
}

void describe_each_errors(const taut_result *result, Document *document) {
    const EachTests *tests = result->each;
    if (!tests && !(result->model && model_each(result->model)))
        return;
    const Design *design = tests ? tests->design : result->model->design;
    const char *role = tests ? "test" : "training";
    Arena *arena = document->arena;
    WorstLevels list = find_worst(result);
    FigureRange spread = {0};
    for (size_t i = 0; i < list.count; i++)
        spread_include(&spread, list.worst[i].error);
    Section *table = add_section(document, phrase(arena, "Errors for each %s", design->each.label));
    add_column(table, design->each.label, ALIGN_LEFT);
    ADD_NUMBER_COLUMNS(table, phrase(arena, "%s rows", role),
                       result->loss.estimator->measure->heading);
    for (const Miss *miss = list.worst; miss < list.worst + list.count; miss++) {
        add_cell(table, each_level_name(arena, design, miss->code));
        add_count(table, miss->rows);
        add_figure(table, spread_figure(spread, miss->error));
    }
    if (list.count < list.offered)
        add_remark(table, "These are the worst %zu of %s levels; the JSON has them all.",
                   list.count, grouped((int64_t)list.offered).text);
}
