#include "csv/audit.h"

#include <stdlib.h>

enum { MOST_IN_BAND = 12 };

typedef struct {
    RowFacts facts;
    double values[MOST_AUDITED];
} Row;

/* Neighbouring rows that may be summaries, such as Total, Mean and SD. */
typedef struct {
    Row rows[MOST_IN_BAND];
    size_t count;
} Band;

typedef struct {
    RowFacts facts;
    double digits; /* 0 for a row that goes only if the others with its label do */
} Suspect;

struct Audit {
    Arena *arena;
    size_t width;
    bool started;
    Scope closed, run; /* the data above the latest summary, and below it */
    Band band;         /* the labelled rows that were just added */
    Band top;          /* the first row or band, which may sum up everything */
    Band heading;      /* which may sum up the rows `below` it */
    Scope below;

    int64_t agreed[STATISTICS], failed[STATISTICS];
    Suspect *suspects;
    size_t count, capacity;
    Verdict verdict;
};

Audit *audit_new(Arena *arena, size_t columns) {
    Audit *audit = NEW(arena, Audit, 1);
    if (audit) {
        audit->arena = arena;
        audit->width = columns;
    }
    return audit;
}

static Scope whole_scope(const Audit *audit) {
    Scope whole = audit->closed;
    scope_merge(&whole, &audit->run, audit->width);
    return whole;
}

static Scope scope_with_top(const Audit *audit) {
    Scope scope = whole_scope(audit);
    for (size_t i = 0; i < audit->top.count; i++)
        scope_add(&scope, audit->top.rows[i].values, audit->width);
    return scope;
}

/* Whether rows with that label mostly fail to agree, as those of a shop called Total would. */
static bool is_level(const Audit *audit, Statistic statistic) {
    return audit->failed[statistic] > audit->agreed[statistic] + 1;
}

static double digits_needed(const Audit *audit, const RowFacts *facts, bool at_edge) {
    Statistic statistic = facts->statistic;
    if (statistic == NO_STATISTIC)
        return (at_edge ? 4 : 5.5) - (facts->blank ? 2.5 : 0) - (audit->agreed[statistic] ? 1 : 0);
    if (is_level(audit, statistic))
        return 5 + log10((double)audit->failed[statistic]);
    if (statistic == TOTAL || audit->agreed[statistic] > 0)
        return 0;
    return at_edge && !is_sum(statistic) ? 0.5 : 1.5;
}

/* ---- Bands ---------------------------------------------------------------------------------- */

static void suspect(Audit *audit, const Row *row, double digits) {
    if (RESERVE(audit->arena, audit->suspects, audit->capacity, audit->count + 1))
        audit->suspects[audit->count++] = (Suspect){row->facts, digits};
}

static void add_data(Audit *audit, const double *values) {
    scope_add(&audit->run, values, audit->width);
    if (audit->heading.count)
        scope_add(&audit->below, values, audit->width);
}

static void reject(Audit *audit, const Row *row) {
    Statistic statistic = row->facts.statistic;
    audit->failed[statistic]++;
    if (statistic == TOTAL || statistic == PERHAPS_TOTAL) {
        Scope whole = whole_scope(audit);
        if (statistic == TOTAL || scope_excludes(&whole, row->values, audit->width))
            suspect(audit, row, 0);
    }
    add_data(audit, row->values);
}

/* Takes a band for summaries of the scope if any of its rows agrees with it, since a median, say,
 * cannot be checked. */
static bool accept(Audit *audit, const Row *rows, size_t count, const Scope *scope, bool at_edge) {
    double digits[MOST_IN_BAND];
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        digits[i] = scope_weigh(scope, rows[i].values, audit->width, rows[i].facts.statistic,
                                audit->agreed[rows[i].facts.statistic] > 0);
        digits[i] = digits[i] >= digits_needed(audit, &rows[i].facts, at_edge) ? digits[i] : -1;
        any |= digits[i] >= 0;
    }
    if (!any)
        return false;
    audit->closed = whole_scope(audit);
    audit->run = (Scope){0};
    for (size_t i = 0; i < count; i++) {
        Statistic statistic = rows[i].facts.statistic;
        if (digits[i] < 0 && statistic == PERHAPS_TOTAL &&
            !scope_excludes(&audit->closed, rows[i].values, audit->width)) {
            reject(audit, &rows[i]);
            continue;
        }
        audit->agreed[statistic] += digits[i] >= 0 || audit->failed[statistic] == 0;
        suspect(audit, &rows[i], digits[i]);
    }
    return true;
}

static bool accept_for_rows_above(Audit *audit, const Row *rows, size_t count, bool at_edge) {
    Scope whole = whole_scope(audit);
    Scope with_top = scope_with_top(audit);
    if (audit->top.count && accept(audit, rows, count, &with_top, at_edge)) {
        for (size_t i = 0; i < audit->top.count; i++)
            audit->failed[audit->top.rows[i].facts.statistic]++;
        audit->closed = with_top;
        audit->top.count = 0;
        return true;
    }
    return accept(audit, rows, count, &audit->run, at_edge) ||
           accept(audit, rows, count, &whole, at_edge) ||
           accept(audit, rows, count, &audit->below, at_edge);
}

static void hold_as_heading(Audit *audit, const Row *rows, size_t count) {
    memcpy(audit->heading.rows, rows, count * sizeof *rows);
    audit->heading.count = count;
    audit->below = (Scope){0};
}

static void settle_heading(Audit *audit) {
    const Row *rows = audit->heading.rows;
    size_t count = audit->heading.count;
    bool is_top = count && audit->top.count && rows->facts.line == audit->top.rows->facts.line;
    audit->heading.count = 0;
    if (accept(audit, rows, count, &audit->below, is_top)) {
        audit->top.count = is_top ? 0 : audit->top.count;
        audit->below = (Scope){0};
    } else if (count && !is_top) {
        reject(audit, rows);
    }
}

/* Names the column that is furthest from adding up. */
static void query_total(Audit *audit, const Row *row, const Scope *scope) {
    bool outside = false;
    for (size_t i = 0; i < audit->width && !outside; i++) {
        const ColumnSums *sums = &scope->columns[i];
        if (isnan(row->values[i]) || sums->count == 0 ||
            sums_agree(sums, row->values[i], TOTAL) >= 0)
            continue;
        outside = is_outside(sums, row->values[i]);
        audit->verdict =
            (Verdict){.wrong = row->facts, .column = i, .stated = row->values[i], .sum = sums->sum};
    }
}

/* At an edge, a total that does not add up must be asked about. An average may be weighted, and a
 * median cannot be checked, so there it is enough that no other row has the label. */
static void judge_at_edge(Audit *audit, const Row *row) {
    enum { FEWEST_ROWS = 8 };
    Statistic statistic = row->facts.statistic;
    Scope all = scope_with_top(audit);
    if ((statistic == MEAN || statistic == MEDIAN) && !audit->failed[statistic] &&
        all.columns[0].count >= FEWEST_ROWS && !scope_excludes(&all, row->values, audit->width)) {
        audit->agreed[statistic]++;
        suspect(audit, row, 0);
        return;
    }
    if (statistic == TOTAL)
        query_total(audit, row, &all);
    reject(audit, row);
}

static void close_band(Audit *audit, bool at_end) {
    const Row *rows = audit->band.rows;
    size_t count = audit->band.count;
    audit->band.count = 0;
    if (!audit->started) {
        audit->started = true;
        audit->top = audit->band;
        audit->top.count = count;
        hold_as_heading(audit, rows, rows->facts.statistic ? count : 0);
        return;
    }
    /* Only another labelled sum ends a heading's rows. */
    Statistic last = rows[count - 1].facts.statistic;
    bool labelled_sum = last == TOTAL || last == PERHAPS_TOTAL;
    if (labelled_sum || at_end)
        settle_heading(audit);
    for (size_t i = 0; i < count; i++) {
        bool hopeless =
            !is_sum(rows[i].facts.statistic) && is_level(audit, rows[i].facts.statistic);
        if (!hopeless && accept_for_rows_above(audit, rows + i, count - i, at_end))
            return;
        if (at_end)
            judge_at_edge(audit, &rows[i]);
        else if (i + 1 == count && labelled_sum)
            hold_as_heading(audit, &rows[i], 1);
        else
            reject(audit, &rows[i]);
    }
}

/* Spares nearly every row without a label the weighing. */
static bool may_be_sum(const Audit *audit, const double *values) {
    for (size_t i = 0; i < audit->width; i++) {
        const ColumnSums *run = &audit->run.columns[i];
        if (!is_outside(run, values[i]))
            continue;
        double top =
            audit->top.count && !isnan(audit->top.rows->values[i]) ? audit->top.rows->values[i] : 0;
        double whole = run->sum + audit->closed.columns[i].sum;
        double slack = 0.02 * fabs(values[i]);
        if (fabs(values[i] - run->sum) <= slack || fabs(values[i] - whole) <= slack ||
            fabs(values[i] - whole - top) <= slack)
            return true;
    }
    return false;
}

void audit_add(Audit *audit, const RowFacts *row, const double *values) {
    Band *band = &audit->band;
    if (band->count == MOST_IN_BAND ||
        (band->count && !(row->statistic && band->rows->facts.statistic)))
        close_band(audit, false);
    if (audit->started && !row->statistic && !may_be_sum(audit, values)) {
        add_data(audit, values);
        return;
    }
    band->rows[band->count].facts = *row;
    memcpy(band->rows[band->count++].values, values, audit->width * sizeof *values);
}

/* ---- The verdict ---------------------------------------------------------------------------- */

static int compare_suspects(const void *a, const void *b) {
    uint64_t first = ((const Suspect *)a)->facts.gap.offset;
    uint64_t second = ((const Suspect *)b)->facts.gap.offset;
    return (first > second) - (first < second);
}

static bool is_summary(const Audit *audit, const Suspect *suspect) {
    Statistic statistic = suspect->facts.statistic;
    int64_t agreed = audit->agreed[statistic];
    int64_t failed = audit->failed[statistic];
    return statistic == NO_STATISTIC || agreed > failed ||
           (statistic == TOTAL && agreed == failed) || suspect->digits >= 5 + log10((double)failed);
}

Verdict audit_end(Audit *audit) {
    if (audit->band.count)
        close_band(audit, true);
    settle_heading(audit);
    Scope whole = whole_scope(audit);
    size_t top_rows = audit->top.count;
    audit->top.count = 0;
    if (!accept(audit, audit->top.rows, top_rows, &whole, true))
        for (size_t i = 0; i < top_rows; i++)
            judge_at_edge(audit, &audit->top.rows[i]);

    Verdict verdict = audit->verdict;
    if (audit->agreed[TOTAL] > 0 || audit->failed[TOTAL] > 1)
        verdict.wrong.line = 0;
    if (audit->count)
        qsort(audit->suspects, audit->count, sizeof *audit->suspects, compare_suspects);
    verdict.summaries = NEW_RAW(audit->arena, RowFacts, audit->count);
    for (size_t i = 0; verdict.summaries && i < audit->count; i++)
        if (is_summary(audit, &audit->suspects[i]))
            verdict.summaries[verdict.count++] = audit->suspects[i].facts;
    return verdict;
}
