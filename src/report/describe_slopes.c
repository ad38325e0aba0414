/* The main slopes in words. A slope gets a sentence only if it can be read alone: its column stands
 * in no other term, and the data leave no doubt of its sign. */
#include "report/describe.h"

enum { MOST_SENTENCES = 3 };

/* A column, as it is or as its logarithm. */
typedef struct {
    const char *name; /* NULL if the expression is anything else */
    bool logged;
} Quantity;

static Quantity quantity_of(const Expression *expression) {
    bool logged = expression->operation == OP_LOG;
    const Expression *inner = logged ? expression->left : expression;
    return (Quantity){inner->operation == OP_COLUMN ? inner->text : NULL, logged};
}

static bool stands_alone(const Terms *terms, const Term *own, const char *column) {
    for (const Term *term = terms->terms; term < terms->terms + terms->count; term++)
        for (size_t i = 0; term != own && i < term->count; i++)
            if (expression_needs_now(terms->variables[term->variables[i]].expression, column))
                return false;
    return !expression_needs_now(terms->target, column);
}

typedef struct {
    Quantity feature;
    size_t value; /* of the design */
    const taut_coefficient *coefficient;
} Slope;

/* Without a coefficient if the term is not to be put in words. */
static Slope slope_of(const taut_model *model, size_t index) {
    const Design *design = model->design;
    const Term *term = &design->terms.terms[index];
    Quantity feature = quantity_of(design->terms.variables[term->variables[0]].expression);
    if (term->count > 1 || !feature.name || design->bound_terms[index].grouping != NO_INDEX)
        return (Slope){0};
    size_t value = design->bound_terms[index].parts[0];
    const taut_coefficient *coefficient =
        &model->coefficients[model_layout(model)->dense_columns[value]];
    bool clear = coefficient->p_value < fmin(0.05, 1 - model->level) && !coefficient->arbitrary;
    return (Slope){feature, value, clear ? coefficient : NULL};
}

/* A rise in a term's value. */
typedef struct {
    double size;
    const char *words;
} Rise;

/* A round one that the fitted rows have room for: 0.1 of a share, 1,000 of a salary. */
static Rise choose_rise(Arena *arena, const taut_model *model, Slope slope) {
    const Layout *layout = model_layout(model);
    const char *name = slope.feature.name;
    double scale = value_scale(layout->scales, slope.value);
    double least = layout->ranges[slope.value].least / scale;
    double greatest = layout->ranges[slope.value].greatest / scale;
    double range = greatest - least;
    if (slope.feature.logged) {
        int percent = range < log(1.2) ? 1 : 10;
        return (Rise){log1p(percent / 100.0),
                      phrase(arena, "for each %d%% more %s", percent, name)};
    }
    if (least == 0 && greatest == 1)
        return (Rise){1, phrase(arena, "where %s is 1 than where it is 0", name)};
    double size = pow(10, floor(log10(range < 2 ? range / 2 : fmax(1, range / 20))));
    Figure amount = figure_trimmed(size, 1);
    if (design_has_date_column(model->design, name))
        return (Rise){size, size == 1 ? "for each day that passes"
                                      : phrase(arena, "for each %s days that pass", amount.text)};
    return (Rise){size,
                  phrase(arena, "for each extra %s of %s", size == 1 ? "unit" : amount.text, name)};
}

static void remark_on_slope(Section *table, const taut_model *model, Slope slope) {
    Arena *arena = table->arena;
    Quantity target = quantity_of(model->design->terms.target);
    Rise rise = choose_rise(arena, model, slope);
    double change = slope.coefficient->estimate * rise.size;
    if (target.logged)
        change = 100 * expm1(change);
    const char *subject = target.name;
    if (!isnan(model->loss.quantile))
        subject = phrase(arena, "The %s of %s", centre_words(model->loss).text, subject);
    add_remark(table, "%s is about %s%s %s %s%s.", subject, figure_roughly(fabs(change)).text,
               target.logged ? "%" : "", change > 0 ? "higher" : "lower", rise.words,
               model->design->terms.count + model->design->absorbed_count > 1
                   ? ", other things being equal"
                   : "");
}

static double strength_of(Slope slope) {
    return slope.coefficient ? fabs(slope.coefficient->standardized) : 0;
}

void remark_on_slopes(Section *table, const taut_model *model) {
    const Terms *terms = &model->design->terms;
    if (!quantity_of(terms->target).name || !model_layout(model)->ranges)
        return;
    Slope strongest[MOST_SENTENCES] = {0};
    for (size_t t = 0; t < terms->count; t++) {
        Slope slope = slope_of(model, t);
        if (!(strength_of(slope) > strength_of(strongest[MOST_SENTENCES - 1])) ||
            !stands_alone(terms, &terms->terms[t], slope.feature.name))
            continue;
        size_t place = MOST_SENTENCES - 1;
        for (; place > 0 && strength_of(slope) > strength_of(strongest[place - 1]); place--)
            strongest[place] = strongest[place - 1];
        strongest[place] = slope;
    }
    for (size_t i = 0; i < MOST_SENTENCES && strongest[i].coefficient; i++)
        remark_on_slope(table, model, strongest[i]);
}
