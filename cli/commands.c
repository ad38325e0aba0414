/* In this file's prose, backticks mark what is typed. */
#include "commands.h"

#include <stdio.h>
#include <string.h>

const char tagline[] = "linear regression, and an honest estimate of how well it predicts";

const Command commands[TAUT_JOB_COUNT] = {
    [TAUT_JOB_FIT] =
        {"DATA FORMULA",
         "fit a formula on every usable row",
         "Fits FORMULA on every usable row of DATA, and prints the coefficients, how certain "
         "they are, and the error on those same rows.",
         {{"One feature", "taut fit tips.csv 'tip ~ total_bill'"},
          {"Every other column, saving the model", "taut fit tips.csv 'tip ~ .' --save model.json"},
          {"A line that outliers do not pull",
           "taut fit tips.csv 'tip ~ total_bill + day' --loss absolute"},
          {"Robust standard errors, and checks of the fit",
           "taut fit tips.csv 'tip ~ total_bill * day' --se hc3 --diagnostics"}}},
    [TAUT_JOB_EVALUATE] =
        {"DATA FORMULA",
         "measure a formula's error on held-out rows",
         "Splits the rows, fits FORMULA on the training rows, and scores the others "
         "against a baseline that always predicts the training mean, or for other losses "
         "the median or quantile. With no split option it holds out the latest 20% by the "
         "first date column or, if there is none, a random 20%.",
         {{"Hold out the latest dates", "taut evaluate sales.csv 'Sales ~ Temperature + Rainfall'"},
          {"Backtest six forecasts of four weeks each",
           "taut evaluate sales.csv 'Sales ~ .' --time Date --test 28d --folds 6"},
          {"Cross-validate, and see where the model fails",
           "taut evaluate tips.csv 'tip ~ total_bill' --folds 10 --by day"},
          {"Write a report with charts",
           "taut evaluate sales.csv 'Sales ~ .' --report report.html"}}},
    [TAUT_JOB_COMPARE] =
        {"DATA FORMULA...",
         "rank several formulas or losses",
         "Evaluates each FORMULA under each loss, on the same rows and the same split, and ranks "
         "them, best first. The formulas must have the same left side, or be of `y`, `log(y)`, "
         "`log1p(y)` or `sqrt(y)` for one column, which implies `--original`.",
         {{"Does rainfall help?",
           "taut compare sales.csv 'Sales ~ Temperature' 'Sales ~ Temperature + Rainfall'"},
          {"Which loss gives the smaller average error?",
           "taut compare tips.csv 'tip ~ total_bill' --loss squared,absolute --metric mae"}}},
    [TAUT_JOB_FORECAST] =
        {"DATA FORMULA",
         "predict what comes next, with intervals",
         "Backtests FORMULA against naive forecasts, fits it on all history, and predicts the "
         "future: the rows of `--future`, or the rows after each series' last target, or with "
         "`--horizon` alone new times. The intervals come from the backtest's errors.",
         {{"Next week, from the past alone",
           "taut forecast sales.csv 'Sales ~ lag(Sales, 1d) + fourier(Date, 2)' --horizon 7d"},
          {"For each shop, given the weather forecast",
           "taut forecast shops.csv 'log(Sales) ~ Shop + Temp' --series Shop --future "
           "next-week.csv"}}},
    [TAUT_JOB_PREDICT] =
        {"MODEL DATA",
         "predict each row with a saved model",
         "Writes CSV with one row for every row of DATA, in order, and `NA` where there is "
         "no prediction. MODEL is a file that `--save` wrote. It fails if no row can be predicted.",
         {{"Predictions alone", "taut predict model.json tips.csv"},
          {"With intervals, beside the input's columns",
           "taut predict model.json tips.csv --interval --keep all -o predictions.csv"}}},
    [TAUT_JOB_SCORE] =
        {"MODEL DATA",
         "measure a saved model's error on other data",
         "Measures the error of MODEL on the rows of DATA, against the baseline that was "
         "saved with it.",
         {{"Is the model still good?", "taut score model.json tips.csv"},
          {"On some rows only", "taut score model.json tips.csv --where 'size >= 4'"}}},
    [TAUT_JOB_INSPECT] =
        {"DATA",
         "show how a file reads, column by column",
         "Shows how DATA reads: its dialect, and each column's type, missing cells, range "
         "or levels, and any cells that would stop a fit.",
         {{"Check a file before fitting", "taut inspect sales.csv"},
          {"Which columns move with the target?", "taut inspect sales.csv --target Sales"}}},
};

const Topic topics[] = {
    {"Data", "DATA is a CSV file, which may be compressed with gzip, an .xlsx workbook, or `-` for "
             "standard input. A folder of such files, or a pattern in quotes such as "
             "`'sales/2025-*.csv'`, is one table."},
    {"Formulas",
     "A FORMULA is in R's notation, in quotes, such as `'y ~ a + b'`. A dot stands for every other "
     "column, `a:b` for an interaction, and `a * b` for both columns and their interaction; `0 +` "
     "drops the intercept. Text columns are categories. After a bar, as in `'y ~ x | firm + "
     "year'`, "
     "each level of a column gets an effect that is fitted but not listed. The functions are "
     "`log`, `log1p`, `log2`, `log10`, `exp`, `sqrt`, `abs`, `sin`, `cos`, `pmin(x, 30)`, "
     "`pmax(x, 0)`, `fill(x, 0)`, `poly(x, 2)`, the spline `ns(x, 4)`, `I(a / b)` and `factor`; of "
     "dates, `year`, `quarter`, `month`, `week`, `day`, `weekday`, `hour` and `fourier(Date, 2)`; "
     "and of a series' past, `lag(x, 7d)` and `moving_mean(x, 28d)`. Put backticks around a name "
     "with spaces."},
    {"Output",
     "Results go to standard output. Notes, errors and, on a terminal, progress go to standard "
     "error. A run's files change together or not at all. An output that is also an input is "
     "refused, and so is a name that promises another format, such as `next.xlsx`. An output "
     "called `-` goes to standard output, in place of the summary."},
    {"Exit status", "0 when done, 1 for bad data, a bad formula or model, or a failure to read or "
                    "write, and 2 for bad usage."},
    {"Environment",
     "`NO_COLOR` turns colour off. `TAUT_KERNEL` set to `baseline` or `avx2` uses lesser vector "
     "instructions than the CPU has; `taut --version` names the set in use. `TMPDIR` is where "
     "piped or compressed input, long piped output, and what does not fit in memory wait in "
     "unnamed files."},
    {0},
};

const taut_option *option_after(const taut_option *option) {
    size_t index = option ? option_index(option) + 1 : 0;
    while ((option = taut_option_at(index)) && option->not_in_command)
        index++;
    return option;
}

bool opens_group(const taut_option *option, const char **heading) {
    bool opens = strcmp(option->group, *heading) != 0;
    *heading = option->group;
    return opens;
}

Label option_label(const taut_option *option) {
    Label label;
    char letter[] = {'-', option->letter, ',', ' ', '\0'};
    bool optional = option->type == TAUT_OPTION_SWITCH;
    snprintf(label.text, sizeof label.text, "%s--%s%s%s%s", option->letter ? letter : "",
             option->name,
             optional        ? "[="
             : option->value ? " "
                             : "",
             option->value ? option->value : "", optional ? "]" : "");
    return label;
}

Label option_commands(const taut_option *option) {
    Label label = {"all"};
    bool everywhere = option->jobs == (1U << TAUT_JOB_COUNT) - 1;
    size_t length = 0;
    for (taut_job id = 0; id < TAUT_JOB_COUNT && !everywhere; id++)
        if (option_applies(option, id))
            length += (size_t)snprintf(label.text + length, sizeof label.text - length, "%s%s",
                                       length ? ", " : "", taut_job_name(id));
    return label;
}
