/* What `inspect` found. */
#include "report/describe.h"

#include "jobs/inspect.h"
#include "report/escape.h"

enum { RANGE_DIGITS = 7, MEAN_DIGITS = 4, WIDEST_LEVEL = 24, WIDEST_LIST = 48 };

static const char *column_words(Arena *arena, const ColumnSummary *column, size_t index) {
    return *column->info.name ? column->info.name : phrase(arena, "(column %zu)", index + 1);
}

/* "4 levels: Sat, Sun, Thur, Fri", with as many as fit in a cell. */
static const char *levels_words(Arena *arena, const ColumnSummary *column) {
    if (column->too_many_levels)
        return column->info.identifies_rows ? "mostly distinct" : "too many levels for a factor";
    Buffer out = {.arena = arena};
    buffer_print(&out, "%s %s", grouped((int64_t)column->level_count).text,
                 plural((int64_t)column->level_count, "level", "levels"));
    size_t shown = 0;
    for (; shown < column->commonest_count; shown++) {
        Text whole = text_of(column->commonest[shown].label);
        Text label = text_start(whole, WIDEST_LEVEL);
        if (text_width(text_of(buffer_string(&out))) + text_width(label) + sizeof ", , ..." >
            WIDEST_LIST)
            break;
        buffer_print(&out, "%s%.*s%s", shown ? ", " : ": ", TEXT_ARGS(label),
                     label.length < whole.length ? "…" : "");
    }
    if (shown > 0 && shown < column->level_count)
        buffer_add(&out, ", ...");
    return buffer_string(&out);
}

static const char *values_words(Arena *arena, const ColumnSummary *column) {
    if (column->info.type == COLUMN_TEXT)
        return levels_words(arena, column);
    if (isnan(column->least))
        return "";
    bool dated = column->info.type == COLUMN_DATE;
    Figure least =
        dated ? figure_key(column->least, true) : figure_trimmed(column->least, RANGE_DIGITS);
    Figure greatest =
        dated ? figure_key(column->greatest, true) : figure_trimmed(column->greatest, RANGE_DIGITS);
    if (column->least == column->greatest)
        return phrase(arena, "always %s", least.text);
    return phrase(arena, "%s to %s", least.text, greatest.text);
}

static void add_summary(Section *table, const ColumnSummary *column, size_t index) {
    const ColumnInfo *info = &column->info;
    const char *type = summary_type_name(column);
    add_cell(table, column_words(table->arena, column, index));
    add_cell(table, info->notation ? phrase(table->arena, "%s (%s)", type, info->notation) : type);
    add_count(table, column->missing);
    add_figure(table, figure_ratio(column->correlation));
    add_figure(table,
               figure_trimmed(info->type == COLUMN_NUMBER ? column->mean : NAN, MEAN_DIGITS));
    add_cell(table, values_words(table->arena, column));
}

static void describe_dialect(const Inspection *inspection, Document *document) {
    Section *table = add_section(document, "How the file reads");
    add_column(table, "", ALIGN_LEFT);
    add_column(table, "", ALIGN_LEFT);
    for (size_t i = 0; i < inspection->fact_count; i++) {
        add_cell(table, inspection->facts[i].name);
        add_cell(table, inspection->facts[i].value);
    }
}

void describe_inspection(const taut_result *result, Document *document) {
    const Inspection *inspection = result->inspection;
    int64_t width = (int64_t)inspection->column_count;
    document->title = inspection->name ? inspection->name : "Table";
    document->subtitle = phrase(document->arena, "%s %s, %s %s", grouped(result->rows.read).text,
                                plural(result->rows.read, "row", "rows"), grouped(width).text,
                                plural(width, "column", "columns"));
    describe_dialect(inspection, document);

    Section *table = add_section(document, "Columns");
    add_column(table, "column", ALIGN_LEFT);
    add_column(table, "type", ALIGN_LEFT);
    ADD_NUMBER_COLUMNS(table, "missing", "correlation", "mean");
    add_column(table, "values", ALIGN_LEFT);
    if (result->target)
        add_remark(table, "Correlations are with %s.", result->target);
    for (size_t i = 0; i < inspection->column_count; i++) {
        const ColumnSummary *column = &inspection->columns[i];
        add_summary(table, column, i);
        if (column->problem)
            add_remark(table, "problem: %s", column->problem);
        if (column->remedy)
            add_remark(table, "hint: %s", column->remedy);
    }
}
