/* The number kernel against strtod and decimal_read, under every shape. */
#include "base/buffer.h"
#include "kernels/kernels.h"
#include "reading.h"
#include "table/written_number.h"

#include <stdlib.h>

static const NumberShape shapes[] = {{.words = 1, .mark = '.'},
                                     {.words = 2, .mark = '.'},
                                     {.words = 3, .mark = '.'},
                                     {.words = 4, .mark = '.', .exponents = true},
                                     {.words = 2, .mark = '.', .exponents = true},
                                     {.words = 1, .mark = '.', .exponents = true},
                                     {.words = 3, .mark = '.', .exponents = true},
                                     {.words = 4, .mark = '.'}};
enum { SHAPES = COUNT_OF(shapes) };

typedef struct {
    char bytes[SCAN_BLOCK + TILE_FIELDS * 64 + SCAN_BLOCK];
    uint32_t bounds[TILE_FIELDS + 1];
    size_t count;
    double high[TILE_FIELDS], low[TILE_FIELDS];
} Tile;

static void add_field(Tile *tile, const char *text) {
    tile->bounds[0] = SCAN_BLOCK;
    uint32_t start = tile->bounds[tile->count] + 1;
    tile->bounds[++tile->count] =
        start + (uint32_t)print_to(tile->bytes + start, 64, "%s;", text) - 1;
}

static uint64_t convert(Tile *tile, const NumberShape *shape, bool precise) {
    Fields fields = {tile->bytes, tile->bounds, 1, tile->count};
    return kernels()->scanning->convert(&fields, shape, tile->high, precise ? tile->low : NULL);
}

/* With an exponent from `least` up, unless that is 0. */
static void draw_number(uint64_t *seed, size_t most_digits, int least, char *out) {
    bool exponent = least < 0;
    size_t digits = 1 + draw(seed, most_digits);
    size_t point = draw(seed, digits + 2);
    if (draw(seed, 2))
        *out++ = '-';
    for (size_t i = 0; i <= digits; i++) {
        if (i == point && (i < digits || !exponent))
            *out++ = '.';
        if (i < digits)
            *out++ = (char)('0' + draw(seed, 10));
    }
    print_to(out, 8,
             !exponent       ? "%.0d"
             : draw(seed, 2) ? "e%+03d"
                             : "E%d",
             exponent ? least + (int)draw(seed, (size_t)(22 - least)) : 0);
}

static void check_value(const Tile *tile, size_t i, bool precise) {
    Text text = field_between(tile->bytes, tile->bounds + i);
    double expected = strtod(text.bytes, NULL);
    Dd exact = {0};
    assert_true(decimal_read(text, &exact));
    assert_memory_equal(&tile->high[i], &expected, sizeof expected);
    if (precise)
        assert_true(fabs(tile->low[i] - exact.low) <= 2e-31 * fabs(expected));
}

static void numbers_that_fit_a_shape_convert_as_strtod_does(void **state) {
    (void)state;
    const size_t most_digits[] = {7, 15, 22, 30, 15, 7, 22, 30};
    uint64_t seed = 0;
    size_t fields = 0;
    size_t failures = 0;
    for (size_t round = 0; round < 12000; round++) {
        const NumberShape *shape = &shapes[round % SHAPES];
        int least = !shape->exponents ? 0 : draw(&seed, 2) ? -95 : -6;
        Tile tile = {0};
        char text[64];
        for (size_t left = 1 + draw(&seed, TILE_FIELDS); left > 0; left--) {
            draw_number(&seed, most_digits[round % SHAPES], least, text);
            add_field(&tile, text);
        }
        bool precise = draw(&seed, 2);
        uint64_t failed = convert(&tile, shape, precise);
        for (size_t i = 0; i < tile.count; i++)
            if (!(failed >> i & 1))
                check_value(&tile, i, precise);
        if (shape->words <= SHORT_NUMBER_WORDS && !shape->exponents)
            assert_int_equal(failed, 0);
        fields += tile.count;
        failures += (size_t)__builtin_popcountll(failed);
    }
    /* Only ties are left to the slow path. */
    assert_true(failures < fields / 100);
}

static void junk_is_never_taken_for_a_number(void **state) {
    (void)state;
    const char alphabet[] = "0123456789012345678901234567890123456789...--+eE,/:x\xB5\xFF";
    uint64_t seed = 0;
    for (size_t round = 0; round < 8000; round++) {
        Tile tile = {0};
        while (tile.count < TILE_FIELDS) {
            char text[40] = {0};
            for (size_t i = 1 + draw(&seed, round % 3 ? 9 : 36); i-- > 0;)
                text[i] = alphabet[draw(&seed, sizeof alphabet - 1)];
            add_field(&tile, text);
        }
        uint64_t failed = convert(&tile, &shapes[round % SHAPES], true);
        for (size_t i = 0; i < tile.count; i++)
            if (!(failed >> i & 1))
                check_value(&tile, i, true);
    }
}

/* A quicker method may take a tile whose every field looks plain, so one at a time is spoilt. */
static void one_odd_field_among_plain_numbers_is_right_or_left_alone(void **state) {
    (void)state;
    const char odd_bytes[] = "0099..--+e,/: \0\xB5";
    uint64_t seed = 0;
    for (size_t round = 0; round < 40000; round++) {
        NumberShape shape = {.words = 1 + draw(&seed, 3), .mark = draw(&seed, 8) ? '.' : 0};
        Tile tile = {0};
        size_t count = 1 + draw(&seed, round % 8 ? 9 : TILE_FIELDS);
        size_t odd = draw(&seed, count);
        for (size_t i = 0; i < count; i++) {
            char text[64] = "7";
            if (i == odd)
                draw_number(&seed, draw(&seed, 2) ? 34 : 2, 0, text);
            add_field(&tile, text);
        }
        Text field = field_between(tile.bytes, tile.bounds + odd);
        if (draw(&seed, 2))
            tile.bytes[tile.bounds[odd] + 1 + draw(&seed, field.length)] =
                odd_bytes[draw(&seed, sizeof odd_bytes - 1)];
        uint64_t failed = convert(&tile, &shape, false);
        assert_int_equal(failed & ~(UINT64_C(1) << odd), 0);
        for (size_t i = 0; i < count; i++)
            if (!(failed >> i & 1))
                check_value(&tile, i, false);
        assert_true(failed || shape.mark || !memchr(field.bytes, '.', field.length));
    }
}

static void values_near_a_tie_are_right_or_left_alone(void **state) {
    (void)state;
    for (uint64_t round = 0; round < 2000; round++) {
        Tile tile = {0};
        while (tile.count < TILE_FIELDS) {
            double value =
                ldexp(1 + hash_to_unit(hash_number(round, tile.count)), (int)(round % 70));
            char text[64];
            print_to(text, sizeof text, "%.*Lg", 17 + (int)(round % 13),
                     ((long double)value + nextafter(value, INFINITY)) / 2);
            add_field(&tile, text);
        }
        uint64_t failed = convert(&tile, &shapes[2 + round / 70 % 2], false);
        for (size_t i = 0; i < tile.count; i++)
            if (!(failed >> i & 1))
                check_value(&tile, i, false);
    }
}

static void values_do_not_depend_on_the_shape_or_the_neighbours(void **state) {
    (void)state;
    uint64_t seed = 0;
    for (size_t round = 0; round < 1200; round++) {
        const NumberShape *shape = &shapes[round % SHAPES];
        Tile narrow = {0};
        char text[64];
        while (narrow.count < TILE_FIELDS - 1) {
            draw_number(&seed, 7 * shape->words, shape->exponents ? -1 : 0, text);
            add_field(&narrow, text);
        }
        Tile loose = narrow;
        add_field(&loose, round / SHAPES % 2 ? "1e-90" : "1e20");
        assert_int_equal(convert(&narrow, shape, true), convert(&loose, &shapes[3], true));
        assert_memory_equal(narrow.high, loose.high, narrow.count * sizeof(double));
        assert_memory_equal(narrow.low, loose.low, narrow.count * sizeof(double));
    }
}

static void sixteen_digits_with_an_exponent_are_rounded_once(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 2000;) {
        Tile tile = {0};
        char text[64];
        print_to(text, sizeof text, "9%07d%08de-%d", 1000000 + (int)draw(&seed, 9000000),
                 (int)draw(&seed, 100000000), 1 + (int)draw(&seed, 22));
        add_field(&tile, text);
        assert_int_equal(convert(&tile, &shapes[4], false), 0);
        check_value(&tile, 0, false);
    }
}

static void quotes_spaces_and_missing_cells_stay_in_the_kernel(void **state) {
    (void)state;
    Tile tile = {0};
    const char *fields[] = {"\"-1,5$\"", "  +2 ", "",   "\"\"", "NA",  "\"NA\"",
                            "-NA",       "1.5",   "\"", "$",    "$1$", "$7"};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        add_field(&tile, fields[i]);
    NumberShape shape = {.words = 1,
                         .padded = true,
                         .quoted = true,
                         .adorned = true,
                         .symbol = {"$", 1},
                         .mark = ',',
                         .missing = {"NA", 2}};
    assert_int_equal(convert(&tile, &shape, true), 0x7C0);
    assert_true(tile.high[0] == -1.5 && tile.high[1] == 2 && tile.high[11] == 7);
    for (size_t i = 2; i < 6; i++)
        assert_true(isnan(tile.high[i]) && tile.low[i] == 0);
    shape.mark = 0;
    assert_int_equal(convert(&tile, &shape, true), 0x7C1);
}

static void draw_amount(uint64_t *seed, const NumberShape *shape, char out[64]) {
    const char *symbol = shape->symbol.bytes;
    const char *const signs[] = {"", "", "", "",  "",  "",  "",  "", "",
                                 "", "", "", "-", "-", "+", " ", "("};
    const char *const symbols[] = {"", "", "", "", symbol, symbol, symbol, "¥"};
    const char *const endings[] = {"", "", "", "", "", "",   "",  "", "",
                                   "", "", "", "", "", "e2", " ", ")"};
    char digits[40];
    int length = print_to(digits, sizeof digits, "%d", (int)draw(seed, 1100));
    for (size_t groups = draw(seed, 6 - shape->separator.length); groups > 0; groups--)
        length +=
            print_to(digits + length, 7, "%s%03d", shape->separator.bytes, (int)draw(seed, 1000));
    if (draw(seed, 2))
        length += print_to(digits + length, 6, "%c%d", shape->mark, (int)draw(seed, 2000));
    if (draw(seed, 3) == 0)
        digits[draw(seed, (size_t)length)] = "0,.1"[draw(seed, 4)];
    const char *quote = draw(seed, 2) ? "\"" : "";
    print_to(out, 64, "%s%s%s%s%s%s%s%s%s", quote, DRAW_FROM(seed, signs), DRAW_FROM(seed, symbols),
             DRAW_FROM(seed, signs), digits, DRAW_FROM(seed, endings), DRAW_FROM(seed, symbols),
             draw(seed, 10) ? "" : ")", quote);
}

static void amounts_convert_as_the_slow_path_reads_them(void **state) {
    (void)state;
    uint64_t seed = 0;
    size_t readable = 0;
    size_t converted = 0;
    for (size_t round = 0; round < 4000; round++) {
        NumberShape shape = shapes[round % SHAPES];
        shape.padded = shape.quoted = shape.adorned = true;
        shape.mark = draw(&seed, 2) ? '.' : ',';
        const char *symbol = (const char *[]){"$", "€", "%", "EUR"}[draw(&seed, 4)];
        shape.symbol.length = strlen(symbol);
        memcpy(shape.symbol.bytes, symbol, shape.symbol.length);
        const ShortText separators[] = {
            {{shape.mark == '.' ? ',' : '.'}, 1}, {" ", 1}, {"\u00A0", 2}, {"\u202F", 3}};
        shape.separator = DRAW_FROM(&seed, separators);
        shape.percentages = *symbol == '%';
        Tile tile = {0};
        char text[64];
        while (tile.count < TILE_FIELDS) {
            draw_amount(&seed, &shape, text);
            add_field(&tile, text);
        }
        uint64_t failed = convert(&tile, &shape, draw(&seed, 2));
        for (size_t i = 0; i < tile.count; i++) {
            Dd expected = {0};
            Text cell = field_content(field_between(tile.bytes, tile.bounds + i));
            NumberSymbol own = number_symbol(cell);
            bool number = number_read(cell, shape.mark, &expected) &&
                          (*own.text ? strcmp(own.text, symbol) == 0 : !shape.percentages);
            bool loosest = round % SHAPES == 3;
            readable += loosest && number;
            if (failed >> i & 1)
                continue;
            converted += loosest;
            assert_true(number);
            assert_memory_equal(&tile.high[i], &expected.high, sizeof expected.high);
        }
    }
    assert_true(converted > readable * 3 / 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_that_fit_a_shape_convert_as_strtod_does),
        cmocka_unit_test(junk_is_never_taken_for_a_number),
        cmocka_unit_test(one_odd_field_among_plain_numbers_is_right_or_left_alone),
        cmocka_unit_test(values_near_a_tie_are_right_or_left_alone),
        cmocka_unit_test(values_do_not_depend_on_the_shape_or_the_neighbours),
        cmocka_unit_test(sixteen_digits_with_an_exponent_are_rounded_once),
        cmocka_unit_test(amounts_convert_as_the_slow_path_reads_them),
        cmocka_unit_test(quotes_spaces_and_missing_cells_stay_in_the_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
