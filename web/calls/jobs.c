#include "calls.h"
#include "port/host.h"

#include <string.h>

static int write_output(void *name, const char *bytes, size_t length) {
    host_output(name, bytes, length);
    return 0;
}

static taut_writer output_named(const char *name) {
    return (taut_writer){write_output, (void *)name};
}

/* A page cancels a job by ending its worker. */
static bool tell_progress(void *context, int pass, double share) {
    (void)context;
    host_progress(pass, share);
    return true;
}

static taut_status set_options(taut_options *options, const char *settings, taut_error *error) {
    taut_status status = TAUT_OK;
    for (const char *name = settings; *name && status == TAUT_OK;) {
        const char *value = name + strlen(name) + 1;
        status = taut_options_set(options, name, *value ? value : NULL, error);
        name = value + strlen(value) + 1;
    }
    return status;
}

typedef struct {
    taut_source *table;
    taut_options options;
    taut_result *result;
    taut_error error;
} Run;

static taut_result *latest_fit;

static bool inspect(Run *run) {
    return !taut_inspect(run->table, NULL, &run->options, &run->result, &run->error) &&
           !taut_result_write(run->result, TAUT_HTML_TABLES, output_named("tables"), &run->error);
}

static bool fit(Run *run, bool forecasting, const char *formula) {
    run->options.charts = run->options.will_save = true;
    run->options.held_out = output_named("predictions");
    if ((forecasting ? taut_forecast : taut_evaluate)(run->table, formula, &run->options,
                                                      &run->result, &run->error))
        return false;
    taut_result_free(latest_fit);
    latest_fit = run->result;
    return !taut_result_write(latest_fit, TAUT_HTML, output_named("report"), &run->error) &&
           !taut_model_write(taut_result_model(latest_fit), output_named("model"), &run->error);
}

static bool predict(Run *run, const char *column) {
    BlankRows blanks = {0};
    taut_destination csv = {TAUT_AS_CSV, blank_rows_picker(&blanks)};
    return !column_write(run->table, column, &run->options, blank_rows_finder(&blanks),
                         &run->error) &&
           !taut_predict(taut_result_model(latest_fit), run->table, &run->options, csv,
                         &run->result, &run->error);
}

static bool do_job(Run *run, const char *job, const char *formula, const char *column) {
    if (strcmp(job, "inspect") == 0)
        return inspect(run);
    if (strcmp(job, "numbers") == 0)
        return !column_write(run->table, column, &run->options, output_named("values"),
                             &run->error);
    if (strcmp(job, "predict") == 0)
        return predict(run, column);
    return fit(run, strcmp(job, "forecast") == 0, formula);
}

bool run_job(int fd, const char *name, const char *job, const char *formula, const char *column,
             const char *settings) {
    Run run = {.options.progress = tell_progress};
    bool done =
        !set_options(&run.options, settings, &run.error) &&
        !taut_source_open_fd(fd, name, &run.options, &run.table, &run.error) &&
        do_job(&run, job, formula, column) &&
        !(run.result && taut_result_write(run.result, TAUT_JSON, output_named("json"), &run.error));
    if (run.result != latest_fit)
        taut_result_free(run.result);
    taut_source_free(run.table);
    if (!done) {
        host_output("message", run.error.message, strlen(run.error.message));
        host_output("hint", run.error.hint, strlen(run.error.hint));
    }
    return done;
}
