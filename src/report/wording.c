#include "report/wording.h"

#include "base/decimal.h"
#include "report/document.h"

enum { SETTING_DIGITS = 9, SPAN_DIGITS = 7 };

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
        losses_differ |= strcmp(method_name(comparison->ranked[i].loss.estimator),
                                method_name(model->loss.estimator)) != 0;
        formulas_differ |= strcmp(comparison->ranked[i].formula, model->formula) != 0;
    }
    if (!losses_differ)
        return model->formula;
    if (!formulas_differ)
        return phrase(arena, "%s", loss_words(model->loss).text);
    return phrase(arena, "%s (%s)", model->formula, method_name(model->loss.estimator));
}

Figure key_words(const SplitSummary *split, double key) {
    if (split->origin.high == 0)
        return figure_key(key, split->dated);
    Figure out;
    out.text[level_label_of_number(dd_add(split->origin, dd(key)), out.text).length] = '\0';
    return out;
}

Figure span_words(const char *span, int64_t times) {
    static const char *const units[][2] = {
        {"", "step"}, {"h", "hour"}, {"d", "day"}, {"w", "week"}, {"m", "month"}};
    Text digits = {span, strspn(span, "0123456789.")};
    Figure out;
    Dd count;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (strcmp(span + digits.length, units[i][0]) != 0 || !decimal_read(digits, &count))
            continue;
        double total = count.high * (double)times;
        bool in_minutes = *units[i][0] == 'h' && fabs(total - round(total)) > 1e-6;
        Figure amount = figure_trimmed(in_minutes ? 60 * total : total, SPAN_DIGITS);
        print_to(out.text, sizeof out.text, "%s %s%s", amount.text,
                 in_minutes ? "minute" : units[i][1], strcmp(amount.text, "1") == 0 ? "" : "s");
        return out;
    }
    print_to(out.text, sizeof out.text, "%s times %s", grouped(times).text, span);
    return out;
}

const char *labels_words(Arena *arena, const Forecast *forecast, const char *const *labels) {
    Buffer words = {.arena = arena};
    for (size_t i = 0; i < forecast->series_column_count; i++)
        buffer_print(&words, "%s%s", i ? ", " : "", labels[i]);
    return buffer_string(&words);
}
