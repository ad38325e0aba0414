/* What a recursion steps through: the programs that it runs, and where their cells come from. */
#pragma once

#include "design/transform.h"
#include "forecast/recursion.h"

/* Where a request's cells come from: a lag, the prediction of the target, or else what is held of
 * the rows, by their places among the series' ends. */
typedef struct {
    Lag *lag;
    bool is_target;
    double *numbers;
    int32_t *codes;
    Text *labels; /* of the codes, if the program wants labels */
} Feed;

/* The design's program, or that of a track which sees the target. */
typedef struct {
    const Program *program;
    Feed *feeds; /* for each request */
} FedProgram;

typedef struct {
    Lags *lags;
    const Recursion *recursion;
    const Design *design; /* which needs no target, and has no condition */
    LeftSide left;
    FedProgram model;
    FedProgram *tracks; /* for each track; zeroed unless it is arithmetic that must be guessed */
    double **guesses;   /* for each track: its values among the ends, or NULL if they are known */
    Team team;
    struct Stepper *steppers; /* for each worker */
} Engine;

/* Set `lags`, `recursion` and `team` first. It reads the columns that the programs need. */
taut_status engine_plan(Engine *engine);
