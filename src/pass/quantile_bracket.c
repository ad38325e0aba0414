#include "pass/quantile_bracket.h"

#include "base/hash.h"
#include "kernels/kernels.h"

typedef struct {
    Ranked *kept;
    size_t count, capacity;
    bool overflowed;
    Bracketing weights;
    uint64_t drawn;
    size_t skip; /* rows before the next that is sampled */
} Targets;

static bool make_room(const PassContext *context, Targets *targets, size_t more) {
    const BracketRequest *request = context->request;
    targets->overflowed |= targets->count + more > request->limit;
    return !targets->overflowed &&
           RESERVE(context->arena, targets->kept, targets->capacity, targets->count + more);
}

static void add_weights(Bracketing *total, Bracketing part) {
    total->below += part.below;
    total->at_low += part.at_low;
    total->at_high += part.at_high;
    total->all += part.all;
}

/* Random gaps keep a pattern in the rows from falling in step with the sample. */
static size_t list_sample(Targets *targets, size_t stride, size_t row_count, uint32_t *listed) {
    size_t count = 0;
    for (; targets->skip < row_count; count++) {
        listed[count] = (uint32_t)targets->skip;
        double gap = hash_to_unit(hash_mix(targets->drawn++)) * (double)(2 * stride - 1);
        targets->skip += 1 + (size_t)gap;
    }
    targets->skip -= row_count;
    return count;
}

static taut_status bracket_add(const PassContext *context, void *state, const Rows *rows) {
    const BracketRequest *request = context->request;
    Targets *targets = state;
    const double *values = rows->values[context->design->dense_count].high;
    double weights[BATCH_ROWS];
    uint32_t listed[BATCH_ROWS];
    size_t count = 0;
    rows_weigh(rows, request->rows, weights);
    if (request->stride) {
        count = list_sample(targets, request->stride, rows->count, listed);
    } else {
        Bracketing sums = {.low = request->low, .high = request->high};
        count = kernels()->quantile->bracket(values, weights, rows->count, &sums, listed);
        add_weights(&targets->weights, sums);
    }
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

Bracket bracket_start(Subset subset, int64_t rows, double share) {
    enum { FEW_ROWS = 8192, MOST_KEPT = 1 << 20 };
    size_t stride = rows <= FEW_ROWS ? 1 : (size_t)(cbrt((double)rows) / 2);
    return (Bracket){{subset, stride, -INFINITY, INFINITY, MOST_KEPT}, share, .value = NAN};
}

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
static void choose_bracket(Bracket *bracket, const Targets *sample) {
    double total = kept_weight(sample);
    double concentration = 0; /* 1 / the effective size */
    for (size_t i = 0; i < sample->count; i++)
        concentration += (sample->kept[i].weight / total) * (sample->kept[i].weight / total);
    double share = bracket->share;
    double margin = 4 * (sqrt(share * (1 - share) * concentration) + concentration);
    BracketRequest *request = &bracket->request;
    request->stride = 0;
    if (share > margin)
        request->low = kept_at(sample, (share - margin) * total, -INFINITY);
    request->high = kept_at(sample, (share + margin) * total, INFINITY);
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

void bracket_advance(Bracket *bracket, void *outcome) {
    const Targets *targets = outcome;
    if (targets->overflowed) {
        bracket->value = NAN;
    } else if (bracket->request.stride > 1) {
        choose_bracket(bracket, targets);
        return;
    } else if (bracket->request.stride == 1) {
        bracket->value = kept_at(targets, bracket->share * kept_weight(targets), NAN);
    } else {
        bracket->value = locate(bracket, targets);
    }
    bracket->state = isnan(bracket->value) ? BRACKET_MISSED : BRACKET_FOUND;
}
