#include "base/hash.h"
#include "table/date.h"

#include <setjmp.h>
#include <time.h>

#include <cmocka.h>

static void the_calendar_agrees_with_gmtime(void **state) {
    (void)state;
    const int64_t first = -62167219200; /* 0000-01-01 */
    for (uint64_t i = 0; i < 50000; i++) {
        time_t seconds = first + (int64_t)(hash_number(1, i) % 315569520000);
        struct tm expected;
        gmtime_r(&seconds, &expected);
        CivilTime civil = date_to_civil((double)seconds);
        assert_int_equal(civil.year, expected.tm_year + 1900);
        assert_int_equal(civil.month, expected.tm_mon + 1);
        assert_int_equal(civil.day, expected.tm_mday);
        assert_int_equal(civil.weekday, (expected.tm_wday + 6) % 7);
        assert_int_equal(civil.hour, expected.tm_hour);

        char text[DATE_CAPACITY];
        double written = (double)seconds + (double)(i % 8) / 8;
        Dd read = {0};
        assert_true(date_read_iso(date_write_iso(written, text), &read));
        assert_true(read.high == written);
    }
}

static void times_and_offsets_become_utc(void **state) {
    (void)state;
    const char *cases[][2] = {
        {"2025-06-02", "2025-06-02"},
        {"2025-06-02 14:30", "2025-06-02T14:30:00"},
        {"2025-06-02T14:30:05.120Z", "2025-06-02T14:30:05.12"},
        {"2025-06-02T01:00:00+02:00", "2025-06-01T23:00:00"},
        {"2025-06-02 23:00:00 -0130", "2025-06-03T00:30:00"},
        {"2025-06-02 12:05 AM", "2025-06-02T00:05:00"},
        {"2025-06-02 2:05:00 pm UTC", "2025-06-02T14:05:00"},
        {"2024-02-29T24:00", "2024-03-01"},
        {"1969-12-31T23:59:59.5", "1969-12-31T23:59:59.5"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        Dd seconds = {0};
        char text[DATE_CAPACITY];
        assert_true(date_read_iso(text_of(cases[i][0]), &seconds));
        assert_string_equal(date_write_iso(seconds.high, text).bytes, cases[i][1]);
    }
}

static void impossible_dates_are_refused(void **state) {
    (void)state;
    const char *cases[] = {"",
                           "2025-02-29",
                           "1900-02-29",
                           "2025-13-01",
                           "2025-06-00",
                           "2025-06-02T",
                           "2025-06-02 25:00",
                           "2025-06-02 10:60",
                           "2025-06-02 13:00 PM",
                           "2025-06-02x",
                           "2025-06-02 10:00 EST"};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_false(date_read_iso(text_of(cases[i]), &(Dd){0}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_calendar_agrees_with_gmtime),
        cmocka_unit_test(times_and_offsets_become_utc),
        cmocka_unit_test(impossible_dates_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
