/* Each round surveys the rows from the current plane, and first tries to prove that plane optimal.
 * Failing that, it moves to the optimum of the survey's model. If rounds drag on the sample grows,
 * to every row if memory allows. */
#include "model/quantile_search.h"

#include "base/threads.h"
#include "model/quantile_round.h"
#include "model/quantile_sampling.h"

#include <stdatomic.h>

enum { PATIENT_ROUNDS = 6, MOST_COMPLETE_ROUNDS = 4, MOST_LAST_RESORTS = 30 };

void search_begin(Search *search, const Preview *preview, double variance) {
    search->budget = sampling_usual_size(search->request.frame.shape, search->rows);
    sampling_plan(&search->request, (SamplingAim){search->rows, search->budget, variance},
                  (Witnesses){&preview->points, preview->residuals, NULL});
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

/* Doubles the sample while it can, and in the end gives up. */
static void try_harder(Search *search, bool found) {
    bool complete = search->request.sampling.everything;
    double most = sampling_largest_size(search->request.frame.shape) *
                  (search->impatient ? 1 : SAMPLING_OVERDRAFT);
    if (!complete && search->budget < most) {
        if (!found || search->rounds % 2 == 0)
            search->budget = fmin(2 * search->budget, most);
        return;
    }
    size_t allowed = complete || search->impatient ? MOST_COMPLETE_ROUNDS : MOST_LAST_RESORTS;
    if (++search->last_resorts >= allowed || (complete && !found))
        search->state = SEARCH_FAILED;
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

    bool struggling = !found || request->sampling.everything || search->rounds >= PATIENT_ROUNDS;
    if (struggling)
        try_harder(search, found);
    SamplingAim aim = {search->rows, search->budget,
                       struggling ? INFINITY : round_variance(&round)};
    sampling_plan(request, aim, (Witnesses){round.sample, round.residuals, round.multiples});
    return TAUT_OK;
}

/* A search that is in the present scan. */
typedef struct {
    Search *search;
    const Pass *passes; /* its survey, and any baseline */
    taut_status status;
    taut_error error;
} Turn;

typedef struct {
    Job *job;
    Search *searches;
    size_t count;
    bool precise;
    Arena surveys;
    Arena *scratch; /* for each thread */
    size_t threads;

    Turn *turns;
    size_t turn_count;
    atomic_size_t turns_taken;
} Searching;

static bool needs_baseline(const Search *search) {
    return search->baseline && search->rounds == 0;
}

static void take_turns(void *context, size_t thread) {
    Searching *searching = context;
    for (size_t t = searching->turns_taken++; t < searching->turn_count;
         t = searching->turns_taken++) {
        Turn *turn = &searching->turns[t];
        Arena *scratch = &searching->scratch[thread];
        if (needs_baseline(turn->search))
            bracket_conclude(turn->search->baseline, turn->passes[1].state);
        arena_reset(scratch);
        turn->status = advance(turn->search, turn->passes[0].state, scratch, &turn->error);
    }
}

/* Gives a turn to as many running searches as memory allows, and lists their passes. */
static size_t assign_turns(Searching *searching, Pass *passes) {
    size_t count = 0;
    double load = 0;
    searching->turn_count = 0;
    for (Search *search = searching->searches; search < searching->searches + searching->count;
         search++) {
        if (search->state != SEARCH_RUNNING)
            continue;
        load += sampling_load(&search->request);
        if (count > 0 && load > 1)
            break;
        searching->turns[searching->turn_count++] = (Turn){search, &passes[count], TAUT_OK, {0}};
        passes[count++] = (Pass){&quantile_survey_pass, &search->request, NULL};
        if (needs_baseline(search))
            passes[count++] = (Pass){&quantile_bracket_pass, &search->baseline->request, NULL};
    }
    return count;
}

static taut_status run_round(Searching *searching, Pass *passes, size_t pass_count) {
    /* Below this many numbers in all, starting a thread takes longer than solving. */
    enum { WORTH_THREADS = 40000 };
    Job *job = searching->job;
    Scan scan = {.design = job->design,
                 .precise = searching->precise,
                 .numbered = true,
                 .passes = passes,
                 .pass_count = pass_count};
    arena_reset(&searching->surveys);
    TRY(executor_run(&job->executor, &scan, &searching->surveys));

    const SurveyRequest *first = passes->request;
    size_t numbers =
        searching->turn_count * first->sampling.size * points_width(first->frame.shape);
    size_t threads = size_min(searching->threads, searching->turn_count);
    searching->turns_taken = 0;
    run_workers(numbers < WORTH_THREADS ? 1 : threads, take_turns, searching);
    for (const Turn *turn = searching->turns; turn < searching->turns + searching->turn_count;
         turn++) {
        if (turn->status != TAUT_OK) {
            *job->error = turn->error;
            return turn->status;
        }
    }
    return TAUT_OK;
}

static taut_status run_rounds(Searching *searching, Arena *arena) {
    Pass *passes = NEW_RAW(arena, Pass, 2 * searching->count);
    searching->turns = NEW_RAW(arena, Turn, searching->count);
    searching->scratch = NEW(arena, Arena, searching->threads);
    arena_adopt(arena, &searching->surveys);
    for (size_t t = 0; searching->scratch && t < searching->threads; t++)
        arena_adopt(arena, &searching->scratch[t]);
    TRY(arena_check(arena, searching->job->error));
    for (size_t count = assign_turns(searching, passes); count > 0;
         count = assign_turns(searching, passes))
        TRY(run_round(searching, passes, count));
    return TAUT_OK;
}

taut_status searches_run(Job *job, Search *searches, size_t count) {
    Searching searching = {.job = job, .searches = searches, .count = count, .threads = 1};
    if (count > 1)
        searching.threads = size_min(threads_to_use(job->options.threads), count);
    for (size_t s = 0; s < count; s++)
        searching.precise |= searches[s].request.frame.precise;
    Arena arena = {0};
    taut_status status = run_rounds(&searching, &arena);
    arena_free(&arena);
    return status;
}
