/* Reading the options of a split. cuts.c applies them to the rows. */
#include "evaluate/split.h"

#include "base/decimal.h"
#include "evaluate/text_dates.h"
#include "model/penalty.h"
#include "table/date.h"
#include "table/written_date.h"

static taut_status parse_size(const char *option, TestSize *size, taut_error *error) {
    Text text = text_of(option);
    *size = (TestSize){.kind = SIZE_SPAN};
    if (span_read(text, &size->span) && size->span.unit != IN_STEPS)
        return TAUT_OK;
    bool percent = text.length > 0 && text.bytes[text.length - 1] == '%';
    text.length -= percent;
    Dd value = dd(0);
    if (decimal_read(text, &value) && value.high > 0 && isfinite(value.high)) {
        if (percent)
            value = dd_divide(value, dd(100));
        *size = (TestSize){value.high < 1 ? SIZE_SHARE : SIZE_ROWS, .amount = value};
        if (size->kind != SIZE_ROWS || strspn(option, "0123456789") == strlen(option))
            return TAUT_OK;
    }
    return FAIL(error, TAUT_BAD_USAGE,
                "--test \"%s\" is not a size\n"
                "give a share below 100%% (20%% or 0.2), a count of rows (50), or a span (12h, "
                "28d, 4w, 6m)",
                option);
}

taut_status check_tuning_split(const Job *job) {
    const taut_options *options = &job->options;
    if (!settings_tune(&job->settings))
        return TAUT_OK;
    if ((options->group != NULL) + options->random + options->last > 1)
        return FAIL(job->error, TAUT_BAD_USAGE, "%s and %s are two ways to split\nchoose one",
                    options->group ? "--group" : "--random", options->last ? "--last" : "--random");
    bool shuffles_unasked = !options->random && tuning_key(job).kind == KEY_RANDOM;
    return shuffles_unasked ? refuse_text_dates(job->executor.source, NULL, job->error) : TAUT_OK;
}

static taut_status choose_kind(const Job *job, Split *split) {
    const taut_options *options = &job->options;
    /* The other ways to split then say how the training rows are cut for tuning. */
    if (options->test_source && settings_tune(&job->settings)) {
        split->summary.kind = SPLIT_FILE;
        return check_tuning_split(job);
    }
    const struct {
        bool chosen;
        const char *option;
        SplitKind kind;
        KeySpec key;
    } kinds[] = {
        {options->time != NULL, "--time", SPLIT_TIME, {KEY_TIME, .column = options->time}},
        {options->random, "--random", SPLIT_RANDOM, {KEY_RANDOM, .seed = options->seed}},
        {options->group != NULL,
         "--group",
         SPLIT_GROUP,
         {KEY_GROUP, options->group, .seed = options->seed}},
        {options->last, "--last", SPLIT_LAST, {.kind = KEY_ROW}},
        {options->test_source != NULL, "--test-file", SPLIT_FILE, {.kind = KEY_NONE}},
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

static taut_status parse_folds(const char *option, Split *split, taut_error *error) {
    if (strcmp(option, "loo") == 0) {
        split->summary.leave_one_out = true;
        return TAUT_OK;
    }
    Dd count = dd(0);
    if (strspn(option, "0123456789") != strlen(option) || !decimal_read(text_of(option), &count) ||
        count.high < 2 || count.high > MOST_FOLDS)
        return FAIL(error, TAUT_BAD_USAGE,
                    "--folds takes a count from 2 to %d, or loo, not \"%s\"\n"
                    "5 or 10 are usual; loo holds out each row in turn",
                    MOST_FOLDS, option);
    split->fold_count = (size_t)count.high;
    return TAUT_OK;
}

/* A date that names no zone is on the column's own clock, as it is in --where. */
static taut_status read_test_from(const Job *job, Split *split) {
    const taut_source *source = job->executor.source;
    size_t column = 0;
    TRY(schema_find(&source->schema, split->key.column, &column, job->error));
    const ColumnInfo *info = &source->schema.columns[column];
    Text text = text_of(job->options.test_from);
    bool dated = info->type == COLUMN_DATE;
    bool zoned = false;
    if (info->type == COLUMN_TEXT)
        return TAUT_OK; /* the design has more to say about that */
    if (!(dated ? date_read_literal(text, &split->test_from, &zoned)
                : decimal_read(text, &split->test_from)))
        return FAIL(job->error, TAUT_BAD_USAGE,
                    "--test-from \"%s\" is not %s, as column \"%s\" holds", text.bytes,
                    dated ? "a date like 2025-06-30" : "a number", info->name);
    if (dated && !zoned)
        split->second_key = (KeySpec){KEY_CLOCK, .column = info->name};
    return TAUT_OK;
}

static bool has_leverages(const Settings *settings) {
    bool all = !settings->given;
    for (size_t i = 0; i < settings->loss_count; i++)
        all &= settings->losses[i].estimator->has_leverages;
    return all;
}

static taut_status refuse_conflicts(const Job *job, const Split *split) {
    const taut_options *options = &job->options;
    SplitKind kind = split->summary.kind;
    bool ordered = split_is_ordered(&split->summary);
    bool loo = split->summary.leave_one_out;
    const struct {
        bool found;
        const char *problem, *hint;
    } conflicts[] = {
        {options->test && options->test_from,
         "--test and --test-from both say which rows to hold out", "choose one"},
        {options->test && kind == SPLIT_FILE,
         "--test and --test-file both say which rows to hold out", "choose one"},
        {options->test_from && kind != SPLIT_TIME, "--test-from needs a split by time",
         "name the column with --time"},
        {split->size.kind == SIZE_SPAN && kind != SPLIT_TIME,
         "a span in --test needs a split by time", "name the column with --time"},
        {!(options->gap >= 0 && isfinite(options->gap)), "--gap must be 0 or more",
         "it counts days, or else the units of the column to split by"},
        {options->gap > 0 && !ordered, "--gap needs an order of rows", "add --time or --last"},
        {options->folds && kind == SPLIT_FILE,
         "--folds and --test-file both say which rows to hold out", "choose one"},
        {options->folds && options->test_from,
         "--folds and --test-from both say which rows to hold out",
         "--test sets the length of a backtest's windows"},
        {loo && ordered, "--folds loo would predict earlier rows from later ones",
         "--folds 5 is a backtest; --random --folds loo ignores the order of the rows"},
        {loo && kind == SPLIT_GROUP,
         "--folds loo holds out single rows, so it cannot keep groups whole",
         "to hold out each group in turn, give --folds the number of groups"},
        {loo && !has_leverages(&job->settings), "--folds loo is for least-squares fits only",
         "--folds 10 works with any loss"},
        {options->folds && options->test && !ordered,
         "--folds holds out every row once, so --test has nothing to set",
         "leave --test out; with --time or --last it is the length of each window"},
        {options->folds && options->curve,
         "--curve needs one fixed test set, so it cannot go with --folds", "choose one"},
        {options->curve && options->coef, "--coef fits nothing, so --curve has nothing to show",
         "choose one"},
        {options->refit && options->coef, "--coef fits nothing, so it cannot go with --refit",
         "choose one"},
        {options->refit && kind == SPLIT_FILE,
         "--refit cannot add the rows of --test-file to the fit",
         "join the two files, and use fit"},
    };
    for (size_t i = 0; i < COUNT_OF(conflicts); i++)
        if (conflicts[i].found)
            return FAIL(job->error, TAUT_BAD_USAGE, "%s\n%s", conflicts[i].problem,
                        conflicts[i].hint);
    return TAUT_OK;
}

taut_status split_choose(const Job *job, Split *split) {
    const taut_options *options = &job->options;
    *split = (Split){.summary = {.test_from = NAN, .gap = options->gap, .seed = options->seed},
                     .fold_count = 1};
    TRY(choose_kind(job, split));
    if (options->time || (split->summary.by_default && split->summary.kind == SPLIT_RANDOM))
        TRY(refuse_text_dates(job->executor.source, options->time, job->error));
    TRY(parse_size(options->test ? options->test : "20%", &split->size, job->error));
    if (options->folds)
        TRY(parse_folds(options->folds, split, job->error));
    if (options->test_from && split->summary.kind == SPLIT_TIME)
        TRY(read_test_from(job, split));
    if (split->summary.leave_one_out)
        split->key.kind = KEY_NONE;
    /* A curve needs some order in which to add the training rows. A penalty is tuned by the same
     * key, and must not change because a curve was asked for. */
    if (options->curve && split->summary.kind == SPLIT_FILE)
        split->key = settings_tune(&job->settings) ? tuning_key(job)
                                                   : (KeySpec){KEY_RANDOM, .seed = options->seed};
    return refuse_conflicts(job, split);
}
