/* In this file's prose, backticks mark what is typed. */
#include "commands.h"

#include <stdio.h>

const char tagline[] = "linear regression, and an honest estimate of how well it predicts";

const Command commands[COMMAND_COUNT] = {
    [FIT] = {"fit",
             "DATA FORMULA",
             "fit a formula on every usable row",
             "Fits FORMULA on every usable row of DATA, and prints the coefficients, how certain "
             "they are, and the error on those same rows.",
             {{"One feature", "taut fit tips.csv 'tip ~ total_bill'"},
              {"Every other column, saving the model",
               "taut fit tips.csv 'tip ~ .' --save model.json"},
              {"A line that outliers do not pull",
               "taut fit tips.csv 'tip ~ total_bill + day' --loss absolute"},
              {"Robust standard errors, and checks of the fit",
               "taut fit tips.csv 'tip ~ total_bill * day' --se hc3 --diagnostics"}}},
    [EVALUATE] = {"evaluate",
                  "DATA FORMULA",
                  "measure a formula's error on held-out rows",
                  "Splits the rows, fits FORMULA on the training rows, and scores the others "
                  "against a baseline that always predicts the training mean, or for other losses "
                  "the median or quantile. With no split option it holds out the latest 20% by the "
                  "first date column or, if there is none, a random 20%.",
                  {{"Hold out the latest dates",
                    "taut evaluate sales.csv 'Sales ~ Temperature + Rainfall'"},
                   {"Backtest six forecasts of four weeks each",
                    "taut evaluate sales.csv 'Sales ~ .' --time Date --test 28d --folds 6"},
                   {"Cross-validate, and see where the model fails",
                    "taut evaluate tips.csv 'tip ~ total_bill' --folds 10 --by day"},
                   {"Write a report with charts",
                    "taut evaluate sales.csv 'Sales ~ .' --report report.html"}}},
    [COMPARE] =
        {"compare",
         "DATA FORMULA...",
         "rank several formulas or losses",
         "Evaluates each FORMULA under each loss, on the same rows and the same split, and ranks "
         "them, best first. The formulas must have the same left side.",
         {{"Does rainfall help?",
           "taut compare sales.csv 'Sales ~ Temperature' 'Sales ~ Temperature + Rainfall'"},
          {"Which loss gives the smaller average error?",
           "taut compare tips.csv 'tip ~ total_bill' --loss squared,absolute --metric mae"}}},
    [PREDICT] = {"predict",
                 "MODEL DATA",
                 "predict each row with a saved model",
                 "Writes CSV with one row for every row of DATA, in order, and `NA` where there is "
                 "no prediction. MODEL is a file that `--save` wrote. It does not remember reading "
                 "options such as `--na`, so give them again.",
                 {{"Predictions alone", "taut predict model.json tips.csv"},
                  {"With intervals, beside the input's columns",
                   "taut predict model.json tips.csv --interval --keep all -o predictions.csv"}}},
    [SCORE] = {"score",
               "MODEL DATA",
               "measure a saved model's error on other data",
               "Measures the error of MODEL on the rows of DATA, against the baseline that was "
               "saved with it.",
               {{"Is the model still good?", "taut score model.json tips.csv"},
                {"On some rows only", "taut score model.json tips.csv --where 'size >= 4'"}}},
    [INSPECT] = {"inspect",
                 "DATA",
                 "show how a file reads, column by column",
                 "Shows how DATA reads: its dialect, and each column's type, missing cells, range "
                 "or levels, and any cells that would stop a fit.",
                 {{"Check a file before fitting", "taut inspect sales.csv"},
                  {"Which columns move with the target?",
                   "taut inspect sales.csv --target Sales"}}},
};

#define ON(command) (1U << (command))

enum {
    SPLITTING = ON(EVALUATE) | ON(COMPARE),
    ONE_MODEL = ON(FIT) | ON(EVALUATE),
    FITTING = ON(FIT) | SPLITTING,
    MODELLING = FITTING | ON(PREDICT) | ON(SCORE),
    EVERYWHERE = MODELLING | ON(INSPECT),
};

#define OPTION(name_, value_, commands_, ...)                                                      \
    { .name = (name_), .value = (value_), .commands = (commands_), .help = __VA_ARGS__ }

const Option all_options[] = {
    OPTION("loss", "LOSS", FITTING,
           "`squared` (the default), or `absolute`, which resists outliers; `compare` also takes "
           "`squared,absolute`, or `squared,quantile` with `--quantile`",
           .group = "Fitting", .choices = "squared absolute"),
    OPTION("quantile", "Q", FITTING, "fit this quantile of the target, such as `0.9`"),
    OPTION("weights", "COLUMN", FITTING, "weigh each row by this column"),
    OPTION("solver", "SOLVER", FITTING, "`exact` (the default), or `gd` for gradient descent",
           .choices = "exact gd"),
    OPTION("coef", "V,V,...", ONE_MODEL,
           "judge these coefficients, intercept first, and fit nothing"),

    OPTION("se", "KIND", FITTING,
           "standard errors: `classical` (the default), `hc1`, `hc3` or `cluster:COLUMN`; for "
           "other losses `nid` (the default) or `bootstrap`; or `none`",
           .group = "Uncertainty", .choices = "classical hc1 hc3 cluster: nid bootstrap none"),
    OPTION("level", "LEVEL", MODELLING, "the confidence level of intervals (default `0.95`)"),
    OPTION("diagnostics", NULL, ON(FIT),
           "check the residuals, collinearity and the most influential rows"),
    OPTION("seed", "N", FITTING, "the seed of random splits and of the bootstrap (default `0`)"),

    OPTION("time", "COLUMN", SPLITTING, "hold out the latest values of this column",
           .group = "Splitting"),
    OPTION("random", NULL, SPLITTING, "hold out rows at random"),
    OPTION("group", "COLUMN", SPLITTING, "hold out whole groups, such as shops, at random"),
    OPTION("last", NULL, SPLITTING, "hold out the last rows of the file"),
    OPTION("test", "SIZE", SPLITTING,
           "how much to hold out: `20%` (the default), `0.2`, a count of rows, or a span such as "
           "`28d`"),
    OPTION("test-from", "VALUE", SPLITTING, "hold out this time value and all later ones"),
    OPTION("test-file", "FILE", SPLITTING, "train on all of DATA and test on this file",
           .own = OWN_TEST_FILE),
    OPTION("gap", "N", SPLITTING,
           "leave out the training rows in the N days before the test rows; without dates, N "
           "counts the column's units, or rows"),
    OPTION("folds", "K", SPLITTING,
           "cross-validate in K folds, or backtest K windows with `--time` or `--last`; `loo` "
           "leaves out one row at a time",
           .choices = "5 10 loo"),

    OPTION("curve", NULL, ON(EVALUATE), "show how the errors change as the training set grows",
           .group = "Judging"),
    OPTION("by", "COLUMN", ON(EVALUATE) | ON(SCORE),
           "show the test error for each level of this column"),
    OPTION("metric", "METRIC", ON(COMPARE),
           "rank by `rmse`, `mae` or `check` (default: the first loss's own)",
           .choices = "rmse mae check"),
    OPTION("target", "COLUMN", ON(INSPECT), "show each column's correlation with this one",
           .own = OWN_TARGET),

    OPTION("json", NULL, EVERYWHERE & ~ON(PREDICT), "print JSON, with numbers in full",
           .group = "Output", .own = OWN_JSON),
    OPTION("save", "MODEL", ONE_MODEL, "save the model, for `predict` and `score`",
           .own = OWN_SAVE),
    OPTION("refit", NULL, ON(EVALUATE),
           "after scoring, fit again on all rows; `--folds` implies it"),
    OPTION("report", "FILE", FITTING, "write a self-contained HTML report with charts",
           .own = OWN_REPORT),
    OPTION("plots", "DIR", FITTING, "write the report's charts into this folder as SVG files",
           .own = OWN_PLOTS),
    OPTION("output", "FILE", ON(EVALUATE) | ON(PREDICT),
           "write the predictions here; for `evaluate`, those of the held-out rows",
           .own = OWN_OUTPUT, .letter = 'o'),
    OPTION("interval", NULL, ON(PREDICT), "add each prediction's interval, as `low` and `high`"),
    OPTION("keep", "COLUMNS", ON(PREDICT), "copy these columns, separated by commas, or `all`",
           .choices = "all"),
    OPTION("verbatim", NULL, ON(PREDICT),
           "put no apostrophe before copied text that a spreadsheet would run as a formula"),

    OPTION("where", "EXPR", MODELLING,
           "use only the rows for which this holds, such as `'Sales > 0 & Shop != \"North\"'`; "
           "`predict` writes `NA` for the others",
           .group = "Reading"),
    OPTION("delimiter", "CHAR", EVERYWHERE, "the character between cells (default: detected)"),
    OPTION("decimal", "CHAR", EVERYWHERE,
           "the decimal mark, a point or a comma (default: detected)", .choices = ". ,"),
    OPTION("na", "TOKEN", EVERYWHERE, "treat this cell as missing too; may be repeated",
           .repeats = true),
    OPTION("date-format", "FORMAT", EVERYWHERE,
           "how dates are written, as for strptime: `%d/%m/%Y`"),
    OPTION("encoding", "NAME", EVERYWHERE,
           "the file's encoding if it is not UTF-8, such as `windows-1252`",
           .choices = "latin1 windows-1252 utf-16"),
    OPTION("skip", "N", EVERYWHERE, "skip N lines before the header (default: detected)"),
    OPTION("no-header", NULL, EVERYWHERE,
           "the first row is data; call the columns `V1`, `V2`, ..."),
    OPTION("sheet", "NAME", EVERYWHERE, "the sheet to read from an .xlsx workbook",
           .own = OWN_SHEET),

    OPTION("threads", "N", EVERYWHERE,
           "how many threads to use (default: one for each CPU available)", .group = "Other"),
    OPTION("help", NULL, EVERYWHERE, "show the command's options and examples", .own = OWN_HELP,
           .letter = 'h'),
};

const size_t option_count = sizeof all_options / sizeof *all_options;
_Static_assert(sizeof all_options / sizeof *all_options <= MOST_OPTIONS, "raise MOST_OPTIONS");

const Topic topics[] = {
    {"Data", "DATA is a CSV file, which may be compressed with gzip, an .xlsx workbook, or `-` for "
             "standard input."},
    {"Formulas",
     "A FORMULA is in R's notation, in quotes, such as `'y ~ a + b'`. A dot stands for every other "
     "column, `a:b` for an interaction, and `a * b` for both columns and their interaction; `0 +` "
     "drops the intercept. Text columns are categories. The functions are `log`, "
     "`log1p`, `exp`, `sqrt`, `abs`, `poly(x, 2)`, `I(a / b)`, `factor`, `year`, "
     "`month`, `weekday` and `hour`. Put backticks around a name with spaces."},
    {"Output",
     "Results go to standard output. Notes, errors and, on a terminal, progress go to standard "
     "error. Each output appears whole or not at all: a run that fails or is interrupted leaves "
     "existing files as they were. An output that is also an input is refused. An output called "
     "`-` goes to standard output, in place of the summary."},
    {"Exit status", "0 when done, 1 for bad data, a bad formula or model, or a failure to read or "
                    "write, and 2 for bad usage."},
    {"Environment",
     "`NO_COLOR` turns colour off. `TAUT_KERNEL` set to `baseline` or `avx2` uses lesser vector "
     "instructions than the CPU has; `taut --version` names the set in use. `TMPDIR` is where "
     "piped or compressed input, and long piped output, wait in unnamed files."},
    {0},
};

Label option_label(const Option *option) {
    Label label;
    char letter[] = {'-', option->letter, ',', ' ', '\0'};
    snprintf(label.text, sizeof label.text, "%s--%s%s%s", option->letter ? letter : "",
             option->name, option->value ? " " : "", option->value ? option->value : "");
    return label;
}

Label option_commands(const Option *option) {
    Label label = {"all"};
    size_t length = 0;
    for (CommandId id = 0; id < COMMAND_COUNT && option->commands != EVERYWHERE; id++)
        if (option_applies(option, id))
            length += (size_t)snprintf(label.text + length, sizeof label.text - length, "%s%s",
                                       length ? ", " : "", commands[id].name);
    return label;
}
