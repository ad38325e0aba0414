#include "command.h"

#include "help.h"
#include "run.h"
#include "terminal.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

enum { EXIT_DONE, EXIT_FAILED, EXIT_BAD_USAGE };

static bool is(const char *word, const char *expected) {
    return word && strcmp(word, expected) == 0;
}

static taut_status show_help(const char *topic, taut_error *error) {
    if (!topic) {
        print_overview();
        return TAUT_OK;
    }
    taut_job command = TAUT_JOB_FIT;
    CHECK(find_command(topic, &command, error));
    print_command_help(command);
    return TAUT_OK;
}

static taut_status dispatch(int count, char **words, const SourceOpener *opener,
                            taut_error *error) {
    if (count < 1)
        return REFUSE(error, TAUT_BAD_USAGE, "taut --help lists the commands, with examples",
                      "a command is needed, as in: taut evaluate sales.csv 'Sales ~ Temperature'");
    if (is(words[0], "--help") || is(words[0], "-h") || is(words[0], "help"))
        return show_help(words[1], error);
    if (is(words[0], "--version")) {
        printf("taut %s (%s kernels)\n", taut_version(), taut_kernel_name());
        return TAUT_OK;
    }
    if (is(words[0], "--generate")) {
        if (count == 2 && print_generated(words[1]))
            return TAUT_OK;
        return REFUSE(error, TAUT_BAD_USAGE, "", "--generate takes man, markdown or bash");
    }
    Request request;
    CHECK(parse_request(count, words, &request, error));
    return request.help ? show_help(words[0], error) : run_request(&request, opener, error);
}

int command_main(int argc, char **argv, const SourceOpener *opener) {
    static char message_buffer[BUFSIZ];
    setvbuf(stderr, message_buffer, _IOLBF, sizeof message_buffer);
    /* A limit on file sizes is then an error like a full disk, which can be cleaned up after. */
    signal(SIGXFSZ, SIG_IGN);

    taut_error error;
    taut_status status = dispatch(argc - 1, argv + 1, opener, &error);
    if (status == TAUT_OK && (fflush(stdout) != 0 || ferror(stdout)))
        status = REFUSE(&error, TAUT_IO_ERROR, "", "cannot write the output: %s", strerror(errno));
    if (status == TAUT_OK)
        return EXIT_DONE;
    resume_interrupt();
    print_error(&error);
    return status == TAUT_BAD_USAGE ? EXIT_BAD_USAGE : EXIT_FAILED;
}
