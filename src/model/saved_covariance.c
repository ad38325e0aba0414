/* The file holds the lower triangle of the working covariance, unless that is the whole inverse
 * which it holds for intervals. */
#include "model/saved_covariance.h"

#include "model/covariance.h"
#include "model/saved_intervals.h"

/* Beyond this it would be most of a large file, so it is saved only with --covariance. */
enum { WIDEST_SAVED_UNASKED = 200 };

static bool is_whole_inverse(const taut_model *model) {
    const Predictor *predictor = &model->predictor;
    return model->inference.kind->assumes_equal_spread && !predictor->linear.each &&
           !predictor->inverse.places && intervals_can_be_saved(predictor);
}

static void write_triangle(JsonWriter *json, const char *key, const double *words, size_t count,
                           size_t stride) {
    write_open(json, key, '[', LINE_BY_LINE);
    for (size_t i = 0; i < count; i++) {
        write_open(json, NULL, '[', ON_ONE_LINE);
        for (size_t j = 0; j <= i; j++)
            write_number(json, NULL, words[i * stride + j]);
        write_close(json, ']');
    }
    write_close(json, ']');
}

taut_status covariance_write(JsonWriter *json, const taut_model *model) {
    const Inference *inference = &model->inference;
    size_t count = model_layout(model)->count;
    size_t widest = inference->saved_however_wide ? WIDEST_SAVED_INTERVALS : WIDEST_SAVED_UNASKED;
    if (!model_has_covariance(model) || is_whole_inverse(model) || count > widest)
        return TAUT_OK;
    Matrix whole = inference->covariance;
    if (!whole.high)
        TRY(covariance_of_columns(&(MatrixWork){json->pending.arena, NULL, json->error}, model,
                                  NULL, count, &whole));
    write_open(json, "covariance", '{', LINE_BY_LINE);
    write_number(json, "factor", inference->variance);
    write_number(json, "degrees", inference->degrees);
    write_triangle(json, "working", whole.high, count, whole.stride);
    if (model->predictor.linear.precise && whole.low)
        write_triangle(json, "working_low", whole.low, count, whole.stride);
    write_close(json, '}');
    return TAUT_OK;
}

static bool read_triangle(const json_t *rows, double *words, size_t count, size_t stride) {
    for (size_t i = 0; i < count; i++) {
        const json_t *row = json_array_get(rows, i);
        for (size_t j = 0; j <= i; j++)
            if (json_array_size(row) != i + 1 ||
                !read_number(json_array_get(row, j), &words[i * stride + j]))
                return false;
    }
    return true;
}

taut_status load_covariance(const Loader *loader) {
    taut_model *model = loader->model;
    Inference *inference = &model->inference;
    Matrix *whole = &inference->covariance;
    size_t count = model_layout(model)->count;
    if (is_whole_inverse(model)) {
        *whole = model->predictor.inverse.kept;
        inference->degrees = (double)model->predictor.df_residual;
        inference->variance = model->predictor.residual_sum / inference->degrees;
        return TAUT_OK;
    }
    const json_t *saved = json_object_get(loader->document, "covariance");
    const json_t *high = json_object_get(saved, "working");
    const json_t *low = json_object_get(saved, "working_low");
    if (!saved)
        return TAUT_OK;
    inference->saved_however_wide = true;
    if (!read_number(json_object_get(saved, "factor"), &inference->variance) ||
        !read_number(json_object_get(saved, "degrees"), &inference->degrees) ||
        inference->variance < 0 || inference->degrees <= 0 || model->predictor.linear.each ||
        json_array_size(high) != count || count > WIDEST_SAVED_INTERVALS)
        return DAMAGED(loader, "covariance");
    TRY(matrix_new(loader->arena, count, count, low != NULL, whole, loader->error));
    if (!read_triangle(high, whole->high, count, whole->stride) ||
        (low && !read_triangle(low, whole->low, count, whole->stride)))
        return DAMAGED(loader, "covariance");
    matrix_mirror(whole);
    return TAUT_OK;
}
