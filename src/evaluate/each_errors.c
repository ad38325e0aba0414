#include "evaluate/each_errors.h"

#include "model/each_model.h"

taut_status each_errors_add(const PassContext *context, EachErrors *part, int32_t code,
                            const Errors *errors) {
    if (part->count == 0 || part->items[part->count - 1].code != code) {
        if (!RESERVE(context->arena, part->items, part->capacity, part->count + 1))
            return FAIL_MEMORY(context->error);
        part->items[part->count++].code = code;
    }
    errors_merge(&part->items[part->count - 1].errors, errors);
    return TAUT_OK;
}

taut_status each_errors_merge(const PassContext *context, EachErrors *total,
                              const EachErrors *part) {
    for (const LevelErrors *level = part->items; part->count && level < part->items + part->count;
         level++) {
        size_t needed = (size_t)level->code + 1;
        if (!RESERVE(context->arena, total->items, total->capacity, needed))
            return FAIL_MEMORY(context->error);
        total->count = size_max(total->count, needed);
        total->items[level->code].code = level->code;
        errors_merge(&total->items[level->code].errors, &level->errors);
    }
    return TAUT_OK;
}

void each_errors_transfer(Wire *wire, EachErrors *errors) {
    WIRE(wire, errors->count);
    WIRE_ARRAY(wire, errors->items, errors->count);
}

static const Errors *errors_of_level(const EachErrors *errors, int32_t code) {
    static const Errors none;
    return (size_t)code < errors->count ? &errors->items[code].errors : &none;
}

taut_status each_errors_report(const Job *job, const EachErrors *errors, const taut_result *result,
                               double scale, EachTests *each) {
    Arena *arena = job->arena;
    taut_error *error = job->error;
    const Design *design = each->design;
    size_t known = levels_count(design->each.levels);
    int32_t *codes = each->codes = NEW_RAW(arena, int32_t, known);
    TRY(arena_check(arena, error));
    for (int32_t code = 0; (size_t)code < known; code++)
        if (!errors_are_empty(errors_of_level(errors, code)) ||
            (result->model && level_outcome(model_each(result->model), code) != LEVEL_ABSENT))
            codes[each->count++] = code;
    TRY(each_sort(design, codes, each->count, error));
    each->tests = NEW_RAW(arena, taut_metrics, each->count);
    TRY(arena_check(arena, error));
    for (size_t i = 0; i < each->count; i++) {
        const Errors *level = errors_of_level(errors, codes[i]);
        each->tests[i] = metrics_of_held_out(level, result->loss.quantile, scale);
        if (level->rows > 0 && !isnan(result->scores.test.coverage))
            each->tests[i].coverage = (double)level->covered / (double)level->rows;
    }
    return TAUT_OK;
}
