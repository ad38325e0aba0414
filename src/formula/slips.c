/* Formulas that are well formed, but seldom what their writer meant. */
#include "formula/formula.h"

static const char *first_column(const Expression *node) {
    if (!node || node->operation == OP_COLUMN)
        return node ? node->text : NULL;
    const char *name = first_column(node->left);
    return name ? name : first_column(node->right);
}

typedef struct {
    bool named, others;
} Mentions;

static void find_mentions(const Expression *node, const char *name, Mentions *found) {
    if (!node)
        return;
    if (node->operation == OP_COLUMN) {
        bool same = strcmp(node->text, name) == 0;
        found->named |= same;
        found->others |= !same;
    }
    find_mentions(node->left, name, found);
    find_mentions(node->right, name, found);
}

static Mentions mentions(const Expression *expression, const char *name) {
    Mentions found = {0};
    find_mentions(expression, name, &found);
    return found;
}

taut_status terms_refuse_leak(const Terms *terms, taut_error *error) {
    const char *column = first_column(terms->target);
    /* Of several columns, some may be known beforehand: I(tip/total_bill) ~ total_bill. */
    if (mentions(terms->target, column).others)
        return TAUT_OK;
    for (const Term *term = terms->terms; term < terms->terms + terms->count; term++) {
        for (size_t i = 0; i < term->count; i++) {
            const Variable *feature = &terms->variables[term->variables[i]];
            if (expression_needs_now(feature->expression, column))
                return FAIL(error, TAUT_BAD_FORMULA,
                            "the feature %s needs column \"%s\", which is what the formula "
                            "predicts, so the test error would mean nothing\n"
                            "take it off the right side, or put it inside a lag()",
                            feature->label, column);
        }
    }
    return TAUT_OK;
}

void terms_note_idle_removal(const Terms *terms, Notes *notes) {
    if (terms->idle_removal && notes)
        notes_add(notes, NOTE_LEFT_OUT,
                  "The minus before %s subtracts nothing: in a formula, it leaves a term out. For "
                  "a difference, write I(a - b).",
                  terms->idle_removal);
}
