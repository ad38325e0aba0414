/* Running jobs. Each takes its options last, and returns the handle of a result. */
#include "extension.h"

typedef taut_status TextJob(taut_source *, const char *, const taut_options *, taut_result **,
                            taut_error *);

/* A job that takes a source and one string, which `format` may allow to be None. Its
 * predictions go to `lines` or, if that is NULL, to any output file. */
static PyObject *run_text_job(TextJob *job, const char *format, PyObject *arguments, Sink *lines) {
    taut_source *source = NULL;
    const char *text = NULL;
    PyObject *options = NULL;
    Call call;
    if (!PyArg_ParseTuple(arguments, format, as_source, &source, &text, &PyTuple_Type, &options) ||
        !call_begin(&call, options))
        return NULL;
    if (lines || call.output)
        call.options.held_out = lines ? sink_writer(lines) : taut_file_writer(call.output);
    taut_result *result = NULL;
    taut_status status = job(source, text, &call.options, &result, &call.error);
    return call_deliver(&call, status, RESULT_HANDLE, result);
}

static taut_status checked_fit(taut_source *source, const char *formula,
                               const taut_options *options, taut_result **result,
                               taut_error *error) {
    taut_status status = taut_options_check_idle(options, TAUT_JOB_FIT, error);
    return status ? status : taut_fit(source, formula, options, result, error);
}

static PyObject *fit(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return run_text_job(checked_fit, "O&sO!", arguments, NULL);
}

static PyObject *evaluate(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return run_text_job(taut_evaluate, "O&sO!", arguments, NULL);
}

/* Returns the result, and the held-out predictions as CSV. */
static PyObject *evaluate_keeping(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Sink lines = {0};
    PyObject *handle = run_text_job(taut_evaluate, "O&sO!", arguments, &lines);
    return Py_BuildValue("NN", handle, sink_finish(&lines, handle != NULL));
}

static PyObject *forecast(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return run_text_job(taut_forecast, "O&sO!", arguments, NULL);
}

static PyObject *inspect(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return run_text_job(taut_inspect, "O&zO!", arguments, NULL);
}

static int as_string(PyObject *text, void *string) {
    return PyArg_Parse(text, "s", string);
}

static PyObject *compare(PyObject *Py_UNUSED(module), PyObject *arguments) {
    taut_source *source = NULL;
    PyObject *texts = NULL;
    PyObject *options = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O!O!", as_source, &source, &PyTuple_Type, &texts,
                          &PyTuple_Type, &options))
        return NULL;
    const char **formulas = (const char **)array_of(texts, sizeof *formulas, as_string);
    PyObject *handle = NULL;
    Call call;
    if (formulas && call_begin(&call, options)) {
        taut_result *result = NULL;
        taut_status status = taut_compare(source, formulas, &call.options, &result, &call.error);
        handle = call_deliver(&call, status, RESULT_HANDLE, result);
    }
    PyMem_Free((void *)formulas);
    return handle;
}

/* The columns are the features, the target and, if `weighted`, the weights. */
static PyObject *fit_columns(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *described = NULL;
    PyObject *options = NULL;
    Py_ssize_t rows = 0;
    int weighted = 0;
    int intercept = 0;
    if (!PyArg_ParseTuple(arguments, "O!nppO!", &PyTuple_Type, &described, &rows, &weighted,
                          &intercept, &PyTuple_Type, &options))
        return NULL;
    Columns columns;
    Call call;
    PyObject *handle = NULL;
    if (columns_read(described, (size_t)rows, &columns) && call_begin(&call, options)) {
        taut_problem problem = {columns.arrays, columns.count, (size_t)rows, NULL, !intercept};
        if (weighted && problem.column_count > 0)
            problem.weights = &columns.arrays[--problem.column_count];
        taut_result *result = NULL;
        taut_status status = taut_options_check_idle(&call.options, TAUT_JOB_FIT, &call.error);
        if (status == TAUT_OK)
            status = taut_fit_arrays(&problem, &call.options, &result, &call.error);
        handle = call_deliver(&call, status, RESULT_HANDLE, result);
    }
    columns_free(&columns);
    return handle;
}

/* What score and predict both take. */
static bool begin_applying(PyObject *arguments, Call *call, const taut_model **model,
                           taut_source **source) {
    PyObject *options = NULL;
    return PyArg_ParseTuple(arguments, "O&O&O!", as_model, model, as_source, source, &PyTuple_Type,
                            &options) &&
           call_begin(call, options);
}

static PyObject *score(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const taut_model *model = NULL;
    taut_source *source = NULL;
    Call call;
    if (!begin_applying(arguments, &call, &model, &source))
        return NULL;
    taut_result *result = NULL;
    taut_status status = taut_score(model, source, &call.options, &result, &call.error);
    return call_deliver(&call, status, RESULT_HANDLE, result);
}

/* The last argument is an array with room for the predictions, as taut_predict_into asks. */
static PyObject *predict_into(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const taut_model *model = NULL;
    taut_source *source = NULL;
    PyObject *options = NULL;
    Py_buffer out;
    if (!PyArg_ParseTuple(arguments, "O&O&O!w*", as_model, &model, as_source, &source,
                          &PyTuple_Type, &options, &out))
        return NULL;
    PyObject *handle = NULL;
    Call call;
    if (call_begin(&call, options)) {
        taut_result *result = NULL;
        taut_status status =
            taut_predict_into(model, source, &call.options, out.buf, &result, &call.error);
        handle = call_deliver(&call, status, RESULT_HANDLE, result);
    }
    PyBuffer_Release(&out);
    return handle;
}

/* Returns the result and the predictions as doubles, of which there are none with an output file.
 */
static PyObject *predict(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const taut_model *model = NULL;
    taut_source *source = NULL;
    Call call;
    if (!begin_applying(arguments, &call, &model, &source))
        return NULL;
    Sink sink = {0};
    taut_destination destination = {TAUT_AS_DOUBLES, sink_writer(&sink)};
    if (call.output)
        destination = (taut_destination){TAUT_AS_CSV, taut_file_writer(call.output)};
    taut_result *result = NULL;
    taut_status status =
        taut_predict(model, source, &call.options, destination, &result, &call.error);
    PyObject *handle = call_deliver(&call, status, RESULT_HANDLE, result);
    return Py_BuildValue("NN", handle, sink_finish(&sink, handle != NULL));
}

PyMethodDef job_functions[] = {
    {"fit", fit, METH_VARARGS, NULL},
    {"fit_columns", fit_columns, METH_VARARGS, NULL},
    {"evaluate", evaluate, METH_VARARGS, NULL},
    {"evaluate_keeping", evaluate_keeping, METH_VARARGS, NULL},
    {"compare", compare, METH_VARARGS, NULL},
    {"forecast", forecast, METH_VARARGS, NULL},
    {"inspect", inspect, METH_VARARGS, NULL},
    {"score", score, METH_VARARGS, NULL},
    {"predict", predict, METH_VARARGS, NULL},
    {"predict_into", predict_into, METH_VARARGS, NULL},
    {0},
};
