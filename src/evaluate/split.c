#include "evaluate/split.h"

#include "model/explain.h"
#include "pass/select.h"
#include "table/date.h"

static taut_status parse_size(const char *option, TestSize *size, taut_error *error) {
    static const struct {
        char suffix;
        double seconds;
    } spans[] = {{'h', 3600}, {'d', SECONDS_PER_DAY}, {'w', 7 * SECONDS_PER_DAY}};
    Text text = text_of(option);
    char suffix = (char)(text.length ? text.bytes[text.length - 1] : 0);
    double unit = 0;
    for (size_t i = 0; i < COUNT_OF(spans); i++)
        unit = spans[i].suffix == suffix ? spans[i].seconds : unit;
    text.length -= unit > 0 || suffix == '%';
    Dd value = dd(0);
    if (decimal_read(text, &value) && value.high > 0 && isfinite(value.high)) {
        if (suffix == '%')
            value = dd_divide(value, dd(100));
        *size = (TestSize){value.high < 1 ? SIZE_SHARE : SIZE_ROWS, value};
        if (unit > 0)
            *size = (TestSize){SIZE_SPAN, dd_multiply(value, dd(unit))};
        if (size->kind != SIZE_ROWS || strspn(option, "0123456789") == strlen(option))
            return TAUT_OK;
    }
    return FAIL(
        error, TAUT_BAD_USAGE,
        "--test \"%s\" is not a size\n"
        "give a share below 100%% (20%% or 0.2), a count of rows (50), or a span (28d, 4w, 12h)",
        option);
}

static const char *first_date_column(const Schema *schema) {
    for (size_t c = 0; c < schema->count; c++)
        if (schema->columns[c].type == COLUMN_DATE)
            return schema->columns[c].name;
    return NULL;
}

static taut_status choose_kind(const Job *job, Split *split) {
    const taut_options *options = &job->options;
    const struct {
        bool chosen;
        const char *option;
        SplitKind kind;
        KeySpec key;
    } kinds[] = {
        {options->time != NULL, "--time", SPLIT_TIME, {KEY_TIME, options->time, 0}},
        {options->random, "--random", SPLIT_RANDOM, {KEY_RANDOM, NULL, options->seed}},
        {options->group != NULL,
         "--group",
         SPLIT_GROUP,
         {KEY_GROUP, options->group, options->seed}},
        {options->last, "--last", SPLIT_LAST, {KEY_ROW, NULL, 0}},
        {options->test_source != NULL, "--test-file", SPLIT_FILE, {KEY_NONE, NULL, 0}},
    };
    const char *dates = first_date_column(&job->executor.source->schema);
    size_t choice = dates ? 0 : 1;
    split->summary.by_default = true;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!kinds[i].chosen)
            continue;
        if (!split->summary.by_default)
            return FAIL(job->error, TAUT_BAD_USAGE, "%s and %s are two ways to split\nchoose one",
                        kinds[choice].option, kinds[i].option);
        split->summary.by_default = false;
        choice = i;
    }
    split->summary.kind = kinds[choice].kind;
    split->key = kinds[choice].key;
    if (split->summary.by_default)
        split->key.column = dates;
    return TAUT_OK;
}

taut_status split_choose(const Job *job, Split *split) {
    const taut_options *options = &job->options;
    taut_error *error = job->error;
    *split = (Split){.summary = {.test_from = NAN, .gap = options->gap, .seed = options->seed}};
    TRY(choose_kind(job, split));
    TRY(parse_size(options->test ? options->test : "20%", &split->size, error));
    SplitKind kind = split->summary.kind;
    if (options->test && (options->test_from || kind == SPLIT_FILE))
        return FAIL(error, TAUT_BAD_USAGE,
                    "--test and %s both say which rows to hold out\nchoose one",
                    options->test_from ? "--test-from" : "--test-file");
    if (kind != SPLIT_TIME && (options->test_from || split->size.kind == SIZE_SPAN))
        return FAIL(error, TAUT_BAD_USAGE, "%s needs a split by time\nname the column with --time",
                    options->test_from ? "--test-from" : "a span in --test");
    if (!(options->gap >= 0 && isfinite(options->gap)))
        return FAIL(error, TAUT_BAD_USAGE, "--gap must be 0 or more");
    if (options->gap > 0 && kind != SPLIT_TIME && kind != SPLIT_LAST)
        return FAIL(error, TAUT_BAD_USAGE, "--gap needs an order of rows\nadd --time or --last");
    return TAUT_OK;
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

static taut_status parse_time(const Job *job, const char *option, double *key) {
    Dd value;
    bool dated = job->design->key_is_date;
    if (!(dated ? date_read_iso(text_of(option), &value) : decimal_read(text_of(option), &value)))
        return FAIL(job->error, TAUT_BAD_USAGE,
                    "--test-from \"%s\" is not %s, as column \"%s\" holds", option,
                    dated ? "a date like 2025-06-30" : "a number", job->design->spec.key.column);
    *key = value.high;
    return TAUT_OK;
}

static taut_status survey_keys(Job *job, Subset rows, Selection *keys) {
    *keys = (Selection){.executor = &job->executor,
                        .design = job->design,
                        .arena = job->arena,
                        .selected = SELECT_KEYS,
                        .rows = rows};
    return selection_survey(keys);
}

static taut_status fail_split(const Job *job, const char *problem, const char *hint) {
    error_set(job->error, TAUT_BAD_DATA, "%s\n%s", problem, hint);
    return source_locate(job->executor.source, 0, 0, job->error);
}

/* The least key to hold out. */
static taut_status find_cut(Job *job, const Split *split, const Selection *keys, double *cut) {
    if (job->options.test_from)
        return parse_time(job, job->options.test_from, cut);
    if (split->size.kind != SIZE_SPAN) {
        double rank = fmax(keys->total - rows_wanted(split->size, keys->total) + 1, 1);
        return selection_find(keys, &rank, 1, cut);
    }
    if (!job->design->key_is_date)
        return FAIL(job->error, TAUT_BAD_USAGE,
                    "--test %s is a span of time, but column \"%s\" holds plain numbers\n"
                    "--test-from gives the first value to hold out",
                    job->options.test, job->design->spec.key.column);
    Selection latest;
    double after = nextafter(keys->greatest - split->size.amount.high, INFINITY);
    TRY(survey_keys(job, (Subset){fmin(after, keys->greatest), INFINITY, false}, &latest));
    *cut = latest.least;
    return TAUT_OK;
}

taut_status split_cut(Job *job, Split *split) {
    SplitSummary *summary = &split->summary;
    split->folds = NEW(job->arena, Fold, 1);
    split->fold_count = 1;
    TRY(arena_check(job->arena, job->error));
    summary->column = job->design->spec.key.column;
    summary->dated = summary->kind == SPLIT_TIME && job->design->key_is_date;
    if (summary->kind == SPLIT_FILE) {
        summary->test_file = arena_string(job->arena, job->options.test_source->name);
        split->folds[0] = (Fold){EVERY_ROW, EVERY_ROW};
        return TAUT_OK;
    }
    Selection keys;
    TRY(survey_keys(job, EVERY_ROW, &keys));
    if (keys.total == 0)
        return explain_no_rows(job, &keys.tally);
    double cut = 0;
    TRY(find_cut(job, split, &keys, &cut));
    double train_end = cut - summary->gap * (summary->dated ? SECONDS_PER_DAY : 1);
    if (cut > keys.greatest)
        return fail_split(job, "no row is as late as --test-from",
                          "inspect shows each column's range");
    if (keys.least == keys.greatest && summary->column)
        return fail_split(job, "every row has the same value in the column to split by",
                          "choose another column, or --random");
    if (train_end <= keys.least)
        return fail_split(job, "no rows are left to train on",
                          summary->gap > 0 ? "hold out fewer rows, or shorten --gap"
                                           : "hold out fewer rows with --test");
    if (summary->kind == SPLIT_TIME)
        summary->test_from = cut;
    split->folds[0] = (Fold){{-INFINITY, train_end, false}, {cut, INFINITY, false}};
    return TAUT_OK;
}
