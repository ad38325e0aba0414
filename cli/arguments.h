/* A command line, parsed. */
#pragma once

#include "commands.h"
#include "taut.h"

typedef struct {
    taut_job command;
    const char *data;
    const char *model;
    const char *const *formulas; /* ends with NULL */
    taut_options options;

    /* The options that the command acts on itself. A flag that was given is "". */
    const char *test_file, *future, *target, *json, *save, *report, *plots, *output, *help;
} Request;

taut_status find_command(const char *name, taut_job *command, taut_error *error);

/* `words` starts with the command's name. It is rearranged, and the request points into it. */
taut_status parse_request(int count, char **words, Request *request, taut_error *error);
