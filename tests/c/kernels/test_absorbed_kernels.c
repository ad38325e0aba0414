#include "testing.h"

#include "base/hash.h"
#include "kernels/kernels.h"

enum { LEVELS = 7, ROWS = 11, MOST_FACTORS = 3, COLUMN_VALUES = QUAD_LANES * ROWS };
enum { LEVEL_ENTRIES = MOST_FACTORS * ROWS };

/* Small integers, so that every sum is exact in any order. */
static double draw(uint64_t seed, uint64_t index) {
    return (double)(hash_number(seed, index) % 19) - 9;
}

static void draw_levels(uint64_t seed, uint32_t *levels, Quad *effects) {
    for (size_t i = 0; i < LEVEL_ENTRIES; i++)
        levels[i] = (uint32_t)(hash_number(seed, i) % LEVELS);
    for (size_t level = 0; level < LEVELS; level++)
        for (size_t k = 0; k < QUAD_LANES; k++)
            effects[level][k] = draw(seed + k, level);
}

static void rows_lose_their_effects_and_are_summed_by_level(void **state) {
    (void)state;
    const AbsorbedKernels *absorbed = kernels()->absorbed;
    for (size_t count = 0; count <= ROWS; count++) {
        uint32_t levels[LEVEL_ENTRIES];
        Quad effects[LEVELS];
        double columns[COLUMN_VALUES];
        double weights[ROWS];
        LevelRows rows = {levels, 1 + count % MOST_FACTORS, ROWS, count};
        draw_levels(count, levels, effects);
        for (size_t i = 0; i < COLUMN_VALUES; i++)
            weights[i % ROWS] = columns[i] = draw(99, i);
        Quad weighed[ROWS];
        Quad sums[LEVELS] = {{0}};
        absorbed->subtract_effects(&rows, effects, columns, ROWS);
        absorbed->weigh_rows(columns, ROWS, count % 2 ? weights : NULL, count, weighed);
        absorbed->add_to_levels(&rows, weighed, sums);
        for (size_t at = 0; at < COLUMN_VALUES; at++) {
            size_t i = at % ROWS;
            double left = draw(99, at);
            for (size_t f = 0; i < count && f < rows.factor_count; f++)
                left -= effects[levels[f * ROWS + i]][at / ROWS];
            assert_close(columns[at], left, 0);
            for (size_t f = 0; i < count && f < rows.factor_count; f++)
                sums[levels[f * ROWS + i]][at / ROWS] -= left * (count % 2 ? weights[i] : 1);
        }
        for (size_t at = 0; at < (size_t)LEVELS * QUAD_LANES; at++)
            assert_close(sums[at / QUAD_LANES][at % QUAD_LANES], 0, 0);
    }
}

/* The weights of each group add up to a power of two. */
static void a_product_is_of_heights_about_their_groups_means(void **state) {
    (void)state;
    static const uint32_t starts[] = {0, 1, 3, ROWS};
    static const uint32_t group_of[ROWS] = {0, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2};
    static const double weights[ROWS] = {4, 3, 1, 1, 2, 3, 2, 1, 5, 1, 1};
    static const double group_weights[2][3] = {{1, 2, 8}, {4, 4, 16}};
    for (size_t trial = 0; trial < 2 * (size_t)MOST_FACTORS; trial++) {
        size_t width = 1 + trial / 2;
        uint32_t unknowns[LEVEL_ENTRIES];
        Quad in[LEVELS];
        Quad out[LEVELS] = {{0}};
        draw_levels(trial, unknowns, in);
        const double *own = trial % 2 ? weights : NULL;
        const double *totals = group_weights[trial % 2];
        kernels()->absorbed->multiply_groups(
            &(Groups){0, 3, width, starts, unknowns, NULL, own, totals}, in, out);
        for (size_t a = 0; a < ROWS * width; a++) {
            for (size_t b = 0; b < ROWS * width; b++) {
                size_t i = a / width;
                size_t j = b / width;
                double share =
                    group_of[i] == group_of[j] ? (own ? own[j] : 1) / totals[group_of[j]] : 0;
                out[unknowns[a]] -= (own ? own[i] : 1) * ((i == j) - share) * in[unknowns[b]];
            }
        }
        for (size_t at = 0; at < (size_t)LEVELS * QUAD_LANES; at++)
            assert_close(out[at / QUAD_LANES][at % QUAD_LANES], 0, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_lose_their_effects_and_are_summed_by_level),
        cmocka_unit_test(a_product_is_of_heights_about_their_groups_means),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
