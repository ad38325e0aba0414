/* Each round surveys the rows from the current plane, and first tries to prove that plane optimal.
 * Failing that, it moves to the optimum of the survey's model. If rounds drag on the sample grows,
 * in the end to every row, so a search always ends. */
#include "model/quantile_search.h"

#include "model/quantile_sampling.h"

enum { PATIENT_ROUNDS = 6, MOST_COMPLETE_ROUNDS = 4 };

static SamplingAim aim_of(const Search *search) {
    return (SamplingAim){search->rows, search->budget, search->rounds < PATIENT_ROUNDS};
}

static taut_status try_to_prove(Search *search, Round *round) {
    const Survey *survey = round->survey;
    Proof proof;
    TRY(round_prove(round, &search->request.plane, &proof));
    if (!proof.optimal)
        return TAUT_OK;
    /* The drawn rows may have been at their bounds by bad luck, so others get a turn. */
    bool partial = round->placing.on < survey->on;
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

static void grow_budget(Search *search) {
    double largest = sampling_largest_size(search->request.frame.shape);
    if (search->budget < largest)
        search->budget = fmin(2 * search->budget, largest);
    else if (search->frugal)
        search->state = SEARCH_OUTGROWN;
    else
        search->budget *= 2;
}

static taut_status advance(Search *search, Survey *survey, Arena *arena, taut_error *error) {
    SurveyRequest *request = &search->request;
    size_t dimension = request->frame.shape.dimension;
    Round round;
    TRY(round_begin(&round, request, survey, arena, error));
    search->rounds++;
    if (request->plane.is_vertex || dimension == 0)
        TRY(try_to_prove(search, &round));
    if (search->state == SEARCH_PROVED)
        return TAUT_OK;

    TiltedPlane next;
    bool found = false;
    bool moved = false;
    TRY(round_solve(&round, &next, &found));
    if (found) {
        TRY(round_move(&round, &next, &moved));
        tilted_plane_copy(&request->plane, &next, dimension);
    }
    if (moved)
        TRY(try_to_prove(search, &round));
    if (search->state == SEARCH_PROVED)
        return TAUT_OK;

    search->complete_rounds += request->sampling.everything;
    if (request->sampling.everything && (!found || search->complete_rounds == MOST_COMPLETE_ROUNDS))
        search->state = SEARCH_FAILED;
    else if (!found || (search->rounds >= PATIENT_ROUNDS && search->rounds % 2 == 0))
        grow_budget(search);
    if (found)
        sampling_plan_from_round(request, aim_of(search), &round);
    else
        sampling_plan_blindly(request, aim_of(search));
    return TAUT_OK;
}

/* The searches' state between scans. */
typedef struct {
    Job *job;
    Search *searches;
    size_t count;
    Bracket *rider;
    Arena surveys, solving;
} Searching;

static taut_status run_round(Searching *searching, bool *done) {
    Job *job = searching->job;
    Search *searches = searching->searches;
    arena_reset(&searching->surveys);
    Pass *passes = NEW(&searching->surveys, Pass, searching->count + 1);
    TRY(arena_check(&searching->surveys, job->error));
    size_t count = 0;
    for (size_t s = 0; s < searching->count; s++)
        if (searches[s].state == SEARCH_RUNNING)
            passes[count++] = (Pass){&quantile_survey_pass, &searches[s].request, NULL};
    bool ridden = searching->rider && searching->rider->state == BRACKET_RUNNING;
    if (ridden)
        passes[count++] = (Pass){&quantile_bracket_pass, &searching->rider->request, NULL};
    *done = count == 0;
    if (*done)
        return TAUT_OK;

    Scan scan = {.design = job->design,
                 .precise = searches->request.frame.precise,
                 .numbered = true,
                 .passes = passes,
                 .pass_count = count};
    TRY(executor_run(&job->executor, &scan, &searching->surveys));
    for (size_t s = 0; s < searching->count; s++) {
        if (searches[s].state != SEARCH_RUNNING)
            continue;
        arena_reset(&searching->solving);
        TRY(advance(&searches[s], passes++->state, &searching->solving, job->error));
    }
    if (ridden)
        bracket_advance(searching->rider, passes->state);
    return TAUT_OK;
}

taut_status searches_run(Job *job, Search *searches, size_t count, Bracket *rider) {
    for (Search *search = searches; search < searches + count; search++) {
        search->budget = sampling_usual_size(search->request.frame.shape, search->rows);
        sampling_plan_blindly(&search->request, aim_of(search));
    }
    Searching searching = {.job = job, .searches = searches, .count = count, .rider = rider};
    taut_status status = TAUT_OK;
    for (bool done = false; !done && status == TAUT_OK;)
        status = run_round(&searching, &done);
    arena_free(&searching.surveys);
    arena_free(&searching.solving);
    return status;
}
