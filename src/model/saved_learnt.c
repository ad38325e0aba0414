#include "model/saved_learnt.h"

static void write_fills(JsonWriter *json, const Program *program, const Learnt *learnt) {
    write_open(json, "fills", '[', LINE_BY_LINE);
    for (size_t i = 0; i < program->imputed_count; i++) {
        write_open(json, NULL, '{', ON_ONE_LINE);
        write_text(json, "name", text_of(program->imputed[i].label));
        write_number(json, "mean", learnt->fills[i].mean);
        write_number(json, "sd", learnt->fills[i].sd);
        write_close(json, '}');
    }
    write_close(json, ']');
}

static void write_splines(JsonWriter *json, const Program *program, const Learnt *learnt) {
    JSON_OBJECTS (json, "splines", s, program->spline_count) {
        const Spline *spline = &program->splines[s];
        write_text(json, "name", text_of(spline->label));
        write_open(json, "knots", '[', ON_ONE_LINE);
        for (size_t k = 0; k <= spline->df; k++)
            write_number(json, NULL, learnt->knots[spline->first_knot + k]);
        write_close(json, ']');
    }
}

void learnt_write(JsonWriter *json, const taut_model *model) {
    const Program *program = &model->design->program;
    if (model->design->spec.impute)
        write_fills(json, program, model_layout(model)->learnt);
    if (program->spline_count > 0)
        write_splines(json, program, model_layout(model)->learnt);
}

static bool read_fill(const json_t *item, const Value *number, Fill *fill) {
    return is_named(item, number->label) &&
           read_number(json_object_get(item, "mean"), &fill->mean) &&
           read_number(json_object_get(item, "sd"), &fill->sd) && fill->sd >= 0;
}

static bool read_knots(const json_t *item, const Spline *spline, double *knots) {
    const json_t *list = json_object_get(item, "knots");
    for (size_t k = 0; k <= spline->df; k++)
        if (!read_number(json_array_get(list, k), &knots[k]) || (k > 0 && knots[k] < knots[k - 1]))
            return false;
    return is_named(item, spline->label) && json_array_size(list) == spline->df + 1;
}

taut_status learnt_read(const Loader *loader, Learnt *learnt) {
    const Program *program = &loader->design->program;
    const json_t *fills = json_object_get(loader->document, "fills");
    const json_t *splines = json_object_get(loader->document, "splines");
    TRY(learnt_init(loader->arena, loader->design, learnt, loader->error));
    for (size_t i = 0; i < program->imputed_count; i++)
        if (!read_fill(json_array_get(fills, i), &program->imputed[i], &learnt->fills[i]))
            return DAMAGED(loader, "fills");
    for (size_t s = 0; s < program->spline_count; s++)
        if (!read_knots(json_array_get(splines, s), &program->splines[s],
                        learnt->knots + program->splines[s].first_knot))
            return DAMAGED(loader, "splines");
    return TAUT_OK;
}
