/* The person at the keyboard: errors, notes, progress and Ctrl-C. */
#pragma once

#include "taut.h"

/* Returns from the calling function if `call` fails. */
#define CHECK(call)                                                                                \
    do {                                                                                           \
        taut_status checked = (call);                                                              \
        if (checked != TAUT_OK)                                                                    \
            return checked;                                                                        \
    } while (0)

/* Fills `error` and yields `status`. The hint may be "". */
#define REFUSE(error, status, hint, ...) (fill_error(error, status, hint, __VA_ARGS__), (status))

void fill_error(taut_error *error, taut_status status, const char *hint, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

bool wants_colour(int fd);
void print_error(const taut_error *error);
void print_notes(const taut_result *result);

/* CSV and JSON carry users' text as it is. On their way to a terminal, a screen makes each whole
 * line printable. It starts zeroed. */
typedef struct {
    taut_writer terminal;
    char *line;
    size_t length;
} Screen;

taut_writer screen_writer(Screen *screen, taut_writer terminal);
void screen_free(Screen *screen);

typedef struct {
    bool on_terminal;
    bool drawn;
    double next_drawing; /* seconds on the monotonic clock */
} Progress;

/* Between these two calls a job that was given `options` shows its progress, and Ctrl-C cancels it
 * instead of killing the process. The second returns TAUT_CANCELLED after a Ctrl-C. */
void watch_job(Progress *progress, taut_options *options);
taut_status stop_watching(Progress *progress, taut_status status);

/* Dies of the signal that cancelled a job, if one did, so that a calling script stops too. */
void resume_interrupt(void);
