/*     hypothesis = equation { "," equation }
 *     equation   = sum { "=" sum }               a sum alone equals 0
 *     sum        = product { ("+" | "-") product }
 *     product    = operand { ("*" | "/") operand }
 *     operand    = name | number | "(" sum ")" | ("+" | "-") operand
 *
 * A coefficient's name may hold any of those signs, so names are not found by their form: the
 * longest that the text goes on with is taken. */
#include "checks/restrictions.h"

#include "base/ascii.h"
#include "base/decimal.h"

enum { DEEPEST_NESTING = 100 };

/* The name of a coefficient, or of a reference level, whose effect is 0. */
typedef struct {
    const char *text;
    int32_t column; /* or CELL_IS_REFERENCE */
} Name;

/* What has been read is a list of entries to add up, and each step works on those at its end. */
typedef struct {
    Arena *arena;
    taut_error *error;
    const char *next;
    int depth;
    Name *names;
    size_t name_count;
    size_t constant; /* the column after the coefficients' */
    Entry *entries;
    size_t count, capacity;

    Restrictions *out;
    size_t row_capacity, text_capacity;
} Parser;

static bool is_word_byte(char byte) {
    return is_letter(byte) || is_digit(byte) || is_one_of(byte, "_.") || (unsigned char)byte > 127;
}

static char peek(Parser *parser) {
    parser->next += strspn(parser->next, " \t\r\n");
    return *parser->next;
}

static bool take(Parser *parser, char sign) {
    bool found = peek(parser) == sign;
    parser->next += found;
    return found;
}

static taut_status expected(Parser *parser, const char *what) {
    const char *hint = "write it as in 'a = b' or '2*a + b = 1, c = 0'";
    if (!peek(parser))
        return FAIL(parser->error, TAUT_BAD_FORMULA, "it ends where %s should follow\n%s", what,
                    hint);
    return FAIL(parser->error, TAUT_BAD_FORMULA, "%s should come before \"%.*s\"\n%s", what,
                TEXT_ARGS(text_clip(text_of(parser->next), 40)),
                is_one_of(*parser->next, "<>!")
                    ? "only equalities are tested; halve the p-value of "
                      "one for a test of one side"
                    : hint);
}

/* ---- Names ---------------------------------------------------------------------------------- */

static taut_status list_names(Parser *parser, const taut_model *model) {
    const Layout *layout = model_layout(model);
    const Design *design = model->design;
    parser->names = NEW(parser->arena, Name, layout->count + layout->block_count + 1);
    TRY(arena_check(parser->arena, parser->error));
    for (size_t j = 0; j < layout->count; j++)
        parser->names[parser->name_count++] = (Name){model->coefficients[j].name, (int32_t)j};
    if (layout->intercept)
        parser->names[parser->name_count++] = (Name){"Intercept", 0};
    for (size_t b = 0; b < layout->block_count; b++) {
        const Grouping *grouping = &design->groupings[design->blocks[b].grouping];
        const BlockColumns *block = &layout->blocks[b];
        size_t cell = 0;
        while (cell < block->cell_count && block->columns[cell] != CELL_IS_REFERENCE)
            cell++;
        if (cell < block->cell_count && grouping->factor_count == 1 &&
            design->blocks[b].value == NO_INDEX)
            parser->names[parser->name_count++] = (Name){
                arena_print(parser->arena, "%s[%.*s]", design->factors[*grouping->factors].label,
                            TEXT_ARGS(levels_label(grouping->cells, (int32_t)cell))),
                CELL_IS_REFERENCE};
    }
    return arena_check(parser->arena, parser->error);
}

static char folded(char byte) {
    return (char)(is_letter(byte) ? byte | ' ' : byte);
}

/* Moves past a word that R or patsy writes where a name has another. */
static bool skip_synonym(const char **text, const char **name) {
    static const char *const synonyms[][2] = {
        {"np.", ""}, {"c(", "factor("}, {"as.factor(", "factor("}, {"[t.", "["}};
    for (size_t i = 0; i < COUNT_OF(synonyms); i++) {
        const char *theirs = synonyms[i][0];
        const char *ours = synonyms[i][1];
        if (starts_with_word((Text){*text, strnlen(*text, strlen(theirs))}, theirs) &&
            strncmp(*name, ours, strlen(ours)) == 0 && strncmp(*name, *text, strlen(theirs)) != 0) {
            *text += strlen(theirs);
            *name += strlen(ours);
            return true;
        }
    }
    return false;
}

/* How much of `text` spells the name; 0 if none does. Loosely, spaces, backticks and the case of
 * letters do not count. */
static size_t match(const char *text, const char *name, bool loosely) {
    const char *ignored = loosely ? " `" : "";
    const char *at = text;
    while (*(name += strspn(name, ignored))) {
        at += strspn(at, ignored);
        if (loosely && skip_synonym(&at, &name))
            continue;
        if (loosely ? folded(*at++) != folded(*name++) : *at++ != *name++)
            return 0;
    }
    at += loosely && at > text && *at == '`';
    bool goes_on = at > text && (is_one_of(*at, "[:") ||
                                 (is_word_byte(at[-1]) && is_word_byte(*at)) || *at == '(');
    return goes_on ? 0 : (size_t)(at - text);
}

/* The longest name that comes next, spelt exactly if there is a choice; or NULL. */
static const Name *find_name(const Parser *parser, size_t *length) {
    const Name *found = NULL;
    size_t best = 1;
    bool ambiguous = false;
    for (const Name *name = parser->names; name < parser->names + parser->name_count; name++) {
        size_t exact = match(parser->next, name->text, false);
        size_t score = exact ? 2 * exact + 1 : 2 * match(parser->next, name->text, true);
        ambiguous = score == best ? !exact : ambiguous && score < best;
        found = score > best ? name : found;
        best = size_max(best, score);
    }
    *length = best / 2;
    return ambiguous ? NULL : found;
}

/* It runs to the next sign outside brackets. The hint is the one that a misspelt column gets. */
static taut_status refuse_name(const Parser *parser) {
    size_t length = 0;
    for (int depth = 0; parser->next[length]; length++) {
        char byte = parser->next[length];
        if (depth == 0 && is_one_of(byte, "+-*/=,)<>"))
            break;
        depth += is_one_of(byte, "([") - is_one_of(byte, ")]");
    }
    while (length > 0 && parser->next[length - 1] == ' ')
        length--;
    const char *name = arena_text(parser->arena, text_clip((Text){parser->next, length}, 200));
    Schema known = {.columns = NEW(parser->arena, ColumnInfo, parser->constant)};
    Listing listed = {.text.arena = parser->arena, .separator = ", ", .most = 10};
    TRY(arena_check(parser->arena, parser->error));
    for (; known.count < parser->constant; known.count++) {
        known.columns[known.count].name = parser->names[known.count].text;
        listing_add(&listed, "%s", parser->names[known.count].text);
    }
    const char *nearest = schema_nearest(parser->arena, &known, name);
    if (nearest)
        return FAIL(parser->error, TAUT_BAD_FORMULA,
                    "there is no coefficient \"%s\"\ndid you mean \"%s\"?%s", name, nearest,
                    strchr(nearest, '[') && !strchr(name, '[')
                        ? " --anova tests all the levels of a factor together"
                        : "");
    return FAIL(parser->error, TAUT_BAD_FORMULA,
                "there is no coefficient \"%s\"\nthe coefficients are %s", name,
                known.count ? listing_end(&listed, "more") : "none");
}

/* ---- Arithmetic ----------------------------------------------------------------------------- */

static taut_status push(Parser *parser, size_t column, Dd value) {
    if (!RESERVE(parser->arena, parser->entries, parser->capacity, parser->count + 1))
        return FAIL_MEMORY(parser->error);
    parser->entries[parser->count++] = (Entry){column, value};
    return TAUT_OK;
}

static void scale(const Parser *parser, size_t first, size_t end, Dd factor) {
    for (Entry *entry = parser->entries + first; entry < parser->entries + end; entry++)
        entry->value = dd_multiply(entry->value, factor);
}

static bool is_number(const Parser *parser, size_t first, size_t end, Dd *total) {
    *total = dd(0);
    for (size_t i = first; i < end; i++) {
        if (parser->entries[i].column != parser->constant)
            return false;
        *total = dd_add(*total, parser->entries[i].value);
    }
    return true;
}

static size_t measure_number(const char *text) {
    size_t length = strspn(text, "0123456789.");
    if (length == 0 || !is_one_of(text[length], "eE"))
        return length;
    size_t digits = length + 1 + is_one_of(text[length + 1], "+-");
    return is_digit(text[digits]) ? digits + strspn(text + digits, "0123456789") : length;
}

static taut_status read_sum(Parser *parser);

static taut_status read_operand(Parser *parser) {
    if (++parser->depth > DEEPEST_NESTING)
        return FAIL(parser->error, TAUT_BAD_FORMULA, "it is nested too deeply");
    char sign = peek(parser);
    size_t first = parser->count;
    size_t length = 0;
    const Name *name = find_name(parser, &length);
    size_t digits = measure_number(parser->next);
    Dd number;
    if (name && length > digits) {
        parser->next += length;
        TRY(name->column < 0 ? push(parser, parser->constant, dd(0))
                             : push(parser, (size_t)name->column, dd(1)));
    } else if (digits && decimal_read((Text){parser->next, digits}, &number)) {
        parser->next += digits;
        TRY(push(parser, parser->constant, number));
    } else if (take(parser, '(')) {
        TRY(read_sum(parser));
        if (!take(parser, ')'))
            return expected(parser, "a closing bracket");
    } else if (take(parser, '-') || take(parser, '+')) {
        TRY(read_operand(parser));
        scale(parser, first, parser->count, dd(sign == '-' ? -1 : 1));
    } else {
        return is_word_byte(sign) || sign == '`' ? refuse_name(parser)
                                                 : expected(parser, "a coefficient or a number");
    }
    parser->depth--;
    return TAUT_OK;
}

static taut_status read_product(Parser *parser) {
    size_t first = parser->count;
    TRY(read_operand(parser));
    for (char sign; is_one_of(sign = peek(parser), "*/");) {
        size_t middle = parser->count;
        Dd factor;
        parser->next++;
        TRY(read_operand(parser));
        if (is_number(parser, middle, parser->count, &factor)) {
            parser->count = middle;
            if (sign == '/' && factor.high == 0)
                return FAIL(parser->error, TAUT_BAD_FORMULA, "it divides by 0");
            scale(parser, first, middle, sign == '/' ? dd_divide(dd(1), factor) : factor);
        } else if (sign == '*' && is_number(parser, first, middle, &factor)) {
            scale(parser, first, middle, dd(0));
            scale(parser, middle, parser->count, factor);
        } else {
            return FAIL(
                parser->error, TAUT_BAD_FORMULA,
                "a coefficient can be multiplied or divided only by a number\n"
                "an interaction's coefficient is a:b, and a / b = 2 is the same as a = 2*b");
        }
    }
    return TAUT_OK;
}

/* The next operand takes the sign. */
static taut_status read_sum(Parser *parser) {
    do
        TRY(read_product(parser));
    while (is_one_of(peek(parser), "+-"));
    return TAUT_OK;
}

/* The entries before `middle`, less the others. */
static taut_status add_restriction(Parser *parser, size_t middle, Text text) {
    Restrictions *out = parser->out;
    size_t index = out->rows.count;
    Dd *totals = NEW(parser->arena, Dd, parser->constant + 1);
    SparseRow row = sparse_row_new(parser->arena, parser->count);
    if (!RESERVE(parser->arena, out->rows.rows, parser->row_capacity, index + 1) ||
        !RESERVE(parser->arena, out->texts, parser->text_capacity, index + 1) ||
        parser->arena->failed)
        return FAIL_MEMORY(parser->error);
    for (size_t i = 0; i < parser->count; i++) {
        Entry entry = parser->entries[i];
        totals[entry.column] =
            (i < middle ? dd_add : dd_subtract)(totals[entry.column], entry.value);
    }
    for (size_t j = 0; j <= parser->constant; j++)
        if (totals[j].high != 0)
            sparse_row_append(&row, j, totals[j]);
    while (text.length > 0 && text.bytes[text.length - 1] == ' ')
        text.length--;
    if (row.count == 0 || (size_t)*row.columns == parser->constant)
        return FAIL(parser->error, TAUT_BAD_FORMULA,
                    "\"%.*s\" depends on no coefficient\n"
                    "a factor's reference level has none: the others are measured from it",
                    TEXT_ARGS(text));
    if (index >= parser->constant)
        return FAIL(parser->error, TAUT_BAD_FORMULA,
                    "it has more restrictions than the model has coefficients\n"
                    "leave out those that follow from the others");
    out->rows.rows[index] = row;
    out->texts[out->rows.count++] = text;
    return TAUT_OK;
}

/* a = b = c is a = b and a = c. */
static taut_status read_equation(Parser *parser) {
    peek(parser);
    const char *start = parser->next;
    parser->count = 0;
    TRY(read_sum(parser));
    size_t middle = parser->count;
    do {
        parser->count = middle;
        if (take(parser, '=')) {
            parser->next += *parser->next == '=';
            TRY(read_sum(parser));
        }
        if (peek(parser) && !is_one_of(*parser->next, "=,"))
            return expected(parser, "=, +, - or *");
        TRY(add_restriction(parser, middle, (Text){start, (size_t)(parser->next - start)}));
    } while (peek(parser) == '=');
    return TAUT_OK;
}

taut_status restrictions_parse(Arena *arena, const taut_model *model, const char *text,
                               Restrictions *restrictions, taut_error *error) {
    *restrictions = (Restrictions){0};
    Parser parser = {.arena = arena,
                     .error = error,
                     .next = text,
                     .constant = model_layout(model)->count,
                     .out = restrictions};
    TRY(list_names(&parser, model));
    do
        TRY(read_equation(&parser));
    while (take(&parser, ','));
    return TAUT_OK;
}
