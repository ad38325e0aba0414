#include "report/wording.h"

#include "report/document.h"

enum { SETTING_DIGITS = 9 };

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
