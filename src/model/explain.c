#include "model/explain.h"

#include "design/each.h"

enum { MOST_LISTED = 8 };

static const char *list_columns(Arena *arena, const Design *design, const int64_t *counts) {
    const Program *program = &design->program;
    Listing list = {.text.arena = arena, .separator = ", ", .most = MOST_LISTED};
    /* A column may have two requests. */
    bool *seen = NEW(arena, bool, program->schema->count + program->lag_count);
    for (size_t r = 0; seen && r < program->request_count; r++) {
        const ColumnRequest *request = &program->requests[r];
        if (counts[r] == 0 || seen[request->column])
            continue;
        seen[request->column] = true;
        listing_add(&list, "%s (%s)", request->name, grouped(counts[r]).text);
    }
    return listing_end(&list, "more columns");
}

const char *explain_missing(Arena *arena, const Design *design, const Tally *tally) {
    return list_columns(arena, design, tally->missing);
}

const char *explain_imputed(Arena *arena, const Design *design, const Tally *tally) {
    return tally->imputed ? list_columns(arena, design, tally->imputed) : "";
}

static bool could_impute(const Design *design) {
    return !design->spec.impute && design->absorbed_count == 0;
}

bool impute_would_help(const Design *design, const Tally *tally) {
    for (size_t r = 0; could_impute(design) && r < design->program.request_count; r++)
        if (tally->missing[r] > 0 && (design->program.uses[r] & ~(unsigned)USE_OUTPUT) == USE_FIT &&
            !design_needs_cell(design, r))
            return true;
    return false;
}

const char *explain_cure(const Design *design, Obstacle unseen) {
    return unseen.reason != VALUE_TOO_LARGE && could_impute(design)
               ? " A model fitted with --impute predicts such rows too."
               : "";
}

static const char *explain_cell(Arena *arena, const Design *design, const Grouping *grouping,
                                int32_t cell) {
    Text rest = levels_label(grouping->cells, cell);
    Buffer text = {.arena = arena};
    buffer_add(&text, "a level that the fit never saw, such as ");
    Text label;
    for (size_t i = 0; i < grouping->factor_count && text_split(&rest, *CELL_SEPARATOR, &label);
         i++)
        buffer_print(&text, "%s%s = \"%.*s\"", i ? " with " : "",
                     design->factors[grouping->factors[i]].label, TEXT_ARGS(label));
    return buffer_string(&text);
}

const char *explain_unseen(Arena *arena, const Design *design, Obstacle unseen) {
    switch (unseen.reason) {
    case CELL_NOT_FITTED:
        return explain_cell(arena, design, &design->groupings[unseen.grouping], unseen.cell);
    case EACH_NOT_FITTED:
        return arena_print(arena, "a level with no fit of its own, such as %s",
                           each_level_words(arena, design, unseen.cell));
    case EACH_LEAVES_OPEN:
        return arena_print(arena,
                           "a factor's level, or a combination of values, that was never fitted "
                           "for the same %s, as happens for %s",
                           design->each.label, each_level_words(arena, design, unseen.cell));
    case LEVELS_UNCONNECTED:
        return "a combination of absorbed levels that the fitted rows do not connect";
    case DEPENDENCY_BROKEN:
        return design->absorbed_count > 0
                   ? "a combination of absorbed levels that the fitted rows do not connect, or "
                     "another value of an aliased column than those rows determine"
                   : "a combination that the fit never saw, of columns that determined each other "
                     "in the fitted rows";
    case VALUE_TOO_LARGE:
        break;
    }
    return "a value too large to predict from";
}

const char *file_among_many(const taut_source *source, int64_t line) {
    const char *name = source_place(source, line).name;
    return name && source->name && strcmp(name, source->name) != 0 ? name : NULL;
}

const char *explain_line(Arena *arena, const taut_source *source, int64_t line) {
    Place place = source_place(source, line);
    const char *file = file_among_many(source, line);
    return arena_print(arena, "%s %lld%s%s", place.name ? "line" : "row", (long long)place.line,
                       file ? " of " : "", file ? file : "");
}

taut_status explain_no_rows(const Executor *executor, const Design *design, const Tally *tally) {
    int64_t usable = tally->read - tally->excluded - tally->dropped - tally->zero_weight;
    if (tally->read == 0)
        return FAIL_TABLE(executor, "the table has no rows");
    if (tally->excluded == tally->read)
        return FAIL_TABLE(
            executor, "none of the %s rows passes --where %s\ninspect shows each column's values",
            grouped(tally->read).text, design->spec.where);
    if (tally->dropped > 0)
        return FAIL_TABLE(executor,
                          "no %s is complete: cells are missing in %s\n"
                          "%s",
                          usable ? "training row" : "row",
                          explain_missing(executor->arena, design, tally),
                          impute_would_help(design, tally)
                              ? "add --impute, or leave the emptiest columns out of the formula"
                              : "leave the emptiest columns out of the formula");
    if (tally->zero_weight > 0)
        return FAIL_TABLE(executor, "every %s has a weight of 0", usable ? "training row" : "row");
    return FAIL_TABLE(executor, "no rows are left to train on\nhold out fewer rows");
}

taut_status explain_out_of_range(const Executor *executor, const Design *design) {
    const char *weights = design->spec.weights;
    if (weights)
        return FAIL_TABLE(
            executor,
            "the weights in column \"%s\" are too large or too small to compute with\n"
            "multiply them all by a constant that brings them near 1: the fit stays the same",
            weights);
    return FAIL_TABLE(executor,
                      "the values of a column differ in size by more than can be computed with\n"
                      "inspect shows each column's range; --where leaves rows out");
}

taut_status explain_wrong_count(const Job *job, const Layout *layout) {
    Buffer names = {.arena = job->scratch};
    for (size_t j = 0; j < layout->count; j++)
        buffer_print(&names, "%s%s", j ? ", " : "", layout->names[j]);
    return FAIL(job->error, TAUT_BAD_FORMULA,
                "--coef gives %zu %s, but the formula has %zu\nin order, they are %s",
                job->settings.given_count,
                plural((int64_t)job->settings.given_count, "coefficient", "coefficients"),
                layout->count, buffer_string(&names));
}
