/* Reading models. */
#include "extension.h"

static PyObject *model_names(PyObject *Py_UNUSED(module), PyObject *handle) {
    const taut_model *model = NULL;
    if (!as_model(handle, &model))
        return NULL;
    size_t count = 0;
    const taut_coefficient *coefficients = taut_model_coefficients(model, &count);
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++)
        list_append(&list, decode_leniently(coefficients[i].name));
    return list;
}

/* The numbers of taut_coefficient as doubles, a field at a time. */
static PyObject *model_table(PyObject *Py_UNUSED(module), PyObject *handle) {
    enum { FIELDS = 7 };
    const taut_model *model = NULL;
    if (!as_model(handle, &model))
        return NULL;
    size_t count = 0;
    const taut_coefficient *rows = taut_model_coefficients(model, &count);
    PyObject *table =
        PyBytes_FromStringAndSize(NULL, (Py_ssize_t)(FIELDS * count * sizeof(double)));
    double *out = table ? (double *)(void *)PyBytes_AsString(table) : NULL;
    for (size_t i = 0; out && i < count; i++) {
        const taut_coefficient *row = &rows[i];
        const double fields[FIELDS] = {row->estimate,    row->std_error, row->statistic,
                                       row->p_value,     row->low,       row->high,
                                       row->standardized};
        for (size_t field = 0; field < FIELDS; field++)
            out[field * count + i] = fields[field];
    }
    return table;
}

/* As doubles, row by row. */
static PyObject *model_covariance(PyObject *Py_UNUSED(module), PyObject *handle) {
    const taut_model *model = NULL;
    if (!as_model(handle, &model))
        return NULL;
    size_t count = 0;
    taut_model_coefficients(model, &count);
    PyObject *matrix =
        PyBytes_FromStringAndSize(NULL, (Py_ssize_t)(count * count * sizeof(double)));
    double *out = matrix ? (double *)(void *)PyBytes_AsString(matrix) : NULL;
    Call call;
    if (!out || !call_begin(&call, NULL) ||
        !call_end(&call, taut_model_covariance(model, out, &call.error)))
        Py_CLEAR(matrix);
    return matrix;
}

/* With the fields that a hypothesis has in JSON. */
static PyObject *model_test(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const taut_model *model = NULL;
    const char *hypothesis = NULL;
    taut_test test;
    Call call;
    if (!PyArg_ParseTuple(arguments, "O&s", as_model, &model, &hypothesis) ||
        !call_begin(&call, NULL) ||
        !call_end(&call, taut_model_test(model, hypothesis, &test, &call.error)))
        return NULL;
    return Py_BuildValue("{sssdsdsdsdsdsd}", "text", test.name, "estimate", test.estimate,
                         "std_error", test.std_error, "f", test.f, "df", test.df, "df_denominator",
                         test.df_denominator, "p_value", test.p_value);
}

static PyObject *model_write(PyObject *Py_UNUSED(module), PyObject *handle) {
    const taut_model *model = NULL;
    Call call;
    if (!as_model(handle, &model) || !call_begin(&call, NULL))
        return NULL;
    Sink sink = {0};
    taut_status status = taut_model_write(model, sink_writer(&sink), &call.error);
    return sink_finish(&sink, call_end(&call, status));
}

static PyObject *model_read(PyObject *Py_UNUSED(module), PyObject *json) {
    const char *bytes = NULL;
    Py_ssize_t length = 0;
    Call call;
    if (!PyArg_Parse(json, "y#", &bytes, &length) || !call_begin(&call, NULL))
        return NULL;
    taut_model *model = NULL;
    taut_status status = taut_model_read(bytes, (size_t)length, &model, &call.error);
    return call_deliver(&call, status, MODEL_HANDLE, model);
}

static PyObject *model_load(PyObject *Py_UNUSED(module), PyObject *encoded_path) {
    const char *path = NULL;
    Call call;
    if (!PyArg_Parse(encoded_path, "y", &path) || !call_begin(&call, NULL))
        return NULL;
    taut_model *model = NULL;
    taut_status status = taut_model_load(path, &model, &call.error);
    return call_deliver(&call, status, MODEL_HANDLE, model);
}

PyMethodDef model_functions[] = {
    {"model_names", model_names, METH_O, NULL},
    {"model_table", model_table, METH_O, NULL},
    {"model_covariance", model_covariance, METH_O, NULL},
    {"model_test", model_test, METH_VARARGS, NULL},
    {"model_write", model_write, METH_O, NULL},
    {"model_read", model_read, METH_O, NULL},
    {"model_load", model_load, METH_O, NULL},
    {0},
};
