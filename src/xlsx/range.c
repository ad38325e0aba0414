#include "xlsx/range.h"

void range_include(Range *range, Range other) {
    if (!range->top)
        *range = other;
    if (!other.top)
        return;
    range->top = other.top < range->top ? other.top : range->top;
    range->left = other.left < range->left ? other.left : range->left;
    range->bottom = other.bottom > range->bottom ? other.bottom : range->bottom;
    range->right = other.right > range->right ? other.right : range->right;
}

static bool take_corner(const char **text, int *row, int *column) {
    *column = take_column(text);
    *row = 0;
    for (*text += **text == '$'; is_digit(**text) && *row <= SHEET_ROWS; ++*text)
        *row = *row * 10 + (**text - '0');
    return *column > 0 && *row > 0;
}

bool take_range(const char **text, Range *range) {
    if (!take_corner(text, &range->top, &range->left))
        return false;
    range->bottom = range->top;
    range->right = range->left;
    if (**text != ':')
        return true;
    ++*text;
    return take_corner(text, &range->bottom, &range->right);
}

CellName cell_name(int row, int column) {
    char letters[8] = {0};
    char *first = &letters[sizeof letters - 1];
    for (; column > 0; column = (column - 1) / 26)
        *--first = (char)('A' + (column - 1) % 26);
    CellName name;
    print_to(name.text, sizeof name.text, "%s%d", first, row);
    return name;
}

/* Takes "NAME(" off the front of a formula, if the name starts with one of `starts`. */
static bool take_function(const char **formula, const char *const *starts) {
    Text name = {*formula, strcspn(*formula, "(")};
    if (starts_with_word(name, "_xlfn."))
        name = text_after(name, strlen("_xlfn."));
    while (*starts && !starts_with_word(name, *starts))
        starts++;
    if (!*starts || !name.bytes[name.length])
        return false;
    *formula = name.bytes + name.length + 1;
    return true;
}

/* Takes B2:B16, or B7+B13, or B7,B13, and gives how many rows they span; 0 if they are not just
 * other rows of the column. */
static int take_other_rows(const char **formula, int row, int column) {
    Range all = {0};
    do {
        Range next;
        if (!take_range(formula, &next) || next.left != column || next.right != column ||
            (next.top <= row && row <= next.bottom))
            return 0;
        range_include(&all, next);
    } while (is_one_of(**formula, "+,") && ++*formula);
    return all.bottom - all.top + 1;
}

bool formula_summarises_column(const char *formula, int row, int column) {
    static const char *const wrappers[] = {"round", "iferror", NULL};
    static const char *const summaries[] = {"sum", "subtotal", "average", "median", "min",
                                            "max", "count",    "stdev",   "var",    NULL};
    bool wrapped = take_function(&formula, wrappers);
    /* Neighbours, as in B2+B3, are rather a step of a recurrence. */
    if (!take_function(&formula, summaries))
        return take_other_rows(&formula, row, column) > 2 && !*formula;
    /* SUBTOTAL starts with a code. In a table's row of totals it goes on Sales[Price], where a
     * formula of an ordinary row would have Sales[[#This Row],[Price]]. */
    size_t code = strspn(formula, "0123456789, ");
    formula += code;
    if (code && strchr(formula, '['))
        return !strstr(formula, "[[") && strcmp(formula + strcspn(formula, "]"), "])") == 0;
    return take_other_rows(&formula, row, column) > 0 && formula[0] == ')' &&
           formula[1] == (wrapped ? ',' : '\0');
}
