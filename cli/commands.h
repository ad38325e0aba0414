/* The commands and their options, as tables. Parsing, --help, the manual pages and shell completion
 * all come from here. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum { FIT, EVALUATE, COMPARE, PREDICT, SCORE, INSPECT, COMMAND_COUNT } CommandId;

typedef struct {
    const char *purpose;
    const char *line;
} Example;

enum { MOST_EXAMPLES = 4 };

typedef struct {
    const char *name;
    const char *operands;
    const char *summary;
    const char *description;
    Example examples[MOST_EXAMPLES + 1]; /* ends with an empty one */
} Command;

extern const Command commands[COMMAND_COUNT];

/* The options that the command acts on itself. It hands the others to the library, by name. */
typedef enum {
    FOR_LIBRARY,
    OWN_TEST_FILE,
    OWN_TARGET,
    OWN_JSON,
    OWN_SAVE,
    OWN_REPORT,
    OWN_PLOTS,
    OWN_OUTPUT,
    OWN_SHEET,
    OWN_HELP,
    OWN_COUNT,
} OwnOption;

typedef struct {
    const char *name;
    const char *value; /* what help calls it; NULL for a flag */
    unsigned commands; /* a bit for each CommandId that takes it */
    const char *help;
    const char *group;   /* set on the first option under each heading */
    const char *choices; /* words to complete the value with */
    OwnOption own;
    char letter;
    bool repeats;
} Option;

enum { MOST_OPTIONS = 64 };

extern const Option all_options[];
extern const size_t option_count;

static inline bool option_applies(const Option *option, CommandId command) {
    return option->commands >> command & 1;
}

/* What is true of every command. */
typedef struct {
    const char *heading;
    const char *text;
} Topic;

extern const char tagline[];
extern const Topic topics[]; /* ends with an empty one */

/* "-o, --output FILE" */
typedef struct {
    char text[80];
} Label;

Label option_label(const Option *option);

/* "fit, evaluate, compare" */
Label option_commands(const Option *option);
