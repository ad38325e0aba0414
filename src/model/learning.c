/* One scan finds the means and shares of every fit, and starts the search for its knots. */
#include "model/learning.h"

#include "design/indicators.h"
#include "kernels/kernels.h"
#include "model/job.h"
#include "model/knots.h"
#include "numeric/moments.h"

typedef struct {
    Subset *fits;
    size_t count;
} Request;

typedef struct {
    double *weights;
    size_t count;
} CellWeights;

/* Of one fit's rows. The state is an array of these. */
typedef struct {
    double weight;
    Moments *numbers;   /* for each of Program.imputed, where it is known */
    bool fills;         /* some row lacks one of those numbers */
    bool *gaps;         /* for each of Design.gaps, whether some row lacks its cell */
    CellWeights *cells; /* for each grouping */
} Totals;

typedef struct {
    Totals *fits;
} State;

static size_t fit_count(const PassContext *context) {
    return ((const Request *)context->request)->count;
}

static taut_status start(const PassContext *context, void *state) {
    const Design *design = context->design;
    Totals *fits = ((State *)state)->fits = NEW(context->arena, Totals, fit_count(context));
    for (size_t f = 0; fits && f < fit_count(context); f++) {
        fits[f].numbers = NEW(context->arena, Moments, design->program.imputed_count);
        fits[f].gaps = NEW(context->arena, bool, design->gap_count);
        fits[f].cells = NEW(context->arena, CellWeights, design->grouping_count);
    }
    return arena_check(context->arena, context->error);
}

/* Takes their weight from the rows that lack a number, and tells whether any had one. */
static bool leave_out_missing(const double *numbers, size_t count, double *weights) {
    RowIndex missing[BATCH_ROWS];
    bool any = false;
    for (size_t i = kernels()->algebra->list_not_finite(numbers, count, missing); i-- > 0;) {
        any |= weights[missing[i]] > 0;
        weights[missing[i]] = 0;
    }
    return any;
}

static void add_numbers(const Rows *rows, const double *weights, Totals *totals) {
    const Design *design = rows->design;
    const Numbers *slots = rows->machine->slots;
    double known[BATCH_ROWS];
    for (size_t i = 0; i < design->program.imputed_count; i++) {
        const double *numbers = slots[design->program.imputed[i].slot].high;
        bool whole = kernels()->algebra->all_finite(numbers, rows->count);
        if (!whole)
            totals->fills |= leave_out_missing(numbers, rows->count,
                                               memcpy(known, weights, rows->count * sizeof *known));
        moments_merge(&totals->numbers[i],
                      moments_of_weighted(numbers, whole ? weights : known, rows->count));
    }
    for (size_t g = 0; g < design->gap_count; g++) {
        const double *cells = slots[design->gaps[g].slot].high;
        if (!totals->gaps[g] && !kernels()->algebra->all_finite(cells, rows->count))
            totals->gaps[g] = leave_out_missing(
                cells, rows->count, memcpy(known, weights, rows->count * sizeof *known));
    }
}

static taut_status add(const PassContext *context, void *state, const Rows *rows) {
    const Request *request = context->request;
    const Design *design = context->design;
    for (size_t f = 0; f < request->count; f++) {
        Totals *totals = &((State *)state)->fits[f];
        RowIndex selected[BATCH_ROWS];
        double weights[BATCH_ROWS];
        size_t count = rows_select(rows, request->fits[f], selected);
        if (count == 0)
            continue;
        rows_weigh(rows, request->fits[f], weights);
        totals->weight += kernels()->algebra->error_sums(weights, 0, weights, rows->count).weight;
        add_numbers(rows, weights, totals);
        for (size_t g = 0; g < design->grouping_count; g++) {
            if (!RESERVE(context->arena, totals->cells[g].weights, totals->cells[g].count,
                         levels_count(design->groupings[g].cells)))
                return FAIL_MEMORY(context->error);
            for (const RowIndex *row = selected; row < selected + count; row++)
                totals->cells[g].weights[rows->cells[g][*row]] += weights[*row];
        }
    }
    return TAUT_OK;
}

static taut_status merge(const PassContext *context, void *whole, const void *other) {
    const Design *design = context->design;
    for (size_t f = 0; f < fit_count(context); f++) {
        Totals *total = &((State *)whole)->fits[f];
        const Totals *part = &((const State *)other)->fits[f];
        total->weight += part->weight;
        total->fills |= part->fills;
        for (size_t i = 0; i < design->program.imputed_count; i++)
            moments_merge(&total->numbers[i], part->numbers[i]);
        for (size_t g = 0; g < design->gap_count; g++)
            total->gaps[g] |= part->gaps[g];
        for (size_t g = 0; g < design->grouping_count; g++) {
            if (!RESERVE(context->arena, total->cells[g].weights, total->cells[g].count,
                         part->cells[g].count))
                return FAIL_MEMORY(context->error);
            for (size_t cell = 0; cell < part->cells[g].count; cell++)
                total->cells[g].weights[cell] += part->cells[g].weights[cell];
        }
    }
    return TAUT_OK;
}

static void transfer_request(Wire *wire, void *opaque) {
    Request *request = opaque;
    WIRE(wire, request->count);
    WIRE_ARRAY(wire, request->fits, request->count);
}

static void transfer_state(Wire *wire, const PassContext *context, void *opaque) {
    const Design *design = context->design;
    State *state = opaque;
    if (!WIRE_NEW(wire, state->fits, fit_count(context)))
        return;
    for (Totals *totals = state->fits; totals < state->fits + fit_count(context); totals++) {
        WIRE(wire, totals->weight);
        WIRE(wire, totals->fills);
        WIRE_ARRAY(wire, totals->numbers, design->program.imputed_count);
        WIRE_ARRAY(wire, totals->gaps, design->gap_count);
        if (!WIRE_NEW(wire, totals->cells, design->grouping_count))
            return;
        for (size_t g = 0; g < design->grouping_count; g++) {
            WIRE(wire, totals->cells[g].count);
            WIRE_ARRAY(wire, totals->cells[g].weights, totals->cells[g].count);
        }
    }
}

const PassKind means_pass = {
    .name = "means",
    .request_size = sizeof(Request),
    .state_size = sizeof(State),
    .start = start,
    .add = add,
    .merge = merge,
    .transfer_request = transfer_request,
    .transfer_state = transfer_state,
};

/* ---- Giving groups what was learnt ---------------------------------------------------------- */

/* The passes of one group, and what they find for each of its fits. */
typedef struct {
    FitGroup *group; /* NULL if it has nothing to learn */
    Learnt *learnt;
    Request request;
    Pass means;
    KnotSearch *knots;
} Learner;

static taut_status plan_learner(Job *job, FitGroup *group, Learner *learner, Scan *scan) {
    const Design *design = group->design;
    Subset *fits = NEW_RAW(job->scratch, Subset, group->count);
    *learner = (Learner){.group = group,
                         .learnt = NEW(job->scratch, Learnt, group->count),
                         .request = {fits, group->count},
                         .means = {.kind = &means_pass, .request = &learner->request}};
    TRY(arena_check(job->scratch, job->error));
    for (size_t f = 0; f < group->count; f++) {
        fits[f] = group->fits[f].rows;
        TRY(learnt_init(job->scratch, design, &learner->learnt[f], job->error));
    }
    learner->means.view.design = design;
    if (design->spec.impute)
        scan_add(scan, &learner->means);
    return design->program.spline_count > 0 ? knots_plan(job, group, &learner->knots, scan)
                                            : TAUT_OK;
}

static taut_status take_totals(const Job *job, const Design *design, const Totals *totals,
                               Learnt *learnt) {
    for (size_t i = 0; i < learnt->fill_count; i++) {
        double sd = sqrt(totals->numbers[i].squares / totals->weight);
        learnt->fills[i] = (Fill){totals->numbers[i].mean, isfinite(sd) ? sd : 0};
    }
    for (size_t g = 0; g < learnt->grouping_count; g++) {
        CellShares *cells = &learnt->groupings[g];
        *cells = (CellShares){.shares = totals->cells[g].weights, .count = totals->cells[g].count};
        for (size_t cell = 0; cell < cells->count; cell++)
            cells->shares[cell] /= totals->weight;
    }
    return learnt_cross_shares(job->scratch, design, learnt, job->error);
}

/* The reported fit has the rows of all the others, so the indicators are those that it needs. To a
 * fold whose own rows lack nothing, one is a column of zeros, which must change nothing. */
static taut_status finish_learner(Job *job, const Learner *learner) {
    FitGroup *group = learner->group;
    const Design *design = group->design;
    group->learnt = learner->learnt;
    group->features_differ = learner->knots != NULL;
    if (learner->knots)
        TRY(knots_find(job, learner->knots, learner->learnt));
    for (size_t f = 0; design->spec.impute && f < group->count; f++) {
        const Totals *totals = &((const State *)learner->means.state)->fits[f];
        group->features_differ |= totals->fills;
        TRY(take_totals(job, design, totals, &learner->learnt[f]));
        if (f + 1 == group->count)
            TRY(design_add_indicators(job->arena, totals->gaps, &group->design, job->error));
    }
    return TAUT_OK;
}

static bool has_to_learn(const FitGroup *group) {
    return design_learns(group->design) && !group->learnt;
}

taut_status groups_learn(Job *job, FitGroup *groups, size_t count) {
    size_t first = 0;
    while (first < count && !has_to_learn(&groups[first]))
        first++;
    if (first == count)
        return TAUT_OK;
    Learner *learners = NEW(job->scratch, Learner, count);
    TRY(arena_check(job->scratch, job->error));
    Scan scan = {0};
    for (size_t g = first; g < count; g++)
        if (has_to_learn(&groups[g]))
            TRY(plan_learner(job, &groups[g], &learners[g], &scan));
    TRY(executor_run(&job->executor, &scan, job->scratch));
    for (size_t g = first; g < count; g++)
        if (learners[g].group)
            TRY(finish_learner(job, &learners[g]));
    return TAUT_OK;
}
