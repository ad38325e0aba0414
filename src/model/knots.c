/* Every knot of every spline and fit shares the same scans, of which there are seldom over three.
 *
 * The quantiles are R's default, type 7: between the two nearest numbers, in proportion. As in R,
 * weights play no part. */
#include "model/knots.h"

#include "model/job.h"
#include "scan/select.h"

struct KnotSearch {
    SelectRequest request; /* a probe for each fit, for each spline */
    Pass pass;
    size_t fit_count;
};

taut_status knots_plan(Job *job, const FitGroup *group, KnotSearch **search, Scan *scan) {
    size_t splines = group->design->program.spline_count;
    size_t count = group->count * splines;
    KnotSearch *made = *search = NEW(job->scratch, KnotSearch, 1);
    Probe *probes = NEW(job->scratch, Probe, count);
    TRY(arena_check(job->scratch, job->error));
    for (size_t p = 0; p < count; p++)
        probes[p] = (Probe){group->fits[p / splines].rows, -INFINITY, INFINITY, p % splines};
    *made = (KnotSearch){
        {SELECT_SPLINES, probes, count},
        {.kind = &select_pass, .request = &made->request, .view.design = group->design},
        group->count};
    scan_add(scan, &made->pass);
    return TAUT_OK;
}

/* Knot k lies `part` of the way from the number with `below` others before it, to the next. */
typedef struct {
    double below, part;
} Quantile;

static Quantile quantile_of_knot(Bin all, size_t k, size_t df) {
    uint64_t place = all.weight > 0 ? ((uint64_t)all.weight - 1) * k : 0;
    uint64_t below = place / df;
    return (Quantile){(double)below, (double)(place % df) / (double)df};
}

/* Two ranks for each knot. The outer knots are known already; without any numbers, all are 0. */
static void aim(size_t probe, Bin all, size_t df, Sought *pairs) {
    for (size_t k = 0; k <= df; k++) {
        Quantile at = quantile_of_knot(all, k, df);
        bool known = all.weight == 0 || k == 0 || k == df;
        pairs[2 * k] = (Sought){probe, at.below + 1, k ? all.greatest : all.least, known};
        pairs[2 * k + 1] = (Sought){probe, at.below + 2, 0, at.part == 0};
    }
}

static void place_knots(Bin all, size_t df, const Sought *pairs, double *knots) {
    for (size_t k = 0; k <= df; k++) {
        double part = quantile_of_knot(all, k, df).part;
        double low = pairs[2 * k].value;
        double high = pairs[2 * k + 1].value;
        knots[k] = part > 0 ? fmin(fmax((1 - part) * low + part * high, low), high) : low;
    }
    spline_free_boundaries(knots, df);
}

static taut_status find(Job *job, const KnotSearch *search, Learnt *learnt, Arena *scratch) {
    const Program *program = &search->pass.view.design->program;
    Histogram *overview = ((SelectState *)search->pass.state)->histograms;
    size_t count = 2 * search->fit_count * program->knot_count;
    Sought *sought = NEW_RAW(scratch, Sought, count);
    TRY(arena_check(scratch, job->error));
    Sought *pairs = sought;
    for (size_t p = 0; p < search->request.count; p++) {
        size_t df = program->splines[p % program->spline_count].df;
        aim(p, overview[p].whole, df, pairs);
        pairs += 2 * (df + 1);
    }
    Selection selection = {.executor = &job->executor,
                           .view = search->pass.view,
                           .selected = SELECT_SPLINES,
                           .overview = overview};
    TRY(selection_narrow(selection, search->request, sought, count, scratch));
    pairs = sought;
    for (size_t p = 0; p < search->request.count; p++) {
        const Spline *spline = &program->splines[p % program->spline_count];
        place_knots(overview[p].whole, spline->df, pairs,
                    learnt[p / program->spline_count].knots + spline->first_knot);
        pairs += 2 * (spline->df + 1);
    }
    return TAUT_OK;
}

taut_status knots_find(Job *job, const KnotSearch *search, Learnt *learnt) {
    Arena scratch = {0};
    taut_status status = find(job, search, learnt, &scratch);
    arena_free(&scratch);
    return status;
}
