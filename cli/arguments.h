/* A command line, parsed. */
#pragma once

#include "commands.h"
#include "taut.h"

typedef struct {
    CommandId command;
    const char *data;
    const char *model;
    const char *const *formulas; /* ends with NULL */
    taut_options options;
    const char *own[OWN_COUNT]; /* NULL if not given; "" for a flag that was */
} Request;

taut_status find_command(const char *name, CommandId *command, taut_error *error);

/* `words` starts with the command's name. It is rearranged, and the request points into it. */
taut_status parse_request(int count, char **words, Request *request, taut_error *error);
