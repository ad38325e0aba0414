/* The command tables, written out for people and for shells. All of it goes to standard output. */
#pragma once

#include "commands.h"

void print_overview(void);
void print_command_help(taut_job command);

/* Prints "man", "markdown" or "bash". Returns false if `kind` is none of them. */
bool print_generated(const char *kind);
