#include "terminal.h"

#include <errno.h>
#include <pthread.h>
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

static void print_message(const char *label, const char *colour, const char *message) {
    if (wants_colour(STDERR_FILENO))
        fprintf(stderr, "\033[%sm%s:\033[0m ", colour, label);
    else
        fprintf(stderr, "%s: ", label);
    char *printable = strdup(message);
    if (printable)
        fwrite(printable, 1, taut_make_printable(printable, strlen(printable)), stderr);
    else
        fputs("out of memory", stderr);
    fputc('\n', stderr);
    free(printable);
}

void print_error(const taut_error *error) {
    print_message("taut", "1;31", error->message);
    if (error->hint[0])
        print_message("hint", "1;36", error->hint);
}

void print_notes(const taut_result *result) {
    size_t count = 0;
    const taut_note *notes = taut_result_notes(result, &count);
    if (count > 0 && isatty(STDOUT_FILENO) && isatty(STDERR_FILENO))
        fputc('\n', stderr);
    for (size_t i = 0; i < count; i++)
        print_message("note", "1;33", notes[i].message);
}

/* ---- Data on a terminal --------------------------------------------------------------------- */

static int write_screened(void *context, const char *bytes, size_t length) {
    Screen *screen = context;
    char *line = realloc(screen->line, screen->length + length + 1);
    if (!line)
        return ENOMEM;
    screen->line = line;
    int number = 0;
    for (size_t i = 0; i < length && !number; i++) {
        if (bytes[i] != '\n') {
            line[screen->length++] = bytes[i];
            continue;
        }
        size_t kept = taut_make_printable(line, screen->length);
        line[kept] = '\n';
        screen->length = 0;
        number = screen->terminal.write(screen->terminal.context, line, kept + 1);
    }
    return number;
}

taut_writer screen_writer(Screen *screen, taut_writer terminal) {
    screen->terminal = terminal;
    return (taut_writer){write_screened, screen};
}

void screen_free(Screen *screen) {
    free(screen->line);
}

/* ---- Interruption --------------------------------------------------------------------------- */

static volatile sig_atomic_t interruption;

static void note_interruption(int number) {
    interruption = number;
}

/* The commit blocks signals on the command's thread alone. A host's other threads must not die of
 * one in the middle of it. */
static pthread_t command_thread;

static void pass_to_command_thread(int number) {
    pthread_kill(command_thread, number);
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
    command_thread = pthread_self();
    handle_interruptions(pass_to_command_thread);
    if (progress->drawn) {
        fputs("\r\033[K", stderr);
        fflush(stderr);
    }
    return interruption ? TAUT_CANCELLED : status;
}
