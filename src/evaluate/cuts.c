/* Finding a split's folds. Cuts divide the keys into consecutive blocks. Cross-validation tests
 * each block on all the others; every other split tests each block but the first on those before
 * it. */
#include "evaluate/split.h"

#include "model/explain.h"
#include "table/date.h"

typedef struct {
    Job *job;
    const Design *design;
    Split *split;
    const Selection *keys;
    bool crossing; /* cross-validation */
    size_t count;
    double at[MOST_FOLDS];          /* the least key of each block but the first */
    double ranks[MOST_FOLDS];       /* of those, if they were found by rank */
    double before_gaps[MOST_FOLDS]; /* the least key of the gap before each */
} Cuts;

static taut_status fail_without_training(const Cuts *cuts) {
    const char *hint = "hold out fewer rows with --test";
    if (cuts->count > 1)
        hint = cuts->split->summary.gap > 0 ? "use fewer folds, shorter windows, or a shorter --gap"
               : cuts->job->options.horizon && !cuts->job->options.test
                   ? "use fewer folds, or a shorter --horizon"
                   : "use fewer folds, or shorter windows with --test";
    else if (cuts->split->summary.gap > 0)
        hint = "hold out fewer rows, or shorten --gap";
    return FAIL_TABLE(&cuts->job->executor, "no rows are left to train on\n%s", hint);
}

static taut_status fail_with_few_keys(const Cuts *cuts, size_t distinct) {
    const char *column = cuts->split->summary.column;
    return FAIL_TABLE(&cuts->job->executor,
                      "--folds %zu needs at least %zu %s%s, but there %s only %zu\nuse fewer folds",
                      cuts->split->fold_count, cuts->count + 1, column ? "values of " : "rows",
                      column ? column : "", plural((int64_t)distinct, "is", "are"), distinct);
}

/* A key with many rows can swallow a whole block. This moves cuts on to other keys, first upwards
 * and then downwards, until each block has a key of its own. */
static taut_status fill_empty_blocks(Cuts *cuts) {
    Neighbours near;
    double before = cuts->keys->least;
    for (size_t i = 0; i < cuts->count; before = cuts->at[i++]) {
        if (cuts->at[i] > before)
            continue;
        TRY(selection_neighbours(cuts->keys, nextafter(before, INFINITY), &near));
        cuts->at[i] = near.from;
    }
    double after = INFINITY;
    for (size_t i = cuts->count; i-- > 0 && cuts->at[i] >= after; after = cuts->at[i]) {
        TRY(selection_neighbours(cuts->keys, after, &near));
        if (near.below <= cuts->keys->least)
            return fail_with_few_keys(cuts, cuts->count - i);
        cuts->at[i] = near.below;
    }
    return TAUT_OK;
}

static taut_status cut_evenly(Cuts *cuts) {
    double *ranks = cuts->ranks;
    for (size_t i = 0; i < cuts->count; i++)
        ranks[i] = floor(cuts->keys->total * (double)(i + 1) / (double)(cuts->count + 1)) + 1;
    TRY(selection_find(cuts->keys, ranks, cuts->count, cuts->at));
    return fill_empty_blocks(cuts);
}

/* ceil(share * rows). The share is a short decimal, so a product this close to a whole number is
 * that number. */
static double rows_wanted(TestSize size, double rows) {
    if (size.kind == SIZE_ROWS)
        return size.amount.high;
    Dd product = dd_multiply(size.amount, dd(rows));
    double whole = round(product.high);
    return dd_subtract(product, dd(whole)).high > 1e-24 * whole ? whole + 1 : whole;
}

/* From the last window back, each takes the latest whole keys that reach the wanted count. All are
 * sought at once; where tied keys lengthen one, those before it are sought again. */
static taut_status cut_by_rows(Cuts *cuts) {
    double wanted = rows_wanted(cuts->split->size, cuts->keys->total);
    double *ranks = cuts->ranks;
    double below[MOST_FOLDS];
    double rows_left = cuts->keys->total;
    for (size_t open = cuts->count; open > 0; rows_left = below[open]) {
        if (rows_left <= wanted * (double)open)
            return fail_without_training(cuts);
        for (size_t i = 0; i < open; i++)
            ranks[i] = rows_left - wanted * (double)(open - i) + 1;
        TRY(selection_find_counted(cuts->keys, ranks, open, cuts->at, below));
        do
            open--;
        while (open > 0 && below[open] == ranks[open] - 1);
    }
    /* The order of groups is only chance, so a large one must not leave nothing to train on. */
    return cuts->split->summary.kind == SPLIT_GROUP ? fill_empty_blocks(cuts) : TAUT_OK;
}

static double earlier_by(TimeSpan span, double seconds) {
    return span.unit == IN_MONTHS ? date_add_months(seconds, -(int)span.length)
                                  : seconds - span.length;
}

/* Windows of one span each, back from the latest key. Where one would be empty, it and those before
 * it move back to end at the key before it. */
static taut_status cut_by_span(Cuts *cuts) {
    const Job *job = cuts->job;
    if (!cuts->design->key.is_date && cuts->split->size.span.unit != IN_STEPS)
        return FAIL(job->error, TAUT_BAD_USAGE,
                    "--test %s is a span of time, but column \"%s\" holds plain numbers\n"
                    "--test-from gives the first value to hold out",
                    job->options.test, cuts->design->spec.key.column);
    TimeSpan span = cuts->split->size.span;
    double end = cuts->keys->greatest;
    Neighbours near = {.below = end};
    for (size_t i = cuts->count; i-- > 0; end = earlier_by(span, end)) {
        double latest = near.below;
        if (isinf(latest))
            return fail_without_training(cuts);
        if (latest <= earlier_by(span, end))
            end = latest;
        TRY(selection_neighbours(cuts->keys,
                                 fmin(nextafter(earlier_by(span, end), INFINITY), latest), &near));
        cuts->at[i] = near.from;
    }
    return TAUT_OK;
}

/* Moves a cut from the column's own clock to UTC, if that makes a difference: to the first moment
 * at which the clock shows that time or a later one. */
static taut_status cut_on_own_clock(Cuts *cuts) {
    Selection later = *cuts->keys;
    later.overview = NULL;
    later.rows.except = (Interval){-INFINITY, cuts->at[0], false};
    Neighbours near;
    TRY(selection_begin(&later));
    TRY(selection_neighbours(cuts->keys, cuts->at[0], &near));
    double first = later.total > 0 ? later.least : INFINITY;
    if (first != near.from)
        cuts->at[0] = first;
    return TAUT_OK;
}

static taut_status cut_where_told(Cuts *cuts) {
    const Job *job = cuts->job;
    cuts->at[0] = dd_subtract(cuts->split->test_from, cuts->split->key.origin).high;
    if (cuts->split->second_key.kind == KEY_CLOCK)
        TRY(cut_on_own_clock(cuts));
    if (cuts->at[0] > cuts->keys->greatest)
        return FAIL_TABLE(&job->executor,
                          "no row is as late as --test-from\ninspect shows each column's range");
    if (cuts->at[0] <= cuts->keys->least)
        return FAIL_TABLE(&job->executor,
                          "no rows are left to train on: none is earlier than --test-from\n"
                          "inspect shows each column's range");
    return TAUT_OK;
}

static taut_status find_cuts(Cuts *cuts) {
    const taut_options *options = &cuts->job->options;
    const char *column = cuts->split->summary.column;
    if (cuts->keys->least == cuts->keys->greatest && column)
        return FAIL_TABLE(&cuts->job->executor,
                          "every row has the same value in \"%s\", so it cannot split them\n"
                          "choose another column, or --random",
                          column);
    if (options->test_from)
        return cut_where_told(cuts);
    if (cuts->split->size.kind == SIZE_SPAN)
        return cut_by_span(cuts);
    return options->folds && !options->test ? cut_evenly(cuts) : cut_by_rows(cuts);
}

/* In file order a gap is so many of the rows that count, whatever lies between them. */
static taut_status find_gaps(Cuts *cuts) {
    const SplitSummary *summary = &cuts->split->summary;
    double gap = summary->gap * (summary->dated ? SECONDS_PER_DAY : 1);
    if (summary->kind != SPLIT_LAST || gap == 0) {
        for (size_t i = 0; i < cuts->count; i++)
            cuts->before_gaps[i] = cuts->at[i] - gap;
        return TAUT_OK;
    }
    for (size_t i = 0; i < cuts->count; i++)
        cuts->ranks[i] = fmax(cuts->ranks[i] - floor(gap), 1);
    return selection_find(cuts->keys, cuts->ranks, cuts->count, cuts->before_gaps);
}

static Fold fold_of(const Cuts *cuts, size_t fold) {
    size_t block = cuts->crossing ? fold : fold + 1;
    Interval test = {block > 0 ? cuts->at[block - 1] : -INFINITY,
                     block < cuts->count ? cuts->at[block] : INFINITY, false};
    if (cuts->crossing)
        return (Fold){{.keys = {test.from, test.to, true}}, {.keys = test}};
    return (Fold){subset_between(-INFINITY, cuts->before_gaps[fold]), {.keys = test}};
}

static taut_status begin_selection(Job *job, const Design *design, Selection *keys) {
    *keys = (Selection){.executor = &job->executor,
                        .view.design = design,
                        .arena = job->scratch,
                        .selected = SELECT_KEYS,
                        .rows = EVERY_ROW};
    TRY(selection_begin(keys));
    return keys->total > 0 ? TAUT_OK : explain_no_rows(&job->executor, design, &keys->tally);
}

/* Such as nanoseconds since 1970. Keys near the origin are exact, so it goes near the cuts. */
static bool needs_origin(const Split *split) {
    double size = fabs(split->keys.greatest);
    return split->key.kind == KEY_TIME && split->key.origin.high == 0 && size >= 0x1p53 &&
           size <= 0x1p64;
}

taut_status split_cut(Job *job, const Design *design, Split *split) {
    SplitSummary *summary = &split->summary;
    split->folds = NEW(job->scratch, Fold, split->fold_count);
    bool has_column = split->key.kind != KEY_NONE && summary->kind != SPLIT_FILE;
    summary->column = has_column ? design->spec.key.column : NULL;
    summary->dated = summary->kind == SPLIT_TIME && design->key.is_date;
    if (summary->kind == SPLIT_FILE)
        summary->test_file = arena_string(job->arena, job->options.test_source->name);
    TRY(arena_check(job->scratch, job->error));
    if (split->key.kind != KEY_NONE)
        TRY(begin_selection(job, design, &split->keys));
    if (needs_origin(split)) {
        summary->origin = split->key.origin =
            fabs(split->test_from.high) >= 0x1p53 ? split->test_from : dd(split->keys.greatest);
        return TAUT_OK;
    }
    if (summary->kind == SPLIT_FILE || summary->leave_one_out) {
        split->folds[0] = (Fold){EVERY_ROW, EVERY_ROW};
        return TAUT_OK;
    }

    bool crossing = split->fold_count > 1 && !split_is_ordered(&split->summary);
    Cuts cuts = {job, design, split, &split->keys, crossing, .count = split->fold_count - crossing};
    TRY(find_cuts(&cuts));
    TRY(find_gaps(&cuts));
    for (size_t fold = 0; fold < split->fold_count; fold++)
        split->folds[fold] = fold_of(&cuts, fold);
    if (!crossing && split->folds[0].train.keys.to <= split->keys.least)
        return fail_without_training(&cuts);
    if (summary->kind == SPLIT_TIME)
        summary->test_from = cuts.at[0];
    return TAUT_OK;
}
