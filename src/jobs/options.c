/* Every option, and the jobs that take it. The jobs check what depends on the data or on other
 * options. */
#include "jobs/options.h"

#include "base/decimal.h"

#include <strings.h>

static const char *const JOB_NAMES[TAUT_JOB_COUNT] = {
    [TAUT_JOB_FIT] = "fit",         [TAUT_JOB_EVALUATE] = "evaluate",
    [TAUT_JOB_COMPARE] = "compare", [TAUT_JOB_FORECAST] = "forecast",
    [TAUT_JOB_PREDICT] = "predict", [TAUT_JOB_SCORE] = "score",
    [TAUT_JOB_INSPECT] = "inspect",
};

#define ON(job) (1U << TAUT_JOB_##job)

enum {
    SPLITTING = ON(EVALUATE) | ON(COMPARE),
    TUNING = SPLITTING | ON(FIT), /* which splits only to tune a penalty */
    ONE_MODEL = ON(FIT) | ON(EVALUATE),
    BACKTESTING = SPLITTING | ON(FORECAST),
    FITTING = ON(FIT) | BACKTESTING,
    JUDGING = FITTING | ON(SCORE),
    MODELLING = JUDGING | ON(PREDICT),
    EVERYWHERE = MODELLING | ON(INSPECT),
};

#define FIELD(name)                                                                                \
    .offset = offsetof(taut_options, name), .size = sizeof(((taut_options *)0)->name)
#define NO_FIELD .size = 0
#define OPTION(group_, name_, value_, type_, field, jobs_, ...)                                    \
    {                                                                                              \
        .group = (group_), .name = (name_), .value = (value_), .type = TAUT_OPTION_##type_, field, \
        .jobs = (jobs_), .help = __VA_ARGS__                                                       \
    }

// NOLINTBEGIN(bugprone-sizeof-expression): the size of a field that is a pointer is meant
static const taut_option OPTIONS[] = {
    OPTION("Fitting", "loss", "LOSS", LIST, FIELD(loss), FITTING,
           "`squared` (the default), or `absolute`, which resists outliers; `compare` also takes "
           "`squared,absolute`, or `squared,quantile` with `--quantile`",
           .choices = "squared absolute"),
    OPTION("Fitting", "quantile", "Q", SHARE, FIELD(quantile), FITTING,
           "fit this quantile of the target, such as `0.9`"),
    OPTION("Fitting", "weights", "COLUMN", TEXT, FIELD(weights), JUDGING,
           "weigh each row by this column"),
    OPTION("Fitting", "each", "COLUMNS", LIST, FIELD(each), FITTING,
           "fit each level of these columns, such as each shop, separately"),
    OPTION("Fitting", "original", NULL, FLAG, FIELD(original), FITTING,
           "with `log`, `log1p` or `sqrt` on the left, give errors and predictions in the column's "
           "own units; `forecast` implies it"),
    OPTION("Fitting", "solver", "SOLVER", TEXT, FIELD(solver), FITTING,
           "`exact` (the default), or `gd` for gradient descent", .choices = "exact gd"),
    OPTION("Fitting", "coef", "V,V,...", LIST, FIELD(coef), ONE_MODEL,
           "judge these coefficients, intercept first, and fit nothing", .refused_by = ON(COMPARE)),
    OPTION("Fitting", "impute", NULL, FLAG, FIELD(impute), FITTING,
           "use and predict the rows that have missing cells or new levels too, by filling them in "
           "from the fitted rows"),

    OPTION("Penalties", "penalty", "KIND", LIST, FIELD(penalty), FITTING,
           "shrink the coefficients: `ridge`, `lasso` or `elastic`; `compare` takes a list, which "
           "may hold `none`",
           .choices = "ridge lasso elastic none"),
    OPTION("Penalties", "lambda", "STRENGTH", AMOUNT_OR_WORD, FIELD(lambda), FITTING,
           "the penalty's strength: a number; or, by ten folds of the fitted rows, the best "
           "(`min`, the default) or the strongest that is about as good (`1se`)",
           .choices = "min 1se"),
    OPTION("Penalties", "alpha", "SHARE", SHARE, FIELD(alpha), FITTING,
           "the lasso's share of an `elastic` penalty (default `0.5`)"),

    OPTION("Uncertainty", "se", "KIND", TEXT, FIELD(se), FITTING,
           "standard errors: `classical` (the default), `hc1`, `hc3`, `cluster:COLUMN`, "
           "`cluster:A,B`, or over time `hac` or `hac:LAGS`; for "
           "other losses `nid` (the default) or `bootstrap`; or `none`",
           .choices = "classical hc1 hc3 cluster: hac nid bootstrap none"),
    OPTION("Uncertainty", "level", "LEVEL", SHARE, FIELD(level), MODELLING,
           "the confidence level of intervals (default `0.95`)"),
    OPTION("Uncertainty", "diagnostics", NULL, FLAG, FIELD(diagnostics), ON(FIT),
           "check the residuals, collinearity and the most influential rows"),
    OPTION("Uncertainty", "anova", NULL, FLAG, FIELD(anova), ONE_MODEL,
           "test each term as a whole, such as all the levels of a factor",
           .refused_by = ON(COMPARE) | ON(FORECAST)),
    OPTION("Uncertainty", "hypothesis", "EQUATION", REPEATED, FIELD(hypothesis), ONE_MODEL,
           "test a claim about the coefficients, such as `'a = b'`; a comma joins claims in one "
           "test; may be repeated",
           .refused_by = ON(COMPARE) | ON(FORECAST)),
    OPTION("Uncertainty", "covariance", NULL, FLAG, FIELD(covariance), ONE_MODEL,
           "give the covariance of the coefficients", .refused_by = ON(COMPARE) | ON(FORECAST)),
    OPTION("Uncertainty", "seed", "N", SEED, FIELD(seed), FITTING,
           "the seed of random splits and of the bootstrap (default `0`)"),

    OPTION("Time", "time", "COLUMN", TEXT, FIELD(time), MODELLING,
           "the column that lags go by, and whose latest values are held out (default: the first "
           "date column, or the model's)"),
    OPTION("Time", "series", "COLUMNS", LIST, FIELD(series), MODELLING,
           "the columns that tell series apart, such as `Shop,Item` (default: none, or the "
           "model's)"),
    OPTION("Time", "horizon", "SPAN", TIME, FIELD(horizon), BACKTESTING,
           "how far ahead the model must predict: `3h`, `7d`, `4w`, `12m` or a count of steps "
           "(default: the whole test window, or future)"),
    OPTION("Time", "season", "SPAN", TIME, FIELD(season), BACKTESTING,
           "the season of the naive forecast (default: `7d` for hours and days, `52w` for weeks, "
           "`12m` for months and quarters)"),
    OPTION("Time", "future", "FILE", INPUT, FIELD(future), ON(FORECAST),
           "predict the rows of this file"),

    OPTION("Splitting", "random", NULL, FLAG, FIELD(random), TUNING, "hold out rows at random"),
    OPTION("Splitting", "group", "COLUMN", TEXT, FIELD(group), TUNING,
           "hold out whole groups, such as shops, at random"),
    OPTION("Splitting", "last", NULL, FLAG, FIELD(last), TUNING,
           "hold out the last rows of the file"),
    OPTION("Splitting", "test", "SIZE", TIME, FIELD(test), SPLITTING,
           "how much to hold out: `20%` (the default), `0.2`, a count of rows, or a span such as "
           "`28d`"),
    OPTION("Splitting", "test-from", "VALUE", TIME, FIELD(test_from), SPLITTING,
           "hold out this time value and all later ones"),
    OPTION("Splitting", "test-file", "FILE", INPUT, FIELD(test_source), SPLITTING,
           "train on all of DATA and test on this file"),
    OPTION("Splitting", "gap", "N", AMOUNT, FIELD(gap), SPLITTING,
           "leave out the training rows in the N days before the test rows; without dates, N "
           "counts the column's units, or rows"),
    OPTION("Splitting", "folds", "K", COUNT, FIELD(folds), BACKTESTING,
           "cross-validate in K folds, or backtest K windows with `--time` or `--last`; `loo` "
           "leaves out one row at a time",
           .choices = "5 10 loo"),

    OPTION("Judging", "curve", NULL, FLAG, FIELD(curve), ON(EVALUATE),
           "show how the errors change as the training set grows", .refused_by = ON(COMPARE)),
    OPTION("Judging", "by", "EXPR", TEXT, FIELD(by), ON(EVALUATE) | ON(SCORE),
           "show the test error for each level of this column, or of an expression such as "
           "`weekday(Date)`",
           .refused_by = ON(COMPARE)),
    OPTION("Judging", "metric", "METRIC", TEXT, FIELD(metric), ON(FIT) | ON(COMPARE),
           "rank by `rmse`, `mae` or `check` (default: the first loss's own); for `fit`, "
           "`mae` adds that error, which costs least squares another pass",
           .choices = "rmse mae check", .refused_by = ON(EVALUATE)),
    OPTION("Judging", "target", "COLUMN", TEXT, NO_FIELD, ON(INSPECT),
           "show each column's correlation with this one", .command_only = true),

    OPTION("Output", "json", NULL, FLAG, NO_FIELD, EVERYWHERE & ~ON(PREDICT),
           "print JSON, with numbers in full", .command_only = true),
    OPTION("Output", "all-levels", NULL, FLAG, FIELD(all_levels), ONE_MODEL | ON(FORECAST),
           "list every level of a long factor, which is otherwise folded into one line"),
    OPTION("Output", "save", "MODEL", OUTPUT, NO_FIELD, ONE_MODEL | ON(FORECAST),
           "save the model, for `predict` and `score`", .format = "json"),
    OPTION("Output", "refit", NULL, FLAG, FIELD(refit), SPLITTING,
           "after scoring, fit again on all rows; `--folds` implies it"),
    OPTION("Output", "will-save", NULL, FLAG, FIELD(will_save), ON(EVALUATE),
           "the model will be saved later, so note if it omits the latest rows",
           .not_in_command = true),
    OPTION("Output", "charts", NULL, FLAG, FIELD(charts), JUDGING | ON(INSPECT),
           "keep some rows, so that a report written later has its charts", .not_in_command = true),
    OPTION("Output", "report", "FILE", OUTPUT, NO_FIELD, JUDGING | ON(INSPECT),
           "write a self-contained HTML report with charts", .format = "html"),
    OPTION("Output", "plots", "DIR", OUTPUT, NO_FIELD, JUDGING,
           "write the report's charts into this folder as SVG files"),
    OPTION("Output", "output", "FILE", OUTPUT, FIELD(held_out),
           ON(EVALUATE) | ON(FORECAST) | ON(PREDICT),
           "write the predictions here; for `evaluate`, those of the held-out rows",
           .format = "csv", .letter = 'o', .refused_by = ON(COMPARE)),
    OPTION("Output", "interval", "KIND", SWITCH, FIELD(interval), ON(PREDICT),
           "add each prediction's interval, as `low` and `high`; with `mean`, the interval for the "
           "mean of such rows",
           .choices = "prediction mean"),
    OPTION("Output", "quantity", "KIND", TEXT, FIELD(quantity), ON(PREDICT),
           "what to give for each row: its `prediction` (the default), `residual` or `leverage`",
           .choices = "prediction residual leverage"),
    OPTION("Output", "keep", "COLUMNS", LIST, FIELD(keep), ON(EVALUATE) | ON(PREDICT),
           "copy these columns, separated by commas, or `all`, beside the predictions",
           .choices = "all"),
    OPTION("Output", "verbatim", NULL, FLAG, FIELD(verbatim),
           ON(EVALUATE) | ON(FORECAST) | ON(PREDICT),
           "put no apostrophe before copied text that a spreadsheet would run as a formula"),

    OPTION("Reading", "where", "EXPR", TEXT, FIELD(where), MODELLING,
           "use only the rows for which this holds, such as `'Sales > 0 & Shop != \"North\"'`; "
           "`predict` writes `NA` for the others",
           .refused_by = ON(INSPECT)),
    OPTION("Reading", "delimiter", "CHAR", TEXT, FIELD(delimiter), EVERYWHERE,
           "the character between cells (default: detected)"),
    OPTION("Reading", "decimal", "CHAR", TEXT, FIELD(decimal), EVERYWHERE,
           "the decimal mark, a point or a comma (default: detected)", .choices = ". ,"),
    OPTION("Reading", "na", "TOKEN", REPEATED, FIELD(na), EVERYWHERE,
           "treat this cell as missing too; may be repeated"),
    OPTION("Reading", "date-format", "FORMAT", TEXT, FIELD(date_format), EVERYWHERE,
           "how dates are written, as for strptime: `%d/%m/%Y`"),
    OPTION("Reading", "encoding", "NAME", TEXT, FIELD(encoding), EVERYWHERE,
           "the file's encoding if it is not UTF-8, such as `windows-1252`",
           .choices = "latin1 windows-1252 utf-16"),
    OPTION("Reading", "skip", "N", COUNT, FIELD(skip), EVERYWHERE,
           "skip N lines before the header (default: detected)"),
    OPTION("Reading", "no-header", NULL, FLAG, FIELD(no_header), EVERYWHERE,
           "the first row is data; call the columns `V1`, `V2`, ..."),
    OPTION("Reading", "sheet", "NAME", COUNT, FIELD(sheet), EVERYWHERE,
           "the sheet of an .xlsx workbook, by name or number"),

    OPTION("Other", "threads", "N", THREADS, FIELD(threads), EVERYWHERE,
           "how many threads to use (default: one for each CPU available)"),
    OPTION("Other", "help", NULL, FLAG, NO_FIELD, EVERYWHERE,
           "show the command's options and examples", .letter = 'h', .command_only = true),
};
// NOLINTEND(bugprone-sizeof-expression)

_Static_assert(COUNT_OF(OPTIONS) <= TAUT_MOST_OPTIONS, "raise TAUT_MOST_OPTIONS");

const char *taut_job_name(taut_job job) {
    return JOB_NAMES[job];
}

const taut_option *taut_option_at(size_t index) {
    return index < COUNT_OF(OPTIONS) ? &OPTIONS[index] : NULL;
}

/* ---- Refusing ------------------------------------------------------------------------------- */

taut_status taut_option_check(const taut_option *option, taut_job job, taut_error *error) {
    if (option->jobs >> job & 1)
        return TAUT_OK;
    char takers[sizeof error->hint] = "";
    size_t length = 0;
    for (taut_job other = 0; other < TAUT_JOB_COUNT; other++)
        if (option->jobs >> other & 1)
            length += (size_t)print_to(takers + length, sizeof takers - length, "%s%s",
                                       length ? ", " : "", JOB_NAMES[other]);
    return FAIL(error, TAUT_BAD_USAGE, "--%s does not apply to %s\nit is for: %s", option->name,
                JOB_NAMES[job], takers);
}

static bool is_set(const taut_option *option, const taut_options *options) {
    static const taut_options unset;
    return memcmp((const char *)options + option->offset, &unset, option->size) != 0;
}

taut_status options_check(taut_job job, const taut_options *options, taut_error *error) {
    for (size_t i = 0; options && i < COUNT_OF(OPTIONS); i++)
        if (OPTIONS[i].refused_by >> job & 1 && is_set(&OPTIONS[i], options))
            return taut_option_check(&OPTIONS[i], job, error);
    return TAUT_OK;
}

taut_status taut_options_check_idle(const taut_options *options, taut_job job, taut_error *error) {
    Dd given;
    bool tunes = options->penalty && strcasecmp(options->penalty, "none") != 0 &&
                 (!options->lambda || !decimal_read(text_of(options->lambda), &given));
    for (size_t i = 0; job == TAUT_JOB_FIT && !tunes && i < COUNT_OF(OPTIONS); i++)
        if (OPTIONS[i].jobs == TUNING && is_set(&OPTIONS[i], options))
            return FAIL(error, TAUT_BAD_USAGE,
                        "--%s does not apply to fit, unless it tunes a --penalty\n"
                        "to hold rows out, use evaluate or compare",
                        OPTIONS[i].name);
    return TAUT_OK;
}
