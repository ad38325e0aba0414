#include "testing.h"

#include "base/hash.h"

#include <stdlib.h>

/* Each text has an allocation of its own length, so a sanitizer sees any read past it. */
static void words_hold_the_bytes_and_then_zeros(void **state) {
    (void)state;
    static const char padded[40] = "\xff\x80the quick brown\x01";
    for (size_t length = 0; length <= strlen(padded); length++) {
        char zeroed[sizeof padded] = {0};
        char *exact = malloc(length + !length);
        assert_non_null(exact);
        memcpy(exact, memcpy(zeroed, padded, length), length);
        for (size_t at = 0; at <= 24; at++) {
            uint64_t word = text_word((Text){exact, length}, at);
            assert_memory_equal(&word, zeroed + at, sizeof word);
        }
        free(exact);
    }
}

/* The hash decides which groups a seed holds out, so it must stay as it is defined here. */
static void text_hashes_by_whole_words_and_then_a_number(void **state) {
    (void)state;
    const char *bytes = "\xe9tagere at the old station";
    for (size_t length = 0; length <= strlen(bytes); length++) {
        uint64_t hash = hash_number(7, length);
        uint64_t word = 0;
        for (size_t at = 0; at < length / 8 * 8; at += 8)
            hash = hash_mix(hash ^ *(uint64_t *)memcpy(&word, bytes + at, 8));
        uint64_t rest = 0;
        for (size_t at = length / 8 * 8; at < length; at++)
            rest = rest * 256 + (uint8_t)bytes[at];
        assert_int_equal(hash_text(7, (Text){bytes, length}), hash_mix(hash ^ rest));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_hold_the_bytes_and_then_zeros),
        cmocka_unit_test(text_hashes_by_whole_words_and_then_a_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
