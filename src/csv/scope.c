#include "csv/scope.h"

static void widen(ColumnSums *sums, double least, double greatest) {
    sums->least = sums->count == 0 || least < sums->least ? least : sums->least;
    sums->greatest = sums->count == 0 || greatest > sums->greatest ? greatest : sums->greatest;
}

void scope_add(Scope *scope, const double *values, size_t width) {
    for (size_t i = 0; i < width; i++) {
        ColumnSums *sums = &scope->columns[i];
        double value = values[i];
        if (!isfinite(value))
            continue;
        if (is_outside(sums, value))
            widen(sums, value, value);
        if (!sums->fractions)
            sums->fractions = fabs(value) < 1e15 && value != (double)(int64_t)value;
        sums->count++;
        sums->sum += value;
        sums->squares += value * value;
    }
}

void scope_merge(Scope *scope, const Scope *more, size_t width) {
    for (size_t i = 0; i < width; i++) {
        ColumnSums *sums = &scope->columns[i];
        const ColumnSums *other = &more->columns[i];
        if (other->count > 0)
            widen(sums, other->least, other->greatest);
        sums->fractions |= other->fractions;
        sums->count += other->count;
        sums->sum += other->sum;
        sums->squares += other->squares;
    }
}

bool scope_excludes(const Scope *scope, const double *values, size_t width) {
    bool outside = false;
    for (size_t i = 0; i < width; i++)
        outside |= is_outside(&scope->columns[i], values[i]);
    return outside;
}

/* ---- One row against one scope -------------------------------------------------------------- */

/* The place of a number's last digit other than 0. */
static double last_place(double value) {
    if (value == 0 || !isfinite(value))
        return 1;
    double place = pow(10, floor(log10(fabs(value))));
    for (int digits = 1;
         digits < 15 && fabs(value / place - rint(value / place)) > 4e-16 * fabs(value / place);
         digits++)
        place /= 10;
    return place;
}

/* Each of these returns the digits of agreement, or -1. */

/* Spreadsheets add up what cells hold, and save what they show. */
static double agree_on_sum(const ColumnSums *sums, double value, bool labelled) {
    double place = last_place(value);
    double slack = 1e-9 * sqrt(sums->squares * sums->count);
    if (sums->fractions)
        slack += fmin(place, 1) / 2 + fmin(place, 0.1) * sqrt(sums->count);
    else if (labelled && fabs(value) >= 100 && sums->count <= 50)
        slack += fmin(floor(sums->count / 2), 2);
    if (!(fabs(sums->sum - value) <= slack))
        return -1;
    return is_outside(sums, value) ? fmax(0, log10(fabs(value) / fmax(place, 2 * slack))) : 0;
}

static double agree_on(const ColumnSums *sums, double value, double expected) {
    double place = fmin(last_place(value), 1);
    if (!(fabs(value - expected) <= place / 2 + 1e-7 * fabs(value)))
        return -1;
    return fmax(0, log10((sums->greatest - sums->least) / place));
}

double sums_agree(const ColumnSums *sums, double value, Statistic statistic) {
    double mean = sums->sum / sums->count;
    double squares = sums->squares - sums->sum * mean;
    switch (statistic) {
    case NO_STATISTIC:
        return agree_on_sum(sums, value, false);
    case TOTAL:
    case PERHAPS_TOTAL: /* rates are averaged */
        return fmax(agree_on_sum(sums, value, true),
                    sums->count > 2 ? agree_on(sums, value, mean) : -1);
    case MEAN:
        return agree_on(sums, value, mean);
    case DEVIATION:
        return fmax(agree_on(sums, value, sqrt(squares / (sums->count - 1))),
                    agree_on(sums, value, sqrt(squares / sums->count)));
    case MINIMUM:
    case MAXIMUM:
        return agree_on(sums, value, statistic == MINIMUM ? sums->least : sums->greatest);
    case COUNT:
        return value == sums->count ? log10(value) : -1;
    default:
        return -1;
    }
}

/* Beside sums, a number within its column's range may be a key or a ratio. It shows nothing, but
 * each such column was one more chance for another to agree by luck. */
double scope_weigh(const Scope *scope, const double *values, size_t width, Statistic statistic,
                   bool expected) {
    double fewest_rows = is_sum(statistic) ? 2 - (statistic && expected) : 3;
    double digits = 0;
    double excess = 0; /* how many times larger a sum is than any of its terms */
    int agreeing = 0;
    int neutral = 0;
    int differing = 0;
    for (size_t i = 0; i < width; i++) {
        const ColumnSums *sums = &scope->columns[i];
        double value = values[i];
        if (isnan(value) || sums->count < fewest_rows)
            continue;
        double own = sums_agree(sums, value, statistic);
        bool outside = is_sum(statistic) && is_outside(sums, value);
        if (own < 0) {
            *(is_sum(statistic) && !outside ? &neutral : &differing) += 1;
        } else if (statistic ? value != 0 : outside) {
            digits += own;
            excess =
                outside ? fmax(excess, fabs(value) / fmax(sums->greatest, -sums->least)) : excess;
            agreeing++;
        }
    }
    if (agreeing == 0 || agreeing < 2 * differing || (excess == 0 && neutral > 0))
        return -1;
    /* With no label and one column, a small number that adds up may well be data. */
    if (!statistic && agreeing == 1 && digits + log10(fmax(excess, 1)) < 2.5)
        return -1;
    /* A row as large as many others together is rare in itself. */
    return digits + 2 * log10(fmax(excess, 1)) - 2 * differing - 0.5 * neutral;
}
