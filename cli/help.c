/* --help */
#include "help.h"

#include <stdio.h>
#include <string.h>

enum { LINE_WIDTH = 80, OPTION_HELP_COLUMN = 24 };

/* What is in backticks stays on one line. */
static size_t word_length(const char *text) {
    size_t length = 0;
    for (bool typed = false; text[length] && (typed || text[length] != ' '); length++)
        typed ^= text[length] == '`';
    return length;
}

/* Prints prose without its backticks, from a cursor that already stands at `indent`. */
static void print_wrapped(const char *text, size_t indent) {
    size_t column = indent;
    while (*text) {
        size_t length = word_length(text);
        if (column > indent && column + 1 + length > LINE_WIDTH) {
            printf("\n%*s", (int)indent, "");
            column = indent;
        } else if (column > indent) {
            putchar(' ');
            column++;
        }
        for (const char *end = text + length; text < end; text++)
            if (*text != '`' && putchar(*text) != EOF)
                column++;
        text += strspn(text, " ");
    }
    putchar('\n');
}

static void print_example(const Example *example) {
    printf("  # %s\n  %s\n", example->purpose, example->line);
}

void print_overview(void) {
    printf("taut: %s\n\nUsage:\n", tagline);
    for (taut_job id = 0; id < TAUT_JOB_COUNT; id++)
        printf("  taut %-8s %-15s  %s\n", taut_job_name(id), commands[id].operands,
               commands[id].summary);
    printf("  taut %-24s  %s\n", "COMMAND --help", "show a command's options and examples");
    printf("  taut %-24s  %s\n", "--version", "show the version and the kernel set");
    printf("\nExamples:\n");
    print_example(&commands[TAUT_JOB_INSPECT].examples[0]);
    print_example(&commands[TAUT_JOB_EVALUATE].examples[0]);
    for (const Topic *topic = topics; topic->heading; topic++) {
        printf("\n%s:\n  ", topic->heading);
        print_wrapped(topic->text, 2);
    }
}

void print_command_help(taut_job command) {
    printf("Usage: taut %s %s [OPTION...]\n\n", taut_job_name(command), commands[command].operands);
    print_wrapped(commands[command].description, 0);
    printf("\nExamples:\n");
    for (const Example *example = commands[command].examples; example->line; example++)
        print_example(example);

    const char *heading = "";
    FOR_EACH_OPTION (option) {
        if (!option_applies(option, command))
            continue;
        if (opens_group(option, &heading))
            printf("\n%s:\n", heading);
        printf("  %-*s", OPTION_HELP_COLUMN - 2, option_label(option).text);
        print_wrapped(option->help, OPTION_HELP_COLUMN);
    }
    printf("\nFor formulas, file types and exit statuses, see taut --help.\n");
}
