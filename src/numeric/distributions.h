/* Tail probabilities and quantiles. An argument that is NaN or out of range gives NaN. */
#pragma once

/* P(|T| > |t|) for Student's t. */
double t_two_sided(double t, double degrees);

/* The t for which P(T <= t) = probability. */
double t_quantile(double probability, double degrees);

/* P(F > f). */
double f_upper_tail(double f, double numerator_degrees, double denominator_degrees);

/* P(X > x) for a chi-squared X. */
double chi_squared_upper_tail(double x, double degrees);

double normal_quantile(double probability);
