/* Expressions compiled to a list of steps, each of which computes a whole column of a batch. */
#pragma once

#include "formula/expression.h"
#include "table/source.h"

/* The step that computes a column. Equal expressions share one. */
typedef size_t Slot;

typedef struct {
    /* OP_COLUMN takes the numbers of want `left`. A comparison with `text`, or with `on_labels`
     * alone, compares the labels of want `left` with that text, or with want `right`. */
    Operation operation;
    size_t left, right;
    Dd constant;
    const char *text;
    bool on_labels;
} Step;

typedef struct {
    Arena *arena;
    const Schema *schema;
    Want *wants;
    size_t want_count, want_capacity;
    Step *steps;
    size_t step_count, step_capacity;
    uint32_t *index; /* steps by hash, each plus 1 */
    size_t index_capacity;
    uint32_t *wants_by_column; /* for each column and form, the want plus 1 */
} Program;

taut_status program_want(Program *program, size_t column, ColumnForm form, size_t *want,
                         taut_error *error);
taut_status program_add(Program *program, Step step, Slot *slot, taut_error *error);

/* A number for each row. Dates count days. */
taut_status program_compile(Program *program, const Expression *expression, Slot *slot,
                            taut_error *error);

/* A number column's values, or a date column's seconds. */
taut_status program_load(Program *program, size_t column, Slot *slot, taut_error *error);

/* One thread's room for running a program. */
typedef struct {
    const Program *program;
    size_t step_count;
    bool precise;
    Numbers *slots;
    double **storage; /* for each step that computes: high words, then low words if precise */
} Machine;

/* Prepares to run the first `step_count` steps. */
taut_status machine_init(Machine *machine, const Program *program, size_t step_count, bool precise,
                         Arena *arena, taut_error *error);

void machine_run(Machine *machine, const Batch *batch);
