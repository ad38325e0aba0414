/* A formula on the first line and a condition on the second, fitted to the small table. A formula
 * of an odd length has its missing cells filled. */
#include "design/design.h"
#include "fuzzing.h"

/* Wide models take long to solve, and show nothing new. */
static bool is_wide(Arena *arena, const char *formula) {
    enum { MOST_COLUMNS = 100, USUAL_LEVELS = 5 };
    DesignSpec spec = {
        .formula = formula, .time = "t", .series = "h", .schema = small_table()->schema};
    const Design *design = NULL;
    taut_error error;
    if (!succeeded(design_build((DesignSite){.arena = arena}, &spec, &design, &error), &error))
        return false;
    double columns = (double)design->dense_count;
    for (size_t b = 0; b < design->block_count; b++)
        columns +=
            pow(USUAL_LEVELS, (double)design->groupings[design->blocks[b].grouping].factor_count);
    return columns > MOST_COLUMNS;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Text input = {(const char *)data, size};
    const char *formula = take_until(&arena, &input, '\n');
    taut_options options = {.where = input.length ? arena_text(&arena, input) : NULL,
                            .time = "t",
                            .series = "h",
                            .impute = strlen(formula) % 2};
    taut_result *result = NULL;
    taut_error error;
    if (!is_wide(&arena, formula) &&
        succeeded(taut_fit(small_table(), formula, &options, &result, &error), &error)) {
        check_rendering(&arena, result);
        check_saving(&arena, taut_result_model(result), small_table());
    }
    taut_result_free(result);
    arena_free(&arena);
    return 0;
}
