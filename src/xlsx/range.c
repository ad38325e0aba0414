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
    if (!take_corner(text, &range->top, &range->left) || **text != ':')
        return false;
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

static bool is_summary_function(Text name) {
    static const char *const starts[] = {"sum", "subtotal", "average", "median", "min",
                                         "max", "count",    "stdev",   "var"};
    if (starts_with_word(name, "_xlfn."))
        name = text_after(name, strlen("_xlfn."));
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (starts_with_word(name, starts[i]))
            return true;
    return false;
}

bool formula_summarises_column(const char *formula, int row, int column) {
    const char *rest = strchr(formula, '(');
    if (!rest || !is_summary_function((Text){formula, (size_t)(rest - formula)}))
        return false;
    rest++;
    /* SUBTOTAL starts with a code. In a table's row of totals it goes on Sales[Price], where a
     * formula of an ordinary row would have Sales[[#This Row],[Price]]. */
    if (starts_with_word(text_of(formula), "subtotal(10") && strchr(rest, '['))
        return !strstr(rest, "[[") && strchr(rest, ')') == rest + strlen(rest) - 1;
    rest += strspn(rest, "0123456789, ");
    Range range;
    return take_range(&rest, &range) && strcmp(rest, ")") == 0 && range.left == column &&
           range.right == column && (row > range.bottom || row < range.top);
}
