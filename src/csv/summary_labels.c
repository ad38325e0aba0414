#include "base/ascii.h"
#include "csv/scope.h"

#define WORD(word, statistic)                                                                      \
    { {word, sizeof(word) - 1}, statistic }

static Statistic find_label(Text text) {
    static const struct {
        Text word;
        Statistic statistic;
    } labels[] = {
        // clang-format off
        WORD("total", TOTAL), WORD("totals", TOTAL), WORD("grand total", TOTAL),
        WORD("subtotal", TOTAL), WORD("sub-total", TOTAL), WORD("sub total", TOTAL),
        WORD("sum", TOTAL), WORD("summe", TOTAL), WORD("gesamt", TOTAL), WORD("insgesamt", TOTAL),
        WORD("zwischensumme", TOTAL), WORD("gesamtsumme", TOTAL), WORD("gesamtergebnis", TOTAL),
        WORD("totaal", TOTAL), WORD("totale", TOTAL), WORD("totalt", TOTAL), WORD("summa", TOTAL),
        WORD("suma", TOTAL), WORD("sous-total", TOTAL), WORD("Итого", TOTAL), WORD("Всего", TOTAL),
        WORD("合计", TOTAL), WORD("总计", TOTAL), WORD("小计", TOTAL), WORD("合計", TOTAL),
        WORD("小計", TOTAL), WORD("합계", TOTAL),
        WORD("all", PERHAPS_TOTAL), WORD("overall", PERHAPS_TOTAL), WORD("ergebnis", PERHAPS_TOTAL),
        WORD("mean", MEAN), WORD("average", MEAN), WORD("avg", MEAN), WORD("mittelwert", MEAN),
        WORD("moyenne", MEAN), WORD("promedio", MEAN), WORD("平均", MEAN), WORD("median", MEDIAN),
        WORD("sd", DEVIATION), WORD("s.d", DEVIATION), WORD("std", DEVIATION),
        WORD("stdev", DEVIATION), WORD("stddev", DEVIATION), WORD("st dev", DEVIATION),
        WORD("st. dev", DEVIATION), WORD("deviation", DEVIATION),
        WORD("min", MINIMUM), WORD("minimum", MINIMUM), WORD("max", MAXIMUM),
        WORD("maximum", MAXIMUM), WORD("count", COUNT), WORD("n", COUNT),
        WORD("se", OTHER_STATISTIC), WORD("sem", OTHER_STATISTIC), WORD("error", OTHER_STATISTIC),
        WORD("var", OTHER_STATISTIC), WORD("variance", OTHER_STATISTIC),
        WORD("range", OTHER_STATISTIC), WORD("cv", OTHER_STATISTIC),
        // clang-format on
    };
    while (text.length > 0 && is_one_of(text.bytes[text.length - 1], ":.*"))
        text.length--;
    while (text.length > 0 && text.bytes[0] == '*')
        text = text_after(text, 1);
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        if (labels[i].word.length == text.length && starts_with_word(text, labels[i].word.bytes))
            return labels[i].statistic;
    return NO_STATISTIC;
}

/* The whole label, or else its first or its last word. */
Statistic statistic_of_label(Text label) {
    enum { LONGEST_LABEL = 64 };
    if (label.length == 0 || label.length > LONGEST_LABEL)
        return NO_STATISTIC;
    Statistic statistic = find_label(label);
    const char *space = memchr(label.bytes, ' ', label.length);
    if (statistic || !space)
        return statistic;
    size_t last = label.length;
    while (label.bytes[last - 1] != ' ')
        last--;
    statistic = find_label((Text){label.bytes, (size_t)(space - label.bytes)});
    if (!statistic)
        statistic = find_label(text_after(label, last));
    return statistic == TOTAL ? PERHAPS_TOTAL : statistic;
}
