#include "estimators/absorbed/links.h"

#include "estimators/absorbed/gradients.h"

/* out += the effects on a combination of the features, for the levels that the fit has seen. */
static void add_effects_on(const Within *within, const Dd *combination, double sign, double *out) {
    const Demeaning *demeaning = &within->demeaning;
    for (size_t j = 0; j < demeaning->layout.count; j++)
        for (size_t level = 0;
             combination[j].high != 0 && level < numbering_end(demeaning->numbering); level++)
            out[level] +=
                sign * combination[j].high * effect_on(demeaning, FIRST_FEATURE + j, level);
}

static void link_components(const Reduced *reduced, double *links) {
    /* Far above the tolerance, so that two components' numbers are never taken for the same. */
    const double largest = 1e5;
    for (size_t i = 0; i < reduced->size; i++)
        links[reduced->levels[i]] = largest * hash_to_unit(hash_number(1, reduced->components[i]));
    for (size_t group = 0; group < reduced->group_count; group++) {
        const uint32_t *record = reduced_cell(reduced, reduced->starts[group]);
        for (size_t f = 0; f < reduced->width; f++)
            links[reduced->group_levels[group]] -= links[reduced->levels[record[f]]];
    }
}

bool dependency_term_matters(const SquaresFit *fit, const Within *within, size_t aliased,
                             size_t term) {
    const double negligible = 1e-9;
    const SparseRow *terms = &fit->solution.dependencies[aliased];
    return fabs(terms->values.high[term]) * sqrt(within->spreads[terms->columns[term]]) >
           negligible * sqrt(within->spreads[aliased]);
}

/* An arbitrary multiple, in units of the column's spread or of the rounding, whichever is more. */
static void add_dependency(const SquaresFit *fit, const Within *within, size_t aliased, Dd *sum) {
    const SparseRow *terms = &fit->solution.dependencies[aliased];
    double magnitude = normal_largest_entry(fit, aliased);
    for (size_t e = 0; e < terms->count; e++)
        magnitude +=
            fabs(terms->values.high[e]) * normal_largest_entry(fit, (size_t)terms->columns[e]);
    double spread = sqrt(normal_spread(fit, aliased).high / gram_weight(fit->gram).high);
    Dd multiple = dd((1 + hash_to_unit(hash_number(0, aliased))) / (spread + 1e-7 * magnitude));
    sum[aliased] = dd_add(sum[aliased], multiple);
    for (size_t e = 0; e < terms->count; e++)
        if (dependency_term_matters(fit, within, aliased, e))
            sum[terms->columns[e]] =
                dd_add_product(sum[terms->columns[e]], dd_negate(sparse_value(terms, e)), multiple);
}

/* As in least squares, a column that was merely constant is ignored in predictions. */
static taut_status link_features(const Job *job, const Reduced *reduced, const Within *within,
                                 SquaresFit *fit, double *links) {
    Layout *layout = &fit->linear.layout;
    for (size_t j = 0; j < layout->count; j++) {
        if (!fit->solution.aliased[j] || normal_spread(fit, j).high == 0)
            continue;
        if (!layout->dependency && !(layout->dependency = NEW(job->scratch, Dd, layout->count)))
            return FAIL_MEMORY(job->error);
        add_dependency(fit, within, j, layout->dependency);
    }
    if (!layout->dependency)
        return TAUT_OK;
    add_effects_on(within, layout->dependency, -1, links);
    Dd centring = dd(0);
    for (size_t j = 0; j < layout->count; j++)
        centring = dd_add_product(centring, layout->dependency[j], dd(layout_centre(layout, j)));
    for (size_t group = 0; group < reduced->group_count; group++)
        links[reduced->group_levels[group]] -= centring.high;
    return TAUT_OK;
}

/* If each factor's links are all the same, they add up to 0 in any row. */
static bool links_vary(const Census *census, const double *links) {
    for (size_t f = 0; f < census->numbering.factor_count; f++) {
        const FactorCensus *factor = &census->factors[f];
        for (size_t i = 0; i < factor->count; i++)
            if (fabs(links[factor->order[i]] - links[factor->order[0]]) > DEPENDENCY_TOLERANCE / 10)
                return true;
    }
    return false;
}

static const LevelValues *split_by_factor(Arena *arena, Numbering numbering, double *values) {
    LevelValues *factors = NEW(arena, LevelValues, numbering.factor_count);
    for (size_t f = 0; factors && f < numbering.factor_count; f++)
        factors[f] = (LevelValues){&values[numbering.firsts[f]],
                                   numbering.firsts[f + 1] - numbering.firsts[f]};
    return factors;
}

static taut_status find_links(const Job *job, const Reduced *reduced, const Within *within,
                              SquaresFit *fit) {
    Numbering numbering = within->census.numbering;
    Arena *arena = arena_child(job->scratch);
    double *links = arena ? NEW(arena, double, numbering_end(numbering)) : NULL;
    if (!links)
        return FAIL_MEMORY(job->error);
    link_components(reduced, links);
    for (size_t level = 0; reduced->width > 1 && level < numbering_end(numbering); level++)
        links[level] += effect_on(&within->demeaning, PROBE, level);
    TRY(link_features(job, reduced, within, fit, links));
    if (fit->linear.layout.dependency || links_vary(&within->census, links))
        fit->linear.effects.links = split_by_factor(job->scratch, numbering, links);
    else
        arena_free(arena);
    return arena_check(job->scratch, job->error);
}

taut_status make_predictor(const Job *job, const Reduced *reduced, const Within *within,
                           SquaresFit *fit) {
    const Demeaning *demeaning = &within->demeaning;
    size_t levels = numbering_end(demeaning->numbering);
    double *effects = NEW_RAW(job->scratch, double, levels);
    TRY(arena_check(job->scratch, job->error));
    for (size_t level = 0; level < levels; level++)
        effects[level] = within->census.cell_counts[level] > 0
                             ? effect_on(demeaning, target_column(demeaning), level)
                             : NAN;
    add_effects_on(within, fit->solution.coefficients, -1, effects);
    fit->linear.coefficients = fit->solution.coefficients;
    fit->linear.precise = demeaning->precise;
    fit->linear.effects =
        (Effects){demeaning->numbering.factor_count,
                  split_by_factor(job->scratch, demeaning->numbering, effects), NULL};
    return find_links(job, reduced, within, fit);
}
