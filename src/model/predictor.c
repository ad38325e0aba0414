#include "model/predictor.h"

#include "design/guesses.h"
#include "design/leverage.h"
#include "numeric/distributions.h"

double predictor_reach(const Predictor *predictor, double level) {
    double degrees = (double)predictor->df_residual;
    return t_quantile((1 + level) / 2, degrees) * sqrt(predictor->residual_sum / degrees);
}

double t_quantile_of(TQuantiles *known, int64_t degrees) {
    size_t slot = (size_t)degrees % COUNT_OF(known->degrees);
    if (known->degrees[slot] != degrees)
        known->values[slot] = t_quantile(known->probability, (double)degrees);
    known->degrees[slot] = degrees;
    return known->values[slot];
}

static size_t count_reaches(const Predictor *predictor) {
    return predictor->linear.each ? predictor->linear.each->count : 1;
}

taut_status predictor_prepare_intervals(Arena *arena, Predictor *predictor, double level,
                                        taut_error *error) {
    const EachFits *each = predictor->linear.each;
    predictor->reaches = NEW_RAW(arena, double, count_reaches(predictor));
    TRY(arena_check(arena, error));
    if (!each) {
        *predictor->reaches = predictor_reach(predictor, level);
        return TAUT_OK;
    }
    TQuantiles quantiles = {(1 + level) / 2, {0}, {0}};
    for (size_t code = 0; code < each->count; code++) {
        const LevelSummary *summary = &each->summaries[code];
        int64_t degrees = summary->outcome == LEVEL_FITTED ? summary->rows - summary->rank : 0;
        predictor->reaches[code] = degrees > 0 ? t_quantile_of(&quantiles, degrees) *
                                                     sqrt(summary->errors.squares / (double)degrees)
                                               : NAN;
    }
    return TAUT_OK;
}

double predictor_guess_share(const Predictor *predictor, const Rows *rows, size_t row) {
    const LinearPredictor *linear = &predictor->linear;
    if (!rows->design->spec.impute || isnan(rows->keys[row]))
        return 0;
    const Dd *coefficients = linear->coefficients;
    double residual_variance = predictor->residual_sum / (double)predictor->df_residual;
    if (linear->each) {
        LevelFit fit = level_fit(linear->each, &linear->layout, rows->each[row]);
        coefficients = fit.coefficients;
        residual_variance =
            fit.summary->errors.squares / (double)(fit.summary->rows - fit.summary->rank);
    }
    double variance = guess_variance(&linear->layout, coefficients, rows, row);
    return residual_variance > 0 ? variance / residual_variance : 0;
}

void predictor_half_widths(const Predictor *predictor, const Design *design, const Rows *rows,
                           double *out) {
    leverage_of_rows(&predictor->linear, &predictor->inverse, design, rows, out);
    for (size_t row = 0; row < rows->count; row++) {
        size_t level = predictor->linear.each ? (size_t)rows->each[row] : 0;
        double own = predictor->for_mean ? 0 : 1 / row_weight(rows, row);
        if (!isnan(out[row]))
            out[row] = predictor->reaches[level] *
                       sqrt(own + out[row] + predictor_guess_share(predictor, rows, row));
    }
}

void predictor_transfer(Wire *wire, Predictor *predictor) {
    linear_transfer(wire, &predictor->linear);
    WIRE(wire, predictor->baseline);
    inverse_transfer(wire, &predictor->inverse);
    WIRE(wire, predictor->residual_sum);
    WIRE(wire, predictor->df_residual);
    WIRE_ARRAY(wire, predictor->reaches, count_reaches(predictor));
}
