#include "model/predictor.h"

#include "numeric/distributions.h"

double predictor_reach(const Predictor *predictor, double level) {
    double degrees = (double)predictor->df_residual;
    return t_quantile((1 + level) / 2, degrees) * sqrt(predictor->residual_sum / degrees);
}

void predictor_transfer(Wire *wire, Predictor *predictor) {
    linear_transfer(wire, &predictor->linear);
    WIRE(wire, predictor->baseline);
    inverse_transfer(wire, &predictor->inverse);
    WIRE(wire, predictor->residual_sum);
    WIRE(wire, predictor->df_residual);
}
