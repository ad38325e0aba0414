/* Whole jobs on partitions in this process, with every request and state serialised, against the
 * same jobs on the whole table. */
#include "base/buffer.h"
#include "base/hash.h"
#include "taut_cluster.h"

#include "testing.h"

#include <errno.h>
#include <jansson.h>

enum { ROWS = 6000, COLUMNS = 8, PARTITIONS = 7 };

/* Some partitions are empty, and one has a single row. */
static const size_t bounds[PARTITIONS + 1] = {0, 0, 7, 2500, 2500, 2501, 4200, ROWS};

typedef struct {
    double y[ROWS], x[ROWS], z[ROWS], weight[ROWS];
    int32_t day[ROWS], customer[ROWS];
    const char *shop[ROWS], *id[ROWS];

    Arena arena;
    taut_source *whole, *cluster;
    size_t last_row;     /* of the last partition, which a test may change */
    size_t bytes_to_cut; /* from the reply */
} Table;

static taut_source *open_rows(const Table *table, size_t first, size_t end) {
    const taut_array columns[COLUMNS] = {
        {.name = "y", .data = table->y + first},
        {.name = "x", .data = table->x + first},
        {.name = "z", .data = table->z + first},
        {.name = "weight", .data = table->weight + first},
        {.name = "day", .data = table->day + first, .element = TAUT_INT32, .ticks_per_day = 1},
        {.name = "customer", .data = table->customer + first, .element = TAUT_INT32},
        {.name = "shop", .data = table->shop + first, .element = TAUT_STRING},
        {.name = "id", .data = table->id + first, .element = TAUT_STRING},
    };
    taut_source *source = NULL;
    taut_error error;
    assert_int_equal(taut_source_from_arrays(columns, COLUMNS, end - first, &source, &error), 0);
    return source;
}

static int collect(void *buffer, const char *bytes, size_t length) {
    buffer_append(buffer, bytes, length);
    return 0;
}

static taut_message merged_reply(Table *table, taut_message request, size_t first, size_t end) {
    Buffer reply = {.arena = &table->arena};
    taut_writer writer = {collect, &reply};
    taut_error error = {0};
    taut_status status = TAUT_OK;
    if (end - first == 1) {
        size_t last = end == PARTITIONS ? table->last_row : bounds[end];
        taut_partition partition = {open_rows(table, bounds[first], last), first};
        status = taut_cluster_answer(request, partition, NULL, writer, &error);
        taut_source_free(partition.source);
    } else {
        size_t middle = (first + end) / 2;
        taut_message halves[] = {merged_reply(table, request, first, middle),
                                 merged_reply(table, request, middle, end)};
        status = taut_cluster_merge(request, halves, 2, writer, &error);
    }
    if (status != TAUT_OK)
        fail_msg("%s", error.message);
    return (taut_message){reply.bytes, reply.length};
}

static int run(void *context, const taut_request *request, taut_writer writer) {
    Table *table = context;
    taut_message reply = merged_reply(table, request->message, 0, PARTITIONS);
    if (table->bytes_to_cut > reply.length)
        return ECONNRESET;
    return writer.write(writer.context, reply.bytes, reply.length - table->bytes_to_cut);
}

static double noise(uint64_t stream, size_t row) {
    return hash_to_unit(hash_number(stream, row)) - 0.5;
}

/* Later rows have shops that earlier ones lack, and each partition meets them in its own order. */
static int make_table(void **state) {
    static const char *const shops[] = {"North", "South", "East", "West", "Quay", "Arcade"};
    Table *table = *state = test_calloc(1, sizeof(Table));
    for (size_t row = 0; row < ROWS; row++) {
        size_t shop = hash_number(1, row) % (2 + row / 1000 % 5);
        table->shop[row] = row % 97 == 0 ? NULL : shops[shop];
        table->id[row] = arena_print(&table->arena, "order %zu", row);
        table->x[row] = 1000 + (double)row / 100 + noise(2, row);
        table->z[row] = row % 89 == 0 ? NAN : noise(3, row);
        table->weight[row] = 1 + noise(4, row);
        table->day[row] = 20000 + (int32_t)(hash_number(5, row) % 400);
        table->customer[row] = (int32_t)(hash_number(6, row) % 150);
        table->y[row] = 2 * table->x[row] + (double)shop + noise(3, row) + 9 * noise(7, row);
    }
    table->last_row = ROWS;
    table->whole = open_rows(table, 0, ROWS);
    taut_error error;
    return (int)taut_source_from_cluster((taut_cluster){.run = run, .context = table},
                                         &table->cluster, &error);
}

static int free_table(void **state) {
    Table *table = *state;
    taut_source_free(table->whole);
    taut_source_free(table->cluster);
    arena_free(&table->arena);
    test_free(table);
    return 0;
}

/* ---- Agreement ------------------------------------------------------------------------------ */

static void assert_same_json(json_t *got, json_t *expected, const char *key) {
    const char *name = NULL;
    size_t index = 0;
    json_t *value = NULL;
    if (json_is_number(expected) && json_is_number(got)) {
        double number = json_number_value(expected);
        if (fabs(json_number_value(got) - number) > 1e-7 * fabs(number) + 1e-11)
            fail_msg("%s is %.17g, not %.17g", key, json_number_value(got), number);
    } else if (json_is_object(expected) && json_object_size(got) == json_object_size(expected)) {
        json_object_foreach(expected, name, value)
            assert_same_json(json_object_get(got, name), value, name);
    } else if (json_is_array(expected) && json_array_size(got) == json_array_size(expected)) {
        json_array_foreach(expected, index, value)
            assert_same_json(json_array_get(got, index), value, key);
    } else if (!json_equal(got, expected)) {
        fail_msg("%s is %s, not %s", key, json_dumps(got, JSON_ENCODE_ANY),
                 json_dumps(expected, JSON_ENCODE_ANY));
    }
}

static json_t *json_of(Table *table, taut_result *result) {
    Buffer text = {.arena = &table->arena};
    taut_error error;
    assert_int_equal(taut_result_write(result, TAUT_JSON, (taut_writer){collect, &text}, &error),
                     0);
    taut_result_free(result);
    return json_loadb(text.bytes, text.length, 0, NULL);
}

typedef taut_status Job(taut_source *, const char *, const taut_options *, taut_result **,
                        taut_error *);

static void assert_agreement(Table *table, Job *job, const char *formula, taut_options options) {
    taut_source *sources[] = {table->cluster, table->whole};
    json_t *answers[2];
    for (size_t i = 0; i < 2; i++) {
        taut_result *result = NULL;
        taut_error error = {0};
        if (job(sources[i], formula, &options, &result, &error) != TAUT_OK)
            fail_msg("%s: %s", i ? "whole" : "cluster", error.message);
        answers[i] = json_of(table, result);
    }
    assert_same_json(answers[0], answers[1], "the result");
    json_decref(answers[0]);
    json_decref(answers[1]);
}

/* Uneven weights or an uneven quantile make the optimum unique, and so the same on both sides. */
static void fits_agree(void **state) {
    const taut_options choices[] = {
        {0},
        {.weights = "weight", .where = "shop != \"East\""},
        {.se = "hc3"},
        {.se = "cluster:customer"},
        {.diagnostics = true},
        {.solver = "gd"},
        {.charts = true},
        {.loss = "absolute", .weights = "weight"},
        {.penalty = "lasso", .weights = "weight"},
        {.quantile = 0.9123, .se = "none"},
    };
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        assert_agreement(*state, taut_fit, "y ~ x + z + shop", choices[i]);
    assert_agreement(*state, taut_fit, "y ~ .", (taut_options){0});
    assert_agreement(*state, taut_fit, "y ~ poly(x, 3) + z:shop + shop:weekday(day)",
                     (taut_options){0});
}

static void evaluations_agree(void **state) {
    const taut_options choices[] = {
        {.time = "day", .gap = 7},
        {.random = true, .seed = 3},
        {.last = true},
        {.group = "customer", .by = "shop"},
        {.time = "day", .folds = "3"},
        {.random = true, .folds = "4"},
        {.random = true, .curve = true},
        {.random = true, .folds = "loo"},
        {.random = true, .charts = true},
        {.time = "day", .loss = "absolute", .weights = "weight"},
        {.group = "customer", .folds = "3", .penalty = "ridge"},
        {.group = "customer", .quantile = 0.2567},
    };
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        assert_agreement(*state, taut_evaluate, "y ~ x + z + shop", choices[i]);
}

static taut_status compare_with_line(taut_source *source, const char *formula,
                                     const taut_options *options, taut_result **result,
                                     taut_error *error) {
    return taut_compare(source, (const char *[]){formula, "y ~ x", NULL}, options, result, error);
}

static void comparisons_agree(void **state) {
    assert_agreement(*state, compare_with_line, "y ~ x + shop",
                     (taut_options){.loss = "squared,absolute", .weights = "weight"});
}

/* ---- Faults --------------------------------------------------------------------------------- */

static void assert_fit_fails(Table *table, taut_status status, const char *message) {
    taut_result *result = NULL;
    taut_error error;
    assert_int_equal(taut_fit(table->cluster, "y ~ x + shop", NULL, &result, &error), status);
    assert_contains(error.message, message);
}

static void the_first_bad_cell_is_placed_in_the_whole_table(void **state) {
    Table *table = *state;
    table->x[3000] = table->x[5000] = INFINITY;
    /* Otherwise it would be a table that has changed. */
    taut_error error;
    taut_source_free(table->cluster);
    assert_int_equal(taut_source_from_cluster((taut_cluster){.run = run, .context = table},
                                              &table->cluster, &error),
                     TAUT_OK);
    assert_fit_fails(table, TAUT_BAD_DATA, "row 3001: ");
}

static void a_partition_that_changes_is_noticed(void **state) {
    Table *table = *state;
    table->last_row--;
    assert_fit_fails(table, TAUT_BAD_DATA, "partition 6 has other rows");
}

static void a_lost_or_short_reply_is_an_error(void **state) {
    Table *table = *state;
    table->bytes_to_cut = 1;
    assert_fit_fails(table, TAUT_IO_ERROR, "damaged");
    table->bytes_to_cut = SIZE_MAX;
    assert_fit_fails(table, TAUT_IO_ERROR, "could not run a pass");
}

static void lags_are_refused_by_a_cluster_that_cannot_send_rows(void **state) {
    const Table *table = *state;
    taut_result *result = NULL;
    taut_error error;
    assert_int_equal(
        taut_fit(table->cluster, "y ~ lag(x, 1)", &(taut_options){.time = "x"}, &result, &error),
        TAUT_BAD_USAGE);
    assert_contains(error.hint, "taut_cluster.read");
}

#define ON_A_TABLE(test) cmocka_unit_test_setup_teardown(test, make_table, free_table)

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_A_TABLE(fits_agree),
        ON_A_TABLE(evaluations_agree),
        ON_A_TABLE(comparisons_agree),
        ON_A_TABLE(the_first_bad_cell_is_placed_in_the_whole_table),
        ON_A_TABLE(a_partition_that_changes_is_noticed),
        ON_A_TABLE(a_lost_or_short_reply_is_an_error),
        ON_A_TABLE(lags_are_refused_by_a_cluster_that_cannot_send_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
