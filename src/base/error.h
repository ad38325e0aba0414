/* Reporting failure: every fallible function returns a status and fills the caller's error. */
#pragma once

#include "taut.h"

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* Returns from the calling function if `call` fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        taut_status tried = (call);                                                                \
        if (tried != TAUT_OK)                                                                      \
            return tried;                                                                          \
    } while (0)

/* Fills `error` and yields `status`. A newline in the format ends the message and starts the hint:
 *
 *     return FAIL(error, TAUT_BAD_USAGE, "--gap needs an order of rows\nadd --time or --last");
 *
 * It is a macro so that compilers and analysers can see which status comes back. */
#define FAIL(error, status, ...) (error_set(error, status, __VA_ARGS__), (taut_status)(status))
#define FAIL_MEMORY(error) FAIL(error, TAUT_NO_MEMORY, "out of memory")

/* "WHAT: No such file or directory", from an errno value. */
#define FAIL_SYSTEM(error, what, number)                                                           \
    (error_set_system(error, what, number), (taut_status)TAUT_IO_ERROR)

void error_set(taut_error *error, taut_status status, const char *format, ...) PRINTF_LIKE(3);
void error_set_system(taut_error *error, const char *what, int number);

/* Puts text before the message, to say where the failure happened. */
void error_prefix(taut_error *error, const char *format, ...) PRINTF_LIKE(2);

/* Hands bytes to a caller's writer, and reports its failure. */
taut_status writer_write(taut_writer writer, const char *bytes, size_t length, taut_error *error);
