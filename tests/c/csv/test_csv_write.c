#include "testing.h"

#include "base/decimal.h"
#include "base/hash.h"
#include "csv/write.h"

enum { COUNT = 203 }; /* several tiles, and a last vector that is not full */

/* decimal_write finds its digits in another way, and has its own test against printf. */
static void check_against_decimal_write(const double *values) {
    Arena arena = {0};
    Buffer got = {.arena = &arena};
    Buffer expected = {.arena = &arena};
    csv_add_lines(&got, &(CsvLines){&(CsvColumn){.numbers = values}, 1, COUNT, false});
    for (size_t i = 0; i < COUNT; i++) {
        char text[DECIMAL_CAPACITY];
        buffer_append(&expected, text, decimal_write(values[i], text));
        buffer_add(&expected, "\n");
    }
    assert_string_equal(buffer_string(&got), buffer_string(&expected));
    arena_free(&arena);
}

static void random_numbers_get_their_shortest_digits(void **state) {
    (void)state;
    for (uint64_t round = 0; round < 900; round++) {
        double full[COUNT];
        double short_decimals[COUNT];
        double short_binaries[COUNT];
        for (uint64_t i = 0; i < COUNT; i++) {
            double unit = hash_to_unit(hash_number(round, i));
            full[i] = ldexp(i % 2 ? 1 + unit : -1 - unit, (int)(round % 76) - 20);
            short_decimals[i] =
                rint(pow(10, (double)(i % 17)) * unit + 1) / pow(10, (double)(round % 13));
            short_binaries[i] = ldexp(rint(ldexp(unit, (int)i % 54) + 1), -(int)(round % 30));
        }
        check_against_decimal_write(full);
        check_against_decimal_write(short_decimals);
        check_against_decimal_write(short_binaries);
    }
}

static void check_neighbourhood(double centre) {
    double values[COUNT];
    for (size_t i = 0; i < COUNT / 2; i++)
        centre = nextafter(centre, 0);
    for (size_t i = 0; i < COUNT; i++) {
        values[i] = centre;
        centre = nextafter(centre, INFINITY);
    }
    check_against_decimal_write(values);
}

static void round_numbers_and_their_neighbours_do_too(void **state) {
    (void)state;
    for (int exponent = -20; exponent <= 53; exponent++)
        check_neighbourhood(ldexp(1, exponent));
    for (int exponent = -6; exponent < 16; exponent++)
        for (int digit = 2; digit <= 20; digit++)
            check_neighbourhood(digit / 2.0 * pow(10, exponent));
}

static void text_is_quoted_and_kept_from_running(void **state) {
    (void)state;
    const char *cells[] = {"", "a b", "-1.5", "-1e3", "-1-2", " =A1", "1,5", "5\" nail", "+1;"};
    const double numbers[] = {0, -0.0, NAN, INFINITY, 1e-7, 1e21, -0.25, 120, 0.1 + 0.2};
    Text texts[COUNT_OF(cells)];
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        texts[i] = text_of(cells[i]);
    const CsvColumn columns[] = {{.texts = texts}, {.numbers = numbers}};
    Arena arena = {0};
    Buffer out = {.arena = &arena};
    csv_add_lines(&out, &(CsvLines){columns, 2, COUNT_OF(cells), false});
    assert_string_equal(buffer_string(&out),
                        ",0\na b,0\n-1.5,NA\n-1e3,NA\n'-1-2,1e-7\n' =A1,1e21\n\"1,5\",-0.25\n"
                        "\"5\"\" nail\",120\n\"'+1;\",0.30000000000000004\n");
    arena_free(&arena);
}

static void an_awkward_byte_is_seen_wherever_it_stands(void **state) {
    (void)state;
    for (size_t length = 2; length < 40; length++)
        for (size_t at = 1; at < length; at++)
            for (const char *awkward = ",;\t\r\n/"; *awkward; awkward++) {
                char cell[40] = "-";
                memset(cell + 1, '7', length - 1);
                cell[at] = *awkward;
                Arena arena = {0};
                Buffer got = {.arena = &arena};
                csv_add_name(&got, cell, false);
                const char *quote = *awkward == '/' ? "" : "\"";
                const char *guard = *awkward == ',' ? "" : "'";
                assert_string_equal(buffer_string(&got),
                                    arena_print(&arena, "%s%s%s%s,", quote, guard, cell, quote));
                arena_free(&arena);
            }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_numbers_get_their_shortest_digits),
        cmocka_unit_test(round_numbers_and_their_neighbours_do_too),
        cmocka_unit_test(an_awkward_byte_is_seen_wherever_it_stands),
        cmocka_unit_test(text_is_quoted_and_kept_from_running),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
