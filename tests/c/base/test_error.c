#include "testing.h"

#include "base/buffer.h"

#include <utf8proc.h>

static void assert_utf8(const char *text) {
    utf8proc_ssize_t length =
        utf8proc_decompose((const utf8proc_uint8_t *)text, 0, NULL, 0, UTF8PROC_NULLTERM);
    assert_true(length >= 0);
}

/* Characters of one to four bytes put each cut at every place within a character. */
static void a_cell_of_any_length_leaves_the_place_the_cause_and_the_hint(void **state) {
    (void)state;
    static const char *const characters[] = {"a", "é", "€", "😀"};
    Arena arena = {0};
    Buffer cell = {.arena = &arena};
    for (size_t i = 0; i < 2000; i++) {
        buffer_add(&cell, characters[i % 7 % COUNT_OF(characters)]);
        const char *text = buffer_string(&cell);
        taut_error error;
        error_set(&error, TAUT_BAD_DATA, "cell \"%s\" is no number\n--na %s skips it", text, text);
        error_prefix(&error, "d.csv:%d: ", 7);
        assert_memory_equal(error.message, "d.csv:7: cell \"a", strlen("d.csv:7: cell \"a"));
        assert_contains(error.message, "\" is no number");
        assert_memory_equal(error.hint, "--na a", strlen("--na a"));
        assert_contains(error.hint, " skips it");
        assert_utf8(error.message);
        assert_utf8(error.hint);
    }
    arena_free(&arena);
}

static void a_line_break_in_a_cell_does_not_start_the_hint(void **state) {
    (void)state;
    taut_error error;
    error_set(&error, TAUT_BAD_DATA, "cell %s is odd\nmend it", "a\nb\033");
    assert_string_equal(error.message, "cell a b  is odd");
    assert_string_equal(error.hint, "mend it");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cell_of_any_length_leaves_the_place_the_cause_and_the_hint),
        cmocka_unit_test(a_line_break_in_a_cell_does_not_start_the_hint),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
