#include "design/label_comparison.h"

#include "table/truth.h"

/* The usual question. Which rows match is unpredictable, so nothing branches on it: labels of the
 * right length are listed, and then compared as a dictionary of levels compares them. */
static void match_labels(const Text *labels, size_t rows, Text wanted, Outcomes outcomes,
                         double *out) {
    const double if_present[] = {NAN, outcomes.less};
    const double if_same[] = {outcomes.less, outcomes.equal};
    uint16_t listed[BATCH_ROWS];
    size_t count = 0;
    for (size_t row = 0; row < rows; row++) {
        out[row] = if_present[labels[row].length > 0];
        listed[count] = (uint16_t)row;
        count += labels[row].length == wanted.length;
    }
    LevelKey key = level_key(wanted);
    for (const uint16_t *row = listed; row < listed + count; row++) {
        LevelKey own = level_key((Text){labels[*row].bytes, wanted.length});
        out[*row] = if_same[((own.first ^ key.first) | (own.second ^ key.second)) == 0];
    }
}

static double outcome_for_labels(Outcomes outcomes, Text left, Text right) {
    if (text_equal(left, right))
        return outcomes.equal;
    bool order_matters = outcomes.less != outcomes.greater;
    return order_matters && text_compare(left, right) < 0 ? outcomes.less : outcomes.greater;
}

void compare_labels(const Step *step, Outcomes outcomes, const Batch *batch, double *out) {
    const Text *left = batch->columns[step->left].texts;
    Text constant = text_of(step->text ? step->text : "");
    /* A data frame's booleans have the labels 1 and 0, which "True" and "False" should match. */
    Truth truth = truth_of_word(constant);
    if (constant.length > 0 && truth == NO_TRUTH && outcomes.less == outcomes.greater) {
        match_labels(left, batch->rows, constant, outcomes, out);
        return;
    }
    /* Comparing with "" is how a user asks whether a cell is empty. */
    bool empty_is_missing = !step->text || constant.length > 0;
    for (size_t row = 0; row < batch->rows; row++) {
        Text right = step->text ? constant : batch->columns[step->right].texts[row];
        if (empty_is_missing && (left[row].length == 0 || right.length == 0))
            out[row] = NAN;
        else if (truth != NO_TRUTH && truth_of_label(left[row]) == truth)
            out[row] = outcomes.equal;
        else
            out[row] = outcome_for_labels(outcomes, left[row], right);
    }
}
