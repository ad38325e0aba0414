/* A model with a fit for each level. A few levels get a line each. Of many, the reader gets the
 * spread of each term's estimates, and the levels that are predicted worst. */
#include "report/describe_each.h"

#include "numeric/ranking.h"

enum { FEW_LEVELS = 12, MOST_WORST = 5, ESTIMATE_DIGITS = 4 };

/* ---- Coefficients --------------------------------------------------------------------------- */

static void list_levels(const taut_model *model, Section *table) {
    const EachFits *fits = model_each(model);
    size_t columns = model_layout(model)->count;
    add_column(table, model->design->each.label, ALIGN_LEFT);
    add_column(table, "rows", ALIGN_RIGHT);
    for (size_t j = 0; j < columns; j++)
        add_column(table, model->coefficients[j].name, ALIGN_POINT);
    for (const int32_t *code = fits->present; code < fits->present + fits->present_count; code++) {
        double estimates[MOST_TABLE_COLUMNS];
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

/* Of the estimates of one column, which are `stride` apart. */
static void add_spread(Section *table, const double *estimates, size_t stride, size_t levels,
                       Ranked *ranked) {
    static const double shares[] = {0, 0.25, 0.5, 0.75, 1};
    size_t count = 0;
    for (size_t i = 0; i < levels; i++)
        if (!isnan(estimates[i * stride]))
            ranked[count++] = (Ranked){estimates[i * stride], 1, i};
    add_count(table, (int64_t)count);
    /* Each search leaves the lesser estimates before its own. */
    size_t from = 0;
    for (size_t s = 0; s < COUNT_OF(shares); s++) {
        double rank = fmax(ceil(shares[s] * (double)count), 1);
        from += count ? rank_by_weight(ranked + from, count - from, rank - (double)from) : 0;
        add_figure(table, figure(count ? ranked[from].key : NAN, ESTIMATE_DIGITS));
    }
}

static void list_spreads(const taut_model *model, Section *table) {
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
    for (size_t j = 0; j < columns; j++) {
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
    bool few = fits->present_count <= FEW_LEVELS &&
               model_layout(model)->count + 2 <= MOST_TABLE_COLUMNS - 2;
    if (few)
        list_levels(model, table);
    else
        list_spreads(model, table);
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
