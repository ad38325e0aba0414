/* Time in a table's series, counted in ticks. A tick is one step: the commonest interval between a
 * series' times. Months are all one length in ticks, and so are the days when the clocks change. */
#pragma once

#include "base/arena.h"
#include "formula/span.h"

/* Ticks that are nearer than this are the same. */
static const double TICK_ROUNDING = 1e-7;

typedef struct {
    bool dated;    /* keys are seconds, and otherwise plain numbers */
    TimeSpan step; /* of plain numbers it is IN_STEPS, with their interval as its length */
    double origin; /* the key at tick 0 */
} Clock;

/* Two neighbouring keys of one series. */
typedef struct {
    double earlier, later;
} KeyPair;

/* Sets the step from a sample of pairs, which it reorders. */
void clock_choose_step(Clock *clock, KeyPair *pairs, size_t count);

void clock_ticks(const Clock *clock, const double *keys, size_t count, double *ticks);

/* The key so many whole steps after another. */
double clock_key_after(const Clock *clock, double key, size_t steps);

/* A step in the keys' units, with a month at its mean length. */
double clock_step_length(const Clock *clock);

/* A span on a clock. Months that are no whole number of steps go by the calendar. */
typedef struct {
    double ticks; /* or the fewest that the months can be */
    int months;
} Reach;

/* False if the span is no multiple of the step. */
bool clock_reach(const Clock *clock, TimeSpan span, Reach *reach);

/* The same, with an error that calls the span `what`. */
taut_status clock_require_reach(const Clock *clock, TimeSpan span, const char *what, Reach *reach,
                                taut_error *error);

double clock_move_by_months(const Clock *clock, double tick, int months);

/* The tick that is `times` the reach later, or earlier if that is negative. */
static inline double clock_move(const Clock *clock, double tick, Reach reach, int times) {
    return reach.months ? clock_move_by_months(clock, tick, reach.months * times)
                        : tick + reach.ticks * times;
}

/* So many steps as an option would spell them: "7d". */
Grouped clock_spell(const Clock *clock, double steps);
