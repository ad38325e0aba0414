#include "base/system.h"
#include "csv/field_key.h"
#include "kernels/kernels.h"
#include "table/label.h"
#include "table/levels.h"

#include "testing.h"

static void assert_text(Text got, const char *expected) {
    assert_int_equal(got.length, strlen(expected));
    assert_memory_equal(got.bytes, expected, got.length);
}

enum { LABELS = 3000, THREADS = 4 };

typedef struct {
    Levels *levels;
    int32_t codes[THREADS][LABELS];
} Race;

/* Lengths on both sides of what a key holds whole. */
static Text numbered_label(size_t number, char out[64]) {
    return (Text){out, (size_t)print_to(out, 64, "%0*zu", (int)(4 + number % 30), number)};
}

static void intern_all(void *context, size_t thread) {
    Race *race = context;
    for (size_t i = 0; i < LABELS; i++) {
        size_t number = (i * 7 + thread * 500) % LABELS;
        char room[64];
        taut_error error;
        if (levels_intern(race->levels, numbered_label(number, room), &race->codes[thread][number],
                          &error))
            race->codes[thread][number] = LEVEL_MISSING;
    }
}

static void threads_agree_on_every_code(void **state) {
    (void)state;
    Arena arena = {0};
    Race *race = NEW(&arena, Race, 1);
    race->levels = levels_new(&arena, "shop", LABELS);
    run_workers(THREADS, intern_all, race);
    assert_int_equal(levels_count(race->levels), LABELS);
    for (size_t number = 0; number < LABELS; number++) {
        char room[64];
        int32_t code = levels_find(race->levels, numbered_label(number, room));
        assert_string_equal(levels_label(race->levels, code).bytes, room);
        for (size_t thread = 0; thread < THREADS; thread++)
            assert_int_equal(race->codes[thread][number], code);
    }
    assert_int_equal(levels_find(race->levels, text_of("absent")), LEVEL_MISSING);
    arena_free(&arena);
}

static void labels_past_the_limit_fail_or_share_a_code(void **state) {
    (void)state;
    Arena arena = {0};
    taut_error error;
    Levels *levels = levels_new(&arena, "shop", 1);
    int32_t code = 0;
    assert_int_equal(levels_intern(levels, text_of("a"), &code, &error), TAUT_OK);
    assert_int_equal(levels_intern(levels, text_of("b"), &code, &error), TAUT_BAD_DATA);
    assert_contains(error.message, "\"shop\"");

    levels_tolerate_overflow(levels);
    const char *const labels[] = {"b", "c", "a"};
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        assert_int_equal(levels_intern(levels, text_of(labels[i]), &code, &error), TAUT_OK);
        assert_int_equal(code, i < 2);
    }
    assert_int_equal(levels_count(levels), 2);
    arena_free(&arena);
}

static void truncation_forgets_the_later_labels_only(void **state) {
    (void)state;
    Arena arena = {0};
    Race *race = NEW(&arena, Race, 1);
    race->levels = levels_new(&arena, "shop", LABELS);
    intern_all(race, 0);
    levels_truncate(race->levels, 100);
    assert_int_equal(levels_count(race->levels), 100);
    for (size_t number = 0; number < LABELS; number++) {
        char room[64];
        int32_t code = race->codes[0][number];
        assert_int_equal(levels_find(race->levels, numbered_label(number, room)),
                         code < 100 ? code : LEVEL_MISSING);
    }
    arena_free(&arena);
}

static void a_short_key_is_the_text_and_its_length(void **state) {
    (void)state;
    for (size_t length = 0; length <= LEVEL_KEY_BYTES; length++) {
        char expected[sizeof(LevelKey)] = {[LEVEL_KEY_BYTES] = (char)length};
        const char *text = "\xff"
                           "bcdefghijklmn\x80q";
        memcpy(expected, text, length);
        LevelKey key = level_key((Text){text, length});
        assert_memory_equal(&key, expected, sizeof key);
    }
}

static void a_number_has_one_label(void **state) {
    (void)state;
    char room[DECIMAL_CAPACITY];
    assert_text(level_label_of_number(dd(2), room), "2");
    assert_text(level_label_of_number(dd(-0.0), room), "0");
    assert_text(level_label_of_number(dd(-2.5), room), "-2.5");
    assert_text(level_label_of_number(dd_from_int64(INT64_MIN + 1), room), "-9223372036854775807");
    assert_text(level_label_of_number(dd_from_uint64(UINT64_MAX), room), "18446744073709551615");
    assert_text(level_label_of_number(dd_sum(1e22, 7), room), "10000000000000000000007");
}

static void text_that_looks_the_same_has_one_label(void **state) {
    (void)state;
    const char *const spellings[] = {
        "Caf\u00E9 Nord",      " Caf\u00E9 Nord\t",           "Cafe\u0301 Nord",
        "Caf\u00E9\u00A0Nord", "\uFEFFCaf\u00E9 Nord\u3000 ",
    };
    Arena arena = {0};
    taut_error error;
    Text label;
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        assert_int_equal(label_normalise(&arena, text_of(spellings[i]), &label, &error), TAUT_OK);
        assert_text(label, spellings[0]);
    }
    assert_int_equal(label_normalise(&arena, (Text){"a b\0\0", 5}, &label, &error), TAUT_OK);
    assert_text(label, "a b");
    assert_int_equal(label_normalise(&arena, text_of("\u00A0 "), &label, &error), TAUT_OK);
    assert_text(label, "");
    assert_int_equal(label_normalise(&arena, (Text){"a\0b", 3}, &label, &error), TAUT_BAD_DATA);
    assert_int_equal(label_normalise(&arena, text_of("Caf\xE9"), &label, &error), TAUT_BAD_DATA);
    arena_free(&arena);
}

/* Labels of every length up to 40, the empty one too, that differ in one byte or in their length.
 */
static void the_kernel_finds_most_known_labels_and_no_others(void **state) {
    (void)state;
    enum { LONGEST = 40 };
    Arena arena = {0};
    LevelCache cache = {.arena = &arena};
    taut_error error;
    size_t known = 0;
    size_t found = 0;
    assert_int_equal(level_cache_add(&cache, level_key(text_of("first")), 0, &error), TAUT_OK);
    for (uint64_t round = 0; round < 600; round++) {
        char bytes[SCAN_BLOCK + TILE_FIELDS * (LONGEST + 1) + SCAN_BLOCK];
        memset(bytes, 'a', sizeof bytes);
        uint32_t bounds[TILE_FIELDS + 1] = {SCAN_BLOCK};
        int32_t expected[TILE_FIELDS] = {0};
        Fields fields = {bytes, bounds, 1, 1 + round % TILE_FIELDS};
        for (size_t i = 0; i < fields.count; i++) {
            uint32_t length = (uint32_t)(hash_number(round, i) % (LONGEST + 1));
            uint32_t place = (uint32_t)(hash_number(~round, i) % (length + 1));
            bounds[i + 1] = bounds[i] + 1 + length;
            bytes[bounds[i] + 1 + place] = 'b';
            expected[i] = (int32_t)(length * 100 + place + 1);
        }
        int32_t codes[TILE_FIELDS];
        uint64_t left =
            kernels()->scanning->find_codes(&fields, cache.slots, cache.capacity, codes);
        for (size_t i = 0; i < fields.count; i++) {
            LevelKey key = field_key((Text){bytes + bounds[i] + 1, bounds[i + 1] - bounds[i] - 1});
            int32_t code = 0;
            if (level_cache_find(&cache, key, &code)) {
                assert_int_equal(code, expected[i]);
                known++;
            } else {
                assert_int_equal(level_cache_add(&cache, key, expected[i], &error), TAUT_OK);
            }
            if (!(left >> i & 1)) {
                assert_int_equal(codes[i], expected[i]);
                found++;
            }
        }
    }
    assert_true(found > known * 9 / 10);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_agree_on_every_code),
        cmocka_unit_test(labels_past_the_limit_fail_or_share_a_code),
        cmocka_unit_test(truncation_forgets_the_later_labels_only),
        cmocka_unit_test(a_short_key_is_the_text_and_its_length),
        cmocka_unit_test(the_kernel_finds_most_known_labels_and_no_others),
        cmocka_unit_test(a_number_has_one_label),
        cmocka_unit_test(text_that_looks_the_same_has_one_label),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
