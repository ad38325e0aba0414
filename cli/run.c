#include "run.h"

#include "outputs.h"
#include "terminal.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const Request *request;
    const SourceOpener *opener;
    taut_options options;
    taut_error *error;

    taut_model *model;
    taut_source *data;
    taut_result *result;

    /* A writer that was not asked for is zeroed. */
    Outputs outputs;
    taut_writer summary, predictions, saved_model, report;
    Screen screen;
} Run;

static taut_status open_data(const Run *run, const char *path, taut_source **source) {
    if (strcmp(path, "-") == 0)
        return taut_source_open_fd(STDIN_FILENO, "stdin", &run->options, source, run->error);
    if (run->opener)
        return run->opener->open(run->opener->context, path, &run->options, source, run->error);
    return taut_source_open(path, &run->options, source, run->error);
}

static taut_status open_inputs(Run *run) {
    const Request *request = run->request;
    const char *test_file = request->test_file;
    const char *second = test_file ? test_file : request->future; /* no command takes both */
    if (second && strcmp(second, "-") == 0 && strcmp(request->data, "-") == 0)
        return REFUSE(run->error, TAUT_BAD_USAGE, "give one of them as a file",
                      "DATA and --%s cannot both be standard input",
                      test_file ? "test-file" : "future");
    bool overlaps = false;
    if (request->model) {
        CHECK(taut_model_load(request->model, &run->model, run->error));
        CHECK(outputs_protect(&run->outputs, request->model, &overlaps, run->error));
    }
    CHECK(open_data(run, request->data, &run->data));
    CHECK(outputs_protect(&run->outputs, request->data, &overlaps, run->error));
    if (!second)
        return TAUT_OK;
    CHECK(open_data(run, second, test_file ? &run->options.test_source : &run->options.future));
    CHECK(outputs_protect(&run->outputs, second, &overlaps, run->error));
    if (test_file && overlaps)
        return REFUSE(run->error, TAUT_BAD_USAGE,
                      "leave --test-file out to hold some rows back; fit gives the training error",
                      "--test-file is DATA itself, or shares a file with it, so test rows would "
                      "have been fitted");
    return TAUT_OK;
}

static taut_status open_output(Run *run, const char *path, taut_writer *writer) {
    if (!path)
        return TAUT_OK;
    const taut_file *earlier = run->outputs.standard_output;
    CHECK(outputs_add(&run->outputs, path, writer, run->error));
    bool to_terminal = run->outputs.standard_output != earlier && isatty(STDOUT_FILENO);
    /* The text summary is printable already, but for its own colours. */
    bool is_data = writer != &run->summary || run->request->json;
    if (is_data && to_terminal)
        *writer = screen_writer(&run->screen, *writer);
    return TAUT_OK;
}

/* Before the job, so that a mistyped path does not waste it. */
static taut_status open_outputs(Run *run) {
    const Request *request = run->request;
    if (request->command == TAUT_JOB_PREDICT)
        return open_output(run, request->output ? request->output : "-", &run->predictions);

    if (request->plots)
        CHECK(outputs_add_folder(&run->outputs, request->plots, run->error));
    CHECK(open_output(run, request->output, &run->options.held_out));
    CHECK(open_output(run, request->save, &run->saved_model));
    CHECK(open_output(run, request->report, &run->report));
    run->options.will_save = request->save != NULL;
    run->options.charts = request->report || request->plots;
    /* An output sent to standard output has it to itself, so that it can be piped on. */
    if (run->outputs.standard_output && !request->json)
        return TAUT_OK;
    return open_output(run, "-", &run->summary);
}

/* The library leaves this to its caller, as one part of a table may rightly have no prediction. */
static taut_status refuse_no_predictions(const taut_result *result, taut_error *error) {
    taut_rows rows = taut_result_rows(result);
    if (rows.used > 0 || rows.read == rows.excluded)
        return TAUT_OK;
    size_t count = 0;
    const taut_note *notes = taut_result_notes(result, &count);
    fill_error(error, TAUT_BAD_DATA, "taut inspect shows how the file's columns read",
               "no row could be predicted.");
    for (size_t i = 0; i < count; i++) {
        size_t length = strlen(error->message);
        snprintf(error->message + length, sizeof error->message - length, " %s", notes[i].message);
    }
    return TAUT_BAD_DATA;
}

static taut_status run_job(Run *run) {
    const Request *request = run->request;
    const taut_options *options = &run->options;
    switch (request->command) {
    case TAUT_JOB_FIT:
        return taut_fit(run->data, request->formulas[0], options, &run->result, run->error);
    case TAUT_JOB_EVALUATE:
        return taut_evaluate(run->data, request->formulas[0], options, &run->result, run->error);
    case TAUT_JOB_COMPARE:
        return taut_compare(run->data, request->formulas, options, &run->result, run->error);
    case TAUT_JOB_FORECAST:
        return taut_forecast(run->data, request->formulas[0], options, &run->result, run->error);
    case TAUT_JOB_PREDICT:
        CHECK(taut_predict(run->model, run->data, options,
                           (taut_destination){TAUT_AS_CSV, run->predictions}, &run->result,
                           run->error));
        return refuse_no_predictions(run->result, run->error);
    case TAUT_JOB_SCORE:
        return taut_score(run->model, run->data, options, &run->result, run->error);
    default:
        return taut_inspect(run->data, request->target, options, &run->result, run->error);
    }
}

static taut_status write_plots(Run *run, const char *folder) {
    const char *name = NULL;
    for (size_t i = 0; (name = taut_result_chart_name(run->result, i)); i++) {
        char path[PATH_MAX + NAME_MAX];
        snprintf(path, sizeof path, "%s/%s.svg", folder, name);
        taut_writer writer;
        CHECK(outputs_add(&run->outputs, path, &writer, run->error));
        CHECK(taut_result_chart(run->result, i, writer, run->error));
    }
    return TAUT_OK;
}

static taut_status write_results(Run *run) {
    const Request *request = run->request;
    if (request->save)
        CHECK(taut_model_write(taut_result_model(run->result), run->saved_model, run->error));
    if (request->report)
        CHECK(taut_result_write(run->result, TAUT_HTML, run->report, run->error));
    if (request->plots)
        CHECK(write_plots(run, request->plots));
    if (!run->summary.write)
        return TAUT_OK;
    taut_format text = wants_colour(STDOUT_FILENO) ? TAUT_COLOURED_TEXT : TAUT_TEXT;
    return taut_result_write(run->result, request->json ? TAUT_JSON : text, run->summary,
                             run->error);
}

static taut_status run_steps(Run *run) {
    CHECK(open_inputs(run));
    CHECK(open_outputs(run));
    Progress progress;
    watch_job(&progress, &run->options);
    taut_status status = run_job(run);
    if (status == TAUT_OK)
        status = write_results(run);
    outputs_explain(&run->outputs, run->error);
    CHECK(stop_watching(&progress, status));
    CHECK(outputs_commit(&run->outputs, run->error));
    print_notes(run->result);
    return TAUT_OK;
}

taut_status run_request(const Request *request, const SourceOpener *opener, taut_error *error) {
    Run run = {.request = request, .opener = opener, .options = request->options, .error = error};
    taut_status status = run_steps(&run);
    outputs_free(&run.outputs);
    screen_free(&run.screen);
    taut_result_free(run.result);
    taut_source_free(run.options.test_source);
    taut_source_free(run.options.future);
    taut_source_free(run.data);
    taut_model_free(run.model);
    return status;
}
