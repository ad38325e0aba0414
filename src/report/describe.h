/* From a result to a document: what was done, the tables, and the verdict. */
#pragma once

#include "report/document.h"
#include "report/wording.h"

/* `document` is zeroed but for its arena and `is_page`. */
void describe_result(const taut_result *result, Document *document);

/* Its parts. Each adds nothing where it does not apply. */
void describe_coefficients(const taut_result *result, Document *document);
void describe_tests(const taut_result *result, Document *document);
void describe_method(const taut_result *result, Document *document);
void describe_diagnostics(const taut_result *result, Document *document);
void describe_split(const taut_result *result, Document *document);
void describe_errors(const taut_result *result, Document *document);
void describe_folds(const taut_result *result, Document *document);
void describe_levels(const taut_result *result, Document *document);
void describe_steps(const taut_result *result, Document *document);
void describe_forecasts(const taut_result *result, Document *document);
void describe_curve(const taut_result *result, Document *document);
void describe_ranking(const taut_result *result, Document *document);
void describe_inspection(const taut_result *result, Document *document);
void describe_verdict(const taut_result *result, Document *document);

/* The mean of a single series is both. */
bool naive_is_baseline(const taut_result *result, Naive naive);

/* A column of names, and those of an estimate with its standard error and interval. */
void add_estimate_columns(Section *table, const char *heading, double level);
void add_estimate(Section *table, const taut_coefficient *coefficient, const char *undefined);

void remark_on_slopes(Section *table, const taut_model *model);

/* The model's columns from `first` that share a line: one, or all those of a long factor. */
typedef struct {
    size_t count;
    const char *folded; /* that factor's term, or NULL */
} ColumnRun;

ColumnRun column_run(const taut_result *result, const Document *document, size_t first);
void add_folded_row(Section *table, ColumnRun run);
