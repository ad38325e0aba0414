#include "estimators/squares/likelihood.h"

/* One logarithm serves a batch: the exponents are added, and the rest, each from 1 to 2,
 * multiplied.
 */
static taut_status add(const PassContext *context, void *state, const Rows *rows) {
    enum { FRACTION_BITS = 52, BIAS = 1023 };
    _Static_assert((int)BATCH_ROWS < BIAS, "the product must stay finite");
    RowIndex selected[BATCH_ROWS];
    size_t count = rows_select(rows, *(const Subset *)context->request, selected);
    int64_t exponents = 0;
    double product = 1;
    for (size_t i = 0; i < count; i++) {
        double weight = rows->weights.high[selected[i]];
        uint64_t bits = 0;
        memcpy(&bits, &weight, sizeof bits);
        if (bits >> FRACTION_BITS == 0) { /* subnormal */
            *(double *)state += log(weight);
            continue;
        }
        int64_t exponent = (int64_t)(bits >> FRACTION_BITS) - BIAS;
        bits -= (uint64_t)exponent << FRACTION_BITS;
        memcpy(&weight, &bits, sizeof bits);
        exponents += exponent;
        product *= weight;
    }
    *(double *)state += (double)exponents * M_LN2 + log(product);
    return TAUT_OK;
}

static taut_status merge(const PassContext *context, void *total, const void *part) {
    (void)context;
    *(double *)total += *(const double *)part;
    return TAUT_OK;
}

static void transfer_request(Wire *wire, void *request) {
    WIRE(wire, *(Subset *)request);
}

static void transfer_state(Wire *wire, const PassContext *context, void *state) {
    (void)context;
    WIRE(wire, *(double *)state);
}

const PassKind log_weights_pass = {
    .name = "log weights",
    .request_size = sizeof(Subset),
    .state_size = sizeof(double),
    .add = add,
    .merge = merge,
    .transfer_request = transfer_request,
    .transfer_state = transfer_state,
};

InformationCriteria information_criteria(int64_t rows, int64_t coefficients, double rmse,
                                         double log_weights) {
    double deviance =
        rmse > 0 ? (double)rows * (log(2 * M_PI) + 1 + 2 * log(rmse)) - log_weights : NAN;
    double parameters = (double)coefficients + 1;
    return (InformationCriteria){deviance + 2 * parameters,
                                 deviance + log((double)rows) * parameters};
}
