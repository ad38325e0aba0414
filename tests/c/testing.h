/* cmocka, with the headers that it needs before it, and assertions that it lacks. */
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

/* Within a relative `tolerance`. NaN is close to nothing. */
#define assert_close(got, expected, tolerance)                                                     \
    close_or_fail(got, expected, tolerance, __FILE__, __LINE__)

#define assert_contains(text, part) contains_or_fail(text, part, __FILE__, __LINE__)

static inline void close_or_fail(double got, double expected, double tolerance, const char *file,
                                 int line) {
    if (got == expected ||
        (isfinite(expected) && fabs(got - expected) <= tolerance * fabs(expected)))
        return;
    print_error("%.17g is not within %g of %.17g\n", got, tolerance, expected);
    _fail(file, line);
}

static inline void contains_or_fail(const char *text, const char *part, const char *file,
                                    int line) {
    if (strstr(text, part))
        return;
    print_error("\"%s\" lacks \"%s\"\n", text, part);
    _fail(file, line);
}
