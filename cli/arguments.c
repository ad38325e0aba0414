#include "arguments.h"

#include "terminal.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* What getopt_long returns, besides an option's letter. */
enum { OPERAND = 1, VALUE_MISSING = ':', FIRST_LONG_OPTION = 256 };

taut_status find_command(const char *name, taut_job *command, taut_error *error) {
    for (*command = 0; *command < TAUT_JOB_COUNT; ++*command)
        if (strcmp(name, taut_job_name(*command)) == 0)
            return TAUT_OK;
    return REFUSE(
        error, TAUT_BAD_USAGE,
        "start with fit, evaluate, compare, forecast, predict, score or inspect; see taut --help",
        "\"%s\" is not a command", name);
}

static int code_of(const taut_option *option) {
    return FIRST_LONG_OPTION + (int)option_index(option);
}

static const taut_option *option_with_code(int code) {
    FOR_EACH_OPTION (option)
        if (code == code_of(option) || (code && code == option->letter))
            return option;
    return NULL;
}

/* Every command's options are recognised, so that a misplaced one can be told from a misspelt. */
typedef struct {
    struct option names[TAUT_MOST_OPTIONS + 1];
    char letters[2 * TAUT_MOST_OPTIONS + 3];
} Grammar;

static void build_grammar(Grammar *grammar) {
    *grammar = (Grammar){.letters = "-:"};
    char *letter = grammar->letters + strlen(grammar->letters);
    struct option *name = grammar->names;
    FOR_EACH_OPTION (option) {
        int argument = option_needs_value(option) ? required_argument
                       : option->value            ? optional_argument
                                                  : no_argument;
        *name++ = (struct option){option->name, argument, NULL, code_of(option)};
        if (option->letter)
            *letter++ = option->letter;
        if (option->letter && option->value)
            *letter++ = ':';
    }
}

static taut_status refuse_word(taut_job command, int code, const char *word, taut_error *error) {
    char hint[sizeof error->hint];
    snprintf(hint, sizeof hint, "taut %s --help lists the options", taut_job_name(command));
    const taut_option *option = option_with_code(optopt);
    if (option && code == VALUE_MISSING)
        return REFUSE(error, TAUT_BAD_USAGE, hint, "--%s needs a value: %s", option->name,
                      option_label(option).text);
    if (option)
        return REFUSE(error, TAUT_BAD_USAGE, hint, "--%s takes no value", option->name);
    return REFUSE(error, TAUT_BAD_USAGE, hint, "there is no option %s", word);
}

/* getopt_long would take -output as -o with the file "utput". */
static taut_status refuse_single_dash(const char *word, taut_error *error) {
    if (word[0] != '-')
        return TAUT_OK;
    size_t length = strcspn(word + 1, "=");
    FOR_EACH_OPTION (option)
        if (strlen(option->name) == length && strncmp(word + 1, option->name, length) == 0)
            return REFUSE(error, TAUT_BAD_USAGE, "", "-%s needs two dashes: --%s", option->name,
                          option->name);
    return TAUT_OK;
}

/* NULL for an option that is handed to the library. */
static const char **own_place(Request *request, const taut_option *option) {
    const struct {
        const char *name;
        const char **place;
    } own[] = {{"test-file", &request->test_file}, {"target", &request->target},
               {"json", &request->json},           {"save", &request->save},
               {"report", &request->report},       {"plots", &request->plots},
               {"output", &request->output},       {"help", &request->help},
               {"future", &request->future}};
    for (size_t i = 0; i < sizeof own / sizeof *own; i++)
        if (strcmp(option->name, own[i].name) == 0)
            return own[i].place;
    return NULL;
}

static taut_status take_option(Request *request, const taut_option *option, bool again,
                               taut_error *error) {
    CHECK(taut_option_check(option, request->command, error));
    if (again && option_needs_value(option) && option->type != TAUT_OPTION_REPEATED)
        return REFUSE(error, TAUT_BAD_USAGE,
                      strcmp(option->name, "where") == 0 ? "join the conditions with &" : "",
                      "--%s is given more than once", option->name);
    /* `--save --json` has lost its value, and would otherwise write a file called --json. */
    if (option_needs_value(option) && strncmp(optarg, "--", 2) == 0 && optarg[2] >= 'a' &&
        optarg[2] <= 'z')
        return REFUSE(error, TAUT_BAD_USAGE, "", "--%s needs a value before %s", option->name,
                      optarg);
    const char **own = own_place(request, option);
    if (!own)
        return taut_options_set(&request->options, option->name, option->value ? optarg : NULL,
                                error);
    if (option->value && !*optarg)
        return REFUSE(error, TAUT_BAD_USAGE, "", "--%s has an empty value", option->name);
    *own = option->value ? optarg : "";
    return taut_option_check_path(option, *own, error);
}

static taut_status refuse_operands(taut_job id, const char *problem, const char *hint,
                                   taut_error *error) {
    char example[sizeof error->hint];
    snprintf(example, sizeof example, "%s: %s", hint, commands[id].examples[0].line);
    return REFUSE(error, TAUT_BAD_USAGE, example, "%s: %s takes %s", problem, taut_job_name(id),
                  commands[id].operands);
}

static taut_status take_operands(Request *request, const char *const *operands, size_t count,
                                 taut_error *error) {
    taut_job id = request->command;
    bool takes_model = id == TAUT_JOB_PREDICT || id == TAUT_JOB_SCORE;
    bool takes_formula = !takes_model && id != TAUT_JOB_INSPECT;
    size_t needed = id == TAUT_JOB_INSPECT ? 1 : 2;
    if (count < needed)
        return refuse_operands(id, "too few arguments", "for example", error);
    const char *after_data = count > needed ? operands[takes_model + 1] : NULL;
    if (after_data && access(after_data, F_OK) == 0)
        return REFUSE(
            error, TAUT_BAD_USAGE,
            "to read several files as one table, put their pattern in quotes: 'sales/*.csv'",
            "too many files: %s and %s", operands[takes_model], after_data);
    if (count > needed && id != TAUT_JOB_COMPARE)
        return refuse_operands(id, "too many arguments",
                               takes_formula ? "put the formula in quotes" : "for example", error);
    if (takes_formula && strchr(operands[0], '~') && !strchr(operands[1], '~'))
        return refuse_operands(id, "the data comes first", "for example", error);
    request->model = takes_model ? operands[0] : NULL;
    request->data = operands[takes_model];
    request->formulas = takes_formula ? operands + 1 : NULL;
    return TAUT_OK;
}

taut_status parse_request(int count, char **words, Request *request, taut_error *error) {
    *request = (Request){0};
    CHECK(find_command(words[0], &request->command, error));
    Grammar grammar;
    build_grammar(&grammar);
    bool given[TAUT_MOST_OPTIONS] = {false};

    /* Operands gather at the front, over words that have been read. */
    char **operands = words + 1;
    size_t operand_count = 0;
    optind = 0; /* starts getopt afresh, should a host program have used it */
    for (;;) {
        const char *word = words[optind ? optind : 1];
        int code = getopt_long(count, words, grammar.letters, grammar.names, NULL);
        const taut_option *option = option_with_code(code);
        if (code == -1)
            break;
        if (code == OPERAND) {
            operands[operand_count++] = optarg;
            continue;
        }
        CHECK(refuse_single_dash(word, error));
        if (!option)
            return refuse_word(request->command, code, word, error);
        CHECK(take_option(request, option, given[option_index(option)], error));
        given[option_index(option)] = true;
        if (request->help)
            return TAUT_OK;
    }
    while (optind < count)
        operands[operand_count++] = words[optind++];
    operands[operand_count] = NULL;
    CHECK(take_operands(request, (const char *const *)operands, operand_count, error));
    return taut_options_check_idle(&request->options, request->command, error);
}
