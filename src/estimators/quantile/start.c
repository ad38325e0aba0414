/* Least squares has seen every row, so where its plane is right it is far nearer the optimum than
 * a fit of the preview would be. It is right if the noise is symmetric and the quantile is the
 * median. Its slopes are right, too, if the noise is alike everywhere. */
#include "estimators/quantile/start.h"

#include "kernels/kernels.h"
#include "numeric/ranking.h"

enum { FEWEST_PER_COORDINATE = 24 };

typedef struct {
    double total, squares;
    double below; /* the plane, with half of what is on it */
} Weighing;

static Weighing weigh(const Preview *preview) {
    const double *weights = points_field(&preview->points, POINT_WEIGHT);
    Weighing sums = {0};
    for (size_t i = 0; i < preview->points.count; i++) {
        double residual = preview->residuals[i];
        sums.total += weights[i];
        sums.squares += weights[i] * weights[i];
        sums.below += weights[i] * ((residual < 0) + (residual <= 0)) / 2;
    }
    return sums;
}

/* Moves the intercept until that much of the preview's weight is below the plane. */
static taut_status shift(SurveyRequest *request, double below, Preview *preview, Arena *arena,
                         taut_error *error) {
    size_t count = preview->points.count;
    if (!request->frame.base.layout.intercept || count < FEWEST_PER_COORDINATE)
        return TAUT_OK;
    const double *weights = points_field(&preview->points, POINT_WEIGHT);
    Ranked *ranked = NEW_RAW(arena, Ranked, count);
    TRY(arena_check(arena, error));
    for (size_t i = 0; i < count; i++)
        ranked[i] = (Ranked){preview->residuals[i], weights[i], i};
    size_t place = rank_by_weight(ranked, count, below);
    if (place == count || ranked[place].key == 0)
        return TAUT_OK;
    double rise = ranked[place].key;
    for (size_t i = 0; i < count; i++)
        preview->residuals[i] -= rise;
    TiltedPlane *plane = &request->plane;
    plane->exact[0] = dd_add(plane->exact[0], dd(rise));
    plane->coefficients[0] = plane->exact[0].high;
    plane->is_vertex = false;
    return TAUT_OK;
}

/* The score test's statistic for the dense slopes, as if their columns were orthogonal. It is about
 * their number if they are right. */
static double slopes_score(const SurveyRequest *request, const Preview *preview, double *pulls,
                           double *gradient) {
    const Frame *frame = &request->frame;
    bool intercept = frame->base.layout.intercept;
    CheckLoss loss = points_loss(&preview->points, request->quantile);
    kernels()->quantile->pull(loss, preview->residuals, pulls);
    points_project(&preview->points, pulls, gradient);
    double total_pull = intercept ? gradient[0] : 0;
    double score = 0;
    for (size_t j = intercept; j < frame->shape.dense_count; j++) {
        double centred = gradient[j] - frame->means[j] * total_pull;
        score += centred * frame->scales[j] * centred;
    }
    double variance = request->quantile * (1 - request->quantile) * weigh(preview).squares;
    return score / (frame->least_spread * variance);
}

/* The preview has too few rows of most levels, so their effects stay those of least squares. */
static taut_status fit_dense_part(SurveyRequest *request, Preview *preview, Team *team,
                                  Arena *arena, taut_error *error) {
    const Points *points = &preview->points;
    size_t dense_count = points->shape.dense_count;
    Points dense = {
        .shape = {dense_count, dense_count, 0, 0},
        .count = points->count,
        .columns = NEW_COPY(arena, const double *, points->columns, points_width(points->shape)),
    };
    double *effects = NEW_COPY(arena, double, request->plane.coefficients, points->shape.dimension);
    double *targets = NEW_RAW(arena, double, points->count);
    double *scratch = NEW_RAW(arena, double, points->count);
    TiltedPlane plane;
    TRY(tilted_plane_new(arena, dense_count, &plane, error));
    tilted_plane_copy(&plane, &request->plane, dense_count);

    memset(effects, 0, dense_count * sizeof *effects);
    points_apply(points, effects, targets, NULL);
    for (size_t i = 0; i < points->count; i++)
        targets[i] = points_field(points, POINT_TARGET)[i] - targets[i];
    for (PointField field = 0; field < POINT_FIELDS; field++)
        dense.columns[points_field_index(dense.shape, field)] =
            field == POINT_TARGET ? targets : points_field(points, field);

    QuantileProblem problem = {&dense, request->quantile, .floor = request->frame.floor,
                               .team = team};
    QuantileSolution solution;
    TRY(quantile_solve(&problem, &plane, &solution, error));
    if (solution.outcome != QUANTILE_OPTIMAL)
        return TAUT_OK;
    quantile_residuals(&problem, &plane, preview->residuals, scratch);
    tilted_plane_copy(&request->plane, &plane, dense_count);
    request->plane.is_vertex = points->shape.entry_count == 0;
    return TAUT_OK;
}

taut_status start_from_squares(SurveyRequest *request, Preview *preview, Team *team, bool *kept,
                               Arena *arena, taut_error *error) {
    PointShape shape = request->frame.shape;
    double quantile = request->quantile;
    Weighing sums = weigh(preview);
    double noise = sqrt(quantile * (1 - quantile) * sums.squares);
    if (fabs(sums.below - quantile * sums.total) > 3.2 * noise)
        TRY(shift(request, quantile * sums.total, preview, arena, error));

    /* Without an intercept, the levels' effects would have to move along with the slopes. */
    bool separable = request->frame.base.layout.intercept || shape.entry_count == 0;
    if (!separable || preview->points.count < FEWEST_PER_COORDINATE * shape.dense_count)
        return TAUT_OK;
    double *pulls = NEW_RAW(arena, double, preview->points.count);
    double *gradient = NEW(arena, double, shape.dimension);
    TRY(arena_check(arena, error));
    /* The preview's own fit would add an error worth one for each slope. */
    if (slopes_score(request, preview, pulls, gradient) > 2 * (double)shape.dense_count + 4)
        return fit_dense_part(request, preview, team, arena, error);
    *kept = shape.entry_count == 0;
    return TAUT_OK;
}

taut_status start_beside(SurveyRequest *request, double share, Preview *preview, Arena *arena,
                         taut_error *error) {
    Weighing sums = weigh(preview);
    return shift(request, sums.below + share * sums.total, preview, arena, error);
}
