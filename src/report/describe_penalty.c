/* A penalized fit: the terms that it kept, and how its penalty was chosen. */
#include "report/describe_penalty.h"

#include "model/each_model.h"
#include "report/describe.h"

enum { ESTIMATE_DIGITS = 4, LAMBDA_DIGITS = 3 };

static bool is_listed(const taut_model *model, size_t column) {
    return model->coefficients[column].estimate != 0 || model->penalty.alpha == 0 ||
           column < model_layout(model)->intercept;
}

static void add_folded(Section *table, const taut_model *model, size_t first, ColumnRun run,
                       size_t listed) {
    double least = INFINITY;
    double greatest = -INFINITY;
    for (size_t j = first; j < first + run.count; j++) {
        least = fmin(least, model->coefficients[j].estimate);
        greatest = fmax(greatest, model->coefficients[j].estimate);
    }
    add_folded_row(table, run);
    add_remark(table, "%s has %s coefficients, from %s to %s; --all-levels lists them.", run.folded,
               grouped((int64_t)listed).text, figure_trimmed(least, 3).text,
               figure_trimmed(greatest, 3).text);
}

static void remark_on_dropped(Section *table, const taut_model *model) {
    enum { MOST_NAMED = 8 };
    const Layout *layout = model_layout(model);
    Listing dropped = {.text.arena = table->arena, .separator = ", ", .most = MOST_NAMED};
    for (size_t j = 0; j < layout->count; j++)
        if (!is_listed(model, j))
            listing_add(&dropped, "%s", model->coefficients[j].name);
    int64_t all = (int64_t)(layout->count - layout->intercept);
    int64_t kept = all - (int64_t)dropped.count;
    const char *title = model->loss.estimator->title;
    if (dropped.count > 0)
        add_remark(table, "The %s kept %s of %s %s. It left out %s.", title, grouped(kept).text,
                   grouped(all).text, plural(all, "column", "columns"),
                   listing_end(&dropped, "more"));
    else if (model->penalty.alpha > 0 && all > 0)
        add_remark(table, "The %s kept every column.", title);
}

static const char *folds_words(Arena *arena, const taut_model *model) {
    const KeySpec *key = &model->design->spec.key;
    int64_t count = (int64_t)model->penalty.folds;
    const char *number = count > 0 ? phrase(arena, "%s ", grouped(count).text) : "";
    if (key->kind == KEY_GROUP)
        return phrase(arena, "%sfolds that keep each %s whole", number, key->column);
    if (key->kind == KEY_RANDOM)
        return phrase(arena, "%srandom folds", number);
    return phrase(arena, "a backtest by %s", key->column ? key->column : "row");
}

/* The path ended too soon if its last steps still lowered the error by a share worth having. */
static bool wants_weaker(const taut_penalty *penalty) {
    enum { LAST_STEPS = 10 };
    if (penalty->step_count <= LAST_STEPS)
        return false;
    const taut_penalty_step *last = &penalty->path[penalty->step_count - 1];
    return penalty->lambda == last->lambda && last[-LAST_STEPS].rmse > 1.01 * last->rmse;
}

void remark_on_penalty(Section *section, const taut_model *model) {
    const taut_penalty *penalty = &model->penalty;
    LambdaRule rule = model->loss.penalty.rule;
    Buffer line = {.arena = section->arena};
    if (isnan(penalty->lambda))
        buffer_add(&line, "Each level has its own λ");
    else
        buffer_print(&line, "λ is %s", figure_trimmed(penalty->lambda, LAMBDA_DIGITS).text);
    if (rule != LAMBDA_GIVEN)
        buffer_print(&line, ", the %s in %s, within the fitted rows",
                     rule == LAMBDA_MIN ? "best" : "strongest that is about as good as the best",
                     folds_words(section->arena, model));
    add_remark(section,
               "%s. A penalty shrinks the estimates towards 0, so they have no standard errors.",
               buffer_string(&line));
    if (wants_weaker(penalty))
        add_remark(section,
                   "That is the weakest λ that was tried, and the error was still falling: "
                   "a smaller --lambda may do better.");
}

Section *describe_penalized_coefficients(const taut_result *result, Document *document) {
    enum { MOST_OF_ONE_TERM = 12 };
    const taut_model *model = result->model;
    Section *table = add_section(document, "Coefficients");
    add_column(table, "", ALIGN_LEFT);
    ADD_NUMBER_COLUMNS(table, "estimate");
    remark_on_slopes(table, model);
    ColumnRun run;
    for (size_t first = 0; first < model_layout(model)->count; first += run.count) {
        run = column_run(result, document, first);
        size_t listed = 0;
        for (size_t j = first; j < first + run.count; j++)
            listed += is_listed(model, j);
        if (listed > MOST_OF_ONE_TERM)
            add_folded(table, model, first, run, listed);
        for (size_t j = first; listed <= MOST_OF_ONE_TERM && j < first + run.count; j++) {
            if (!is_listed(model, j))
                continue;
            add_cell(table, model->coefficients[j].name);
            add_figure(table, figure_trimmed(model->coefficients[j].estimate, ESTIMATE_DIGITS));
        }
    }
    remark_on_dropped(table, model);
    remark_on_penalty(table, model);
    return table;
}
