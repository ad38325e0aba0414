/* The model of the loss has the exact slope of all rows at the survey's plane. Its corners are
 * those of the sample, each weighted by the inverse of its chance. Minimising it is a Newton step
 * on a loss that stays piecewise linear: the error shrinks by about sqrt(5 p / sample) whatever its
 * scale, ties are corners like any others, and once the rows that change sides were all certain to
 * be drawn, the model's optimum is the true one. */
#include "estimators/quantile/round.h"

#include "kernels/kernels.h"

static void measure(Round *round, const TiltedPlane *plane) {
    round->placing = quantile_residuals(&round->whole, plane, round->residuals, round->scratch);
}

taut_status round_begin(Round *round, Team *team) {
    const SurveyRequest *request = round->request;
    Survey *survey = round->survey;
    Points *sample = round->sample = &survey->sample;
    TRY(survey_thin(survey, round->arena, round->error));
    TRY(points_reserve(sample, sample->count, round->arena, round->error));
    round->whole = (QuantileProblem){sample, request->quantile, .floor = request->frame.floor,
                                     .preference = request->frame.preference, .team = team};
    round->multiples = points_edit(sample, POINT_PRIORITY);
    round->weights = points_edit(sample, POINT_LOT);
    round->residuals = NEW_RAW(round->arena, double, sample->count);
    round->scratch = NEW_RAW(round->arena, double, sample->count);
    TRY(arena_check(round->arena, round->error));
    const double *weights = points_field(sample, POINT_WEIGHT);
    bool complete = round_is_complete(round);
    for (size_t i = 0; i < sample->count; i++) {
        double chance = complete ? 1 : round->multiples[i] * survey->thinning;
        round->multiples[i] = 1 / (chance < 1 ? chance : 1);
        round->weights[i] = weights[i] * round->multiples[i];
    }
    measure(round, &request->plane);
    return TAUT_OK;
}

/* The gradient of all rows less those pulls of the points, or NULL. */
static double *gradient_without(const Round *round, const Points *points, const double *pulls) {
    size_t dimension = points->shape.dimension;
    double *rest = NEW(round->arena, double, dimension);
    if (!rest)
        return NULL;
    points_project(points, pulls, rest);
    for (size_t j = 0; j < dimension; j++)
        rest[j] = dd_subtract(round->survey->gradient[j], dd(rest[j])).high;
    return rest;
}

/* Rows on the plane that were not drawn keep the pulls that the tilt gave them, which are within
 * their bounds. So the proof holds for all rows, though only the drawn ones are free to help. */
taut_status round_prove(Round *round, TiltedPlane *plane, Proof *proof) {
    const Points *sample = round->sample;
    uint32_t *rows = NEW_RAW(round->arena, uint32_t, (size_t)round->placing.on + 1);
    double *masses = NEW(round->arena, double, sample->shape.dimension);
    TRY(arena_check(round->arena, round->error));
    size_t count = 0;
    for (size_t i = 0; i < sample->count; i++) {
        rows[count] = (uint32_t)i;
        count += round->residuals[i] == 0;
    }
    Points on_plane = {.shape = sample->shape};
    TRY(points_append(&on_plane, sample, rows, count, round->arena, round->error));
    points_add_masses(sample, round->weights, masses);
    QuantileProblem balance = {
        .points = &on_plane,
        .quantile = round->request->quantile,
        .linear = gradient_without(round, &on_plane, points_field(&on_plane, POINT_PULL)),
        .masses = masses,
        .preference = round->whole.preference,
        .team = round->whole.team,
    };
    TRY(arena_check(round->arena, round->error));
    TRY(quantile_prove(&balance, plane->tilt, proof, round->arena, round->error));
    round->pivots += proof->pivots;
    return TAUT_OK;
}

/* The linear term that gives the model `share` of the exact slope at the survey's plane. */
static const double *slope_correction(Round *round, double share) {
    const Points *sample = round->sample;
    const double *pulls = points_field(sample, POINT_PULL);
    for (size_t i = 0; i < sample->count; i++)
        round->scratch[i] = pulls[i] * round->multiples[i];
    double *linear = gradient_without(round, sample, round->scratch);
    for (size_t j = 0; linear && j < sample->shape.dimension; j++)
        linear[j] -= (1 - share) * round->survey->gradient[j].high;
    return linear;
}

/* With the exact slope, the model may be unbounded: the sample has too few points to stop the
 * plane. The first round then solves the sample alone. Later ones try a share of the exact slope,
 * which gives a shorter step that is still downhill. */
taut_status round_solve(Round *round, TiltedPlane *next, QuantileSolution *solution) {
    static const double shares[] = {1, 0.25, 0.0625};
    const TiltedPlane *start = &round->request->plane;
    Points model = *round->sample;
    model.columns =
        NEW_COPY(round->arena, const double *, model.columns, points_width(model.shape));
    TRY(tilted_plane_new(round->arena, model.shape.dimension, next, round->error));
    model.columns[points_field_index(model.shape, POINT_WEIGHT)] = round->weights;
    QuantileProblem problem = round->whole;
    problem.points = &model;

    solution->outcome = QUANTILE_UNBOUNDED;
    for (size_t s = 0; s < COUNT_OF(shares) && solution->outcome == QUANTILE_UNBOUNDED; s++) {
        bool alone = round_is_complete(round) || (s > 0 && !start->is_vertex);
        round->damped = s > 0 && !alone;
        problem.linear = alone ? NULL : slope_correction(round, shares[s]);
        tilted_plane_copy(next, start, model.shape.dimension);
        TRY(quantile_solve(&problem, next, solution, round->error));
        round->pivots += solution->pivots;
    }
    return arena_check(round->arena, round->error);
}

/* Only the points that the plane crossed contribute: m (m - 1) for one that stands for m rows. The
 * 1 is shaved so that rows which were certain to be drawn still count for something. */
double round_variance(const Round *round) {
    const double *old_pulls = points_field(round->sample, POINT_PULL);
    double variance = 0;
    for (size_t i = 0; i < round->sample->count; i++)
        if (round->residuals[i] * old_pulls[i] < 0)
            variance += round->multiples[i] * (round->multiples[i] - 0.98);
    return variance;
}

taut_status round_move(Round *round, const TiltedPlane *next, bool *moved) {
    Survey *survey = round->survey;
    const Points *sample = round->sample;
    size_t dimension = sample->shape.dimension;
    double *pulls = points_edit(sample, POINT_PULL);
    double *move = NEW_RAW(round->arena, double, dimension);
    TRY(arena_check(round->arena, round->error));
    for (size_t j = 0; j < dimension; j++)
        move[j] = next->coefficients[j] - round->request->plane.coefficients[j];
    Placing before = round->placing;
    measure(round, next);
    bool complete = round_is_complete(round);
    *moved = complete ||
             (before.on == survey->on &&
              1.001 * frame_squared_length(&round->request->frame, move) < survey->clearance);
    if (!*moved)
        return TAUT_OK;

    /* The other rows' loss is linear in the move. Its sum is reliable unless it is the small
     * difference of large ones, as after leaving a plane that an outlier had dragged away. */
    double *others = gradient_without(round, sample, pulls);
    double *gradient = NEW(round->arena, double, dimension);
    TRY(arena_check(round->arena, round->error));
    Dd loss = dd_subtract(survey->loss, dd(before.loss));
    for (size_t j = 0; j < dimension; j++)
        loss = dd_add_product(loss, dd(-others[j]), dd(move[j]));
    loss = dd_add(complete ? dd(0) : loss, dd(round->placing.loss));
    *moved = complete || loss.high > survey->loss.high / 16;
    if (!*moved)
        return TAUT_OK;
    survey->loss = loss;
    survey->above += round->placing.above - before.above;
    survey->on = round->placing.on;
    kernels()->quantile->pull(points_loss(sample, round->request->quantile), round->residuals,
                              pulls);
    points_project(sample, pulls, gradient);
    for (size_t j = 0; j < dimension; j++)
        survey->gradient[j] = dd_sum(complete ? 0 : others[j], gradient[j]);
    return TAUT_OK;
}
