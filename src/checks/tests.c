#include "checks/tests.h"

#include "design/term_columns.h"
#include "numeric/distributions.h"

void test_conclude(const taut_model *model, Dd wald, taut_test *test, const char **failure) {
    if (model->inference.variance == 0) {
        *failure = "the fit is perfect, and says nothing about its own error";
    } else if (isnan(wald.high)) {
        *failure = wald_failure(false);
    } else {
        test->f = fmax(wald.high, 0) / model->inference.variance / test->df;
        test->p_value = f_upper_tail(test->f, test->df, test->df_denominator);
    }
}

static taut_status test_terms(const Job *job, const MatrixWork *work, const Fit *fit,
                              taut_result *result) {
    const Terms *terms = &result->model->design->terms;
    result->anova = NEW(job->arena, taut_test, terms->count + 1);
    TRY(arena_check(job->arena, job->error));
    for (size_t t = 0; t < terms->count; t++) {
        taut_test *test = &result->anova[result->anova_count++];
        const char *failure = NULL;
        TRY(test_term(work, result->model, fit, t, test, &failure));
        test->name = term_label(job->arena, terms, t);
        if (failure)
            notes_add(job->notes, NOTE_NO_TEST, "%s has no test: %s.", test->name, failure);
        arena_free(work->arena);
    }
    return TAUT_OK;
}

static taut_status test_hypotheses(const Job *job, const MatrixWork *work, taut_result *result) {
    const char *const *texts = job->options.hypothesis;
    result->hypotheses = NEW(job->arena, taut_test, TAUT_MOST_HYPOTHESES);
    TRY(arena_check(job->arena, job->error));
    for (size_t i = 0; i < TAUT_MOST_HYPOTHESES && texts[i]; i++) {
        taut_test *test = &result->hypotheses[result->hypothesis_count++];
        const char *failure = NULL;
        TRY(test_hypothesis(work, result->model, texts[i], test, &failure));
        test->name = arena_string(job->arena, texts[i]);
        if (failure)
            notes_add(job->notes, NOTE_NO_TEST, "\"%s\" has no test: %s.", texts[i], failure);
        arena_free(work->arena);
    }
    return TAUT_OK;
}

static taut_status take_covariance(const Job *job, const MatrixWork *work, taut_result *result) {
    size_t count = model_layout(result->model)->count;
    result->covariance = NEW_RAW(job->arena, double, count *count + 1);
    TRY(arena_check(job->arena, job->error));
    if (model_has_covariance(result->model))
        return covariance_for_users(work, result->model, result->covariance);
    for (size_t i = 0; i < count * count; i++)
        result->covariance[i] = NAN;
    return TAUT_OK;
}

/* Where only the rows are to blame, a note has said so, and the tests are merely undefined. */
static taut_status check_options(const Job *job, const taut_model *model) {
    const taut_options *options = &job->options;
    const char *option = options->anova        ? "--anova"
                         : options->covariance ? "--covariance"
                                               : "--hypothesis";
    if ((model->inference.kind != &NO_STD_ERRORS && !model->predictor.linear.each) ||
        covariance_require(model, option, job->error) == TAUT_OK)
        return TAUT_OK;
    return job->error->status = TAUT_BAD_USAGE;
}

taut_status run_tests(Job *job, const Fit *fit, taut_result *result) {
    if (!job_asks_for_tests(job))
        return TAUT_OK;
    TRY(check_options(job, result->model));
    Team team = job_team(job);
    MatrixWork work = {arena_child(job->scratch), &team, job->error};
    if (!work.arena)
        return FAIL_MEMORY(job->error);
    if (job->options.hypothesis[0])
        TRY(test_hypotheses(job, &work, result));
    if (job->options.anova)
        TRY(test_terms(job, &work, fit, result));
    return job->options.covariance ? take_covariance(job, &work, result) : TAUT_OK;
}

taut_status taut_model_test(const taut_model *model, const char *hypothesis, taut_test *test,
                            taut_error *error) {
    TRY(covariance_require(model, "a test", error));
    Arena scratch = {0};
    const char *failure = NULL;
    taut_status status =
        test_hypothesis(&(MatrixWork){&scratch, NULL, error}, model, hypothesis, test, &failure);
    arena_free(&scratch);
    test->name = hypothesis;
    return status;
}

const taut_test *taut_result_anova(const taut_result *result, size_t *count) {
    *count = result->anova_count;
    return result->anova;
}

const taut_test *taut_result_hypotheses(const taut_result *result, size_t *count) {
    *count = result->hypothesis_count;
    return result->hypotheses;
}
