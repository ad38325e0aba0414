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
    Figure out;
    bool chosen = loss_has_chosen_quantile(loss);
    print_to(out.text, sizeof out.text, "%s%s", loss.estimator->title,
             chosen ? around(" ", loss.quantile, "").text : "");
    return out;
}

Figure centre_words(Loss loss) {
    Figure out;
    bool chosen = loss_has_chosen_quantile(loss);
    print_to(out.text, sizeof out.text, "%s%s", chosen ? around("", loss.quantile, " ").text : "",
             loss.estimator->centre);
    return out;
}

Figure level_words(double level) {
    return around("", 100 * level, "%");
}

const char *model_words(Arena *arena, const taut_result *comparison, size_t rank) {
    const taut_result *model = &comparison->ranked[rank];
    bool losses_differ = false;
    bool formulas_differ = false;
    for (size_t i = 0; i < comparison->ranked_count; i++) {
        losses_differ |= comparison->ranked[i].loss.estimator != model->loss.estimator;
        formulas_differ |= strcmp(comparison->ranked[i].formula, model->formula) != 0;
    }
    if (!losses_differ)
        return model->formula;
    if (!formulas_differ)
        return phrase(arena, "%s", loss_words(model->loss).text);
    return phrase(arena, "%s (%s)", model->formula, model->loss.estimator->name);
}

Figure key_words(const SplitSummary *split, double key) {
    if (split->origin.high == 0)
        return figure_key(key, split->dated);
    Figure out;
    out.text[level_label_of_number(dd_add(split->origin, dd(key)), out.text).length] = '\0';
    return out;
}
