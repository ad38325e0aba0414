/* Actual and predicted values over time, as means over periods that the chart has room for. Bands
 * from each period's least value to its greatest keep the peaks in sight. */
#include "evaluate/sketch.h"
#include "report/document.h"
#include "report/gallery.h"
#include "report/wording.h"
#include "table/date.h"

typedef struct {
    double length;
    const char *name;
} Period;

typedef struct {
    double mean, least, greatest;
} Summary;

typedef struct {
    double rows; /* of the sample: the extremes count towards no mean */
    double key;  /* their mean */
    Summary actual, predicted;
    bool seen;  /* it has a row of either kind */
    bool mixed; /* its rows have different keys */
} Bin;

typedef struct {
    Period period;
    double origin;
    size_t count, filled;
    bool mixed; /* any bin is */
    Bin *bins[ROLE_COUNT];
} Timeline;

enum { FEW_BINS = 40 };

static bool has_timeline(const taut_result *result) {
    return result->kind == RESULT_EVALUATION && split_is_ordered(&result->split) &&
           result->sketch && result->sketch->count > 0;
}

/* Whole days and weeks keep daily and weekly cycles from beating against the bins. */
static Period choose_period(Arena *arena, double least_length, bool dated) {
    enum { DAY = SECONDS_PER_DAY };
    static const Period periods[] = {
        {1, "second"},         {10, "10 seconds"},    {60, "minute"}, {600, "10 minutes"},
        {3600, "hour"},        {6 * 3600, "6 hours"}, {DAY, "day"},   {7 * DAY, "week"},
        {28 * DAY, "4 weeks"}, {91 * DAY, "13 weeks"}};
    for (size_t i = 0; dated && i < COUNT_OF(periods); i++)
        if (periods[i].length >= least_length)
            return periods[i];
    double unit = dated ? 365.25 * DAY : 1;
    double step = round_step(fmax(least_length / unit, dated ? 1 : 1e-300));
    if (dated && step == 1)
        return (Period){unit, "year"};
    return (Period){step * unit,
                    phrase(arena, "%s%s", figure(step, 1).text, dated ? " years" : "")};
}

static void stretch(Summary *summary, double value, bool first) {
    summary->least = first ? value : fmin(summary->least, value);
    summary->greatest = first ? value : fmax(summary->greatest, value);
}

static void add_to_bin(Bin *bin, const Dot *dot) {
    stretch(&bin->actual, dot->actual, !bin->seen);
    stretch(&bin->predicted, dot->predicted, !bin->seen);
    if (bin->rows == 0)
        bin->key = dot->key;
    bin->seen = true;
    if (dot->extreme)
        return;
    bin->mixed |= bin->key != dot->key;
    bin->rows++;
    bin->key += (dot->key - bin->key) / bin->rows;
    bin->actual.mean += (dot->actual - bin->actual.mean) / bin->rows;
    bin->predicted.mean += (dot->predicted - bin->predicted.mean) / bin->rows;
}

/* Bins are laid out from the cut, so that none straddles it. */
static Timeline bin_dots(const taut_result *result, const Chart *chart, double cut) {
    /* In a sample, a mean of fewer rows would show mostly the luck of the draw. */
    enum { FEWEST_SAMPLED_ROWS = 120 };
    Arena *arena = chart->out->arena;
    const Sketch *sketch = result->sketch;
    double most = sketch->sampled ? fmax(10, (double)sketch->count / FEWEST_SAMPLED_ROWS)
                                  : 1.1 * chart->width;
    double span = chart->x.greatest - chart->x.least;
    Timeline timeline = {.period =
                             choose_period(arena, span > 0 ? span / most : 1, result->split.dated)};
    double length = timeline.period.length;
    timeline.origin = chart->x.least - length + fmod(cut - chart->x.least, length);
    timeline.count = (size_t)most + 4;
    for (Role role = 0; role < ROLE_COUNT; role++)
        if (!(timeline.bins[role] = NEW(arena, Bin, timeline.count)))
            return (Timeline){.period = timeline.period};
    for (const Dot *dot = sketch->dots; dot < sketch->dots + sketch->count; dot++) {
        double index =
            fmin(fmax((dot->key - timeline.origin) / length, 0), (double)timeline.count - 1);
        Bin *bin = &timeline.bins[dot->role][(size_t)index];
        timeline.filled += !bin->seen;
        add_to_bin(bin, dot);
        timeline.mixed |= bin->mixed;
    }
    return timeline;
}

static void include_summary(Chart *chart, const Timeline *timeline, const Bin *bin,
                            Summary summary) {
    scale_include(&chart->y, bin->rows > 0 ? summary.mean : NAN);
    scale_include(&chart->y, bin->seen && timeline->mixed ? summary.least : NAN);
    scale_include(&chart->y, bin->seen && timeline->mixed ? summary.greatest : NAN);
}

/* Widens the y scale, and says what a point on the lines is. */
static const char *include_bins(const taut_result *result, const Timeline *timeline, Chart *chart) {
    bool averaged = false;
    for (Role role = 0; role < ROLE_COUNT; role++) {
        for (size_t i = 0; i < timeline->count; i++) {
            const Bin *bin = &timeline->bins[role][i];
            averaged |= bin->rows > 1;
            include_summary(chart, timeline, bin, bin->actual);
            include_summary(chart, timeline, bin, bin->predicted);
        }
    }
    if (!averaged)
        return result->target;
    if (!timeline->mixed)
        return phrase(chart->out->arena, "mean %s per %s", result->target, chart->x.title);
    return phrase(chart->out->arena, "%s: mean and range per %s%s", result->target,
                  timeline->period.name, result->split.kind == SPLIT_LAST ? " rows" : "");
}

/* A sample's means wobble by up to a tenth of the rows' spread. On a scale that fitted the means
 * alone, that would look like a pattern. */
static void play_down_sampling(const taut_result *result, Chart *chart) {
    double middle = (chart->y.least + chart->y.greatest) / 2;
    scale_include(&chart->y, middle - result->scores.baseline.rmse);
    scale_include(&chart->y, middle + result->scores.baseline.rmse);
    chart->y.title = phrase(chart->out->arena, "%s, sampled", chart->y.title);
    chart->caption =
        phrase(chart->out->arena, "%s The means are of a sample, so small wobbles are chance.",
               chart->caption);
}

static Summary summary_in(const Bin *bin, Ink ink) {
    return ink == INK_QUIET ? bin->actual : bin->predicted;
}

static void draw_range(Chart *chart, const Timeline *timeline, Role role, Ink ink) {
    const Bin *bins = timeline->bins[role];
    Point *outline = NEW_RAW(chart->out->arena, Point, 2 * timeline->count);
    size_t count = 0;
    for (size_t i = 0; outline && i < timeline->count; i++)
        if (bins[i].seen)
            outline[count++] = (Point){bins[i].key, summary_in(&bins[i], ink).least};
    for (size_t i = timeline->count; outline && i-- > 0;)
        if (bins[i].seen)
            outline[count++] = (Point){bins[i].key, summary_in(&bins[i], ink).greatest};
    chart_path(chart, outline, count, MARK_BAND, ink);
}

static void draw_series(Chart *chart, const Timeline *timeline, Role role, Ink ink) {
    Point *points = NEW_RAW(chart->out->arena, Point, timeline->count);
    size_t count = 0;
    for (size_t i = 0; points && i < timeline->count; i++) {
        const Bin *bin = &timeline->bins[role][i];
        if (bin->rows > 0)
            points[count++] = (Point){bin->key, summary_in(bin, ink).mean};
    }
    chart_path(chart, points, count, MARK_LINE, ink);
    if (count == 1 || timeline->filled < FEW_BINS)
        chart_points(chart, points, count, ink);
}

static void draw_timeline(const taut_result *result, Chart *chart) {
    Arena *arena = chart->out->arena;
    const SplitSummary *split = &result->split;
    chart->title = phrase(arena, "Actual and predicted %s over time", result->target);
    chart->caption =
        "After a dashed line, predictions come from a fit that saw only the rows before it.";
    chart->x = (Scale){.kind = split->dated ? SCALE_DATES : SCALE_NUMBERS,
                       .title = split->kind == SPLIT_LAST ? "rows from the start of the file"
                                                          : split->column};
    for (size_t i = 0; i < result->sketch->count; i++)
        scale_include(&chart->x, result->sketch->dots[i].key);
    double cut = (result->fold_count ? result->folds : &result->scores)->test_keys.first;
    Timeline timeline = bin_dots(result, chart, cut);
    chart->y.title = include_bins(result, &timeline, chart);
    if (result->sketch->sampled)
        play_down_sampling(result, chart);
    chart_explain(chart, MARK_LINE, INK_QUIET, "actual");
    chart_explain(chart, MARK_LINE, INK_TRAIN, "predicted, training");
    chart_explain(chart, MARK_LINE, INK_TEST, "predicted, test");

    chart_open(chart);
    for (Role role = 0; timeline.mixed && role < ROLE_COUNT; role++) {
        draw_range(chart, &timeline, role, INK_QUIET);
        draw_range(chart, &timeline, role, role == ROLE_TEST ? INK_TEST : INK_TRAIN);
    }
    for (Role role = 0; role < ROLE_COUNT; role++) {
        draw_series(chart, &timeline, role, INK_QUIET);
        draw_series(chart, &timeline, role, role == ROLE_TEST ? INK_TEST : INK_TRAIN);
    }
    chart_rule_at_x(chart, cut, phrase(arena, "test from %s", key_words(split, cut).text));
    for (size_t i = 1; i < result->fold_count; i++)
        chart_rule_at_x(chart, result->folds[i].test_keys.first, NULL);
    chart_close(chart);
}

const ChartKind time_chart = {"over-time", true, has_timeline, draw_timeline};
