/* As in scan/select.h, each scan narrows the range that holds a wanted rank. Here every knot of
 * every spline and fit shares those scans, so there are seldom more than three.
 *
 * The quantiles are R's default, type 7: between the two nearest numbers, in proportion. As in R,
 * weights play no part. */
#include "model/knots.h"

#include "kernels/kernels.h"
#include "model/job.h"
#include "numeric/histogram.h"

/* Asks for a histogram of a spline's argument, in a fit's rows and within a range. */
typedef struct {
    Subset rows;
    size_t spline;
    Interval range;
} Probe;

typedef struct {
    Probe *probes;
    size_t count;
} Request;

typedef struct {
    Histogram *histograms;
} State;

static PassNeeds needs(const Design *design, const void *request) {
    (void)design;
    return (PassNeeds){.state_bytes = ((const Request *)request)->count * (200 << 10)};
}

static taut_status start(const PassContext *context, void *state) {
    enum { MOST_KEPT = 4096 };
    size_t count = ((const Request *)context->request)->count;
    Histogram *histograms = ((State *)state)->histograms = NEW(context->arena, Histogram, count);
    for (size_t p = 0; histograms && p < count; p++)
        histograms[p] = (Histogram){.arena = context->arena, .most_kept = MOST_KEPT};
    return arena_check(context->arena, context->error);
}

static taut_status add(const PassContext *context, void *state, const Rows *rows) {
    const Request *request = context->request;
    RowIndex within[BATCH_ROWS];
    double picked[BATCH_ROWS];
    for (size_t p = 0; p < request->count; p++) {
        const Probe *probe = &request->probes[p];
        Slot slot = context->design->program.splines[probe->spline].argument.slot;
        const double *x = rows->machine->slots[slot].high;
        size_t found = kernels()->algebra->select(x, probe->range, rows->count, within);
        size_t count = 0;
        for (const RowIndex *row = within; row < within + found; row++) {
            picked[count] = x[*row];
            count += subset_has_row(probe->rows, rows, *row);
        }
        histogram_add(&((State *)state)->histograms[p], picked, NULL, count);
    }
    return arena_check(context->arena, context->error);
}

static taut_status merge(const PassContext *context, void *total, const void *part) {
    for (size_t p = 0; p < ((const Request *)context->request)->count; p++)
        histogram_merge(&((State *)total)->histograms[p], &((const State *)part)->histograms[p]);
    return arena_check(context->arena, context->error);
}

static void transfer_request(Wire *wire, void *opaque) {
    Request *request = opaque;
    WIRE(wire, request->count);
    WIRE_ARRAY(wire, request->probes, request->count);
}

static void transfer_state(Wire *wire, const PassContext *context, void *opaque) {
    size_t count = ((const Request *)context->request)->count;
    State *state = opaque;
    if (WIRE_NEW(wire, state->histograms, count))
        for (size_t p = 0; p < count; p++)
            histogram_transfer(wire, &state->histograms[p]);
}

const PassKind knots_pass = {
    .name = "knots",
    .request_size = sizeof(Request),
    .state_size = sizeof(State),
    .needs = needs,
    .start = start,
    .add = add,
    .merge = merge,
    .transfer_request = transfer_request,
    .transfer_state = transfer_state,
};

/* ---- The search ----------------------------------------------------------------------------- */

/* One of the two numbers that a knot lies between. */
typedef struct {
    size_t probe;
    double rank; /* within the probe's range, from 1; 0 once the value is known */
    double value;
} Sought;

typedef struct {
    Sought ends[2];
    double part; /* of the way from the first to the second */
} Knot;

struct KnotSearch {
    const Program *program;
    size_t fit_count;
    Knot *knots; /* for each fit, for each of the program's */
    Request request;
    Pass pass;
};

taut_status knots_plan(Job *job, const FitGroup *group, KnotSearch **search, Scan *scan) {
    const Program *program = &group->design->program;
    size_t count = group->count * program->spline_count;
    KnotSearch *made = *search = NEW(job->scratch, KnotSearch, 1);
    Probe *probes = NEW(job->scratch, Probe, count);
    Knot *knots = NEW(job->scratch, Knot, group->count * program->knot_count);
    TRY(arena_check(job->scratch, job->error));
    for (size_t p = 0; p < count; p++)
        probes[p] = (Probe){group->fits[p / program->spline_count].rows,
                            p % program->spline_count,
                            {-INFINITY, INFINITY, false}};
    *made = (KnotSearch){
        program,
        group->count,
        knots,
        {probes, count},
        {.kind = &knots_pass, .request = &made->request, .view.design = group->design}};
    scan_add(scan, &made->pass);
    return TAUT_OK;
}

/* Without any numbers, the knots stay at 0. */
static void aim_at_quantiles(const KnotSearch *search, size_t probe) {
    const Program *program = search->program;
    const Spline *spline = &program->splines[probe % program->spline_count];
    Knot *knots =
        search->knots + probe / program->spline_count * program->knot_count + spline->first_knot;
    Bin whole = ((const State *)search->pass.state)->histograms[probe].whole;
    if (whole.weight == 0)
        return;
    knots[0].ends[0].value = whole.least;
    knots[spline->df].ends[0].value = whole.greatest;
    for (size_t k = 1; k < spline->df; k++) {
        uint64_t place = ((uint64_t)whole.weight - 1) * k;
        uint64_t below = place / spline->df;
        knots[k].part = (double)(place % spline->df) / (double)spline->df;
        knots[k].ends[0] = (Sought){probe, (double)(below + 1), 0};
        knots[k].ends[1] = (Sought){probe, knots[k].part > 0 ? (double)(below + 2) : 0, 0};
    }
}

/* Reads the last scan's histograms, and asks `next` for what is still open. Neighbouring ranks are
 * usually in one bin, and then share a probe. */
static taut_status narrow(const KnotSearch *search, Request *next, taut_error *error) {
    Histogram *histograms = ((State *)search->pass.state)->histograms;
    size_t last = SIZE_MAX; /* the probe that the newest came from */
    for (size_t i = 0; i < 2 * search->fit_count * search->program->knot_count; i++) {
        Sought *sought = &search->knots[i / 2].ends[i % 2];
        if (sought->rank == 0)
            continue;
        if (histograms[sought->probe].count == 0)
            return FAIL(error, TAUT_BAD_DATA, "the rows changed while they were being read");
        Bin bin = histogram_locate(&histograms[sought->probe], &sought->rank);
        sought->value = bin.least;
        if (bin.least == bin.greatest) {
            sought->rank = 0;
            continue;
        }
        Probe probe = search->request.probes[sought->probe];
        probe.range = (Interval){bin.least, nextafter(bin.greatest, INFINITY), false};
        if (sought->probe != last || next->probes[next->count - 1].range.from != bin.least)
            next->probes[next->count++] = probe;
        last = sought->probe;
        sought->probe = next->count - 1;
    }
    return TAUT_OK;
}

static taut_status scan_until_settled(Job *job, KnotSearch *search, Arena *states) {
    for (;;) {
        Request next = {
            NEW(job->scratch, Probe, 2 * search->fit_count * search->program->knot_count), 0};
        TRY(arena_check(job->scratch, job->error));
        TRY(narrow(search, &next, job->error));
        if (next.count == 0)
            return TAUT_OK;
        search->request = next;
        arena_reset(states);
        TRY(executor_run_pass(&job->executor, &search->pass, states));
    }
}

static double knot_value(const Knot *knot) {
    double low = knot->ends[0].value;
    double high = knot->ends[1].value;
    return knot->part > 0 ? fmin(fmax((1 - knot->part) * low + knot->part * high, low), high) : low;
}

taut_status knots_find(Job *job, KnotSearch *search, Learnt *learnt) {
    const Program *program = search->program;
    for (size_t probe = 0; probe < search->request.count; probe++)
        aim_at_quantiles(search, probe);
    Arena states = {0};
    taut_status status = scan_until_settled(job, search, &states);
    arena_free(&states);
    TRY(status);
    for (size_t f = 0; f < search->fit_count; f++) {
        for (size_t k = 0; k < program->knot_count; k++)
            learnt[f].knots[k] = knot_value(&search->knots[f * program->knot_count + k]);
        for (size_t s = 0; s < program->spline_count; s++)
            spline_free_boundaries(learnt[f].knots + program->splines[s].first_knot,
                                   program->splines[s].df);
    }
    return TAUT_OK;
}
