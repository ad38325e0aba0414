#include "checks/case.h"

static void check_codes_for_missing(Case *subject) {
    for (Role role = 0; role < ROLE_COUNT; role++) {
        const Pass *pass = &subject->sentinels[role];
        if (pass->kind)
            check_sentinels(subject->study->executors[role]->source, pass->view.design, pass->state,
                            &subject->result->notes);
    }
}

/* In the order of their notes. Those that can explain a high test error come before overfit. */
static const struct {
    Check *run;
    bool needs_only_scores;
} CHECKS[] = {
    {check_codes_for_missing, false}, {check_leak, false},
    {check_few_rows, true},           {check_biased, true},
    {check_overfit, false},           {check_no_skill, false},
    {check_poor_coverage, true},      {check_drift, false},
    {check_missing_seasons, false},   {check_hidden_time, false},
    {check_stale_model, false},
};

/* In the scoring scan the pass shares a view. In the fitting scan it would cost one of its own. */
static void plan_sentinels(Study *study, Case *subject) {
    const Fit *fit = study_fold_fit(study, subject->model, 0);
    for (Role role = study_has_test_file(study) ? ROLE_TRAIN : ROLE_TEST; role < ROLE_COUNT;
         role++) {
        subject->sentinel_requests[role] = sentinel_request(study->executors[role]->source);
        subject->sentinels[role] = (Pass){&sentinel_pass, &subject->sentinel_requests[role],
                                          .view = study_view(study, subject->model, fit, role)};
        scan_add(study_scan(study, role), &subject->sentinels[role]);
    }
}

taut_status checks_plan(Checks *checks, Study *study, taut_result *results) {
    *checks = (Checks){study, NEW(study->job->scratch, Case, study->model_count)};
    TRY(arena_check(study->job->scratch, study->job->error));
    /* Rows on other machines may come in another order each time, and then have no numbers. */
    study->needs_lines = !study->executors[ROLE_TEST]->source->kind->run_scan;
    for (size_t model = 0; model < study->model_count; model++) {
        Case *subject = &checks->cases[model];
        *subject = (Case){study, model, .result = &results[model]};
        plan_sentinels(study, subject);
        TRY(plan_profile(subject));
        if (subject->profile.kind)
            scan_add(study_scan(study, ROLE_TEST), &subject->profile);
    }
    return TAUT_OK;
}

taut_status checks_run(const Checks *checks) {
    const Study *by_time = NULL;
    TRY(retry_by_time(checks->study, &by_time));
    for (size_t model = 0; model < checks->study->model_count; model++) {
        checks->cases[model].by_time = by_time;
        for (size_t i = 0; i < COUNT_OF(CHECKS); i++)
            CHECKS[i].run(&checks->cases[model]);
    }
    return TAUT_OK;
}

void checks_run_on_scores(const Study *study, taut_result *result) {
    Case subject = {study, .result = result};
    for (size_t i = 0; i < COUNT_OF(CHECKS); i++)
        if (CHECKS[i].needs_only_scores)
            CHECKS[i].run(&subject);
}
