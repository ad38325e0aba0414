/* Student's t, F and chi-squared tails are all the regularised incomplete beta function
 *
 *     I_x(a, b) = x^a y^b / B(a, b) / (a continued fraction),   y = 1 - x.
 *
 * With a billion degrees of freedom, rounding x alone would cost nine digits. So, as in DiDonato
 * and Morris (ACM TOMS 18, 1992), both parts are written in lambda = a y - b x, the distance from
 * the mean, which follows from the statistic with no cancellation. */
#include "numeric/distributions.h"

#include <float.h>
#include <math.h>

/* More degrees of freedom than this cannot be told from infinitely many. */
static const double ENDLESS_DEGREES = 1e30;

/* Beyond this, a statistic's tail is a power law to all digits, and its square might overflow. */
static const double FAR_OUT = 1e100;

typedef struct {
    double a, b, x, y, lambda;
} BetaPoint;

typedef struct {
    double upper, lower; /* the smaller one is accurate in relative terms */
    double density;      /* of the statistic's logarithm */
} Tails;

/* log Gamma(a), less Stirling's approximation. lgamma would cancel, and it sets a global. */
static double stirling_error(double a) {
    if (a == 0.5) /* as for every t statistic */
        return (1 - M_LN2) / 2;
    if (a < 12)
        return log(tgamma(a) * exp(a) / pow(a, a - 0.5) / sqrt(2 * M_PI));
    static const double SERIES[] = {1.0 / 12,    -1.0 / 360, 1.0 / 1260,
                                    -1.0 / 1680, 1.0 / 1188, -691.0 / 360360};
    double inverse_square = 1 / (a * a);
    double sum = 0;
    for (int i = sizeof SERIES / sizeof *SERIES; i-- > 0;)
        sum = sum * inverse_square + SERIES[i];
    return sum / a;
}

/* excess - log(ratio), where ratio = 1 + excess and both are accurate. */
static double log_shortfall(double excess, double ratio) {
    double r = excess / (2 + excess);
    if (fabs(r) > 0.5)
        return excess - log(ratio);
    /* log(ratio) = 2 atanh(r) = 2 (r + r^3/3 + ...), and excess - 2 r = r excess. */
    double series = 0;
    double power = r * r;
    for (int odd = 3; power > DBL_EPSILON / 8 * fabs(r); odd += 2) {
        series += power / odd;
        power *= r * r;
    }
    return r * (excess - 2 * series);
}

/* x^a y^b / B(a, b) */
static double beta_density(BetaPoint at) {
    double total = at.a + at.b;
    double deviance = at.a * log_shortfall(-at.lambda / at.a, at.x * total / at.a) +
                      at.b * log_shortfall(at.lambda / at.b, at.y * total / at.b);
    double correction = stirling_error(total) - stirling_error(at.a) - stirling_error(at.b);
    return sqrt(at.a * at.b / total / (2 * M_PI)) * exp(correction - deviance);
}

/* By Lentz's method. It takes tens of terms, or about sqrt(min(a, b)) close to the mean. */
static double beta_fraction(BetaPoint at) {
    enum { MOST_TERMS = 1000000 };
    double a = at.a;
    double value = fmax(a * (at.lambda + 1) / (a + 1), sqrt(DBL_MIN));
    double numerator_ratio = value;
    double denominator_ratio = 0;
    for (int m = 1; m < MOST_TERMS; m++) {
        double scaled_x = at.x / (a + 2 * m - 1);
        double shared = m * (at.b - m) * scaled_x;
        double over = (a + m - 1) * (a + at.b + m - 1) * scaled_x * shared;
        double under = m + shared + (a + m) * (at.lambda + 1 + m * (1 + at.y)) / (a + 2 * m + 1);
        denominator_ratio = 1 / (under + over * denominator_ratio);
        numerator_ratio = under + over / numerator_ratio;
        double change = numerator_ratio * denominator_ratio;
        value *= change;
        if (fabs(change - 1) <= 2 * DBL_EPSILON)
            return value;
    }
    return NAN;
}

/* Extends `tails` to a statistic that is larger by the factor 1 / `nearness`. */
static Tails along_power_law(Tails tails, double nearness, double exponent) {
    double shrink = pow(nearness, exponent);
    return (Tails){tails.upper * shrink, 1, tails.density * shrink};
}

static Tails f_tails(double f, double numerator_degrees, double denominator_degrees) {
    double farthest = FAR_OUT * FAR_OUT;
    BetaPoint at = {.a = fmin(denominator_degrees, ENDLESS_DEGREES) / 2,
                    .b = fmin(numerator_degrees, ENDLESS_DEGREES) / 2};
    if (f > farthest)
        return along_power_law(f_tails(farthest, numerator_degrees, denominator_degrees),
                               farthest / f, at.a);
    at.x = at.a / (at.a + at.b * f);
    at.y = at.b * f / (at.a + at.b * f);
    at.lambda = at.b * at.x * (f - 1);

    double density = beta_density(at);
    if (at.lambda >= at.x - at.y) {
        double upper = density / beta_fraction(at);
        return (Tails){upper, 1 - upper, density};
    }
    /* On this side the fraction for I_y(b, a) = 1 - I_x(a, b) converges faster. */
    double lower = density / beta_fraction((BetaPoint){at.b, at.a, at.y, at.x, -at.lambda});
    return (Tails){1 - lower, lower, density};
}

/* Of |T|, whose square has an F distribution. */
static Tails t_tails(double t, double degrees) {
    if (t > FAR_OUT)
        return along_power_law(t_tails(FAR_OUT, degrees), FAR_OUT / t, degrees);
    Tails tails = f_tails(t * t, 1, degrees);
    tails.density *= 2;
    return tails;
}

double t_two_sided(double t, double degrees) {
    return isnan(t) || !(degrees > 0) ? NAN : t_tails(fabs(t), degrees).upper;
}

double f_upper_tail(double f, double numerator_degrees, double denominator_degrees) {
    if (!(f >= 0 && numerator_degrees > 0 && denominator_degrees > 0))
        return NAN;
    return f_tails(f, numerator_degrees, denominator_degrees).upper;
}

double chi_squared_upper_tail(double x, double degrees) {
    return f_upper_tail(x / degrees, degrees, INFINITY);
}

/* The z > 0 for which P(Z > z) = tail: Hastings's approximation (Abramowitz and Stegun, 26.2.23),
 * which is good to 4.5e-4, and two of Halley's steps. */
static double normal_critical_value(double tail) {
    double s = sqrt(-2 * log(tail));
    double z = s - (2.515517 + s * (0.802853 + s * 0.010328)) /
                       (1 + s * (1.432788 + s * (0.189269 + s * 0.001308)));
    for (int i = 0; i < 2; i++) {
        double surplus =
            tail > 0.25 ? (0.5 - tail) - erf(z * M_SQRT1_2) / 2 : erfc(z * M_SQRT1_2) / 2 - tail;
        double step = surplus / (exp(-z * z / 2) / sqrt(2 * M_PI));
        z += step / (1 - z * step / 2);
    }
    return z;
}

double normal_quantile(double probability) {
    if (!(probability >= 0 && probability <= 1))
        return NAN;
    if (probability == 0.5)
        return 0;
    double tail = fmin(probability, 1 - probability);
    return copysign(tail > 0 ? normal_critical_value(tail) : INFINITY, probability - 0.5);
}

/* The t for which P(T > t) = tail, starting from the normal distribution's `z`. Against log t, the
 * logarithm of either tail is concave and nearly straight, which suits Newton's method. */
static double t_critical_value(double tail, double degrees, double z) {
    enum { MOST_STEPS = 50 };
    double growth = z * z / degrees;
    double t = sqrt(-degrees * expm1(-growth)) * exp(growth / 2) * (1 + 0.25 / degrees);
    for (int i = 0; i < MOST_STEPS && isfinite(t); i++) {
        Tails now = t_tails(t, degrees);
        double step = tail < 0.25 ? log(now.upper / (2 * tail)) * (now.upper / now.density)
                                  : log((1 - 2 * tail) / now.lower) * (now.lower / now.density);
        t *= exp(step);
        /* What remains is about the square of the last step. */
        if (fabs(step) < 1e-8)
            break;
    }
    return t;
}

double t_quantile(double probability, double degrees) {
    double z = degrees > 0 ? normal_quantile(probability) : NAN;
    if (z == 0 || !isfinite(z) || degrees >= ENDLESS_DEGREES)
        return z;
    return copysign(t_critical_value(fmin(probability, 1 - probability), degrees, fabs(z)), z);
}
