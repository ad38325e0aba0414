/* A seeded search over awkward shapes of data for a quantile fit that takes too many scans or
 * pivots. TAUT_SHAPES=COUNT or TAUT_SHAPES=FIRST-END tries others, and larger ones. */
#include "testing.h"

#include "base/hash.h"
#include "estimators/quantile/search.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    uint64_t seed, drawn;
} Random;

static double uniform(Random *random) {
    return hash_to_unit(hash_number(random->seed, random->drawn++));
}

static double normal(Random *random) {
    double radius = sqrt(-2 * log(1 - uniform(random)));
    return radius * cos(2 * M_PI * uniform(random));
}

static size_t below(Random *random, size_t bound) {
    return (size_t)(uniform(random) * (double)bound);
}

#define PICK(random, list) (list)[below(random, COUNT_OF(list))]

typedef enum { EVEN, SPREAD, THREE_HEAVY, LIGHT_REFERENCE, UNEVEN_LEVELS, WEIGHTINGS } Weighting;
typedef enum { NORMAL, SKEWED, CAUCHY, WHOLE, MOSTLY_ZERO, NOISES } Noise;

typedef struct {
    size_t rows, levels, extra_columns;
    const char *formula;
    Weighting weighting;
    Noise noise;
    double quantile;
} Shape;

static Shape choose_shape(Random *random, bool large) {
    static const char *const formulas[] = {
        "y ~ x + year",
        "y ~ factor(g)",
        "y ~ x + factor(g)",
        "y ~ poly(year, 3) + factor(g)",
        "y ~ x + near_x + factor(g)",
        "y ~ x + near_g + factor(g)",
        "y ~ x + factor(g) + factor(h)",
        "y ~ year * factor(h) + factor(g)",
        "y ~ poly(year, 2) * factor(h)",
        "y ~ . - g - h - near_g",
    };
    static const double quantiles[] = {0.5, 0.5, 0.5, 0.25, 0.9, 0.99};
    Shape shape = {.formula = PICK(random, formulas)};
    shape.quantile = PICK(random, quantiles);
    shape.weighting = (Weighting)below(random, WEIGHTINGS);
    shape.noise = (Noise)below(random, NOISES);
    shape.rows = (size_t)(1000 * pow(large ? 300 : 20, uniform(random)));
    shape.levels = (size_t)(2 * pow(fmin((double)shape.rows / 20, 3000), uniform(random)));
    if (strchr(shape.formula, '.')) {
        shape.extra_columns = below(random, large ? 300 : 150);
        shape.rows = size_min(shape.rows, large ? 30000 : 2000);
    }
    return shape;
}

static double draw_noise(Random *random, Noise noise, double signal) {
    double z = normal(random);
    switch (noise) {
    case SKEWED:
        return signal + exp(z) * (1 + fabs(signal));
    case CAUCHY:
        return signal + z / normal(random);
    case WHOLE:
        return round(signal + z);
    case MOSTLY_ZERO:
        return fmax(signal + z - 1.5, 0);
    default:
        return signal + z;
    }
}

static double draw_weight(Random *random, Shape shape, size_t row, size_t level) {
    switch (shape.weighting) {
    case SPREAD:
        return exp(3 * normal(random));
    case THREE_HEAVY:
        return row % (shape.rows / 3) == 7 ? 1e12 : 1;
    case LIGHT_REFERENCE:
        return level == 0 ? 1e-7 : 1;
    case UNEVEN_LEVELS:
        return pow(10, -(double)(hash_mix(level) % 7));
    default:
        return 1;
    }
}

enum { Y, W, X, YEAR, G, H, NEAR_X, NEAR_G, NAMED };

static taut_source *generate(Random *random, Shape shape, Arena *arena) {
    static const char *const names[] = {"y", "w", "x", "year", "g", "h", "near_x", "near_g"};
    size_t count = NAMED + shape.extra_columns;
    taut_array *columns = NEW(arena, taut_array, count);
    double *cells = NEW(arena, double, count *shape.rows);
    for (size_t c = 0; c < count; c++)
        columns[c] = (taut_array){c < NAMED ? names[c] : arena_print(arena, "x%zu", c),
                                  .data = cells + c * shape.rows};
    size_t other_levels = 2 + below(random, size_min(shape.rows / 100, 160));
    for (size_t i = 0; i < shape.rows; i++) {
        double row[NAMED];
        size_t level =
            i % 2 ? i / 2 % shape.levels : below(random, 1 + below(random, shape.levels));
        double effect = sin((double)level);
        row[X] = shape.noise == WHOLE ? round(normal(random)) : normal(random);
        row[YEAR] = (double)(2000 + below(random, 25));
        row[G] = (double)level;
        row[H] = (double)below(random, other_levels);
        row[NEAR_X] = row[X] + 1e-6 * normal(random);
        row[NEAR_G] = effect + 1e-6 * normal(random);
        row[W] = draw_weight(random, shape, i, level);
        row[Y] = draw_noise(random, shape.noise, row[X] + effect);
        for (size_t c = 0; c < count; c++)
            cells[c * shape.rows + i] = c < NAMED ? row[c] : (double)below(random, 2 + c * c);
    }
    taut_source *source = NULL;
    taut_error error;
    assert_int_equal(taut_source_from_arrays(columns, count, shape.rows, &source, &error), TAUT_OK);
    return source;
}

typedef struct {
    int scans;
    size_t pivots, coefficients;
} Effort;

static taut_status fit_shape(Job *job, taut_source *source, Shape shape, Effort *effort) {
    taut_options options = {.quantile = shape.quantile, .se = "none", .weights = "w", .threads = 1};
    Fit fit = {.rows = EVERY_ROW};
    FitGroup group = {.fits = &fit, .count = 1};
    TRY(job_init(job, source, &options));
    TRY(settings_single_loss(&job->settings, &group.loss, job->error));
    TRY(job_build_design(job, (DesignSpec){.formula = shape.formula}, NULL, &group.design));
    TRY(fit_groups(job, &group, 1, &(Scan){0}));
    *effort =
        (Effort){job->executor.scans_run, ((QuantileOptimum *)fit.work)->search->pivots, fit.rank};
    return TAUT_OK;
}

static bool is_within_bounds(uint64_t seed, bool large) {
    enum { MOST_SCANS = 12, MOST_PIVOTS_EACH = 100, SPARE_PIVOTS = 500 };
    Arena arena = {0};
    Notes notes = {.arena = &arena};
    taut_error error = {0};
    Job job = {&arena, &arena, .notes = &notes, .error = &error};
    Random random = {.seed = seed};
    Shape shape = choose_shape(&random, large);
    taut_source *source = generate(&random, shape, &arena);
    Effort effort = {0};
    bool within = fit_shape(&job, source, shape, &effort) == TAUT_OK &&
                  effort.scans <= MOST_SCANS &&
                  effort.pivots <= MOST_PIVOTS_EACH * effort.coefficients + SPARE_PIVOTS;
    if (!within)
        print_error("shape %d, %s, %zu rows, %zu coefficients: %d scans, %zu pivots. %s\n",
                    (int)seed, shape.formula, shape.rows, effort.coefficients, effort.scans,
                    effort.pivots, error.message);
    arena_free(&arena);
    taut_source_free(source);
    return within;
}

static void awkward_shapes_take_few_scans_and_pivots(void **state) {
    (void)state;
    const char *asked = getenv("TAUT_SHAPES");
    const char *dash = asked ? strchr(asked, '-') : NULL;
    uint64_t first = dash ? strtoull(asked, NULL, 10) : 0;
    uint64_t end = asked ? strtoull(dash ? dash + 1 : asked, NULL, 10) : 100;
    size_t beyond = 0;
    for (uint64_t seed = first; seed < end; seed++)
        beyond += !is_within_bounds(seed, asked != NULL);
    assert_int_equal(beyond, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(awkward_shapes_take_few_scans_and_pivots)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
