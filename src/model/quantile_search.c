/* Each round surveys the rows from the current plane, and first tries to prove that plane optimal.
 * Failing that, it minimises a model of the loss and moves there.
 *
 * The model has the exact slope of all rows at the plane. Its corners are those of the sample, each
 * weighted by the inverse of its chance. That is a Newton step on a loss that stays piecewise
 * linear: the error shrinks by about sqrt(5 p / sample) whatever its scale, ties are corners like
 * any others, and once the rows that change sides were all certain to be drawn, the model's optimum
 * is the true one. If rounds drag on the sample grows, in the end to every row. */
#include "model/quantile_search.h"

#include "solve/quantile_proof.h"
#include "solve/ranking.h"

static const double SAMPLE_BYTES = 20 << 20;
static const double FLOOR_SHARE = 0.125; /* of a sample, drawn without regard to distance */

enum { PATIENT_ROUNDS = 6, MOST_ROUNDS = 64 };

static double point_bytes(PointShape shape) {
    return (double)(points_width(shape) * sizeof(double) + shape.entry_count * sizeof(int32_t));
}

static double least_budget(PointShape shape) {
    return 40 * (double)shape.dimension + 2000;
}

static double largest_budget(PointShape shape) {
    return fmax(SAMPLE_BYTES / point_bytes(shape), least_budget(shape));
}

/* Portnoy and Koenker's rate balances the cost of solving a sample against the error left. */
static double usual_budget(PointShape shape, int64_t rows) {
    double balanced = 0.7 * sqrt((double)shape.dimension) * pow((double)rows, 2.0 / 3);
    return fmin(fmax(balanced, least_budget(shape)), largest_budget(shape));
}

size_t searches_at_once(PointShape shape, int64_t rows) {
    double points = fmin(usual_budget(shape, rows), (double)rows) + 4 * BATCH_ROWS;
    return (size_t)fmax(2 * SAMPLE_BYTES / (points * point_bytes(shape)), 1);
}

static bool takes_everything(const Search *search, double budget) {
    return (double)search->rows <= 1.5 * budget;
}

/* Sets what does not depend on the residuals, for a sample of about `size` points. */
static void plan_sampling(Search *search, double size) {
    SurveyRequest *request = &search->request;
    double floor = FLOOR_SHARE * size / request->frame.total_leverage;
    /* Around a quantile plane, each side gets half of the floor's points however few rows it has.
     */
    double share_below = request->plane.is_vertex ? request->quantile : 0.5;
    request->sampling = (Sampling){
        .everything = takes_everything(search, size),
        .reach = 1,
        .tie_reach = 1,
        .floor_above = floor / (2 * (1 - share_below)),
        .floor_below = floor / (2 * share_below),
        .limit = takes_everything(search, size) ? (size_t)search->rows : (size_t)(2 * size),
        .seed = search->rounds,
    };
}

/* The size of a sample whose band has `band` points: chances fall off as 1 / distance beyond it. */
static double size_with_band(double band, double rows) {
    return band * (1 + log(fmax(rows / band, 1)));
}

/* For a plane whose residuals nothing is known about yet. */
static void plan_blindly(Search *search) {
    plan_sampling(search, search->budget);
    double rows = (double)search->rows;
    double band = search->budget;
    for (int i = 0; i < 4; i++)
        band *= (1 - FLOOR_SHARE) * search->budget / size_with_band(band, rows);
    /* Near 0, about 40% of residuals would lie within their typical size. */
    Sampling *sampling = &search->request.sampling;
    sampling->relative = true;
    sampling->reach = band / 0.4 / search->request.frame.total_leverage;
    sampling->tie_reach = 0.4 * sampling->reach;
}

/* One round's view of the loss. */
typedef struct {
    Search *search;
    Survey *survey;
    Points *sample;
    Arena *arena;
    taut_error *error;
    QuantileProblem problem;
    double *multiples; /* for each point, the rows that it stands for */
    double *residuals, *scratch;
} Round;

/* A point's nearness is the priority that a reach of 1 gives it. */
typedef struct {
    const double *nearness, *multiples;
    size_t count;
} Crowd;

static double expected_size(Crowd crowd, double reach) {
    double size = 0;
    for (size_t i = 0; i < crowd.count; i++) {
        double priority = reach * crowd.nearness[i];
        size += crowd.multiples[i] * (priority < 1 ? priority : 1);
    }
    return size;
}

/* The reach that draws about `size` of the rows that the crowd stands for, or else all of them. */
static double reach_for(Crowd crowd, double size) {
    double ample = 0x1p40 / fmin(typical_size(crowd.nearness, crowd.count), 1e100);
    double rows = expected_size(crowd, ample);
    if (rows <= size)
        return ample;
    double reach = 0.3 * size / rows * 0x1p-40 * ample;
    for (int i = 0; i < 20; i++) {
        double shortfall = size / expected_size(crowd, reach);
        if (shortfall > 0.85 && shortfall < 1.15)
            break;
        reach *= pow(shortfall, 1.25);
    }
    return reach;
}

/* Aims the next sample at the plane just found, by how the rows of this one lie around it. */
static void plan_from_sample(Round *round) {
    Search *search = round->search;
    const Points *sample = round->sample;
    const TiltedPlane *plane = &search->request.plane;
    double *offsets = round->scratch;
    quantile_residuals(&round->problem, plane, round->residuals, round->scratch);
    quantile_offsets(sample, plane, offsets);

    /* Points off the plane are gathered at the front of these, and those on it at the back. */
    double *nearness = points_edit(sample, POINT_PRIORITY);
    double *multiples = points_edit(sample, POINT_LOT);
    const double *leverages = points_field(sample, POINT_LEVERAGE);
    const double *old_pulls = points_field(sample, POINT_PULL);
    size_t off = 0;
    size_t first_on = sample->count;
    double variance = 0; /* of the model's slope, at the new plane */
    double tied = 0;
    for (size_t i = 0; i < sample->count; i++) {
        bool on = round->residuals[i] == 0;
        double distance = on ? offsets[i] : round->residuals[i];
        double multiple = round->multiples[i];
        variance += (!on & ((distance > 0) != (old_pulls[i] > 0))) * multiple * (multiple - 0.98);
        tied += on * multiple;
        size_t place = on ? --first_on : off++;
        nearness[place] = leverages[i] / (on ? fabs(distance) + 0x1p-20 : fabs(distance));
        multiples[place] = multiple;
    }
    double dimension = (double)sample->shape.dimension;
    double band = 8 * sqrt(dimension * variance) + 4 * dimension + 16;
    double size = fmin(size_with_band(band, (double)search->rows), search->budget);
    size = search->rounds < PATIENT_ROUNDS ? size : search->budget;
    double tie_size = fmin(tied, search->budget);
    plan_sampling(search, size + tie_size);
    Sampling *sampling = &search->request.sampling;
    sampling->reach = reach_for((Crowd){nearness, multiples, off}, size);
    sampling->tie_reach =
        reach_for((Crowd){nearness + off, multiples + off, sample->count - off}, search->budget);
}

/* Subtracts the points' pulls from the gradient of all rows. */
static double *gradient_without(const Round *round, const Points *points) {
    size_t dimension = points->shape.dimension;
    double *rest = NEW(round->arena, double, dimension);
    if (!rest)
        return NULL;
    points_project(points, points_field(points, POINT_PULL), rest);
    for (size_t j = 0; j < dimension; j++)
        rest[j] = dd_subtract(round->survey->gradient[j], dd(rest[j])).high;
    return rest;
}

static taut_status gather_on_plane(Round *round, Points *on_plane) {
    const Points *sample = round->sample;
    uint32_t *rows = NEW_RAW(round->arena, uint32_t, sample->count + 1);
    TRY(arena_check(round->arena, round->error));
    quantile_residuals(&round->problem, &round->search->request.plane, round->residuals,
                       round->scratch);
    size_t count = 0;
    for (size_t i = 0; i < sample->count; i++) {
        rows[count] = (uint32_t)i;
        count += round->residuals[i] == 0;
    }
    *on_plane = (Points){.shape = sample->shape};
    return points_append(on_plane, sample, rows, count, round->arena, round->error);
}

/* Rows on the plane that were not drawn keep the pulls that the tilt gave them, which are within
 * their bounds. So the proof holds for all rows, though only the drawn ones are free to help. */
static taut_status try_to_prove(Round *round) {
    Search *search = round->search;
    const Survey *survey = round->survey;
    Points on_plane;
    TRY(gather_on_plane(round, &on_plane));
    double *masses = NEW(round->arena, double, on_plane.shape.dimension);
    QuantileProblem balance = {&on_plane, search->request.quantile,
                               gradient_without(round, &on_plane), masses, 0};
    TRY(arena_check(round->arena, round->error));
    const double *weights = points_field(round->sample, POINT_WEIGHT);
    for (size_t i = 0; i < round->sample->count; i++)
        round->scratch[i] = weights[i] * round->multiples[i];
    points_add_masses(round->sample, round->scratch, masses);

    Proof proof;
    TRY(quantile_prove(&balance, search->request.plane.tilt, &proof, round->arena, round->error));
    if (!proof.optimal)
        return TAUT_OK;
    /* The drawn rows may have been at their bounds by bad luck, so others get a turn. */
    bool partial = (int64_t)on_plane.count < survey->on;
    if (search->asks_uniqueness && !proof.unique && partial && !search->doubted) {
        search->doubted = true;
        return TAUT_OK;
    }
    search->state = SEARCH_PROVED;
    search->certificate = (taut_certificate){
        .optimal = true,
        .unique = proof.unique,
        .objective = 2 * survey->loss.high,
        .above = survey->above,
        .on = survey->on,
        .below = survey->rows - survey->above - survey->on,
    };
    return TAUT_OK;
}

/* The exact slope helps only if fewer rows change sides than would make the sample's own noise. */
static bool is_far_off(const Round *round) {
    double quantile = round->problem.quantile;
    double above = (double)round->survey->above / (double)round->survey->rows;
    return fabs(above - (1 - quantile)) > quantile * (1 - quantile);
}

/* Moves the search's plane to the model's optimum, if it has one. */
static taut_status solve_model(Round *round, bool *moved) {
    Points *sample = round->sample;
    TiltedPlane *plane = &round->search->request.plane;
    size_t dimension = sample->shape.dimension;
    double *weights = points_edit(sample, POINT_WEIGHT);
    double *pulls = points_edit(sample, POINT_PULL);
    for (size_t i = 0; i < sample->count; i++) {
        weights[i] *= round->multiples[i];
        pulls[i] *= round->multiples[i];
    }
    bool cold = !plane->is_vertex;
    if ((int64_t)sample->count < round->survey->rows && !(cold && is_far_off(round)))
        round->problem.linear = gradient_without(round, sample);
    TiltedPlane trial;
    TRY(tilted_plane_new(round->arena, dimension, &trial, round->error));

    QuantileSolution solution;
    for (bool again = true; again; round->problem.linear = NULL) {
        tilted_plane_copy(&trial, plane, dimension);
        TRY(quantile_solve(&round->problem, &trial, &solution, round->arena, round->error));
        /* The sample alone always has an optimum, which beats least squares as a start. */
        again = cold && round->problem.linear && solution.outcome == QUANTILE_UNBOUNDED;
    }
    *moved = solution.outcome == QUANTILE_OPTIMAL;
    if (*moved)
        tilted_plane_copy(plane, &trial, dimension);
    return TAUT_OK;
}

/* Returns false, having ended the search, if the sample cannot grow. */
static bool grow_budget(Search *search, bool had_everything) {
    double largest = largest_budget(search->request.frame.shape);
    if (had_everything || search->rounds > MOST_ROUNDS)
        search->state = SEARCH_FAILED;
    else if (search->frugal && search->budget >= largest)
        search->state = SEARCH_OUTGROWN;
    search->budget =
        search->budget < largest ? fmin(2 * search->budget, largest) : 2 * search->budget;
    return search->state == SEARCH_RUNNING;
}

static taut_status begin_round(Round *round) {
    const SurveyRequest *request = &round->search->request;
    TRY(survey_thin(round->survey, round->arena, round->error));
    size_t count = round->sample->count;
    round->problem =
        (QuantileProblem){round->sample, request->quantile, .floor = request->frame.floor};
    round->multiples = NEW_RAW(round->arena, double, count);
    round->residuals = NEW_RAW(round->arena, double, count);
    round->scratch = NEW_RAW(round->arena, double, count);
    TRY(points_reserve(round->sample, count, round->arena, round->error));
    TRY(arena_check(round->arena, round->error));
    const double *priorities = points_field(round->sample, POINT_PRIORITY);
    double thinning = round->survey->thinning;
    for (size_t i = 0; i < count; i++) {
        double chance = priorities[i] * thinning;
        round->multiples[i] = 1 / (chance < 1 ? chance : 1);
    }
    return TAUT_OK;
}

static taut_status advance(Search *search, Survey *survey, Arena *arena, taut_error *error) {
    Round round = {search, survey, &survey->sample, arena, error, .multiples = NULL};
    TRY(begin_round(&round));
    search->rounds++;
    if (search->request.plane.is_vertex || round.sample->shape.dimension == 0)
        TRY(try_to_prove(&round));
    if (search->state == SEARCH_PROVED)
        return TAUT_OK;

    bool moved = false;
    TRY(solve_model(&round, &moved));
    bool had_everything = search->request.sampling.everything;
    if (!moved) {
        if (grow_budget(search, had_everything))
            plan_blindly(search);
    } else if (search->rounds < PATIENT_ROUNDS || search->rounds % 2 ||
               grow_budget(search, had_everything && search->rounds > 2 * PATIENT_ROUNDS)) {
        plan_from_sample(&round);
    }
    return TAUT_OK;
}

static taut_status run_rounds(Job *job, Search *searches, size_t count, Arena *arena,
                              Arena *solving) {
    for (;;) {
        arena_reset(arena);
        Scan scan = {.design = job->design,
                     .precise = searches->request.frame.precise,
                     .numbered = true,
                     .passes = NEW(arena, Pass, count)};
        TRY(arena_check(arena, job->error));
        for (size_t s = 0; s < count; s++)
            if (searches[s].state == SEARCH_RUNNING)
                scan.passes[scan.pass_count++] =
                    (Pass){&quantile_survey_pass, &searches[s].request, NULL};
        if (scan.pass_count == 0)
            return TAUT_OK;
        TRY(executor_run(&job->executor, &scan, arena));
        for (size_t s = 0, p = 0; s < count; s++) {
            if (searches[s].state != SEARCH_RUNNING)
                continue;
            arena_reset(solving);
            TRY(advance(&searches[s], scan.passes[p++].state, solving, job->error));
        }
    }
}

taut_status searches_run(Job *job, Search *searches, size_t count) {
    for (size_t s = 0; s < count; s++) {
        searches[s].budget = usual_budget(searches[s].request.frame.shape, searches[s].rows);
        plan_blindly(&searches[s]);
    }
    Arena surveys = {0};
    Arena solving = {0};
    taut_status status = run_rounds(job, searches, count, &surveys, &solving);
    arena_free(&surveys);
    arena_free(&solving);
    return status;
}
