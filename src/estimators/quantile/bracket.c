#include "estimators/quantile/bracket.h"

#include "kernels/kernels.h"

typedef struct {
    Ranked *kept;
    size_t count, capacity;
    bool overflowed;
    Bracketing weights;
} Targets;

static bool make_room(const PassContext *context, Targets *targets, size_t more) {
    enum { MOST_KEPT = 1 << 20 };
    targets->overflowed |= targets->count + more > MOST_KEPT;
    return !targets->overflowed &&
           RESERVE(context->arena, targets->kept, targets->capacity, targets->count + more);
}

static void add_weights(Bracketing *total, Bracketing part) {
    total->below += part.below;
    total->at_low += part.at_low;
    total->at_high += part.at_high;
    total->all += part.all;
}

static taut_status bracket_add(const PassContext *context, void *state, const Rows *rows) {
    const BracketRequest *request = context->request;
    Targets *targets = state;
    const double *values = rows->values[context->design->dense_count].high;
    double weights[BATCH_ROWS];
    uint32_t listed[BATCH_ROWS];
    rows_weigh(rows, request->rows, weights);
    Bracketing sums = {.low = request->low, .high = request->high};
    size_t count = kernels()->quantile->bracket(values, weights, rows->count, &sums, listed);
    add_weights(&targets->weights, sums);
    if (make_room(context, targets, count)) {
        for (size_t i = 0; i < count; i++) {
            targets->kept[targets->count] = (Ranked){values[listed[i]], weights[listed[i]], 0};
            targets->count += weights[listed[i]] > 0;
        }
    }
    return arena_check(context->arena, context->error);
}

static taut_status bracket_merge(const PassContext *context, void *total, const void *part) {
    Targets *targets = total;
    const Targets *other = part;
    add_weights(&targets->weights, other->weights);
    targets->overflowed |= other->overflowed;
    if (other->count && make_room(context, targets, other->count)) {
        memcpy(targets->kept + targets->count, other->kept, other->count * sizeof(Ranked));
        targets->count += other->count;
    }
    return arena_check(context->arena, context->error);
}

static void transfer_request(Wire *wire, void *request) {
    WIRE(wire, *(BracketRequest *)request);
}

static void transfer_state(Wire *wire, const PassContext *context, void *state) {
    (void)context;
    Targets *targets = state;
    WIRE(wire, targets->count);
    WIRE_ARRAY(wire, targets->kept, targets->count);
    WIRE(wire, targets->overflowed);
    WIRE(wire, targets->weights);
}

const PassKind quantile_bracket_pass = {
    .name = "quantile bracket",
    .request_size = sizeof(BracketRequest),
    .state_size = sizeof(Targets),
    .add = bracket_add,
    .merge = bracket_merge,
    .transfer_request = transfer_request,
    .transfer_state = transfer_state,
};

static double kept_weight(const Targets *targets) {
    double total = 0;
    for (size_t i = 0; i < targets->count; i++)
        total += targets->kept[i].weight;
    return total;
}

static double kept_at(const Targets *targets, double rank, double otherwise) {
    size_t place = rank_by_weight(targets->kept, targets->count, rank);
    return place < targets->count ? targets->kept[place].key : otherwise;
}

/* The bracket reaches four standard errors to each side. */
Bracket bracket_start(Subset rows, double share, Ranked *sample, size_t count) {
    Targets targets = {.kept = sample, .count = count};
    double total = kept_weight(&targets);
    double concentration = 0; /* 1 / the effective size */
    for (size_t i = 0; i < count; i++)
        concentration += (sample[i].weight / total) * (sample[i].weight / total);
    double margin = 4 * (sqrt(share * (1 - share) * concentration) + concentration);
    double low =
        share > margin ? kept_at(&targets, (share - margin) * total, -INFINITY) : -INFINITY;
    double high = kept_at(&targets, (share + margin) * total, INFINITY);
    return (Bracket){{rows, low, high}, share, NAN};
}

/* NaN if the bracket missed it. */
static double locate(const Bracket *bracket, const Targets *targets) {
    Bracketing weights = targets->weights;
    double rank = bracket->share * weights.all - weights.below;
    double between = kept_weight(targets);
    if (rank <= 0)
        return NAN;
    if (rank <= weights.at_low)
        return bracket->request.low;
    if (rank <= weights.at_low + between)
        return kept_at(targets, rank - weights.at_low, NAN);
    bool apart = bracket->request.low < bracket->request.high;
    return apart && rank <= weights.at_low + between + weights.at_high ? bracket->request.high
                                                                       : NAN;
}

void bracket_conclude(Bracket *bracket, void *outcome) {
    const Targets *targets = outcome;
    bracket->value = targets->overflowed ? NAN : locate(bracket, targets);
}
