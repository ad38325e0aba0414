#include "estimators/absorbed/gradients.h"

#include "kernels/kernels.h"

/* Beside a column's sum of squares at the start: the least that may be taken to be left of it, and
 * the residual that is only rounding. */
static const double LEAST_LEFT = 1e-6;
static const double ROUNDING = 1e-27;

/* Nothing is left of the probe. Its error must not pass for a gap between levels: see links.h. */
static const double PROBE_ERROR = 1e-21;

/* Lanczos's estimate comes from above. */
static const double EIGENVALUE_MARGIN = 2;

/* A direction with less curvature than this is one in which S is singular. */
static const double FLAT = 1e-14;

/* When a preconditioner is given up */
static const double SLOW_EIGENVALUE = 0.2;
enum { MOST_STEPS_BY_FACTORS = 150, MOST_STEPS = 20000 };

typedef struct LanczosRow {
    double diagonal, beside_squared;
} LanczosRow;

/* One column's part in a run of steps. */
typedef struct {
    double start, left; /* sums of squares */
    double size;        /* r' inverse(M) r */
    double length;      /* of the last step, as a multiple of its direction */
    double turn;        /* how much of that direction the next one keeps */
    bool stopped;
} Lane;

taut_status gradients_start(Gradients *gradients) {
    size_t size = gradients->reduced->size;
    gradients->preconditioner.reduced = gradients->reduced;
    gradients->least_eigenvalue = 1;
    gradients->unknowns = NEW_RAW(gradients->arena, Quad, size);
    gradients->residual = NEW_RAW(gradients->arena, Quad, size);
    gradients->direction = NEW(gradients->arena, Quad, size);
    gradients->image = NEW_RAW(gradients->arena, Quad, size);
    return arena_check(gradients->arena, gradients->error);
}

taut_status gradients_strengthen(Gradients *gradients) {
    if (preconditioner_is_strongest(&gradients->preconditioner))
        return TAUT_OK;
    gradients->least_eigenvalue = 1;
    return preconditioner_strengthen(&gradients->preconditioner, gradients->arena, gradients->team,
                                     gradients->error);
}

/* By the signs of the pivots of the tridiagonal matrix less `bound`. */
static bool has_eigenvalue_below(const LanczosRow *rows, size_t count, double bound) {
    double pivot = 1;
    for (size_t k = 0; k < count && pivot > 0; k++)
        pivot = rows[k].diagonal - bound - rows[k].beside_squared / pivot;
    return !(pivot > 0);
}

/* `probe` has not yet taken the step, of this length. */
static taut_status learn_eigenvalue(Gradients *gradients, size_t step, Lane probe, double length) {
    const double fall = 0.8;
    if (!RESERVE(gradients->arena, gradients->lanczos, gradients->lanczos_capacity, step + 1))
        return FAIL_MEMORY(gradients->error);
    double carried = step > 0 ? probe.turn / probe.length : 0;
    gradients->lanczos[step] =
        (LanczosRow){1 / length + carried, step > 0 ? carried / probe.length : 0};
    while (gradients->least_eigenvalue > FLAT &&
           has_eigenvalue_below(gradients->lanczos, step + 1, gradients->least_eigenvalue))
        gradients->least_eigenvalue *= fall;
    return TAUT_OK;
}

static Quad quad_dot(const Quad *a, const Quad *b, size_t count) {
    Quad sum = {0};
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Leaves inverse(M) r in `image`. */
static Quad measure_residual(const Gradients *gradients) {
    preconditioner_apply(&gradients->preconditioner, gradients->residual, gradients->image);
    return quad_dot(gradients->residual, gradients->image, gradients->reduced->size);
}

static void choose_directions(const Gradients *gradients, Lane *lanes, bool afresh) {
    Quad sizes = measure_residual(gradients);
    for (size_t i = 0; i < QUAD_LANES; i++) {
        double size = sizes[i];
        lanes[i].turn = afresh || lanes[i].stopped ? 0 : size / lanes[i].size;
        lanes[i].size = size;
    }
    Quad turns = {lanes[0].turn, lanes[1].turn, lanes[2].turn, lanes[3].turn};
    for (size_t i = 0; i < gradients->reduced->size; i++)
        gradients->direction[i] = gradients->image[i] + turns * gradients->direction[i];
}

/* Returns whether all have stopped. No bound can be trusted before the probe has. */
static bool stop_finished(const Gradients *gradients, const Correction *correction, Lane *lanes) {
    bool all = true;
    for (size_t i = 0; i < QUAD_LANES; i++) {
        Lane *lane = &lanes[i];
        bool is_probe = correction->has_probe && i == PROBE;
        bool trusted = is_probe || !correction->has_probe || lanes[PROBE].stopped;
        double allowed = is_probe ? PROBE_ERROR * lane->start
                                  : correction->aim * correction->aim *
                                        fmax(lane->left, LEAST_LEFT * lane->start);
        double bound = EIGENVALUE_MARGIN * lane->size / gradients->least_eigenvalue;
        lane->stopped |= !(lane->size > ROUNDING * lane->start) || (trusted && bound <= allowed);
        all &= lane->stopped;
    }
    return all;
}

static taut_status take_step(Gradients *gradients, Lane *lanes, size_t step, bool has_probe) {
    const Reduced *reduced = gradients->reduced;
    const EntryRow *entries = gradients->preconditioner.entries;
    if (entries)
        kernels()->absorbed->multiply_entries(
            entries, reduced->size, gradients->direction,
            memset(gradients->image, 0, reduced->size * sizeof(Quad)));
    else
        reduced_multiply(reduced, gradients->team, gradients->direction, gradients->image);
    team_carry_on(gradients->team, 0, 0);
    TRY(team_check(gradients->team, gradients->error));
    Quad curvatures = quad_dot(gradients->direction, gradients->image, reduced->size);
    for (size_t i = 0; i < QUAD_LANES; i++) {
        Lane *lane = &lanes[i];
        lane->stopped |= !(curvatures[i] > FLAT * lane->size);
        double length = lane->stopped ? 0 : lane->size / curvatures[i];
        if (has_probe && i == PROBE && !lane->stopped)
            TRY(learn_eigenvalue(gradients, step, *lane, length));
        lane->length = length;
        lane->left -= length * lane->size;
    }
    Quad lengths = {lanes[0].length, lanes[1].length, lanes[2].length, lanes[3].length};
    for (size_t i = 0; i < reduced->size; i++) {
        gradients->unknowns[i] += lengths * gradients->direction[i];
        gradients->residual[i] -= lengths * gradients->image[i];
    }
    return TAUT_OK;
}

/* Only the probe can measure a new preconditioner. */
static bool is_too_slow(const Gradients *gradients, bool probing, size_t steps) {
    if (!probing || preconditioner_is_strongest(&gradients->preconditioner))
        return false;
    return gradients->preconditioner.strength == BY_WEIGHTS
               ? gradients->least_eigenvalue < SLOW_EIGENVALUE
               : steps >= MOST_STEPS_BY_FACTORS;
}

static taut_status iterate(Gradients *gradients, const Correction *correction, Lane *lanes,
                           bool *converged) {
    size_t steps = 0;
    for (; steps < MOST_STEPS; steps++) {
        if (is_too_slow(gradients, correction->has_probe && !lanes[PROBE].stopped, steps)) {
            TRY(gradients_strengthen(gradients));
            steps = 0;
            for (size_t i = 0; i < QUAD_LANES; i++)
                lanes[i].stopped = false;
        }
        choose_directions(gradients, lanes, steps == 0);
        if (stop_finished(gradients, correction, lanes))
            break;
        TRY(take_step(gradients, lanes, steps, correction->has_probe));
    }
    *converged = steps < MOST_STEPS;
    return TAUT_OK;
}

taut_status gradients_correct(Gradients *gradients, const Correction *correction, bool *converged) {
    const Reduced *reduced = gradients->reduced;
    Quad explained =
        reduced_right_side(reduced, gradients->team, correction->sums, gradients->residual);
    Lane lanes[QUAD_LANES];
    for (size_t i = 0; i < QUAD_LANES; i++) {
        double start = correction->squares[i];
        lanes[i] = (Lane){.start = start, .left = start - explained[i]};
    }
    memset(gradients->unknowns, 0, reduced->size * sizeof(Quad));
    TRY(iterate(gradients, correction, lanes, converged));
    reduced_add_solution(reduced, gradients->team, correction->sums, gradients->unknowns,
                         correction->effects);
    return team_check(gradients->team, gradients->error);
}

Quad gradients_bound(Gradients *gradients, const Quad *sums) {
    Quad bound = reduced_right_side(gradients->reduced, gradients->team, sums, gradients->residual);
    return bound + EIGENVALUE_MARGIN / gradients->least_eigenvalue * measure_residual(gradients);
}
