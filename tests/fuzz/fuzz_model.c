/* A model file, which is loaded and then applied to the small table. */
#include "fuzzing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    taut_model *model = NULL;
    taut_error error;
    if (!succeeded(taut_model_read((const char *)data, size, &model, &error), &error))
        return 0;
    Arena arena = {0};
    check_saving(&arena, model, small_table());
    predictions_of(&arena, model, small_table(), (taut_options){.interval = true});
    predictions_of(&arena, model, small_table(), (taut_options){.interval = TAUT_MEAN_INTERVAL});
    predictions_of(&arena, model, small_table(), (taut_options){.quantity = "leverage"});
    succeeded(taut_model_test(model, "x = 1, (Intercept) = x", &(taut_test){0}, &error), &error);
    taut_result *result = NULL;
    if (succeeded(taut_score(model, small_table(), NULL, &result, &error), &error))
        check_rendering(&arena, result);
    taut_result_free(result);
    taut_model_free(model);
    arena_free(&arena);
    return 0;
}
