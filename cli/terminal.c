#include "terminal.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* ---- Messages ------------------------------------------------------------------------------- */

void fill_error(taut_error *error, taut_status status, const char *hint, const char *format, ...) {
    *error = (taut_error){.status = status};
    snprintf(error->hint, sizeof error->hint, "%s", hint);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

static bool is_capable_terminal(int fd) {
    const char *terminal = getenv("TERM");
    return terminal && strcmp(terminal, "dumb") != 0 && isatty(fd);
}

bool wants_colour(int fd) {
    const char *refusal = getenv("NO_COLOR");
    return !(refusal && *refusal) && is_capable_terminal(fd);
}

/* Messages quote users' text, in which a control character could command the terminal. In UTF-8 the
 * second range of them is C2 80 to C2 9F. */
static void print_message(const char *label, const char *colour, const char *message) {
    if (wants_colour(STDERR_FILENO))
        fprintf(stderr, "\033[%sm%s:\033[0m ", colour, label);
    else
        fprintf(stderr, "%s: ", label);
    for (const unsigned char *next = (const unsigned char *)message; *next; next++) {
        bool second_range = next[0] == 0xC2 && (next[1] & 0xE0) == 0x80;
        fputc(second_range || *next < ' ' || *next == 0x7F ? ' ' : *next, stderr);
        next += second_range;
    }
    fputc('\n', stderr);
}

void print_error(const taut_error *error) {
    print_message("taut", "1;31", error->message);
    if (error->hint[0])
        print_message("hint", "1;36", error->hint);
}

void print_note(const char *message) {
    print_message("note", "1;33", message);
}

void print_notes(const taut_result *result) {
    size_t count = 0;
    const taut_note *notes = taut_result_notes(result, &count);
    if (count > 0 && isatty(STDOUT_FILENO) && isatty(STDERR_FILENO))
        fputc('\n', stderr);
    for (size_t i = 0; i < count; i++)
        print_note(notes[i].message);
}

/* ---- Interruption --------------------------------------------------------------------------- */

static volatile sig_atomic_t interruption;

static void note_interruption(int number) {
    interruption = number;
}

/* The handler serves once, so a second Ctrl-C kills at once. What nohup ignores stays ignored. */
static void handle_interruptions(void (*handler)(int)) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction old;
        if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    }
}

void resume_interrupt(void) {
    if (interruption)
        raise(interruption);
}

/* ---- Progress ------------------------------------------------------------------------------- */

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static bool show_progress(void *context, int pass, double share) {
    static const char bar[] = "##############################";
    const int width = sizeof bar - 1;
    const double seconds_between_drawings = 0.1;
    Progress *progress = context;
    if (progress->on_terminal && seconds_now() >= progress->next_drawing) {
        fprintf(stderr, "\rpass %d  [%-*.*s] %3.0f%%\033[K", pass, width, (int)(share * width), bar,
                100 * share);
        fflush(stderr);
        progress->drawn = true;
        progress->next_drawing = seconds_now() + seconds_between_drawings;
    }
    return !interruption;
}

void watch_job(Progress *progress, taut_options *options) {
    const double quiet_seconds = 0.5;
    *progress = (Progress){.on_terminal = is_capable_terminal(STDERR_FILENO),
                           .next_drawing = seconds_now() + quiet_seconds};
    options->progress = show_progress;
    options->progress_context = progress;
    handle_interruptions(note_interruption);
}

taut_status stop_watching(Progress *progress, taut_status status) {
    handle_interruptions(SIG_DFL);
    if (progress->drawn) {
        fputs("\r\033[K", stderr);
        fflush(stderr);
    }
    return interruption ? TAUT_CANCELLED : status;
}
