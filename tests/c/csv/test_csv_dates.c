/* The date kernel against the C library's calendar. */
#include "kernels/kernels.h"
#include "reading.h"
#include "table/date.h"

#include <time.h>

/* Returns whether the kernel converted it, in the last of a few lanes. */
static bool convert(const char *text, size_t count, double *seconds) {
    char bytes[3 * SCAN_BLOCK] = {0};
    uint32_t end = SCAN_BLOCK + (uint32_t)print_to(bytes + SCAN_BLOCK, SCAN_BLOCK, "%s", text);
    const uint32_t bounds[] = {SCAN_BLOCK - 1, end};
    double values[TILE_FIELDS];
    uint64_t left =
        kernels()->scanning->convert_dates(&(Fields){bytes, bounds, 0, count}, true, values);
    *seconds = values[count - 1];
    return left == 0;
}

static void every_day_but_a_leap_day_converts_as_timegm_does(void **state) {
    (void)state;
    uint64_t seed = 0;
    for (int year = 0; year<10000; year += year> 1580 && year < 2420 ? 1 : 33)
        for (int i = 0; i < 14 * 33; i++) {
            int month = i / 33;
            int day = i % 33;
            struct tm time = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
            char text[32];
            int length = print_to(text, sizeof text, "%04d-%02d-%02d", year, month, day);
            if (draw(&seed, 2)) {
                time.tm_hour = (int)draw(&seed, 24);
                time.tm_min = (int)draw(&seed, 60);
                time.tm_sec = (int)draw(&seed, 60);
                print_to(text + length, 12, draw(&seed, 2) ? " %02d:%02d:%02d" : "T%02d:%02d:%02dZ",
                         time.tm_hour, time.tm_min, time.tm_sec);
            }
            double expected = (double)timegm(&time);
            bool real = time.tm_mon == month - 1 && time.tm_mday == day;
            double seconds = 0;
            bool converted = convert(text, 1 + draw(&seed, 9), &seconds);
            assert_int_equal(converted, real && !(month == 2 && day == 29));
            assert_true(!converted || seconds == expected);
        }
}

static void a_changed_byte_is_read_as_the_slow_path_reads_it_or_left(void **state) {
    (void)state;
    const char *const samples[] = {"2025-01-31", "1999-12-09 23:59:59", "2024-10-20T20:00:50Z"};
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        for (size_t change = 0; change < 256 * strlen(samples[i]); change++) {
            char text[32];
            print_to(text, sizeof text, "%s", samples[i]);
            text[change / 256] = (char)(change % 256);
            double seconds = 0;
            Dd expected;
            if (convert(text, 1, &seconds))
                assert_true(date_read_iso(text_of(text), &expected) && seconds == expected.high);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_day_but_a_leap_day_converts_as_timegm_does),
        cmocka_unit_test(a_changed_byte_is_read_as_the_slow_path_reads_it_or_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
