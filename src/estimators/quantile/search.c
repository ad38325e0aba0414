/* The search for the b that minimises the check loss L(b) = the sum of w * check(y - x . b), over
 * rows that need not fit in memory. Like the preprocessing of Portnoy and Koenker (1997, "The
 * Gaussian hare and the Laplacian tortoise"), it holds only the rows near the plane, and knows the
 * rest by their sum. Each round is one scan:
 *
 * 1. Survey the rows from the present plane: the slope of L there, and a sample (survey.h).
 * 2. If the plane is a vertex, try to prove it optimal (proof.h).
 * 3. Otherwise move to the optimum of a model of L that is made from the survey (round.h).
 * 4. Plan the next sample (sampling.h). If the round went badly, plan a larger one. */
#include "estimators/quantile/search.h"

#include "estimators/quantile/round.h"
#include "estimators/quantile/sampling.h"

enum {
    PATIENT_ROUNDS = 6, /* from then on, every round counts as one that went badly */
    CHOOSY_ROUNDS = 24, /* from then on, any optimum will do, not only the preferred one */
};

void search_begin(Search *search, const Preview *preview, double variance) {
    search->first_variance = variance;
    search->least_loss = INFINITY;
    search->budget = sampling_usual_size(search->request.frame.shape, search->rows);
    sampling_plan(&search->request, (SamplingAim){search->rows, search->budget, variance},
                  (Observed){&preview->points, preview->residuals, NULL});
}

void search_begin_like(Search *search, const Search *other) {
    search->least_loss = other->least_loss;
    search->budget = other->budget;
    search->request.sampling = other->request.sampling;
}

static void certify(Search *search, Placing placing, bool unique) {
    search->state = SEARCH_PROVED;
    search->certificate = (taut_certificate){
        .optimal = true,
        .unique = unique,
        .objective = 2 * placing.loss,
        .above = placing.above,
        .on = placing.on,
        .below = search->rows - placing.above - placing.on,
    };
}

static taut_status try_to_prove(Search *search, Round *round) {
    const Survey *survey = round->survey;
    Proof proof;
    TRY(round_prove(round, &search->request.plane, &proof));
    if (!proof.optimal)
        return TAUT_OK;
    /* If only some of the rows on the plane were drawn, and those need pulls at their bounds, the
     * rest may still relieve them. So the optimum is called tied only after a second sample. */
    bool partial = round->placing.on < survey->on;
    if (search->asks_uniqueness && !proof.unique && partial && !search->rechecked) {
        search->rechecked = true;
        return TAUT_OK;
    }
    certify(search, (Placing){survey->loss.high, survey->above, survey->on}, proof.unique);
    return TAUT_OK;
}

/* After a bad round, doubles the budget. Once that is at its limit the search fails after so many
 * more: many if new samples hold new rows and still give steps, and few otherwise. */
static void try_harder(Search *search, bool found) {
    bool complete = search->request.sampling.everything;
    double utmost = sampling_utmost_size(search->request.frame.shape);
    size_t tries = complete ? (found ? 4 : 1) : (found ? 32 : 4);
    search->struggling = true;
    if (!complete && search->budget < utmost)
        search->budget = fmin(2 * search->budget, utmost);
    else if (++search->last_resorts >= tries)
        search->state = SEARCH_FAILED;
}

/* Moves the plane to the model's optimum, and proves it if that needs no other scan. */
static taut_status step(Search *search, Round *round, bool *found) {
    SurveyRequest *request = &search->request;
    TiltedPlane next;
    QuantileSolution solution;
    TRY(round_solve(round, &next, &solution));
    *found = solution.outcome == QUANTILE_OPTIMAL;
    if (!*found)
        return TAUT_OK;
    /* A model of all the rows is the loss itself, and the solver's own test is the proof. */
    bool sure_of_uniqueness =
        solution.strict || solution.placing.on == (int64_t)request->frame.shape.dimension;
    bool settled = round_is_complete(round) && (sure_of_uniqueness || !search->asks_uniqueness);
    bool moved = false;
    if (settled)
        certify(search, solution.placing, solution.strict);
    else
        TRY(round_move(round, &next, &moved));
    tilted_plane_copy(&request->plane, &next, request->frame.shape.dimension);
    return moved ? try_to_prove(search, round) : TAUT_OK;
}

static taut_status advance(Search *search, Round *round, Team *team) {
    SurveyRequest *request = &search->request;
    const Survey *survey = round->survey;
    if (++search->rounds == CHOOSY_ROUNDS)
        request->frame.preference = NULL;
    TRY(round_begin(round, team));
    bool uphill = survey->loss.high > (1 + 0x1p-30) * search->least_loss;
    search->least_loss = fmin(search->least_loss, survey->loss.high);
    if (request->plane.is_vertex || request->frame.shape.dimension == 0)
        TRY(try_to_prove(search, round));
    bool found = false;
    if (search->state != SEARCH_PROVED)
        TRY(step(search, round, &found));
    if (search->state == SEARCH_PROVED)
        return TAUT_OK;

    if (!found || uphill || round->damped || request->sampling.everything ||
        search->rounds >= PATIENT_ROUNDS)
        try_harder(search, found);
    SamplingAim aim = {search->rows, search->budget,
                       search->struggling ? INFINITY : round_variance(round)};
    sampling_plan(request, aim, (Observed){round->sample, round->residuals, round->multiples});
    return TAUT_OK;
}

/* Sharing a scan among more searches saves little, and crowds them out of the cache. */
enum { MOST_TURNS = 16 };

/* A search that is in the present scan. */
typedef struct {
    Search *search;
    Pass survey, baseline;
    Team *team;    /* that takes all of the turns */
    size_t worker; /* of that team, which takes this one */
    int threads;   /* for its own use */
    taut_status status;
    taut_error error;
} Turn;

static bool needs_baseline(const Search *search) {
    return search->baseline && search->rounds == 0;
}

static bool turn_may_go_on(void *turn, int pass, double share) {
    (void)pass;
    return team_carry_on(((Turn *)turn)->team, ((Turn *)turn)->worker, share);
}

/* Each turn has a team of its own, which stops when the whole one does. */
static void take_turn(const void *turns, size_t index, size_t worker) {
    Turn *turn = &((Turn *)turns)[index];
    if (needs_baseline(turn->search))
        bracket_conclude(turn->search->baseline, turn->baseline.state);
    Arena scratch = {0};
    turn->worker = worker;
    taut_options options = {
        .threads = turn->threads, .progress = turn_may_go_on, .progress_context = turn};
    Team team = {.options = &options};
    Round round = {&turn->search->request, turn->survey.state, &scratch, .error = &turn->error};
    turn->status = advance(turn->search, &round, &team);
    turn->search->pivots += round.pivots;
    arena_free(&scratch);
}

/* Adds to the scan as many running searches as there is room for the samples of, and returns how
 * many that is. A small table gets little room, since scanning it again costs less than touching
 * new pages of memory does. */
static size_t assign_turns(const Job *job, Search *searches, size_t count, Turn *turns,
                           Scan *scan) {
    enum { ROOM = 48 << 20, ROOM_FOR_EACH_UNIT = 3 << 20 };
    size_t units = job->executor.source->unit_count;
    size_t room = size_min(units, ROOM / ROOM_FOR_EACH_UNIT) * ROOM_FOR_EACH_UNIT;
    size_t taken = 0;
    size_t assigned = 0;
    for (Search *search = searches; search < searches + count; search++) {
        if (search->state != SEARCH_RUNNING)
            continue;
        size_t bytes = point_bytes(search->request.frame.shape);
        size_t size = search->request.sampling.size;
        taken += bytes * (size + BATCH_ROWS);
        if (assigned == MOST_TURNS || (assigned > 0 && taken > room))
            break;
        Turn *turn = &turns[assigned++];
        turn->search = search;
        turn->survey = (Pass){&quantile_survey_pass, &search->request, .view = search->view};
        scan_add(scan, &turn->survey);
        if (needs_baseline(search)) {
            turn->baseline =
                (Pass){&quantile_bracket_pass, &search->baseline->request, .view = search->view};
            scan_add(scan, &turn->baseline);
        }
    }
    return assigned;
}

static taut_status take_turns(Job *job, Turn *turns, size_t count) {
    /* Solving a sample takes about as long as this many products for each number in it. */
    const double effort = 100;
    double products = 0;
    Team team = job_team(job);
    int threads = (int)size_max(team_size(&team) / count, 1);
    for (size_t t = 0; t < count; t++) {
        turns[t].team = &team;
        turns[t].threads = threads;
        const Survey *survey = turns[t].survey.state;
        products += effort * (double)(survey->sample.count * points_width(survey->sample.shape));
    }
    team_run(&team, (Tasks){take_turn, turns, count, team_workers(&team, products)});
    TRY(team_check(&team, job->error));
    for (size_t t = 0; t < count; t++) {
        if (turns[t].status != TAUT_OK) {
            *job->error = turns[t].error;
            return turns[t].status;
        }
    }
    return TAUT_OK;
}

static taut_status run_rounds(Job *job, Search *searches, size_t count, Arena *surveys) {
    Turn turns[MOST_TURNS];
    for (;;) {
        Scan scan = {0};
        size_t assigned = assign_turns(job, searches, count, turns, &scan);
        if (assigned == 0)
            return TAUT_OK;
        arena_reset(surveys);
        TRY(executor_run(&job->executor, &scan, surveys));
        TRY(take_turns(job, turns, assigned));
    }
}

taut_status searches_run(Job *job, Search *searches, size_t count) {
    Arena surveys = {0};
    taut_status status = run_rounds(job, searches, count, &surveys);
    arena_free(&surveys);
    return status;
}
