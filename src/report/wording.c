#include "report/wording.h"

#include "report/document.h"

enum { SETTING_DIGITS = 9 };

static const Measure measures[] = {
    [LOSS_SQUARED] = {"rmse", "RMSE", "typical error (RMSE)", offsetof(taut_metrics, rmse)},
    [LOSS_ABSOLUTE] = {"mae", "MAE", "mean error (MAE)", offsetof(taut_metrics, mae)},
    [LOSS_QUANTILE] = {"check", "check loss", "mean check loss", offsetof(taut_metrics, check)},
};

const Measure *measure_of_loss(Loss loss) {
    return &measures[loss.kind];
}

const Measure *measure_of_ranking(const taut_result *comparison) {
    for (size_t i = 0; i < COUNT_OF(measures); i++)
        if (strcmp(measures[i].option, comparison->ranked[0].standing.metric) == 0)
            return &measures[i];
    return &measures[LOSS_SQUARED];
}

double measure_in(const Measure *measure, const taut_metrics *metrics) {
    double value = 0;
    memcpy(&value, (const char *)metrics + measure->offset, sizeof value);
    return value;
}

static Figure around(const char *before, double setting, const char *after) {
    Figure out;
    print_to(out.text, sizeof out.text, "%s%s%s", before,
             figure_trimmed(setting, SETTING_DIGITS).text, after);
    return out;
}

Figure loss_words(Loss loss) {
    if (loss.kind == LOSS_QUANTILE)
        return around("quantile ", loss.quantile, "");
    return loss.kind == LOSS_SQUARED ? (Figure){"least squares"} : (Figure){"least absolute error"};
}

Figure centre_words(Loss loss) {
    if (loss.kind == LOSS_QUANTILE)
        return around("", loss.quantile, " quantile");
    return loss.kind == LOSS_SQUARED ? (Figure){"mean"} : (Figure){"median"};
}

Figure level_words(double level) {
    return around("", 100 * level, "%");
}

const char *model_words(Arena *arena, const taut_result *comparison, size_t rank) {
    const taut_result *model = &comparison->ranked[rank];
    bool losses_differ = false;
    bool formulas_differ = false;
    for (size_t i = 0; i < comparison->ranked_count; i++) {
        losses_differ |= comparison->ranked[i].loss.kind != model->loss.kind;
        formulas_differ |= strcmp(comparison->ranked[i].formula, model->formula) != 0;
    }
    if (!losses_differ)
        return model->formula;
    if (!formulas_differ)
        return phrase(arena, "%s", loss_words(model->loss).text);
    return phrase(arena, "%s (%s)", model->formula, loss_name(model->loss));
}
