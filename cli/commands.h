/* The commands, as a table. Parsing, --help, the manual pages and shell completion all come from
 * here and from the library's table of options. */
#pragma once

#include "taut.h"

typedef struct {
    const char *purpose;
    const char *line;
} Example;

enum { MOST_EXAMPLES = 4 };

typedef struct {
    const char *operands;
    const char *summary;
    const char *description;
    Example examples[MOST_EXAMPLES + 1]; /* ends with an empty one */
} Command;

extern const Command commands[TAUT_JOB_COUNT];

/* The command's options, in the order of help. The first comes after NULL, and NULL after the last.
 */
const taut_option *option_after(const taut_option *option);

#define FOR_EACH_OPTION(option)                                                                    \
    for (const taut_option *(option) = NULL; ((option) = option_after(option));)

static inline size_t option_index(const taut_option *option) {
    return (size_t)(option - taut_option_at(0));
}

static inline bool option_applies(const taut_option *option, taut_job command) {
    return option->jobs >> command & 1;
}

/* Whether `option` stands under another heading than `*heading`, which becomes its own. */
bool opens_group(const taut_option *option, const char **heading);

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

Label option_label(const taut_option *option);

/* "fit, evaluate, compare" */
Label option_commands(const taut_option *option);

static inline bool option_needs_value(const taut_option *option) {
    return option->value && option->type != TAUT_OPTION_SWITCH;
}
